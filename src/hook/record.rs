//! Writing down what was decided. A failure here is reported, and never changes the verdict.

use std::io;

use super::Hook;
use super::inspect::{REPORT, Text};
use super::instructions::resolve;
use crate::boundary::BodyHash;
use crate::event::{Action, Kind, Output, Verdict};
use crate::policy::{self, Decision, Facts, Failure};
use crate::state::ledger::{self, Record, Source, withheld};
use crate::state::session;
use crate::taint::Taint;

const UNGUARDED: &str = "The file is not guarded against being overwritten";
const NO_TAINT: &str = "Taint could not be recorded, so later calls may go unquestioned";

impl Hook<'_> {
    pub(super) fn record(
        &self,
        decision: &Decision,
        facts: &Facts<'_>,
        texts: &[Text<'_>],
        failures: &mut Vec<Failure>,
    ) {
        let mut records = decision.records.iter();
        if let Err(error) =
            records.try_for_each(|&(index, action)| self.add_to_ledger(texts.get(index), action))
        {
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
        if let Some(taint) = &self.taint
            && let Err(error) = self.add_to_taint(taint, decision, facts, texts)
        {
            failures.push(Failure::new(NO_TAINT, error));
        }
        if let (Some(Err(error)), Kind::Prompt(_)) = (&self.session, &self.event.kind) {
            failures.push(Failure::new(NO_TAINT, error));
        }
        if let Kind::SessionStart = self.event.kind {
            session::expire();
            if let Err(error) = self.ledger.expire(self.settings.retention_days) {
                failures.push(Failure::new("Old records were not deleted", error));
            }
        }
    }

    /// Without a text, the record only says that something went unscanned.
    fn add_to_ledger(
        &self,
        text: Option<&Text<'_>>,
        action: ledger::Action,
    ) -> Result<(), ledger::Error> {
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
        let unread = Text {
            is_unread: true,
            ..Text::default()
        };
        let text = text.unwrap_or(&unread);
        let unscanned = text.is_unread || text.report.incomplete.is_some();
        let file = text.file.as_ref().map(|file| file.to_string_lossy());
        let record = Record {
            session: self.event.session.unwrap_or_default(),
            tool,
            source: file.as_deref().map_or(Source::Other(origin), Source::File),
            text: &text.content,
            first_line: text.skipped_lines + 1,
            findings: &text.report.findings,
            unscanned,
            action: match action {
                // There is no body to keep.
                ledger::Action::Withheld if unscanned && text.content.is_empty() => {
                    ledger::Action::Stopped
                }
                action => action,
            },
        };
        self.ledger.record(&record, self.settings.retention_days)
    }

    fn add_to_taint(
        &self,
        taint: &Taint,
        decision: &Decision,
        facts: &Facts<'_>,
        texts: &[Text<'_>],
    ) -> io::Result<()> {
        let verdict = &decision.response.verdict;
        let is_withheld = matches!(verdict, Verdict::Withhold(_));
        match &self.event.kind {
            Kind::BeforeTool(call) if decision.is_approved => taint.approve(call, self.cwd)?,
            Kind::AfterTool(call, output) => {
                let withheld = Output {
                    saved_to: output.saved_to,
                    ..Output::default()
                };
                let output = if is_withheld { &withheld } else { output };
                let is_flagged = facts.output().is_some() || decision.inherits_flag;
                let source = || policy::name_tool(call, self.cwd);
                taint.after_call(call, self.cwd, output, is_flagged, &source)?;
            }
            _ if *verdict != Verdict::Pass => return Ok(()),
            Kind::Prompt(prompt) => taint.user_said(prompt.typed)?,
            Kind::Report(report) if decision.inherits_flag => {
                taint.flagged_text(&report.text, REPORT)?
            }
            _ => {}
        }
        for (flagged, text) in facts.flagged.iter().zip(texts) {
            if flagged.is_users_own || (flagged.is_output && is_withheld) {
                continue;
            }
            // The model reads an address in base64 as easily as a plain one.
            let decoded = text
                .report
                .findings
                .iter()
                .filter_map(|finding| finding.decoded.as_deref());
            let content = (!flagged.is_output).then_some(&*text.content);
            let parts: Vec<_> = content.into_iter().chain(decoded).collect();
            if !parts.is_empty() {
                taint.flagged_text(&parts.join("\n"), &flagged.source)?;
            }
        }
        Ok(())
    }
}
