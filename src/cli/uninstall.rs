//! `fencepost uninstall`.

use anyhow::Result;

use super::Outcome;
pub use super::install::Args;
use super::install::{preview, say};
use crate::setup::Change;

pub fn run(args: Args) -> Result<Outcome> {
    let (site, file) = args.target()?;
    let change = Change::plan(site.agent.setup(), &file, None)?;
    let file = file.display();
    if change.after == change.before {
        say(&format!("The hook is not installed in {file}."))?;
    } else if args.dry_run {
        return preview(&change, &format!("remove the hook from {file}"));
    } else {
        change.apply()?;
        say(&format!("Removed the hook from {file}."))?;
    }
    Ok(Outcome::Success)
}
