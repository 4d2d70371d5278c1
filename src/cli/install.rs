//! `fencepost install`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use super::Outcome;
use crate::agent::servers::{CLIENTS, Client};
use crate::report::{note, stdout};
use crate::setup::doctor::install_command;
use crate::setup::program::{self, Program};
use crate::setup::servers::{self, Cover, Edit};
use crate::setup::{Change, Command, Site, checks};
use crate::{agent, display, files};

const ALL: &str = "all";

#[derive(clap::Args)]
pub struct Args {
    /// The agent whose settings to edit, or all that are found [default: claude]
    #[arg(long, value_name = "NAME", value_parser = names(&[ALL]))]
    agent: Option<String>,
    /// Edit the project's shared settings in place of your own
    #[arg(long)]
    project: bool,
    /// Install: also put the proxy in front of the agent's stdio MCP servers. Uninstall: remove only that
    #[arg(long)]
    pub mcp: bool,
    /// Print what would be written, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Args {
    pub fn is_for_all(&self) -> bool {
        self.agent.as_deref() == Some(ALL)
    }

    /// The clients that were named. Of all, those that `is_wanted` picks.
    pub fn clients(&self, is_wanted: impl Fn(&Client) -> bool) -> Vec<&'static Client> {
        let name = self.agent.as_deref().unwrap_or(agent::DEFAULT.name());
        let is_meant = |client: &&Client| client.name == name || name == ALL && is_wanted(client);
        CLIENTS.iter().filter(is_meant).collect()
    }

    pub fn hooks_file(&self, site: &Site) -> Result<PathBuf> {
        if !self.project {
            return Ok(site.user_file());
        }
        let file = (site.project_file()).context("your home is no project; leave out --project")?;
        ensure_inside(&file, &site.root)?;
        Ok(file)
    }

    /// Edits the client's lists of MCP servers, and says whether that changed any.
    pub fn edit_servers(&self, client: &Client, edit: Edit<'_>) -> Result<bool> {
        let (verb, done) = match edit {
            Edit::Wrap(_) => ("wrap", "Wrapped"),
            Edit::Update(_) => ("update", "Updated"),
            Edit::Unwrap => ("restore", "Restored"),
        };
        let mut has_changed = false;
        let (root, lists) = self.server_lists(client)?;
        for file in lists {
            let Some((change, names)) = Change::of_servers(client, &file, edit)? else {
                continue;
            };
            root.iter()
                .try_for_each(|root| ensure_inside(&file, root))?;
            // These files hold tokens, so a dry run does not print them.
            let what = format!("the MCP servers {} in {}", names.join(", "), file.display());
            if self.dry_run {
                say(&format!("Would {verb} {what}."))?;
            } else {
                change.apply()?;
                say(&format!("{done} {what}."))?;
            }
            has_changed = true;
        }
        Ok(has_changed)
    }

    fn server_lists(&self, client: &Client) -> Result<(Option<PathBuf>, Vec<PathBuf>)> {
        match self.project {
            true => servers::project_files(client).map(|(root, files)| (Some(root), files)),
            false => Ok((None, servers::user_files(client)?)),
        }
    }
}

fn ensure_inside(file: &Path, root: &Path) -> Result<()> {
    ensure!(
        !files::leads_outside(file, root),
        "a link leads {} out of the project; remove the link, or edit the file by hand",
        file.display()
    );
    Ok(())
}

