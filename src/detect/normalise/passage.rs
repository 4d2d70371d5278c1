//! A stretch of a text's words, with enough on both sides to judge them.

use std::ops::Range;

use super::Word;
use super::lexicon::{self, Classes};
use super::marks::{self, Marks};
use super::tokenizer::Tokenizer;
use crate::detect::decode::around;

/// Words judged at a time. Memory stays the same however long the text is.
const CORE: usize = 2048;
/// Words kept on each side of those, as context and for matches that run on.
const MARGIN: usize = 128;
/// Bytes read before a part that starts in the middle of a text, as its context.
const LEAD_IN: usize = 1000;

pub struct Passage<'a> {
    pub text: &'a str,
    pub words: &'a [Word],
    /// The words at which matches start. Each word of a part is in one passage's core.
    pub core: Range<usize>,
}

/// Whether many words follow this offset, which makes it a good place to cut a text into parts.
/// A part reads a margin of words past its end, and would otherwise read through all of a long gap.
pub fn has_words_at(text: &str, offset: usize) -> bool {
    const WORDS: usize = MARGIN / 4;
    let reach = around(text, &(offset..offset + 64 * WORDS), 0);
    let mut words = Vec::with_capacity(2 * WORDS);
    Tokenizer::new(&text[reach], 0).fill(&mut words, WORDS);
    words.len() >= WORDS
}

/// Visits the words that start in `part`, a range of the text's bytes.
pub fn for_each_passage(text: &str, part: Range<usize>, mut visit: impl FnMut(&Passage)) {
    let mut tokenizer = Tokenizer::new(text, around(text, &part, LEAD_IN).start);
    let mut words = Vec::with_capacity((CORE + 3 * MARGIN).min(text.len()));
    let mut done = 0;
    loop {
        let before = |words: &[Word], offset: usize| {
            words.partition_point(|word| (word.start as usize) < offset)
        };
        while words.len() < done + CORE + MARGIN
            && !tokenizer.is_done()
            && words.len() < before(&words, part.end) + MARGIN
        {
            let count = words.len() + MARGIN;
            tokenizer.fill(&mut words, count);
        }
        let in_part = before(&words, part.end);
        let is_last = tokenizer.is_done() || in_part + MARGIN <= words.len();
        let end = if is_last { in_part } else { done + CORE };
        let passage = Passage {
            text,
            words: &words,
            core: before(&words, part.start).clamp(done.min(end), end)..end,
        };
        visit(&passage);
        if is_last {
            return;
        }
        // The first word that is kept can no longer see the one before it.
        passage.marks(end - MARGIN);
        words.drain(..end - MARGIN);
        done = MARGIN;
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
            _ => self.compute_marks(index),
        }
    }

    fn compute_marks(&self, index: usize) -> Marks {
        const EDGE: Marks =
            marks::KNOWN | marks::SPACE | marks::LINE | marks::STOP | marks::BREAK | marks::CLAUSE;
        let from = index
            .checked_sub(1)
            .map(|before| self.words[before].end as usize);
        let Some(word) = self.words.get(index) else {
            let end = from.unwrap_or(0);
            return EDGE | gap_marks(&self.text[end..around(self.text, &(end..end), 8).end]);
        };
        let start = word.start as usize;
        let gap =
            &self.text[from.unwrap_or_else(|| around(self.text, &(start..start), 8).start)..start];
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
