//! What to do about text on its way to the model: tool output, files and reports.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::memory::{Exposure, enqueue};
use super::{Flagged, Policy, calls, words};
use crate::detect::Severity;
use crate::event::{Action, Kind, Prompt, Report, ToolCall, Verdict};
use crate::state::ledger::Action::{Stopped, Warned, Withheld};

/// The most texts that one event names, the worst first.
const MAX_WARNINGS: usize = 10;

// A finding is told once on each kind of occasion.
const WARNING: &str = "warning";
const WITHHOLDING: &str = "withholding";
const STOP: &str = "stop";

impl Policy<'_> {
    pub(super) fn after_tool(&mut self, call: &ToolCall<'_>) {
        let facts = self.facts;
        match facts.output() {
            Some(text) if self.blocks(text) && facts.can.withhold => self.withhold(text),
            Some(text) if self.blocks(text) && facts.can.deny => self.object(text),
            _ => {
                let mut is_external = call.action.is_external();
                if let Action::Subagent { id: Some(author) } = call.action {
                    is_external = self.inherit(author);
                }
                if is_external {
                    self.expose(Exposure::External);
                    self.decision.response.verdict =
                        facts.fenced.clone().map_or(Verdict::Pass, Verdict::Fence);
                }
            }
        }
        self.instructions();
        self.hold_latch();
    }

    fn blocks(&self, text: &Flagged) -> bool {
        self.facts.settings.injection_blocking
            && text.severity() == Severity::High
            && !text.is_users_own
    }

    fn withhold(&mut self, text: &Flagged) {
        let (can, reason) = (self.facts.can, words::withheld(text));
        let is_latched = self.latch(&reason);
        let halts = can.halt && self.facts.settings.halt;
        self.decision.response.verdict =
            Verdict::Withhold(words::notice(text, is_latched && !halts));
        self.decision.response.halt = halts.then(|| words::halted(&reason));
        self.record_block(Withheld);
        if !(halts && can.tell_user) && self.unsaid(text, WITHHOLDING).is_some() {
            self.for_user.push(words::for_user(
                text,
                "Withheld from the model. ",
                is_latched,
            ));
        }
    }

    /// For an output that the agent will send whatever we answer.
    fn object(&mut self, text: &Flagged) {
        let (reason, warning) = (words::got_through(text), words::warning(text));
        let is_latched = self.latch(&reason);
        if self.facts.can.halt && self.facts.settings.halt {
            self.decision.response.halt = Some(words::halted(&reason));
        }
        self.decision.response.verdict = Verdict::Deny(warning.clone());
        self.memory.state.was_blocked = true;
        self.expose(Exposure::Flagged(Severity::High));
        if self.unsaid(text, WARNING).is_some() {
            self.decision.records.push((0, Stopped));
            self.for_user
                .push(words::for_user(text, words::GETS_THROUGH, is_latched));
        }
        if is_latched {
            let agent = self.agent().to_owned();
            enqueue(
                self.memory.state.for_model.entry(agent).or_default(),
                warning,
            );
        }
    }

    pub(super) fn prompt(&mut self, prompt: &Prompt<'_>) {
        let is_unseen = self.memory.state.is_latch_unseen && self.facts.can.deny;
        let unseen = self.memory.state.latch.take().filter(|_| is_unseen);
        self.memory.state.approved = calls::approvals(prompt.typed);
        let facts = self.facts;
        if facts.flagged.is_empty() && unseen.is_none() {
            return;
        }
        let (event_id, is_echo) = (facts.event_id(), self.is_echo());
        let stoppers = if facts.can.deny {
            self.new_stoppers()
        } else {
            Vec::new()
        };
        let stop = match stoppers.is_empty() {
            false => Some(words::prompt_stopped(&stoppers, facts.can.latch)),
            true => unseen.map(|reason| format!("{reason}\n{}", words::SUBMIT_AGAIN)),
        };
        if let Some(reason) = stop {
            self.memory.state.stopped_prompt = event_id;
            self.decision.response.verdict = Verdict::Deny(reason);
        } else if self.memory.state.stopped_prompt != event_id {
            self.warn();
        } else if is_echo {
            self.is_refused_elsewhere = true;
        } else {
            // This very prompt was stopped, so the warning stays owed to the next one.
            self.warn_on(&event_id);
        }
    }

    /// For files that load in the middle of a turn, when only the latch can stop the agent.
    pub(super) fn instructions(&mut self) {
        if self.facts.settings.halt
            && self.facts.can.latch
            && let Some(text) = self.new_stoppers().first()
        {
            // The client does not wait for this event, so it may even belong to the next prompt.
            let state = &mut self.memory.state;
            state.is_latch_unseen |=
                state.latch.is_none() && matches!(self.facts.event.kind, Kind::Instructions { .. });
            self.latch(&words::got_through(text));
        }
        self.warn();
    }

    /// Each HIGH in a file stops the agent once, so that the user can go on and have it removed.
    fn new_stoppers(&mut self) -> Vec<Flagged> {
        let mut stoppers = Vec::new();
        for (index, text) in self.facts.flagged.iter().enumerate() {
            if self.blocks(text)
                && !text.is_output
                && let Some(new) = self.unsaid(text, STOP).filter(|new| self.blocks(new))
                && stoppers.len() < MAX_WARNINGS
            {
                self.decision.records.push((index, Stopped));
                self.memory.state.was_blocked = true;
                stoppers.push(new);
            }
        }
        stoppers
    }

    pub(super) fn report(&mut self, report: &Report<'_>) {
        let facts = self.facts;
        let reason = match (facts.flagged.first(), &self.memory.state.latch) {
            _ if !facts.can.deny => None,
            (Some(text), _) if self.blocks(text) => {
                let reason = words::withheld(text);
                self.for_model.push(words::notice(text, false));
                Some(if self.latch(&reason) {
                    words::halted(&reason)
                } else {
                    reason
                })
            }
            (_, Some(latch)) => {
                self.for_model.push(words::report_held(facts.report));
                Some(format!(
                    "{}\n{}",
                    words::halted(latch),
                    words::report_held(facts.report)
                ))
            }
            _ => None,
        };
        if let Some(reason) = reason {
            self.decision.response.verdict = Verdict::Deny(reason);
            self.record_block(Withheld);
        } else {
            self.warn();
            self.inherit(report.author.unwrap_or_default());
        }
    }

    /// A subagent starts with the instruction files, of which the user has heard already.
    pub(super) fn warn_subagent(&mut self) {
        let grave = self
            .facts
            .flagged
            .iter()
            .filter(|text| text.severity() == Severity::High);
        for text in grave.take(MAX_WARNINGS) {
            self.expose(Exposure::Flagged(Severity::High));
            let warning = self.unsaid(text, WARNING).map(|new| words::warning(&new));
            self.for_model.extend(warning);
        }
    }

    pub(super) fn warn(&mut self) {
        self.warn_on(WARNING);
    }

    fn warn_on(&mut self, occasion: &str) {
        let is_blocked = matches!(
            self.decision.response.verdict,
            Verdict::Withhold(_) | Verdict::Deny(_)
        );
        let mut news = Vec::new();
        for (index, text) in self.facts.flagged.iter().enumerate() {
            if !(text.is_output && is_blocked) {
                self.expose(Exposure::Flagged(text.severity()));
                news.extend(self.unsaid(text, occasion).map(|new| (index, new)));
            }
        }
        news.sort_by_key(|(_, new)| Reverse(new.severity()));
        for (index, new) in news.iter().take(MAX_WARNINGS) {
            self.for_model.push(words::warning(new));
            self.for_user.push(words::for_user(new, "", false));
            self.decision.records.push((*index, Warned));
        }
        if news.len() > MAX_WARNINGS {
            let rest = words::more_files(news.len() - MAX_WARNINGS);
            self.for_model.push(rest.clone());
            self.for_user.push(rest);
        }
    }

    /// The part of a text's findings that this agent has not heard of on this kind of occasion.
    fn unsaid(&mut self, text: &Flagged, occasion: &str) -> Option<Flagged> {
        // A stop is for the user, who is the same for every agent.
        let agent = if occasion == STOP { "" } else { self.agent() };
        let mut first_time = |what: String| self.memory.first_time(&[occasion, agent, &what]);
        let mut new = text.clone();
        let mut fresh = BTreeSet::new();
        new.hits.retain(|hit| {
            // One passage may stand on several lines, and the warning should name them all.
            if first_time(format!("{} {}", hit.fingerprint, hit.severity)) {
                fresh.insert(hit.fingerprint);
            }
            fresh.contains(&hit.fingerprint)
        });
        // Without a hash, only a file can be known again, by its name.
        let is_file = !text.is_output
            && !matches!(self.facts.event.kind, Kind::BeforeTool(_) | Kind::Report(_));
        new.unscanned.take_if(|_| match text.hash {
            Some(hash) => !first_time(hash.to_string()),
            None => is_file && !first_time(text.source.clone()),
        });
        (!new.hits.is_empty() || new.unscanned.is_some()).then_some(new)
    }

    fn expose(&mut self, exposure: Exposure) {
        if let Some(subagent) = self.facts.event.subagent {
            let worst = self
                .memory
                .state
                .exposure
                .entry(subagent.to_owned())
                .or_insert(exposure);
            *worst = exposure.max(*worst);
        }
    }

    /// Gives a report the label of what its author read, and says whether that was untrusted.
    fn inherit(&mut self, author: &str) -> bool {
        let Some(&exposure) = self.memory.state.exposure.get(author) else {
            return false;
        };
        self.expose(exposure);
        if let Exposure::Flagged(severity) = exposure {
            self.decision.inherits_flag = true;
            if self
                .memory
                .first_time(&["inherited", author, &severity.to_string()])
            {
                self.for_model.push(words::inherited(severity));
            }
        }
        true
    }
}
