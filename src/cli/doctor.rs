//! `fencepost doctor`.

use anyhow::Result;

use super::Outcome;
use super::install::{agent_parser, say};
use crate::agent::{self, AGENTS, Agent};
use crate::config::Settings;
use crate::config::keys::KEYS;
use crate::config::layers::Layers;
use crate::dirs;
use crate::scanner::ConfiguredScanner;
use crate::setup::Site;
use crate::setup::doctor::{Check, examine, install_command};
use crate::state::ledger::Ledger;
use crate::state::session;

#[derive(clap::Args)]
pub struct Args {
    /// Check this agent [default: each one that has the hook]
    #[arg(long, value_name = "NAME", value_parser = agent_parser())]
    agent: Option<&'static dyn Agent>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut sections = Vec::new();
    for &agent in args.agent.as_ref().map_or(AGENTS, std::slice::from_ref) {
        sections.push((agent.setup().title, examine(&Site::of(agent)?)));
    }
    sections.retain(|(_, checks)| !checks.is_empty());
    sections.sort_by_key(|(title, _)| *title);
    if sections.is_empty() {
        let site = Site::of(args.agent.unwrap_or(agent::DEFAULT))?;
        let install = install_command(&site, &site.user_file());
        let fault = format!("the hook is not installed; run `{install}`");
        sections.push((site.agent.setup().title, vec![Err(fault)]));
    }
    sections.extend([("Settings", settings()?), ("State", vec![state()])]);

    let mut outcome = Outcome::Success;
    for (title, checks) in sections {
        say(title)?;
        for check in checks {
            match check {
                Ok(finding) => say(&format!("  ok    {finding}"))?,
                Err(fault) => {
                    say(&format!("  FAIL  {fault}"))?;
                    outcome = Outcome::Negative;
                }
            }
        }
    }
    Ok(outcome)
}

fn settings() -> Result<Vec<Check>> {
    let layers = Layers::of_project(&[&std::env::current_dir()?]);
    let settings = Settings::from(&layers);
    let mode = match (settings.injection_blocking, settings.halt) {
        (false, _) => "advisory: a finding warns, and nothing is withheld",
        (true, false) => "blocking: a HIGH output is withheld, and the agent goes on",
        (true, true) => "blocking: a HIGH output is withheld, and the agent is halted",
    };
    let mut checks = vec![Ok(mode.to_owned())];
    for key in KEYS {
        if let (value, Some(file)) = layers.get(key) {
            checks.push(Ok(format!(
                "{key} is {value}, from {}",
                file.path.display()
            )));
        }
    }
    // A file that waits for trust leaves the guard stricter than it asks, which is no fault.
    checks.extend(
        layers
            .problems
            .iter()
            .map(|problem| match problem.needs_trust {
                true => Ok(problem.to_string()),
                false => Err(problem.to_string()),
            }),
    );
    let scanner = ConfiguredScanner::new(&settings);
    scanner.load_all();
    checks.extend(scanner.problems().into_iter().map(Err));
    Ok(checks)
}

/// Whether the hook could keep its records, found out without adding any.
fn state() -> Check {
    let directory = dirs::state().map_err(|error| error.to_string())?;
    let sessions = session::root().map_err(|error| error.to_string())?;
    for place in [&directory, &sessions] {
        let nearest = place.ancestors().find(|path| path.exists());
        tempfile::tempfile_in(nearest.unwrap_or(place)).map_err(|error| {
            let (place, cause) = (place.display(), error.kind());
            format!("cannot write in {place} ({cause}); fix that or set XDG_STATE_HOME")
        })?;
    }
    Ledger::default()
        .check()
        .map_err(|error| error.to_string())?;
    Ok(format!(
        "the ledger and the sessions are kept in {}",
        directory.display()
    ))
}
