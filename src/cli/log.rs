//! `fencepost log`: what the hook found. Agents read this too, so it quotes no scanned text.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use serde_json::{Value, json};

use super::Outcome;
use crate::detect::Severity;
use crate::report::{note, stdout, warn};
use crate::state::ledger::{self, Action, Entry, Ledger};
use crate::state::session;
use crate::{config, detect, display};

const JSON_VERSION: u32 = 1;
const MAX_NAME_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// Only this session; exit 1 if it was blocked
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut blocked = args.session.as_deref().map(session::was_blocked);
    let printed = entries(args.session.as_deref()).and_then(|entries| {
        if let Some(blocked) = &mut blocked {
            *blocked |= entries.iter().any(|entry| entry.action != Action::Warned);
        }
        match args.json {
            true => Ok(print_json(&entries, blocked)?),
            false => Ok(print_table(&entries, args.session.is_some())?),
        }
    });
    if blocked != Some(true) {
        return printed.map(|()| Outcome::Success);
    }
    // A failing ledger may not keep a script from learning of the block.
    if let Err(error) = printed {
        warn(error);
    }
    warn("this session was blocked");
    Ok(Outcome::Negative)
}

fn entries(session: Option<&str>) -> Result<Vec<Entry>> {
    let ledger = Ledger::default();
    let (settings, problems) = config::load(&[]);
    problems.iter().for_each(warn);
    let expired = ledger.expire(settings.retention_days);
    let entries = ledger.entries(session)?;
    expired.unwrap_or_else(warn);
    ledger.fold_journal_on_close();
    Ok(entries)
}

fn print_table(entries: &[Entry], is_one_session: bool) -> io::Result<()> {
    let mut out = io::BufWriter::new(stdout());
    if entries.is_empty() {
        note(match is_one_session {
            true => "The ledger has no record of this session.",
            false => "Nothing is recorded.",
        });
    }
    for entry in entries {
        let rules: BTreeSet<_> = entry.evidence.iter().map(|found| &found.rule).collect();
        let rules: Vec<_> = rules.into_iter().map(|rule| name(rule)).collect();
        writeln!(
            out,
            "{}  {}  {:4}  {:8}  {} {}  [{}]",
            ledger::timestamp(entry.time),
            entry.hash.short(),
            severity(entry),
            entry.action,
            name(&entry.tool),
            name(&entry.source),
            rules.join(", "),
        )?;
    }
    out.flush()
}

fn print_json(entries: &[Entry], blocked: Option<bool>) -> io::Result<()> {
    let records: Vec<_> = entries.iter().map(record).collect();
    let log = json!({"version": JSON_VERSION, "blocked": blocked, "records": records});
    writeln!(stdout(), "{log:#}")
}

fn record(entry: &Entry) -> Value {
    let findings = entry.evidence.iter().map(|found| {
        json!({
            "rule": name(&found.rule),
            "severity": found.severity,
            "line": found.line,
            "fingerprint": found.fingerprint,
        })
    });
    json!({
        "time": ledger::timestamp(entry.time),
        "session": name(&entry.session),
        "tool": name(&entry.tool),
        "source": name(&entry.source),
        "sha256": entry.hash,
        "severity": severity(entry),
        "action": entry.action.to_string(),
        "findings": findings.collect::<Value>(),
    })
}

fn severity(entry: &Entry) -> Severity {
    let severities = entry.evidence.iter().map(|found| found.severity);
    severities.max().unwrap_or(Severity::Low)
}

/// A name that someone else chose, unless it is itself an injection. `show` has it in full.
pub(super) fn name(untrusted: &str) -> String {
    let shown = display::one_line(untrusted, MAX_NAME_CHARS);
    match detect::scan(untrusted).is_clean() && detect::scan(&shown).is_clean() {
        true => shown,
        false => "(flagged name)".to_owned(),
    }
}
