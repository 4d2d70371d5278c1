//! Putting the hook into an agent's settings, taking it out, and checking it.
//!
//! Each agent describes itself with a [`Setup`]. Nothing here knows any one agent.

mod command;
pub mod doctor;
mod empties;
mod hooks_file;
mod plugin;
mod probe;
mod switch;
mod tree;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow};
use serde_json::Value;

use crate::agent::Agent;
use crate::{dirs, files};
pub use command::Command;
use empties::Empties;
pub use hooks_file::{Entry, HooksFile};
pub use switch::Switch;

const MAX_FILE_BYTES: u64 = 8 << 20;

/// How one agent is told to call the hook.
pub struct Setup {
    /// The agent's name in a sentence.
    pub title: &'static str,
    /// The agent's own command, by which `install` notices it.
    pub program: &'static str,
    /// The directory of the user's settings, given their home.
    pub user_dir: fn(&Path) -> PathBuf,
    /// The directory of a project's settings, from its root.
    pub project_dir: &'static str,
    /// The file in either directory that holds the hook.
    pub file: &'static str,
    /// Whether the agent still reads that file when it holds comments.
    pub comments: bool,
    pub form: Form,
    /// What decides whether the hook runs, and so is not for an agent to change unasked: a file's
    /// name, or `DIRECTORY/NAME`, which counts in `user_dir` too.
    pub guarded: &'static [&'static str],
    /// What a repository can set against the hook.
    pub switches: &'static [Switch],
    /// What the user has to do before the hook runs.
    pub next_step: &'static str,
    /// The agent's event after a tool has returned `text`, for `doctor` to send.
    pub sample: fn(text: &str, cwd: &str) -> Value,
    /// What `doctor` should know beyond the two files, such as a setting that turns hooks off.
    pub inspect: fn(&Site) -> Inspection,
}

/// What an entry in the agent's file looks like.
#[derive(Clone, Copy)]
pub enum Form {
    /// `{"hooks": {EVENT: [{"hooks": [{"type", "command", "args"}]}]}}`: no shell.
    Exec(Events),
    /// The same nesting, with one `command` line for a shell.
    Shell(Events),
    /// `{"version": 1, "hooks": {EVENT: [{"type", "command"}]}}`, for a shell.
    Flat(Events),
    /// A whole file of ours: this source, with the program's path filled in.
    Plugin(&'static str),
}

/// The events that the hook needs. It takes no matcher: the latch must see every call, and a tool
/// that we do not know is scanned too.
pub type Events = &'static [&'static str];

impl Form {
    fn events(self) -> Events {
        match self {
            Self::Exec(events) | Self::Shell(events) | Self::Flat(events) => events,
            Self::Plugin(_) => &[],
        }
    }
}

#[derive(Default)]
pub struct Inspection {
    /// Reasons why the agent will not run the hook, each with its remedy.
    pub faults: Vec<String>,
    /// Further files from which the agent loads hooks.
    pub files: Vec<PathBuf>,
}

/// One agent's settings, for this user and the current project.
pub struct Site {
    pub agent: &'static dyn Agent,
    pub user_dir: PathBuf,
    pub project_dir: PathBuf,
    /// The nearest directory with the agent's settings or a repository, or else the current one.
    pub root: PathBuf,
}

impl Site {
    pub fn of(agent: &'static dyn Agent) -> Result<Self> {
        let setup = agent.setup();
        let home = dirs::home()?;
        let cwd = env::current_dir().context("cannot find the current directory")?;
        let root = (cwd.ancestors())
            .take_while(|directory| !same_file(directory, &home))
            .find(|directory| {
                [setup.project_dir, ".git"]
                    .iter()
                    .any(|mark| directory.join(mark).exists())
            })
            .unwrap_or(&cwd);
        Ok(Self {
            agent,
            user_dir: (setup.user_dir)(&home),
            project_dir: root.join(setup.project_dir),
            root: root.to_owned(),
        })
    }

    pub fn user_file(&self) -> PathBuf {
        self.user_dir.join(self.agent.setup().file)
    }

    /// `None` in the home directory, where the project's file would be the user's.
    pub fn project_file(&self) -> Option<PathBuf> {
        let is_home = dirs::home().is_ok_and(|home| same_file(&home, &self.root));
        (!is_home).then(|| self.project_dir.join(self.agent.setup().file))
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [self.user_file()].into_iter().chain(self.project_file())
    }

    pub fn has_hook_in(&self, file: &Path) -> bool {
        let removal = Change::plan(self.agent.setup(), file, None);
        removal.is_ok_and(|change| change.after != change.before)
    }

    /// Whether the user seems to have this agent.
    pub fn has_agent(&self) -> bool {
        self.user_dir.is_dir() || which::which(self.agent.setup().program).is_ok()
    }
}

/// A file's text before and after an edit. `None` is no file.
pub struct Change {
    path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    empties: Empties,
}

impl Change {
    /// Plans that `path` run `command`, or with `None`, that it no longer run the hook.
    pub fn plan(setup: &Setup, path: &Path, command: Option<&Command>) -> Result<Self> {
        let plan = || {
            let before = read(path)?;
            let mut empties = empties::recall(path);
            let after = match setup.form {
                Form::Plugin(source) => plugin::edit(source, before.as_deref(), command)?,
                _ => hooks_file::edit(setup, before.as_deref(), command, &mut empties)?,
            };
            let path = path.to_owned();
            anyhow::Ok(Self {
                path,
                before,
                after,
                empties,
            })
        };
        plan().map_err(|error| anyhow!("{} was left as it is: {error:#}", path.display()))
    }

    pub fn apply(&self) -> Result<()> {
        let result = match &self.after {
            Some(text) => files::write_atomic(&self.path, text.as_bytes()),
            // The link is the user's, and so it needs a target. Only JSON is ever linked to.
            None if self.path.is_symlink() && self.path.extension() == Some("json".as_ref()) => {
                files::write_atomic(&self.path, b"{}\n")
            }
            None => fs::remove_file(&self.path),
        };
        result.with_context(|| format!("cannot write {}", self.path.display()))?;
        let _ = empties::remember(&self.path, &self.empties);
        Ok(())
    }
}

/// The directory that an environment variable names, or else `default`.
pub fn dir_from(variable: &str, default: PathBuf) -> PathBuf {
    let named = env::var_os(variable).filter(|value| !value.is_empty());
    named.map_or(default, PathBuf::from)
}

/// A settings file's text, or `None` when there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match files::read(path, MAX_FILE_BYTES) {
        Ok(bytes) => (String::from_utf8(bytes).ok())
            .map(Some)
            .context("it is not UTF-8; save it as UTF-8 and try again"),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// What a JSON or TOML file holds, or `Null` if it is missing or broken.
pub fn read_settings(path: &Path) -> Value {
    let text = read(path).ok().flatten().unwrap_or_default();
    if path.extension() == Some("toml".as_ref()) {
        return toml::from_str(&text).unwrap_or_default();
    }
    let syntax = &crate::config::file::SYNTAX;
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), syntax)
        .unwrap_or_default()
}

pub fn same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}
