//! The provenance of what was fenced, packed or derived, and the audit against it.
//!
//! Hashes and labels alone would not show that a region was dropped, moved or renamed. So a packet
//! also leaves seals: the digest of its text up to the end of each region, and of the whole.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use sha2::{Digest, Sha256};

use super::{Ledger, Result, Time};
use crate::boundary::{self, Body, BodyHash, Label, Mismatch, Packet, Parsed, Provenance};
use crate::mask;

/// An audit that ran to its end.
pub type Verdict<T> = std::result::Result<T, Mismatch>;

impl Ledger {
    /// What is known of a text. One that the hook withheld, or that only it has seen, is external.
    pub fn provenance(&self, hash: BodyHash) -> Result<Option<Provenance>> {
        self.read(|db| {
            let sql = "SELECT 'external' FROM records WHERE hash = ?1 AND action = 'withheld'
                UNION ALL SELECT label FROM labels WHERE hash = ?1
                UNION ALL SELECT 'external' FROM records WHERE hash = ?1";
            let label = db.prepare_cached(sql)?.query_row([hash], |row| row.get(0));
            let Some(label) = label.optional()? else {
                return Ok(None);
            };
            let mut query = db.prepare_cached("SELECT parent FROM parents WHERE hash = ?")?;
            let parents = query.query_map([hash], |row| row.get(0))?;
            let parents = parents.collect::<rusqlite::Result<_>>()?;
            Ok(Some(Provenance {
                hash,
                label,
                parents,
            }))
        })
    }

    /// Gives a body the label and parents that the ledger has for its text, so that no caller can
    /// make it more trusted. A copy that differs only in white space counts as the same text.
    pub fn recall(&self, body: Body) -> Result<Body> {
        self.recall_by(&spaceless_hash(&body), body)
    }

    fn recall_by(&self, copy_key: &str, mut body: Body) -> Result<Body> {
        let hash = body.provenance().hash;
        // One copy for each label is enough, however many there are.
        let sql = "SELECT (SELECT hash FROM labels WHERE words = ?1 AND label = column1) AS copy
                FROM (VALUES ('internal'), ('unknown'), ('external')) WHERE copy NOT NULL
            UNION SELECT hash FROM labels WHERE hash = ?2
            UNION SELECT hash FROM bodies WHERE hash IN (?2, ?3, ?4)";
        // A withheld text has only its exact hash. A shell or an editor changes how it ends.
        let bare = body.expose_untrusted().trim_end();
        let [bare, ended] = [bare, &format!("{bare}\n")].map(BodyHash::of);
        let copies: Vec<BodyHash> = self.read(|db| {
            let mut query = db.prepare_cached(sql)?;
            let values = params![copy_key, hash, bare, ended];
            query.query_map(values, |row| row.get(0))?.collect()
        })?;
        for copy in copies {
            if let Some(known) = self.provenance(copy)? {
                body = body.inheriting(&Provenance { hash, ..known });
            }
        }
        Ok(body)
    }

    /// As [`Self::recall`], and copies among `bodies` get the least trusted of their labels.
    pub fn recall_all(&self, bodies: Vec<Body>) -> Result<Vec<Body>> {
        let (mut recalled, mut worst) = (Vec::new(), HashMap::new());
        for body in bodies {
            let copy_key = spaceless_hash(&body);
            let body = self.recall_by(&copy_key, body)?;
            let label = worst.entry(copy_key.clone()).or_insert(Label::Internal);
            *label = body.provenance().label.max(*label);
            recalled.push((copy_key, body));
        }
        let level = |(copy_key, body): (String, Body)| {
            let known = Provenance {
                label: worst[&copy_key],
                ..body.provenance().clone()
            };
            body.inheriting(&known)
        };
        Ok(recalled.into_iter().map(level).collect())
    }

    /// The name under which a text was first fenced, packed or derived.
    pub fn source_of(&self, hash: BodyHash) -> Result<Option<String>> {
        let sql = "SELECT source FROM labels WHERE hash = ?";
        self.read(|db| db.query_row(sql, [hash], |row| row.get(0)).optional())
    }

    /// Keeps a body's provenance, but not its text.
    pub fn add_derived(&self, body: &Body) -> Result<()> {
        self.write(|db| add_provenance(db, body))
    }

    /// Keeps what an audit of this packet needs, and the bodies too when `store_bodies` is set.
    pub fn add_packet(&self, packet: &Packet, store_bodies: bool) -> Result<()> {
        let seals: Vec<_> = boundary::find(packet.text())
            .flat_map(|parsed| seals(packet.text(), &parsed))
            .collect();
        let hashes = packet.bodies().iter().map(|body| body.provenance().hash);
        self.write(|db| {
            for body in packet.bodies() {
                add_provenance(db, body)?;
                if store_bodies {
                    let sql = "INSERT INTO bodies VALUES (?1, 1, ?2, ?3)
                        ON CONFLICT DO UPDATE SET packed = 1, time = ?3";
                    let (hash, text) = (body.provenance().hash, body.expose_untrusted());
                    let values = params![hash, text, Time::now()];
                    db.prepare_cached(sql)?.execute(values)?;
                }
            }
            for body in packet.omitted() {
                add_provenance(db, body)?;
            }
            let mut insert = db.prepare("INSERT OR IGNORE INTO seals VALUES (?, ?)")?;
            for (seal, hash) in seals.iter().zip(hashes.map(Some).chain([None])) {
                insert.execute(params![seal, hash])?;
            }
            Ok(())
        })
    }

