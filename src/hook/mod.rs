//! One call of the hook: read the payload, inspect it, let the policy decide, record, and reply.
//!
//! All of the hook's I/O is here. Whatever fails on the way, the answer never looks clean.

mod call;
mod inspect;
mod instructions;
mod memory;
mod news;
mod prompt;
mod record;
mod scanning;
mod stdin;

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use crate::agent::{self, Agent};
use crate::config::{self, Settings};
use crate::event::{Document, Event, Fault, Json, Kind, Report, Response};
use crate::policy::{Facts, Failure};
use crate::scanner::ConfiguredScanner;
use crate::state::ledger::{Context, Ledger};
use crate::state::session::Session;
use crate::taint::Taint;
use inspect::Unread;

const TAINT_LOST: &str = "The taint record of what this session has read is incomplete, so a value of unknown origin now counts as outside text";
const CRASHED: &str = "fencepost crashed, which is a bug";

/// Answers the event on stdin. `problems` are faults of the command line, for the user.
///
/// `is_implied` where no argument asks for the hook. Then an empty stdin is no event, and the result is false.
pub fn run(flag: Option<&'static dyn Agent>, problems: Vec<String>, is_implied: bool) -> bool {
    // Past a limit on the size of files, a write should fail and not kill the hook before it replies.
    #[cfg(unix)]
    // SAFETY: ignoring a signal installs no handler.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN)
    };
    // A panic's message can quote scanned text, and some agents pass stderr on.
    panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        let _ = writeln!(io::stderr(), "{CRASHED}, at {place}");
    }));
    let (bytes, read_fault) = stdin::read();
    if is_implied && bytes.trim_ascii().is_empty() {
        return false;
    }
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
    true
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
    let usable = session.as_ref().and_then(|session| session.as_ref().ok());
    let saved_state = usable.and_then(|session| session.state().ok().flatten());
    let hook = Hook {
        agent,
        event: &event,
        cwd: &cwd,
        roots: &roots,
        scanner: ConfiguredScanner::new(&settings),
        ledger: Ledger::new(Context {
            agent: agent.name().to_owned(),
            session: event.session.unwrap_or_default().to_owned(),
            project: own.first().unwrap_or(&&*cwd).to_path_buf(),
        }),
        taint: Taint::new(usable, saved_state.is_some(), &settings, &cwd, &roots),
        session: session.as_ref(),
        saved_state,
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
    session: Option<&'a io::Result<Session>>,
    /// `None` at the session's first event.
    saved_state: Option<Vec<u8>>,
    taint: Taint<'a>,
}

impl Hook<'_> {
    fn session(&self) -> Option<&Session> {
        self.session?.as_ref().ok()
    }

    fn project(&self) -> &Path {
        self.roots.first().unwrap_or(&self.cwd)
    }

    fn respond(&self, payload: Json<'_>, fault: Option<Unread>, problems: Vec<String>) -> Response {
        if let (Some(session), None) = (self.session(), &self.saved_state) {
            // The state is saved next, and a failure there is reported.
            self.begin(session)
                .unwrap_or_else(|_| session.mark_faulty());
        }
        let can = self.agent.abilities(payload, self.event);
        let mut facts = Facts::new(payload, self.event, self.settings, can);
        facts.registration = self.registration();
        facts.problems = problems;
        let mut failures = Vec::new();
        self.take_news(&mut facts, &mut failures);
        self.check_updates(&mut facts, &mut failures);
        let found = self.inspect(fault, &mut facts);
        let mut decision = self.decide(&mut facts, &mut failures);
        self.record(&decision, &found, &mut failures);
        failures.extend(
            self.taint
                .failure()
                .map(|cause| Failure::new(TAINT_LOST, cause)),
        );
        for failure in failures {
            let waiting = failure.report(&mut decision.response, facts.can);
            if let Some((message, session)) = waiting.zip(self.session()) {
                // If this fails too, no way to the user is left.
                let _ = self.update(session, |memory| memory.keep_for_user(message));
            }
        }
        decision.response
    }

    /// An agent runs identical entries once, so two that both run differ in one of these.
    fn registration(&self) -> (Option<OsString>, Option<OsString>) {
        (std::env::args_os().next(), self.agent.plugin())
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
