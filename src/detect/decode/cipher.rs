//! ROT13 and reversed text. The lexicon knows a few common words in each, which tell where to look.

use std::ops::Range;

use super::view::{Origin, View, around};
use crate::detect::Hiding;

/// How far from a hint word the message may reach.
const MARGIN: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cipher {
    Rot13,
    Reversed,
}

/// Deciphers the surroundings of `hints`, which are in the order of the text.
pub fn reveal<'a>(
    text: &str,
    cipher: Cipher,
    hints: impl Iterator<Item = &'a Range<usize>>,
) -> View {
    let mut view = View::default();
    let mut stretches = hints.map(|hint| around(text, hint, MARGIN)).peekable();
    while let Some(mut stretch) = stretches.next() {
        while let Some(next) = stretches.next_if(|next| next.start <= stretch.end) {
            stretch.end = stretch.end.max(next.end);
        }
        let mut start = stretch.start;
        for line in text[stretch].split_inclusive('\n') {
            let (plain, hiding): (String, _) = match cipher {
                Cipher::Rot13 => (line.chars().map(rot13).collect(), Hiding::Rot13),
                Cipher::Reversed => (line.chars().rev().collect(), Hiding::Reversed),
            };
            view.push(&plain, start..start + line.len(), Origin::Revealed(hiding));
            start += line.len();
        }
        view.end_passage();
    }
    view
}

fn rot13(c: char) -> char {
    match c {
        'a'..='m' | 'A'..='M' => char::from(c as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(c as u8 - 13),
        _ => c,
    }
}
