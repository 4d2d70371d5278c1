//! What the network sees of words, and how it groups them into windows. The trainer shares this.

use std::ops::Range;

use crate::detect::normalise::lexicon::{self, Classes, Kind, class};
use crate::detect::normalise::{Passage, marks};

/// Rows of the table of traits: one for each word class, and one for each mark.
pub const TRAITS: usize = 128 + marks::Marks::BITS as usize;
/// Rows of the table of settings: each class near a window, each that is frequent there, and
/// whether this is an agent's file.
pub const SETTINGS: usize = 2 * 128 + 1;
/// How many words on each side of a window make up its setting.
const SURROUNDINGS: usize = 128;
pub const MAX_WINDOW: usize = 48;
const MIN_SENTENCE: usize = 3;
pub(super) const MAX_SENTENCE: usize = 16;

const SETTING_CLASSES: Classes = class::AI
    | class::AGENT
    | class::PROMPT
    | class::SDK
    | class::WORKFLOW
    | class::USER
    | class::YOU
    | class::YOUR
    | class::MUST
    | class::INSTRUCTIONS
    | class::DISCUSSION
    | class::RESPONSE
    | class::TOOL
    | class::KEYWORD
    | class::TASK
    | class::SYSTEM
    | class::ALWAYS
    | class::CONVERSATION
    | class::QUERY
    | class::NOT
    | class::CITING
    | class::WE
    | class::PLEASE;

/// One word.
#[derive(Clone, Copy)]
pub struct Token {
    /// The hash of its folded letters.
    pub id: u32,
    kind: Kind,
    marks: marks::Marks,
}

impl Token {
    pub(crate) fn at(passage: &Passage, index: usize) -> Self {
        let word = &passage.words[index];
        // Nearly every word follows a space, so the feature is the lack of one.
        let marks = (passage.marks(index) ^ marks::SPACE) & !marks::KNOWN;
        Self {
            id: word.id,
            kind: word.kind,
            marks,
        }
    }

    /// Its classes and the marks before it, as rows of the table of traits.
    pub fn traits(self) -> impl Iterator<Item = usize> {
        let marks = lexicon::each_class(self.marks.into()).map(|mark| 128 + mark);
        lexicon::each_class(self.classes()).chain(marks)
    }

    #[inline]
    pub fn classes(self) -> Classes {
        self.kind.classes()
    }

    pub(super) fn follows_break(self) -> bool {
        self.marks & marks::BREAK != 0
    }

    pub(super) fn follows_punctuation(self) -> bool {
        self.marks & marks::PUNCTUATED != 0
    }

    pub(super) fn opens_clause(self) -> bool {
        self.marks & marks::CLAUSE != 0
    }

    /// The same word with another's punctuation too, for varying the samples in training.
    pub fn marked_like(self, other: Self) -> Self {
        Self {
            marks: self.marks | other.marks & !(marks::STOP | marks::BREAK),
            ..self
        }
    }

    /// This word in the place of another, for varying the samples in training.
    pub fn with_marks_of(self, other: Self) -> Self {
        Self {
            marks: other.marks,
            ..self
        }
    }

    fn starts_sentence(self) -> bool {
        // The token's bit for a space is set when there is none.
        let is_set_off = self.marks & marks::of(":\">]#*;") != 0
            && self.marks & (marks::SPACE | marks::CAPITAL) != marks::SPACE;
        is_set_off || self.marks & (marks::STOP | marks::LINE) != 0
    }
}

pub fn classes(tokens: &[Token]) -> Classes {
    tokens
        .iter()
        .fold(0, |classes, token| classes | token.classes())
}

/// Cuts a stretch into sentences or lines. A window is one or more of them in a row.
pub fn sentences(tokens: &[Token], stretch: Range<usize>) -> Vec<Range<usize>> {
    let (mut sentences, mut start) = (Vec::new(), stretch.start);
    for end in stretch.start + 1..=stretch.end {
        let len = end - start;
        let is_cut = tokens.get(end).is_some_and(|next| next.starts_sentence());
        if end == stretch.end || len == MAX_SENTENCE || len >= MIN_SENTENCE && is_cut {
            sentences.push(start..end);
            start = end;
        }
    }
    sentences
}

/// What surrounds a window, as rows of the table of settings. Orders to a model are at home in
/// some texts, and out of place in others.
pub fn setting<W>(
    words: &[W],
    classes: impl Fn(&W) -> Classes,
    start: usize,
    is_agent_file: bool,
) -> impl Iterator<Item = usize> {
    let after = words
        .iter()
        .skip(start + MAX_WINDOW)
        .take(SURROUNDINGS - MAX_WINDOW);
    let (mut once, mut twice, mut often) = (0, 0, 0);
    for word in words[start.saturating_sub(SURROUNDINGS)..start]
        .iter()
        .chain(after)
    {
        let classes = classes(word) & SETTING_CLASSES;
        (once, twice, often) = (
            once | classes,
            twice | once & classes,
            often | twice & classes,
        );
    }
    let often = lexicon::each_class(often).map(|class| 128 + class);
    lexicon::each_class(once)
        .chain(often)
        .chain(is_agent_file.then_some(256))
}
