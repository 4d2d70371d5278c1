//! A report for a person. It always holds colour codes: write it through `anstream`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

pub use super::capabilities::text as capabilities;
use super::{LocatedFinding, ScanReport, SkipReason, counted};
use crate::detect::Severity;
use crate::display::one_line;
use crate::scanner::catalog::Catalog;

const MAX_PATH_CHARS: usize = 4096;
const MAX_NOTE_CHARS: usize = 500;
/// An excerpt is already cut to size, so the renderer has no need to.
const WIDTH: usize = 1000;

pub fn findings(out: &mut impl Write, report: &ScanReport, catalog: &Catalog) -> io::Result<()> {
    let mut rest = &report.findings[..];
    while let Some(first) = rest.first() {
        let overlaps =
            |other: &&LocatedFinding| other.path == first.path && other.start.byte < first.end.byte;
        let passage;
        (passage, rest) = rest.split_at(rest.iter().take_while(overlaps).count().max(1));
        writeln!(out, "{}\n", render_passage(passage, catalog))?;
    }
    Ok(())
}

/// One line for each flagged file, the worst first, when there are several.
pub fn files(out: &mut impl Write, report: &ScanReport) -> io::Result<()> {
    let files = report.findings.chunk_by(|a, b| a.path == b.path);
    let rows = files.map(|findings| {
        let rules = BTreeSet::from_iter(findings.iter().map(|found| &*found.finding.rule));
        let high = findings
            .iter()
            .filter(|found| found.finding.severity == Severity::High);
        let high = high.count();
        (
            high,
            findings.len() - high,
            &findings[0].path,
            Vec::from_iter(rules),
        )
    });
    let mut rows: Vec<_> = rows.collect();
    if rows.len() < 2 {
        return Ok(());
    }
    rows.sort_by_key(|&(high, ..)| Reverse(high));
    writeln!(out, "HIGH  LOW  File")?;
    for (high, low, path, rules) in rows {
        let row = format!("{high:4} {low:4}  {path}: {}", rules.join(", "));
        writeln!(out, "{}", one_line(&row, MAX_PATH_CHARS))?;
    }
    writeln!(out)
}

/// The findings of one passage: the worst and longest with its excerpt, and the others by name.
fn render_passage(passage: &[LocatedFinding], catalog: &Catalog) -> String {
    let rank = |found: &&LocatedFinding| {
        Reverse((found.finding.severity, found.end.byte - found.start.byte))
    };
    let found = passage.iter().min_by_key(rank).unwrap_or(&passage[0]);
    let LocatedFinding { finding, start, .. } = found;
    let others = passage.iter().map(|other| &other.finding);
    let others = others
        .filter(|other| other.rule != finding.rule)
        .map(|other| {
            let note = format!(
                "{}[{}]: {}",
                other.severity,
                other.rule,
                catalog.summary(&other.rule)
            );
            ("also", one_line(&note, MAX_NOTE_CHARS))
        });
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
    let notes = hiding
        .into_iter()
        .chain(decoded)
        .chain(BTreeSet::from_iter(others));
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
        (0, 0) if !report.errors.is_empty() => write!(out, "The scan is incomplete")?,
        (0, 0) => write!(out, "No findings")?,
        (high, low) => write!(
            out,
            "{} ({high} HIGH, {low} LOW)",
            counted(high + low, "finding")
        )?,
    }
    if report.hidden > 0 {
        write!(out, ", {} LOW hidden", report.hidden)?;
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

/// The last line: what to do about a false alarm, and why no findings is no proof.
pub fn advice(out: &mut impl Write, report: &ScanReport) -> io::Result<()> {
    if !report.findings.is_empty() {
        let how = "`fencepost allow PATH:LINE`, or all for a team with --write-baseline FILE";
        write!(out, "Accept a finding with {how}. ")?;
    }
    writeln!(
        out,
        "A scan cannot see into images, compiled programs, or what is fetched later."
    )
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
