//! A stretch of a text's words, with enough on both sides to judge them.

use std::ops::Range;

use super::Word;
use super::lexicon::{self, Classes};
use super::marks::{self, Marks};
use super::reader::Reader;

/// Words judged at a time. Memory stays the same however long the text is.
const CORE: usize = 1024;
/// Words kept on each side of those, as context and for matches that run on.
const MARGIN: usize = 128;

pub struct Passage<'a> {
    pub text: &'a str,
    pub words: &'a [Word],
    /// The words at which matches start. Each word of a text is in one passage's core.
    pub core: Range<usize>,
}

pub fn for_each_passage(text: &str, mut visit: impl FnMut(&Passage)) {
    let mut reader = Reader::new(text);
    let mut words = Vec::with_capacity((CORE + 3 * MARGIN).min(text.len()));
    let mut start = 0;
    loop {
        reader.fill(&mut words, start + CORE + MARGIN);
        let end = if reader.is_done() {
            words.len()
        } else {
            start + CORE
        };
        let passage = Passage {
            text,
            words: &words,
            core: start..end,
        };
        visit(&passage);
        if reader.is_done() {
            return;
        }
        // The first word that is kept can no longer see the one before it.
        passage.marks(end - MARGIN);
        words.drain(..end - MARGIN);
        start = MARGIN;
    }
}

impl Passage<'_> {
    /// The bytes from the first of these words to the last.
    pub fn span(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].start as usize..self.words[words.end - 1].end as usize
    }

    /// The classes of these words, as far as the passage has them.
    pub fn classes(&self, words: Range<usize>) -> Classes {
        let words = &self.words[words.start.min(self.words.len())..words.end.min(self.words.len())];
        words
            .iter()
            .fold(0, |classes, word| classes | word.kind.classes())
    }

    /// What stands before a word, or after the last one.
    #[inline]
    pub fn marks(&self, index: usize) -> Marks {
        match self.words.get(index).map(|word| word.marks.get()) {
            Some(marks) if marks != 0 => marks,
            _ => self.work_out_marks(index),
        }
    }

    fn work_out_marks(&self, index: usize) -> Marks {
        const EDGE: Marks =
            marks::KNOWN | marks::SPACE | marks::LINE | marks::STOP | marks::BREAK | marks::CLAUSE;
        let from = index
            .checked_sub(1)
            .and_then(|before| self.words.get(before));
        let rest = &self.text[from.map_or(0, |word| word.end as usize)..];
        let Some(word) = self.words.get(index) else {
            return EDGE
                | gap_marks(&rest[..rest.char_indices().nth(8).map_or(rest.len(), |(at, _)| at)]);
        };
        let gap = &rest[..rest.len() - (self.text.len() - word.start as usize)];
        let mut found = gap_marks(gap) | if from.is_none() { EDGE } else { marks::KNOWN };
        let mut letters = self.text[word.start as usize..word.end as usize].chars();
        if letters.next().is_some_and(char::is_uppercase) {
            found |= marks::CAPITAL | marks::CLAUSE;
            if letters.next().is_some_and(char::is_uppercase) {
                found |= marks::UPPER;
            }
        }
        word.marks.set(found);
        found
    }
}

fn gap_marks(gap: &str) -> Marks {
    const ENDS_SENTENCE: Marks = marks::of(".!?");
    const OPENS_CLAUSE: Marks = marks::of(":,;\"([>#*|\n") & !marks::SPACE;
    const CODE: Marks = marks::of(";={");
    if gap == " " {
        return marks::SPACE;
    }
    let (mut found, mut previous, mut line_is_empty) = (0, '\0', false);
    for c in gap.chars() {
        let sign = match c {
            'n' if previous == '\\' => b'\n',
            _ => lexicon::fold(c).bytes() as u8,
        };
        let mark = marks::BY_BYTE.get(usize::from(sign)).copied().unwrap_or(0);
        // Only ASCII needs a space to tell the end of a sentence from a file name or an address.
        let ends_sentence = if c.is_ascii() {
            found & ENDS_SENTENCE != 0 && mark & marks::SPACE != 0
        } else {
            mark & ENDS_SENTENCE != 0
        };
        if ends_sentence || sign == b'\n' && line_is_empty {
            found |= marks::STOP | marks::BREAK | marks::CLAUSE;
        }
        line_is_empty |= sign == b'\n';
        found |= mark;
        previous = c;
    }
    let is_dash = found & marks::of("- ") == marks::of("- ");
    let is_quote = found & marks::of("' ") == marks::of("' ") && gap.ends_with(['\'', '‘']);
    if found & OPENS_CLAUSE != 0 || is_dash || is_quote {
        found |= marks::CLAUSE;
    }
    if found & CODE != 0 || gap.starts_with('(') {
        found |= marks::BREAK;
    }
    found
}
