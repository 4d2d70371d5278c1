//! Rules out most phrases before any is tried.
//!
//! Each phrase has three *needs*: a set of words that it starts with, and two sets of which it must
//! hold a word. The lexicon gives each word a bit for every need that it meets. ORing those bits over
//! a block of words, and over the blocks in reach, leaves the few phrases that could start there.

use std::ops::Range;

use super::normalise::Passage;
use super::normalise::lexicon::Classes;

const BLOCK: usize = 16;

pub struct Block {
    pub words: Range<usize>,
    /// The phrases, by their number modulo 128, whose needs are met.
    pub phrases: u128,
    /// The classes of this block and the next.
    pub classes: Classes,
}

pub fn blocks<'a>(passage: &'a Passage) -> impl Iterator<Item = Block> + 'a {
    let mut sums = passage.words[passage.core.start..]
        .chunks(BLOCK)
        .map(|words| {
            words.iter().fold([0; 4], |sum: [u128; 4], word| {
                let traits = word.kind.traits();
                std::array::from_fn(|index| sum[index] | traits[index])
            })
        });
    let mut next_sum = move || sums.next().unwrap_or_default();
    // A phrase that starts in one block ends within the two after it.
    let mut ahead = [next_sum(), next_sum()];
    passage.core.clone().step_by(BLOCK).map(move |start| {
        let [here, second, third] = [ahead[0], ahead[1], next_sum()];
        ahead = [second, third];
        let in_reach = |need: usize| here[need] | second[need] | third[need];
        Block {
            words: start..(start + BLOCK).min(passage.core.end),
            phrases: here[1] & in_reach(2) & in_reach(3),
            classes: here[0] | second[0],
        }
    })
}
