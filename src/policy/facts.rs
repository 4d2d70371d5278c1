//! Everything that the policy needs to know about one event.

use std::ffi::OsString;

use sha2::{Digest, Sha256};

use crate::boundary::BodyHash;
use crate::config::Settings;
use crate::detect::{Fingerprint, Severity};
use crate::effects::Target;
use crate::effects::tool::party;
use crate::event::{Abilities, Event, Json};
use crate::protection::Tampering;
use crate::source::Source;
use crate::taint::Flow;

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
    /// The output is a list, and this is all of it but the items with findings.
    pub redacted: Option<String>,
    /// What MCP proxies have found, for the user.
    pub news: Vec<(Severity, String)>,
    /// What speaks against the call that is about to run.
    pub objection: Option<Objection>,
    /// The prompt is all quotation, so no person need have sent it.
    pub is_untyped: bool,
    /// The user was asked about the same value before, in this session or another.
    pub is_repeated_question: bool,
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
            redacted: None,
            news: Vec::new(),
            objection: None,
            is_repeated_question: false,
            is_untyped: false,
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
        self.flagged
            .first()
            .filter(|text| text.role == Role::Output)
    }
}

/// A text that has findings, or was not scanned to its end.
#[derive(Clone)]
pub struct Flagged {
    pub source: Source,
    /// Tells its source from every other: a whole path, URL or command. It is never shown.
    pub identity: String,
    pub role: Role,
    /// A file of the user's own, which is never a reason to stop.
    pub is_users_own: bool,
    /// An MCP proxy has put its own warning beside it.
    pub is_told: bool,
    /// `None` when the text itself could not be read.
    pub hash: Option<BodyHash>,
    pub hits: Vec<Hit>,
    /// Why it was not scanned, in our own words.
    pub unscanned: Option<String>,
}

/// How a text reaches the model, which decides what can be done about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A call's output.
    Output,
    /// A part of the prompt that the user did not write.
    Prompt,
    /// A file or a report that the agent loads by itself.
    Loaded,
}

#[derive(Clone)]
pub struct Hit {
    pub rule: &'static str,
    pub summary: &'static str,
    pub severity: Severity,
    pub line: usize,
    pub fingerprint: Fingerprint,
}

impl Hit {
    pub fn key(&self) -> String {
        format!("{} {}", self.fingerprint, self.severity)
    }
}

impl Flagged {
    /// What was not scanned counts as HIGH.
    pub fn severity(&self) -> Severity {
        let worst = self.hits.iter().map(|hit| hit.severity).max();
        worst
            .filter(|_| self.unscanned.is_none())
            .unwrap_or(Severity::High)
    }

    pub fn is_blockable(&self) -> bool {
        self.severity() == Severity::High && !self.is_users_own
    }
}

pub enum Objection {
    /// The call would replace a file whose content the model never saw. That has this hash, if it
    /// can be read.
    Overwrites(Option<BodyHash>),
    /// The gravest comes first.
    Concerns(Vec<Concern>),
}

pub enum Concern {
    Flow(Box<Flow>),
    Tampering(Tampering),
}

impl Concern {
    /// Whether it deserves a question, and not just a warning.
    pub fn asks(&self) -> bool {
        match self {
            Self::Flow(flow) => flow.asks,
            Self::Tampering(_) => true,
        }
    }

    /// What the call would act on, if that is a place or a package. Other values may be secrets, or scanned text.
    pub fn target(&self) -> String {
        match self {
            Self::Flow(flow) => match &flow.target {
                Target::Address(address) => address.site.clone(),
                Target::Package { .. } | Target::Path(_) => flow.name.clone(),
                Target::Party(party) if party::mailbox(party).is_some() => party.clone(),
                _ => String::new(),
            },
            Self::Tampering(tampering) => {
                let path = tampering.path.as_deref();
                path.map(|path| path.display().to_string())
                    .unwrap_or_default()
            }
        }
    }

    /// The approval that it needs comes first. The others come with that one.
    pub fn approvals(&self) -> Vec<u64> {
        let scopes = match self {
            Self::Flow(flow) => flow.scopes(),
            Self::Tampering(Tampering { part, path }) => {
                Vec::from_iter(path.iter().map(|path| format!("{part:?} {path:?}")))
            }
        };
        let id = |scope: String| Some(u64::from_le_bytes(*Sha256::digest(scope).first_chunk()?));
        scopes.into_iter().filter_map(id).collect()
    }
}
