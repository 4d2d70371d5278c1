//! A report for a person. It always holds colour codes: write it through `anstream`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{LocatedFinding, ScanReport, SkipReason, counted};
use crate::detect::Severity;
use crate::display::one_line;
use crate::scanner::catalog::Catalog;

const MAX_PATH_CHARS: usize = 4096;
const MAX_NOTE_CHARS: usize = 500;
/// An excerpt is already cut to size, so the renderer has no need to.
const WIDTH: usize = 1000;

pub fn findings(out: &mut impl Write, report: &ScanReport, catalog: &Catalog) -> io::Result<()> {
    for found in &report.findings {
        writeln!(out, "{}\n", finding(found, catalog))?;
    }
    Ok(())
}

fn finding(found: &LocatedFinding, catalog: &Catalog) -> String {
    let LocatedFinding { finding, start, .. } = found;
    let level = match finding.severity {
        Severity::High => Level::ERROR,
        Severity::Low => Level::WARNING,
    };
    let origin = Origin::path(one_line(&found.path, MAX_PATH_CHARS))
        .line(start.line)
        .char_column(start.column);
    let source = Snippet::source(&found.excerpt.text)
        .line_start(start.line)
        .fold(false)
        .annotation(AnnotationKind::Primary.span(found.excerpt.underlined.clone()));
    let hiding = finding.hiding.map(|how| ("hidden by", how.to_string()));
    let decoded = finding.decoded.as_ref();
    let decoded = decoded.map(|text| ("decoded", one_line(text, MAX_NOTE_CHARS)));
    let notes = hiding.into_iter().chain(decoded);
    let body = Group::with_level(level.clone())
        .element(source)
        .elements(notes.map(|(name, note)| Level::NOTE.with_name(name).message(note)));
    let heading = level
        .with_name(finding.severity.to_string())
        .primary_title(one_line(catalog.summary(&finding.rule), MAX_NOTE_CHARS))
        .id(&*finding.rule)
        .element(origin);
    // Drawn as one, the heading would give the column in the excerpt, and not that in the file.
    let renderer = Renderer::styled().term_width(WIDTH);
    let [heading, body] = [heading, body].map(|part| renderer.render(&[part]));
    let last_line = start.line + found.excerpt.text.matches('\n').count();
    let gutter = " ".repeat(last_line.to_string().len());
    heading.replace('\n', &format!("\n{gutter}")) + "\n" + &body
}

/// What went wrong, what was left out, and the totals.
pub fn summary(out: &mut impl Write, report: &ScanReport, list_skipped: bool) -> io::Result<()> {
    let mut reasons = BTreeMap::<SkipReason, usize>::new();
    for skipped in &report.skipped {
        *reasons.entry(skipped.reason).or_default() += 1;
        // An agent would follow such a link, so it is named even when the rest are not.
        if list_skipped || skipped.reason == SkipReason::OutsideLink {
            let path = one_line(&skipped.path, MAX_PATH_CHARS);
            writeln!(out, "skipped {path}: {}", describe(skipped.reason))?;
        }
    }
    for error in &report.errors {
        let place = error.path.as_ref().map(|path| format!("{path}: "));
        let line = place.unwrap_or_default() + &error.message;
        writeln!(out, "fencepost: {}", one_line(&line, MAX_PATH_CHARS))?;
    }

    match (report.count(Severity::High), report.count(Severity::Low)) {
        (0, 0) => write!(out, "No findings")?,
        (high, low) => write!(
            out,
            "{} ({high} HIGH, {low} LOW)",
            counted(high + low, "finding")
        )?,
    }
    if report.accepted > 0 {
        write!(out, ", {} accepted", report.accepted)?;
    }
    write!(out, ". Scanned {}", counted(report.scanned, "file"))?;
    write!(out, ", skipped {}", report.skipped.len())?;
    let reasons: Vec<_> = reasons
        .into_iter()
        .map(|(reason, count)| format!("{}: {count}", describe(reason)))
        .collect();
    if !reasons.is_empty() {
        write!(out, " ({})", reasons.join(", "))?;
    }
    if !report.errors.is_empty() {
        let errors = counted(report.errors.len(), "error");
        write!(out, ". The scan is incomplete: {errors}")?;
    }
    writeln!(out, ".")
}

fn describe(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::Binary => "binary",
        SkipReason::GitIgnored => "ignored by git",
        SkipReason::GitDirectory => "git's own directory",
        SkipReason::Excluded => "named by --exclude",
        SkipReason::ScanIgnore => "named by scan.ignore",
        SkipReason::DirectoryLink => "link to a directory in the tree",
        SkipReason::OutsideLink => "link out of the tree",
        SkipReason::BrokenLink => "broken link",
        SkipReason::Special => "not a regular file",
    }
}
