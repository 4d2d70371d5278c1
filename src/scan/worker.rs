//! Scans files, on every core.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use indicatif::ProgressBar;

use super::ScanPath;
use super::archive::{self, Budget, Format};
use super::decoded::Decoded;
use super::file_type::{self, FileType};
use super::tree::{Tree, TreeFile};
use crate::detect::{Finding, LineCounter, Report, Source};
use crate::report::{Excerpt, FlaggedText, LocatedFinding, ScanReport, SkipReason};
use crate::scanner::ConfiguredScanner;
use crate::scanner::switches::{self, SettingsFile};
use crate::state::ledger::{Context, Ledger};
use crate::{files, mask};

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

pub fn scan_tree(job: Job, tree: &Tree, progress: &ProgressBar) -> ScanReport {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = Worker::new(job);
        while let Some(file) = tree.files.get(next.fetch_add(1, Relaxed)) {
            worker.scan_file(tree, file, None);
            progress.inc(1);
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

/// Scans texts that came from the network, each under its name.
pub fn scan_outside_texts(job: Job, texts: &[(String, String)]) -> ScanReport {
    let mut worker = Worker::new(job);
    for (name, text) in texts {
        let path = ScanPath::unplaced(name);
        let decoded = Decoded::new(text.as_bytes());
        let found = worker.find(&decoded.text, Source::Outside);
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
            FileType::Text => self.scan_text(file, &bytes),
            FileType::Archive(format) => {
                // A text can be a valid archive too.
                if file_type::of(&bytes, &file.path.absolute, false) == FileType::Text {
                    self.scan_text(file, &bytes);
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

    fn scan_text(&mut self, file: &TreeFile, bytes: &[u8]) {
        let (name, path) = (file.path.name(), file.path.absolute.to_string_lossy());
        let settings = SettingsFile::at(&file.path.absolute).or(SettingsFile::at(&file.path.shown));
        self.report.scanned += 1;
        let decoded = Decoded::new(bytes);
        let mut found = self.find(&decoded.text, Source::File(&path));
        if let Some(settings) = settings {
            (found.findings).extend(self.switches(&name, &settings, &decoded.text));
        }
        self.keep(&file.path, &decoded, found);

        if let Some(decoded) = decoded.as_utf8() {
            let mut found = self.find(&decoded.text, Source::File(&path));
            // A match that is full of NULs is true UTF-16, and was found above.
            found.findings.retain(|finding| {
                let matched = &decoded.text[finding.span.clone()];
                matched.matches('\0').count() * 4 < matched.len()
            });
            self.keep(&file.path, &decoded, found);
        }
    }

    fn find(&self, text: &str, source: Source) -> Report {
        (self.ledger).scan_as_read(text, None, |view| self.job.scanner.find(view, source))
    }

    fn switches(&mut self, name: &str, file: &SettingsFile, text: &str) -> Vec<Finding> {
        if self.job.scanner.disables(switches::RULE.id) {
            return Vec::new();
        }
        file.check(text).unwrap_or_else(|offset| {
            let line = LineCounter::new(text).line_at(offset);
            let message = format!("a syntax error on line {line} hides whether it turns hooks off");
            self.report.fail(name.to_owned(), message);
            Vec::new()
        })
    }

    /// Puts what was found in one text into the report.
    fn keep(&mut self, path: &ScanPath, decoded: &Decoded, mut found: Report) {
        if found.is_clean() {
            return;
        }
        let (text, count) = (&*decoded.text, found.findings.len());
        match self.job.purpose {
            Purpose::Report => {
                let is_new = |finding: &Finding| {
                    !(self.job.scanner).accepts(finding, text, Some(&path.absolute))
                };
                found.findings.retain(is_new);
                self.ledger.drop_allowed(&mut found, text);
                self.report.accepted += count - found.findings.len();
            }
            Purpose::Baseline => {
                // A baseline cannot hold what was not scanned, so that still needs an allowance.
                let findings = std::mem::take(&mut found.findings);
                self.ledger.drop_allowed(&mut found, text);
                found.findings = findings;
            }
            Purpose::Allow(wanted) => {
                let flagged = || -> FlaggedText { (path.name(), text.to_owned(), found) };
                (self.report.texts).extend(path.absolute.starts_with(wanted).then(flagged));
                return;
            }
        }
        if let Some(limit) = found.incomplete {
            (self.report).fail(path.name(), format!("not fully scanned: {limit}"));
        }
        let ends = found
            .findings
            .iter()
            .flat_map(|f| [f.span.start, f.span.end]);
        let positions = decoded.positions(ends.collect());
        for mut finding in found.findings {
            let masked = |plain: String| mask::passage(&plain, &(0..plain.len())).text;
            finding.decoded = finding.decoded.map(masked);
            self.report.findings.push(LocatedFinding {
                path: path.name(),
                start: positions[&finding.span.start],
                end: positions[&finding.span.end],
                excerpt: Excerpt::new(text, finding.span.clone()),
                finding,
            });
        }
    }
}
