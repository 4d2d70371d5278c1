//! The scorer's network. Each filter reads a few word vectors in a row and keeps its best match in the
//! window; one hidden layer weighs those matches together.

use std::ops::Range;

use wide::{i16x8, i32x4};

use super::model::{FILTERS, HIDDEN, Model, SPAN, WEIGHT_UNIT, WIDTH, signed};
use super::token::{self, Token};

/// Each filter's strongest response to the words that end in a sentence.
pub fn best_matches(model: &Model, tokens: &[Token], sentence: Range<usize>) -> [i16; FILTERS] {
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
        let weights = &model.filters[filter].map(signed);
        let runs = (0..sentence.len()).filter_map(|at| vectors[at * WIDTH..].first_chunk());
        activate(
            runs.map(|run| dot(run, weights)).max().unwrap_or(0),
            signed(model.filter_biases[filter]),
        )
    })
}

/// The network's output for a window's best matches.
pub fn weigh(model: &Model, pooled: &[i16; FILTERS], biases: &[i16; HIDDEN]) -> i32 {
    let activations: [i16; HIDDEN] = std::array::from_fn(|unit| {
        activate(dot(pooled, &model.hidden[unit].map(signed)), biases[unit])
    });
    dot(&activations, &model.output.map(signed))
}

fn activate(sum: i32, bias: i16) -> i16 {
    (sum / WEIGHT_UNIT + i32::from(bias)).clamp(0, i16::MAX.into()) as i16
}

#[inline]
fn dot<const N: usize>(a: &[i16; N], b: &[i16; N]) -> i32 {
    let pairs = a.as_chunks().0.iter().zip(b.as_chunks().0);
    pairs
        .fold(i32x4::ZERO, |sums, (&a, &b)| {
            sums + i16x8::new(a).dot(i16x8::new(b))
        })
        .reduce_add()
}

pub fn add(sum: &mut [i16], row: &[u8]) {
    sum.iter_mut()
        .zip(row)
        .for_each(|(sum, &byte)| *sum += signed(byte));
}
