//! Putting the hook into an agent's settings, taking it out, and checking it.
//!
//! `agent::settings` and `agent::servers` describe the files. Only `checks` knows any one agent.

pub mod checks;
mod command;
pub mod doctor;
mod empties;
mod hooks_file;
mod plugin;
mod probe;
pub mod program;
pub mod servers;
mod spans;
mod tree;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use crate::agent::parse_settings;
use crate::agent::servers::Client;
use crate::agent::settings::{Form, Setup};
use crate::{dirs, files};
pub use command::Command;
use empties::Empties;
use hooks_file::{Handler, HooksFile};
use servers::Edit;

const BOM: &str = "\u{feff}";

/// One agent's settings, for this user and the current project.
pub struct Site {
    pub setup: &'static Setup,
    pub user_dir: PathBuf,
    pub project_dir: PathBuf,
    /// The nearest directory with the agent's settings or a repository, or else the current one.
    pub root: PathBuf,
}

impl Site {
    pub fn of(setup: &'static Setup) -> Result<Self> {
        let root = project_root(&[setup.project_dir])?;
        Ok(Self {
            setup,
            user_dir: (setup.user_dir)(&dirs::home()?),
            project_dir: root.join(setup.project_dir),
            root,
        })
    }

    pub fn user_file(&self) -> PathBuf {
        self.user_dir.join(self.setup.file)
    }

    /// `None` in the home directory, where the project's file would be the user's.
    pub fn project_file(&self) -> Option<PathBuf> {
        (!is_home(&self.root)).then(|| self.project_dir.join(self.setup.file))
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [self.user_file()].into_iter().chain(self.project_file())
    }

    pub fn has_hook_in(&self, file: &Path) -> bool {
        let removal = Change::of_hook(self.setup, file, None);
        removal.is_ok_and(|change| change.after != change.before)
    }

    /// Whether the user seems to have this agent.
    pub fn has_agent(&self) -> bool {
        let has_own_directory = self.setup.flag == self.setup.name && self.user_dir.is_dir();
        has_own_directory || which::which_global(self.setup.program).is_ok()
    }
}

/// The nearest directory with one of `marks` or a repository, or else the current one.
fn project_root(marks: &[&str]) -> Result<PathBuf> {
    let cwd = env::current_dir().context("cannot find the current directory")?;
    let is_marked = |directory: &&Path| {
        marks
            .iter()
            .chain(&[".git"])
            .any(|mark| directory.join(mark).exists())
    };
    let root = cwd
        .ancestors()
        .take_while(|directory| !is_home(directory))
        .find(is_marked);
    Ok(root.unwrap_or(&cwd).to_owned())
}

fn is_home(directory: &Path) -> bool {
    dirs::home().is_ok_and(|home| same_file(&home, directory))
}

/// A file's text before and after an edit. `None` is no file.
pub struct Change {
    path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    empties: Empties,
    /// The name under which `empties` is noted.
    note: PathBuf,
}

impl Change {
    /// Plans that `path` run `command`, or with `None`, that it no longer run the hook.
    pub fn of_hook(setup: &Setup, path: &Path, command: Option<&Command>) -> Result<Self> {
        Self::plan(path, path.to_owned(), |text, empties| match setup.form {
            Form::Plugin(source) => plugin::edit(source, text, command),
            _ => hooks_file::edit(setup, text, command, empties),
        })
    }

    /// Plans an edit of the servers in `path`, if it changes any. Their names come with it.
    pub fn of_servers(
        client: &Client,
        path: &Path,
        edit: Edit<'_>,
    ) -> Result<Option<(Self, Vec<String>)>> {
        if !matches!(edit, Edit::Wrap(_)) && !mentions_us(path) {
            return Ok(None);
        }
        let mut names = Vec::new();
        let change = Self::plan(path, path.join("servers"), |text, empties| {
            let edited;
            (edited, names) = servers::edit(client, path, text.unwrap_or_default(), edit, empties)?;
            Ok(Some(edited))
        })?;
        Ok((!names.is_empty()).then_some((change, names)))
    }

    fn plan(
        path: &Path,
        note: PathBuf,
        edit: impl FnOnce(Option<&str>, &mut Empties) -> Result<Option<String>>,
    ) -> Result<Self> {
        let left = |error| anyhow!("{} was left as it is: {error:#}", path.display());
        let (before, mut empties) = (read(path).map_err(left)?, empties::recall(&note));
        let after = edit(before.as_deref(), &mut empties).map_err(left)?;
        let path = path.to_owned();
        Ok(Self {
            path,
            before,
            after,
            empties,
            note,
        })
    }

    pub fn apply(&self) -> Result<()> {
        let result = match &self.after {
            Some(text) => files::write_atomic(&self.path, text.as_bytes()),
            // The link is the user's, and so it needs a target. Only JSON is ever linked to.
            None if is_linked(&self.path) && self.path.extension() == Some("json".as_ref()) => {
                files::write_atomic(&self.path, b"{}\n")
            }
            None => fs::remove_file(&self.path),
        };
        result.with_context(|| format!("cannot write {}", self.path.display()))?;
        let _ = empties::remember(&self.note, &self.empties);
        Ok(())
    }
}

fn is_linked(path: &Path) -> bool {
    path.is_symlink() || files::has_hard_link(path)
}

/// A broken file that cannot hold anything of ours is not our concern.
fn mentions_us(file: &Path) -> bool {
    match files::read(file, files::MAX_INPUT_BYTES) {
        Ok(bytes) => files::decode(&bytes).to_lowercase().contains(program::NAME),
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied && file.exists(),
    }
}

/// A settings file's text, or `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match files::read(path, files::MAX_INPUT_BYTES) {
        Ok(bytes) => (String::from_utf8(bytes).ok())
            .map(Some)
            .context("it is not UTF-8; save it as UTF-8 and try again"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// What a JSON or TOML file holds, or `Null` if it is missing or broken.
pub fn read_settings(path: &Path) -> Value {
    parse_settings(path, &read(path).ok().flatten().unwrap_or_default())
}

pub fn same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
