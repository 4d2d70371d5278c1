//! Carrying out a ruling on text that is on its way to the model: output, prompts, files and reports.

use super::decide::{Action, Breaker, Ruling};
use super::delivery::Message;
use super::memory::Exposure;
use super::messages::{self, Done};
use super::warnings::Occasion;
use super::{Flagged, Outcome, Policy, calls};
use crate::detect::Severity;
use crate::event::{self, Prompt, Report, ToolCall, Verdict};

impl Policy<'_> {
    pub(super) fn output(&mut self, call: &ToolCall<'_>, ruling: Ruling) {
        match (ruling.action, self.facts.output()) {
            (Action::Withhold, Some(text)) => self.withhold(text, ruling),
            (Action::Object, Some(text)) => self.object(text, ruling),
            _ => {
                let is_external = match call.action {
                    event::Action::Subagent { id: Some(author) } => self.inherit(author),
                    _ => call.action.is_external(),
                };
                if is_external {
                    self.expose(Exposure::External);
                    self.decision.response.verdict =
                        (self.facts.fenced.clone()).map_or(Verdict::Pass, Verdict::Fence);
                }
            }
        }
        self.files(ruling);
    }

    fn withhold(&mut self, text: &Flagged, ruling: Ruling) {
        let must_stop_itself = ruling.trips && !ruling.halts;
        let (verdict, done) = match self.facts.redacted.clone() {
            Some(output) => {
                let notice = messages::items_notice(text, must_stop_itself);
                (Verdict::Redact { output, notice }, Done::ItemsWithheld)
            }
            None => (
                Verdict::Withhold(messages::notice(text, must_stop_itself)),
                Done::Withheld,
            ),
        };
        self.decision.response.verdict = verdict;
        self.halt_reason = Some(messages::blocked(text, done));
        self.record_block(Outcome::Withheld);
        let halt_tells_user = ruling.halts && self.facts.can.tell_user;
        if !halt_tells_user && self.unsaid(text, Occasion::Withholding).is_some() {
            self.tell_user(text, done, ruling.trips);
        }
    }

    fn object(&mut self, text: &Flagged, ruling: Ruling) {
        let warning = messages::warning(text);
        self.halt_reason = Some(messages::blocked(text, Done::GotThrough));
        self.expose(Exposure::Flagged(Severity::High));
        self.note_warning(Severity::High);
        if self.unsaid(text, Occasion::Warning).is_some() {
            self.decision.texts.push((0, Outcome::Stopped));
            // The halt that follows says the same.
            if !(ruling.trips && self.facts.can.tell_user) {
                self.tell_user(text, Done::GotThrough, ruling.trips);
            }
        }
        self.decision.response.verdict = Verdict::Deny(match ruling.trips {
            true => {
                (self.context().waiting).push(Message::new(Severity::High, warning));
                messages::objection()
            }
            false => warning,
        });
    }

    /// For files that load in the middle of a turn, when only the breaker can stop the agent.
    pub(super) fn files(&mut self, ruling: Ruling) {
        if ruling.trips
            && let Some(text) = self.take_new_highs().first()
        {
            (self.halt_reason).get_or_insert_with(|| messages::blocked(text, Done::GotThrough));
        }
        self.warn(Occasion::Warning);
    }

    pub(super) fn prompt(&mut self, prompt: &Prompt<'_>, ruling: Ruling) {
        let facts = self.facts;
        self.memory.state.approved_calls = match facts.settings.unattended {
            true => Vec::new(),
            false => calls::approvals(prompt.typed),
        };
        if facts.flagged.is_empty() && ruling.action == Action::Pass {
            return;
        }
        let (event_id, is_echo) = (facts.event_id(), self.is_echo());
        let refusal = match (ruling.action, self.memory.state.breaker.reason()) {
            (Action::Hold, Some(reason)) => {
                messages::prompt_held(reason, ruling.breaker == Breaker::Closed)
            }
            (Action::StopPrompt, _) => {
                messages::prompt_stopped(&self.take_new_highs(), facts.can.latch)
            }
            _ if self.memory.state.stopped_prompt != event_id => {
                return self.warn(Occasion::Warning);
            }
            _ if is_echo => return self.is_refused_elsewhere = true,
            // This very prompt was stopped, so the warning stays owed to the next one.
            _ => return self.warn(Occasion::WarningAt(&event_id)),
        };
        self.memory.state.stopped_prompt = event_id;
        self.decision.response.verdict = Verdict::Deny(refusal);
    }

    pub(super) fn report(&mut self, report: &Report<'_>, ruling: Ruling) {
        let facts = self.facts;
        let halt = self.memory.state.breaker.reason();
        let refusal = match (ruling.action, facts.flagged.first(), halt) {
            (Action::Withhold, Some(text), _) => {
                let reason = messages::blocked(text, Done::Withheld);
                (self.for_model).push(Message::new(Severity::High, messages::notice(text, false)));
                self.halt_reason = Some(reason.clone());
                match ruling.trips {
                    true => messages::halted(&reason),
                    false => reason,
                }
            }
            (Action::Hold, _, Some(reason)) => {
                let held = messages::report_held(facts.report);
                self.for_model.push(Message::lesser(held.clone()));
                format!("{}\n{held}", messages::halted(reason))
            }
            _ => {
                self.files(ruling);
                self.inherit(report.author.unwrap_or_default());
                return;
            }
        };
        self.decision.response.verdict = Verdict::Deny(refusal);
        self.record_block(Outcome::Withheld);
    }
}
