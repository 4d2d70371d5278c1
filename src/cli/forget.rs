//! `fencepost forget`: deletes a text and its records, or what `pack` stored, from the disk too.

use std::io::Write;

use super::{Outcome, time};
use crate::report::{counted, stdout};
use crate::state::ledger::{Ledger, Time};
use crate::state::mcp;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fencepost forget 74dd88b0
  fencepost forget --packed --before 30d")]
pub struct Args {
    /// The hash of the text, or its first digits
    #[arg(required_unless_present = "packed")]
    hash: Option<String>,
    /// Delete the texts that `pack` stored; their packets still pass `audit`
    #[arg(long, conflicts_with = "hash")]
    packed: bool,
    /// Only those last packed before this age (30d), date or time
    #[arg(long, value_name = "WHEN", conflicts_with = "hash", value_parser = time::parse)]
    before: Option<Time>,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let ledger = Ledger::default();
    let forgotten = match args.hash {
        Some(prefix) => {
            let hash = ledger.resolve(&prefix)?;
            mcp::forget(hash);
            ledger.forget(hash)?;
            hash.short()
        }
        None => {
            let count = ledger.prune_packed(args.before.unwrap_or_else(Time::now))?;
            counted(count, "packed text")
        }
    };
    writeln!(stdout(), "Forgot {forgotten}.")?;
    Ok(Outcome::Success)
}
