//! `fencepost allow`: a person accepts the findings of one text as harmless.

use std::collections::HashSet;
use std::io::Write;

use anyhow::{Result, ensure};

use super::{Outcome, log, show, terminal};
use crate::boundary::BodyHash;
use crate::report::{note, stdout};
use crate::state::ledger::{self, Entry, Ledger, UNSCANNED};

#[derive(clap::Args)]
pub struct Args {
    /// The hash of the text, or its first digits
    #[arg(required_unless_present = "list")]
    hash: Option<String>,
    /// List what is allowed
    #[arg(long, conflicts_with_all = ["hash", "revoke"])]
    list: bool,
    /// Flag this text's findings again
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let ledger = Ledger::default();
    match args.hash {
        None => list(&ledger),
        Some(prefix) if args.revoke => revoke(&ledger, ledger.resolve(&prefix)?),
        Some(prefix) => allow(&ledger, ledger.resolve(&prefix)?),
    }
}

fn allow(ledger: &Ledger, hash: BodyHash) -> Result<Outcome> {
    let (short, body) = (hash.short(), ledger.body(hash)?);
    let mut entries = ledger.entries_of(hash)?;
    // Without the text nobody can review it, and its hash may stand for any unreadable output.
    if body.as_ref().is_none_or(String::is_empty) {
        for entry in &mut entries {
            entry.evidence.retain(|found| found.rule != UNSCANNED);
        }
    }
    let unseen = drop_unseen(&mut entries, body.is_some());
    ensure!(
        entries.iter().any(|entry| !entry.evidence.is_empty()),
        "{short} has no finding and no withheld text to allow; `fencepost show {short}` has what \
         is known of it"
    );
    // The evidence is part of the question, so an agent, which has no terminal, does not get it.
    let evidence = show::describe(ledger, hash, &entries, body.as_deref(), usize::MAX)?;
    let question = format!("{evidence}\nAllow this wherever it turns up, in every project?");
    if !terminal::confirm(&question)? {
        note("Nothing was allowed.");
        return Ok(Outcome::Negative);
    }
    ledger.allow(&entries)?;
    let result = match unseen {
        0 => format!("Allowed {short}; the agent can read it now."),
        _ => format!(
            "Allowed what was shown of {short}. {unseen} more findings have no excerpt, so they \
             stay flagged: allow them after a later session has warned of them."
        ),
    };
    writeln!(
        stdout(),
        "{result} To undo: fencepost allow --revoke {short}"
    )?;
    Ok(Outcome::Success)
}

/// Leaves the findings whose passage the user can see, and counts the others.
fn drop_unseen(entries: &mut [Entry], is_stored: bool) -> usize {
    let fingerprints = |entries: &[Entry]| {
        let all = entries.iter().flat_map(|entry| &entry.evidence);
        HashSet::<&str>::from_iter(all.map(|found| found.fingerprint.as_str())).len()
    };
    let before = fingerprints(entries);
    for entry in entries.iter_mut() {
        entry
            .evidence
            .retain(|found| is_stored || found.excerpt.is_some());
    }
    before - fingerprints(entries)
}

fn revoke(ledger: &Ledger, hash: BodyHash) -> Result<Outcome> {
    let short = hash.short();
    ensure!(
        ledger.revoke(hash)?,
        "{short} is not allowed; `fencepost allow --list` lists what is"
    );
    writeln!(stdout(), "{short} is no longer allowed.")?;
    Ok(Outcome::Success)
}

fn list(ledger: &Ledger) -> Result<Outcome> {
    let allowances = ledger.allowances()?;
    if allowances.is_empty() {
        note("Nothing is allowed.");
    }
    for allowance in allowances {
        let (time, hash) = (ledger::timestamp(allowance.time), allowance.hash.short());
        let rules: Vec<_> = allowance.rules.split(',').map(log::name).collect();
        let (source, rules) = (log::name(&allowance.source), rules.join(", "));
        writeln!(stdout(), "{time}  {hash}  {source}  [{rules}]")?;
    }
    Ok(Outcome::Success)
}
