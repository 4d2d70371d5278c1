//! The columns around the lines of a search, a blame, a log, a numbered list or a table.
//!
//! No format is listed. The columns are what two lines in a row have in common at their starts and
//! at their ends, where any two numbers, and any two log levels, count as the same.

use std::ops::Range;

use super::{Seam, is_one_sentence};

/// The most bytes that the columns on one side of a line take.
const MAX_COLUMNS: usize = 200;
const LOG_LEVELS: [&str; 10] = [
    "trace", "debug", "info", "notice", "warn", "warning", "error", "fatal", "stdout", "stderr",
];
/// What ends a column.
const DELIMITERS: &[u8] = b":|])>\t\",=";

pub fn seams(text: &str) -> Vec<Seam> {
    let mut seams = Vec::new();
    let mut ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    let mut line = 0..ends.next().unwrap_or(0);
    // Where the columns that `line` shares with the line above it end.
    let mut content_start = 0;
    let mut upper = Opening::of(&text[line.clone()]);
    for end in ends {
        let next = line.end + 1..end;
        let (above, below) = (&text[line.clone()], &text[next.clone()]);
        let lower = Opening::of(below);
        let seam = (upper.may_match(&lower))
            .then(|| between(above, below, content_start - line.start))
            .flatten();
        upper = lower;
        content_start = next.start;
        if let Some((content, prefix)) = seam {
            content_start += prefix;
            seams.push(Seam {
                bytes: line.start + content.end..content_start,
                is_in_sentence: is_one_sentence(&above[content], without_marker(&below[prefix..])),
            });
        }
        line = next;
    }
    seams
}

/// The start of a line, which rules out most pairs of lines at little cost.
struct Opening<'t> {
    word: &'t [u8],
    /// It could be a number, a log level, a path or a commit, which differ from line to line.
    may_vary: bool,
}

impl<'t> Opening<'t> {
    fn of(line: &'t str) -> Self {
        let bytes = line.as_bytes();
        let gap = |byte: &&u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        let rest = &bytes[bytes.iter().take_while(gap).count()..];
        let (word, after) =
            rest.split_at(rest.iter().take_while(|b| b.is_ascii_alphabetic()).count());
        let goes_on = (after.first()).is_some_and(|byte| byte.is_ascii_digit() || !byte.is_ascii());
        Self {
            word,
            may_vary: goes_on || is_level(word) || stamp(line).is_some(),
        }
    }

    fn may_match(&self, other: &Self) -> bool {
        self.may_vary && other.may_vary || !self.word.is_empty() && self.word == other.word
    }
}

/// If two lines are records of one kind: the content of the upper, and the lower's prefix length.
fn between(above: &str, below: &str, known_prefix: usize) -> Option<(Range<usize>, usize)> {
    // Most lines of code are ruled out by their last byte.
    if matches!(above.as_bytes().last(), None | Some(b';' | b'{' | b'(')) || below.is_empty() {
        return None;
    }
    let stamps = stamp(below).and_then(|lower| Some((stamp(above)?, lower)));
    let (upper, lower) = stamps.unwrap_or((0, 0));
    let shared = shared_columns(tokens(&above[upper..]), tokens(&below[lower..]));
    if stamps.is_none() && shared.1 == 0 {
        return None;
    }
    let (upper, lower) = (known_prefix.max(upper + shared.0), lower + shared.1);
    let (rest_above, rest_below) = (above[upper..].trim_end(), below[lower..].trim_end());
    let (suffix, _) = shared_columns(tokens(rest_above).rev(), tokens(rest_below).rev());
    Some((upper..upper + rest_above.len() - suffix, lower))
}