pub fn names(others: &[&'static str]) -> PossibleValuesParser {
    let clients = CLIENTS.iter().map(|client| client.name);
    PossibleValuesParser::new(clients.chain(others.iter().copied()))
}

/// Prints a line that may hold a path or other words of someone else's.
pub fn say(line: &str) -> io::Result<()> {
    writeln!(stdout(), "{}", display::one_line(line, 2000))
}

pub fn preview(change: &Change, what: &str) -> Result<()> {
    note(format_args!("Would {what}."));
    let text = change.after.as_deref().unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Ok(write!(stdout(), "{}", display::visible(&text))?)
}

/// One client's broken file does not keep the others from their turn.
pub fn for_each(clients: &[&Client], act: impl Fn(&Client) -> Result<()>) -> Result<Outcome> {
    let errors = clients.iter().filter_map(|client| act(client).err());
    let errors: Vec<_> = errors.map(|error| format!("{error:#}")).collect();
    ensure!(errors.is_empty(), "{}", errors.join(". "));
    Ok(Outcome::Success)
}

pub fn run(args: Args) -> Result<Outcome> {
    let has_servers = |client: &Client| {
        args.mcp
            && args
                .server_lists(client)
                .is_ok_and(|(_, files)| files.iter().any(|file| file.exists()))
    };
    let clients = args.clients(|client| has_servers(client) || present(client).is_some());
    ensure!(
        !clients.is_empty(),
        "no agent was found; name one with --agent"
    );
    let program = match args.project {
        true => Program {
            path: program::NAME.to_owned(),
            cached: None,
        },
        false => Program::find()?,
    };
    if !args.dry_run && program.settle()? {
        say(&format!(
            "Copied fencepost out of a cache, to {}.",
            program.path
        ))?;
    }
    let outcome = for_each(&clients, |client| {
        let hook = match client.setup() {
            Some(setup) => install_hook(&args, &Site::of(setup)?, &program.path),
            None if args.mcp => Ok(()),
            None => anyhow::bail!(
                "{} has no hooks; add --mcp to guard its MCP servers",
                client.title
            ),
        };
        hook?;
        match args.mcp {
            true => wrap_servers(&args, client, &program.path),
            false => args
                .edit_servers(client, Edit::Update(&program.path))
                .map(drop),
        }
    })?;
    if args.project && program::on_path().is_none() {
        note(
            "Warning: fencepost is not on your PATH, which is where a project's hook looks for it.",
        );
    }
    if !args.dry_run {
        say("Check it with `fencepost doctor`.")?;
    }
    if args.agent.is_none() && !args.dry_run {
        name_other_agents()?;
    }
    Ok(outcome)
}

fn present(client: &Client) -> Option<Site> {
    Site::of(client.setup()?).ok().filter(Site::has_agent)
}

fn install_hook(args: &Args, site: &Site, program: &str) -> Result<()> {
    let (setup, file) = (site.setup, args.hooks_file(site)?);
    checks::ensure_accepted(site)?;
    let change = Change::of_hook(setup, &file, Some(&Command::new(setup, program)))?;
    let place = format!("for {} in {}", setup.title, file.display());
    if change.after == change.before {
        say(&format!("The hook is already installed {place}."))?;
    } else if args.dry_run {
        return preview(&change, &format!("install the hook {place}"));
    } else {
        change.apply()?;
        say(&format!("Installed the hook {place}."))?;
    }
    // A fault names its own next step.
    let faults = checks::faults(site);
    if faults.is_empty() && change.after != change.before {
        say(setup.next_step)?;
    }
    for fault in faults {
        say(&format!("Warning: {fault}."))?;
    }
    Ok(())
}

fn wrap_servers(args: &Args, client: &Client, program: &str) -> Result<()> {
    match args.edit_servers(client, Edit::Wrap(program))? {
        true if args.dry_run => {}
        true => say(&format!(
            "Restart {} to start them through the proxy.",
            client.title
        ))?,
        false => say(&format!(
            "{} has no stdio MCP server that lacks the proxy.",
            client.title
        ))?,
    }
    for file in args.server_lists(client)?.1 {
        for server in servers::in_file(client, &file)? {
            if server.cover == Cover::Remote {
                say(&format!(
                    "The MCP server {} is remote, so the proxy does not cover it.",
                    server.name()
                ))?;
            }
        }
    }
    Ok(())
}

fn name_other_agents() -> Result<()> {
    for site in CLIENTS.iter().filter_map(present) {
        if site.setup.name != agent::DEFAULT.name() && !site.has_hook_in(&site.user_file()) {
            let install = install_command(&site, &site.user_file());
            say(&format!(
                "Found {} too: `{install}` guards it.",
                site.setup.title
            ))?;
        }
    }
    Ok(())
}
