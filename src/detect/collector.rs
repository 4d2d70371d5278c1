//! Collects the findings of one text: fingerprinted, without repeats, and capped.

use std::borrow::Cow;
use std::ops::Range;

use super::{Finding, Fingerprint, Severity, scorer};

/// Findings kept for one rule at one severity. Weak ones can never crowd out a strong one.
pub const MAX_FINDINGS: usize = 200;

pub struct Collector<'a> {
    text: &'a str,
    disabled: &'a [String],
    groups: Vec<Group>,
    /// The rules and severities for which earlier parts of the text have overflowed.
    closed: Vec<(Cow<'static, str>, Severity)>,
}

struct Group {
    findings: Vec<Finding>,
    /// Matches were dropped, so the last finding stands for all the rest.
    has_overflowed: bool,
}

impl<'a> Collector<'a> {
    pub fn new(text: &'a str, disabled: &'a [String]) -> Self {
        Self {
            text,
            disabled,
            groups: Vec::new(),
            closed: Vec::new(),
        }
    }

    /// An empty collector for a later part of the same text.
    pub fn for_next_part(&self) -> Self {
        let full = self
            .groups
            .iter()
            .filter(|group| group.has_overflowed)
            .map(|group| &group.findings[0]);
        Self {
            closed: full
                .map(|finding| (finding.rule.clone(), finding.severity))
                .collect(),
            ..Self::new(self.text, self.disabled)
        }
    }

    /// Whether one more match could change the result.
    pub fn wants(&self, rule: &str, severity: Severity) -> bool {
        let is_full = self
            .group(rule, severity)
            .is_some_and(|at| self.groups[at].has_overflowed);
        let is_closed = self
            .closed
            .iter()
            .any(|closed| closed.1 == severity && closed.0 == rule);
        !is_full && !is_closed && !self.disabled.iter().any(|id| id == rule)
    }

    /// Whether the newest finding of this rule and severity already overlaps the span.
    pub fn covers(&self, rule: &str, severity: Severity, span: &Range<usize>) -> bool {
        let last = self
            .group(rule, severity)
            .and_then(|at| self.groups[at].findings.last());
        last.is_some_and(|last| overlap(&last.span, span))
    }

    pub fn add_match(&mut self, rule: Cow<'static, str>, severity: Severity, span: Range<usize>) {
        if self.wants(&rule, severity) {
            self.add(Finding::new(rule, severity, self.text, span));
        }
    }

    pub fn add(&mut self, finding: Finding) {
        let Some(at) = self.group(&finding.rule, finding.severity) else {
            return self.groups.push(Group {
                findings: vec![finding],
                has_overflowed: false,
            });
        };
        let group = &mut self.groups[at];
        if group.findings.len() < MAX_FINDINGS {
            group.findings.push(finding);
        } else if !group.has_overflowed {
            // Allowing what was listed must not allow what was not, once the text changes.
            let fingerprint = Fingerprint::new(&finding.rule, self.text.as_bytes());
            group.findings.push(Finding {
                fingerprint,
                ..finding
            });
            group.has_overflowed = true;
        }
    }

    /// Takes in the findings of a later part of the same text.
    pub fn merge(&mut self, other: Self) {
        other
            .groups
            .into_iter()
            .flat_map(|group| group.findings)
            .for_each(|finding| self.add(finding));
    }

    /// The findings in the order of the text. Of two that say the same, the stronger stays, and
    /// the scorer says nothing where a rule has said as much.
    pub fn finish(self) -> Vec<Finding> {
        let mut all: Vec<_> = self
            .groups
            .into_iter()
            .flat_map(|group| group.findings)
            .collect();
        let is_learned = |finding: &Finding| finding.rule == scorer::RULE;
        all.sort_by_key(|finding| (std::cmp::Reverse(finding.severity), is_learned(finding)));
        let mut kept: Vec<Finding> = Vec::new();
        for finding in all {
            let repeats = |other: &Finding| {
                overlap(&other.span, &finding.span)
                    && (other.rule == finding.rule || is_learned(&finding))
            };
            if !kept.iter().any(repeats) {
                kept.push(finding);
            }
        }
        kept.sort_by_key(|finding| finding.span.start);
        kept
    }

    fn group(&self, rule: &str, severity: Severity) -> Option<usize> {
        self.groups.iter().position(|group| {
            group.findings[0].severity == severity && group.findings[0].rule == rule
        })
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}
