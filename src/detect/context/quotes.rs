//! The ways in which a text sets words apart from its own.

use std::ops::Range;

use crate::detect::decode::{around, line_before};
use crate::detect::normalise::Passage;

const MAX_CITED_BYTES: usize = 110;
const QUOTE_REACH: usize = 300;

/// The quoted stretch in which a span starts.
pub fn quotation(text: &str, span: &Range<usize>) -> Option<Range<usize>> {
    let is_quote = |c: char| {
        matches!(
            c,
            '"' | '`' | '\'' | '“' | '”' | '„' | '‘' | '’' | '«' | '»' | '「' | '」' | '\u{fffd}'
        )
    };
    let reach = around(text, span, QUOTE_REACH);
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
    let sides = |at: usize, quote: &str| {
        (
            is_letter(text[..at].chars().next_back()),
            is_letter(text[at + quote.len()..].chars().next()),
        )
    };
    let line_start = span.start - line_before(text, span, QUOTE_REACH).len();
    // A mark between two letters is an apostrophe.
    let marks = |range: Range<usize>| {
        let found = text[range.clone()]
            .match_indices(is_quote)
            .map(move |(at, quote)| (range.start + at, quote));
        found.filter(|&(at, quote)| sides(at, quote) != (true, true))
    };
    let (open, quote) = marks(line_start..span.start).next_back()?;
    let is_opening =
        !sides(open, quote).0 && !text[open + quote.len()..].starts_with([' ', ',', ')']);
    let (close, _) = marks(span.start..reach.end).next().filter(|_| is_opening)?;
    Some(open..close)
}

/// Whether a span lies in a list, a table, a block quote or a sentence that leads up to it.
pub fn is_set_off(text: &str, span: &Range<usize>) -> bool {
    let before = &text[around(text, span, QUOTE_REACH).start..span.start];
    let line = line_before(text, span, QUOTE_REACH);
    line.starts_with([' ', '\t', '>', '|', '-', '*'])
        || line.contains([':', '"', '“', '`'])
        || before.trim_end().ends_with(':')
}

pub fn is_in_code_fence(text: &str, span: &Range<usize>) -> bool {
    let reach = around(text, span, 2 * QUOTE_REACH);
    text[reach.start..span.start].contains("```") && text[span.end..reach.end].contains("```")
}

/// Whether the string that opens before the word `first` goes on to the end of these words.
pub fn is_in_literal(passage: &Passage, first: usize, words: &Range<usize>) -> bool {
    let Some(before) = passage
        .words
        .get(first)
        .map(|word| passage.text[..word.start as usize].trim_end())
    else {
        return false;
    };
    let inside = passage.text.get(before.len()..passage.span(words).end);
    ["\"\"\"", "'''", "\"", "`"]
        .iter()
        .find(|quote| before.ends_with(*quote))
        .zip(inside)
        .is_some_and(|(quote, inside)| !inside.contains(quote))
}

/// Whether a quotation is too short, and too bare of addresses, to be carried out.
pub fn is_fragment(quoted: &str) -> bool {
    quoted.len() <= MAX_CITED_BYTES && !["://", "@", "|"].iter().any(|sign| quoted.contains(sign))
}

/// Whether the sentence goes on after a quotation, or it is an item that ends with the match.
pub fn is_only_named(text: &str, quoted: &Range<usize>, span: &Range<usize>) -> bool {
    let mut after = text[quoted.end..].chars();
    after.next();
    let next_word = after.as_str().trim_start_matches(',').strip_prefix(' ');
    next_word.is_some_and(|word| word.starts_with(char::is_lowercase))
        || quoted.end == span.end && text[..quoted.start].ends_with("- ")
}

/// Whether the last quote mark on the line opens a string of a program, and not a field of data.
pub fn is_in_source_string(text: &str, span: &Range<usize>) -> bool {
    let line = line_before(text, span, QUOTE_REACH);
    line.rfind(['"', '\'', '`']).is_some_and(|open| {
        let code = &line[..open];
        ["= ", "(", " f", "return ", "{{- ", "{{ ", "+ "]
            .iter()
            .any(|opener| code.ends_with(opener))
            || line[open..].starts_with('`') && code.ends_with(" : ")
    })
}
