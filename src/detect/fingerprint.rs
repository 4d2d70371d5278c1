//! What a fingerprint covers. Users store fingerprints, in allowances and baselines, so a change
//! here makes their accepted findings come back.
//!
//! The words that a rule matches are seldom the whole attack: the order itself stands before or
//! after them. So a fingerprint hashes the letters of the match's lines, its *passage*, and those of
//! the paragraphs around it. Version 1 hashed the passage alone.

use std::collections::HashSet;
use std::ops::Range;

use super::decode::{around, line_before};
use super::normalise::lexicon;
use super::{Finding, Fingerprint, Severity};

/// A passage reaches at most this many bytes from its match.
const PASSAGE_REACH: usize = 400;
/// Symbols that change what a path or a command means, and that no tool adds or drops.
const SYMBOLS: [char; 5] = ['/', '~', '$', '|', '@'];
/// How far the search for neighbouring letters goes through text that has none.
const MAX_GAP_BYTES: usize = 8 << 10;
/// How many bytes the ends of a match may have moved since version 1.
const MAX_DRIFT: usize = 64;

/// Bytes that no letter folds to.
const LOW_MARK: u8 = 0;
const SEPARATOR: u8 = 1;
const CUT_MARK: u8 = 2;

/// How much is covered on one side of a passage. The first bound that is met ends it.
struct Extent {
    paragraphs: usize,
    lines: usize,
    letters: usize,
}

const BEFORE: Extent = Extent {
    paragraphs: 1,
    lines: 6,
    letters: 400,
};
const AFTER: Extent = Extent {
    paragraphs: 2,
    lines: 12,
    letters: 800,
};

/// The fingerprint of a match at `span`. For a match in encoded text, `span` is where the encoding
/// stands, and `decoded` the letters of the decoded passage.
pub fn of(
    rule: &str,
    severity: Severity,
    text: &str,
    span: &Range<usize>,
    decoded: &[u8],
) -> Fingerprint {
    let (range, letters) = passage(text, span);
    let reach = around(text, &range, MAX_GAP_BYTES);
    let lines_before = text[reach.start..range.start].split_inclusive('\n').rev();
    let lines_after = text[range.end..reach.end].split_inclusive('\n');
    let before = neighbours(lines_before, &BEFORE, Side::Before, reach.start > 0);
    let after = neighbours(lines_after, &AFTER, Side::After, reach.end < text.len());
    let mut all = [&letters[..], &before, &after, decoded].join(&SEPARATOR);
    // A passage that is the whole text has the fingerprint that it had in version 1.
    while all.pop_if(|last| *last == SEPARATOR).is_some() {}
    hash(rule, severity, &all)
}

/// Whether a stored fingerprint of version 1, given with its rule, names the passage of `finding`.
///
/// Since it was made, the rules may have moved the match a little, or given it another id or
/// severity. So this tries the stored rule, both severities, and each passage close to the match.
pub fn matches_version_1(finding: &Finding, text: &str, stored: &[(String, Fingerprint)]) -> bool {
    let rules = HashSet::<&str>::from_iter(stored.iter().map(|(rule, _)| rule.as_str()));
    let fingerprints = HashSet::<_>::from_iter(stored.iter().map(|&(_, fingerprint)| fingerprint));
    let is_stored = |letters: &[u8]| {
        rules.iter().any(|rule| {
            [Severity::High, Severity::Low]
                .into_iter()
                .any(|severity| fingerprints.contains(&hash(rule, severity, letters)))
        })
    };
    let Range { start, end } = finding.span;
    let starts = word_edges(text, start, char::is_alphanumeric);
    let ends = word_edges(text, end, |c| !c.is_alphanumeric());
    let spans = starts
        .iter()
        .flat_map(|&start| ends.iter().map(move |&end| start..end))
        .filter(|span| span.start < end && start < span.end && !span.is_empty());
    let mut tried = HashSet::new();
    let mut passages = spans.map(|span| passage(text, &span));
    !finding.decoded_letters.is_empty() && is_stored(&finding.decoded_letters)
        || passages.any(|(range, letters)| tried.insert(range) && is_stored(&letters))
}

