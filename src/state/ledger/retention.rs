//! What leaves the ledger with age: records by themselves, and packed texts when the user says so.

use jiff::SignedDuration;
use rusqlite::{Connection, Row};

use super::{Action, Ledger, Result, Time};
use crate::boundary::BodyHash;

const DELETE_UNUSED_BODIES: &str = "DELETE FROM bodies WHERE NOT packed
    AND hash NOT IN (SELECT hash FROM records WHERE action = 'withheld')";

/// A text that `pack` stored.
pub struct PackedText {
    /// When it was last packed.
    pub time: Time,
    pub hash: BodyHash,
    pub bytes: i64,
    pub source: String,
}

impl Ledger {
    /// Drops the records older than `retention_days`, and the bodies that only they kept.
    pub fn expire(&self, retention_days: u32) -> Result<()> {
        let sql = "SELECT 1 FROM records WHERE time < ?1
            UNION ALL SELECT 1 FROM calls WHERE time < ?1
            UNION ALL SELECT 1 FROM allowances WHERE time < ?1 AND session != ''";
        if self.read(|db| db.prepare(sql)?.exists([cutoff(retention_days)]))? {
            self.write(|db| expire(db, retention_days))?;
        }
        Ok(())
    }

    /// Oldest first.
    pub fn packed_texts(&self) -> Result<Vec<PackedText>> {
        let sql = "SELECT time, hash, octet_length(text), ifnull(source, '')
            FROM bodies LEFT JOIN labels USING (hash) WHERE packed ORDER BY time";
        let read = |row: &Row| {
            Ok(PackedText {
                time: row.get(0)?,
                hash: row.get(1)?,
                bytes: row.get(2)?,
                source: row.get(3)?,
            })
        };
        self.read(|db| db.prepare(sql)?.query_map([], read)?.collect())
    }

    /// Deletes the texts that were last packed before `time`, from the disk too, and counts them.
    /// Their labels and seals stay, so their packets still pass the audit.
    pub fn prune_packed(&self, time: Time) -> Result<usize> {
        let count = self.write(|db| {
            let sql = "UPDATE bodies SET packed = 0 WHERE packed AND time <= ?";
            db.execute(sql, [time])?;
            db.execute(DELETE_UNUSED_BODIES, [])
        })?;
        self.database()?.scrub()?;
        Ok(count)
    }
}

fn cutoff(retention_days: u32) -> Time {
    let age = SignedDuration::from_hours(i64::from(retention_days) * 24);
    Time(Time::now().0.checked_sub(age).unwrap_or_default())
}

/// Whether a body went too.
pub(super) fn expire(db: &Connection, retention_days: u32) -> rusqlite::Result<bool> {
    let cutoff = [cutoff(retention_days)];
    db.execute("DELETE FROM calls WHERE time < ?", cutoff)?;
    let sql = "DELETE FROM allowances WHERE time < ? AND session != ''";
    db.execute(sql, cutoff)?;
    let mut delete = db.prepare("DELETE FROM records WHERE time < ? RETURNING action")?;
    let actions = delete.query_map(cutoff, |row| row.get(0))?;
    let actions: Vec<Action> = actions.collect::<rusqlite::Result<_>>()?;
    Ok(actions.contains(&Action::Withheld) && db.execute(DELETE_UNUSED_BODIES, [])? > 0)
}
