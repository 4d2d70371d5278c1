//! Matches the built-in rules' phrases against words. Every step moves a set of positions forward
//! at once, so nothing backtracks.

use std::ops::Range;

use super::normalise::{Passage, marks};
use super::op::Op::{self, *};
use super::op::Scope::{self, *};
use super::op::{MAX_PHRASE_WORDS, Node, WordSet};

include!(concat!(env!("OUT_DIR"), "/phrases.rs"));

pub struct PhraseMatch {
    /// An index into the built-in rules.
    pub rule: usize,
    pub scope: Scope,
    pub words: Range<usize>,
}

/// Tries the phrases among `candidates`, a set of their numbers modulo 128, at each of `starts`.
/// Returns the number of tries.
pub fn find(
    passage: &Passage,
    starts: Range<usize>,
    candidates: u128,
    mut found: impl FnMut(PhraseMatch),
) -> usize {
    let (mut tries, mut matched) = (0, Vec::new());
    for start in starts {
        let mut numbers = candidates & passage.words[start].kind.traits()[1];
        if numbers == 0 {
            continue;
        }
        tries += numbers.count_ones() as usize;
        while numbers != 0 {
            let bit = numbers.trailing_zeros() as usize;
            for &(rule, root, scope) in PHRASES.iter().skip(bit).step_by(128) {
                let len = lengths(passage, root, start).checked_ilog2();
                matched.extend(
                    len.filter(|&len| len > 0)
                        .map(|len| (root, rule, scope, len)),
                );
            }
            numbers &= numbers - 1;
        }
        // The numbers are dealt out for speed, and must not decide which match is reported.
        matched.sort_by_key(|&(root, rule, ..)| (root, rule));
        for (_, rule, scope, len) in matched.drain(..) {
            found(PhraseMatch {
                rule: rule.into(),
                scope,
                words: start..start + len as usize,
            });
        }
    }
    tries
}

/// Whether a match of at most `max_words` runs right up to, and into the sentence of, word `end`.
pub fn leads_to(passage: &Passage, root: Node, end: usize, max_words: usize) -> bool {
    let mut starts = end.saturating_sub(max_words)..end;
    passage.marks(end) & marks::STOP == 0
        && starts.any(|start| lengths(passage, root, start) >> (end - start) & 1 == 1)
}

/// The longest match from each of these words.
pub fn matches(
    passage: &Passage,
    root: Node,
    starts: Range<usize>,
) -> impl Iterator<Item = Range<usize>> {
    starts.filter_map(move |start| {
        Some(start..start + lengths(passage, root, start).checked_ilog2()? as usize)
    })
}

/// Bit `n` is set when the `n` words from `start` match.
fn lengths(passage: &Passage, root: Node, start: usize) -> u64 {
    Matcher { passage, start }
        .step(root, Positions { joined: 0, free: 1 })
        .all()
}

/// Where the next word may be, counted from the start of the match.
#[derive(Clone, Copy, Default)]
struct Positions {
    /// The next word must belong with the last: no break stands between them.
    joined: u64,
    /// The phrase has itself said what may stand before the next word.
    free: u64,
}

impl Positions {
    fn all(self) -> u64 {
        self.joined | self.free
    }

    fn or(self, other: Self) -> Self {
        Self {
            joined: self.joined | other.joined,
            free: self.free | other.free,
        }
    }

    fn only(self, kept: u64) -> Self {
        Self {
            joined: self.joined & kept,
            free: self.free & kept,
        }
    }
}

struct Matcher<'a> {
    passage: &'a Passage<'a>,
    start: usize,
}

