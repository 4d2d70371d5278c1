//! `fencepost uninstall`.

use anyhow::Result;

use super::Outcome;
pub use super::install::Args;
use super::install::{for_each, preview, say};
use crate::setup::doctor::install_command;
use crate::setup::servers::Edit;
use crate::setup::{Change, Site, checks};

pub fn run(args: Args) -> Result<Outcome> {
    for_each(&args.clients(|_| true), |client| {
        let setup = client.setup().filter(|_| !args.mcp);
        if !args.edit_servers(client, Edit::Unwrap)? && setup.is_none() && !args.is_for_all() {
            say(&format!("No MCP server of {} is wrapped.", client.title))?;
        }
        // VS Code has Copilot CLI's file, which gets its turn anyway.
        let setup = setup.filter(|setup| !args.is_for_all() || setup.flag == setup.name);
        setup.map_or(Ok(()), |setup| remove_hook(&args, &Site::of(setup)?))
    })
}

fn remove_hook(args: &Args, site: &Site) -> Result<()> {
    let file = args.hooks_file(site)?;
    let change = Change::of_hook(site.setup, &file, None)?;
    let place = file.display();
    if change.after == change.before {
        say(&format!("The hook is not installed in {place}."))?;
    } else if args.dry_run {
        return preview(&change, &format!("remove the hook from {place}"));
    } else {
        change.apply()?;
        say(&format!("Removed the hook from {place}."))?;
    }
    for other in site.files().chain(checks::other_files(site)) {
        if site.has_hook_in(&other) {
            let remedy = match site.files().any(|file| file == other) {
                true => {
                    let command = install_command(site, &other).replacen("install", "uninstall", 1);
                    format!("`{command}` removes it")
                }
                false => "remove it there by hand".to_owned(),
            };
            let place = other.display();
            say(&format!("It is still installed in {place}; {remedy}."))?;
        }
    }
    Ok(())
}
