//! Getting each message to its reader: now if the event can carry it, or else at a later one.

use serde::{Deserialize, Serialize};

use super::decide::Breaker;
use super::{Decision, Policy, messages};
use crate::detect::Severity;
use crate::display;
use crate::event::{Abilities, Kind, Response, Verdict};

/// The most messages, grave or lesser, that wait for one reader. The ledger still has every finding.
const MAX_WAITING: usize = 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    text: String,
    is_grave: bool,
}

impl Message {
    pub fn new(severity: Severity, text: String) -> Self {
        let is_grave = severity == Severity::High;
        Self { text, is_grave }
    }

    pub fn lesser(text: impl Into<String>) -> Self {
        Self::new(Severity::Low, text.into())
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue(Vec<Message>);

impl Queue {
    /// Lesser messages cannot crowd out a grave one.
    pub fn push(&mut self, mut message: Message) {
        let alike = self
            .0
            .iter()
            .filter(|other| other.is_grave == message.is_grave);
        if alike.count() >= MAX_WAITING {
            message = Message::lesser(messages::LEFT_OUT);
        }
        if !self.0.contains(&message) {
            self.0.push(message);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Policy<'_> {
    pub(super) fn deliver(mut self) -> Decision {
        let (can, agent) = (self.facts.can, self.agent());
        let (state, response) = (&mut self.memory.state, &mut self.decision.response);
        // A halt drops the answer's other messages, and a refused prompt reaches no model.
        let is_halt = response.halt.is_some();
        let is_prompt = matches!(self.facts.event.kind, Kind::Prompt(_) | Kind::Report(_));
        let is_refused =
            is_prompt && (response.verdict != Verdict::Pass || self.is_refused_elsewhere);

        if can.tell_user && !is_halt {
            response.to_user = joined(std::mem::take(&mut state.for_user), self.for_user, "\n");
        } else {
            (self.for_user.into_iter()).for_each(|message| state.for_user.push(message));
        }
        if can.tell_model && !is_halt && !is_refused {
            // What waits is for when the session goes on.
            let context = state.contexts.get_mut(agent);
            let context = context.filter(|_| state.breaker == Breaker::Closed);
            let waiting = context.map(|context| std::mem::take(&mut context.waiting));
            response.to_model = joined(waiting.unwrap_or_default(), self.for_model, "\n\n");
        } else {
            for message in self.for_model {
                let context = state.contexts.entry(agent.to_owned()).or_default();
                context.waiting.push(message);
            }
        }
        self.decision
    }
}

fn joined(waiting: Queue, new: Vec<Message>, separator: &str) -> Option<String> {
    let texts = Vec::from_iter(waiting.0.into_iter().chain(new).map(|message| message.text));
    (!texts.is_empty()).then(|| texts.join(separator))
}

/// Something that went wrong after the decision, and must not change it.
pub struct Failure {
    consequence: String,
    detail: String,
}

impl Failure {
    /// A model may read `consequence`. `detail` is for the user alone.
    pub fn new(consequence: &str, detail: impl ToString) -> Self {
        Self {
            consequence: consequence.to_owned(),
            detail: display::one_line(&detail.to_string(), 400),
        }
    }

    /// Adds this to a response. Returns the user's message if it has to wait for a later event.
    pub fn report(self, response: &mut Response, can: Abilities) -> Option<String> {
        let message = format!("fencepost: {} ({}).", self.consequence, self.detail);
        if let Some(reason) = &mut response.halt {
            reason.extend(["\n", &self.consequence, "."]);
        } else if can.tell_user {
            let earlier = response.to_user.take().map(|earlier| earlier + "\n");
            response.to_user = Some(earlier.unwrap_or_default() + &message);
            return None;
        }
        Some(message)
    }
}
