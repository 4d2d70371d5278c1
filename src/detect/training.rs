//! What the trainer needs of the scanner, so that both see the same features. Not a stable API.

// Nothing here is for other callers.
#![allow(missing_docs)]

use std::ops::Range;

pub use super::context::is_agent_file;
use super::normalise::for_each_passage;
pub use super::normalise::lexicon::each_class;
use super::scorer::token::Token;
pub use super::scorer::{gate, linear, model, token, window};
use super::{Report, Scanner, Source, engine};

/// Calls `visit` with each word of a text, and its bytes there.
pub fn for_each_token(text: &str, mut visit: impl FnMut(Token, Range<usize>)) {
    for_each_passage(text, 0..text.len(), |passage| {
        passage
            .core
            .clone()
            .for_each(|at| visit(Token::at(passage, at), passage.span(&(at..at + 1))));
    });
}

/// A scan with the built-in rules and another model.
pub fn scan(text: &str, source: Source, model: &model::Model) -> Report {
    engine::scan(&Scanner::default(), model, text, source)
}
