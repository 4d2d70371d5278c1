//! Finds the settings files and decides, key by key, which one counts.

use std::cell::OnceCell;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Problem;
use super::file::{Layer, SettingsFile, strings};
use super::keys::{KEYS, Key, Kind};
use super::trust::{self, Standing};
use crate::dirs;

pub const PROJECT_FILE: &str = ".fencepost.json";
pub const PLANNING_FILE: &str = ".planning/config.json";
const VARIABLE: &str = "FENCEPOST_CONFIG";

pub fn user_file() -> io::Result<PathBuf> {
    Ok(dirs::config()?.join("config.json"))
}

/// The system's own comes first, so that no variable can loosen it.
pub fn administrator_files() -> Vec<PathBuf> {
    let system = if cfg!(windows) {
        r"C:\ProgramData"
    } else if cfg!(target_os = "macos") {
        "/Library/Application Support"
    } else {
        "/etc"
    };
    let named = std::env::var_os("XDG_CONFIG_DIRS").unwrap_or_default();
    let named = std::env::split_paths(&named).filter(|directory| directory.is_absolute());
    let directories = [PathBuf::from(system)].into_iter().chain(named);
    directories
        .map(|directory| directory.join(dirs::NAME).join("config.json"))
        .collect()
}

pub fn environment_file() -> Option<PathBuf> {
    let named = std::env::var_os(VARIABLE).filter(|named| !named.is_empty())?;
    Some(std::path::absolute(&named).unwrap_or_else(|_| named.into()))
}

/// The value of every key, and what went wrong on the way.
#[derive(Default)]
pub struct Layers {
    files: Vec<SettingsFile>,
    /// A value and the index of its file. The last entry of a key counts.
    chosen: Vec<(&'static Key, Value, usize)>,
    pub problems: Vec<Problem>,
    /// Some or all of the user's or the administrator's file could not be read.
    pub global_file_is_faulty: bool,
}

impl Layers {
    /// The layers that hold in every project.
    pub fn of_user() -> Self {
        Self::global().within_administrators_limits()
    }

    fn global() -> Self {
        let mut layers = Self::default();
        for path in administrator_files() {
            layers.overlay(&path, Layer::Administrator);
        }
        match user_file() {
            Ok(path) => layers.overlay(&path, Layer::User),
            Err(error) => layers.unusable(Path::new("~/.config/fencepost/config.json"), error),
        }
        layers.global_file_is_faulty = !layers.problems.is_empty();
        layers
    }

    /// All layers, with the project files in and above each of `directories`.
    pub fn of_project(directories: &[&Path]) -> Self {
        Self::on_visit(directories, &[])
    }

    /// The same, with the files that only `visited` leads to. Those can but tighten the result.
    pub fn on_visit(project: &[&Path], visited: &[&Path]) -> Self {
        let directories = [project, visited].concat();
        let mut layers = Self::global();
        let mut own = layers.files.len()..layers.files.len();
        for (index, start) in directories.iter().enumerate() {
            let seen = |directory: &Path| {
                directories[..index]
                    .iter()
                    .any(|d| d.starts_with(directory))
            };
            for directory in start.ancestors().take_while(|directory| !seen(directory)) {
                layers.read(&directory.join(PROJECT_FILE), Layer::Project);
                layers.read(&directory.join(PLANNING_FILE), Layer::Planning);
            }
            if index < project.len() {
                own.end = layers.files.len();
            }
        }
        layers.choose_among_projects(own);
        if let Some(path) = environment_file() {
            layers.overlay(&path, Layer::Environment);
        }
        layers.within_administrators_limits()
    }

    /// Tightens each key that an administrator has set to at least that value.
    fn within_administrators_limits(mut self) -> Self {
        let is_limit =
            |(.., file): &&(_, _, usize)| self.files[*file].layer == Layer::Administrator;
        let limits = Vec::from_iter(self.chosen.iter().filter(is_limit).rev().cloned());
        for (key, limit, file) in limits {
            let (wanted, Some(other)) = self.held(key) else {
                continue;
            };
            if other == file {
                continue;
            }
            let (value, origin) = match key.kind {
                Kind::BaselineFile if wanted.is_null() => continue,
                Kind::BaselineFile => (limit, file),
                _ => self.stricter(key, (limit, file), (wanted.clone(), other)),
            };
            let is_overruled = match key.kind {
                Kind::RuleFiles => false,
                Kind::Exemptions => {
                    strings(&wanted).any(|item| !strings(&value).any(|kept| kept == item))
                }
                _ => value != wanted,
            };
            if is_overruled {
                let (path, administrators) = (&self.files[other].path, &self.files[file].path);
                self.problems
                    .push(Problem::overruled(path, key, administrators));
            }
            self.chosen.push((key, value, origin));
        }
        self
    }

