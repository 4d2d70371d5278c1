//! Checking a call before it runs.

use std::io;

use super::Hook;
use super::inspect::Text;
use super::instructions::{read_text, resolve};

use crate::config::TaintMode;
use crate::detect::Severity;
use crate::event::{Action, ToolCall};
use crate::policy::Objection;
use crate::state::ledger;
use crate::{display, taint};

impl<'a> Hook<'a> {
    pub(super) fn objection(
        &self,
        call: &ToolCall<'_>,
        problems: &mut Vec<String>,
    ) -> Option<Objection> {
        let asks = self.settings.taint == TaintMode::Ask;
        if (self.settings.injection_blocking || asks)
            && let Some(effect) = taint::tampering(call, self.cwd)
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

    /// The file that a call would replace, as it is now, if it was withheld and is still flagged.
    /// What was withheld may since have been allowed or have expired, or was only a part of it.
    pub(super) fn overwritten(&self, call: &ToolCall<'_>) -> Option<Text<'a>> {
        match &call.action {
            Action::Write { path, .. } => self.still_withheld(path),
            Action::Edit { replaced, .. } => {
                replaced.iter().find_map(|path| self.still_withheld(path))
            }
            _ => None,
        }
    }

    fn still_withheld(&self, path: &str) -> Option<Text<'a>> {
        let file = resolve(self.cwd, path);
        ledger::withheld::lookup(&file)?;
        let (content, is_unread) = match read_text(&file) {
            Ok(content) => (content, false),
            Err(error) => (String::new(), error.kind() != io::ErrorKind::NotFound),
        };
        let text = self.text(content.into(), Some(file.clone()));
        if is_unread
            || text.report.severity() == Some(Severity::High)
            || text.report.incomplete.is_some()
        {
            return Some(Text { is_unread, ..text });
        }
        ledger::withheld::clear(&file);
        None
    }
}
