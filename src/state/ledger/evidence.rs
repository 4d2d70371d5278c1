//! A finding as the ledger keeps it: enough to review and to allow, and no secret.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::FlaggedText;
use crate::detect::{Fingerprint, LineCounter, Severity};
use crate::mask;

/// Stands in for a rule's id when a text could not be scanned.
pub const UNSCANNED: &str = "not-scanned";

/// Later findings keep their place and fingerprint, but no text.
const MAX_EXCERPTS: usize = 10;

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub rule: String,
    pub severity: Severity,
    pub fingerprint: String,
    pub line: usize,
    pub span: Range<usize>,
    pub hiding: Option<String>,
    pub excerpt: Option<String>,
    pub decoded: Option<String>,
}

/// What `allow` accepts for a text that could not be scanned: that text exactly, and no other.
pub fn unscanned_fingerprint(text: &str) -> Fingerprint {
    Fingerprint::new(UNSCANNED, text.as_bytes())
}

/// The worst findings first.
pub(super) fn collect(flagged: &FlaggedText) -> Vec<Evidence> {
    let mut lines = LineCounter::new(flagged.text);
    let mut findings: Vec<_> = (flagged.findings.iter())
        .map(|finding| (finding, lines.line_at(finding.span.start)))
        .collect();
    findings.sort_by_key(|(finding, _)| Reverse(finding.severity));
    let found = findings.iter().enumerate().map(|(rank, (finding, line))| {
        let is_quoted = rank < MAX_EXCERPTS;
        let decoded = finding.decoded.as_deref().filter(|_| is_quoted);
        Evidence {
            rule: finding.rule.to_string(),
            severity: finding.severity,
            fingerprint: finding.fingerprint.to_string(),
            line: line + flagged.first_line.saturating_sub(1),
            span: finding.span.clone(),
            hiding: finding.hiding.map(|hiding| hiding.to_string()),
            excerpt: is_quoted.then(|| mask::passage(flagged.text, &finding.span).text),
            decoded: decoded.map(|text| mask::passage(text, &(0..text.len())).text),
        }
    });
    let unscanned = flagged.unscanned.then(|| Evidence {
        rule: UNSCANNED.to_owned(),
        severity: Severity::High,
        fingerprint: unscanned_fingerprint(flagged.text).to_string(),
        line: flagged.first_line,
        span: 0..0,
        hiding: None,
        excerpt: None,
        decoded: None,
    });
    unscanned.into_iter().chain(found).collect()
}
