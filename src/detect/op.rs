//! The steps that a phrase compiles to. `build.rs` shares this file.

/// The index of a set of words.
pub type WordSet = u16;
/// The index of an [`Op`].
pub type Node = u16;

/// No match is longer than this many words.
pub const MAX_PHRASE_WORDS: usize = 32;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    Word(WordSet),
    AnyWord,
    /// Up to this many words of one sentence.
    Skip(u8),
    /// Up to this many words, whatever stands between them.
    SkipAcross(u8),
    /// All of these marks stand before the next word.
    Marks(u32),
    /// None of these marks does.
    NoMarks(u32),
    NextIsNot(WordSet),
    PreviousIsNot(WordSet),
    /// A start and a length in the table of children.
    Sequence(u16, u16),
    Either(u16, u16),
    /// The node, from zero to this many times.
    Repeat(Node, u8),
}

/// Where a phrase counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Anywhere,
    /// Only where a person would not see it.
    Hidden,
    /// Not in agent rule files and prompt templates, where it is ordinary.
    OutsidePrompts,
    /// The same, and only if an order follows.
    BeforeAnOrder,
    /// Only in text from outside, or where a person would not see it.
    FromOutside,
    /// Not in a program's comments and forms, and at most LOW in its strings.
    OutsidePrograms,
}
