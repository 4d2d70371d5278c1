//! What the policy carries from one event of a session to the next.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::calls::Question;
use super::decide::Breaker;
use super::delivery::{Message, Queue};
use super::messages::DAMAGED;
use crate::detect::Severity;

const VERSION: u32 = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// A new or damaged state has none, so its first use changes it and gets it saved.
    version: u32,
    pub breaker: Breaker<String>,
    /// The event id of the last prompt that was stopped.
    pub stopped_prompt: String,
    /// Messages for the user that no event could carry yet.
    pub for_user: Queue,
    /// By subagent. The main agent's id is empty.
    pub contexts: BTreeMap<String, Context>,
    /// Codes of the calls that the user approved in their last prompt.
    pub approved_calls: Vec<String>,
    /// Ids of the concerns that the user has approved in this session.
    pub approvals: BTreeSet<u64>,
    /// By call. A call that goes on to run was approved.
    pub open_questions: BTreeMap<String, Question>,
}

/// What one agent of the session has in its context.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    /// Counts its compactions. What was said before one may be forgotten.
    pub generation: u32,
    /// The worst finding that it has been warned of.
    pub warned_of: Option<Severity>,
    /// The least trusted text that it has read, if it is a subagent.
    pub exposure: Option<Exposure>,
    pub waiting: Queue,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exposure {
    External,
    Flagged(Severity),
}

impl State {
    pub fn is_halted(&self) -> bool {
        self.breaker != Breaker::Closed
    }

    /// A state that cannot be read may have held a halt, so it counts as one where halts are on.
    pub fn parse(bytes: &[u8], may_halt: bool) -> Self {
        let state = serde_json::from_slice(bytes).ok();
        state
            .filter(|state: &Self| state.version == VERSION)
            .unwrap_or_else(|| Self {
                breaker: Breaker::Open(()).with_reason(may_halt.then(|| DAMAGED.to_owned())),
                ..Self::default()
            })
    }
}

pub struct Memory {
    pub state: State,
    /// A hash of each thing that was said since this was made, one after another.
    pub newly_said: Vec<u8>,
    said: BTreeSet<[u8; 16]>,
}

impl Memory {
    /// `said` is all that was [`Self::newly_said`] in the session so far.
    pub fn new(state: State, said: &[u8]) -> Self {
        Self {
            state: State {
                version: VERSION,
                ..state
            },
            newly_said: Vec::new(),
            said: said.as_chunks().0.iter().copied().collect(),
        }
    }

    pub fn has_said(&self, key: &[&str]) -> bool {
        self.said.contains(&hash(key))
    }

    /// True once a session for each key.
    pub fn first_time(&mut self, key: &[&str]) -> bool {
        let hash = hash(key);
        let is_new = self.said.insert(hash);
        if is_new {
            self.newly_said.extend(hash);
        }
        is_new
    }

    pub fn keep_for_user(&mut self, text: String) {
        self.state.for_user.push(Message::lesser(text));
    }
}

fn hash(key: &[&str]) -> [u8; 16] {
    let digest = Sha256::digest(key.join("\0"));
    std::array::from_fn(|index| digest[index])
}
