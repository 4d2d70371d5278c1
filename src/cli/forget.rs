//! `fencepost forget`: deletes a text and its records, from the disk too.

use std::io::Write;

use super::Outcome;
use crate::report::stdout;
use crate::state::ledger::Ledger;

#[derive(clap::Args)]
pub struct Args {
    /// The hash of the text, or its first digits
    hash: String,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let ledger = Ledger::default();
    let hash = ledger.resolve(&args.hash)?;
    ledger.forget(hash)?;
    writeln!(stdout(), "Forgot {}.", hash.short())?;
    Ok(Outcome::Success)
}
