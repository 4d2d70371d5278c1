//! What keeps Claude Code from running the hook: its version, a switch, or an invalid setting.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, process};

use anyhow::{Result, bail};
use serde_json::Value;

use super::{is_on, switched_off, thrown, value_in};
use crate::agent::ClaudeVersion as Version;
use crate::agent::settings::{CLAUDE, DISABLE_ALL_HOOKS, Switch};
use crate::files;
use crate::setup::{Command, HooksFile, Site, command, probe, read_settings};

const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};
const PLUGIN: &str = "fencepost@fencepost";
const TYPES: &str = include_str!("claude-types.txt");
const UPDATE: &str = "update it with `claude update`";

/// `None` when no client on `PATH` tells.
static INSTALLED: LazyLock<Option<Version>> =
    LazyLock::new(|| Version::find(&ask("--version", b"{}")?));

pub fn ensure_accepted() -> Result<()> {
    match *INSTALLED {
        Some(version) if version < Version::KEEPS_SETTINGS => bail!(
            "Claude Code {version} would ignore the whole settings file, permissions included, once \
             the hook is in it, so nothing was written; {UPDATE} (to {} or later)",
            Version::PASSES_ARGS
        ),
        _ => Ok(()),
    }
}

pub fn faults(site: &Site) -> Vec<String> {
    let managed = managed_files(MANAGED.as_ref());
    let layers = layers(site, &managed);
    // The user may set the variables for themselves.
    let shared = Vec::from_iter(site.project_file());
    let in_force = |switch: &Switch| {
        thrown(
            switch,
            if switch.key.starts_with("env.") {
                &shared
            } else {
                &layers
            },
        )
    };
    let mut faults: Vec<_> = CLAUDE.switches.iter().filter_map(in_force).collect();
    faults.extend(only_managed_hooks(&managed));
    // The client takes these from no project's file.
    for file in [site.user_file()].iter().chain(&managed) {
        for key in CLAUDE
            .off_variables
            .iter()
            .map(|name| format!("env.{name}"))
        {
            let value = value_in(file, &key).unwrap_or_default();
            if is_on(value.to_string().trim_matches('"')) {
                faults.push(switched_off(&key, file));
            }
        }
    }
    faults.extend(too_old(site));
    let holds_hook = |file: &&PathBuf| {
        !managed.contains(file) && (site.has_hook_in(file) || enables_plugin(file) == Some(true))
    };
    for file in layers.iter().filter(holds_hook) {
        // Another's file is not shown to the client, which could run what it names.
        let invalid = wrong_type(file).or_else(|| rejected_by_client(file, site));
        faults.extend(invalid.map(|cause| {
            format!(
                "Claude Code ignores all of {} for one invalid setting ({cause}); fix that",
                file.display()
            )
        }));
    }
    faults
}

pub fn other_files(site: &Site) -> Vec<PathBuf> {
    let mut files = layers(site, &managed_files(MANAGED.as_ref()));
    if files.iter().rev().find_map(|file| enables_plugin(file)) == Some(true) {
        let installed = read_settings(&site.user_dir.join("plugins/installed_plugins.json"));
        let directory = installed["plugins"][PLUGIN][0]["installPath"].as_str();
        files.extend(directory.map(|directory| Path::new(directory).join("hooks.json")));
    }
    files.split_off(site.files().count())
}

/// The settings files in force, the weakest first.
fn layers(site: &Site, managed: &[PathBuf]) -> Vec<PathBuf> {
    let local = site.project_dir.join("settings.local.json");
    site.files()
        .chain([local])
        .chain(managed.to_vec())
        .collect()
}

fn managed_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(files::children(&directory.join("managed-settings.d")));
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".json") && !name.starts_with('.')
    });
    files.sort();
    files.insert(0, directory.join("managed-settings.json"));
    files
}

fn only_managed_hooks(managed: &[PathBuf]) -> Option<String> {
    let has_hook = |file: &PathBuf| {
        read_settings(file)["hooks"]
            .to_string()
            .contains("fencepost")
            || enables_plugin(file) == Some(true)
    };
    let switch = Switch {
        key: "allowManagedHooksOnly",
        ..DISABLE_ALL_HOOKS
    };
    thrown(&switch, managed).filter(|_| !managed.iter().any(has_hook))
}