impl Matcher<'_> {
    /// Most nodes fail at their first word, which takes one look.
    #[inline]
    fn step(&self, node: Node, mut at: Positions) -> Positions {
        if let Some(openers) = FIRST_WORDS[usize::from(node)] {
            at = at.only(self.filter(at.all(), |index| self.is_in(index, openers)));
        }
        match at.all() {
            0 => at,
            _ => self.apply(node, at),
        }
    }

    #[inline]
    fn is_in(&self, index: usize, set: WordSet) -> bool {
        self.passage
            .words
            .get(index)
            .is_some_and(|word| word.kind.is_in(set))
    }

    fn apply(&self, node: Node, at: Positions) -> Positions {
        let is_in = |index, set| self.is_in(index, set);
        let children = |first: u16, len: u16| &CHILDREN[first.into()..usize::from(first + len)];
        match OPS[usize::from(node)] {
            Word(set) => self.advance(at.only(self.filter(at.all(), |index| is_in(index, set)))),
            AnyWord => self.advance(at),
            Skip(count) => self.repeat(at, count, |at| self.advance(at)),
            SkipAcross(count) => {
                let unbound = |at: Positions| Positions {
                    joined: 0,
                    free: at.all(),
                };
                unbound(self.repeat(at, count, |at| self.advance(unbound(at))))
            }
            Marks(wanted) => {
                let free = self.filter(at.all(), |index| {
                    self.passage.marks(index) & wanted == wanted
                });
                Positions { joined: 0, free }
            }
            NoMarks(unwanted) => {
                at.only(self.filter(at.all(), |index| self.passage.marks(index) & unwanted == 0))
            }
            NextIsNot(set) => {
                at.only(self.filter(at.all(), |index| !is_in(index, set) || self.is_apart(index)))
            }
            PreviousIsNot(set) => at.only(self.filter(at.all(), |index| {
                self.is_apart(index) || !is_in(index - 1, set)
            })),
            Sequence(first, len) => {
                let mut at = at;
                for &child in children(first, len) {
                    at = self.step(child, at);
                    if at.all() == 0 {
                        break;
                    }
                }
                at
            }
            Either(first, len) => children(first, len)
                .iter()
                .fold(Positions::default(), |all, &child| {
                    all.or(self.step(child, at))
                }),
            Repeat(child, count) => self.repeat(at, count, |at| self.step(child, at)),
        }
    }

    /// Moves each position past one word.
    #[inline]
    fn advance(&self, at: Positions) -> Positions {
        let joined = self.filter(at.joined, |index| {
            self.passage.marks(index) & marks::BREAK == 0
        });
        let room = (self.passage.words.len() - self.start).min(MAX_PHRASE_WORDS);
        Positions {
            joined: ((joined | at.free) & ((1 << room) - 1)) << 1,
            free: 0,
        }
    }

    fn repeat(
        &self,
        from: Positions,
        count: u8,
        once: impl Fn(Positions) -> Positions,
    ) -> Positions {
        let (mut all, mut newest) = (from, from);
        for _ in 0..count {
            newest = once(newest).only(!all.all());
            if newest.all() == 0 {
                break;
            }
            all = all.or(newest);
        }
        all
    }

    /// Whether punctuation parts a word from the one before it.
    fn is_apart(&self, index: usize) -> bool {
        index == 0 || self.passage.marks(index) & (marks::BREAK | marks::of(",:")) != 0
    }

    #[inline]
    fn filter(&self, positions: u64, keep: impl Fn(usize) -> bool) -> u64 {
        let (mut kept, mut left) = (0, positions);
        while left != 0 {
            let position = left.trailing_zeros();
            kept |= u64::from(keep(self.start + position as usize)) << position;
            left &= left - 1;
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::{EXAMPLES, PHRASES, matches};
    use crate::detect::normalise::for_each_passage;
    use crate::detect::op::Scope;
    use crate::detect::{Scanner, Source, rules};

    #[test]
    fn each_phrase_matches_its_example_and_the_scanner_reports_it() {
        let fails = |&(&(rule, root, scope), example): &(&(u16, _, _), &&str)| {
            let mut is_matched = false;
            for_each_passage(example, 0..example.len(), |passage| {
                is_matched |= matches(passage, root, passage.core.clone())
                    .next()
                    .is_some();
            });
            let source = if scope == Scope::FromOutside {
                Source::Outside
            } else {
                Source::Unknown
            };
            let (rule, report) = (
                &rules()[usize::from(rule)],
                Scanner::default().scan_from(example, source),
            );
            let mut findings = report.findings.iter();
            !is_matched
                || !findings.any(|found| found.rule == rule.id && found.severity == rule.severity)
        };
        let failures = PHRASES.iter().zip(&EXAMPLES).filter(fails);
        let failures = Vec::from_iter(failures.map(|(_, example)| example));
        assert!(failures.is_empty(), "{failures:#?}");
    }
}
