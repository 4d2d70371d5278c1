//! The tool definitions of MCP servers, kept so that a change is noticed and can be shown.

use std::collections::HashMap;

use rusqlite::{OptionalExtension, params};

use super::{Action, Ledger, PROXY, Result};
use crate::boundary::BodyHash;
use crate::mask;

/// Past this many tools of one server, the oldest are forgotten.
const MAX_TOOLS: u32 = 2000;

impl Ledger {
    /// Keeps each `(tool, json)` of the server that `key` stands for, and records those that differ
    /// from what was kept, under the server's `name`. Returns the hashes of these records.
    pub fn remember_tools(
        &self,
        key: &str,
        name: &str,
        tools: &[(&str, String)],
    ) -> Result<Vec<BodyHash>> {
        let stamp = self.stamp();
        self.append(|db| {
            let mut changed = Vec::new();
            for (tool, json) in tools {
                let sql = "SELECT json FROM definitions WHERE server = ? AND tool = ?";
                let mut query = db.prepare_cached(sql)?;
                let known = query.query_row([key, tool], |row| row.get::<_, String>(0));
                match known.optional()? {
                    Some(known) if known == *json => continue,
                    Some(known) => {
                        let (hash, source) = (BodyHash::of(json), format!("{name}/{tool}"));
                        let (source, lines) = (mask::shorten(&source), difference(&known, json));
                        let columns = "tool, source, hash, action, evidence, difference";
                        let values = params![PROXY, source, hash, Action::Changed, "[]", lines];
                        stamp.insert(db, "records", columns, values)?;
                        changed.push(hash);
                    }
                    None => {}
                }
                let sql = "INSERT OR REPLACE INTO definitions VALUES (?, ?, ?)";
                db.prepare_cached(sql)?.execute([key, tool, json])?;
            }
            let sql = "DELETE FROM definitions WHERE rowid IN (
                SELECT rowid FROM definitions WHERE server = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            db.execute(sql, params![key, MAX_TOOLS])?;
            Ok(changed)
        })
    }
}

/// The lines that only `old` has, after `-`, then those that only `new` has, after `+`.
fn difference(old: &str, new: &str) -> String {
    let only_in = |sign: char, one: &str, other: &str| {
        let mut unmatched = HashMap::<&str, usize>::new();
        for line in other.lines() {
            *unmatched.entry(line).or_default() += 1;
        }
        let mut lines = String::new();
        for line in one.lines() {
            match unmatched.get_mut(line) {
                Some(count @ 1..) => *count -= 1,
                _ => lines += &format!("{sign} {line}\n"),
            }
        }
        lines
    };
    only_in('-', old, new) + &only_in('+', new, old)
}
