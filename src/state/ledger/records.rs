//! Flagged texts and what was done about them: written by the hook and the MCP proxy, and read by
//! `log`, `show` and `session`.

use std::fmt;
use std::str::FromStr;

use rusqlite::types::Type;
use rusqlite::{OptionalExtension, Row, params};

use super::{Evidence, Filter, Ledger, Result, Stamp, evidence, retention};
use crate::boundary::BodyHash;
use crate::detect::Finding;
use crate::mask;

/// The tool of a record that the MCP proxy made.
pub const PROXY: &str = "mcp";

/// One flagged text, as the hook hands it over.
pub struct FlaggedText<'a> {
    pub tool: &'a str,
    pub source: Source<'a>,
    pub text: &'a str,
    /// The number of the first line of `text` in its source.
    pub first_line: usize,
    /// Their spans lie in `text`.
    pub findings: &'a [Finding],
    /// Some or all of `text` could not be scanned.
    pub unscanned: bool,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// A path. It is kept as it is, so that the user can find the file.
    File(&'a str),
    /// A URL, command or query. It may hold secrets, which are masked.
    Other(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Warned,
    /// The agent was blocked, but the text could not be kept from it.
    Stopped,
    /// The text was kept from the agent. Only then is it stored.
    Withheld,
    /// An MCP server changed a tool's definition. That alone is no finding.
    Changed,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Warned => "warned",
            Self::Stopped => "stopped",
            Self::Withheld => "withheld",
            Self::Changed => "changed",
        })
    }
}

impl FromStr for Action {
    type Err = ();

    fn from_str(name: &str) -> std::result::Result<Self, ()> {
        let mut actions = [Self::Warned, Self::Stopped, Self::Withheld, Self::Changed].into_iter();
        actions.find(|action| action.to_string() == name).ok_or(())
    }
}

/// What the ledger keeps of a [`FlaggedText`]. Its strings are untrusted.
pub struct TextRecord {
    pub stamp: Stamp,
    pub tool: String,
    pub source: String,
    pub hash: BodyHash,
    pub action: Action,
    pub evidence: Vec<Evidence>,
    /// For [`Action::Changed`]: the lines that went, and those that came.
    pub difference: Option<String>,
}

impl TextRecord {
    pub fn new(stamp: Stamp, flagged: &FlaggedText) -> Self {
        Self {
            stamp,
            tool: mask::shorten(flagged.tool).to_owned(),
            source: match flagged.source {
                Source::File(path) => mask::shorten(path).to_owned(),
                Source::Other(name) => mask::source(name),
            },
            hash: BodyHash::of(flagged.text),
            action: flagged.action,
            evidence: evidence::collect(flagged),
            difference: None,
        }
    }
}

impl Ledger {
    /// Adds a record, and drops those older than `retention_days`.
    pub fn record_text(&self, flagged: &FlaggedText, retention_days: u32) -> Result<()> {
        let record = TextRecord::new(self.stamp(), flagged);
        let evidence = serde_json::json!(record.evidence).to_string();
        let expired_a_body = self.append(|db| {
            let expired_a_body = retention::expire(db, retention_days)?;
            if record.action == Action::Withheld {
                let sql = "INSERT OR IGNORE INTO bodies VALUES (?, 0, ?, NULL)";
                db.execute(sql, params![record.hash, flagged.text])?;
            }
            let columns = "tool, source, hash, action, evidence";
            let values = params![
                record.tool,
                record.source,
                record.hash,
                record.action,
                evidence
            ];
            record.stamp.insert(db, "records", columns, values)?;
            Ok(expired_a_body)
        })?;
        if expired_a_body {
            self.fold_journal_on_close();
        }
        Ok(())
    }

    /// Gives the proxy's latest record of this text to this ledger's session, which the proxy
    /// could not know.
    pub fn adopt(&self, hash: BodyHash) -> Result<()> {
        let sql = "UPDATE records SET session = ?1, agent = ?2
            WHERE rowid = (SELECT max(rowid) FROM records WHERE hash = ?3 AND session = '')";
        let values = params![self.context.session, self.context.agent, hash];
        self.append(|db| db.execute(sql, values).map(drop))
    }

    /// Oldest first.
    pub fn records(&self, filter: Filter) -> Result<Vec<TextRecord>> {
        self.list("records", filter, read)
    }

    /// The records of one text, oldest first.
    pub fn records_of(&self, hash: BodyHash) -> Result<Vec<TextRecord>> {
        let sql = "SELECT * FROM records WHERE hash = ? ORDER BY time, rowid";
        self.read(|db| db.prepare(sql)?.query_map([hash], read)?.collect())
    }

    /// The text of the latest finding.
    pub fn latest(&self) -> Result<Option<BodyHash>> {
        let sql = "SELECT hash FROM records WHERE action != 'changed'
            ORDER BY time DESC, rowid DESC LIMIT 1";
        self.read(|db| db.query_row(sql, [], |row| row.get(0)).optional())
    }
}

fn read(row: &Row) -> rusqlite::Result<TextRecord> {
    let evidence = serde_json::from_str(&row.get::<_, String>("evidence")?);
    Ok(TextRecord {
        stamp: Stamp::read(row)?,
        tool: row.get("tool")?,
        source: row.get("source")?,
        hash: row.get("hash")?,
        action: row.get("action")?,
        evidence: evidence.map_err(|error| {
            rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into())
        })?,
        difference: row.get("difference")?,
    })
}
