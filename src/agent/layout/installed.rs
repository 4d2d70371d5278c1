//! Where the agents on this machine keep what they load.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use super::{ROWS, Row, ends_with, fits, names};

/// Directories of the home that a variable can move.
const MOVABLE: [(&str, &str); 4] = [
    (".claude", "CLAUDE_CONFIG_DIR"),
    (".codex", "CODEX_HOME"),
    (".copilot", "COPILOT_HOME"),
    (".config", "XDG_CONFIG_HOME"),
];

/// The usual name of each directory that is moved, and where it is.
pub(super) static MOVED: LazyLock<Vec<(&str, PathBuf)>> = LazyLock::new(|| {
    let place = |variable| env::var_os(variable).map(PathBuf::from);
    let moved = MOVABLE.into_iter();
    let moved = moved.filter_map(|(usual, variable)| Some((usual, place(variable)?)));
    moved.filter(|(_, real)| real.is_absolute()).collect()
});

/// The files and directories that any agent loads from the user's home. A skill that is installed as
/// a link is named by itself, so that a scan follows it.
pub fn installed(home: &Path) -> Vec<PathBuf> {
    let rows = ROWS.iter().filter(|row| row.kind == "installed");
    let mut paths: Vec<_> = rows.flat_map(|row| expand(row, home)).collect();
    paths.extend(
        extensions(home, None)
            .into_iter()
            .filter(|path| path.is_symlink()),
    );
    // Claude Code keeps this file beside its directory, or in it when that is moved.
    let moved = MOVED.iter().filter(|(usual, _)| *usual == ".claude");
    paths.extend(moved.map(|(_, real)| real.join(".claude.json")));
    paths.retain(|path| path.exists());
    paths
}

/// The skills and plugins that one agent has installed, or any agent. A plugin's path may hold
/// several versions.
pub fn extensions(home: &Path, agent: Option<&str>) -> Vec<PathBuf> {
    let is_loaded = |row: &&Row| agent.is_none_or(|agent| [agent, "any"].contains(&row.agent));
    let rows = ROWS.iter().filter(|row| row.kind == "extensions");
    let directories = rows.filter(is_loaded).flat_map(|row| expand(row, home));
    let mut paths: Vec<_> = directories.flat_map(|top| children(&top, "*")).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    paths
}

/// Whether this is one of the settings files in the user's home, and not a project's or a plugin's.
pub fn is_users_own(file: &Path, home: &Path) -> bool {
    let is_moved = MOVED.iter().any(|(_, real)| file.starts_with(real));
    let names = names(
        file.strip_prefix(home)
            .ok()
            .filter(|_| !is_moved)
            .unwrap_or(file),
    );
    let mut rows = ROWS.iter().filter(|row| row.kind == "installed");
    rows.any(|row| row.names.len() == names.len() && ends_with(&names, &row.names))
}

fn expand(row: &Row, home: &Path) -> Vec<PathBuf> {
    let moved = MOVED.iter().find(|(usual, _)| *usual == row.names[0]);
    let top = moved.map_or_else(|| home.join(row.names[0]), |(_, real)| real.clone());
    row.names[1..].iter().fold(vec![top], |paths, name| {
        let below = paths.iter().flat_map(|path| match name.contains('*') {
            true => children(path, name),
            false => vec![path.join(name)],
        });
        below.collect()
    })
}

fn children(directory: &Path, glob: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(directory).into_iter().flatten().flatten();
    let fitting = all.filter(|child| fits(child.file_name().as_encoded_bytes(), glob));
    fitting.map(|child| child.path()).collect()
}
