//! The files that reach the model with no tool call: those that a prompt names, and those that the
//! agent loads by itself.

mod commits;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::agent::{self, Agent, Places, Setting};
use crate::dirs;
use crate::files::{self, children};
use commits::Repository;

/// The most paths that are looked at for one event.
const MAX_PATHS: usize = 50_000;
const MEDIA_EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "gif", "webp", "pdf"];

/// Reads each file once, however many links and imports lead to it.
pub struct Loader<'a> {
    agent: &'a dyn Agent,
    visited: BTreeSet<PathBuf>,
    paths: usize,
    bytes: usize,
    is_spent: bool,
    pub files: Vec<(PathBuf, io::Result<String>)>,
    pub has_media: bool,
}

impl<'a> Loader<'a> {
    pub fn new(agent: &'a dyn Agent) -> Self {
        Self {
            agent,
            visited: BTreeSet::new(),
            paths: 0,
            bytes: 0,
            is_spent: false,
            files: Vec::new(),
            has_media: false,
        }
    }

    /// All that every agent of the session starts with. `roots` are the session's directories.
    pub fn add_standing(&mut self, roots: &[&Path], transcript: Option<&str>) {
        let instructions = self.agent.instructions();
        let above: Vec<_> = roots.iter().flat_map(|root| root.ancestors()).collect();
        let named = self.named_in_settings(&above);
        above
            .iter()
            .for_each(|directory| self.add_directory(directory, &named));

        let repository = roots.first().and_then(|root| Repository::around(root));
        if let Some((memory, user_dir)) = instructions.memory.zip(user_dir(self.agent)) {
            let main = repository.as_ref().and_then(Repository::main_work_tree);
            let projects = Vec::from_iter(roots.iter().copied().chain(main));
            let places = Places {
                user_dir: &user_dir,
                projects: &projects,
                transcript: transcript.map(Path::new),
            };
            for directory in memory(&places) {
                self.add_instructions(resolve(&user_dir, &directory.to_string_lossy()));
            }
        }
        if let Some(repository) = repository.filter(|_| instructions.commits > 0) {
            let subjects = repository.subjects(instructions.commits);
            self.files.push((repository.entry, subjects));
        }
    }

    /// The further instruction files that the agent's settings name.
    fn named_in_settings(&self, projects: &[&Path]) -> Vec<String> {
        let settings = self.agent.instructions().named_by.iter();
        let values = |setting| Some(Setting::values(setting, &user_dir(self.agent)?, projects));
        settings.filter_map(values).flatten().collect()
    }

    /// The instructions that stand in one directory.
    fn add_directory(&mut self, directory: &Path, named: &[String]) {
        let instructions = self.agent.instructions();
        let mut absent = "";
        for pattern in instructions.files.iter().chain(instructions.directories) {
            // Patterns share their first part, and most directories lack it.
            let first = pattern.split('/').next().unwrap_or_default();
            if first == absent || !directory.join(first).exists() {
                absent = first;
                continue;
            }
            self.add_matches(directory, pattern);
        }
        // A glob from above the repository would walk the whole disk.
        let is_project = || directory.ancestors().any(|top| top.join(".git").exists());
        for pattern in named {
            if !pattern.starts_with("**") || is_project() {
                self.add_matches(directory, pattern);
            }
        }
    }

    fn add_matches(&mut self, directory: &Path, pattern: &str) {
        let mut budget = MAX_PATHS;
        for path in expand(directory, pattern, &mut budget) {
            self.add_instructions(path);
        }
        if budget == 0 {
            self.paths = MAX_PATHS;
            self.spend(&directory.join(pattern));
        }
    }

    /// The instructions that the agent picks up on the way from `cwd` down to a file.
    pub fn add_nested(&mut self, file: &Path, cwd: &Path) {
        let is_below = |directory: &&Path| directory.starts_with(cwd) && *directory != cwd;
        let mut named = None;
        for directory in file.ancestors().skip(1).take_while(is_below) {
            let named = named.get_or_insert_with(|| {
                let mut named = self.named_in_settings(&[cwd]);
                named.retain(|name| !name.contains(['/', '*']));
                named
            });
            self.add_directory(directory, named);
        }
    }

    /// A file with what it imports, or the Markdown files under a directory.
    pub fn add_instructions(&mut self, path: PathBuf) {
        let mut waiting = vec![path];
        while let Some(path) = waiting.pop() {
            if is_users_own(self.agent, &path) {
                continue;
            }
            let Some(real) = self.visit(&path) else {
                continue;
            };
            let found: Vec<_> = if path.is_dir() {
                children(&path)
                    .filter(|path| has_extension(path, &["md"]) || path.is_dir())
                    .collect()
            } else {
                // An import in a linked file may be meant from either end of the link.
                let bases =
                    BTreeSet::from_iter([path.parent(), real.parent()].into_iter().flatten());
                let imports = agent::mentions(self.read(&path)).take(MAX_PATHS + 1);
                let imports: Vec<_> = imports
                    .flat_map(|name| bases.iter().map(move |base| resolve(base, &name)))
                    .collect();
                imports
                    .into_iter()
                    .filter(|import| self.spend(&path) && import.is_file())
                    .collect()
            };
            waiting.extend(found);
        }
    }