fn enables_plugin(file: &Path) -> Option<bool> {
    read_settings(file)["enabledPlugins"][PLUGIN].as_bool()
}

fn too_old(site: &Site) -> Option<String> {
    let version = (*INSTALLED)?;
    let entries = HooksFile::entries_in(site.setup, &site.user_file());
    let mut commands = entries.iter().filter_map(|entry| Command::of(&entry.value));
    let lack = if version < Version::KEEPS_SETTINGS {
        "ignores the whole settings file that holds the hook, permissions included"
    } else if version < Version::REPLACES_OUTPUT {
        "cannot withhold or fence an output"
    } else if version < Version::PASSES_ARGS
        && commands.any(|it| command::for_sh(&it.program) != it.program)
    {
        "hands fencepost's path to a shell, which cannot run it unquoted"
    } else {
        return None;
    };
    Some(format!("Claude Code {version} {lack}; {UPDATE}"))
}

fn wrong_type(file: &Path) -> Option<String> {
    let settings = read_settings(file);
    TYPES
        .lines()
        .filter(|line| !line.starts_with('#'))
        .find_map(|line| {
            let (wanted, keys) = line.split_once(' ')?;
            let fits = match wanted {
                "string" => Value::is_string,
                "boolean" => Value::is_boolean,
                "number" => Value::is_number,
                "array" => Value::is_array,
                _ => Value::is_object,
            };
            let value = |key: &str| settings.pointer(&format!("/{}", key.replace('.', "/")));
            let key = keys
                .split_whitespace()
                .find(|key| value(key).is_some_and(|value| !fits(value)))?;
            Some(format!("`{key}` is no {wanted}"))
        })
}

/// The installed client knows its own schema best. It also lists what it only skips.
fn rejected_by_client(file: &Path, site: &Site) -> Option<String> {
    (file == site.user_file() && (*INSTALLED)? >= Version::LISTS_INVALID_SETTINGS).then_some(())?;
    let mut settings = read_settings(file);
    // It would apply these, and they could send it to a server.
    settings.as_object_mut()?.remove("env");
    let report = ask("doctor", settings.to_string().as_bytes())?;
    let mut listed = report
        .lines()
        .filter_map(|line| Some(line.split_once("settings.json › ")?.1));
    let is_fatal = |cause: &&str| {
        let message = cause.split_once(": ").unwrap_or_default().1;
        ["Expected ", "Invalid value", "Invalid input", "Number must"]
            .iter()
            .any(|start| message.starts_with(start))
            && !message.contains("ignored")
            && !message.contains("skipped")
    };
    listed.find(is_fatal).map(str::to_owned)
}

/// Runs the client offline, in a scratch directory that has only these settings.
fn ask(argument: &str, settings: &[u8]) -> Option<String> {
    let scratch = tempfile::tempdir().ok()?;
    fs::write(scratch.path().join(CLAUDE.file), settings).ok()?;
    let mut client = process::Command::new(which::which_global(CLAUDE.program).ok()?);
    client.arg(argument).current_dir(scratch.path());
    client
        .env("CLAUDE_CONFIG_DIR", scratch.path())
        .env("npm_config_cache", scratch.path());
    client
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("DISABLE_AUTOUPDATER", "1");
    Some(probe::output(client, b"").ok()?.stdout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drop_in_of_the_managed_settings_counts_in_the_order_of_names() -> std::io::Result<()> {
        let directory = tempfile::tempdir()?;
        let write = |name: &str, text: &str| {
            files::write_atomic(
                &directory.path().join("managed-settings.d").join(name),
                text.as_bytes(),
            )
        };
        let fault = || only_managed_hooks(&managed_files(directory.path()));
        write("20.json", r#"{"allowManagedHooksOnly": true}"#)?;
        write("10.json", r#"{"allowManagedHooksOnly": false}"#)?;
        assert!(fault().is_some_and(|fault| fault.contains("20.json")));
        write("30.json", include_str!("../../../hooks.json"))?;
        assert_eq!(fault(), None);
        Ok(())
    }
}
