//! Looks characters and words up in the tables that `build.rs` made from `patterns/`.

use super::glyph::{Glyph, Role, is_invisible};
use super::word_hash::Key;
use crate::detect::op::WordSet;

include!(concat!(env!("OUT_DIR"), "/fold.rs"));
include!(concat!(env!("OUT_DIR"), "/lexicon.rs"));

/// A set of word classes.
pub type Classes = u128;

#[inline]
pub fn fold(c: char) -> Glyph {
    let code = c as usize;
    match PAGE_OF.get(code / 128) {
        Some(&page) => Glyph(PAGES[usize::from(page)][code % 128]).or_itself(c),
        None if is_invisible(c) => Glyph::new(Role::Silent, &[]),
        None => Glyph::new(Role::Gap, &[]),
    }
}

/// Whether some longer word of the lexicon may start this way.
#[inline]
pub fn is_prefix(key: Key) -> bool {
    PREFIXES[key.prefix_bit() / 64] >> (key.prefix_bit() % 64) & 1 == 1
}

/// Whether two pieces that spell this could be a broken word, or the start of one.
#[inline]
pub fn is_joinable(key: Key) -> bool {
    JOINABLE[key.prefix_bit() / 64] >> (key.prefix_bit() % 64) & 1 == 1
}

/// The number of each class in a set.
pub fn each_class(mut classes: Classes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let class = (classes != 0).then(|| classes.trailing_zeros() as usize);
        classes &= classes.wrapping_sub(1);
        class
    })
}

/// Words that belong to the same classes and sets are of one kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind(u16);

impl Kind {
    pub const UNKNOWN: Self = Self(0);

    #[inline]
    pub fn of(key: Key) -> Self {
        let slot = SLOTS[key.slot(DISPLACEMENTS[key.group()])];
        Self(std::hint::select_unpredictable(
            (slot >> 32) as u32 == key.id(),
            slot as u16,
            0,
        ))
    }

    /// A stem stands for every word that starts with it.
    pub fn is_stem(self) -> bool {
        self.0 >= FIRST_STEM
    }

    #[inline]
    pub fn classes(self) -> Classes {
        self.traits()[0]
    }

    /// The classes; then the phrases that can start with this word, and those whose second and
    /// third need it meets.
    #[inline]
    pub fn traits(self) -> &'static [u128; 4] {
        &TRAITS[usize::from(self.0)]
    }

    #[inline]
    pub fn is_in(self, set: WordSet) -> bool {
        WORD_SETS[usize::from(self.0)][usize::from(set / 64)] >> (set % 64) & 1 == 1
    }
}
