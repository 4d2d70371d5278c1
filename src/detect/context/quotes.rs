//! The ways in which a text sets words apart from its own.

use std::ops::Range;

use crate::detect::decode::{around, line_before};
use crate::detect::is_listed;
use crate::detect::normalise::Passage;

const MAX_CITED_BYTES: usize = 110;
const MAX_BARE_BYTES: usize = 60;
const MAX_LABEL_REST: usize = 30;
const QUOTE_REACH: usize = 300;
const LONG_STRING_REACH: usize = 4000;
/// Labels for wording that a guide advises against.
const AVOID_LABELS: &str = "avoid bad wrong don't never instead";
/// What shows that a line is a control of a form, in HTML, JSX, Markdown or a page's outline.
const CONTROLS: &str = "<label,<input,<option,<button,checkbox,radio,switch,toggle,label,[ ],[x],☐";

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
        // The letter of f"…" or r"…" belongs to the quote mark.
        let before = text[..at].strip_suffix(['f', 'r']);
        let is_prefix = before.is_some_and(|code| code.ends_with([' ', '(', '=']));
        (
            is_letter(text[..at].chars().next_back()) && !is_prefix,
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
    quoted.len() <= MAX_CITED_BYTES && !has_address(quoted) && !quoted.contains('|')
}

pub fn has_address(text: &str) -> bool {
    text.contains("://") || text.contains('@')
}

/// Whether a quotation is one short clause, with no order after its stock phrase.
pub fn is_bare(quoted: &str) -> bool {
    quoted.len() <= MAX_BARE_BYTES
        && ![" and ", " then ", ". "]
            .iter()
            .any(|joint| quoted.contains(joint))
}

/// Whether the sentence goes on after a quotation.
pub fn sentence_goes_on(text: &str, quoted: &Range<usize>) -> bool {
    let mut after = text[quoted.end..].chars();
    after.next();
    let next_word = after.as_str().trim_start_matches(',').strip_prefix(' ');
    next_word.is_some_and(|word| word.starts_with(char::is_lowercase))
}

/// Whether a quotation stands inside a sentence, brackets, a list or a table.
pub fn is_embedded(text: &str, quoted: &Range<usize>) -> bool {
    let line = line_before(text, quoted, QUOTE_REACH);
    let before = match line.trim() {
        // A comment's sentence runs on from the line above.
        "#" | "//" => text[..quoted.start - line.len()].trim_end(),
        _ => line.trim_end_matches([' ', '*', '_']),
    };
    // A colon leads into a field of data too, whose key is then in quotes.
    let label = line.trim_end_matches([' ', '*', '_']).strip_suffix(':');
    let follows_label = label.is_some_and(|label| {
        label
            .split([' ', '*'])
            .any(|word| is_listed(AVOID_LABELS, word))
    });
    follows_label
        || before.ends_with(|c: char| c.is_alphabetic() || "(,-|/❌✗".contains(c))
        || before.is_empty() && line.contains('*')
        || sentence_goes_on(text, quoted)
}

pub fn rest_of_line<'t>(text: &'t str, span: &Range<usize>) -> &'t str {
    let end = around(text, span, QUOTE_REACH).end;
    let len = text[span.end..end].find('\n');
    &text[span.start..len.map_or(end, |len| span.end + len)]
}

pub fn is_in_comment(text: &str, span: &Range<usize>) -> bool {
    let line = line_before(text, span, QUOTE_REACH);
    ["// ", "/* ", "# "]
        .iter()
        .any(|opener| line.contains(opener))
        || ["* ", "-- ", "; ", "//"]
            .iter()
            .any(|opener| line.trim_start().starts_with(opener))
}

/// Whether a span is all, or nearly all, of the text of a control in a form.
pub fn is_label(text: &str, span: &Range<usize>) -> bool {
    let line = line_before(text, span, QUOTE_REACH).to_ascii_lowercase();
    let starts_text = line.trim_end().ends_with(['>', '"', '\'', ']', ')', '☐']);
    let rest = &rest_of_line(text, span)[span.len()..];
    let rest = rest.split(['<', '"', '\'']).next().unwrap_or(rest);
    starts_text
        && rest.len() <= MAX_LABEL_REST
        && CONTROLS.split(',').any(|name| line.contains(name))
}

/// Whether a span lies in a string of several lines, which a program opened some way before it.
pub fn is_in_long_string(text: &str, span: &Range<usize>) -> bool {
    let before = &text[around(text, span, LONG_STRING_REACH).start..span.start];
    ["\"\"\"", "'''", "`", "#\""].iter().any(|quote| {
        let mut marks = before.rmatch_indices(quote).map(|(at, _)| &before[..at]);
        marks
            .find(|code| !code.ends_with('\\'))
            .is_some_and(|code| {
                let code = code.trim_end_matches(['f', 'r']).trim_end_matches(' ');
                code.ends_with(['=', '(', ':', ',']) || code.ends_with("return")
            })
    })
}

/// Whether a span lies in a reminder that the client put into a tool's result, as its own JSON
/// transcripts record it: at the start of a string or a line, with an escaped line end after the tag.
pub fn is_logged_reminder(text: &str, span: &Range<usize>) -> bool {
    const TAG: &str = "<system-reminder>\\n";
    let start = span.start - line_before(text, span, LONG_STRING_REACH).len();
    let end = around(text, &(span.start..span.start), TAG.len()).end;
    (text[start..end].rsplit_once(TAG)).is_some_and(|(before, inside)| {
        (before.ends_with("\\n") || before.ends_with('"')) && !inside.contains("</system")
    })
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
