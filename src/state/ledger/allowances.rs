//! Findings that the user has accepted as harmless, by fingerprint. They do not expire.

use rusqlite::params;

use super::{Entry, Ledger, Result, now};
use crate::boundary::BodyHash;

/// What one `allow` accepted.
pub struct Allowance {
    pub hash: BodyHash,
    /// Seconds since 1970.
    pub time: i64,
    /// Rule ids, with commas between them.
    pub rules: String,
    pub source: String,
}

impl Ledger {
    /// As [`Self::is_allowed`], for a verdict: a ledger that fails allows nothing.
    pub fn allows(&self, fingerprint: impl ToString) -> bool {
        self.is_allowed(fingerprint).unwrap_or(false)
    }

    pub fn is_allowed(&self, fingerprint: impl ToString) -> Result<bool> {
        let sql = "SELECT 1 FROM allowances WHERE fingerprint = ?";
        self.read(|db| db.prepare_cached(sql)?.exists([fingerprint.to_string()]))
    }

    /// Accepts every finding of these records.
    pub fn allow(&self, entries: &[Entry]) -> Result<()> {
        self.write(|db| {
            let mut insert =
                db.prepare("INSERT OR IGNORE INTO allowances VALUES (?, ?, ?, ?, ?)")?;
            for Entry {
                hash,
                source,
                evidence,
                ..
            } in entries
            {
                for found in evidence {
                    insert.execute(params![found.fingerprint, hash, found.rule, source, now()])?;
                }
            }
            Ok(())
        })
    }

    /// Takes back the allowance of each finding of this text, also where it was given for another
    /// text with the same passage. Returns whether there was any.
    pub fn revoke(&self, hash: BodyHash) -> Result<bool> {
        let sql = "DELETE FROM allowances WHERE fingerprint IN (
            SELECT fingerprint FROM allowances WHERE hash = ?1 UNION
            SELECT value ->> 'fingerprint' FROM records, json_each(evidence) WHERE hash = ?1)";
        self.write(|db| Ok(db.execute(sql, [hash])? > 0))
    }

    /// Oldest first.
    pub fn allowances(&self) -> Result<Vec<Allowance>> {
        let sql = "SELECT hash, min(time), group_concat(DISTINCT rule), max(source)
            FROM allowances GROUP BY hash ORDER BY 2";
        let allowance = |row: &rusqlite::Row| {
            Ok(Allowance {
                hash: row.get(0)?,
                time: row.get(1)?,
                rules: row.get(2)?,
                source: row.get(3)?,
            })
        };
        self.read(|db| db.prepare(sql)?.query_map([], allowance)?.collect())
    }
}
