//! Finds the files to scan. The tree is untrusted, so nothing that it ships can leave a file out.

use std::collections::HashSet;
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use super::git;
use crate::report::{Skip, Survey, warn};
use crate::scanner::{ConfiguredScanner, Globs, switches};

/// A file or directory, by two names.
#[derive(Clone)]
pub struct Entry {
    /// As the user would type it.
    pub shown: PathBuf,
    /// Its own name, in its canonical directory.
    pub absolute: PathBuf,
}

impl Entry {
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

    pub fn name(&self) -> String {
        match &*self.shown.to_string_lossy() {
            "" => ".".to_owned(),
            name => name.replace(std::path::MAIN_SEPARATOR, "/"),
        }
    }

    fn join(&self, name: impl AsRef<Path>) -> Self {
        Self {
            shown: self.shown.join(&name),
            absolute: self.absolute.join(&name),
        }
    }
}

pub struct Walk<'a> {
    pub roots: &'a [Entry],
    pub scanner: &'a ConfiguredScanner,
    pub excluded: &'a Globs,
    pub asks_git: bool,
}

#[derive(Default)]
struct Progress {
    files: Vec<Entry>,
    directories: Vec<Entry>,
    survey: Survey,
    git_ignored: HashSet<PathBuf>,
    git_directories: HashSet<PathBuf>,
}

impl Walk<'_> {
    /// The files to scan, and a survey of the rest.
    pub fn run(&self) -> (Vec<Entry>, Survey) {
        let mut progress = Progress::default();
        // A root inside another is walked by itself, so that each path is visited once.
        let mut roots: Vec<_> = self.roots.iter().collect();
        roots.sort_by_key(|root| &root.absolute);
        roots.dedup_by_key(|root| &root.absolute);
        let named: HashSet<_> = roots.iter().map(|root| &*root.absolute).collect();
        for root in roots {
            if let Some(reason) = self.exemption(root) {
                progress.survey.skip(root.name(), reason);
            } else if root.absolute.is_dir() {
                self.descend(root, &named, &mut progress);
            } else {
                progress.files.push(root.clone());
            }
        }
        (progress.files, progress.survey)
    }

    fn descend(&self, root: &Entry, named: &HashSet<&Path>, progress: &mut Progress) {
        progress.git_ignored.clear();
        if let Some(top) = git::top_of(&root.absolute) {
            self.ask_git(top, root, progress);
        }
        progress.directories.push(root.clone());
        while let Some(directory) = progress.directories.pop() {
            let children = list(&directory).unwrap_or_else(|error| {
                let message = format!("not scanned: {error}");
                progress.survey.fail(directory.name(), message);
                Vec::new()
            });
            let is_top = children
                .iter()
                .any(|(entry, _)| entry.shown.ends_with(".git"));
            if is_top && directory.absolute != root.absolute {
                self.ask_git(&directory.absolute, &directory, progress);
            }
            for (entry, kind) in children {
                if !named.contains(&*entry.absolute)
                    && let Some(reason) = self.visit(&entry, kind, progress)
                {
                    progress.survey.skip(entry.name(), reason);
                }
            }
        }
    }

    fn ask_git(&self, top: &Path, directory: &Entry, progress: &mut Progress) {
        if !self.asks_git {
            return;
        }
        match git::ignored(top, &directory.absolute) {
            Ok(ignored) => {
                progress.git_ignored.extend(ignored);
                progress.git_directories.insert(top.join(".git"));
            }
            Err(error) => warn(format_args!(
                "{}: cannot ask git ({error}), so ignored files are scanned too",
                directory.name()
            )),
        }
    }

    /// Queues the entry, or says why not.
    fn visit(&self, entry: &Entry, kind: FileType, progress: &mut Progress) -> Option<Skip> {
        if let Some(reason) = self.exemption(entry) {
            return Some(reason);
        } else if progress.git_ignored.contains(&entry.absolute) {
            return Some(Skip::GitIgnored);
        } else if kind.is_file() {
            progress.files.push(entry.clone());
        } else if kind.is_symlink() {
            return self.follow(entry, progress);
        } else if !kind.is_dir() {
            return Some(Skip::Special);
        } else if progress.git_directories.contains(&entry.absolute) {
            return Some(Skip::GitDirectory);
        } else {
            progress.directories.push(entry.clone());
        }
        None
    }

    /// A link out of the tree could put a private file into the report, so it is not followed.
    fn follow(&self, link: &Entry, progress: &mut Progress) -> Option<Skip> {
        let Ok(target) = canonical(&link.absolute) else {
            // Such as `/proc/self/cwd/…`, which may well resolve for an agent.
            let is_absolute = fs::read_link(&link.absolute).is_ok_and(|target| target.has_root());
            return Some(if is_absolute {
                Skip::OutsideLink
            } else {
                Skip::BrokenLink
            });
        };
        let holds_target = |root: &Entry| target.starts_with(&root.absolute);
        if !self.roots.iter().any(holds_target) {
            return Some(Skip::OutsideLink);
        }
        if target.is_file() {
            progress.files.push(link.clone());
            return None;
        }
        if !target.is_dir() {
            return Some(Skip::Special);
        }
        // The directory is scanned where it lies, but settings count by the name of the link.
        let name = link.absolute.file_name().unwrap_or_default();
        for file in switches::SettingsFile::all() {
            if name.eq_ignore_ascii_case(file.directory) && target.join(file.name).is_file() {
                let settings = link.join(file.name);
                if let Some(reason) = self.follow(&settings, progress) {
                    progress.survey.skip(settings.name(), reason);
                }
            }
        }
        Some(Skip::DirectoryLink)
    }

    /// What the caller and the trusted settings leave out.
    fn exemption(&self, entry: &Entry) -> Option<Skip> {
        let path = entry.absolute.to_string_lossy();
        if self.excluded.matches(&path) {
            return Some(Skip::Excluded);
        }
        self.scanner.ignores(&path).then_some(Skip::ScanIgnore)
    }
}

/// Without the `\\?\` that Windows puts before a drive, which neither git nor a glob expects.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let plain = real.to_str().and_then(|real| real.strip_prefix(r"\\?\"));
    let plain = plain.map(PathBuf::from).filter(|plain| plain.is_absolute());
    Ok(plain.unwrap_or(real))
}

fn list(directory: &Entry) -> io::Result<Vec<(Entry, FileType)>> {
    let child = |child: fs::DirEntry| Ok((directory.join(child.file_name()), child.file_type()?));
    let children = fs::read_dir(&directory.absolute)?;
    children.map(|read| read.and_then(child)).collect()
}
