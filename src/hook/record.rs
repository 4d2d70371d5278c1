//! Writing down what was decided. A failure here is reported, and never changes the verdict.

use std::io;

use super::Hook;
use super::inspect::{Inspection, Name, Text};
use super::instructions::resolve;
use crate::boundary::BodyHash;
use crate::event::{Action, Kind, Verdict};
use crate::policy::{Answer, CallRecord, Decision, Failure, Outcome};
use crate::source::Source;
use crate::state::ledger::{self, FlaggedText, RiskyCall, withheld};
use crate::state::session;
use crate::taint::Reading;

const UNGUARDED: &str = "The file is not guarded against being overwritten";
pub const NO_TAINT: &str =
    "What this session reads could not be noted, so there may be more questions, or fewer";

impl Hook<'_> {
    pub(super) fn record(
        &self,
        decision: &Decision,
        found: &Inspection<'_>,
        failures: &mut Vec<Failure>,
    ) {
        if let Some(session) = self.session().filter(|_| decision.is_blocked) {
            session
                .mark_blocked()
                .unwrap_or_else(|_| session.mark_faulty());
        }
        let texts = decision
            .texts
            .iter()
            .filter_map(|&(index, outcome)| Some((found.texts.get(index)?, outcome)));
        let texts = texts.map(|(text, outcome)| self.record_text(text, outcome));
        let calls = decision
            .calls
            .iter()
            .map(|(call, answer)| self.record_call(call, *answer));
        if let Err(error) = texts.chain(calls).collect::<Result<(), _>>() {
            let consequence = format!("The evidence was not kept, because {}", error.cause());
            failures.push(Failure::new(&consequence, error));
        }
        if let Verdict::Withhold(_) = decision.response.verdict
            && let Kind::AfterTool(call, output) = &self.event.kind
            && let Action::Read { path } = call.action
            && let Err(error) = withheld::mark(&resolve(self.cwd, path), BodyHash::of(&output.text))
        {
            failures.push(Failure::new(UNGUARDED, error));
        }
        if let Err(error) = self.note(decision, found) {
            failures.push(Failure::new(NO_TAINT, error));
        }
        if let Kind::SessionStart = self.event.kind {
            session::expire();
            if let Err(error) = self.ledger.expire(self.settings.retention_days) {
                failures.push(Failure::new("Old records were not deleted", error));
            }
        }
    }

    fn record_text(&self, text: &Text<'_>, outcome: Outcome) -> Result<(), ledger::Error> {
        let (tool, origin) = match &self.event.kind {
            Kind::AfterTool(call, _) | Kind::BeforeTool(call) => match call.action {
                Action::Fetch { url: origin }
                | Action::Shell { command: origin }
                | Action::PowerShell { command: origin }
                | Action::Read { path: origin } => (call.name, origin),
                _ => (call.name, ""),
            },
            Kind::Report(report) => ("report", report.author.unwrap_or_default()),
            _ => ("prompt", ""),
        };
        let unscanned = text.unread.is_some() || text.report.incomplete.is_some();
        let file = text.file.as_ref().map(|file| file.to_string_lossy());
        let record = FlaggedText {
            tool,
            source: (file.as_deref()).map_or(ledger::Source::Other(origin), ledger::Source::File),
            text: &text.content,
            first_line: text.skipped_lines + 1,
            findings: &text.report.findings,
            unscanned,
            action: match outcome {
                Outcome::Warned => ledger::Action::Warned,
                // There is no body to keep.
                Outcome::Withheld if unscanned && text.content.is_empty() => {
                    ledger::Action::Stopped
                }
                Outcome::Withheld => ledger::Action::Withheld,
                Outcome::Stopped => ledger::Action::Stopped,
            },
        };
        self.ledger
            .record_text(&record, self.settings.retention_days)
    }

    fn record_call(&self, call: &CallRecord, answer: Answer) -> Result<(), ledger::Error> {
        let names = call.flow.map(|(risk, origin)| (risk.name(), origin.name()));
        let (effect, origin) = names.unwrap_or(("loosen-guard", "any"));
        self.ledger.record_call(&RiskyCall {
            tool: &call.tool,
            id: &call.id,
            effect,
            origin,
            target: &call.target,
            answer: match answer {
                Answer::Asked => ledger::Answer::Asked,
                Answer::Approved => ledger::Answer::Approved,
                Answer::Refused => ledger::Answer::Refused,
                Answer::Warned => ledger::Answer::Warned,
            },
        })
    }

    /// Text that was withheld counts too, since the user may well show it to the model.
    fn note(&self, decision: &Decision, found: &Inspection<'_>) -> io::Result<()> {
        if !found.typed.trim().is_empty() && decision.response.verdict == Verdict::Pass {
            self.taint.note_typed(&found.typed)?;
        }
        for text in &found.texts {
            let is_report = matches!(text.name, Name::Output | Name::Report | Name::Message);
            let source = || self.source(text);
            let brief = || match (text.name, &self.event.kind) {
                (Name::Output, Kind::AfterTool(call, _)) => Source::brief_output(call, self.cwd),
                _ => source().brief,
            };
            let reading = Reading {
                text: &text.content,
                report: &text.report,
                severity: text
                    .severity()
                    .max(decision.inherited.filter(|_| is_report)),
                file: text.file.as_deref(),
                brief: &brief,
                source: &source,
            };
            match (text.name, &self.event.kind) {
                (_, Kind::BeforeTool(_)) => {}
                (Name::Output, Kind::AfterTool(call, output)) => {
                    (self.taint).note_call(call, output, &found.analysis, &reading)?
                }
                (Name::Quoted | Name::Message, _) => self.taint.note_outside(&reading)?,
                (name, _) => self.taint.note_local(&reading, name == Name::Skill)?,
            }
        }
        Ok(())
    }
}
