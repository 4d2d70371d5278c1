//! Scans files, on every core.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use indicatif::ProgressBar;

use super::content::{self, Reading};
use super::walk::Entry;
use crate::detect::{Finding, LineCounter};
use crate::files;
use crate::report::{Excerpt, Located, Skip, Survey};
use crate::scanner::ConfiguredScanner;
use crate::scanner::switches::{self, SettingsFile};
use crate::state::ledger::{self, Ledger};

const STDIN_NAME: &str = "<stdin>";

pub fn scan_files(scanner: &ConfiguredScanner, files: &[Entry], progress: &ProgressBar) -> Survey {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = Worker::new(scanner);
        while let Some(file) = files.get(next.fetch_add(1, Relaxed)) {
            worker.scan(file.name(), Some(&file.absolute), read(&file.absolute));
            progress.inc(1);
        }
        worker.survey
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(files.len()))
            .map(|_| scope.spawn(work))
            .collect();
        let mut survey = work();
        for other in others {
            let joined = other.join();
            survey.merge(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        survey
    })
}

pub fn scan_stdin(scanner: &ConfiguredScanner) -> Survey {
    let mut worker = Worker::new(scanner);
    let bytes = files::read_stream(io::stdin().lock(), files::MAX_INPUT_BYTES);
    worker.scan(STDIN_NAME.to_owned(), None, bytes);
    worker.survey
}

/// Of a binary file past the limit, such as a video, its start is enough.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    files::read(path, files::MAX_INPUT_BYTES).or_else(|error| {
        let mut start = Vec::new();
        if error.kind() == io::ErrorKind::FileTooLarge {
            File::open(path)?.take(1 << 20).read_to_end(&mut start)?;
        }
        content::is_binary(&start, path)
            .then_some(start)
            .ok_or(error)
    })
}

struct Worker<'s> {
    scanner: &'s ConfiguredScanner,
    ledger: Ledger,
    survey: Survey,
}

impl<'s> Worker<'s> {
    fn new(scanner: &'s ConfiguredScanner) -> Self {
        Self {
            scanner,
            ledger: Ledger::default(),
            survey: Survey::default(),
        }
    }

    fn scan(&mut self, name: String, path: Option<&Path>, bytes: io::Result<Vec<u8>>) {
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) => return self.survey.fail(name, format!("not scanned: {error}")),
        };
        // A link among the directories leaves the name by which an agent finds it only in `name`.
        let settings =
            path.and_then(|path| SettingsFile::at(path).or(SettingsFile::at(name.as_ref())));
        if settings.is_none() && path.is_some_and(|path| content::is_binary(&bytes, path)) {
            return self.survey.skip(name, Skip::Binary);
        }
        self.survey.scanned += 1;
        let reading = Reading::new(&bytes);
        let mut findings = self.find(&name, path, &reading.text);
        findings.extend(
            settings
                .into_iter()
                .flat_map(|file| self.switches(&name, &file, &reading.text)),
        );
        self.locate(&name, &reading, findings);

        if let Some(reading) = reading.despite_mark() {
            let mut findings = self.find(&name, path, &reading.text);
            // A match that is full of NULs is true UTF-16, and was found above.
            findings.retain(|finding| {
                let matched = &reading.text[finding.span.clone()];
                matched.matches('\0').count() * 4 < matched.len()
            });
            self.locate(&name, &reading, findings);
        }
    }

    fn find(&mut self, name: &str, path: Option<&Path>, text: &str) -> Vec<Finding> {
        let path = path.map(Path::to_string_lossy);
        let scan = |view: &str| self.scanner.scanner().scan(view, path.as_deref());
        let report = self.ledger.scan_as_read(text, None, scan);
        let is_allowed = || self.ledger.allows(ledger::unscanned_fingerprint(text));
        if let Some(limit) = report.incomplete.filter(|_| !is_allowed()) {
            let message = format!("not fully scanned: {limit}");
            self.survey.fail(name.to_owned(), message);
        }
        report.findings
    }

    fn switches(&mut self, name: &str, file: &SettingsFile, text: &str) -> Vec<Finding> {
        if self.scanner.disables(switches::RULE.id) {
            return Vec::new();
        }
        file.check(text).unwrap_or_else(|offset| {
            let line = LineCounter::new(text).line_at(offset);
            let message = format!("a syntax error on line {line} hides whether it turns hooks off");
            self.survey.fail(name.to_owned(), message);
            Vec::new()
        })
    }

    fn locate(&mut self, name: &str, reading: &Reading, findings: Vec<Finding>) {
        let ends = findings.iter().flat_map(|f| [f.span.start, f.span.end]);
        let positions = reading.positions(ends.collect());
        let located = findings.into_iter().map(|finding| Located {
            path: name.to_owned(),
            start: positions[&finding.span.start],
            end: positions[&finding.span.end],
            excerpt: Excerpt::new(&reading.text, finding.span.clone()),
            finding,
        });
        self.survey.findings.extend(located);
    }
}
