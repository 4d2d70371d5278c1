//! What the policy carries from one event of a session to the next.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::words;
use crate::detect::Severity;

/// The most messages, grave or lesser, that wait for one reader. The ledger still has every finding.
const MAX_WAITING: usize = 20;
pub const DAMAGED: &str = "fencepost's record of this session is damaged.";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Why the session is halted. It holds until the user speaks.
    pub latch: Option<String>,
    /// No reply has shown that halt to the user yet, so a prompt is no answer to it.
    pub is_latch_unseen: bool,
    pub was_blocked: bool,
    /// The event id of the last prompt that was stopped.
    pub stopped_prompt: String,
    /// Messages for the user that no event could carry yet.
    pub for_user: Vec<String>,
    /// The same for the model, by subagent. The main agent's id is empty.
    pub for_model: BTreeMap<String, Vec<String>>,
    /// The least trusted text that each subagent has read.
    pub exposure: BTreeMap<String, Exposure>,
    /// Codes of the calls that the user approved in their last prompt.
    pub approved: Vec<String>,
}

impl State {
    /// Stands in for a state that cannot be read, and which may have held a halt.
    pub fn damaged() -> Self {
        Self {
            latch: Some(DAMAGED.to_owned()),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Exposure {
    External,
    Flagged(Severity),
}

/// Adds a message to those that wait. Lesser ones cannot crowd out a grave one.
pub fn enqueue(queue: &mut Vec<String>, message: String) {
    let is_alike = |other: &&String| words::is_grave(other) == words::is_grave(&message);
    let has_room = queue.iter().filter(is_alike).count() < MAX_WAITING;
    let message = if has_room {
        message
    } else {
        words::LEFT_OUT.to_owned()
    };
    if !queue.contains(&message) {
        queue.push(message);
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
            state,
            newly_said: Vec::new(),
            said: said.as_chunks().0.iter().copied().collect(),
        }
    }

    /// True once a session for each key.
    pub fn first_time(&mut self, key: &[&str]) -> bool {
        let digest = Sha256::digest(key.join("\0"));
        let hash = std::array::from_fn(|index| digest[index]);
        let is_new = self.said.insert(hash);
        if is_new {
            self.newly_said.extend(hash);
        }
        is_new
    }

    pub fn keep_for_user(&mut self, message: String) {
        enqueue(&mut self.state.for_user, message);
    }
}
