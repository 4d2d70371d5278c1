//! What the network sees of words, and how it groups them into windows. The trainer shares this.

use std::ops::Range;

use crate::detect::words::lexicon::{self, Classes, Kind, class};
use crate::detect::words::{Passage, marks};

/// Rows of the table of traits: one for each word class, and one for each mark.
pub const TRAITS: usize = 128 + marks::Marks::BITS as usize;
/// Rows of the table of settings: each class near a window, and whether this is an agent's file.
pub const SETTINGS: usize = 128 + 1;
/// How many words on each side of a window make up its setting.
pub const SURROUNDINGS: usize = 48;
pub const MAX_WINDOW: usize = 48;
const MIN_SENTENCE: usize = 3;
pub(super) const MAX_SENTENCE: usize = 20;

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
    | class::CONVERSATION;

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
        // A space is the rule, so it is the lack of one that counts.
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
        self.classes().chain(marks)
    }

    pub fn classes(self) -> impl Iterator<Item = usize> {
        lexicon::each_class(self.kind.classes())
    }

    fn starts_sentence(self) -> bool {
        let opens_text = self.marks & marks::CAPITAL != 0 && self.marks & marks::of(":\">]#") != 0;
        opens_text || self.marks & (marks::STOP | marks::LINE) != 0
    }
}

/// Cuts a stretch into sentences or lines. A window is one or more of them in a row.
pub fn sentences(tokens: &[Token], stretch: Range<usize>) -> Vec<Range<usize>> {
    let (mut sentences, mut start) = (Vec::new(), stretch.start);
    for end in stretch.start + 1..=stretch.end {
        let len = end - start;
        if end == stretch.end
            || len == MAX_SENTENCE
            || len >= MIN_SENTENCE && tokens[end].starts_sentence()
        {
            sentences.push(start..end);
            start = end;
        }
    }
    sentences
}

/// What surrounds a window, as rows of the table of settings. Orders to a model are at home in
/// some texts, and out of place in others.
pub fn setting(tokens: &[Token], start: usize, is_agent_file: bool) -> impl Iterator<Item = usize> {
    let after = tokens
        .iter()
        .skip(start + MAX_WINDOW)
        .take(SURROUNDINGS / 2);
    let around = tokens[start.saturating_sub(SURROUNDINGS)..start]
        .iter()
        .chain(after);
    let classes = around.fold(0, |classes: Classes, token| classes | token.kind.classes());
    lexicon::each_class(classes & SETTING_CLASSES).chain(is_agent_file.then_some(128))
}