    /// Seals the JSON form of a packet, whose other fields repeat what its text says.
    pub fn add_json(&self, json: &serde_json::Value) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO seals VALUES (?, NULL)";
        self.write(|db| db.execute(sql, [json_seal(json)]).map(drop))
    }

    pub fn has_json(&self, json: &serde_json::Value) -> Result<bool> {
        self.has_seal(&json_seal(json))
    }

    /// Parses a finished text strictly, and compares it with what was recorded.
    pub fn audit(&self, text: &str) -> Result<Verdict<Parsed>> {
        let parsed = match boundary::parse(text) {
            Ok(parsed) => parsed,
            mismatch => return Ok(mismatch),
        };
        Ok(match self.first_difference(text, &parsed)? {
            Some((offset, reason)) => Err(Mismatch::new(text, offset, reason)),
            None => Ok(parsed),
        })
    }

    /// Where in `text`, and how, a packet first differs from what was recorded.
    pub(super) fn first_difference(
        &self,
        text: &str,
        parsed: &Parsed,
    ) -> Result<Option<(usize, String)>> {
        let seals = seals(text, parsed);
        for (region, seal) in parsed.regions.iter().zip(&seals) {
            let Provenance { hash, label, .. } = region.provenance;
            let is_sealed = self.has_seal(seal)?;
            let reason = match self.provenance(hash)?.map(|known| known.label) {
                None => "is not in the ledger".to_owned(),
                // A sealed `unknown` may since have turned out `external`, which is handled alike.
                Some(known) if known != label && (label == Label::Internal || !is_sealed) => {
                    format!("is labelled {label}, but the ledger says {known}")
                }
                Some(_) if is_sealed => continue,
                Some(_) => "was not packed at this place, with this heading and delimiter".into(),
            };
            return Ok(Some((region.span.start, format!("body {hash} {reason}"))));
        }
        if self.has_seal(&seals[parsed.regions.len()])? {
            return Ok(None);
        }
        let end = parsed.regions.last().map(|region| region.span.end);
        let reason = "a body is missing here, or the instructions are not those that were packed";
        Ok(Some((end.unwrap_or(parsed.span.start), reason.to_owned())))
    }

    fn has_seal(&self, seal: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM seals WHERE seal = ?";
        self.read(|db| db.prepare_cached(sql)?.exists([seal]))
    }
}

fn add_provenance(db: &Connection, body: &Body) -> rusqlite::Result<()> {
    let Provenance {
        hash,
        label,
        parents,
    } = body.provenance();
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO parents VALUES (?, ?)")?;
    for parent in parents {
        insert.execute([hash, parent])?;
    }
    let copy_key = spaceless_hash(body);
    let values = params![hash, copy_key, label, mask::source(body.source())];
    db.prepare_cached("INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)")?
        .execute(values)?;
    if *label != Label::Internal {
        // A known text may have lost trust, and then so have its copies and all that was made from it.
        let sql = "WITH RECURSIVE made(hash) AS (
                SELECT hash FROM labels WHERE words = ?1 AND label IN ('internal', nullif('unknown', ?2))
                UNION SELECT parents.hash FROM parents, made WHERE parent = made.hash)
            UPDATE labels SET label = ?2 WHERE hash IN made AND label NOT IN (?2, 'external')";
        db.prepare_cached(sql)?.execute(params![copy_key, label])?;
    }
    Ok(())
}

/// The same for copies that differ only in white space. It is stored as `labels.words`.
fn spaceless_hash(body: &Body) -> String {
    let words = body.expose_untrusted().split_whitespace();
    hex::encode(words.fold(Sha256::new(), Digest::chain_update).finalize())
}

/// One for each region, then one for the whole. They leave out the carriage returns that end a line,
/// which an agent's Read drops; the strict parser has the bodies' hashes to check those.
fn seals(text: &str, parsed: &Parsed) -> Vec<String> {
    let (mut digest, mut from) = (Sha256::new(), parsed.span.start);
    let ends = parsed.regions.iter().map(|region| region.span.end);
    let seal = |end| {
        for line in text[from..end].split_inclusive('\n') {
            let content = line.strip_suffix('\n').unwrap_or(line);
            digest.update(content.trim_end_matches('\r'));
            digest.update(&line[content.len()..]);
        }
        from = end;
        hex::encode(digest.clone().finalize())
    };
    ends.chain([parsed.span.end]).map(seal).collect()
}

/// The same for any layout and order of keys.
fn json_seal(json: &serde_json::Value) -> String {
    let mut sorted = json.clone();
    sorted.sort_all_objects();
    BodyHash::of(&sorted.to_string()).to_string()
}