    /// A key's value, and the file that set it unless it is the default.
    pub fn get(&self, key: &Key) -> (Value, Option<&SettingsFile>) {
        let (value, file) = self.held(key);
        (value, file.map(|file| &self.files[file]))
    }

    pub fn is_on(&self, key: &Key) -> bool {
        self.get(key).0 == true
    }

    fn read(&mut self, path: &Path, layer: Layer) {
        match SettingsFile::read(path, layer) {
            Ok(Some(mut file)) => {
                self.problems.append(&mut file.faults);
                self.files.push(file);
            }
            Ok(None) if layer == Layer::Environment => {
                self.unusable(path, format!("{VARIABLE} names it, but it does not exist"));
            }
            Ok(None) => {}
            Err(problem) => self.problems.push(problem),
        }
    }

    fn unusable(&mut self, path: &Path, cause: impl std::fmt::Display) {
        self.problems.push(Problem::unusable(path, None, cause));
    }

    fn overlay(&mut self, path: &Path, layer: Layer) {
        let index = self.files.len();
        self.read(path, layer);
        let values = self.files[index..].iter().flat_map(|file| &file.values);
        self.chosen
            .extend(values.map(|(key, value)| (*key, value.clone(), index)));
    }

    /// Of the project's `own` files and those after them that may set a key, the strictest does.
    fn choose_among_projects(&mut self, own: Range<usize>) {
        // Trust is looked up only for a file that needs it.
        let standings = vec![OnceCell::new(); self.files.len()];
        let mut refused = vec![Vec::new(); self.files.len()];
        for key in KEYS {
            let mut strictest: Option<(Value, usize)> = None;
            for (index, file) in self.files.iter().enumerate().skip(own.start) {
                let Some(value) = file.get(key) else { continue };
                let standing = || *standings[index].get_or_init(|| trust::standing(file));
                if tightens(key, value)
                    || (file.layer == Layer::Project && standing() == Standing::Trusted)
                {
                    // Where the project leaves a key alone, it stands for the value that it inherits.
                    let inherited = || {
                        let (value, file) = (index >= own.end).then(|| self.held(key))?;
                        Some((value, file.unwrap_or(index)))
                    };
                    strictest = Some(match strictest.or_else(inherited) {
                        Some(held) => self.stricter(key, held, (value.clone(), index)),
                        None => (value.clone(), index),
                    });
                } else if file.layer == Layer::Project && *value != self.get(key).0 {
                    refused[index].push(key);
                }
            }
            self.chosen
                .extend(strictest.map(|(value, file)| (key, value, file)));
        }
        for ((file, keys), standing) in self.files.iter().zip(refused).zip(standings) {
            if !keys.is_empty() {
                let changed = standing.get() == Some(&Standing::Changed);
                self.problems
                    .push(Problem::untrusted(&file.path, &keys, changed));
            }
        }
    }

    /// A key's value so far, and the index of its file unless it is the default.
    fn held(&self, key: &Key) -> (Value, Option<usize>) {
        match self.chosen.iter().rfind(|(held, ..)| *held == key) {
            Some((_, value, file)) => (value.clone(), Some(*file)),
            None => (key.kind.default(), None),
        }
    }

    fn stricter(&self, key: &Key, held: (Value, usize), other: (Value, usize)) -> (Value, usize) {
        let resolved = |(value, file): &(Value, usize)| -> Vec<PathBuf> {
            strings(value)
                .map(|name| self.files[*file].resolve(name))
                .collect()
        };
        let value = match key.kind {
            kind if kind.strictness(&other.0) > kind.strictness(&held.0) => return other,
            Kind::Days { .. } if other.0.as_u64() > held.0.as_u64() => return other,
            Kind::Exemptions => strings(&held.0)
                .filter(|item| strings(&other.0).any(|shared| shared == *item))
                .collect(),
            Kind::RuleFiles => {
                let mut paths = resolved(&held);
                paths.extend(
                    resolved(&other)
                        .into_iter()
                        .filter(|path| !resolved(&held).contains(path)),
                );
                paths.iter().map(|path| path.to_string_lossy()).collect()
            }
            Kind::BaselineFile if resolved(&held) != resolved(&other) => Value::Null,
            _ => held.0,
        };
        (value, held.1)
    }
}

/// Whether a file that nobody has approved may set this value.
pub fn tightens(key: &Key, value: &Value) -> bool {
    match key.kind {
        Kind::Switch { .. } | Kind::AutoSwitch => value == true,
        Kind::TaintMode => value == "ask",
        _ => false,
    }
}
