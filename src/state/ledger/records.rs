//! What the hook found and did: written by the hook, read by `log` and `show`, and expired.

use std::fmt;
use std::str::FromStr;

use rusqlite::types::Type;
use rusqlite::{Connection, Row, params};

use super::{Evidence, Ledger, Result, evidence, now};
use crate::boundary::BodyHash;
use crate::detect::Finding;
use crate::mask;

/// One flagged output, as the hook hands it over.
pub struct Record<'a> {
    pub session: &'a str,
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
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Warned => "warned",
            Self::Stopped => "stopped",
            Self::Withheld => "withheld",
        })
    }
}

impl FromStr for Action {
    type Err = ();

    fn from_str(name: &str) -> std::result::Result<Self, ()> {
        let mut actions = [Self::Warned, Self::Stopped, Self::Withheld].into_iter();
        actions.find(|action| action.to_string() == name).ok_or(())
    }
}

/// A record, read back. Its strings are untrusted.
pub struct Entry {
    /// Seconds since 1970.
    pub time: i64,
    pub session: String,
    pub tool: String,
    pub source: String,
    pub hash: BodyHash,
    pub action: Action,
    pub evidence: Vec<Evidence>,
}

impl Ledger {
    /// Adds a record, and drops those older than `retention_days`.
    pub fn record(&self, record: &Record, retention_days: u32) -> Result<()> {
        let Record {
            session,
            tool,
            text,
            action,
            ..
        } = record;
        let hash = BodyHash::of(text);
        let evidence = serde_json::json!(evidence::collect(record)).to_string();
        let source = match record.source {
            Source::File(path) => mask::shorten(path).to_owned(),
            Source::Other(name) => mask::source(name),
        };
        let expired_a_body = self.append(|db| {
            let expired_a_body = expire(db, retention_days)?;
            if *action == Action::Withheld {
                let sql = "INSERT OR IGNORE INTO bodies VALUES (?, 0, ?)";
                db.execute(sql, params![hash, text])?;
            }
            let values = params![now(), session, tool, source, hash, action, evidence];
            db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
            Ok(expired_a_body)
        })?;
        if expired_a_body {
            self.fold_journal_on_close();
        }
        Ok(())
    }

    /// Drops the records older than `retention_days`, and the bodies that only they kept.
    pub fn expire(&self, retention_days: u32) -> Result<()> {
        if self.read(|db| has_expired(db, retention_days))? {
            self.write(|db| expire(db, retention_days))?;
        }
        Ok(())
    }

    /// The records of one session or of all, oldest first.
    pub fn entries(&self, session: Option<&str>) -> Result<Vec<Entry>> {
        self.select("?1 IS NULL OR session = ?1", session)
    }

    /// The records of one text, oldest first.
    pub fn entries_of(&self, hash: BodyHash) -> Result<Vec<Entry>> {
        self.select("hash = ?1", hash)
    }

    fn select(&self, condition: &str, value: impl rusqlite::ToSql) -> Result<Vec<Entry>> {
        let sql = format!("SELECT * FROM records WHERE {condition} ORDER BY time, rowid");
        self.read(|db| db.prepare(&sql)?.query_map([value], entry)?.collect())
    }
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let evidence = serde_json::from_str(&row.get::<_, String>("evidence")?);
    Ok(Entry {
        time: row.get("time")?,
        session: row.get("session")?,
        tool: row.get("tool")?,
        source: row.get("source")?,
        hash: row.get("hash")?,
        action: row.get("action")?,
        evidence: evidence.map_err(|error| {
            rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into())
        })?,
    })
}

fn cutoff(retention_days: u32) -> i64 {
    now() - i64::from(retention_days) * 24 * 60 * 60
}

fn has_expired(db: &Connection, retention_days: u32) -> rusqlite::Result<bool> {
    let mut query = db.prepare("SELECT 1 FROM records WHERE time < ?")?;
    query.exists([cutoff(retention_days)])
}

/// Whether a body went too.
fn expire(db: &Connection, retention_days: u32) -> rusqlite::Result<bool> {
    let mut delete = db.prepare("DELETE FROM records WHERE time < ? RETURNING action")?;
    let actions = delete.query_map([cutoff(retention_days)], |row| row.get(0))?;
    let actions: Vec<Action> = actions.collect::<rusqlite::Result<_>>()?;
    let orphans = "DELETE FROM bodies WHERE NOT packed
        AND hash NOT IN (SELECT hash FROM records WHERE action = 'withheld')";
    Ok(actions.contains(&Action::Withheld) && db.execute(orphans, [])? > 0)
}
