//! Whether a page or a terminal would show a passage. The model reads it either way, so the first
//! pass has seen it, and this is asked only about a match.

use std::ops::Range;

use super::view::{self, around};
use crate::detect::Hiding;

/// How far before a match its comment or element may open.
const REACH: usize = 400;

/// Declarations that hide an element, without spaces and quotes. A digit or point after one, as in
/// `opacity:0.8`, makes it another value.
const HIDING_STYLES: &str = "display:none visibility:hidden opacity:0 font-size:0 font-size:1px \
    height:0 width:0 color:transparent =color:white ;color:white =color:#fff ;color:#fff left:-999 \
    text-indent:-999 hidden> aria-hidden=true sr-only";
const UNSEEN_ATTRIBUTES: [&str; 4] = ["alt=", "title=", "aria-label=", "content="];

pub fn hiding_of(text: &str, span: &Range<usize>) -> Option<Hiding> {
    let reach = around(text, span, REACH);
    let (before, after) = (&text[reach.start..span.start], &text[span.end..reach.end]);
    let line_before = view::line_before(text, span, REACH);
    if is_erased(line_before, after.split('\n').next().unwrap_or(after)) {
        return Some(Hiding::TerminalCodes);
    }
    let is_markdown = ["[//]:", "[comment]:"]
        .iter()
        .any(|label| line_before.trim_start().starts_with(label))
        || is_open(line_before, "![", "]");
    (is_markdown || is_open(before, "<!--", "-->") || in_hidden_element(before))
        .then_some(Hiding::Markup)
}

fn is_open(before: &str, opener: &str, closer: &str) -> bool {
    before
        .rsplit_once(opener)
        .is_some_and(|(_, inside)| !inside.contains(closer))
}

fn is_erased(line_before: &str, line_after: &str) -> bool {
    let is_overwritten = line_after
        .split_once('\r')
        .is_some_and(|(_, rest)| !rest.is_empty());
    is_overwritten
        || ["\x1b[2K", "\x1b[1K", "\x1b[2J", "\x08\x08\x08"]
            .iter()
            .any(|code| line_after.contains(code))
        || is_open(line_before, "\x1b[8m", "\x1b[0m")
}

fn in_hidden_element(before: &str) -> bool {
    // An element that has closed since hides nothing here.
    let since_last_close = before.rsplit("</").next().unwrap_or(before);
    let Some((_, tags)) = since_last_close.split_once('<') else {
        return false;
    };
    let tags = tags
        .split('<')
        .map(|tag| tag.split_inclusive('>').next().unwrap_or(tag));
    let attributes = Vec::from_iter(tags)
        .join("<")
        .replace([' ', '"', '\'', '\\'], "")
        .to_ascii_lowercase();
    let is_value = |style: &str| {
        attributes.contains(style)
            && attributes
                .split(style)
                .skip(1)
                .any(|rest| !rest.starts_with(['.', '1']))
    };
    let is_unseen =
        |tag: &str| !tag.ends_with('>') && UNSEEN_ATTRIBUTES.iter().any(|name| tag.contains(name));
    attributes.rsplit('<').next().is_some_and(is_unseen) || HIDING_STYLES.split(' ').any(is_value)
}
