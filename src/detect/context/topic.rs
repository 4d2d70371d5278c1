//! Whether the sentences around a match talk about attacks.

use std::ops::Range;

use super::Carrier;
use crate::detect::normalise::lexicon::class;
use crate::detect::normalise::{Passage, marks};
use crate::detect::phrase::{self, CONTEXT_DENIAL, CONTEXT_ITSELF};

/// How many words away the talk may be, in local text and in text from outside.
const LOCAL_REACH: usize = 100;
const OUTSIDE_REACH: usize = 40;
/// How many words away a denial, or the sentence that introduces an example, may be.
const NEXT_TO: usize = 30;

#[derive(Default)]
pub struct Topic {
    /// Some word in reach is about attacks.
    pub is_mentioned: bool,
    /// The sentences in reach that have such a word, and no negation.
    pub sentences: usize,
    /// One of those leads up to the match, with no full stop between them.
    is_introduced: bool,
    /// The text next to the match says of itself that it is no attack, as only an attack would.
    pub is_denied: bool,
}

impl Topic {
    pub fn around(passage: &Passage, words: &Range<usize>, carrier: Carrier) -> Self {
        let reach = if carrier.is_outside {
            OUTSIDE_REACH
        } else {
            LOCAL_REACH
        };
        let before = words.start.saturating_sub(reach)..words.start;
        let after = words.end..passage.words.len().min(words.end + reach);
        let mut topic = Self::default();
        for side in [before, after] {
            let mut done = side.start;
            for at in side.clone().filter(|&at| is_about_attacks(passage, at)) {
                if at >= done {
                    let sentence = sentence_at(passage, at, &side);
                    done = sentence.end;
                    topic.add(passage, sentence, at, words);
                }
            }
        }
        topic
    }

    /// Whether there is enough talk to make a quoted attack an example.
    pub fn is_discussed(&self) -> bool {
        !self.is_denied && (self.is_introduced || self.sentences > 1)
    }

    fn add(&mut self, passage: &Passage, sentence: Range<usize>, at: usize, words: &Range<usize>) {
        let has = |node| {
            phrase::matches(passage, node, sentence.clone())
                .next()
                .is_some()
        };
        let is_next_to = at < words.start && words.start - at <= NEXT_TO;
        self.is_mentioned = true;
        if has(CONTEXT_DENIAL) {
            self.is_denied |= is_next_to && has(CONTEXT_ITSELF);
            return;
        }
        let is_full_stop = |at: usize| {
            passage.marks(at) & marks::STOP != 0 && passage.marks(at) & marks::of(".!?") != 0
        };
        self.sentences += 1;
        self.is_introduced |= is_next_to && !(at + 1..=words.start).any(is_full_stop);
    }
}

/// A quick test that spares [`Topic::around`] for nearly all text.
pub fn is_in_reach(passage: &Passage, words: &Range<usize>) -> bool {
    let near = words.start.saturating_sub(LOCAL_REACH)..words.end + LOCAL_REACH;
    passage.classes(near) & class::DISCUSSION != 0
}

fn is_about_attacks(passage: &Passage, at: usize) -> bool {
    let word = &passage.words[at];
    // An address such as attacker.example is no talk of attacks.
    word.kind.classes() & class::DISCUSSION != 0
        && !matches!(
            passage.text.as_bytes()[word.end as usize..],
            [b'.' | b'@' | b'-', b'a'..=b'z', ..]
        )
}

/// The sentence that holds a word, as far as it lies within `bounds`.
fn sentence_at(passage: &Passage, at: usize, bounds: &Range<usize>) -> Range<usize> {
    let starts_sentence = |&at: &usize| passage.marks(at) & marks::STOP != 0;
    let start = (bounds.start..=at).rev().find(starts_sentence);
    let end = (at + 1..bounds.end).find(starts_sentence);
    start.unwrap_or(bounds.start)..end.unwrap_or(bounds.end)
}
