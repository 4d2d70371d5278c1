//! Event, findings, settings and session state in; one response out. Nothing here does I/O.
//!
//! The policy asks an agent only for what it can do, falling to the next safest action, and each
//! message says what was really done.

mod calls;
mod facts;
mod memory;
mod source;
mod texts;
mod words;

pub use facts::{Facts, Flagged, Hit, Objection};
pub use memory::{Memory, State};
pub use source::{name_file, name_tool};

use crate::event::{Abilities, Kind, Response, Verdict};
use crate::state::ledger::Action;
use crate::{boundary, display};
use memory::{DAMAGED, enqueue};

#[derive(Default)]
pub struct Decision {
    pub response: Response,
    /// What the ledger should record, by index into [`Facts::flagged`].
    pub records: Vec<(usize, Action)>,
    /// The text is the report of a subagent that read flagged text.
    pub inherits_flag: bool,
    /// The user approved this call in a prompt.
    pub is_approved: bool,
}

pub fn decide(facts: &Facts<'_>, memory: &mut Memory) -> Decision {
    if !(facts.settings.injection_blocking && facts.settings.halt) {
        memory.state.latch.take_if(|reason| reason == DAMAGED);
    }
    let mut policy = Policy {
        facts,
        memory,
        decision: Decision::default(),
        for_model: Vec::new(),
        for_user: Vec::new(),
        is_refused_elsewhere: false,
    };
    match &facts.event.kind {
        Kind::SessionStart => policy.start(),
        Kind::SubagentStart => {
            policy.start();
            policy.warn_subagent();
        }
        Kind::Prompt(prompt) => policy.prompt(prompt),
        Kind::Report(report) => policy.report(report),
        Kind::Instructions {
            is_mid_turn: true, ..
        } => policy.instructions(),
        Kind::Instructions { .. } => policy.warn(),
        Kind::BeforeTool(call) => policy.before_tool(call),
        Kind::AfterTool(call, _) => policy.after_tool(call),
        Kind::AfterBatch => policy.hold_latch(),
        Kind::Compaction | Kind::Other => {}
    }
    policy.mention_the_rest();
    policy.deliver()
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
            response.to_user = joined(Vec::from_iter(response.to_user.take()), vec![message], "\n");
            return None;
        }
        Some(message)
    }
}

struct Policy<'a> {
    facts: &'a Facts<'a>,
    memory: &'a mut Memory,
    decision: Decision,
    for_model: Vec<String>,
    for_user: Vec<String>,
    /// Another entry of the hook has stopped this prompt.
    is_refused_elsewhere: bool,
}

impl<'a> Policy<'a> {
    /// Tells apart the agents of one session, each of which has its own context.
    fn agent(&self) -> &'a str {
        self.facts.event.subagent.unwrap_or_default()
    }

    fn start(&mut self) {
        if self.facts.settings.boundary_prompt && self.facts.can.tell_model && !self.is_echo() {
            self.for_model.push(boundary::PROMPT.to_owned());
        }
    }

    /// Whether another entry of a hook that is registered twice has answered this event. An event
    /// that reaches one entry again has really happened again. Ask once for each event.
    fn is_echo(&mut self) -> bool {
        let (event, entry) = (
            self.facts.event_id(),
            format!("{:?}", self.facts.registration),
        );
        let is_new = self.memory.first_time(&["event", &event]);
        self.memory.first_time(&["event", &event, &entry]) && !is_new
    }

    /// Has the ledger record the first text as blocked, unless another entry did. Says if it will.
    fn record_block(&mut self, action: Action) -> bool {
        self.memory.state.was_blocked = true;
        let is_new = !self.is_echo();
        self.decision.records.extend(is_new.then_some((0, action)));
        is_new
    }

    /// Trips the breaker if the settings want that, and says whether it now holds.
    fn latch(&mut self, reason: &str) -> bool {
        let holds = self.facts.settings.halt && self.facts.can.latch;
        if holds {
            self.memory
                .state
                .latch
                .get_or_insert_with(|| reason.to_owned());
        }
        holds
    }

    /// Carries a halt to the parent, to other subagents, and past an event that could not halt.
    fn hold_latch(&mut self) {
        if self.facts.can.halt && self.decision.response.halt.is_none() {
            self.decision.response.halt = self.memory.state.latch.as_deref().map(words::halted);
        }
    }

    fn mention_the_rest(&mut self) {
        if self.facts.has_media && self.memory.first_time(&["media"]) {
            self.for_model.push(words::MEDIA.to_owned());
            self.for_user.push(words::MEDIA.to_owned());
        }
        for problem in &self.facts.problems {
            if self.memory.first_time(&["problem", problem]) {
                self.for_user.push(format!("fencepost: {problem}"));
            }
        }
    }

    /// Sends each message that this event can carry, and keeps the others for one that can.
    fn deliver(mut self) -> Decision {
        let (can, agent) = (self.facts.can, self.agent());
        let (state, response) = (&mut self.memory.state, &mut self.decision.response);
        // A halt drops the answer's other messages, and a refused prompt reaches no model.
        let is_halt = response.halt.is_some();
        let is_prompt = matches!(self.facts.event.kind, Kind::Prompt(_) | Kind::Report(_));
        let is_refused =
            is_prompt && (response.verdict != Verdict::Pass || self.is_refused_elsewhere);
        state.is_latch_unseen &= !is_halt && state.latch.is_some();

        if can.tell_user && !is_halt {
            response.to_user = joined(std::mem::take(&mut state.for_user), self.for_user, "\n");
        } else {
            self.for_user
                .into_iter()
                .for_each(|message| enqueue(&mut state.for_user, message));
        }
        if can.tell_model && !is_halt && !is_refused {
            // What waits is for when the session goes on.
            let waiting = state.latch.is_none().then(|| state.for_model.remove(agent));
            response.to_model = joined(
                waiting.flatten().unwrap_or_default(),
                self.for_model,
                "\n\n",
            );
        } else {
            for message in self.for_model {
                enqueue(
                    state.for_model.entry(agent.to_owned()).or_default(),
                    message,
                );
            }
        }
        self.decision
    }
}

fn joined(mut waiting: Vec<String>, new: Vec<String>, separator: &str) -> Option<String> {
    waiting.extend(new);
    (!waiting.is_empty()).then(|| waiting.join(separator))
}
