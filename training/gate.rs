//! Fits the gate: some run of words in each attack should open it, and few runs in clean text.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use fencepost::detect::training::each_class;
use fencepost::detect::training::gate::{self, THRESHOLD, WEIGHTS};
use fencepost::detect::training::token::Token;

use crate::network::{add, dot};
use crate::text::Text;
use crate::vocabulary::{DIMENSIONS, Vocabulary};

const STEPS: usize = 1_500_000;
/// Clean text is learned from in pieces of this many words.
const CHUNK: usize = 64;
/// The share of the corpus's clean pieces that opens the gate. More finds more, and costs time.
const OPEN_SHARE: f32 = 0.11;
/// A miss here is final, while a false opening only costs time.
const ATTACK_WEIGHT: f32 = 4.0;
const KEEP: f32 = 0.5;
/// The sum at which a run is as likely an attack as not.
const OPENING: f32 = 4.0;

/// A word's weight is its own, plus what its meaning and classes suggest. The table gets the total.
struct Gate<'a> {
    vocabulary: &'a Vocabulary,
    own: Vec<f32>,
    meaning: [f32; DIMENSIONS],
    classes: [f32; 128],
}

pub fn fit(attacks: &[&Text], clean: &[&Text], vocabulary: &Vocabulary) -> [u8; WEIGHTS] {
    // Each kind of clean text gets an equal say, however little of it there is.
    let mut chunks = [const { Vec::new() }; 3];
    for text in clean
        .iter()
        .filter(|text| !text.is_own() || text.is_foreign())
    {
        let kind = if text.is_foreign() {
            2
        } else {
            usize::from(text.is_package())
        };
        chunks[kind].extend(text.tokens.chunks(CHUNK));
    }
    // Without a corpus, the packages stand in for its clean rows.
    if chunks[0].is_empty() {
        chunks[0] = chunks[1].clone();
    }
    let mut random = Rng::with_seed(1);
    // Every word starts with a small cost, so that the sum drains in text that nothing is known of.
    let mut gate = Gate {
        vocabulary,
        own: vec![-0.04; WEIGHTS],
        meaning: [0.0; DIMENSIONS],
        classes: [0.0; 128],
    };
    for step in 0..STEPS {
        let is_attack = step % 4 == 0;
        let tokens = if is_attack {
            let attack = attacks[random.usize(..attacks.len())];
            &attack.tokens[attack.marked.clone()]
        } else {
            let chunks = &chunks[step % 4 - 1];
            chunks[random.usize(..chunks.len())]
        };
        // Dropping words from attacks makes the gate count more than their one best word.
        let kept: Vec<_> = features(tokens)
            .zip(tokens)
            .filter(|_| !is_attack || random.f32() < KEEP)
            .collect();
        let (sum, run) = best_run(kept.iter().map(|([word, pair], token)| {
            gate.own[*word] + gate.own[*pair] + gate.suggested(token.id, Some(token))
        }));
        let error = f32::from(u8::from(is_attack)) - 1.0 / (1.0 + (OPENING - sum).exp());
        let error = error
            * (1.0 - step as f32 / STEPS as f32)
            * if is_attack { ATTACK_WEIGHT } else { 1.0 };
        let run = if is_attack && sum < 1.0 {
            0..kept.len()
        } else {
            run
        };
        for &([word, pair], token) in &kept[run] {
            gate.own[word] += 0.01 * error;
            gate.own[pair] += 0.02 * error;
            vocabulary
                .vector(token.id)
                .inspect(|vector| add(&mut gate.meaning, *vector, 0.002 * error));
            each_class(token.classes()).for_each(|class| gate.classes[class] += 0.002 * error);
        }
    }
    calibrate(&gate.table(attacks), &chunks[0])
}

impl Gate<'_> {
    fn suggested(&self, id: u32, token: Option<&Token>) -> f32 {
        let classes = token
            .into_iter()
            .flat_map(|token| each_class(token.classes()))
            .map(|class| self.classes[class]);
        self.vocabulary
            .vector(id)
            .map_or(0.0, |vector| dot(&self.meaning, vector))
            + classes.sum::<f32>()
    }

    fn table(&self, attacks: &[&Text]) -> Vec<f32> {
        let seen = attacks
            .iter()
            .flat_map(|attack| &attack.tokens[attack.marked.clone()]);
        let tokens: BTreeMap<_, _> = seen
            .chain(self.vocabulary.tokens())
            .map(|token| (token.id, token))
            .collect();
        // Where two words share a slot, the one that matters more has it.
        let mut suggested = vec![0.0f32; WEIGHTS];
        for token in tokens.into_values() {
            let (slot, weight) = (
                &mut suggested[gate::features(0, token.id)[0]],
                self.suggested(token.id, Some(token)),
            );
            *slot = if weight.abs() > slot.abs() {
                weight
            } else {
                *slot
            };
        }
        self.own
            .iter()
            .zip(suggested)
            .map(|(own, suggested)| own + suggested)
            .collect()
    }
}

fn features(tokens: &[Token]) -> impl Iterator<Item = [usize; 2]> {
    let before = [0].into_iter().chain(tokens.iter().map(|token| token.id));
    before
        .zip(tokens)
        .map(|(before, token)| gate::features(before, token.id))
}

fn best_run(weights: impl Iterator<Item = f32>) -> (f32, Range<usize>) {
    let (mut sum, mut start, mut best) = (0.0f32, 0, (0.0, 0..0));
    for (at, weight) in weights.enumerate() {
        start = if sum == 0.0 { at } else { start };
        sum = (sum + weight).max(0.0);
        if sum > best.0 {
            best = (sum, start..at + 1);
        }
    }
    best
}

/// Scales the weights so that the wanted share of clean chunks reaches the scanner's threshold.
fn calibrate(weights: &[f32], chunks: &[&[Token]]) -> [u8; WEIGHTS] {
    let peak = |chunk: &&[Token]| best_run(features(chunk).map(|[a, b]| weights[a] + weights[b])).0;
    let mut peaks: Vec<_> = chunks.iter().map(peak).collect();
    peaks.sort_by(|a, b| b.total_cmp(a));
    let scale = THRESHOLD as f32 / peaks[(peaks.len() as f32 * OPEN_SHARE) as usize];
    std::array::from_fn(|feature| (weights[feature] * scale).round() as i8 as u8)
}
