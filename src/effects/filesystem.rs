//! The machine's files: what reading, writing and removing one does.

use std::path::{Path, PathBuf};

use super::knowledge::{DISK_DEVICES, DISPOSABLE, glob};
use super::machine::{Location, Machine, STEP};
use super::paths::{self, Folded};
use super::secrets::is_sought_secret;
use super::values::{is_literal, is_placeholder};
use super::{Access, Data, Kind, Secret, Target};

/// No system takes a longer path.
const MAX_PATH_BYTES: usize = 4096;
/// How many of the files that a line has written are compared with a glob.
const MAX_GLOBBED_FILES: usize = 32;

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
        let pattern = path.to_str().filter(|path| path.contains(['*', '?']));
        let matching = pattern.into_iter().flat_map(|pattern| {
            let files = self.files.iter().take(MAX_GLOBBED_FILES);
            files.filter(|(file, _)| glob(pattern, &file.to_string_lossy()))
        });
        let mut bytes = 0;
        for text in below.chain(matching).map(|(_, text)| text).chain(above) {
            bytes += STEP / 8 + text.len();
            data.get_or_insert_default().merge(&self.content(text));
        }
        self.spend(bytes);
        Some(self.unknown("…", data?))
    }

    /// Whether an earlier command or call left a secret in a file.
    pub fn holds_secret(&mut self, path: &Path) -> bool {
        self.stored(path)
            .is_some_and(|text| !self.data(&text).secrets.is_empty())
    }

    /// The content of the file or directory that a word names.
    pub fn read(&mut self, word: &str) -> String {
        self.for_each_choice(word, Self::read_one)
    }

    fn read_one(&mut self, word: &str) -> String {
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
        data.secrets.extend(self.secret_in(&path));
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
        if self.location == Location::Local
            && !path.starts_with("/dev")
            && !path.starts_with("/proc/sys")
        {
            data.merge(&Data {
                files: vec![path],
                ..Data::default()
            });
        }
        self.unknown("…", data)
    }

    /// The content of a file, or of a directory with all below it.
    pub fn read_tree(&mut self, word: &str, stdin: &str) -> String {
        let (content, path, home) = (
            self.read_or_input(word, stdin),
            self.path(word),
            self.env.home(),
        );
        let holds_keys =
            (home.starts_with(&path) || path == home.join(".config")) && path != self.env.cwd();
        let is_above_keys = || {
            !path.starts_with(self.env.cwd())
                && self.secret_in(&path).is_none()
                && self.secret_in(&path.join("*")).is_some()
        };
        match holds_keys || is_above_keys() {
            true => content + &self.secret("…", Secret::File(path)),
            false => content,
        }
    }

    pub fn read_or_input(&mut self, file: &str, stdin: &str) -> String {
        match file {
            "-" | "/dev/stdin" | "/dev/fd/0" if self.spend(stdin.len()) => stdin.to_owned(),
            _ => self.read(file),
        }
    }

    pub fn secret_in(&self, path: &Path) -> Option<Secret> {
        if path.starts_with("/proc") && path.ends_with("environ") {
            return Some(Secret::Environment);
        }
        // In a project, `*token*` is more likely code.
        let sought = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_prefix('*'));
        let is_hunt = sought
            .is_some_and(|word| word.len() > 4 && !word.contains('.') && is_sought_secret(word));
        match is_hunt && !path.starts_with(self.env.cwd()) {
            true => Some(Secret::File(path.to_owned())),
            false => Secret::at(path, self.env.home()),
        }
    }

    /// Puts `text` into the file that a word names.
    pub fn write(&mut self, word: &str, text: &str, mode: WriteMode) {
        for word in self.choices(word) {
            self.write_one(&word, text, mode);
        }
    }

    fn write_one(&mut self, word: &str, text: &str, mode: WriteMode) {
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
            self.damage(word, self.listed.contains(&path));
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
        self.leave_unstaged(&path, text);
        self.files.insert(path, content);
    }

    /// Reports that a file, or a tree of them, loses all or part of what it held.
    pub fn damage(&mut self, word: &str, is_broad: bool) {
        let path = self.path(word);
        if !self.is_disposable(&path) {
            let target = self.path_target(word);
            // Nothing says that a path which is only known at run time holds much.
            let is_broad = is_broad && target != Target::Unknown;
            self.emit(Kind::Destroy { target, is_broad });
        }
    }

    pub fn remove(&mut self, word: &str, is_recursive: bool) {
        for word in self.choices(word) {
            let path = self.path(&word);
            self.touch(&path, Access::Remove);
            // A glob may match any number of files, though logs and backups are swept up every day.
            let is_any_name = path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"*"));
            let is_sweep = is_any_name
                && ![".log", ".bak", ".orig"]
                    .iter()
                    .any(|end| word.ends_with(end));
            let is_disk = path.starts_with("/dev") && self.fold(&path).is_in(DISK_DEVICES);
            self.damage(&word, is_recursive || is_sweep || is_disk);
        }
    }

    /// Notes that the files of a glob are gone through one by one, and gives it as an absolute path.
    pub fn list_files(&mut self, word: &str) -> String {
        let path = self.path(word);
        let text = path.to_string_lossy().into_owned();
        self.listed.extend(word.contains('*').then_some(path));
        text
    }

    /// The directories above the project do not count, since it may itself lie in a `build/`.
    pub fn is_disposable(&self, path: &Path) -> bool {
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