    /// The skill or command of this name, wherever it is installed, and also if it is the user's own.
    /// Gives the paths that may be meant, of which `files` may have held some before.
    pub fn add_skill(&mut self, name: &str, roots: &[&Path]) -> Vec<PathBuf> {
        let paths = agent::skills::find(self.agent, name, roots);
        for path in &paths {
            if self.visit(path).is_some() {
                self.read(path);
            }
        }
        paths
    }

    pub fn add_mention(&mut self, path: &Path, cwd: &Path) {
        if !path.is_file() || self.visit(path).is_none() {
            return;
        }
        // The agent goes by the name, and sends such a file as bytes.
        if has_extension(path, &MEDIA_EXTENSIONS) {
            self.has_media = true;
        } else {
            self.read(path);
        }
        self.add_nested(path, cwd);
    }

    /// The real path, if it exists and is new.
    fn visit(&mut self, path: &Path) -> Option<PathBuf> {
        let real = files::canonical(path).ok().filter(|_| self.spend(path))?;
        self.visited.insert(real.clone()).then_some(real)
    }

    /// Counts one path against the limits. The first past them is reported as not scanned.
    fn spend(&mut self, path: &Path) -> bool {
        self.paths += 1;
        if !self.is_spent && (self.paths > MAX_PATHS || self.bytes as u64 > files::MAX_INPUT_BYTES)
        {
            self.is_spent = true;
            let mebibytes = files::MAX_INPUT_BYTES >> 20;
            let error =
                format!("past the limit of {MAX_PATHS} paths and {mebibytes} MiB for one event");
            self.files
                .push((path.to_owned(), Err(io::Error::other(error))));
        }
        !self.is_spent
    }

    fn read(&mut self, path: &Path) -> &str {
        match read_text(path) {
            // The agent cannot read it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return "",
            text => self.files.push((path.to_owned(), text)),
        }
        let text = self
            .files
            .last()
            .and_then(|(_, text)| text.as_deref().ok())
            .unwrap_or_default();
        self.bytes += text.len();
        text
    }
}

fn has_extension(path: &Path, wanted: &[&str]) -> bool {
    path.extension().is_some_and(|own| {
        wanted
            .iter()
            .any(|extension| own.eq_ignore_ascii_case(extension))
    })
}

pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(files::decode(&files::read(path, files::MAX_INPUT_BYTES)?).into_owned())
}

/// A path as a user or a model writes it: absolute, from `base`, or from `~`.
/// As in the agents, `..` undoes the name before it, even one that does not exist.
pub fn resolve(base: &Path, written: &str) -> PathBuf {
    let from_home = written
        .strip_prefix("~/")
        .and_then(|rest| Some(dirs::home().ok()?.join(rest)));
    files::without_parents(&from_home.unwrap_or_else(|| base.join(written)))
}

/// Whether the user keeps this file among their own settings for the agent.
pub fn is_users_own(agent: &dyn Agent, path: &Path) -> bool {
    let instructions = agent.instructions();
    let (Ok(home), Some(name)) = (dirs::home(), instructions.users_own) else {
        return false;
    };
    let is_inside = |directory: &PathBuf| {
        let is_foreign = |inside: &Path| {
            instructions
                .foreign
                .iter()
                .any(|name| inside.starts_with(name))
        };
        !home.starts_with(directory)
            && path
                .strip_prefix(directory)
                .is_ok_and(|inside| !is_foreign(inside))
    };
    is_inside(&home.join(name)) || user_dir(agent).as_ref().is_some_and(is_inside)
}

fn user_dir(agent: &dyn Agent) -> Option<PathBuf> {
    Some((agent.setup()?.user_dir)(&dirs::home().ok()?))
}

/// The paths that match a pattern. The first `*` in a name stands for any part of it, and `**` for
/// any directories.
fn expand(directory: &Path, pattern: &str, budget: &mut usize) -> Vec<PathBuf> {
    let Some(star) = pattern.find('*') else {
        return vec![resolve(directory, pattern)];
    };
    let (parent, glob) = pattern.split_at(pattern[..star].rfind('/').map_or(0, |slash| slash + 1));
    let (name, rest) = glob.split_once('/').unwrap_or((glob, ""));
    let (start, end) = name.split_once('*').unwrap_or_default();
    let parent = resolve(directory, parent);
    let mut found = match name {
        "**" => expand(&parent, rest, budget),
        _ => Vec::new(),
    };
    for child in children(&parent) {
        let Some(left) = budget.checked_sub(1) else {
            break;
        };
        *budget = left;
        let own = child.file_name().unwrap_or_default().to_string_lossy();
        if name == "**" {
            if !child.is_symlink() && own != "node_modules" && own != ".git" {
                found.extend(expand(&child, glob, budget));
            }
        } else if own.starts_with(start) && own.ends_with(end.trim_start_matches('*')) {
            found.extend(expand(&child, rest, budget));
        }
    }
    found
}
