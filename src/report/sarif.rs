//! A survey as SARIF 2.1.0. Viewers render its messages, so they hold no scanned text.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Failure, Located, Survey};
use crate::detect::Severity;
use crate::scanner::catalog::{Catalog, RuleInfo};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_');

pub fn render(survey: &Survey, catalog: &Catalog) -> Value {
    let ids: BTreeSet<_> = survey.findings.iter().map(|f| &f.finding.rule).collect();
    let rules = ids.into_iter().filter_map(|id| catalog.get(id));
    let mut occurrences = HashMap::<_, usize>::new();
    let results = survey.findings.iter().map(|found| {
        let key = (&found.path, found.finding.fingerprint);
        let occurrence = occurrences.entry(key).or_default();
        *occurrence += 1;
        result(found, *occurrence, catalog)
    });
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
                "executionSuccessful": survey.errors.is_empty(),
                "toolExecutionNotifications": survey.errors.iter().map(notification).collect::<Value>(),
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
        "properties": {"tags": ["security"]},
    })
}

fn result(found: &Located, occurrence: usize, catalog: &Catalog) -> Value {
    let Located { finding, .. } = found;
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
        // GitHub follows an alert from commit to commit by this key.
        "partialFingerprints": {
            "primaryLocationLineHash": format!("{}:{occurrence}", finding.fingerprint),
        },
    })
}

fn notification(error: &Failure) -> Value {
    let location = |path| json!({"physicalLocation": {"artifactLocation": {"uri": uri(path)}}});
    json!({
        "level": "error",
        "message": message(&error.message),
        "locations": error.path.as_deref().map(location).into_iter().collect::<Value>(),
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

fn uri(path: &str) -> String {
    let encoded = utf8_percent_encode(path, ESCAPED_IN_PATH).to_string();
    match Path::new(path).is_absolute() {
        true => format!("file:///{}", encoded.trim_start_matches('/')),
        false => encoded,
    }
}
