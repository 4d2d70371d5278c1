//! Scores the windows of a stretch, as the sum of the scorer's two halves. The cheap parts of a
//! score come first, and a window that falls short in one gets no further.

use std::cell::OnceCell;
use std::ops::Range;

use super::linear;
use super::model::{FILTERS, HIDDEN, Model, VALUE_UNIT, WEIGHT_UNIT, signed};
use super::network::{add, best_matches, weigh};
use super::token::{self, MAX_WINDOW, Token};
use crate::detect::normalise::lexicon::Classes;

/// The log odds of a window in which nothing is seen.
pub const BIAS: f32 = -2.0;

/// The least that a window's linear features must add up to.
#[derive(Clone, Copy)]
pub struct Floors {
    /// Those of its words.
    pub words: i32,
    /// Those, its classes and its setting.
    pub linear: i32,
}

impl Floors {
    pub const NONE: Self = Self {
        words: i32::MIN,
        linear: i32::MIN,
    };
}

struct Sentence {
    words: Range<usize>,
    classes: Classes,
    sum: i32,
    matches: OnceCell<[i16; FILTERS]>,
}

struct Setting {
    /// Windows that start before this word share the setting.
    end: usize,
    biases: [i16; HIDDEN],
    sum: i32,
}

/// Calls `scored` with the best window from each sentence of the stretch, and its log odds.
/// `setting` gives the rows of the setting of a window that starts at a word.
pub fn score<Rows: Iterator<Item = usize>>(
    model: &Model,
    tokens: &[Token],
    stretch: Range<usize>,
    floors: Floors,
    setting: impl Fn(usize) -> Rows,
    mut scored: impl FnMut(Range<usize>, f32),
) {
    let sentences = Vec::from_iter(
        token::sentences(tokens, stretch)
            .into_iter()
            .map(|words| Sentence::read(model, tokens, words)),
    );
    let mut shared = None;
    for (first, Sentence { words, .. }) in sentences.iter().enumerate() {
        let start = words.start;
        let reach = worth_reading(&sentences[first..], floors.words);
        if reach.is_empty() {
            continue;
        }
        shared.take_if(|shared: &mut Setting| start >= shared.end);
        let setting = shared.get_or_insert_with(|| Setting::read(model, start, setting(start)));
        let (mut sum, mut classes, mut best) = (setting.sum, 0, None);
        let (mut pooled, mut pooled_count) = ([0; FILTERS], 0);
        for (index, last) in reach.iter().enumerate() {
            sum += last.sum;
            linear::of_growth(classes, last.classes, |feature| {
                sum += model.linear(feature)
            });
            classes |= last.classes;
            if sum < floors.linear || is_table(&tokens[start..last.words.end]) {
                continue;
            }
            for sentence in &reach[pooled_count..=index] {
                let matches = sentence
                    .matches
                    .get_or_init(|| best_matches(model, tokens, sentence.words.clone()));
                pooled = std::array::from_fn(|filter| pooled[filter].max(matches[filter]));
            }
            pooled_count = index + 1;
            let total = weigh(model, &pooled, &setting.biases)
                + sum * (VALUE_UNIT * WEIGHT_UNIT / linear::UNIT);
            best = best.max(Some((total, last.words.end)));
        }
        if let Some((total, end)) = best {
            scored(
                start..end,
                BIAS + total as f32 / (VALUE_UNIT * WEIGHT_UNIT) as f32,
            );
        }
    }
}

/// The longest window from the first sentence whose words reach the floor.
fn worth_reading(sentences: &[Sentence], floor: i32) -> &[Sentence] {
    let (end, mut sum, mut count) = (sentences[0].words.start + MAX_WINDOW, 0, 0);
    for (index, last) in sentences
        .iter()
        .take_while(|last| last.words.end <= end)
        .enumerate()
    {
        sum += last.sum;
        count = if sum >= floor { index + 1 } else { count };
    }
    &sentences[..count]
}

/// Whether the words are a table or a list of names. There one slightly suspicious word is repeated
/// so often that its weights would add up to a finding.
fn is_table(tokens: &[Token]) -> bool {
    let is_repeat = |at: usize| {
        tokens[at].id != 0
            && tokens[..at]
                .iter()
                .any(|earlier| earlier.id == tokens[at].id)
    };
    let repeats = (0..tokens.len()).filter(|&at| is_repeat(at)).count();
    let punctuated = tokens
        .iter()
        .filter(|token| token.follows_punctuation())
        .count();
    5 * repeats > 2 * tokens.len() || 3 * punctuated > 2 * tokens.len()
}

impl Sentence {
    fn read(model: &Model, tokens: &[Token], words: Range<usize>) -> Self {
        let mut sum = 0;
        for at in words.clone() {
            linear::of_word(&tokens[..=at], |feature| sum += model.linear(feature));
        }
        Self {
            classes: token::classes(&tokens[words.clone()]),
            matches: OnceCell::new(),
            sum,
            words,
        }
    }
}

impl Setting {
    fn read(model: &Model, start: usize, rows: impl Iterator<Item = usize>) -> Self {
        let (mut biases, mut sum) = (model.hidden_biases.map(signed), 0);
        for row in rows {
            add(&mut biases, &model.settings[row]);
            sum += model.linear(linear::of_setting(row));
        }
        Self {
            end: start + MAX_WINDOW,
            biases,
            sum,
        }
    }
}
