//! What was found in one file.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use super::{Rule, Snippet, Trigger, code};
use crate::detect::{Finding, Report, Severity};

/// As for the other rules, a flood of matches is not listed whole.
const MAX_FINDINGS_OF_A_KIND: usize = 200;

#[derive(Default)]
pub struct Assessment {
    pub findings: Vec<Finding>,
    pub capabilities: BTreeSet<Capability>,
    /// Paths that may name local scripts which run, and what sets those off. They are relative to
    /// the file's own directory or one above it.
    pub calls: BTreeSet<(PathBuf, Trigger)>,
}

/// Something that harmless skills do too, and that a person may want to know. It holds scanned text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Capability {
    /// A command that runs by itself.
    Runs {
        when: String,
        command: String,
    },
    Host(String),
    /// It runs what it downloads from this host.
    RunsDownload(String),
    Secret(String),
    /// A tool that the agent may use without asking.
    Approves(String),
    /// A start-up file, a scheduler or an agent's settings that it writes to.
    Changes(String),
}

impl Assessment {
    pub fn add(&mut self, rule: Rule, severity: Severity, text: &str, span: Range<usize>) {
        let is_alike = |other: &&Finding| other.rule == rule.id() && other.severity == severity;
        if self.findings.iter().filter(is_alike).count() < MAX_FINDINGS_OF_A_KIND {
            self.insert(Finding::new(rule.id(), severity, text, span));
        }
    }

    /// Of two matches of a rule in one place, the worse or else the first one stays.
    pub fn insert(&mut self, finding: Finding) {
        let span = &finding.span;
        let same = self.findings.iter_mut().find(|other| {
            other.rule == finding.rule && other.span.start < span.end && span.start < other.span.end
        });
        match same {
            Some(other) if other.severity < finding.severity => *other = finding,
            Some(other) => other.decoded = other.decoded.take().or(finding.decoded),
            None => self.findings.push(finding),
        }
    }

    /// Adds a command that runs by itself. `when` names the hook or setting that starts it.
    pub fn add_command(&mut self, text: &str, command: &Snippet, when: &str, trigger: Trigger) {
        self.capabilities.insert(Capability::Runs {
            when: when.to_owned(),
            command: command.code.to_string(),
        });
        self.add_code(text, command, trigger);
    }

    pub fn add_code(&mut self, text: &str, code: &Snippet, trigger: Trigger) {
        code::assess(text, code, trigger, self);
    }

    pub fn add_to(mut self, report: &mut Report, disabled: &[String]) {
        (self.findings).retain(|finding| !disabled.iter().any(|id| *id == finding.rule));
        if !self.findings.is_empty() {
            report.findings.append(&mut self.findings);
            report.findings.sort_by_key(|finding| finding.span.start);
        }
    }
}
