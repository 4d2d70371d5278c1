//! `fencepost show`: the evidence for a finding, safe to read in a terminal.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result};

use super::Outcome;
use crate::boundary::BodyHash;
use crate::display;
use crate::report::stdout;
use crate::state::ledger::{self, Entry, Evidence, Ledger, UNSCANNED};

const MAX_SHOWN_FINDINGS: usize = 20;
const MAX_SHOWN_RECORDS: usize = 5;
const CONTEXT_LINES: usize = 2;
/// On each side of a passage, where lines are long.
const CONTEXT_CHARS: usize = 400;
const MAX_NAME_CHARS: usize = 600;

#[derive(clap::Args)]
pub struct Args {
    /// The hash of the text, or its first digits
    hash: String,
    /// Print the whole stored text, with hidden characters made visible
    #[arg(long, conflicts_with = "raw")]
    full: bool,
    /// Print the exact stored bytes. They may hold terminal codes, so send them to a file
    #[arg(long)]
    raw: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let ledger = Ledger::default();
    let hash = ledger.resolve(&args.hash)?;
    let body = ledger.body(hash)?;
    let text = if args.raw || args.full {
        let body = body.with_context(|| {
            let short = hash.short();
            format!(
                "the ledger keeps a whole text only if it was withheld or packed, and {short} was \
                 not; `fencepost show {short}` has what is known of it"
            )
        })?;
        if args.raw {
            body
        } else {
            display::visible(&body)
        }
    } else {
        let entries = ledger.entries_of(hash)?;
        describe(&ledger, hash, &entries, body.as_deref(), MAX_SHOWN_FINDINGS)?
            + &next_steps(&ledger, hash, &entries, body.is_some())?
    };
    let mut out = stdout();
    out.write_all(text.as_bytes())?;
    out.flush()?;
    Ok(Outcome::Success)
}

/// Where a text came from, and each of its findings in context.
pub(super) fn describe(
    ledger: &Ledger,
    hash: BodyHash,
    entries: &[Entry],
    body: Option<&str>,
    max_findings: usize,
) -> Result<String> {
    let name = |untrusted: &str| display::one_line(untrusted, MAX_NAME_CHARS);
    let mut text = format!("sha256    {hash}\n");
    if let (Some(source), Some(known)) = (ledger.source_of(hash)?, ledger.provenance(hash)?) {
        text += &format!("source    {}\nlabel     {}\n", name(&source), known.label);
        text.extend((known.parents.iter()).map(|parent| format!("parent    {parent}\n")));
    }
    for entry in &entries[entries.len().saturating_sub(MAX_SHOWN_RECORDS)..] {
        let (tool, source, session) =
            (name(&entry.tool), name(&entry.source), name(&entry.session));
        let (action, time) = (entry.action, ledger::timestamp(entry.time));
        text += &format!("{action:9} {tool} {source}\n          {time}, session {session}\n");
    }
    let mut seen = HashSet::new();
    let all = entries.iter().rev().flat_map(|entry| &entry.evidence);
    let distinct: Vec<_> = all
        .filter(|found| seen.insert(&found.fingerprint))
        .collect();
    for found in distinct.iter().take(max_findings) {
        text += &finding(found, body, ledger.is_allowed(&found.fingerprint)?);
    }
    if distinct.len() > max_findings {
        let more = distinct.len() - max_findings;
        text += &format!("\n{more} more findings are not shown.\n");
    }
    if let (true, Some(body)) = (distinct.is_empty(), body) {
        text += &format!("\n{}", context(body, &(0..0), 1));
    }
    Ok(text)
}

fn finding(found: &Evidence, body: Option<&str>, is_allowed: bool) -> String {
    let (severity, rule) = (found.severity, display::visible(&found.rule));
    let mut text = match rule.as_str() {
        UNSCANNED => "\nThis text could not be scanned in full".to_owned(),
        _ => format!("\n{severity} {rule}, line {}", found.line),
    };
    text.extend(found.hiding.iter().map(|how| format!(", hidden in {how}")));
    text += if is_allowed { " (allowed)\n" } else { "\n" };
    if let Some(body) = body.filter(|body| body.get(found.span.clone()).is_some()) {
        text += &context(body, &found.span, found.line);
    } else if let Some(excerpt) = &found.excerpt {
        text += &numbered(excerpt, found.line, 0..usize::MAX);
    }
    if let Some(decoded) = &found.decoded {
        text += &format!("  It says: {}\n", display::one_line(decoded, usize::MAX));
    }
    text
}

/// The lines of `span`, which starts on `line`, and a few around them.
fn context(body: &str, span: &Range<usize>, line: usize) -> String {
    let (mut before, mut after) = (&body[..span.start], &body[span.end..]);
    let mut cuts = ("", "");
    if let Some((at, _)) = before.rmatch_indices('\n').nth(CONTEXT_LINES) {
        before = &before[at + 1..];
    }
    if let Some((at, _)) = before.char_indices().nth_back(CONTEXT_CHARS) {
        (before, cuts.0) = (&before[at..], "…");
    }
    if let Some((at, _)) = after.match_indices('\n').nth(CONTEXT_LINES) {
        after = &after[..=at];
    }
    if let Some((at, _)) = after.char_indices().nth(CONTEXT_CHARS) {
        (after, cuts.1) = (&after[..at], "…");
    }
    let passage = &body[span.clone()];
    numbered(
        &[cuts.0, before, passage, after, cuts.1].concat(),
        line.saturating_sub(before.matches('\n').count()),
        line..line + passage.lines().count(),
    )
}

/// Every line gets a gutter, so that the text cannot pass for our own output.
fn numbered(text: &str, first_line: usize, marked: Range<usize>) -> String {
    let lines = (first_line..).zip(text.lines()).map(|(number, line)| {
        let mark = if marked.contains(&number) { '>' } else { ' ' };
        format!("{mark} {number:4} | {}\n", display::visible(line))
    });
    lines.collect()
}

fn next_steps(
    ledger: &Ledger,
    hash: BodyHash,
    entries: &[Entry],
    is_stored: bool,
) -> Result<String> {
    let hash = hash.short();
    let mut text = match is_stored {
        true => format!("\nThe whole text:     fencepost show {hash} --full\n"),
        false if entries.is_empty() => String::new(),
        false => "\nOnly excerpts were kept, and *** masks what may be a secret.\n".to_owned(),
    };
    for found in entries.iter().flat_map(|entry| &entry.evidence) {
        if (is_stored || found.rule != UNSCANNED) && !ledger.is_allowed(&found.fingerprint)? {
            text += &format!("If it is harmless:  fencepost allow {hash}\n");
            break;
        }
    }
    Ok(text)
}
