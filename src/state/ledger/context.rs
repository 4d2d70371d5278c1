//! Who made a record, where and when, and how records are selected by that.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row, ToSql, params};

use super::{Ledger, Result, Time};

/// Where the ledger is used from. What is not known is empty.
#[derive(Clone, Default)]
pub struct Context {
    pub agent: String,
    pub session: String,
    /// The project's directory, or any directory of its repository.
    pub project: PathBuf,
}

/// A record's time and context, read back. Its strings are untrusted.
#[derive(Clone)]
pub struct Stamp {
    pub time: Time,
    pub agent: String,
    pub session: String,
    pub project: String,
    pub machine: String,
}

/// Which records to list. The default is all.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub session: Option<&'a str>,
    pub since: Option<Time>,
}

impl Stamp {
    pub(super) fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            time: row.get("time")?,
            agent: row.get("agent")?,
            session: row.get("session")?,
            project: row.get("project")?,
            machine: row.get("machine")?,
        })
    }

    /// Adds a row of this stamp and `values` to `table`.
    pub(super) fn insert(
        &self,
        db: &Connection,
        table: &str,
        columns: &str,
        values: &[&dyn ToSql],
    ) -> rusqlite::Result<()> {
        let stamp = params![
            self.time,
            self.agent,
            self.session,
            self.project,
            self.machine
        ];
        let slots = ", ?".repeat(values.len());
        let sql = format!(
            "INSERT INTO {table} (time, agent, session, project, machine, {columns})
             VALUES (?, ?, ?, ?, ?{slots})"
        );
        db.execute(&sql, &*[stamp, values].concat()).map(drop)
    }
}

impl Ledger {
    /// The stamp of a record made now.
    pub fn stamp(&self) -> Stamp {
        Stamp {
            time: Time::now(),
            agent: self.context.agent.clone(),
            session: self.context.session.clone(),
            project: self.project().into_owned(),
            machine: gethostname::gethostname().to_string_lossy().into_owned(),
        }
    }

    /// One name for a project, from whichever directory of its repository it is reached.
    pub(super) fn project(&self) -> std::borrow::Cow<'_, str> {
        let root = self.project_root.get_or_init(|| {
            let named = &self.context.project;
            let real = crate::files::canonical(named).unwrap_or_else(|_| named.clone());
            let is_root = |path: &&Path| path.is_absolute() && path.join(".git").exists();
            real.ancestors().find(is_root).unwrap_or(&real).to_owned()
        });
        root.to_string_lossy()
    }

    /// The rows of `table` that pass `filter`, oldest first.
    pub(super) fn list<T>(
        &self,
        table: &str,
        filter: Filter,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let sql = format!(
            "SELECT * FROM {table} WHERE (?1 IS NULL OR session = ?1) AND (?2 IS NULL OR time >= ?2)
             ORDER BY time, rowid"
        );
        let values = params![filter.session, filter.since];
        self.read(|db| db.prepare(&sql)?.query_map(values, read)?.collect())
    }
}
