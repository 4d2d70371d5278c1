//! Findings that the user has accepted as harmless, by fingerprint.
//!
//! Those of version 1 are also kept by the hash of their whole text, as `text:HASH`, because a
//! fingerprint then covered less.

use rusqlite::{Row, params};

use super::{Ledger, Result, TextRecord, Time, unscanned_fingerprint};
use crate::boundary::BodyHash;
use crate::detect::Report;

/// Where an allowance holds.
#[derive(Clone)]
pub enum Scope {
    Everywhere,
    Project(String),
    /// These expire as records do. The others stay.
    Session(String),
}

/// What one `allow` accepted.
pub struct Allowance {
    pub hash: BodyHash,
    pub time: Time,
    /// Rule ids, with commas between them.
    pub rules: String,
    pub source: String,
    pub scope: Scope,
}

impl Ledger {
    /// Takes what the user has allowed in this ledger's context out of the report on `text`.
    /// A clean report opens no database, and a ledger that fails allows nothing.
    pub fn drop_allowed(&self, report: &mut Report, text: &str) {
        (report.findings).retain(|finding| !self.allows(finding.fingerprint));
        if !report.findings.is_empty() && self.allows_text(text) {
            report.findings.clear();
        }
        (report.incomplete).take_if(|_| self.allows(unscanned_fingerprint(text)));
    }

    /// Whether this one fingerprint is allowed in this ledger's context.
    pub fn allows(&self, fingerprint: impl ToString) -> bool {
        let allowed = self.is_allowed(
            &fingerprint.to_string(),
            &self.project(),
            &self.context.session,
        );
        allowed.unwrap_or(false)
    }

    pub fn is_allowed(&self, fingerprint: &str, project: &str, session: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM allowances
            WHERE fingerprint = ? AND project IN ('', ?) AND session IN ('', ?)";
        let values = [fingerprint, project, session];
        self.read(|db| db.prepare_cached(sql)?.exists(values))
    }

    fn allows_text(&self, text: &str) -> bool {
        let sql = "SELECT 1 FROM allowances WHERE fingerprint GLOB 'text:*'";
        let has_any = self.read(|db| db.prepare_cached(sql)?.exists([]));
        let is_allowed = |text: &str| self.allows(format!("text:{}", BodyHash::of(text)));
        // Tools differ in whether they keep a file's last line feed.
        let bare = text.trim_end();
        has_any.unwrap_or(false)
            && [text, bare, &format!("{bare}\n")]
                .into_iter()
                .any(is_allowed)
    }

    /// Accepts every finding of these records.
    pub fn allow(&self, records: &[TextRecord], scope: &Scope) -> Result<()> {
        let (project, session) = match scope {
            Scope::Everywhere => ("", ""),
            Scope::Project(project) => (project.as_str(), ""),
            Scope::Session(session) => ("", session.as_str()),
        };
        self.write(|db| {
            let sql = "INSERT OR IGNORE INTO allowances VALUES (?, ?, ?, ?, ?, ?, ?)";
            let mut insert = db.prepare(sql)?;
            for record in records {
                let (hash, source, now) = (record.hash, &record.source, Time::now());
                for found in &record.evidence {
                    let (key, rule) = (&found.fingerprint, &found.rule);
                    insert.execute(params![key, hash, rule, source, now, project, session])?;
                }
            }
            Ok(())
        })
    }

    /// Takes back the allowance of each finding of this text, in every scope, also where it was
    /// given for another text with the same passage. Returns whether there was any.
    pub fn revoke(&self, hash: BodyHash) -> Result<bool> {
        let sql = "WITH revoked(fingerprint) AS (
                SELECT 'text:' || ?1 UNION
                SELECT fingerprint FROM allowances WHERE hash = ?1 UNION
                SELECT value ->> 'fingerprint' FROM records, json_each(evidence) WHERE hash = ?1)
            DELETE FROM allowances WHERE fingerprint IN revoked OR (fingerprint GLOB 'text:*'
                AND hash IN (SELECT hash FROM allowances WHERE fingerprint IN revoked))";
        self.write(|db| Ok(db.execute(sql, [hash])? > 0))
    }

    /// Oldest first.
    pub fn allowances(&self) -> Result<Vec<Allowance>> {
        let sql =
            "SELECT hash, min(time), group_concat(DISTINCT rule), max(source), project, session
            FROM allowances GROUP BY hash, project, session ORDER BY 2";
        let read = |row: &Row| {
            let (project, session): (String, String) = (row.get(4)?, row.get(5)?);
            Ok(Allowance {
                hash: row.get(0)?,
                time: row.get(1)?,
                rules: row.get(2)?,
                source: row.get(3)?,
                scope: match (project.is_empty(), session.is_empty()) {
                    (true, true) => Scope::Everywhere,
                    (false, _) => Scope::Project(project),
                    (true, false) => Scope::Session(session),
                },
            })
        };
        self.read(|db| db.prepare(sql)?.query_map([], read)?.collect())
    }
}
