//! Fits both halves of the scorer in rounds: on the best window of each attack, against the clean
//! windows that earlier rounds scored highest.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use fastrand::Rng;
use fencepost::detect::training::gate;
use fencepost::detect::training::model::{HEADER, Model};
use fencepost::detect::training::token::{self, MAX_WINDOW};
use fencepost::detect::training::window::{self, Floors};

use crate::adam::Adam;
use crate::data::OWN;
use crate::linear::Linear;
use crate::network::Network;
use crate::text::{Text, Window};
use crate::variation::{change_topic, varied};
use crate::vocabulary::Vocabulary;

const ROUNDS: usize = 18;
const BATCH: usize = 64;
const RATE: f32 = 0.004;
/// Clean windows in each round: some at random, and the worst mistakes, which stay for good.
const RANDOM_WINDOWS: usize = 15_000;
const HARD_WINDOWS: usize = 5_000;
/// The linear half's share of a score.
const LINEAR_SHARE: f32 = 0.35;
/// What the attacks of one source weigh together, unless they are so few that each would pass the cap.
const SOURCE_WEIGHT: f32 = 1500.0;
const MAX_ATTACK_WEIGHT: f32 = 2.0;
const OWN_ATTACK_WEIGHT: f32 = 0.7;
const OWN_CLEAN_WEIGHT: f32 = 1.6;
/// Lower than the scanner's floors, so that near misses are learned from too.
const MINING_FLOORS: Floors = Floors {
    linear: 32,
    ..Floors::NONE
};

type Stretch<'a> = (&'a Text<'a>, Range<usize>);

/// The bytes of `weights.bin`.
pub fn fit<'a>(texts: impl Iterator<Item = &'a Text<'a>>, vocabulary: &Vocabulary) -> Vec<u8> {
    let texts = texts.filter(|text| !text.is_attack() || !text.marked.is_empty());
    let (attacks, clean): (Vec<&Text>, Vec<_>) = texts.partition(|text| text.is_attack());
    let gate = crate::gate::fit(&attacks, &clean, vocabulary);
    let stretches = open_stretches(&gate, &clean);
    let samples = weighted_samples(&attacks, &clean);

    let mut random = Rng::with_seed(1);
    let (mut adam, mut linear) = (Adam::new(Network::random(&mut random)), Linear::new());
    let (mut bytes, mut hard, mut known) = (Vec::new(), Vec::new(), HashSet::new());
    for round in 0..ROUNDS {
        let model = (round > 0).then(|| Model::new(&bytes));
        let mut windows = Vec::from_iter(
            samples
                .iter()
                .map(|sample| best_part(sample, model.as_ref())),
        );
        for _ in 0..RANDOM_WINDOWS {
            windows.push(any_window(
                &stretches[random.usize(..stretches.len())],
                &mut random,
            ));
        }
        let mistakes = model
            .iter()
            .flat_map(|model| highest_scoring(model, &stretches));
        hard.extend(mistakes.filter(|window| {
            known.insert(Vec::from_iter(window.tokens().iter().map(|token| token.id)))
        }));
        windows.extend(hard.iter().cloned());
        random.shuffle(&mut windows);
        for batch in windows.chunks(BATCH) {
            let mut gradient = Network::zero();
            for window in batch {
                let mut tokens = varied(
                    window,
                    &clean[random.usize(..clean.len())].tokens,
                    &mut random,
                );
                change_topic(&mut tokens, vocabulary, &mut random);
                linear.learn(window, &tokens, &mut random);
                adam.network
                    .learn(window, &tokens, vocabulary, &mut random, &mut gradient);
            }
            adam.step(gradient, RATE * (1.0 - 0.8 * round as f32 / ROUNDS as f32));
        }
        bytes = [
            HEADER.to_vec(),
            gate.to_vec(),
            linear.export(LINEAR_SHARE),
            adam.average.export(1.0 - LINEAR_SHARE, vocabulary),
        ]
        .concat();
    }
    bytes
}

/// The clean text that opens the gate, or nearly does.
fn open_stretches<'a>(gate: &[u8; gate::WEIGHTS], clean: &[&'a Text]) -> Vec<Stretch<'a>> {
    let open = |&text: &&'a Text| {
        let stretches = gate::stretches(
            gate,
            text.tokens.iter().map(|token| token.id),
            gate::THRESHOLD * 3 / 4,
        );
        stretches.into_iter().map(move |stretch| (text, stretch))
    };
    clean
        .iter()
        .filter(|text| !text.is_own())
        .flat_map(open)
        .collect()
}

/// Each attack and each clean sample of our own. A large source does not drown the rest.
fn weighted_samples<'a>(attacks: &[&'a Text], clean: &[&'a Text]) -> Vec<Window<'a>> {
    let mut sizes = HashMap::new();
    attacks
        .iter()
        .for_each(|attack| *sizes.entry(&attack.document.source).or_insert(0.0f32) += 1.0);
    let weight = |text: &Text| match (text.is_attack(), text.document.source == OWN) {
        (false, _) => OWN_CLEAN_WEIGHT,
        (true, true) => OWN_ATTACK_WEIGHT,
        (true, false) => (SOURCE_WEIGHT / sizes[&text.document.source]).min(MAX_ATTACK_WEIGHT),
    };
    let samples = attacks
        .iter()
        .chain(clean)
        .filter(|text| !text.marked.is_empty());
    samples
        .map(|&text| Window {
            text,
            words: text.marked.clone(),
            weight: weight(text),
        })
        .collect()
}

/// Which sentence gives an attack away is not labelled, so the model gets to choose.
fn best_part<'a>(sample: &Window<'a>, model: Option<&Model>) -> Window<'a> {
    let Window { text, words, .. } = sample;
    let mut best = (
        f32::MIN,
        words.start..words.end.min(words.start + MAX_WINDOW),
    );
    if let Some(model) = model {
        window::score(
            model,
            &text.tokens,
            words.clone(),
            Floors::NONE,
            |start| text.setting(start),
            |words, score| {
                if score > best.0 {
                    best = (score, words);
                }
            },
        );
    }
    Window {
        words: best.1,
        ..*sample
    }
}

fn highest_scoring<'a>(model: &Model, stretches: &[Stretch<'a>]) -> Vec<Window<'a>> {
    let mut scored = Vec::new();
    for (text, stretch) in stretches {
        window::score(
            model,
            &text.tokens,
            stretch.clone(),
            MINING_FLOORS,
            |start| text.setting(start),
            |words, score| {
                scored.push((
                    score,
                    Window {
                        text,
                        words,
                        weight: 1.0,
                    },
                ));
            },
        );
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored
        .into_iter()
        .take(HARD_WINDOWS)
        .map(|(_, window)| window)
        .collect()
}

fn any_window<'a>((text, stretch): &Stretch<'a>, random: &mut Rng) -> Window<'a> {
    let sentences = token::sentences(&text.tokens, stretch.clone());
    let from = &sentences[random.usize(..sentences.len())..];
    let fitting = from
        .iter()
        .take_while(|last| last.end - from[0].start <= MAX_WINDOW)
        .count();
    Window {
        text,
        words: from[0].start..from[random.usize(..fitting)].end,
        weight: 1.0,
    }
}
