//! Turns text into words, with their disguises undone.
//!
//! The `tokenizer` reads plain ASCII, and hands anything else to the `normaliser`. Both hash a word's
//! folded letters and look the hash up in the `lexicon`, so no string is ever built.

mod glyph;
pub mod lexicon;
pub mod marks;
mod normaliser;
mod passage;
mod tokenizer;
mod word_hash;

use std::cell::Cell;

pub use glyph::is_invisible;
use lexicon::Kind;
pub use passage::{Passage, for_each_passage, has_words_at};

/// One word, wherever its letters lie and however they were disguised.
#[derive(Clone)]
pub struct Word {
    pub start: u32,
    pub end: u32,
    /// A hash of the folded letters.
    pub id: u32,
    pub kind: Kind,
    /// What stands before the word. Few words are ever asked, so this is worked out on demand.
    marks: Cell<marks::Marks>,
}

impl Word {
    #[inline]
    fn new(start: usize, end: usize, id: u32, kind: Kind) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
            id,
            kind,
            marks: Cell::new(0),
        }
    }
}