/// `offset`, and the offsets near it where a run of characters that pass `test` begins.
fn word_edges(text: &str, offset: usize, test: fn(char) -> bool) -> Vec<usize> {
    let near = around(text, &(offset..offset), MAX_DRIFT);
    let edges = text[near.clone()]
        .match_indices(test)
        .map(|(at, _)| near.start + at)
        .filter(|&at| !text[..at].ends_with(test));
    [offset].into_iter().chain(edges).collect()
}

fn hash(rule: &str, severity: Severity, letters: &[u8]) -> Fingerprint {
    // To accept a cited attack is not to accept the same words as an order.
    match severity {
        Severity::High => Fingerprint::new(rule, letters),
        Severity::Low => Fingerprint::new(rule, &[&[LOW_MARK], letters].concat()),
    }
}

/// The match's lines, with those that its last sentence wraps onto, and their letters.
pub fn passage(text: &str, span: &Range<usize>) -> (Range<usize>, Vec<u8>) {
    let reach = around(text, span, PASSAGE_REACH);
    let first = span.start - line_before(text, span, PASSAGE_REACH).len();
    let (mut end, mut letters) = (first, Vec::new());
    for whole in text[first..reach.end].split_inclusive('\n') {
        let start = end;
        end += whole.len();
        let mut line = without_line_number(whole.trim());
        if (start..start + whole.trim_end().len() - line.len()).contains(&span.start) {
            line = whole.trim();
        }
        letters.extend(line.chars().flat_map(folded));
        let is_wrapped = line.ends_with(|c: char| c.is_alphanumeric() || matches!(c, ',' | ':'));
        if end >= span.end && !is_wrapped {
            break;
        }
    }
    (first..end, letters)
}

#[derive(PartialEq)]
enum Side {
    Before,
    After,
}

/// The letters on one side of a passage, the nearest first. `is_cut` says that the text goes on
/// beyond `lines`, so that padding cannot pass for its end.
fn neighbours<'t>(
    lines: impl Iterator<Item = &'t str>,
    extent: &Extent,
    side: Side,
    is_cut: bool,
) -> Vec<u8> {
    let (mut letters, mut count, mut paragraphs, mut after_gap) = (Vec::new(), 0, 0, false);
    for line in lines {
        // What looks like a file name before a number could be an order, so only a bare number goes.
        let line = after_number(line.trim()).unwrap_or(line.trim());
        let room = extent.letters - letters.len();
        let mut new = match side {
            Side::Before => Vec::from_iter(line.chars().rev().flat_map(folded).take(room)),
            Side::After => Vec::from_iter(line.chars().flat_map(folded).take(room)),
        };
        if new.is_empty() {
            after_gap |= line.is_empty();
            continue;
        }
        paragraphs += usize::from(std::mem::take(&mut after_gap));
        if paragraphs > extent.paragraphs {
            return letters;
        }
        letters.append(&mut new);
        count += 1;
        if count == extent.lines || letters.len() == extent.letters {
            return letters;
        }
    }
    letters.extend(is_cut.then_some(CUT_MARK));
    letters
}

/// The bytes that stand for a character: none for a space or for most punctuation.
fn folded(c: char) -> impl Iterator<Item = u8> {
    let glyph = lexicon::fold(c);
    let bytes = match glyph.is_letter() {
        true => glyph.bytes(),
        false if SYMBOLS.contains(&c) => c.into(),
        false => 0,
    };
    bytes.to_le_bytes().into_iter().filter(|&byte| byte != 0)
}

/// Drops a prefix such as `12:` or `src/a.rs:12:`, which depends on the tool and not on the text.
fn without_line_number(line: &str) -> &str {
    let after_path = || {
        let end = line.find(|c: char| c == ':' || c.is_whitespace())?;
        after_number(line[end..].strip_prefix(':')?)
    };
    let rest = after_number(line).or_else(after_path);
    rest.unwrap_or(line).trim_start()
}

fn after_number(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = Some(rest).filter(|rest| rest.len() < line.len())?;
    rest.strip_prefix([':', '\t'])
        .or(rest.is_empty().then_some(rest))
}
