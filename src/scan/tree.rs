//! The files of one scan, or of one archive, and the skills and plugins that they form.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::file_type::{self, FileType};
use super::path::{ScanPath, canonical};
use crate::agent::layout::Role;
use crate::files;
use crate::report::ComponentKind;

/// Of a file past the size limit, this much tells whether it is a video or the like.
const SNIFFED_BYTES: u64 = 1 << 20;
/// A command's paths start in its project or plugin, which is at most this far above its file.
const MAX_LEVELS_ABOVE: usize = 4;
/// A module is named without its extension.
const IMPLIED_EXTENSIONS: [&str; 3] = ["", ".js", ".py"];

pub struct TreeFile {
    pub path: ScanPath,
    pub role: Option<Role>,
    /// The user asked for this very file.
    pub is_named: bool,
    /// `None` if it is on the disk.
    pub content: Option<Vec<u8>>,
}

impl TreeFile {
    pub fn new(path: ScanPath) -> Self {
        Self {
            role: path.role(),
            path,
            is_named: false,
            content: None,
        }
    }

    pub fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        if let Some(content) = &self.content {
            return Ok(content.into());
        }
        let path = &self.path.absolute;
        let read = files::read(path, files::MAX_INPUT_BYTES).or_else(|error| {
            let mut start = Vec::new();
            if error.kind() == io::ErrorKind::FileTooLarge {
                (File::open(path)?.take(SNIFFED_BYTES)).read_to_end(&mut start)?;
            }
            match file_type::of(&start, path, false) {
                FileType::Binary | FileType::Document | FileType::OtherArchive => Ok(start),
                FileType::Text | FileType::Archive(_) => Err(error),
            }
        });
        read.map(Cow::Owned)
    }
}

#[derive(Default)]
pub struct Tree {
    pub files: Vec<TreeFile>,
    /// The directories of skills and plugins, by their shown paths.
    components: HashMap<PathBuf, ComponentKind>,
    /// The directories in which a script that is called may be read, though the walk left it out.
    pub bounds: Vec<PathBuf>,
    /// What the user's own globs leave out.
    pub exempt: Vec<PathBuf>,
    /// The index of each file, by its absolute path.
    index: OnceLock<HashMap<PathBuf, usize>>,
}

impl Tree {
    pub fn new(files: Vec<TreeFile>) -> Self {
        let mut components = HashMap::new();
        for file in &files {
            let Some(directory) = file.path.shown.parent() else {
                continue;
            };
            if file.role == Some(Role::Skill) {
                components.insert(directory.to_owned(), ComponentKind::Skill);
            } else if file.role == Some(Role::Plugin) {
                let is_nested = directory.to_string_lossy().ends_with("-plugin")
                    && (directory.file_name())
                        .is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
                let top = directory
                    .parent()
                    .filter(|_| is_nested)
                    .unwrap_or(directory);
                (components.entry(top.to_owned())).or_insert(ComponentKind::Plugin);
            }
        }
        Self {
            files,
            components,
            ..Self::default()
        }
    }

    /// The innermost skill or plugin that holds the path.
    pub fn component<'p>(&self, path: &'p ScanPath) -> Option<(&'p Path, ComponentKind)> {
        let mut above = path
            .shown
            .ancestors()
            .take_while(|_| !self.components.is_empty());
        above.find_map(|top| Some((top, *self.components.get(top)?)))
    }

    pub fn is_in_skill(&self, path: &ScanPath) -> bool {
        matches!(self.component(path), Some((_, ComponentKind::Skill)))
    }

    /// The script that `caller` means by a path, and its bytes.
    pub fn script(&self, caller: &ScanPath, called: &Path) -> Option<(ScanPath, Cow<'_, [u8]>)> {
        let index = self.index.get_or_init(|| {
            let paths = self.files.iter().map(|file| file.path.absolute.clone());
            paths.zip(0..).collect()
        });
        let bases = caller.absolute.ancestors().zip(caller.shown.ancestors());
        let mut candidates = bases
            .skip(1)
            .take(MAX_LEVELS_ABOVE)
            .flat_map(|(absolute, shown)| {
                IMPLIED_EXTENSIONS.map(|extension| {
                    let mut called = called.to_owned();
                    called.as_mut_os_string().push(extension);
                    ScanPath {
                        absolute: absolute.join(&called),
                        shown: shown.join(&called),
                    }
                })
            });
        candidates.find_map(|path| {
            if let Some(&position) = index.get(&path.absolute) {
                let file = &self.files[position];
                return Some((file.path.clone(), file.read().ok()?));
            }
            let is_in =
                |tops: &[PathBuf], path: &Path| tops.iter().any(|top| path.starts_with(top));
            let is_allowed = |path: &Path| is_in(&self.bounds, path) && !is_in(&self.exempt, path);
            let real = is_allowed(&path.absolute).then(|| canonical(&path.absolute).ok())??;
            let bytes =
                is_allowed(&real).then(|| files::read(&real, files::MAX_INPUT_BYTES).ok())??;
            Some((path, bytes.into()))
        })
    }
}
