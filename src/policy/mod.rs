//! Event, findings, settings and session state in; one response out. Nothing here does I/O.
//!
//! `decide` makes the ruling, from typed facts. `texts` and `calls` carry it out, `messages` words
//! it, and `delivery` gets each message to its reader.

mod calls;
mod decide;
mod delivery;
mod facts;
mod memory;
mod messages;
mod texts;
mod warnings;

pub use calls::{Answer, CallRecord};
pub use delivery::Failure;
pub use facts::{Concern, Facts, Flagged, Hit, Objection, Role};
pub use memory::{Memory, State};

use crate::boundary;
use crate::detect::Severity;
use crate::event::{Kind, Response};
use decide::{Action, Mode, Ruling, Stage, decide};
use delivery::Message;
use memory::Context;

#[derive(Default)]
pub struct Decision {
    pub response: Response,
    /// What became of each text that the ledger should record, by index into [`Facts::flagged`].
    pub texts: Vec<(usize, Outcome)>,
    pub calls: Vec<(CallRecord, Answer)>,
    /// Something was withheld, stopped or refused.
    pub is_blocked: bool,
    /// The text is the report of a subagent that read a text with a finding of this severity.
    pub inherited: Option<Severity>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Warned,
    /// The agent was stopped, but the text could not be kept from it.
    Stopped,
    Withheld,
}

pub fn respond(facts: &Facts<'_>, memory: &mut Memory) -> Decision {
    let mut policy = Policy {
        facts,
        memory,
        decision: Decision::default(),
        for_model: Vec::new(),
        for_user: Vec::new(),
        halt_reason: None,
        is_refused_elsewhere: false,
    };
    let mode = Mode {
        blocking: facts.settings.injection_blocking,
        halt: facts.settings.halt,
        unattended: facts.settings.unattended || facts.is_untyped,
    };
    policy.settle_questions();
    let breaker = policy.memory.state.breaker.position();
    let ruling = decide(policy.stage(), breaker, facts.can, mode);
    policy.carry_out(ruling);
    policy.move_breaker(ruling);
    policy.mention_the_rest();
    policy.deliver()
}

struct Policy<'a> {
    facts: &'a Facts<'a>,
    memory: &'a mut Memory,
    decision: Decision,
    for_model: Vec<Message>,
    for_user: Vec<Message>,
    /// Why this event stops the agent, if it does.
    halt_reason: Option<String>,
    /// Another entry of the hook has stopped this prompt.
    is_refused_elsewhere: bool,
}

impl<'a> Policy<'a> {
    fn stage(&self) -> Stage {
        let is_high = |text: Option<&Flagged>| text.is_some_and(Flagged::is_blockable);
        match &self.facts.event.kind {
            Kind::Prompt(_) => Stage::Prompt {
                has_new_high: self.has_new_high(),
            },
            Kind::Report(_) => Stage::Report {
                is_high: is_high(self.facts.flagged.first()),
            },
            Kind::Instructions {
                is_mid_turn: true, ..
            } => Stage::Instructions {
                has_new_high: self.has_new_high(),
            },
            Kind::BeforeTool(call) => Stage::Call(self.weigh(call)),
            Kind::AfterTool(..) => Stage::Output {
                is_high: is_high(self.facts.output()),
                has_new_high: self.has_new_high(),
            },
            Kind::AfterBatch => Stage::BatchEnd,
            _ => Stage::Passive,
        }
    }

    fn carry_out(&mut self, ruling: Ruling) {
        self.decision.is_blocked = matches!(
            ruling.action,
            Action::Withhold | Action::Object | Action::StopPrompt | Action::Refuse
        );
        match &self.facts.event.kind {
            Kind::SessionStart | Kind::Compaction => self.start(),
            Kind::SubagentStart => {
                self.start();
                self.warn_subagent();
            }
            Kind::Prompt(prompt) => self.prompt(prompt, ruling),
            Kind::Report(report) => self.report(report, ruling),
            Kind::Instructions { .. } => self.files(ruling),
            Kind::BeforeTool(call) => self.call(call, ruling),
            Kind::AfterTool(call, _) => self.output(call, ruling),
            Kind::AfterBatch | Kind::Other => {}
        }
    }

    /// The first reason for a halt stays until the halt ends.
    fn move_breaker(&mut self, ruling: Ruling) {
        let breaker = &mut self.memory.state.breaker;
        let (earlier, own) = (breaker.reason().cloned(), self.halt_reason.take());
        if ruling.halts {
            let reason = own.as_deref().or(earlier.as_deref()).unwrap_or_default();
            self.decision.response.halt = Some(messages::halted(reason));
        }
        *breaker = ruling.breaker.with_reason(earlier.or(own));
    }

    /// Tells apart the agents of one session, each of which has its own context.
    fn agent(&self) -> &'a str {
        self.facts.event.subagent.unwrap_or_default()
    }

    fn context(&mut self) -> &mut Context {
        let agent = self.agent().to_owned();
        self.memory.state.contexts.entry(agent).or_default()
    }

    /// A context is new, or was resumed or compacted.
    fn start(&mut self) {
        if self.is_echo() {
            return;
        }
        let is_compaction = matches!(self.facts.event.kind, Kind::Compaction);
        if self.facts.settings.boundary_prompt && (self.facts.can.tell_model || is_compaction) {
            self.for_model.push(Message::lesser(boundary::PROMPT));
        }
        self.renew_warnings();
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
    fn record_block(&mut self, outcome: Outcome) -> bool {
        self.decision.is_blocked = true;
        let is_new = !self.is_echo();
        self.decision.texts.extend(is_new.then_some((0, outcome)));
        is_new
    }

    fn mention_the_rest(&mut self) {
        if self.facts.has_media && self.memory.first_time(&["media"]) {
            self.for_model.push(Message::lesser(messages::MEDIA));
            self.for_user.push(Message::lesser(messages::MEDIA));
        }
        let news = self.facts.news.iter().cloned();
        (self.for_user).extend(news.map(|(severity, text)| Message::new(severity, text)));
        for problem in &self.facts.problems {
            if self.memory.first_time(&["problem", problem]) {
                (self.for_user).push(Message::lesser(format!("fencepost: {problem}")));
            }
        }
    }
}
