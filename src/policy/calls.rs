//! Carrying out a ruling on a call, and following each question to its answer.

use serde::{Deserialize, Serialize};

use super::decide::{Action, Call, Ruling};
use super::delivery::Message;
use super::warnings::Occasion;
use super::{Concern, Objection, Outcome, Policy, messages};
use crate::boundary::BodyHash;
use crate::detect::Severity;
use crate::event::{Kind, ToolCall, Verdict};
use crate::mask;
use crate::taint::{Origin, Risk};

/// A question shows this many concerns. Approving it settles no others.
const MAX_CONCERNS: usize = 5;

/// A risky call, as the ledger keeps it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CallRecord {
    pub tool: String,
    pub id: String,
    /// `None` for a call that would loosen the guard.
    pub flow: Option<(Risk, Origin)>,
    pub target: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Asked,
    Approved,
    Refused,
    Warned,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    agent: String,
    record: CallRecord,
    approvals: Vec<u64>,
}

impl<'a> Policy<'a> {
    /// What speaks against the call and is not approved yet, the gravest first.
    fn concerns(&self) -> Vec<&'a Concern> {
        let Some(Objection::Concerns(concerns)) = &self.facts.objection else {
            return Vec::new();
        };
        let approvals = &self.memory.state.approvals;
        let is_open = |concern: &&Concern| {
            concern
                .approvals()
                .first()
                .is_none_or(|id| !approvals.contains(id))
        };
        concerns.iter().filter(is_open).collect()
    }

    pub(super) fn weigh(&self, call: &ToolCall<'_>) -> Call {
        let concerns = self.concerns();
        match &self.facts.objection {
            _ if !self.facts.flagged.is_empty() => Call::Unread,
            Some(Objection::Overwrites(_)) => Call::Overwrites,
            _ if concerns.is_empty() || self.is_approved(call) => Call::Ordinary,
            _ if concerns.iter().any(|concern| concern.asks()) => Call::DeservesQuestion,
            _ => Call::DeservesWarning,
        }
    }

    fn is_approved(&self, call: &ToolCall<'_>) -> bool {
        let approved = &self.memory.state.approved_calls;
        !approved.is_empty() && approved.contains(&approval_code(call))
    }

    pub(super) fn call(&mut self, call: &ToolCall<'_>, ruling: Ruling) {
        let facts = self.facts;
        let halt = self.memory.state.breaker.reason();
        let refusal = match (ruling.action, facts.flagged.first(), &facts.objection) {
            (Action::Hold, ..) => {
                let unshown = halt.filter(|_| !ruling.halts).map(String::as_str);
                return self.decision.response.verdict =
                    Verdict::Deny(messages::call_held(unshown));
            }
            (Action::Refuse, Some(text), _) => messages::unchecked(text),
            (Action::Refuse, _, Some(Objection::Overwrites(hash))) => messages::overwrites(*hash),
            (_, Some(_), _) => return self.warn(Occasion::Warning),
            _ => return self.risky_call(call, ruling.action),
        };
        if self.record_block(Outcome::Stopped) {
            (self.for_user).push(Message::new(Severity::High, refusal.clone()));
        }
        self.decision.response.verdict = Verdict::Deny(refusal);
    }

    fn risky_call(&mut self, call: &ToolCall<'_>, action: Action) {
        let all = self.concerns();
        let shown = &all[..all.len().min(MAX_CONCERNS)];
        let Some(first) = shown.first() else { return };
        let question = Question {
            agent: self.agent().to_owned(),
            record: CallRecord {
                tool: call.name.to_owned(),
                id: call.id.unwrap_or_default().to_owned(),
                flow: match first {
                    Concern::Flow(flow) => Some((flow.risk, flow.origin)),
                    Concern::Tampering(_) => None,
                },
                target: mask::source(&first.target()),
            },
            approvals: shown.iter().flat_map(|it| it.approvals()).collect(),
        };
        let (record, has_more) = (question.record.clone(), all.len() > shown.len());
        let sentence = messages::question(shown, has_more);
        let is_new = match action {
            Action::WarnOfCall => self.memory.first_time(&["call", self.agent(), &sentence]),
            _ => !self.is_echo(),
        };
        let mut advice = messages::how_to_end(first).filter(|_| self.facts.is_repeated_question);
        let (verdict, for_user, answer) = match action {
            Action::Ask => {
                let questions = &mut self.memory.state.open_questions;
                questions.insert(call_key(call), question);
                // Any other message shows only after the answer.
                let advice = advice
                    .take()
                    .map(|advice| format!("\n{advice}"))
                    .unwrap_or_default();
                let reason = format!("{sentence} Say no unless that is wanted.{advice}");
                (Verdict::Ask(reason), None, Answer::Asked)
            }
            Action::Refuse => {
                let reason = messages::refused_unattended(shown);
                let told = format!("{sentence} Nobody is there to ask, so it was refused.");
                (Verdict::Deny(reason), Some(told), Answer::Refused)
            }
            Action::RefuseUntilApproved => {
                let code = approval_code(call);
                let told =
                    format!("{sentence} It was denied. To let it run, reply: {APPROVE} {code}");
                let reason = messages::needs_approval(shown, &code);
                self.decision.is_blocked = true;
                (Verdict::Deny(reason), Some(told), Answer::Refused)
            }
            Action::WarnOfCall => {
                let warning = Message::lesser(messages::call_warning(shown));
                self.for_model.extend(is_new.then_some(warning));
                let told = format!("{sentence} fencepost did not stop it.");
                (Verdict::Pass, Some(told), Answer::Warned)
            }
            _ => {
                self.memory.state.approvals.extend(question.approvals);
                (Verdict::Pass, None, Answer::Approved)
            }
        };
        self.decision.response.verdict = verdict;
        if is_new {
            let advice = advice.filter(|_| answer != Answer::Approved);
            let told = for_user.into_iter().chain(advice);
            self.for_user
                .extend(told.map(|text| Message::new(Severity::High, text)));
            self.decision.calls.push((record, answer));
        }
    }

    /// No event carries the user's answer. A call that ran was approved, and one that had not by
    /// the end of its turn was refused.
    pub(super) fn settle_questions(&mut self) {
        let (agent, state) = (self.agent(), &mut self.memory.state);
        match &self.facts.event.kind {
            _ if state.open_questions.is_empty() => {}
            Kind::AfterTool(call, _) => {
                if let Some(question) = state.open_questions.remove(&call_key(call)) {
                    state.approvals.extend(question.approvals);
                    self.decision
                        .calls
                        .push((question.record, Answer::Approved));
                }
            }
            Kind::AfterBatch | Kind::Prompt(_) => state.open_questions.retain(|_, question| {
                let is_over = question.agent == agent;
                let refusal = is_over.then(|| (question.record.clone(), Answer::Refused));
                self.decision.calls.extend(refusal);
                !is_over
            }),
            _ => {}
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

/// The same before and after one call.
fn call_key(call: &ToolCall<'_>) -> String {
    call.id.map_or_else(|| approval_code(call), str::to_owned)
}

/// Names one exact call, so that an approval covers no other.
fn approval_code(call: &ToolCall<'_>) -> String {
    BodyHash::of(&call.identity()).short()
}
