//! What commands print: the result of a scan with one renderer per format, and the two streams.

mod capabilities;
mod excerpt;
pub mod json;
pub mod rules;
pub mod sarif;
mod streams;
pub mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::Serialize;

use crate::detect::{Finding, Report, Severity};
use crate::harm::Capability;
pub use excerpt::Excerpt;
pub use streams::{IgnoreClosedPipe, note, stdout, warn};

/// The result of one `scan`. Each list is in the order of its paths.
#[derive(Default)]
pub struct ScanReport {
    pub findings: Vec<LocatedFinding>,
    /// How many more findings the baseline holds, or the user has allowed.
    pub accepted: usize,
    pub scanned: usize,
    pub skipped: Vec<Skipped>,
    /// Why the scan is incomplete.
    pub errors: Vec<ScanError>,
    /// Skills, plugins and settings files, by their paths.
    pub components: BTreeMap<String, Component>,
    /// How many LOW findings the user chose not to see.
    pub hidden: usize,
    /// Kept only for `fencepost allow`.
    pub texts: Vec<FlaggedText>,
}

pub struct Component {
    pub kind: ComponentKind,
    pub capabilities: BTreeSet<Capability>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ComponentKind {
    Skill,
    Plugin,
    Settings,
}

/// A file's name, its text, and what was found in it.
pub type FlaggedText = (String, String, Report);

/// A finding, and its place in a file.
pub struct LocatedFinding {
    pub path: String,
    pub finding: Finding,
    pub start: Position,
    pub end: Position,
    pub excerpt: Excerpt,
}

#[derive(Clone, Copy)]
pub struct Position {
    /// In the file as it is stored, from 0.
    pub byte: usize,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

/// A file, or a whole directory, that was left out on purpose.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: SkipReason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    Binary,
    GitIgnored,
    GitDirectory,
    Excluded,
    ScanIgnore,
    DirectoryLink,
    OutsideLink,
    BrokenLink,
    Special,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ScanError {
    /// `None` when the fault is in the settings, the rules or the baseline.
    pub path: Option<String>,
    pub message: String,
}

impl ScanReport {
    pub fn skip(&mut self, path: String, reason: SkipReason) {
        self.skipped.push(Skipped { path, reason });
    }

    pub fn fail(&mut self, path: String, message: String) {
        let path = Some(path);
        self.errors.push(ScanError { path, message });
    }

    pub fn not_scanned(&mut self, path: String, cause: impl Display) {
        self.fail(path, format!("not scanned: {cause}"));
    }

    pub fn add_component(
        &mut self,
        path: String,
        kind: ComponentKind,
        mut more: BTreeSet<Capability>,
    ) {
        let capabilities = BTreeSet::new();
        let known = (self.components.entry(path)).or_insert(Component { kind, capabilities });
        known.capabilities.append(&mut more);
    }

    pub fn merge(&mut self, mut other: Self) {
        for (path, component) in other.components {
            self.add_component(path, component.kind, component.capabilities);
        }
        self.findings.append(&mut other.findings);
        self.skipped.append(&mut other.skipped);
        self.errors.append(&mut other.errors);
        self.texts.append(&mut other.texts);
        self.accepted += other.accepted;
        self.scanned += other.scanned;
    }

    pub fn sort(&mut self) {
        fn order(found: &LocatedFinding) -> (&str, usize, usize, &str) {
            let LocatedFinding { start, end, .. } = found;
            (&found.path, start.byte, end.byte, &found.finding.rule)
        }
        // A script is judged once for each way in which it is started, and the worst counts.
        let worst_first =
            |a: &LocatedFinding, b: &LocatedFinding| b.finding.severity.cmp(&a.finding.severity);
        self.findings
            .sort_by(|a, b| order(a).cmp(&order(b)).then(worst_first(a, b)));
        self.findings.dedup_by(|a, b| order(a) == order(b));
        self.skipped.sort();
        self.errors.sort();
    }

    pub fn count(&self, severity: Severity) -> usize {
        let severities = self.findings.iter().map(|found| found.finding.severity);
        severities.filter(|&other| other == severity).count()
    }
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