/// The length of a prefix that differs freely from line to line: `path:12:` from a search, or
/// `commit (author date 12)` from a blame.
fn stamp(line: &str) -> Option<usize> {
    let head = &line.as_bytes()[..line.len().min(MAX_COLUMNS)];
    let first = &head[..head
        .iter()
        .position(u8::is_ascii_whitespace)
        .unwrap_or(head.len())];
    let commit = first.strip_prefix(b"^").unwrap_or(first);
    if commit.len() >= 7 && commit.iter().all(u8::is_ascii_hexdigit) {
        let is_end = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1] == b')';
        return Some(
            head.windows(2)
                .position(is_end)
                .map_or(first.len(), |at| at + 2),
        );
    }
    let after_number = |at: usize| {
        let digits = first[at + 1..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit());
        let end = at + 1 + digits.count();
        (end > at + 1 && first.get(end) == Some(&first[at])).then_some(end + 1)
    };
    let after = |mark: u8| {
        (1..first.len())
            .filter(|&at| first[at] == mark)
            .find_map(after_number)
    };
    // A date has hyphens around a number too, but a search's path has a dot or a slash before them.
    let is_path = |&end: &usize| first[..end].iter().any(|byte| b"./".contains(byte));
    after(b':').or_else(|| after(b'-').filter(is_path))
}

/// How many bytes of each line are columns that both have. Shared words alone, as in two lines of
/// prose that start alike, are none: there must be a number, or a delimiter after a word.
fn shared_columns<'t>(
    above: impl Iterator<Item = &'t str>,
    below: impl Iterator<Item = &'t str>,
) -> (usize, usize) {
    let (mut lengths, mut columns, mut has_word) = ((0, 0), (0, 0), false);
    for (upper, lower) in above.zip(below) {
        let is_gap = !upper.starts_with(char::is_alphanumeric);
        let is_number = !is_gap && has_digit(upper) && has_digit(lower);
        let is_alike = match is_gap {
            true => !lower.starts_with(char::is_alphanumeric),
            false => {
                upper == lower
                    || is_number
                    || is_level(upper.as_bytes()) && is_level(lower.as_bytes())
            }
        };
        if !is_alike || lengths.1 > MAX_COLUMNS {
            break;
        }
        let follows_column = has_word && lengths == columns;
        lengths = (lengths.0 + upper.len(), lengths.1 + lower.len());
        let ends_column = match is_gap {
            true => follows_column || has_word && is_delimiter(upper) && is_delimiter(lower),
            false => is_number || is_level(upper.as_bytes()),
        };
        if ends_column {
            columns = lengths;
        }
        has_word |= !is_gap;
    }
    columns
}

/// Runs of letters and digits, and the runs of anything else between them.
fn tokens(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    Tokens(line)
}

struct Tokens<'t>(&'t str);

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let is_word = self.0.chars().next()?.is_alphanumeric();
        let is_alike = |byte: &u8| byte.is_ascii() && byte.is_ascii_alphanumeric() == is_word;
        let ascii = self.0.bytes().take_while(is_alike).count();
        let rest = self.0[ascii..].trim_start_matches(|c: char| c.is_alphanumeric() == is_word);
        let token;
        (token, self.0) = self.0.split_at(self.0.len() - rest.len());
        Some(token)
    }
}

impl DoubleEndedIterator for Tokens<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let is_word = self.0.chars().next_back()?.is_alphanumeric();
        let rest = self
            .0
            .trim_end_matches(|c: char| c.is_alphanumeric() == is_word);
        let token;
        (self.0, token) = self.0.split_at(rest.len());
        Some(token)
    }
}

/// A line's content without a diff's sign, or the mark of a comment or a quotation.
fn without_marker(content: &str) -> &str {
    content.trim_start_matches([' ', '\t', '+', '-', '#', '/', '*', '>'])
}

fn has_digit(token: &str) -> bool {
    token.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_delimiter(gap: &str) -> bool {
    gap.bytes().any(|byte| DELIMITERS.contains(&byte))
}

fn is_level(word: &[u8]) -> bool {
    let is = |level: &&str| word.eq_ignore_ascii_case(level.as_bytes());
    LOG_LEVELS.iter().any(is)
}
