//! Everything that the policy needs to know about one event.

use std::ffi::OsString;

use sha2::{Digest, Sha256};

use crate::boundary::BodyHash;
use crate::config::Settings;
use crate::detect::{Fingerprint, Severity};
use crate::event::{Abilities, Event, Json};

pub struct Facts<'a> {
    pub payload: Json<'a>,
    pub event: &'a Event<'a>,
    pub settings: &'a Settings,
    pub can: Abilities,
    /// The texts of the event that are not clean.
    pub flagged: Vec<Flagged>,
    pub has_media: bool,
    /// The output inside the boundary, when the settings ask for that.
    pub fenced: Option<String>,
    /// What speaks against the call that is about to run.
    pub objection: Option<Objection>,
    /// The record of a background report, should it be withheld.
    pub report: Option<BodyHash>,
    /// Tells apart the entries of a hook that is registered twice: its program, and its plugin.
    pub registration: (Option<OsString>, Option<OsString>),
    /// Faults in the settings or the state. They may quote files, so no model reads them.
    pub problems: Vec<String>,
}

impl<'a> Facts<'a> {
    /// The facts of an event in which nothing was found.
    pub fn new(
        payload: Json<'a>,
        event: &'a Event<'a>,
        settings: &'a Settings,
        can: Abilities,
    ) -> Self {
        Self {
            payload,
            event,
            settings,
            can,
            flagged: Vec::new(),
            has_media: false,
            fenced: None,
            objection: None,
            report: None,
            registration: (None, None),
            problems: Vec::new(),
        }
    }

    /// The same in both processes of a hook that is registered twice.
    pub fn event_id(&self) -> String {
        let mut hash = Sha256::new();
        self.payload.for_each_leaf(&mut |_, leaf| hash.update(leaf));
        hex::encode(hash.finalize())
    }

    /// The call's output, if it is flagged. It comes first.
    pub fn output(&self) -> Option<&Flagged> {
        self.flagged.first().filter(|text| text.is_output)
    }
}

/// A text that has findings, or was not scanned to its end.
#[derive(Clone)]
pub struct Flagged {
    /// Where it came from, in words that a model may read.
    pub source: String,
    /// `None` when the text itself could not be read.
    pub hash: Option<BodyHash>,
    pub hits: Vec<Hit>,
    /// Why it was not scanned, in our own words.
    pub unscanned: Option<String>,
    /// The output of the call, and not a file that comes with it.
    pub is_output: bool,
    /// A file of the user's own, which is never a reason to stop.
    pub is_users_own: bool,
}

#[derive(Clone)]
pub struct Hit {
    pub rule: &'static str,
    pub severity: Severity,
    pub line: usize,
    pub fingerprint: Fingerprint,
}

impl Flagged {
    pub fn unread(source: String, cause: String) -> Self {
        Self {
            source,
            hash: None,
            hits: Vec::new(),
            unscanned: Some(cause),
            is_output: false,
            is_users_own: false,
        }
    }

    /// What was not scanned counts as HIGH.
    pub fn severity(&self) -> Severity {
        let worst = self.hits.iter().map(|hit| hit.severity).max();
        worst
            .filter(|_| self.unscanned.is_none())
            .unwrap_or(Severity::High)
    }
}

pub enum Objection {
    /// The call would replace a file whose content the model never saw. That has this hash, if it
    /// can be read.
    Overwrites(Option<BodyHash>),
    /// The call would weaken the guard. The text completes "This call would".
    Tampers(&'static str),
    /// The call uses a value that only untrusted text supplied. Only `question` names the value.
    Tainted { question: String, warning: String },
    /// Taint could not be checked.
    Unchecked,
}
