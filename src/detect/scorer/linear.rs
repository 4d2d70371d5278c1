//! The scorer's linear half: one weight for each word, word pair and arrangement of classes. It
//! adds up evidence that the network, which learns from the same samples, errs on in other ways.

use super::token::Token;
use crate::detect::normalise::lexicon::{Classes, class, each_class};

pub const WEIGHTS: usize = 1 << 18;
/// Features below this name no single word, so they carry over to wordings that were never seen.
pub const CLASS_FEATURES: usize = WEIGHTS / 2;
/// What 1 is in a weight.
pub const UNIT: i32 = 128;
/// Two classes this close in a sentence count as an ordered pair.
pub const REACH: usize = 4;
/// These say nothing of a window as a whole, only of their neighbours.
const SMALL_WORDS: Classes = class::THE | class::TO | class::IN | class::BE;

#[derive(Clone, Copy)]
enum Family {
    Word = 1,
    WordPair,
    Opening,
    ClassPair,
    ClassTriple,
    NearClasses,
    WindowClasses,
    Setting,
}

/// The features of the last of these words, given those before it.
#[inline]
pub fn of_word(tokens: &[Token], mut add: impl FnMut(usize)) {
    let Some((token, before)) = tokens.split_last() else {
        return;
    };
    let joined = tokens
        .iter()
        .rev()
        .take(REACH)
        .take_while(|token| !token.follows_break())
        .count();
    let before = &before[before.len().saturating_sub(joined)..];
    let earlier = |back: usize| before.len().checked_sub(back).map(|at| before[at]);
    let main_class =
        |back| earlier(back).map_or(200, |token| token.classes().trailing_zeros() as usize);
    add(feature(Family::Word, token.id.into()));
    add(feature(
        Family::WordPair,
        u64::from(token.id) << 32 | earlier(1).map_or(0, |token| u64::from(token.id)),
    ));
    let near = before.iter().fold(0, |near, token| near | token.classes()) & !SMALL_WORDS;
    for class in each_class(token.classes()) {
        add(of_classes(Family::ClassPair, [class, main_class(1), 0]));
        add(of_classes(
            Family::ClassTriple,
            [class, main_class(1), main_class(2)],
        ));
        if token.opens_clause() {
            add(of_classes(Family::Opening, [class, 0, 0]));
        }
        each_class(near).for_each(|other| add(of_classes(Family::NearClasses, [class, other, 0])));
    }
}

/// The features that a window gains when it grows from one set of classes to another.
#[inline]
pub fn of_growth(mut present: Classes, grown: Classes, mut add: impl FnMut(usize)) {
    for new in each_class(grown & !present & !SMALL_WORDS) {
        present |= 1 << new;
        each_class(present & !SMALL_WORDS).for_each(|old| {
            add(of_classes(
                Family::WindowClasses,
                [new.min(old), new.max(old), 0],
            ))
        });
    }
}

pub fn of_setting(row: usize) -> usize {
    feature(Family::Setting, row as u64)
}

#[inline]
fn of_classes(family: Family, [a, b, c]: [usize; 3]) -> usize {
    feature(family, (a << 16 | b << 8 | c) as u64)
}

#[inline]
fn feature(family: Family, value: u64) -> usize {
    let hash = ((value ^ (family as u64) << 24).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
        % CLASS_FEATURES;
    hash + if matches!(family, Family::Word | Family::WordPair) {
        CLASS_FEATURES
    } else {
        0
    }
}
