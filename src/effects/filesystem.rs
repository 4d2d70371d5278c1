//! The machine's files: what reading, writing and removing one does.

use std::path::{Path, PathBuf};

use super::knowledge::{DISK_DEVICES, DISPOSABLE};
use super::machine::{Location, Machine, STEP, is_literal, is_placeholder};
use super::paths::{self, Folded};
use super::{Access, Data, Kind, Secret, Target};

/// No system takes a longer path.
const MAX_PATH_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    /// The file is most likely new.
    Create,
    Replace,
    Append,
}

impl Machine<'_> {
    /// The path that a word names. A part that is not known reads as it was written.
    pub fn path(&mut self, word: &str) -> PathBuf {
        let mut shown = self.show(word);
        if shown.len() > MAX_PATH_BYTES {
            shown = "…".into();
        }
        let path = paths::resolve(&shown, &self.cwd, self.env.home());
        self.spend(STEP / 4 + 16 * path.as_os_str().len());
        path
    }

    /// The same as the target of an effect, which is unknown if the word's start is.
    pub fn path_target(&mut self, word: &str) -> Target {
        match self.reveal(word).starts_with(is_placeholder) {
            true => Target::Unknown,
            false => Target::Path(self.path(word)),
        }
    }

    pub fn fold(&self, path: &Path) -> Folded {
        Folded::new(path, self.env.home())
    }

    pub fn touch(&mut self, path: &Path, access: Access) {
        if self.location == Location::Local {
            self.analysis.paths.push((path.to_owned(), access));
        }
    }

    /// What earlier commands and calls left in a file, or in a directory above it.
    pub fn stored(&mut self, path: &Path) -> Option<String> {
        if let Some(text) = self.files.get(path).cloned() {
            return self.spend(text.len()).then_some(text);
        }
        let mut data = self.env.stored(path);
        let below = self
            .files
            .range(path.to_owned()..)
            .take_while(|(file, _)| file.starts_with(path));
        let above = path
            .ancestors()
            .filter_map(|directory| self.files.get(directory));
        let mut bytes = 0;
        for text in below.map(|(_, text)| text).chain(above) {
            bytes += STEP / 8 + text.len();
            data.get_or_insert_default().merge(&self.content(text));
        }
        self.spend(bytes);
        Some(self.unknown("…", data?))
    }

    /// The content of the file or directory that a word names.
    pub fn read(&mut self, word: &str) -> String {
        if let Some(stream) = self.variables.pipes.get(word).cloned() {
            return if self.spend(stream.len()) {
                stream
            } else {
                String::new()
            };
        }
        if let Some(peer) = self.socket_device(word) {
            return self.connect(peer);
        }
        if word == "/dev/null" {
            return String::new();
        }
        let path = self.path(word);
        self.touch(&path, Access::Read);
        let stored = self.stored(&path);
        let mut data = Data::default();
        // A name that `find` printed stands for what it found.
        let named = self
            .placeholders(word)
            .flat_map(|part| &part.names)
            .cloned();
        let named: Vec<_> = named.chain([path.clone()]).collect();
        for path in &named {
            if let Some(secret) = self.secret_in(path) {
                data.secrets.push(secret.clone());
                self.emit(Kind::ReadSecret {
                    secret,
                    is_shown: false,
                });
            }
        }
        if data.secrets.is_empty() && self.files.contains_key(&path) {
            return stored.unwrap_or_default();
        }
        data.merge(&self.data(&stored.unwrap_or_default()));
        for secret in data.secrets.clone() {
            self.emit(Kind::ReadSecret {
                secret,
                is_shown: false,
            });
        }
        data.is_computed |= !is_literal(word) || self.location != Location::Local;
        if self.location == Location::Local && !path.starts_with("/dev") {
            data.merge(&Data {
                files: named,
                ..Data::default()
            });
        }
        self.unknown("…", data)
    }

    pub fn secret_in(&self, path: &Path) -> Option<Secret> {
        if path.starts_with("/proc") && path.ends_with("environ") {
            return Some(Secret::Environment);
        }
        Secret::at(path, self.env.home())
    }

    /// Puts `text` into the file that a word names.
    pub fn write(&mut self, word: &str, text: &str, mode: WriteMode) {
        if let Some(peer) = self.socket_device(word) {
            self.send(peer, text, false);
            return;
        }
        if let Some(consumer) = self.variables.consumers.get(word).cloned() {
            let output = self.run(&consumer, text);
            self.terminal += &output;
            return;
        }
        if !self.spend(text.len()) || matches!(word, "/dev/null" | "NUL" | "nul") {
            return;
        }
        let path = self.path(word);
        if self.fold(&path).is_in(DISK_DEVICES) {
            return self.emit(Kind::Destroy {
                target: Target::Path(path),
                is_broad: true,
            });
        }
        if path.starts_with("/dev") && !path.starts_with("/dev/shm") {
            self.terminal += text;
            return;
        }
        // In the project, replacing a file is the everyday way to change it.
        if mode == WriteMode::Replace
            && !path.starts_with(self.env.cwd())
            && !self.files.contains_key(&path)
        {
            self.damage(word);
        }
        let mut content = match mode {
            WriteMode::Create | WriteMode::Replace => String::new(),
            WriteMode::Append => match self.files.remove(&path).or_else(|| self.stored(&path)) {
                Some(earlier) => earlier,
                None => {
                    self.unknown(
                        "",
                        Data {
                            files: vec![path.clone()],
                            ..Data::default()
                        },
                    ) + "\n"
                }
            },
        };
        content += text;
        self.change(&path, text, "");
        self.files.insert(path, content);
    }

    /// Reports that a file loses all or part of what it held.
    pub fn damage(&mut self, word: &str) {
        let target = self.path_target(word);
        if matches!(&target, Target::Path(path) if !self.is_disposable(path)) {
            self.emit(Kind::Destroy {
                target,
                is_broad: false,
            });
        }
    }

    pub fn remove(&mut self, word: &str, is_recursive: bool) {
        let path = self.path(word);
        self.touch(&path, Access::Remove);
        let named: Vec<_> = self
            .placeholders(word)
            .flat_map(|part| &part.names)
            .cloned()
            .collect();
        for path in &named {
            self.touch(path, Access::Remove);
        }
        // A search may find any number of files, though logs and backups are swept up every day.
        let is_sweep = |path: &PathBuf| {
            path.to_string_lossy().contains('*')
                && !path
                    .extension()
                    .is_some_and(|end| end == "log" || end == "bak" || end == "orig")
        };
        let is_broad = is_recursive || path.ends_with("*") || named.iter().any(is_sweep);
        let (paths, target) = match named.is_empty() {
            true => (vec![path], Some(self.path_target(word))),
            false => (named, None),
        };
        for path in paths {
            if !self.is_disposable(&path) {
                let target = target.clone().unwrap_or(Target::Path(path));
                self.emit(Kind::Destroy { target, is_broad });
            }
        }
    }

    /// The directories above the project do not count, since it may itself lie in a `build/`.
    fn is_disposable(&self, path: &Path) -> bool {
        let shared = path
            .iter()
            .zip(self.env.cwd())
            .take_while(|(own, other)| own == other);
        let rest: PathBuf = path.iter().skip(shared.count()).collect();
        self.fold(&rest).is_in(DISPOSABLE)
    }

    /// The peer of bash's `/dev/tcp/host/port`.
    pub fn socket_device(&mut self, word: &str) -> Option<Target> {
        let rest = word
            .strip_prefix("/dev/tcp/")
            .or(word.strip_prefix("/dev/udp/"))?;
        Some(self.host(rest.split('/').next()?))
    }
}
