//! Putting the hook into an agent's settings, taking it out, and checking it.
//!
//! Each agent describes itself with a [`Setup`]. Nothing here knows any one agent.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// How one agent is told to call the hook.
pub struct Setup {
    /// The agent's own command, by which `install` notices it.
    pub program: &'static str,
    /// The directory of the user's settings, given their home.
    pub user_dir: fn(&Path) -> PathBuf,
    /// The directory of a project's settings, from its root.
    pub project_dir: &'static str,
    /// The file in either directory that holds the hook.
    pub file: &'static str,
    pub form: Form,
    /// What the user has to do before the hook runs.
    pub next_step: &'static str,
    /// The agent's event after a tool has returned `text`, for `doctor` to send.
    pub sample: fn(text: &str) -> Value,
    /// What `doctor` should know beyond the two files, such as a setting that turns hooks off.
    pub inspect: fn(&Site) -> Inspection,
}

/// What an entry in the agent's file looks like.
pub enum Form {
    /// `{"hooks": {EVENT: [{"matcher", "hooks": [{"type", "command", "args"}]}]}}`: no shell.
    Exec(&'static [Hook]),
    /// The same nesting, with one `command` line for a shell.
    Shell(&'static [Hook]),
    /// `{"version": 1, "hooks": {EVENT: [{"type", "command"}]}}`, for a shell.
    Flat(&'static [Hook]),
    /// A whole file of ours: this source, with the program's path filled in.
    Plugin(&'static str),
}

/// One event that the hook needs.
pub struct Hook {
    pub event: &'static str,
    /// The tools that it is needed for. `None` is all of them.
    pub matcher: Option<&'static str>,
}

impl Hook {
    pub const fn on(event: &'static str) -> Self {
        Self {
            event,
            matcher: None,
        }
    }
}

/// The two directories in which one agent keeps its settings.
pub struct Site {
    pub user_dir: PathBuf,
    pub project_dir: PathBuf,
}

#[derive(Default)]
pub struct Inspection {
    /// Reasons why the agent will not run the hook, each with its remedy.
    pub faults: Vec<String>,
    /// Further files from which the agent loads hooks on the user's behalf.
    pub files: Vec<PathBuf>,
}

/// The directory that an environment variable names, or else `default`.
pub fn dir_from(variable: &str, default: PathBuf) -> PathBuf {
    let named = std::env::var_os(variable).filter(|value| !value.is_empty());
    named.map_or(default, PathBuf::from)
}
