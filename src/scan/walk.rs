//! Finds the files to scan. The tree is untrusted, so nothing that it ships can leave a file out.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use super::git;
use super::path::{ScanPath, canonical};
use super::tree::{Tree, TreeFile};
use crate::report::{ScanReport, SkipReason, warn};
use crate::scanner::{ConfiguredScanner, Globs};

/// Links can multiply the ways into a directory without end.
const MAX_LINKED_DIRECTORIES: usize = 10_000;

pub struct Walk<'a> {
    pub roots: &'a [ScanPath],
    pub scanner: &'a ConfiguredScanner,
    pub excluded: &'a Globs,
    pub asks_git: bool,
}

/// How the walk came to a directory.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Direct,
    /// Git ignores it, so only what an agent loads from it is scanned.
    Ignored,
    /// Through a link in the tree, which can give its files the names that an agent loads.
    Linked,
}

#[derive(Default)]
struct State {
    files: Vec<TreeFile>,
    linked_files: Vec<TreeFile>,
    directories: Vec<(ScanPath, Route)>,
    linked_directories: usize,
    outside_links: Vec<ScanPath>,
    exempt: Vec<PathBuf>,
    report: ScanReport,
    git_ignored: HashSet<PathBuf>,
    git_directories: HashSet<PathBuf>,
}

impl Walk<'_> {
    /// The files to scan, and a report of the rest.
    pub fn run(&self) -> (Tree, ScanReport) {
        let mut state = State::default();
        // A root inside another is walked by itself, so that each path is visited once.
        let mut roots: Vec<_> = self.roots.iter().collect();
        roots.sort_by_key(|root| &root.absolute);
        roots.dedup_by_key(|root| &root.absolute);
        let named: HashSet<_> = roots.iter().map(|root| &*root.absolute).collect();
        for root in roots {
            if let Some(reason) = self.exemption(root) {
                state.exempt.push(root.absolute.clone());
                state.report.skip(root.name(), reason);
            } else if root.absolute.is_dir() {
                self.descend(root, &named, &mut state);
            } else {
                state.files.push(TreeFile {
                    is_named: true,
                    ..TreeFile::new(root.clone())
                });
            }
        }
        let (mut tree, report) = state.finish();
        let directories = self
            .roots
            .iter()
            .filter_map(|root| match root.absolute.is_dir() {
                true => Some(&*root.absolute),
                false => root.absolute.parent(),
            });
        tree.bounds = Vec::from_iter(BTreeSet::from_iter(directories.map(Path::to_owned)));
        (tree, report)
    }

    fn descend(&self, root: &ScanPath, named: &HashSet<&Path>, state: &mut State) {
        state.git_ignored.clear();
        if let Some(top) = git::top_of(&root.absolute) {
            self.ask_git(top, root, state);
        }
        state.directories.push((root.clone(), Route::Direct));
        while let Some((directory, route)) = state.directories.pop() {
            let children = list(&directory).unwrap_or_else(|error| {
                state.report.not_scanned(directory.name(), error);
                Vec::new()
            });
            let is_top = (children.iter()).any(|(child, _)| child.shown.ends_with(".git"));
            if is_top && directory.absolute != root.absolute {
                self.ask_git(&directory.absolute, &directory, state);
            }
            for (child, kind) in children {
                let is_elsewhere = match route {
                    Route::Linked => !child.is_loaded(),
                    Route::Direct | Route::Ignored => named.contains(&*child.absolute),
                };
                if !is_elsewhere && let Some(reason) = self.visit(&child, kind, route, state) {
                    state.report.skip(child.name(), reason);
                }
            }
        }
    }

    fn ask_git(&self, top: &Path, directory: &ScanPath, state: &mut State) {
        if !self.asks_git {
            return;
        }
        match git::ignored(top, &directory.absolute) {
            Ok(ignored) => {
                state.git_ignored.extend(ignored);
                state.git_directories.insert(top.join(".git"));
            }
            Err(error) => warn(format_args!(
                "{}: cannot ask git ({error}), so ignored files are scanned too",
                directory.name()
            )),
        }
    }

    /// Queues the path, or says why not.
    fn visit(
        &self,
        path: &ScanPath,
        kind: FileType,
        mut route: Route,
        state: &mut State,
    ) -> Option<SkipReason> {
        if route == Route::Direct && state.git_ignored.contains(&path.absolute) {
            route = Route::Ignored;
        }
        if let Some(reason) = self.exemption(path) {
            state.exempt.push(path.absolute.clone());
            return Some(reason);
        } else if route == Route::Ignored && !path.is_loaded() {
            return Some(SkipReason::GitIgnored);
        } else if kind.is_file() && route == Route::Linked {
            state.linked_files.push(TreeFile::new(path.clone()));
        } else if kind.is_file() {
            state.files.push(TreeFile::new(path.clone()));
        } else if kind.is_symlink() {
            return self.follow(path, state);
        } else if !kind.is_dir() {
            return Some(SkipReason::Special);
        } else if state.git_directories.contains(&path.absolute) {
            return Some(SkipReason::GitDirectory);
        } else if route == Route::Linked {
            state.enter_linked(path.clone());
        } else {
            state.directories.push((path.clone(), route));
        }
        None
    }

    /// A link out of the tree could put a private file into the report, so it is not followed.
    fn follow(&self, link: &ScanPath, state: &mut State) -> Option<SkipReason> {
        let target = canonical(&link.absolute).ok();
        // An absolute one, such as `/proc/self/cwd/…`, may well resolve for an agent.
        if target.is_none() && !fs::read_link(&link.absolute).is_ok_and(|to| to.has_root()) {
            return Some(SkipReason::BrokenLink);
        }
        let is_inside =
            |target: &PathBuf| (self.roots.iter()).any(|root| target.starts_with(&root.absolute));
        let Some(target) = target.filter(is_inside) else {
            state.outside_links.push(link.clone());
            return Some(SkipReason::OutsideLink);
        };
        if target.is_file() {
            state.files.push(TreeFile::new(link.clone()));
            return None;
        }
        if !target.is_dir() {
            return Some(SkipReason::Special);
        }
        if link.is_loaded() {
            state.enter_linked(ScanPath {
                shown: link.shown.clone(),
                absolute: target,
            });
        }
        Some(SkipReason::DirectoryLink)
    }

    /// What the caller and the trusted settings leave out.
    fn exemption(&self, path: &ScanPath) -> Option<SkipReason> {
        let path = path.absolute.to_string_lossy();
        if self.excluded.matches(&path) {
            return Some(SkipReason::Excluded);
        }
        let is_ignored = self.scanner.ignores(&path);
        is_ignored.then_some(SkipReason::ScanIgnore)
    }
}

