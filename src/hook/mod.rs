//! One call of the hook: read the payload, inspect it, let the policy decide, record, and reply.
//!
//! All of the hook's I/O is here. Whatever fails on the way, the answer never looks clean.

mod inspect;
mod instructions;
mod objection;
mod record;
mod stdin;

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use crate::agent::{self, Agent};
use crate::config::{self, Settings};
use crate::event::{Document, Event, Fault, Json, Kind, Report, Response};
use crate::policy::{self, Decision, Facts, Failure, Memory};
use crate::scanner::ConfiguredScanner;
use crate::state::ledger::Ledger;
use crate::state::session::Session;
use crate::taint::Taint;
use inspect::Unread;

const NO_MEMORY: &str = "This session's state cannot be saved, so messages and stops will repeat, and a halt will not hold";
const STUCK: &str = "This session's state cannot be saved, so its halt cannot end. Fix that, or start a new session";
const CRASHED: &str = "fencepost crashed, which is a bug";

/// Answers the event on stdin. `problems` are faults of the command line, for the user.
pub fn run(flag: Option<&'static dyn Agent>, problems: Vec<String>) {
    // A panic's message can quote scanned text, and some agents pass stderr on.
    panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        let _ = writeln!(io::stderr(), "{CRASHED}, at {place}");
    }));
    let (bytes, read_fault) = stdin::read();
    let document = Document::parse(bytes);
    let fault = match (read_fault, document.fault) {
        // A writer that stalls after a whole payload has only left stdin open.
        (None | Some(stdin::Fault::Stalled), None) => None,
        (Some(fault), _) => Some(Unread::new(fault, false)),
        (None, Some(fault)) => Some(Unread::new(
            fault,
            fault == Fault::TooDeep { is_whole: true },
        )),
    };
    let payload = document.root();
    let reply = surviving_panics(fault, |fault| {
        answer(
            agent::caller(payload, flag),
            payload,
            fault,
            problems.clone(),
        )
    });
    if !reply.is_empty() {
        // With stdout closed there is nobody left to tell.
        let _ = writeln!(io::stdout(), "{reply}");
    }
}

/// After a panic, answers again as for a payload that could not be read, which scans nothing.
fn surviving_panics(fault: Option<Unread>, answer: impl Fn(Option<Unread>) -> String) -> String {
    let crash = Unread::new(CRASHED, fault.as_ref().is_none_or(|fault| fault.is_whole));
    let attempt = |fault| panic::catch_unwind(AssertUnwindSafe(|| answer(fault)));
    attempt(fault)
        .or_else(|_| attempt(Some(crash)))
        .unwrap_or_else(|_| agent::last_resort(CRASHED))
}

fn answer(
    agent: &dyn Agent,
    payload: Json<'_>,
    fault: Option<Unread>,
    mut problems: Vec<String>,
) -> String {
    let mut event = agent.parse(payload);
    if fault.is_some() && matches!(&event.kind, Kind::Prompt(prompt) if prompt.typed.is_empty()) {
        // Nothing shows that the user wrote it, so it must not end a halt.
        event.kind = Kind::Report(Report::default());
    }
    let cwd = working_directory(&event);
    let project = agent
        .project_dir(payload)
        .filter(|project| project.is_absolute() && *project != cwd);
    let roots: Vec<&Path> = [project.as_deref(), Some(cwd.as_path())]
        .into_iter()
        .flatten()
        .filter(|root| root.is_absolute())
        .collect();
    let (own, visited) = roots.split_at(roots.len().min(1));
    let (settings, config_problems) = config::load_on_visit(own, visited);
    problems.extend(config_problems.iter().map(ToString::to_string));

    let session = event.session.map(Session::named);
    let directory = session
        .iter()
        .flatten()
        .map(|session| session.directory.clone())
        .next();
    let hook = Hook {
        agent,
        event: &event,
        cwd: &cwd,
        roots: &roots,
        scanner: ConfiguredScanner::new(&settings),
        ledger: Ledger::default(),
        taint: directory.map(|directory| Taint::new(directory, settings.taint)),
        session,
        settings: &settings,
    };
    agent.render(payload, &event, &hook.respond(payload, fault, problems))
}

/// Empty when the payload names none and the process's own was deleted.
fn working_directory(event: &Event<'_>) -> PathBuf {
    let named = event.cwd.and_then(|cwd| std::path::absolute(cwd).ok());
    named.unwrap_or_else(|| std::env::current_dir().unwrap_or_default())
}

struct Hook<'a> {
    agent: &'a dyn Agent,
    event: &'a Event<'a>,
    cwd: &'a Path,
    /// The directories from which settings and instruction files are looked for, upward.
    roots: &'a [&'a Path],
    settings: &'a Settings,
    scanner: ConfiguredScanner,
    ledger: Ledger,
    /// `None` for a payload that names no session.
    session: Option<io::Result<Session>>,
    taint: Option<Taint>,
}

impl Hook<'_> {
    fn session(&self) -> Option<&Session> {
        self.session.as_ref()?.as_ref().ok()
    }

    fn respond(&self, payload: Json<'_>, fault: Option<Unread>, problems: Vec<String>) -> Response {
        let can = self.agent.abilities(payload, self.event);
        let mut facts = Facts::new(payload, self.event, self.settings, can);
        facts.registration = self.registration();
        facts.problems = problems;
        let texts = self.inspect(fault, &mut facts);
        let mut failures = Vec::new();
        let mut decision = self.decide(&mut facts, &mut failures);
        self.record(&decision, &facts, &texts, &mut failures);
        for failure in failures {
            let waiting = failure.report(&mut decision.response, facts.can);
            if let Some((message, session)) = waiting.zip(self.session()) {
                // If this fails too, no way to the user is left.
                let _ = session.update(|memory| memory.keep_for_user(message));
            }
        }
        decision.response
    }

    /// An agent runs identical entries once, so two that both run differ in one of these.
    fn registration(&self) -> (Option<OsString>, Option<OsString>) {
        (std::env::args_os().next(), self.agent.plugin())
    }

    /// Most events change nothing, so the first try takes no lock and writes no file.
    fn decide(&self, facts: &mut Facts<'_>, failures: &mut Vec<Failure>) -> Decision {
        let state = self.session().and_then(|session| session.state().ok());
        let state = state.unwrap_or_default();
        let mut memory = Memory::new(state.clone(), &[]);
        let decision = policy::decide(facts, &mut memory);
        if memory.state == state && memory.newly_said.is_empty() {
            return decision;
        }
        let error = match &self.session {
            Some(Ok(session)) => match session.update(|memory| policy::decide(facts, memory)) {
                Ok(decision) => return decision,
                Err(error) => Some(format!("{}: {error}", session.directory.display())),
            },
            Some(Err(error)) => Some(error.to_string()),
            None => None,
        };
        let consequence = if state.latch.is_some() {
            STUCK
        } else {
            NO_MEMORY
        };
        failures.extend(error.map(|detail| Failure::new(consequence, detail)));
        facts.can.latch = false;
        policy::decide(facts, &mut Memory::new(state, &[]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_answered_as_a_fault() {
        let reply = surviving_panics(None, |fault| fault.expect("the scan panics").cause);
        assert_eq!(reply, CRASHED);
    }

    #[test]
    fn a_second_panic_still_says_not_scanned() {
        let reply = surviving_panics(None, |_| panic!("always"));
        assert!(reply.contains("not scanned"), "{reply}");
    }
}
