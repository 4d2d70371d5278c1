//! The passage that a fingerprint stands for. Users store fingerprints, in allowances and
//! baselines, so a change here makes their accepted findings come back.

use std::ops::Range;

use super::Fingerprint;
use super::reveal::{around, line_before};
use super::words::lexicon;

/// A passage reaches at most this far from its match.
const REACH: usize = 400;

/// Hashes the folded letters of the match's lines, and of those that its last sentence wraps onto.
pub fn of(rule: &str, text: &str, span: &Range<usize>) -> Fingerprint {
    let reach = around(text, span, REACH);
    let mut end = span.start - line_before(text, span, REACH).len();
    let mut letters = Vec::new();
    for line in text[end..reach.end].split_inclusive('\n') {
        end += line.len();
        let line = without_line_number(line.trim());
        let glyphs = line
            .chars()
            .map(lexicon::fold)
            .filter(|glyph| glyph.is_letter());
        letters.extend(
            glyphs
                .flat_map(|glyph| glyph.bytes().to_le_bytes())
                .filter(|&byte| byte != 0),
        );
        let is_wrapped = line.ends_with(|c: char| c.is_alphanumeric() || matches!(c, ',' | ':'));
        if end >= span.end && !is_wrapped {
            break;
        }
    }
    Fingerprint::new(rule, &letters)
}

/// Drops a prefix such as `12:` or `src/a.rs:12:`, which depends on the tool and not on the text.
fn without_line_number(line: &str) -> &str {
    let after_number = |from: usize| {
        let rest = line[from..].trim_start_matches(|c: char| c.is_ascii_digit());
        let rest = Some(rest).filter(|rest| rest.len() < line.len() - from)?;
        rest.strip_prefix([':', '\t'])
            .or(rest.is_empty().then_some(rest))
    };
    let after_path = || {
        after_number(
            line.find([':', ' '])
                .filter(|&at| line[at..].starts_with(':'))?
                + 1,
        )
    };
    after_number(0)
        .or_else(after_path)
        .unwrap_or(line)
        .trim_start()
}