impl State {
    fn enter_linked(&mut self, directory: ScanPath) {
        self.linked_directories += 1;
        if self.linked_directories < MAX_LINKED_DIRECTORIES {
            self.directories.push((directory, Route::Linked));
        } else if self.linked_directories == MAX_LINKED_DIRECTORIES {
            let cause = "links lead in a circle, or to too many directories";
            self.report.not_scanned(directory.name(), cause);
        }
    }

    fn finish(mut self) -> (Tree, ScanReport) {
        if !self.linked_files.is_empty() {
            // A second name for a file matters only if it gives the file another role.
            let identity = |file: &TreeFile| (file.path.absolute.clone(), file.role);
            let mut seen: HashSet<_> = self.files.iter().map(identity).collect();
            self.linked_files.retain(|file| seen.insert(identity(file)));
            self.files.append(&mut self.linked_files);
        }
        let mut tree = Tree::new(self.files);
        tree.exempt = self.exempt;
        for link in self.outside_links {
            if link.is_loaded() || tree.is_in_skill(&link) {
                let cause = "an agent follows this link out of the tree; name it to scan it";
                self.report.not_scanned(link.name(), cause);
            }
        }
        (tree, self.report)
    }
}

fn list(directory: &ScanPath) -> io::Result<Vec<(ScanPath, FileType)>> {
    let child = |child: fs::DirEntry| Ok((directory.join(child.file_name()), child.file_type()?));
    let children = fs::read_dir(&directory.absolute)?;
    children.map(|read| read.and_then(child)).collect()
}
