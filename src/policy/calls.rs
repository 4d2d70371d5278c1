//! What to do about a call that is about to run.

use serde_json::Value;

use super::{Objection, Policy, words};
use crate::boundary::BodyHash;
use crate::config::TaintMode;
use crate::event::{Action, ToolCall, Verdict};
use crate::state::ledger::Action::Stopped;

impl Policy<'_> {
    pub(super) fn before_tool(&mut self, call: &ToolCall<'_>) {
        let facts = self.facts;
        if let Some(reason) = self
            .memory
            .state
            .latch
            .as_deref()
            .filter(|_| facts.can.deny)
        {
            self.decision.response.verdict = Verdict::Deny(words::latched(reason));
            return self.hold_latch();
        }
        if let Some(text) = facts.flagged.first() {
            // The call itself could not be read, and padding must not get one past the checks.
            if facts.settings.injection_blocking && facts.can.deny {
                return self.deny(words::unchecked(text));
            }
            return self.warn();
        }
        match &facts.objection {
            Some(Objection::Overwrites(hash)) if facts.can.deny => {
                self.deny(words::overwrites(*hash))
            }
            Some(Objection::Tampers(effect)) => {
                let question = words::tampers(effect);
                self.ask(call, &question, &question);
            }
            Some(Objection::Tainted { question, warning })
                if facts.settings.taint == TaintMode::Ask =>
            {
                self.ask(call, question, warning);
            }
            Some(Objection::Tainted { question, warning }) => self.advise(question, warning),
            Some(Objection::Unchecked) => {
                self.ask(call, words::TAINT_UNCHECKED, words::TAINT_UNCHECKED)
            }
            Some(Objection::Overwrites(_)) | None => {}
        }
    }

    fn deny(&mut self, reason: String) {
        if self.record_block(Stopped) {
            self.for_user.push(reason.clone());
        }
        self.decision.response.verdict = Verdict::Deny(reason);
    }

    /// Where the agent cannot ask, a denial stands in, and the user answers in their next prompt.
    fn ask(&mut self, call: &ToolCall<'_>, question: &str, warning: &str) {
        let (can, code) = (self.facts.can, approval_code(call));
        if can.ask {
            self.decision.response.verdict = Verdict::Ask(question.to_owned());
        } else if self.memory.state.approved.contains(&code) {
            self.decision.is_approved = true;
        } else if can.deny && can.latch {
            self.decision.response.verdict = Verdict::Deny(words::needs_approval(question, &code));
            self.for_user.push(format!(
                "{question} It was denied. To let it run, reply: {APPROVE} {code}"
            ));
        } else {
            self.advise(question, warning);
        }
    }

    fn advise(&mut self, question: &str, warning: &str) {
        if self.memory.first_time(&["call", self.agent(), question]) {
            self.for_user.push(question.to_owned());
            self.for_model.push(warning.to_owned());
        }
    }
}

const APPROVE: &str = "approve";

/// The codes that a prompt approves. It has to open with the word, so "do not approve" is no yes.
pub fn approvals(prompt: &str) -> Vec<String> {
    let mut words = prompt
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    if !words
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case(APPROVE))
    {
        return Vec::new();
    }
    let is_code =
        |word: &&str| word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    words
        .take_while(is_code)
        .map(str::to_ascii_lowercase)
        .collect()
}

/// Names one exact call, so that an approval covers no other.
fn approval_code(call: &ToolCall<'_>) -> String {
    let input = match call.action {
        // The model words its description of a command anew each time.
        Action::Shell { command } | Action::PowerShell { command } => command.to_owned(),
        _ => Value::from(call.input).to_string(),
    };
    BodyHash::of(&format!("{}\0{input}", call.name)).short()
}
