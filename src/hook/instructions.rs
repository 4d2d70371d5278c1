//! The files that reach the model with no tool call: those that a prompt names, and those that the
//! agent loads by itself.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::agent::{self, Agent};
use crate::{dirs, files};

/// The most files and directories that one prompt is checked for.
const MAX_PATHS: usize = 10_000;

/// Reads each file once, however many links and imports lead to it.
pub struct Loader<'a> {
    agent: &'a dyn Agent,
    visited: BTreeSet<PathBuf>,
    pub files: Vec<(PathBuf, io::Result<String>)>,
    pub has_media: bool,
}

impl<'a> Loader<'a> {
    pub fn new(agent: &'a dyn Agent) -> Self {
        Self {
            agent,
            visited: BTreeSet::new(),
            files: Vec::new(),
            has_media: false,
        }
    }

    /// The instructions that stand in one directory.
    pub fn add_directory(&mut self, directory: &Path) {
        let instructions = self.agent.instructions();
        let mut absent = "";
        for pattern in instructions.files.iter().chain(instructions.directories) {
            // Patterns share their first part, and most directories lack it.
            let first = pattern.split('/').next().unwrap_or_default();
            if first == absent || !directory.join(first).exists() {
                absent = first;
                continue;
            }
            expand(directory, pattern)
                .into_iter()
                .for_each(|path| self.add_instructions(path));
        }
    }

    /// The instructions that the agent picks up on the way from `cwd` down to a file.
    pub fn add_nested(&mut self, file: &Path, cwd: &Path) {
        let is_below = |directory: &&Path| directory.starts_with(cwd) && *directory != cwd;
        file.ancestors()
            .skip(1)
            .take_while(is_below)
            .for_each(|directory| self.add_directory(directory));
    }

    /// A file with what it imports, or the Markdown files under a directory.
    pub fn add_instructions(&mut self, path: PathBuf) {
        let mut waiting = vec![path];
        while let Some(path) = waiting.pop() {
            if !path.exists() || is_users_own(self.agent, &path) || !self.visit(&path) {
                continue;
            }
            if path.is_dir() {
                let is_markdown = |path: &PathBuf| {
                    path.extension()
                        .is_some_and(|end| end.eq_ignore_ascii_case("md"))
                };
                waiting.extend(children(&path).filter(|path| is_markdown(path) || path.is_dir()));
            } else if let Some(text) = self.read(&path) {
                // An import in a linked file may be meant from either end of the link.
                let ends = [path.canonicalize().unwrap_or_default(), path];
                let imports = agent::mentions(text);
                for base in ends.iter().filter_map(|end| end.parent()) {
                    waiting.extend(
                        imports
                            .iter()
                            .map(|name| resolve(base, name))
                            .filter(|path| path.is_file()),
                    );
                }
            }
        }
    }

    pub fn add_mention(&mut self, path: &Path, cwd: &Path) {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if !path.is_file() || !self.visit(path) {
            return;
        }
        self.read(path);
        let is_media = ["png", "jpg", "jpeg", "gif", "webp", "pdf"]
            .iter()
            .any(|media| extension == *media);
        // The agent goes by the name, and sends such a file as bytes.
        if is_media {
            self.files.pop_if(|(last, _)| last == path);
            self.has_media = true;
        }
        self.add_nested(path, cwd);
    }

    fn visit(&mut self, path: &Path) -> bool {
        if self.visited.len() > MAX_PATHS
            || !path
                .canonicalize()
                .is_ok_and(|real| self.visited.insert(real))
        {
            return false;
        }
        if self.visited.len() > MAX_PATHS {
            let error = format!("the prompt brings in more than the limit of {MAX_PATHS} files");
            self.files
                .push((path.to_owned(), Err(io::Error::other(error))));
            return false;
        }
        true
    }

    fn read(&mut self, path: &Path) -> Option<&str> {
        let text = read_text(path);
        // The agent cannot read those either.
        if text.as_ref().is_err_and(|error| {
            matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::PermissionDenied
            )
        }) {
            return None;
        }
        self.files.push((path.to_owned(), text));
        self.files.last()?.1.as_deref().ok()
    }
}

pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(files::decode(&files::read(path, files::MAX_INPUT_BYTES)?).into_owned())
}

/// A path as a user or a model writes it: absolute, from `base`, or from `~`.
pub fn resolve(base: &Path, written: &str) -> PathBuf {
    let from_home = written
        .strip_prefix("~/")
        .and_then(|rest| Some(dirs::home().ok()?.join(rest)));
    from_home
        .unwrap_or_else(|| base.join(written))
        .components()
        .collect()
}

/// Whether the user keeps this file among their own settings for the agent.
pub fn is_users_own(agent: &dyn Agent, path: &Path) -> bool {
    let (Ok(home), Some(name)) = (dirs::home(), agent.instructions().users_own) else {
        return false;
    };
    let Ok(inside) = path.strip_prefix(home.join(name)) else {
        return false;
    };
    inside.components().all(|part| part != Component::ParentDir)
        && !agent
            .foreign_dirs()
            .iter()
            .any(|foreign| inside.starts_with(foreign))
}

/// The paths that match a pattern with at most one `*`, which stands for a directory.
fn expand(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    match pattern.split_once("/*/") {
        Some((parent, name)) => children(&directory.join(parent))
            .map(|child| child.join(name))
            .collect(),
        None => vec![directory.join(pattern)],
    }
}

fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}
