//! Finds the hook in one agent's settings, and checks that the agent would run it to effect.

use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, Result, ensure};

use super::servers::{self, Cover};
use super::{Command, Handler, HooksFile, Site, checks, command, mentions_us, plugin, probe, read};
use crate::agent;
use crate::agent::servers::Client;
use crate::agent::settings::Form;

pub enum Check {
    Ok(String),
    /// A gap that the user may have chosen.
    Note(String),
    /// What is wrong, and its remedy.
    Fail(String),
}

/// One command that a file holds.
#[derive(PartialEq)]
struct Installed {
    file: PathBuf,
    command: Command,
    /// What a shell is given, unless the agent starts the program itself.
    line: Option<String>,
}

/// No checks at all means that the hook is not installed for this agent.
pub fn examine(site: &Site) -> Vec<Check> {
    let (mut checks, mut entries, mut installed) = (Vec::new(), Vec::new(), Vec::new());
    for file in site.files().chain(checks::other_files(site)) {
        if let Err(error) = collect(site, &file, &mut entries, &mut installed) {
            checks.push(Check::Fail(format!("{}: {error:#}", file.display())));
        }
    }
    if installed.is_empty() {
        return checks;
    }
    for one in &installed {
        let (file, program) = (one.file.display(), &one.command.program);
        checks.push(match try_out(site, one) {
            Ok(()) => Check::Ok(format!("{file}: {program} flags a known attack")),
            Err(error) => Check::Fail(format!(
                "{file}: {program} does not work: {error:#}; run `{}`",
                install_command(site, &one.file)
            )),
        });
    }
    let missing = site
        .setup
        .events
        .iter()
        .filter(|event| !entries.iter().any(|entry| entry.serves(event)));
    let missing: Vec<_> = missing.copied().collect();
    if !missing.is_empty() {
        let (events, install) = (
            missing.join(", "),
            install_command(site, &installed[0].file),
        );
        checks.push(Check::Fail(format!(
            "the hook is missing or narrowed for {events}; run `{install}`"
        )));
    }
    checks.extend(checks::faults(site).into_iter().map(Check::Fail));
    checks
}

/// Which of the client's MCP servers have the proxy in front of them. It starts none.
pub fn examine_servers(client: &Client) -> Result<Vec<Check>> {
    let own = servers::user_files(client)?
        .into_iter()
        .map(|file| (file, ""));
    let shared = servers::project_files(client)?
        .1
        .into_iter()
        .map(|file| (file, " --project"));
    let mut checks = Vec::new();
    for (file, flag) in own.chain(shared) {
        let (place, name) = (file.display(), client.name);
        let install = format!("`fencepost install --mcp --agent {name}{flag}`");
        let found = servers::in_file(client, &file).unwrap_or_else(|error| {
            checks.push(Check::Note(format!(
                "the MCP servers in {place} are unknown: {error:#}"
            )));
            Vec::new()
        });
        checks.extend(found.iter().map(|server| {
            let subject = format!("the MCP server {} in {place}", server.name());
            match &server.cover {
                Cover::Wrapped(program) if which::which(program).is_ok() => {
                    Check::Ok(format!("{subject} is behind the proxy"))
                }
                Cover::Wrapped(program) => Check::Fail(format!(
                    "{subject} cannot start, since {program} is gone; run {install}"
                )),
                Cover::Bare => Check::Note(format!(
                    "{subject} is not covered by the proxy; run {install}"
                )),
                Cover::Remote => Check::Note(format!(
                    "{subject} is remote, so it is not covered by the proxy"
                )),
            }
        }));
    }
    Ok(checks)
}

/// The command that puts the hook into `file`.
pub fn install_command(site: &Site, file: &Path) -> String {
    let mut command = "fencepost install".to_owned();
    if site.setup.name != agent::DEFAULT.name() {
        command.extend([" --agent ", site.setup.name]);
    }
    if site.project_file().as_deref() == Some(file) {
        command.push_str(" --project");
    }
    command
}

fn collect(
    site: &Site,
    file: &Path,
    entries: &mut Vec<Handler>,
    installed: &mut Vec<Installed>,
) -> Result<()> {
    if !mentions_us(file) {
        return Ok(());
    }
    let text = read(file)?.unwrap_or_default();
    let mut add = |command, line| {
        let one = Installed {
            file: file.to_owned(),
            command,
            line,
        };
        if !installed.contains(&one) {
            installed.push(one);
        }
    };
    if let Form::Plugin(source) = site.setup.form {
        let program = plugin::program(source, &text).with_context(|| {
            format!(
                "it is not this version's plugin; run `{}`",
                install_command(site, file)
            )
        })?;
        add(Command::new(site.setup, &program), None);
        return Ok(());
    }
    for entry in HooksFile::parse(site.setup, &text)?.entries() {
        if let Some(command) = Command::of(&entry.value) {
            let is_exec = matches!(site.setup.form, Form::Exec) && entry.value["args"].is_array();
            add(
                command,
                entry.value["command"]
                    .as_str()
                    .filter(|_| !is_exec)
                    .map(str::to_owned),
            );
            entries.push(entry);
        }
    }
    Ok(())
}

fn try_out(site: &Site, installed: &Installed) -> Result<()> {
    let Installed {
        file,
        command,
        line,
    } = installed;
    // Any file but the user's own may have come with a clone, and so may a program that it names.
    let is_users_own = *file == site.user_file();
    ensure!(
        is_users_own || command.is_portable() || command::is_this_program(&command.program),
        "a shared file should name no path, so it was not run"
    );
    let process = match line {
        Some(line) if is_users_own => shell(line),
        Some(_) => shell(&command.line()),
        None => {
            let mut process = process::Command::new(&command.program);
            process.args(&command.args);
            process
        }
    };
    probe::run(site.setup, process, &site.root)
}

fn shell(line: &str) -> process::Command {
    let (program, flags) = if cfg!(windows) {
        ("powershell", &["-NoProfile", "-Command"][..])
    } else {
        ("/bin/sh", &["-c"][..])
    };
    let mut process = process::Command::new(program);
    process.args(flags).arg(line);
    process
}
