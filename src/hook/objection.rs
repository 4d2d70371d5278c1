//! Checking a call before it runs.

use std::io;
use std::path::PathBuf;

use super::Hook;
use super::instructions::{read_text, resolve};
use crate::boundary::BodyHash;
use crate::config::TaintMode;
use crate::detect::Severity;
use crate::event::{Action, ToolCall};
use crate::policy::Objection;
use crate::{agent, dirs, display, ledger, taint};

impl Hook<'_> {
    pub(super) fn objection(
        &self,
        call: &ToolCall<'_>,
        problems: &mut Vec<String>,
    ) -> Option<Objection> {
        if let Action::Write { path, .. } = call.action
            && let Some(hash) = self.still_withheld(resolve(self.cwd, path))
        {
            return Some(Objection::Overwrites(hash));
        }
        let asks = self.settings.taint == TaintMode::Ask;
        if (self.settings.injection_blocking || asks)
            && let Some(effect) = taint::tampering(call, self.cwd, &agent_dirs)
        {
            return Some(Objection::Tampers(effect));
        }
        match self.taint.as_ref()?.before_call(call, self.cwd) {
            Ok(concern) => concern.map(|concern| Objection::Tainted {
                question: format!("fencepost: {}", concern.question()),
                warning: format!("fencepost: {}", concern.warning()),
            }),
            Err(error) => {
                problems.push(display::one_line(
                    &format!("taint cannot be checked: {error}"),
                    300,
                ));
                asks.then_some(Objection::Unchecked)
            }
        }
    }

    /// The record of a file's withheld content, until its finding is allowed or gone.
    fn still_withheld(&self, file: PathBuf) -> Option<BodyHash> {
        let hash = ledger::withheld::lookup(&file)?;
        let is_flagged = match read_text(&file) {
            Ok(content) => {
                let report = self.text(content.into(), Some(file.clone())).report;
                report.severity() == Some(Severity::High) || report.incomplete.is_some()
            }
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        };
        if !is_flagged {
            ledger::withheld::clear(&file);
        }
        is_flagged.then_some(hash)
    }
}

fn agent_dirs() -> Vec<PathBuf> {
    let home = dirs::home().unwrap_or_default();
    agent::AGENTS
        .iter()
        .map(|agent| (agent.setup().user_dir)(&home))
        .collect()
}
