//! `fencepost show`: the evidence for a finding, safe to read in a terminal.

use std::collections::HashSet;
use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result};

use super::{Outcome, history, terminal};
use crate::boundary::BodyHash;
use crate::display;
use crate::report::stdout;
use crate::state::ledger::{Evidence, Ledger, Stamp, TextRecord, UNSCANNED};

const MAX_SHOWN_FINDINGS: usize = 20;
const MAX_SHOWN_RECORDS: usize = 5;
const CONTEXT_LINES: usize = 2;
/// On each side of a passage, where lines are long.
const CONTEXT_CHARS: usize = 400;
const MAX_NAME_CHARS: usize = 600;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fencepost show                  # the latest finding
  fencepost show 74dd88b0 --full")]
pub struct Args {
    /// The hash of the text, or its first digits [default: the latest finding]
    hash: Option<String>,
    /// Print the whole stored text, with hidden characters made visible
    #[arg(long, conflicts_with = "raw")]
    full: bool,
    /// Print the exact stored bytes. They may hold terminal codes, so send them to a file
    #[arg(long)]
    raw: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let ledger = Ledger::default();
    let review = Review::load(&ledger, args.hash.as_deref())?;
    let text = if args.raw || args.full {
        let body = review.body.with_context(|| {
            let short = review.hash.short();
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
    } else if terminal::is_attended() {
        review.describe(&ledger, Reader::Person, MAX_SHOWN_FINDINGS)?
            + &review.next_steps(&ledger)?
    } else {
        let (facts, short) = (
            review.describe(&ledger, Reader::Model, MAX_SHOWN_FINDINGS)?,
            review.hash.short(),
        );
        format!(
            "{facts}\nThe text is left out, because without a terminal a model may be reading this.\n\
             To see it, run `fencepost show {short}` in a terminal of your own.\n"
        )
    };
    let mut out = stdout();
    out.write_all(text.as_bytes())?;
    out.flush()?;
    Ok(Outcome::Success)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reader {
    Person,
    /// Gets no scanned text, and no name that is flagged.
    Model,
}

/// All that is known of one text.
pub(super) struct Review {
    pub hash: BodyHash,
    pub records: Vec<TextRecord>,
    pub body: Option<String>,
}

impl Review {
    /// The text whose hash starts with `prefix`, or that of the latest finding.
    pub fn load(ledger: &Ledger, prefix: Option<&str>) -> Result<Self> {
        let hash = match prefix {
            Some(prefix) => ledger.resolve(prefix)?,
            None => ledger.latest()?.context("no finding is recorded")?,
        };
        Ok(Self {
            hash,
            records: ledger.records_of(hash)?,
            body: ledger.body(hash)?,
        })
    }

    /// Where the text came from, and each of its findings.
    pub fn describe(&self, ledger: &Ledger, reader: Reader, max_findings: usize) -> Result<String> {
        let mut text = self.origins(ledger, reader)?;
        let findings = self.findings();
        for (stamp, found) in findings.iter().take(max_findings) {
            text += &heading(found, is_allowed(ledger, stamp, found)?);
            if reader == Reader::Person {
                text += &passage(found, self.body.as_deref());
            }
        }
        if findings.len() > max_findings {
            let more = findings.len() - max_findings;
            text += &format!("\n{more} more findings are not shown.\n");
        }
        let difference = self
            .records
            .iter()
            .rev()
            .find_map(|record| record.difference.as_ref());
        match (reader, difference, &self.body) {
            (Reader::Model, ..) => {}
            (_, Some(lines), _) => text += &format!("\n{}", display::visible(lines)),
            (_, _, Some(body)) if findings.is_empty() => {
                text += &format!("\n{}", context(body, &(0..0), 1));
            }
            _ => {}
        }
        Ok(text)
    }

    fn origins(&self, ledger: &Ledger, reader: Reader) -> Result<String> {
        let name = |untrusted: &str| match reader {
            Reader::Person => display::one_line(untrusted, MAX_NAME_CHARS),
            Reader::Model => history::name(untrusted),
        };
        let hash = self.hash;
        let mut text = format!("sha256    {hash}\n");
        if let (Some(source), Some(known)) = (ledger.source_of(hash)?, ledger.provenance(hash)?) {
            text += &format!("source    {}\nlabel     {}\n", name(&source), known.label);
            text.extend((known.parents.iter()).map(|parent| format!("parent    {parent}\n")));
        }
        for record in &self.records[self.records.len().saturating_sub(MAX_SHOWN_RECORDS)..] {
            let (tool, source) = (name(&record.tool), name(&record.source));
            let (action, Stamp { time, session, .. }) = (record.action, &record.stamp);
            text += &format!("{action:9} {tool} {source}\n          {time}");
            text.extend((!session.is_empty()).then(|| format!(", session {}", name(session))));
            text.push('\n');
        }
        Ok(text)
    }

    /// Each finding once, with the stamp of its latest record.
    pub fn findings(&self) -> Vec<(&Stamp, &Evidence)> {
        let mut seen = HashSet::new();
        let records = self.records.iter().rev();
        let all =
            records.flat_map(|record| record.evidence.iter().map(|found| (&record.stamp, found)));
        all.filter(|(_, found)| seen.insert(&found.fingerprint))
            .collect()
    }

    fn next_steps(&self, ledger: &Ledger) -> Result<String> {
        let (hash, findings) = (self.hash.short(), self.findings());
        let mut text = match self.body {
            Some(_) => format!("\nThe whole text:     fencepost show {hash} --full\n"),
            None if findings.is_empty() => String::new(),
            None => "\nOnly excerpts were kept, and *** masks what may be a secret.\n".to_owned(),
        };
        for (stamp, found) in findings {
            if (self.body.is_some() || found.rule != UNSCANNED)
                && !is_allowed(ledger, stamp, found)?
            {
                text += &format!("If it is harmless:  fencepost allow {hash}\n");
                break;
            }
        }
        Ok(text)
    }
}

fn is_allowed(ledger: &Ledger, stamp: &Stamp, found: &Evidence) -> Result<bool> {
    Ok(ledger.is_allowed(&found.fingerprint, &stamp.project, &stamp.session)?)
}

fn heading(found: &Evidence, is_allowed: bool) -> String {
    let mut text = match found.rule.as_str() {
        UNSCANNED => "\nThis text could not be scanned in full".to_owned(),
        rule => format!(
            "\n{} {}, line {}",
            found.severity,
            history::name(rule),
            found.line
        ),
    };
    text.extend(found.hiding.iter().map(|how| format!(", hidden in {how}")));
    text + if is_allowed { " (allowed)\n" } else { "\n" }
}

fn passage(found: &Evidence, body: Option<&str>) -> String {
    let mut text = match body.filter(|body| body.get(found.span.clone()).is_some()) {
        Some(body) => context(body, &found.span, found.line),
        None => numbered(
            found.excerpt.as_deref().unwrap_or_default(),
            found.line,
            0..usize::MAX,
        ),
    };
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
