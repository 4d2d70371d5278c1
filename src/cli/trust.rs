//! `fencepost trust`: approve a project file that loosens the settings.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::config::{current_dir, path_name, shown};
use super::{Outcome, terminal};
use crate::config::file::{Layer, SettingsFile};
use crate::config::layers::{self, PROJECT_FILE};
use crate::config::trust::{self, Snapshot, Standing};
use crate::report::{note, stdout, warn};

#[derive(clap::Args)]
pub struct Args {
    /// A .fencepost.json or its directory [default: the nearest one from here upward]
    path: Option<PathBuf>,
    /// Withdraw the approval
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let path = locate(args.path)?;
    let name = path_name(&path);
    if args.revoke {
        trust::revoke(&path).with_context(|| format!("cannot withdraw the approval of {name}"))?;
        note(format_args!("{name} is now untrusted."));
        return Ok(Outcome::Success);
    }
    let file = SettingsFile::read(&path, Layer::Project)?
        .with_context(|| format!("{name} does not exist"))?;
    let snapshot = Snapshot::of(&file);
    if trust::standing(&file) == Standing::Trusted {
        note(format_args!("{name} is already trusted."));
        return Ok(Outcome::Success);
    }
    describe(&file)?;
    if !terminal::confirm("Trust this file as it is now?")? {
        return Ok(Outcome::Negative);
    }
    snapshot.approve().context("cannot record the approval")?;
    note("Trusted. If it or a file that it names changes, you will be told.");
    Ok(Outcome::Success)
}

fn locate(named: Option<PathBuf>) -> Result<PathBuf> {
    let cwd = current_dir()?;
    match named.map(|path| cwd.join(path)) {
        Some(path) if path.is_dir() => Ok(path.join(PROJECT_FILE)),
        Some(path) => Ok(path),
        None => (cwd
            .ancestors()
            .map(|directory| directory.join(PROJECT_FILE)))
        .find(|path| path.exists())
        .with_context(|| format!("there is no {PROJECT_FILE} in or above {}", cwd.display())),
    }
}

/// Shows the values as they were parsed, since comments and layout can mislead.
fn describe(file: &SettingsFile) -> io::Result<()> {
    let mut stdout = stdout();
    writeln!(stdout, "{} sets:", path_name(&file.path))?;
    for (key, value) in &file.values {
        let note = if layers::tightens(key, value) {
            ""
        } else {
            "  (needs your trust)"
        };
        writeln!(stdout, "  {key} = {}{note}", shown(value))?;
    }
    for named in file.named_files() {
        let note = if named.is_file() {
            ""
        } else {
            ", which is missing"
        };
        writeln!(
            stdout,
            "Your trust also covers {}{note}.",
            path_name(&named)
        )?;
    }
    file.faults.iter().for_each(warn);
    Ok(())
}
