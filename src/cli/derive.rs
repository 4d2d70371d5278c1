//! `fencepost derive`: records that a text, such as a summary, was made from others.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Outcome;
use super::pack::input;
use crate::boundary::{Body, Provenance};
use crate::report::stdout;
use crate::state::ledger::Ledger;

#[derive(clap::Args)]
pub struct Args {
    /// The new text; `-` is stdin
    file: Option<PathBuf>,
    /// The hashes of the texts that it was made from, or their first digits
    #[arg(long, value_name = "HASH", num_args = 1..)]
    from: Vec<String>,
    /// A name for the new text [default: the file's name]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
}

pub fn run(mut args: Args) -> Result<Outcome> {
    // In `--from HASH FILE`, the option has taken the file too.
    let is_hash = |word: &String| word.bytes().all(|digit| digit.is_ascii_hexdigit());
    let is_file_last = args.from.len() > 1 && !args.from.last().is_some_and(is_hash);
    let last = || args.from.pop_if(|_| is_file_last).map(PathBuf::from);
    let file = args.file.or_else(last).unwrap_or(input::STDIN.into());

    let ledger = Ledger::default();
    let mut parents = Vec::new();
    for prefix in &args.from {
        let hash = ledger.resolve(prefix).context("cannot find a parent")?;
        parents.push(input::parent(&ledger, hash)?);
    }
    let source = args.source.unwrap_or_else(|| input::name(&file));
    let body = ledger.recall(Body::derive(input::read(&file)?, source, &parents))?;
    ledger.add_derived(&body)?;
    let Provenance { hash, label, .. } = body.provenance();
    writeln!(stdout(), "{hash} {label}")?;
    Ok(Outcome::Success)
}
