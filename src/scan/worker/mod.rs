//! Scans files, on every core.

mod text;

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::ScanPath;
use super::archive::{self, Budget, Format};
use super::decoded::Decoded;
use super::file_type::{self, FileType};
use super::tree::{Tree, TreeFile};
use crate::detect::Source;
use crate::files;
use crate::report::{ScanReport, SkipReason};
use crate::scanner::ConfiguredScanner;
use crate::state::ledger::{Context, Ledger};

const STDIN_NAME: &str = "<stdin>";

#[derive(Clone, Copy)]
pub struct Job<'s> {
    pub scanner: &'s ConfiguredScanner,
    /// Allowances that are limited to a project count for this one.
    pub project: &'s Path,
    pub purpose: Purpose<'s>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose<'s> {
    /// Findings that the baseline holds, or that the user allowed, are only counted.
    Report,
    /// Every finding is listed.
    Baseline,
    /// Only the texts at or in this path matter, and they are kept with their findings.
    Allow(&'s Path),
}

/// `progress` is told how many files are done.
pub fn scan_tree(job: Job, tree: &Tree, progress: &(dyn Fn(usize) + Sync)) -> ScanReport {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut worker = Worker::new(job);
        while let Some(file) = tree.files.get(next.fetch_add(1, Relaxed)) {
            worker.scan_file(tree, file, None);
            progress(done.fetch_add(1, Relaxed) + 1);
        }
        worker.report
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(tree.files.len()))
            .map(|_| scope.spawn(work))
            .collect();
        let mut report = work();
        for other in others {
            let joined = other.join();
            report.merge(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        report
    })
}

pub fn scan_stdin(job: Job) -> ScanReport {
    let mut worker = Worker::new(job);
    let path = ScanPath::unplaced(STDIN_NAME);
    match files::read_stream(io::stdin().lock(), files::MAX_INPUT_BYTES) {
        Ok(bytes) => worker.scan_in_memory(vec![in_memory(path, bytes, true)], None),
        Err(error) => worker.report.not_scanned(path.name(), error),
    }
    worker.report
}

/// Scans what an MCP server lists, each under its name.
pub fn scan_outside_texts(job: Job, texts: &[(String, String)]) -> ScanReport {
    let mut worker = Worker::new(job);
    for (name, text) in texts {
        let path = ScanPath::unplaced(name);
        let decoded = Decoded::new(text.as_bytes());
        let found = job.scanner.find(&decoded.text, Source::Server);
        worker.report.scanned += 1;
        worker.keep(&path, &decoded, found);
    }
    worker.report
}

fn in_memory(path: ScanPath, content: Vec<u8>, is_named: bool) -> TreeFile {
    TreeFile {
        is_named,
        content: Some(content),
        ..TreeFile::new(path)
    }
}

struct Worker<'s> {
    job: Job<'s>,
    ledger: Ledger,
    report: ScanReport,
}

impl<'s> Worker<'s> {
    fn new(job: Job<'s>) -> Self {
        Self {
            job,
            ledger: Ledger::new(Context {
                project: job.project.to_owned(),
                ..Context::default()
            }),
            report: ScanReport::default(),
        }
    }

    fn scan_in_memory(&mut self, files: Vec<TreeFile>, mut budget: Option<&mut Budget>) {
        let tree = Tree::new(files);
        for file in &tree.files {
            self.scan_file(&tree, file, budget.as_deref_mut());
        }
    }

    /// `budget` is that of the archive which holds the file.
    fn scan_file(&mut self, tree: &Tree, file: &TreeFile, budget: Option<&mut Budget>) {
        if let Purpose::Allow(wanted) = self.job.purpose
            && file.role.is_none()
            && !wanted.starts_with(&file.path.absolute)
            && !file.path.absolute.starts_with(wanted)
        {
            return;
        }
        let name = file.path.name();
        let bytes = match file.read() {
            Ok(bytes) => bytes,
            Err(error) => return self.report.not_scanned(name, error),
        };
        let is_suspect = file.is_named || tree.is_in_skill(&file.path);
        match file_type::of(&bytes, &file.path.absolute, is_suspect) {
            FileType::Text => self.scan_text(tree, file, &bytes),
            FileType::Archive(format) => {
                // A text can be a valid archive too.
                if file_type::of(&bytes, &file.path.absolute, false) == FileType::Text {
                    self.scan_text(tree, file, &bytes);
                }
                let mut whole = Budget::for_size(bytes.len());
                self.scan_archive(&file.path, format, &bytes, budget.unwrap_or(&mut whole));
            }
            FileType::OtherArchive if is_suspect => {
                let cause = "fencepost cannot open this kind of archive; unpack it first";
                self.report.not_scanned(name, cause);
            }
            FileType::Document if file.is_named => {
                let cause = "fencepost cannot read this kind of document; convert it to text";
                self.report.not_scanned(name, cause);
            }
            _ => self.report.skip(name, SkipReason::Binary),
        }
    }

    fn scan_archive(&mut self, path: &ScanPath, format: Format, bytes: &[u8], budget: &mut Budget) {
        let own_name = path.shown.file_name().unwrap_or_default().to_string_lossy();
        let members = match archive::unpack(format, &own_name, bytes, budget) {
            Ok(members) => members,
            Err(error) => return self.report.not_scanned(path.name(), error),
        };
        let mut files = Vec::new();
        for member in members {
            let path = path.member(&member.name);
            match member.content {
                Some(content) => files.push(in_memory(path, content, false)),
                None if path.is_loaded() => {
                    let cause = "an agent follows this link; unpack the archive to scan it";
                    self.report.not_scanned(path.name(), cause);
                }
                None => self.report.skip(path.name(), SkipReason::Special),
            }
        }
        budget.depth += 1;
        self.scan_in_memory(files, Some(budget));
        budget.depth -= 1;
    }
}
