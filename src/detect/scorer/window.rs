//! Scores the windows of a stretch, as the sum of the scorer's two halves.

use std::ops::Range;

use super::linear;
use super::model::{FILTERS, HIDDEN, Model, VALUE_UNIT, WEIGHT_UNIT, signed};
use super::network::{add, best_matches, weigh};
use super::token::{self, MAX_WINDOW, Token};

/// The log odds of a window in which nothing is seen.
pub const BIAS: f32 = -2.0;

/// Calls `scored` with the best window from each sentence of the stretch, and its log odds.
pub fn score(
    model: &Model,
    tokens: &[Token],
    stretch: Range<usize>,
    is_agent_file: bool,
    mut scored: impl FnMut(Range<usize>, f32),
) {
    let weight = |feature: usize| i32::from(signed(model.linear[feature]));
    let read = |words: Range<usize>| {
        let mut sum = 0;
        words
            .clone()
            .for_each(|at| linear::of_word(&tokens[..=at], |feature| sum += weight(feature)));
        Sentence {
            matches: best_matches(model, tokens, words.clone()),
            classes: token::classes(&tokens[words.clone()]),
            sum,
            words,
        }
    };
    let sentences: Vec<_> = token::sentences(tokens, stretch)
        .into_iter()
        .map(read)
        .collect();
    // Windows that start close together share a setting.
    let (mut biases, mut setting_sum, mut setting_ends) = ([0; HIDDEN], 0, 0);
    for (first, start) in sentences
        .iter()
        .map(|sentence| sentence.words.start)
        .enumerate()
    {
        if start >= setting_ends {
            (biases, setting_sum, setting_ends) =
                (model.hidden_biases.map(signed), 0, start + MAX_WINDOW);
            for row in token::setting(tokens, start, is_agent_file) {
                add(&mut biases, &model.settings[row]);
                setting_sum += weight(linear::of_setting(row));
            }
        }
        let mut sum = setting_sum;
        let (mut pooled, mut classes, mut best) = ([0; FILTERS], 0, (i32::MIN, start));
        for last in sentences[first..]
            .iter()
            .take_while(|last| last.words.end - start <= MAX_WINDOW)
        {
            pooled = std::array::from_fn(|filter| pooled[filter].max(last.matches[filter]));
            sum += last.sum;
            linear::of_growth(classes, last.classes, |feature| sum += weight(feature));
            classes |= last.classes;
            let total =
                weigh(model, &pooled, &biases) + sum * (VALUE_UNIT * WEIGHT_UNIT / linear::UNIT);
            best = if total > best.0 {
                (total, last.words.end)
            } else {
                best
            };
        }
        scored(
            start..best.1,
            BIAS + best.0 as f32 / (VALUE_UNIT * WEIGHT_UNIT) as f32,
        );
    }
}

struct Sentence {
    words: Range<usize>,
    matches: [i16; FILTERS],
    classes: u128,
    sum: i32,
}
