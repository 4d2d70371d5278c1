//! A report as JSON. Fields may be added within a version, and are never changed or removed.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{LocatedFinding, ScanReport, capabilities};
use crate::detect::is_invisible;

const VERSION: u32 = 1;

pub fn render(report: &ScanReport) -> Value {
    json!({
        "version": VERSION,
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "components": report.components.iter().map(capabilities::json).collect::<Value>(),
        "hidden": report.hidden,
        "accepted": report.accepted,
        "scanned": report.scanned,
        "skipped": report.skipped,
        "errors": report.errors,
    })
}

fn finding(found: &LocatedFinding) -> Value {
    let LocatedFinding { finding, .. } = found;
    json!({
        "path": found.path,
        "line": found.start.line,
        "column": found.start.column,
        "rule": finding.rule,
        "severity": finding.severity,
        "start": found.start.byte,
        "end": found.end.byte,
        "fingerprint": finding.fingerprint.to_string(),
        "excerpt": found.excerpt.text[found.excerpt.underlined.clone()],
        "hidden_by": finding.hiding.map(|how| how.to_string()),
        "decoded": finding.decoded,
    })
}

/// Also escapes what JSON allows raw but a terminal would obey or hide. The values do not change.
pub fn write(out: &mut impl Write, value: &Value) -> io::Result<()> {
    for c in format!("{value:#}\n").chars() {
        if is_invisible(c) || (c.is_control() && c != '\n') {
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(out, "\\u{unit:04x}")?;
            }
        } else {
            out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?;
        }
    }
    Ok(())
}
