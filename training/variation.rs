//! Varies a window each time that it is learned from.

use fastrand::Rng;
use fencepost::detect::training::token::Token;

use crate::text::Window;
use crate::vocabulary::Vocabulary;

/// A window's words with the punctuation and some words of a clean text mixed in. The samples are
/// tidier than real attacks, and the scorer must not take that, or their topics, for the sign.
pub fn varied(window: &Window, other: &[Token], random: &mut Rng) -> Vec<Token> {
    const MAX_FILLER: usize = 12;
    let mut tokens = window.tokens().to_vec();
    let mut excerpt = |len: usize| {
        let start = random.usize(..=other.len().saturating_sub(len));
        &other[start..other.len().min(start + len)]
    };
    let (marked, filler) = (excerpt(tokens.len()), excerpt(MAX_FILLER));
    let chance = random.f32() / 2.0;
    for (index, (token, other)) in tokens.iter_mut().zip(marked).enumerate() {
        if random.f32() < if index == 0 { 0.5 } else { chance } {
            *token = token.marked_like(*other);
        }
    }
    if random.f32() < 0.6 {
        let at = if random.bool() {
            tokens.len()
        } else {
            random.usize(..=tokens.len())
        };
        tokens.splice(
            at..at,
            filler[..random.usize(..=filler.len())].iter().copied(),
        );
    }
    tokens
}

/// Swaps some words of no class for any others, so that a rare word is no sign either way.
pub fn change_topic(tokens: &mut [Token], vocabulary: &Vocabulary, random: &mut Rng) {
    let chance = 0.3 * random.f32();
    for token in tokens.iter_mut().filter(|token| token.classes() == 0) {
        if random.f32() < chance {
            let (other, _) = &vocabulary.words[random.usize(..vocabulary.words.len())];
            if other.classes() == 0 {
                *token = other.with_marks_of(*token);
            }
        }
    }
}
