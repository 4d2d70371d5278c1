//! `fencepost config`: read and change settings.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;

use super::{Outcome, rules};
use crate::config::Settings;
use crate::config::edit::{self, Edit};
use crate::config::file::{Layer, strings};
use crate::config::keys::{self, KEYS, Key, Kind};
use crate::config::layers::{self, Layers};
use crate::display;
use crate::report::{note, stdout, warn};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fencepost config set --user security.injection_blocking true
  fencepost config add --user trusted.packages '@acme/*'     # ask no more about these
  fencepost config add --user trusted.hosts acme.example
  fencepost config list")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Use your own settings file, which holds in every project
    #[arg(long, global = true)]
    user: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the value that is in force here
    Get {
        /// A key, such as security.injection_blocking
        key: String,
    },
    /// Set a key in the project's .fencepost.json
    Set {
        /// A key, such as security.injection_blocking
        key: String,
        /// The value; several words make a list
        #[arg(required = true, allow_negative_numbers = true)]
        value: Vec<String>,
    },
    /// Add to a list in the project's .fencepost.json, and keep what it holds
    Add {
        /// A key that takes a list, such as trusted.hosts
        key: String,
        /// The new entries
        #[arg(required = true)]
        value: Vec<String>,
    },
    /// Take entries out of a list in the project's .fencepost.json
    Remove {
        /// A key that takes a list, such as trusted.hosts
        key: String,
        /// The entries
        #[arg(required = true)]
        value: Vec<String>,
    },
    /// Remove a key from the project's .fencepost.json
    Unset {
        /// A key, such as security.injection_blocking
        key: String,
    },
    /// Print every key with its value, the file that set it, and its meaning
    List,
}

pub fn run(Args { action, user }: Args) -> Result<Outcome> {
    match action {
        Action::Get { key } => {
            let key = find(&key)?;
            writeln!(stdout(), "{}", shown(&load(user)?.get(key).0))?;
        }
        Action::Set { key, value } => {
            let key = find(&key)?;
            ensure!(
                user || !key.is_user_only(),
                "`{key}` counts only in your own settings file: add --user"
            );
            change(key, Edit::Set(edit::parse_value(key, &value)?), user)?;
        }
        Action::Add { key, value } => change_list(&key, &value, Edit::Add, user)?,
        Action::Remove { key, value } => change_list(&key, &value, Edit::Remove, user)?,
        Action::Unset { key } => change(find(&key)?, Edit::Unset, user)?,
        Action::List => list(&load(user)?)?,
    }
    Ok(Outcome::Success)
}

fn change_list(key: &str, words: &[String], edit: fn(Value) -> Edit, user: bool) -> Result<()> {
    let key = find(key)?;
    ensure!(key.kind.is_list(), "`{key}` is no list: use `config set`");
    change(key, edit(edit::parse_value(key, words)?), user)
}

fn find(name: &str) -> Result<&'static Key> {
    Key::named(name).ok_or_else(|| match Key::resembling(name) {
        Some(key) => anyhow!("unknown key `{name}`; did you mean `{key}`?"),
        None => anyhow!("unknown key `{name}`; `fencepost config list` shows the keys"),
    })
}

pub(super) fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().context("cannot find the current directory")
}

fn load(user: bool) -> Result<Layers> {
    let layers = match user {
        true => Layers::of_user(),
        false => Layers::of_project(&[&current_dir()?]),
    };
    layers.problems.iter().for_each(warn);
    Ok(layers)
}

fn list(layers: &Layers) -> Result<()> {
    let mut stdout = stdout();
    for key in KEYS {
        let (value, file) = layers.get(key);
        let origin = file.map_or("default".into(), |file| path_name(&file.path));
        writeln!(
            stdout,
            "{key} = {}  ({origin})\n    {}",
            shown(&value),
            key.help
        )?;
    }
    Ok(())
}

fn change(key: &Key, mut wanted: Edit, user: bool) -> Result<()> {
    let (path, layer) = match user {
        true => (layers::user_file()?, Layer::User),
        false => (edit::project_file(&current_dir()?), Layer::Project),
    };
    if let Edit::Set(value) | Edit::Add(value) = &mut wanted {
        prepare(key, value, &path)?;
    }
    let value = edit::change(&path, layer, key, wanted)?;
    match &value {
        Some(value) => note(format_args!(
            "Set {key} to {} in {}.",
            shown(value),
            path_name(&path)
        )),
        None => note(format_args!("{key} is now unset in {}.", path_name(&path))),
    }
    if *key == keys::IGNORE && !user && value.is_some() && path.parent() != Some(&current_dir()?) {
        note("Its globs start at that file's directory, not at this one.");
    }
    let layers = load(user && current_dir().is_err())?;
    rules::checked_scanner(&Settings::from(&layers));
    if let (in_force, Some(file)) = layers.get(key)
        && file.path != path
        && value.is_none_or(|value| value != in_force)
    {
        note(format_args!(
            "Here it is {}, which {} sets.",
            shown(&in_force),
            path_name(&file.path)
        ));
    }
    Ok(())
}

/// Checks globs, and makes paths that were typed from here lead to the same place from `file`.
fn prepare(key: &Key, value: &mut Value, file: &Path) -> Result<()> {
    if *key == keys::IGNORE || key.section == keys::TRUSTED_HOSTS.section {
        strings(value).try_for_each(|glob| globset::Glob::new(glob).map(drop))?;
    }
    if matches!(key.kind, Kind::RuleFiles | Kind::BaselineFile) && !value.is_null() {
        let cwd = current_dir()?;
        let from_file = file
            .parent()
            .and_then(|base| cwd.strip_prefix(base).ok())
            .unwrap_or(&cwd);
        let rebased = |name: &str| match name.starts_with("~/") {
            true => name.to_owned(),
            false => display::slashed(&from_file.join(name)),
        };
        *value = match value.as_str() {
            Some(name) => rebased(name).into(),
            None => strings(value).map(rebased).collect(),
        };
    }
    Ok(())
}

/// JSON, but a string by itself has no quotes.
pub(super) fn shown(value: &Value) -> String {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    display::one_line(&text, usize::MAX)
}

pub(super) fn path_name(path: &Path) -> String {
    display::one_line(&path.to_string_lossy(), usize::MAX)
}
