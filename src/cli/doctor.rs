//! `fencepost doctor`.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::Outcome;
use super::install::{names, say};
use crate::agent::servers::{CLIENTS, Client};
use crate::agent::{self, SETUPS};
use crate::config::Settings;
use crate::config::keys::KEYS;
use crate::config::layers::Layers;
use crate::event::Document;
use crate::report::stdout;
use crate::scanner::ConfiguredScanner;
use crate::setup::Site;
use crate::setup::doctor::{Check, examine, examine_servers, install_command};
use crate::state::ledger::Ledger;
use crate::state::session;
use crate::{dirs, display};

#[derive(clap::Args)]
pub struct Args {
    /// Check this agent [default: each one that has the hook or an MCP server]
    #[arg(long, value_name = "NAME", value_parser = names(&[]))]
    agent: Option<String>,
    /// Print the checks as one JSON object
    #[arg(long)]
    json: bool,
}

struct Section {
    name: &'static str,
    title: &'static str,
    checks: Vec<Check>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let layers = Layers::of_project(&[&std::env::current_dir()?]);
    let settings = Settings::from(&layers);
    let mut sections = agents(args.agent.as_deref(), &settings)?;
    let state = vec![state().map_or_else(Check::Fail, Check::Ok)];
    let own = [
        ("settings", "Settings", in_force(&layers, &settings)),
        ("state", "State", state),
    ];
    sections.extend(own.map(|(name, title, checks)| Section {
        name,
        title,
        checks,
    }));

    let mut all = sections.iter().flat_map(|section| &section.checks);
    let is_ok = !all.any(|check| matches!(check, Check::Fail(_)));
    let mut listed = Vec::new();
    for section in &sections {
        if !args.json {
            say(section.title)?;
        }
        for check in &section.checks {
            let (status, message) = match check {
                Check::Ok(message) => ("ok", message),
                Check::Note(message) => ("note", message),
                Check::Fail(message) => ("FAIL", message),
            };
            if args.json {
                let (status, message) = (status.to_lowercase(), display::one_line(message, 2000));
                listed.push(json!({"section": section.name, "status": status, "message": message}));
            } else {
                say(&format!("  {status:<4}  {message}"))?;
            }
        }
    }
    if args.json {
        let report = json!({"version": 1, "fencepost": env!("CARGO_PKG_VERSION"), "ok": is_ok, "checks": listed});
        writeln!(stdout(), "{report:#}")?;
    }
    Ok(if is_ok {
        Outcome::Success
    } else {
        Outcome::Negative
    })
}

fn agents(named: Option<&str>, settings: &Settings) -> Result<Vec<Section>> {
    let (mut sections, mut is_installed) = (Vec::new(), false);
    for client in CLIENTS
        .iter()
        .filter(|client| named.is_none_or(|name| name == client.name))
    {
        let site = client.setup().map(Site::of).transpose()?;
        // The file that two agents share counts for the second only if the user has it.
        let counts =
            |site: &&Site| named.is_some() || site.setup.flag == client.name || site.has_agent();
        let mut checks = site.iter().find(counts).map(examine).unwrap_or_default();
        let has_hook = !checks.is_empty();
        if checks.iter().all(|check| matches!(check, Check::Ok(_))) && has_hook {
            checks.extend(effect(client, settings).map(Check::Ok));
        }
        let servers = examine_servers(client)?;
        let has_proxy = servers.iter().any(|check| !matches!(check, Check::Note(_)));
        is_installed |= has_hook || has_proxy && site.is_none();
        // Several clients read a project's list, and the user need not have each.
        if has_hook || named.is_some() || site.as_ref().is_none_or(Site::has_agent) {
            checks.extend(servers);
        }
        let (name, title) = (client.name, client.title);
        sections.push(Section {
            name,
            title,
            checks,
        });
    }
    if let Some(first) = sections.first_mut().filter(|_| !is_installed) {
        let fault = match SETUPS.iter().find(|setup| setup.name == first.name) {
            Some(setup) => {
                let site = Site::of(setup)?;
                format!(
                    "the hook is not installed; run `{}`",
                    install_command(&site, &site.user_file())
                )
            }
            None => format!(
                "the proxy is not installed; run `fencepost install --mcp --agent {}`",
                first.name
            ),
        };
        first.checks.insert(0, Check::Fail(fault));
    }
    sections.retain(|section| !section.checks.is_empty());
    Ok(sections)
}

/// What a HIGH output leads to in this agent, by the abilities that its adapter declares.
fn effect(client: &Client, settings: &Settings) -> Option<String> {
    let adapter = agent::named(client.name)?;
    let sample = Document::parse((client.setup()?.sample)("", "").to_string().into());
    let can = adapter.abilities(sample.root(), &adapter.parse(sample.root()));
    let output = match settings.injection_blocking && can.withhold {
        true => "a HIGH output is withheld",
        false => "a HIGH output reaches the model with a warning",
    };
    let agent = match settings.injection_blocking && settings.halt {
        true if can.halt => "the agent is halted",
        true if can.latch => "each later call is refused until you speak",
        _ => "the agent goes on",
    };
    Some(format!("{output}, and {agent}"))
}

fn in_force(layers: &Layers, settings: &Settings) -> Vec<Check> {
    let mode = match settings.injection_blocking {
        true => "blocking is on",
        false => "blocking is off: a finding warns, and nothing is withheld",
    };
    let mut checks = vec![Check::Ok(mode.to_owned())];
    for key in KEYS {
        if let (value, Some(file)) = layers.get(key) {
            checks.push(Check::Ok(format!(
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
                true => Check::Note(problem.to_string()),
                false => Check::Fail(problem.to_string()),
            }),
    );
    let scanner = ConfiguredScanner::new(settings);
    scanner.load_all();
    checks.extend(scanner.problems().into_iter().map(Check::Fail));
    checks
}

/// Whether the hook could keep its records, found out without adding any.
fn state() -> Result<String, String> {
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
