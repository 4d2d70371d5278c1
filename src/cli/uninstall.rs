//! `fencepost uninstall`.

use anyhow::Result;

use super::Outcome;
pub use super::install::Args;
use super::install::{preview, say};
use crate::setup::Change;

pub fn run(args: Args) -> Result<Outcome> {
    let (site, file) = args.target()?;
    let change = Change::plan(site.agent.setup(), &file, None)?;
    let place = file.display();
    if change.after == change.before {
        say(&format!("The hook is not installed in {place}."))?;
    } else if args.dry_run {
        return preview(&change, &format!("remove the hook from {place}"));
    } else {
        change.apply()?;
        say(&format!("Removed the hook from {place}."))?;
    }
    for other in site
        .files()
        .chain((site.agent.setup().inspect)(&site).files)
    {
        if site.has_hook_in(&other) {
            say(&format!("It is still installed in {}.", other.display()))?;
        }
    }
    Ok(Outcome::Success)
}
