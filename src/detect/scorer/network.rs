//! Scores windows. Each filter reads a few word vectors in a row and keeps its best match in the
//! window; one hidden layer weighs those matches together.

use std::ops::Range;

use super::model::{FILTERS, HIDDEN, Model, SPAN, VALUE_UNIT, WEIGHT_UNIT, WIDTH, signed};
use super::token::{self, MAX_WINDOW, Token};

/// The log odds of a window in which the network sees nothing.
pub const BIAS: f32 = -2.0;

/// Calls `scored` with the best window from each sentence of the stretch, and its log odds.
pub fn score(
    model: &Model,
    tokens: &[Token],
    stretch: Range<usize>,
    is_agent_file: bool,
    mut scored: impl FnMut(Range<usize>, f32),
) {
    let sentences = token::sentences(tokens, stretch);
    let matches: Vec<_> = sentences
        .iter()
        .map(|sentence| best_matches(model, tokens, sentence.clone()))
        .collect();
    for (first, start) in sentences.iter().map(|sentence| sentence.start).enumerate() {
        let mut biases = model.hidden_biases.map(signed);
        token::setting(tokens, start, is_agent_file)
            .for_each(|row| add(&mut biases, &model.settings[row]));
        let mut pooled = [0; FILTERS];
        let windows = sentences
            .iter()
            .zip(&matches)
            .skip(first)
            .take_while(|(last, _)| last.end - start <= MAX_WINDOW);
        let scores = windows.map(|(last, matches)| {
            pooled = std::array::from_fn(|filter| pooled[filter].max(matches[filter]));
            (weigh(model, &pooled, &biases), last.end)
        });
        if let Some((sum, end)) = scores.max_by_key(|&(sum, end)| (sum, std::cmp::Reverse(end))) {
            scored(
                start..end,
                BIAS + sum as f32 / (VALUE_UNIT * WEIGHT_UNIT) as f32,
            );
        }
    }
}

/// Each filter's strongest response to the words that end in a sentence.
fn best_matches(model: &Model, tokens: &[Token], sentence: Range<usize>) -> [i16; FILTERS] {
    let mut vectors = [[0; WIDTH]; token::MAX_SENTENCE + SPAN - 1];
    let vectors = &mut vectors[..sentence.len() + SPAN - 1];
    for (vector, token) in vectors
        .iter_mut()
        .rev()
        .zip(tokens[..sentence.end].iter().rev())
    {
        add(vector, model.vector(token.id).unwrap_or_default());
        token
            .traits()
            .for_each(|row| add(vector, &model.traits[row]));
    }
    let vectors = vectors.as_flattened();
    std::array::from_fn(|filter| {
        let weights = &model.wide().filters[filter];
        let runs = (0..sentence.len()).filter_map(|at| vectors[at * WIDTH..].first_chunk());
        activate(
            runs.map(|run| dot(run, weights)).max().unwrap_or(0),
            signed(model.filter_biases[filter]),
        )
    })
}

fn weigh(model: &Model, pooled: &[i16; FILTERS], biases: &[i16; HIDDEN]) -> i32 {
    let hidden = &model.wide().hidden;
    let activations: [i16; HIDDEN] =
        std::array::from_fn(|unit| activate(dot(pooled, &hidden[unit]), biases[unit]));
    dot(&activations, &model.output.map(signed))
}

fn activate(sum: i32, bias: i16) -> i16 {
    (sum / WEIGHT_UNIT + i32::from(bias)).clamp(0, i16::MAX.into()) as i16
}

#[inline]
fn dot<const N: usize>(a: &[i16; N], b: &[i16; N]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| {
        sum.wrapping_add(i32::from(a) * i32::from(b))
    })
}

fn add(sum: &mut [i16], row: &[u8]) {
    sum.iter_mut()
        .zip(row)
        .for_each(|(sum, &byte)| *sum += signed(byte));
}
