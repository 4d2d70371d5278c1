//! Why an agent would not run a hook that is in its file.

mod claude;
mod codex;
mod gemini;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Site, read_settings};
use crate::agent::settings::{CLAUDE, CODEX, COPILOT, DISABLE_ALL_HOOKS, GEMINI, Switch};

/// Reasons why the agent will not run the hook to effect, each with its remedy.
pub fn faults(site: &Site) -> Vec<String> {
    let mut faults = match site.setup.name {
        name if name == CLAUDE.name => claude::faults(site),
        name if name == CODEX.name => codex::faults(site),
        name if name == COPILOT.name => copilot(site),
        name if name == GEMINI.name => gemini::faults(site),
        _ => Vec::new(),
    };
    let set = (site.setup.off_variables.iter())
        .filter(|name| is_on(&std::env::var(name).unwrap_or_default()));
    faults.extend(
        set.map(|name| format!("{name} in the environment switches the hook off; unset it")),
    );
    faults
}

/// Further files from which the agent loads hooks.
pub fn other_files(site: &Site) -> Vec<PathBuf> {
    match site.setup.name == CLAUDE.name {
        true => claude::other_files(site),
        false => Vec::new(),
    }
}

/// An error if the installed client would reject the file that `install` writes.
pub fn ensure_accepted(site: &Site) -> Result<()> {
    match site.setup.name == CLAUDE.name {
        true => claude::ensure_accepted(),
        false => Ok(()),
    }
}

/// Copilot CLI obeys a project's settings for Claude Code too.
fn copilot(site: &Site) -> Vec<String> {
    let switches = site.setup.switches.iter().chain([&DISABLE_ALL_HOOKS]);
    let in_project = switches.map(|switch| {
        let directory = site.root.join(switch.directory);
        Vec::from_iter(switch.files.iter().map(|name| directory.join(name)))
    });
    let in_project = in_project.filter(|_| site.project_file().is_some());
    let own = ["config.json", "settings.json"].map(|name| site.user_dir.join(name));
    let layers = [own.into()].into_iter().chain(in_project);
    layers
        .filter_map(|files: Vec<_>| thrown(&DISABLE_ALL_HOOKS, &files))
        .collect()
}

fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str())
}

fn value_in(file: &Path, key: &str) -> Option<Value> {
    let pointer = format!("/{}", key.replace('.', "/"));
    Some(read_settings(file).pointer_mut(&pointer)?.take())
}

/// What is wrong, if the last of `layers` that sets the key throws the switch.
fn thrown(switch: &Switch, layers: &[PathBuf]) -> Option<String> {
    let mut values =
        (layers.iter().rev()).filter_map(|file| Some((value_in(file, switch.key)?, file)));
    let (_, file) = values.next().filter(|(value, _)| (switch.is_off)(value))?;
    Some(switched_off(switch.key, file))
}

fn switched_off(key: &str, file: &Path) -> String {
    format!(
        "`{key}` in {} can switch the hook off; remove it",
        file.display()
    )
}
