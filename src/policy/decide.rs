//! The whole policy: what happens at an event, given the breaker, the settings and what the agent can do.

use serde::{Deserialize, Serialize};

use crate::event::Abilities;

/// While it is open, the session is halted. `R` is the reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Breaker<R = ()> {
    #[default]
    Closed,
    Open(R),
    /// Open, and no reply has shown that to the user, so their next prompt is no answer to it.
    Unseen(R),
}

/// An event, reduced to what the decision depends on. Text that was not scanned counts as HIGH.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Nothing can be stopped here, as at the start of a session.
    Passive,
    /// Files and quoted text come with it. Each HIGH in those is new only once.
    Prompt {
        has_new_high: bool,
    },
    Report {
        is_high: bool,
    },
    /// An instruction file loads in the middle of a turn.
    Instructions {
        has_new_high: bool,
    },
    Call(Call),
    /// `has_new_high` is about the files that load with the output.
    Output {
        is_high: bool,
        has_new_high: bool,
    },
    BatchEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Ordinary,
    /// It could not be read, and padding must not get a call past the checks.
    Unread,
    /// It would replace a file whose content the model never saw.
    Overwrites,
    DeservesWarning,
    DeservesQuestion,
}

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub blocking: bool,
    pub halt: bool,
    pub unattended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Let it through, with a warning of whatever was found.
    Pass,
    Withhold,
    /// Mark as blocked an output that the agent will send whatever we answer.
    Object,
    StopPrompt,
    /// Refuse a call, a report or a prompt because the breaker is open.
    Hold,
    Refuse,
    Ask,
    /// The agent cannot ask, so refuse with a code that the user may approve in a prompt.
    RefuseUntilApproved,
    WarnOfCall,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub action: Action,
    /// This event is a reason to open the breaker, whether or not it was open before.
    pub trips: bool,
    pub breaker: Breaker,
    /// End the turn now.
    pub halts: bool,
}

pub fn decide(stage: Stage, breaker: Breaker, can: Abilities, mode: Mode) -> Ruling {
    use {self::Call::*, Action::*, Stage::*};
    let (is_open, blocks) = (breaker != Breaker::Closed, mode.blocking && can.deny);
    let action = match stage {
        Prompt { .. } if is_open && can.deny && mode.unattended => Hold,
        Prompt { has_new_high: true } if blocks => StopPrompt,
        Prompt { .. } if breaker == Breaker::Unseen(()) && can.deny => Hold,
        Report { is_high: true } if blocks => Withhold,
        Report { .. } | Call(_) if is_open && can.deny => Hold,
        Call(Unread) if blocks => Refuse,
        Call(Overwrites) if can.deny => Refuse,
        Call(DeservesQuestion) if mode.unattended && can.deny => Refuse,
        Call(DeservesQuestion) if can.ask => Ask,
        Call(DeservesQuestion) if can.deny && can.latch => RefuseUntilApproved,
        Call(DeservesQuestion | DeservesWarning) => WarnOfCall,
        Output { is_high: true, .. } if mode.blocking && can.withhold => Withhold,
        Output { is_high: true, .. } if blocks => Object,
        _ => Pass,
    };

    let is_blocked = matches!(action, Withhold | Object);
    let loads_high = matches!(
        stage,
        Instructions { has_new_high: true }
            | Output {
                has_new_high: true,
                ..
            }
            | Report { is_high: true }
    );
    let stops = mode.halt && (is_blocked || (mode.blocking && loads_high && can.latch));
    let trips = stops && can.latch;
    let is_in_turn = matches!(stage, Call(_) | Output { .. } | BatchEnd);
    let halts = can.halt && is_in_turn && (stops || is_open);
    let breaker = match stage {
        Prompt { .. } if !mode.unattended => Breaker::Closed,
        // These show the user nothing, and may even belong to the next prompt.
        Instructions { .. } | Report { .. } if trips && !is_open && action == Pass => {
            Breaker::Unseen(())
        }
        _ if (trips && !is_open) || (halts && is_open) => Breaker::Open(()),
        _ => breaker,
    };
    Ruling {
        action,
        trips,
        breaker,
        halts,
    }
}

impl<R> Breaker<R> {
    pub fn position(&self) -> Breaker {
        match self {
            Self::Closed => Breaker::Closed,
            Self::Open(_) => Breaker::Open(()),
            Self::Unseen(_) => Breaker::Unseen(()),
        }
    }

    pub fn reason(&self) -> Option<&R> {
        match self {
            Self::Closed => None,
            Self::Open(reason) | Self::Unseen(reason) => Some(reason),
        }
    }
}

impl Breaker {
    pub fn with_reason<R>(self, reason: Option<R>) -> Breaker<R> {
        match (self, reason) {
            (Self::Open(()), Some(reason)) => Breaker::Open(reason),
            (Self::Unseen(()), Some(reason)) => Breaker::Unseen(reason),
            _ => Breaker::Closed,
        }
    }
}

#[cfg(test)]
mod tests;
