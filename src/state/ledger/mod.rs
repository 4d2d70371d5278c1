//! Bodies by hash, findings, risky calls, allowances and provenance, in one SQLite file.
//!
//! The file is in WAL mode with `synchronous=NORMAL`, so a commit waits for no disk, and neither a
//! kill nor a power cut can corrupt it. Folding the journal into the file does wait for the disk,
//! so a hook leaves that to a later one until the journal has grown.

mod allowances;
mod calls;
mod context;
mod database;
mod definitions;
mod error;
mod evidence;
mod own_output;
mod packets;
mod records;
mod retention;
pub mod withheld;

use std::cell::OnceCell;
use std::fmt;
use std::path::PathBuf;
use std::time::SystemTime;

use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{OptionalExtension, ToSql};

use crate::boundary::{BodyHash, Label};

pub use allowances::Scope;
pub use calls::{Answer, CallRecord, RiskyCall};
pub use context::{Context, Filter, Stamp};
pub use error::Error;
pub use evidence::{Evidence, UNSCANNED, unscanned_fingerprint};
pub use records::{Action, FlaggedText, PROXY, Source, TextRecord};

type Result<T> = std::result::Result<T, Error>;

/// The user's ledger. It connects on first use, and only a write creates the file.
#[derive(Default)]
pub struct Ledger {
    context: Context,
    project_root: OnceCell<PathBuf>,
    /// A failure is kept too, so that a locked ledger is waited for once.
    database: OnceCell<Result<database::Database>>,
}

impl Ledger {
    /// Touches no file. `context` goes on every record, and decides which allowances apply.
    pub fn new(context: Context) -> Self {
        Self {
            context,
            ..Self::default()
        }
    }

    /// The text with this hash, if it was withheld or packed.
    pub fn body(&self, hash: BodyHash) -> Result<Option<String>> {
        let sql = "SELECT text FROM bodies WHERE hash = ?";
        self.read(|db| db.query_row(sql, [hash], |row| row.get(0)).optional())
    }

    /// The one known hash that starts with `prefix`.
    pub fn resolve(&self, prefix: &str) -> anyhow::Result<BodyHash> {
        anyhow::ensure!(
            !prefix.is_empty() && prefix.bytes().all(|digit| digit.is_ascii_hexdigit()),
            "`{prefix}` is not a hash; `fencepost log` lists them"
        );
        let sql = "SELECT hash FROM records WHERE hash GLOB ?1
             UNION SELECT hash FROM labels WHERE hash GLOB ?1
             UNION SELECT hash FROM allowances WHERE hash GLOB ?1 LIMIT 2";
        let pattern = prefix.to_ascii_lowercase() + "*";
        let hashes: Vec<BodyHash> = self.read(|db| {
            let mut query = db.prepare(sql)?;
            query.query_map([pattern], |row| row.get(0))?.collect()
        })?;
        match hashes[..] {
            [hash] => Ok(hash),
            [] => anyhow::bail!(
                "the ledger has no hash that starts with {prefix}; \
                 `fencepost log` lists what has not expired"
            ),
            [one, another, ..] => {
                anyhow::bail!("{prefix} could be {one} or {another}; give more digits")
            }
        }
    }

    /// Deletes a text and all that is known of it, and clears the bytes from the disk.
    /// What the user allowed stays allowed, under no name.
    pub fn forget(&self, hash: BodyHash) -> Result<()> {
        self.write(|db| {
            for table in ["bodies", "records", "labels", "parents", "seals"] {
                db.execute(&format!("DELETE FROM {table} WHERE hash = ?"), [hash])?;
            }
            db.execute("UPDATE allowances SET source = '' WHERE hash = ?", [hash])
        })?;
        self.database()?.scrub()
    }
}

/// When something was recorded. It prints in RFC 3339 and UTC, to the second.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Timestamp);

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.try_into().unwrap_or_default())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}", self.0)
    }
}

impl ToSql for Time {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        (self.0.as_microsecond() as f64 / 1e6).to_sql(target)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let microseconds = (f64::column_result(value)? * 1e6) as i64;
        Ok(Self(
            Timestamp::from_microsecond(microseconds).unwrap_or_default(),
        ))
    }
}

/// Stores each type as the text that it prints as, so the file can be read with `sqlite3`.
macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
                self.to_string().to_sql(target)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_str()?.parse().or(Err(FromSqlError::InvalidType))
            }
        }
    )*};
}

stored_as_text!(BodyHash, Label, Action, Answer);
