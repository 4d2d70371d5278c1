//! Risky calls, and how each was answered.

use std::fmt;
use std::str::FromStr;

use rusqlite::{Row, params};

use super::{Filter, Ledger, Result, Stamp};
use crate::mask;

const MAX_TARGET_CHARS: usize = 120;

/// A call that the guard objected to, as the hook hands it over.
pub struct RiskyCall<'a> {
    pub tool: &'a str,
    /// The agent's id for the call. It ties a question to its answer.
    pub id: &'a str,
    /// What the call would do, such as `upload`.
    pub effect: &'static str,
    /// Who supplied its target, such as `outside`.
    pub origin: &'static str,
    /// The host, package or path. It is masked and cut before it is stored.
    pub target: &'a str,
    pub answer: Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The user was asked. An agent reports no "no", so a declined question stays at this.
    Asked,
    /// The call ran after a question.
    Approved,
    /// The guard denied the call.
    Refused,
    /// The call ran with a warning.
    Warned,
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Asked => "asked",
            Self::Approved => "approved",
            Self::Refused => "refused",
            Self::Warned => "warned",
        })
    }
}

impl FromStr for Answer {
    type Err = ();

    fn from_str(name: &str) -> std::result::Result<Self, ()> {
        let mut answers = [Self::Asked, Self::Approved, Self::Refused, Self::Warned].into_iter();
        answers.find(|answer| answer.to_string() == name).ok_or(())
    }
}

/// A [`RiskyCall`], read back. Its strings are untrusted.
pub struct CallRecord {
    pub stamp: Stamp,
    pub tool: String,
    pub id: String,
    pub effect: String,
    pub origin: String,
    pub target: String,
    pub answer: Answer,
}

impl Ledger {
    /// Adds a record, unless a second registration of the hook has just added the same.
    pub fn record_call(&self, call: &RiskyCall) -> Result<()> {
        let stamp = self.stamp();
        let target = String::from_iter(mask::source(call.target).chars().take(MAX_TARGET_CHARS));
        let (tool, id) = (mask::shorten(call.tool), mask::shorten(call.id));
        self.append(|db| {
            let sql = "SELECT 1 FROM calls
                WHERE session = ? AND call = ? AND call != '' AND answer = ? AND target = ?";
            let key = params![stamp.session, id, call.answer, target];
            if db.prepare(sql)?.exists(key)? {
                return Ok(());
            }
            let columns = "tool, call, effect, origin, target, answer";
            let values = params![tool, id, call.effect, call.origin, target, call.answer];
            stamp.insert(db, "calls", columns, values)
        })
    }

    /// Oldest first.
    pub fn calls(&self, filter: Filter) -> Result<Vec<CallRecord>> {
        self.list("calls", filter, read)
    }
}

fn read(row: &Row) -> rusqlite::Result<CallRecord> {
    Ok(CallRecord {
        stamp: Stamp::read(row)?,
        tool: row.get("tool")?,
        id: row.get("call")?,
        effect: row.get("effect")?,
        origin: row.get("origin")?,
        target: row.get("target")?,
        answer: row.get("answer")?,
    })
}
