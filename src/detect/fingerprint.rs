//! The passage that a fingerprint stands for. Users store fingerprints, in allowances and
//! baselines, so a change here makes their accepted findings come back.

use std::ops::Range;

use super::reveal::{around, line_before};
use super::words::lexicon;
use super::{Fingerprint, Severity};

/// A passage reaches at most this far from its match.
const REACH: usize = 400;
/// Symbols that change what a path or a command means, and that no tool adds or drops.
const SYMBOLS: [char; 5] = ['/', '~', '$', '|', '@'];

/// Hashes the folded letters of the match's lines, and of those that its last sentence wraps onto.
pub fn of(rule: &str, severity: Severity, text: &str, span: &Range<usize>) -> Fingerprint {
    let reach = around(text, span, REACH);
    let mut end = span.start - line_before(text, span, REACH).len();
    // To accept a cited attack is not to accept the same words as an order.
    let mut letters = Vec::from_iter((severity == Severity::Low).then_some(0));
    for whole in text[end..reach.end].split_inclusive('\n') {
        let start = end;
        end += whole.len();
        let mut line = without_line_number(whole.trim());
        if (start..start + whole.trim_end().len() - line.len()).contains(&span.start) {
            line = whole.trim();
        }
        for c in line.chars() {
            let glyph = lexicon::fold(c);
            if glyph.is_letter() {
                let bytes = glyph.bytes().to_le_bytes();
                letters.extend(bytes.into_iter().filter(|&byte| byte != 0));
            } else if SYMBOLS.contains(&c) {
                letters.push(c as u8);
            }
        }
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
            line.find(|c: char| c == ':' || c.is_whitespace())
                .filter(|&at| line[at..].starts_with(':'))?
                + 1,
        )
    };
    after_number(0)
        .or_else(after_path)
        .unwrap_or(line)
        .trim_start()
}
