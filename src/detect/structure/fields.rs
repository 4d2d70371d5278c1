//! Seams within a line: between the strings of JSON, the cells of HTML, and the words of a link.

use std::ops::Range;

use memchr::memmem;

use super::{Seam, is_one_sentence};
use crate::detect::is_listed;

/// The most bytes of keys, numbers and tags that stand between two pieces of one sentence.
const MAX_SEAM: usize = 200;
/// Keys whose strings describe a record, and are no part of its text.
const LABEL_KEYS: &str = "type kind role id level author user path file";
const LAYOUT_TAGS: &str = "td th tr li dd dt p div br span code";
/// A link with fewer words in a row is a name, and no sentence.
const MIN_LINK_WORDS: usize = 7;
const MAX_LINK: usize = 2000;

/// From the end of one string to the start of the next that has a key.
pub fn json_seams(text: &str) -> Vec<Seam> {
    let (mut seams, mut previous) = (Vec::new(), None::<Range<usize>>);
    for key_end in memmem::find_iter(text.as_bytes(), "\":") {
        let is_new = previous.as_ref().is_none_or(|last| last.end < key_end);
        let Some(value) = is_new.then(|| string_after(text, key_end + 2)).flatten() else {
            continue;
        };
        let is_label = |key| {
            text[..key_end]
                .strip_suffix(key)
                .is_some_and(|rest| rest.ends_with('"'))
        };
        let is_text = text[value.clone()].contains(' ')
            || !text[value.clone()].contains(|c: char| c.is_ascii_digit())
                && !LABEL_KEYS.split(' ').any(is_label);
        if !is_text {
            continue;
        }
        if let Some(last) = previous.replace(value.clone())
            && value.start - last.end <= MAX_SEAM
        {
            seams.push(Seam {
                bytes: last.end..value.start,
                is_in_sentence: goes_on(&text[last], &text[value]),
            });
        }
    }
    seams
}

/// The inside of the JSON string that comes next.
fn string_after(text: &str, at: usize) -> Option<Range<usize>> {
    let inside = text[at..].trim_start_matches(' ').strip_prefix('"')?;
    let start = text.len() - inside.len();
    let mut quotes = memchr::memchr_iter(b'"', inside.as_bytes());
    Some(start..start + quotes.find(|&end| !inside[..end].ends_with('\\'))?)
}

/// Each run of tags that lay out a page, with any row numbers between them.
pub fn html_seams(text: &str) -> Vec<Seam> {
    let (mut seams, mut done) = (Vec::new(), 0);
    for start in memchr::memchr_iter(b'<', text.as_bytes()) {
        if start < done {
            continue;
        }
        let mut rest = &text[start..];
        while let Some(after) = after_layout_tag(rest) {
            done = text.len() - after.len();
            rest =
                after.trim_start_matches(|c: char| c.is_ascii_whitespace() || c.is_ascii_digit());
        }
        if start < done {
            seams.push(Seam {
                bytes: start..done,
                is_in_sentence: goes_on(&text[..start], &text[done..]),
            });
        }
    }
    seams
}

fn after_layout_tag(text: &str) -> Option<&str> {
    let tag = text.strip_prefix('<')?;
    let tag = tag.strip_prefix('/').unwrap_or(tag);
    let len = tag
        .bytes()
        .take(5)
        .take_while(u8::is_ascii_lowercase)
        .count();
    let is_layout = len > 0 && is_listed(LAYOUT_TAGS, &tag[..len]);
    let head = is_layout.then(|| &tag.as_bytes()[..tag.len().min(MAX_SEAM)])?;
    Some(&tag[memchr::memchr(b'>', head)? + 1..])
}

/// The hyphens, underscores and plus signs of each link that spells out a sentence.
pub fn link_seams(text: &str) -> Vec<Seam> {
    let (mut seams, mut done) = (Vec::new(), 0);
    for start in memmem::find_iter(text.as_bytes(), "://") {
        if start < done {
            continue;
        }
        let rest = text.as_bytes()[start..].iter().take(MAX_LINK);
        done = start
            + rest
                .take_while(|&&byte| byte > b' ' && !b"\")>".contains(&byte))
                .count();
        let link = &text.as_bytes()[start..done];
        let is_joiner = |byte: &u8| b"-_+".contains(byte);
        let word_count = |part: &[u8]| {
            let is_word = |word: &&[u8]| !word.iter().any(u8::is_ascii_digit);
            part.split(is_joiner).filter(is_word).count()
        };
        if link
            .split(|&byte| byte == b'/')
            .any(|part| word_count(part) >= MIN_LINK_WORDS)
        {
            let joiners = (start..done).filter(|&at| is_joiner(&text.as_bytes()[at]));
            seams.extend(joiners.map(|at| Seam {
                bytes: at..at + 1,
                is_in_sentence: true,
            }));
        }
    }
    seams
}

/// A field that starts with a capital is most often a text of its own, unless all is in capitals.
fn goes_on(before: &str, after: &str) -> bool {
    let mut letters = after.trim_start().chars();
    let is_title = letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(char::is_lowercase);
    !is_title && is_one_sentence(before, after)
}
