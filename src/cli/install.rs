//! `fencepost install`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::Outcome;
use crate::agent::{self, AGENTS, Agent};
use crate::report::{note, stdout};
use crate::setup::doctor::install_command;
use crate::setup::{Change, Command, Site};
use crate::{display, files};

#[derive(clap::Args)]
pub struct Args {
    /// The agent whose settings to edit [default: claude]
    #[arg(long, value_name = "NAME", value_parser = agent_parser())]
    pub agent: Option<&'static dyn Agent>,
    /// Edit the project's shared settings in place of your own
    #[arg(long)]
    project: bool,
    /// Print the file as it would be, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Args {
    /// The agent's settings, and the file among them to edit.
    pub fn target(&self) -> Result<(Site, PathBuf)> {
        let site = Site::of(self.agent.unwrap_or(agent::DEFAULT))?;
        let file = match self.project {
            true => {
                (site.project_file()).context("your home is no project; leave out --project")?
            }
            false => site.user_file(),
        };
        ensure!(
            !(self.project && files::leads_outside(&file, &site.root)),
            "a link leads {} out of the project; remove the link, or edit the file by hand",
            file.display()
        );
        Ok((site, file))
    }
}

pub fn agent_parser() -> impl TypedValueParser<Value = &'static dyn Agent> {
    let mut names: Vec<_> = AGENTS.iter().map(|agent| agent.name()).collect();
    names.sort_unstable();
    PossibleValuesParser::new(names).try_map(|name| agent::named(&name).context("no such agent"))
}

/// Prints a line that may hold a path or other words of someone else's.
pub fn say(line: &str) -> io::Result<()> {
    writeln!(stdout(), "{}", display::one_line(line, 2000))
}

pub fn preview(change: &Change, what: &str) -> Result<Outcome> {
    note(format_args!("Would {what}."));
    let text = change.after.as_deref().unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    write!(stdout(), "{}", display::visible(&text))?;
    Ok(Outcome::Success)
}

pub fn run(args: Args) -> Result<Outcome> {
    let (site, file) = args.target()?;
    let setup = site.agent.setup();
    let command = match args.project {
        true => Command::portable(site.agent),
        false => Command::absolute(site.agent)?,
    };
    let change = Change::plan(setup, &file, Some(&command))?;
    let place = format!("for {} in {}", setup.title, file.display());
    if change.after == change.before {
        say(&format!("The hook is already installed {place}."))?;
    } else if args.dry_run {
        return preview(&change, &format!("install the hook {place}"));
    } else {
        change.apply()?;
        say(&format!("Installed the hook {place}."))?;
        say(&format!(
            "{} Then check it with `fencepost doctor`.",
            setup.next_step
        ))?;
    }
    if command.is_portable() && which::which(&command.program).is_err() {
        say(
            "Warning: fencepost is not on your PATH, which is where a project's hook looks for it.",
        )?;
    }
    for fault in (setup.inspect)(&site).faults {
        say(&format!("Warning: {fault}."))?;
    }
    if args.agent.is_none() {
        name_other_agents()?;
    }
    Ok(Outcome::Success)
}

fn name_other_agents() -> Result<()> {
    for &agent in AGENTS
        .iter()
        .filter(|agent| agent.name() != agent::DEFAULT.name())
    {
        let site = Site::of(agent)?;
        if site.has_agent() && !site.has_hook_in(&site.user_file()) {
            let install = install_command(&site, &site.user_file());
            say(&format!(
                "Found {} too: `{install}` guards it.",
                agent.setup().title
            ))?;
        }
    }
    Ok(())
}
