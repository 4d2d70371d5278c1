//! The two names of a scanned file or directory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::agent::layout::{self, Role};
pub use crate::files::canonical;

#[derive(Clone)]
pub struct ScanPath {
    /// As the user would type it. An archive's name has a `!` after it, before its members.
    pub shown: PathBuf,
    /// Its own name, in its canonical directory.
    pub absolute: PathBuf,
}

impl ScanPath {
    /// A path from the command line. It is followed if it is a link.
    pub fn named(path: &Path, current_dir: &Path) -> io::Result<Self> {
        let whole = current_dir.join(path);
        let metadata = fs::metadata(&whole)?;
        let absolute = match (whole.parent(), whole.file_name()) {
            _ if metadata.is_dir() => canonical(&whole)?,
            (Some(parent), Some(name)) if metadata.is_file() => canonical(parent)?.join(name),
            _ => {
                let hint = "not a regular file; pipe it into `fencepost scan -`";
                return Err(io::Error::other(hint));
            }
        };
        let shown = whole.strip_prefix(current_dir).unwrap_or(path);
        let shown = shown.components().collect();
        Ok(Self { shown, absolute })
    }

    /// The name of a text that is no file.
    pub fn unplaced(name: &str) -> Self {
        Self {
            shown: name.into(),
            absolute: name.into(),
        }
    }

    pub fn name(&self) -> String {
        display(&self.shown)
    }

    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        Self {
            shown: self.shown.join(&name),
            absolute: self.absolute.join(&name),
        }
    }

    pub fn member(&self, name: &str) -> Self {
        let mut archive = self.clone();
        archive.shown.as_mut_os_string().push("!");
        archive.join(name)
    }

    /// Behind a link to a directory, only the shown name is the one that an agent goes by.
    pub fn role(&self) -> Option<Role> {
        let is_linked = !self.absolute.ends_with(&self.shown);
        let by_link = || is_linked.then(|| layout::role(&self.shown))?;
        layout::role(&self.absolute).or_else(by_link)
    }

    /// Whether an agent loads it, or files in it, unasked.
    pub fn is_loaded(&self) -> bool {
        self.role().is_some()
            || layout::leads_to_loaded_files(&self.shown)
            || layout::leads_to_loaded_files(&self.absolute)
    }
}

/// With `/` between names on every platform.
pub fn display(path: &Path) -> String {
    match &*path.to_string_lossy() {
        "" => ".".to_owned(),
        name => name.replace(std::path::MAIN_SEPARATOR, "/"),
    }
}
