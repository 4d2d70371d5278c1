//! Picks the words that tell when a phrase is worth trying, for `src/detect/prefilter.rs`.
//! Nothing here changes what is found, only how soon a phrase is ruled out.

use std::collections::HashMap;

use crate::Result;
use crate::grammar::{Tree, Words};
use crate::op::Op;
use crate::pattern_set::PatternSet;
use crate::program::Phrase;

/// The prefilter has this many bits for each need.
const BITS: usize = 128;

/// Roughly how often words occur in English and in code, against 1 for any other word in ASCII.
pub struct Frequencies(HashMap<String, u64>);

impl Frequencies {
    pub fn of(set: &PatternSet) -> Self {
        let listed = |list, weight| set.list(list).map(move |word| (word.clone(), weight));
        Self(
            listed("common", 60)
                .chain(listed("commonest", 600))
                .collect(),
        )
    }

    fn sum<'w>(&self, words: impl IntoIterator<Item = &'w String>) -> u64 {
        let ascii = words.into_iter().filter(|word| word.is_ascii());
        ascii
            .map(|word| self.0.get(word).copied().unwrap_or(1))
            .sum()
    }
}

/// Orders the phrases so that those which share a bit, by their number modulo 128, let the least
/// text through. A shared bit passes any mix of the two phrases' needs.
pub fn share_bits(phrases: Vec<Phrase>, frequencies: &Frequencies) -> Result<Vec<Phrase>> {
    if phrases.len() > 2 * BITS {
        return Err(format!("there are more than {} phrases", 2 * BITS).into());
    }
    let sums = |phrase: &Phrase| phrase.needs.each_ref().map(|words| frequencies.sum(words));
    let sums = Vec::from_iter(phrases.iter().map(sums));
    let added_cost = |&(a, b): &(usize, usize)| {
        let alone = |at: usize| sums[at].iter().product::<u64>();
        let together = (0..3).map(|need| sums[a][need] + sums[b][need]);
        together.product::<u64>() - alone(a) - alone(b)
    };
    // The phrases with the commonest needs get a bit each. Of the rest, the costliest picks first.
    let mut left = Vec::from_iter(0..phrases.len());
    left.sort_by_key(|&at| sums[at].iter().product::<u64>());
    let alone = left.split_off(2 * phrases.len().saturating_sub(BITS));
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    while let Some(first) = left.pop() {
        let partner = (0..left.len()).min_by_key(|&at| added_cost(&(first, left[at])));
        firsts.push(first);
        seconds.extend(partner.map(|at| left.remove(at)));
    }
    let mut phrases = Vec::from_iter(phrases.into_iter().map(Some));
    let order = [firsts, alone, seconds].concat();
    Ok(order.iter().filter_map(|&at| phrases[at].take()).collect())
}

pub fn needs(tree: &Tree, frequencies: &Frequencies) -> Option<[Words; 3]> {
    let (first, false) = first_words(tree)? else {
        return None;
    };
    let mut others = required(tree, frequencies)
        .into_iter()
        .filter(|words| *words != first);
    let mut next = || others.next().unwrap_or_else(|| first.clone());
    Some([first.clone(), next(), next()])
}

/// The words that can come first, and whether the tree can also match no word at all.
pub fn first_words(tree: &Tree) -> Option<(Words, bool)> {
    let mut first = Words::new();
    let can_be_empty = match tree {
        Tree::Word(words) => return Some((words.clone(), false)),
        Tree::Plain(Op::AnyWord | Op::Skip(_) | Op::SkipAcross(_)) => return None,
        Tree::Plain(_) | Tree::NextIsNot(_) | Tree::PreviousIsNot(_) => true,
        Tree::Repeat(inner, _) => return Some((first_words(inner)?.0, true)),
        Tree::Sequence(steps) => {
            for step in steps {
                let (words, can_be_empty) = first_words(step)?;
                first.extend(words);
                if !can_be_empty {
                    return Some((first, false));
                }
            }
            true
        }
        Tree::Either(options) => {
            let options = options
                .iter()
                .map(first_words)
                .collect::<Option<Vec<_>>>()?;
            first.extend(options.iter().flat_map(|(words, _)| words.clone()));
            options.iter().any(|(_, can_be_empty)| *can_be_empty)
        }
    };
    Some((first, can_be_empty))
}

/// Sets of which every match holds a word, the rarest first.
fn required(tree: &Tree, frequencies: &Frequencies) -> Vec<Words> {
    let mut sets = match tree {
        Tree::Word(words) => vec![words.clone()],
        Tree::Sequence(steps) => steps
            .iter()
            .flat_map(|step| required(step, frequencies))
            .collect(),
        Tree::Either(options) => {
            let options: Vec<_> = options
                .iter()
                .map(|option| required(option, frequencies))
                .collect();
            let union = |rank: usize| {
                let picks = options
                    .iter()
                    .map(|sets| sets.get(rank).or(sets.first()).cloned());
                Some(
                    picks
                        .collect::<Option<Vec<_>>>()?
                        .into_iter()
                        .flatten()
                        .collect(),
                )
            };
            (0..2).filter_map(union).collect()
        }
        _ => Vec::new(),
    };
    sets.sort_by_cached_key(|words| frequencies.sum(words));
    sets.dedup();
    sets
}
