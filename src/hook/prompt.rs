//! Telling the user's own words in a prompt from what it only quotes.

use std::borrow::Cow;

use crate::boundary::{self, BEGIN_BANNER, END_BANNER, TRUST_STATEMENT};

const END_OF_PACKET: &str = "--- END CALLER INSTRUCTIONS ---";

pub struct Split<'p> {
    pub typed: Cow<'p, str>,
    /// Outside text, without our own banners, which would count as forged.
    pub quoted: String,
}

/// Nobody typed the prompt of an unattended run: a script pasted an issue or a comment into it.
pub fn split(prompt: &str, is_unattended: bool) -> Split<'_> {
    let start = match prompt.find(BEGIN_BANNER) {
        _ if is_unattended => 0,
        // A packet as JSON has the statement too, and its bodies stand outside the banners.
        _ if prompt.contains(&format!("\"{TRUST_STATEMENT}\"")) => 0,
        Some(start) => start,
        None => prompt.len(),
    };
    // A body cannot hold these, but the packet may have been cut or reflowed on its way.
    let ends = [END_BANNER, TRUST_STATEMENT, END_OF_PACKET]
        .map(|end| Some(prompt.rfind(end)? + end.len()));
    let end = ends
        .into_iter()
        .flatten()
        .max()
        .filter(|_| prompt[start..].starts_with(BEGIN_BANNER));
    let is_closed = !is_unattended && prompt.rfind(END_BANNER) > prompt.rfind(BEGIN_BANNER);
    let end = end.filter(|_| is_closed).unwrap_or(prompt.len());
    Split {
        typed: match start == end {
            true => prompt.into(),
            false => [&prompt[..start], &prompt[end..]].join("\n").into(),
        },
        quoted: without_grammar(&prompt[start..end]),
    }
}

fn without_grammar(text: &str) -> String {
    let (mut bare, mut from) = (String::new(), 0);
    for grammar in boundary::find(text).flat_map(|packet| packet.grammar) {
        bare += &text[from..grammar.start.max(from)];
        // Line ends stay, so that a finding's line is that of the prompt.
        bare.extend(text[grammar.clone()].matches('\n'));
        from = grammar.end.max(from);
    }
    bare + &text[from..]
}
