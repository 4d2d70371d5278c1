//! A report as SARIF 2.1.0. Viewers render its messages, so they hold no scanned text.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{LocatedFinding, ScanReport, SkipReason};
use crate::detect::Severity;
use crate::scanner::catalog::{Catalog, RuleInfo};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_');

pub fn render(report: &ScanReport, catalog: &Catalog) -> Value {
    let ids: BTreeSet<_> = report.findings.iter().map(|f| &f.finding.rule).collect();
    let rules = ids.into_iter().filter_map(|id| catalog.get(id));
    let mut occurrences = HashMap::<_, usize>::new();
    let results = report.findings.iter().map(|found| {
        let key = (&found.path, found.finding.fingerprint);
        let occurrence = occurrences.entry(key).or_default();
        *occurrence += 1;
        result(found, *occurrence, catalog)
    });
    let errors = report.errors.iter();
    let errors = errors.map(|error| notification("error", error.path.as_deref(), &error.message));
    let links = (report.skipped.iter())
        .filter(|skipped| skipped.reason == SkipReason::OutsideLink)
        .map(|link| notification("warning", Some(&link.path), "A link out of the tree"));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "fencepost",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.map(descriptor).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.errors.is_empty(),
                "toolExecutionNotifications": errors.chain(links).collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Value>(),
        }],
    })
}

fn descriptor(rule: &RuleInfo) -> Value {
    let description = match rule.description.trim() {
        "" => rule.summary,
        description => description,
    };
    json!({
        "id": rule.id,
        "shortDescription": message(rule.summary),
        "fullDescription": message(description),
        "help": message(description),
        "defaultConfiguration": {"level": level(rule.severity)},
        "properties": {"tags": ["security"], "security-severity": score(rule.severity)},
    })
}

fn result(found: &LocatedFinding, occurrence: usize, catalog: &Catalog) -> Value {
    let LocatedFinding { finding, .. } = found;
    let mut text = catalog.summary(&finding.rule).to_owned();
    text.extend(finding.hiding.map(|how| format!(" (hidden by {how})")));
    json!({
        "ruleId": finding.rule,
        "level": level(finding.severity),
        "message": message(&text),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri(&found.path)},
            "region": {
                "startLine": found.start.line,
                "startColumn": found.start.column,
                "endLine": found.end.line,
                "endColumn": found.end.column,
            },
        }}],
        // GitHub's uploader adds `primaryLocationLineHash` itself, and warns if ours differs.
        "partialFingerprints": {
            "fencepost/v1": format!("{}:{occurrence}", finding.fingerprint),
        },
    })
}

fn notification(level: &str, path: Option<&str>, text: &str) -> Value {
    let location = |path| json!({"physicalLocation": {"artifactLocation": {"uri": uri(path)}}});
    json!({
        "level": level,
        "message": message(text),
        "locations": path.map(location).into_iter().collect::<Value>(),
    })
}

/// In SARIF's plain text, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text.replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "error",
        Severity::Low => "warning",
    }
}

/// GitHub ranks 7.0 to 8.9 as high, and up to 3.9 as low.
fn score(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "8.0",
        Severity::Low => "3.0",
    }
}

fn uri(path: &str) -> String {
    let encoded = utf8_percent_encode(path, ESCAPED_IN_PATH).to_string();
    match Path::new(path).is_absolute() {
        true => format!("file:///{}", encoded.trim_start_matches('/')),
        false => encoded,
    }
}
