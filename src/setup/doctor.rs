//! Finds the hook in one agent's settings, and checks that the agent would run it to effect.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process;

use anyhow::{Context, Result, ensure};

use super::{Command, Entry, Form, HooksFile, MAX_FILE_BYTES, Site, plugin, probe, read};
use crate::{agent, files};

/// What is right, or what is wrong and its remedy.
pub type Check = Result<String, String>;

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
    let setup = site.agent.setup();
    let inspection = (setup.inspect)(site);
    let (mut checks, mut entries, mut installed) = (Vec::new(), Vec::new(), Vec::new());
    for file in site.files().chain(inspection.files) {
        if let Err(error) = collect(site, &file, &mut entries, &mut installed) {
            checks.push(Err(format!("{}: {error:#}", file.display())));
        }
    }
    if installed.is_empty() {
        return checks;
    }
    for one in &installed {
        let (file, program) = (one.file.display(), &one.command.program);
        checks.push(match try_out(site, one) {
            Ok(()) => Ok(format!("{file}: {program} flags a known attack")),
            Err(error) => Err(format!(
                "{file}: {program} does not work: {error:#}; run `{}`",
                install_command(site, &one.file)
            )),
        });
    }
    let missing = setup
        .form
        .events()
        .iter()
        .filter(|event| !entries.iter().any(|entry| entry.serves(event)));
    let missing: Vec<_> = missing.copied().collect();
    if !missing.is_empty() {
        let (events, install) = (
            missing.join(", "),
            install_command(site, &installed[0].file),
        );
        checks.push(Err(format!(
            "the hook is missing or narrowed for {events}; run `{install}`"
        )));
    }
    checks.extend(inspection.faults.into_iter().map(Err));
    checks
}

/// The command that puts the hook into `file`.
pub fn install_command(site: &Site, file: &Path) -> String {
    let mut command = "fencepost install".to_owned();
    if site.agent.name() != agent::DEFAULT.name() {
        command.extend([" --agent ", site.agent.name()]);
    }
    if site.project_file().as_deref() == Some(file) {
        command.push_str(" --project");
    }
    command
}

fn collect(
    site: &Site,
    file: &Path,
    entries: &mut Vec<Entry>,
    installed: &mut Vec<Installed>,
) -> Result<()> {
    // A broken file that does not hold the hook is not our concern.
    let may_hold_hook = match files::read(file, MAX_FILE_BYTES) {
        Ok(bytes) => files::decode(&bytes).contains("fencepost"),
        Err(error) => error.kind() == ErrorKind::PermissionDenied && file.exists(),
    };
    if !may_hold_hook {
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
    if let Form::Plugin(source) = site.agent.setup().form {
        let program = plugin::program(source, &text).with_context(|| {
            format!(
                "it is not this version's plugin; run `{}`",
                install_command(site, file)
            )
        })?;
        add(
            Command {
                program,
                ..Command::portable(site.agent)
            },
            None,
        );
        return Ok(());
    }
    for entry in HooksFile::parse(site.agent.setup(), &text)?.entries() {
        if let Some(command) = Command::of(&entry.value) {
            let is_exec =
                matches!(site.agent.setup().form, Form::Exec(_)) && entry.value["args"].is_array();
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
        is_users_own || command.is_portable() || command.is_this_program(),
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
    probe::run(site.agent.setup(), process, &site.root)
}

fn shell(line: &str) -> process::Command {
    let (program, flag) = if cfg!(windows) {
        ("powershell", "-Command")
    } else {
        ("/bin/sh", "-c")
    };
    let mut process = process::Command::new(program);
    process.args([flag, line]);
    process
}
