//! The scanner's network in floating point, with its gradient, and its export as `weights.bin`.

use fastrand::Rng;
use fencepost::detect::training::model::{
    self, FILTERS, HIDDEN, SLOTS, SPAN, VALUE_UNIT, WEIGHT_UNIT, WIDTH,
};
use fencepost::detect::training::token::{SETTINGS, TRAITS, Token};
use fencepost::detect::training::window::BIAS;

use crate::text::Window;
use crate::vocabulary::{DIMENSIONS, Vocabulary};

const RUN: usize = SPAN * WIDTH;
/// The chance that training leaves out a word's vector, one of its traits, or a filter.
const DROPOUT: f32 = 0.2;

/// Every table is a list of rows. The same shape holds a gradient or an average.
#[derive(Clone)]
pub struct Network {
    /// Makes a word's short vector from its long one. The export applies it once and for all.
    projection: Vec<[f32; DIMENSIONS]>,
    traits: Vec<[f32; WIDTH]>,
    filters: Vec<[f32; RUN]>,
    filter_biases: [f32; FILTERS],
    hidden: Vec<[f32; FILTERS]>,
    hidden_biases: [f32; HIDDEN],
    settings: Vec<[f32; HIDDEN]>,
    output: [f32; HIDDEN],
}

impl Network {
    pub fn zero() -> Self {
        Self {
            projection: vec![[0.0; DIMENSIONS]; WIDTH],
            traits: vec![[0.0; WIDTH]; TRAITS],
            filters: vec![[0.0; RUN]; FILTERS],
            filter_biases: [0.0; FILTERS],
            hidden: vec![[0.0; FILTERS]; HIDDEN],
            hidden_biases: [0.0; HIDDEN],
            settings: vec![[0.0; HIDDEN]; SETTINGS],
            output: [0.0; HIDDEN],
        }
    }

    pub fn random(random: &mut Rng) -> Self {
        let mut network = Self::zero();
        for (table, size) in network
            .tables_mut()
            .into_iter()
            .zip([0.5, 0.15, 0.12, 0.0, 0.15, 0.0, 0.0, 0.3])
        {
            table.fill_with(|| size * (2.0 * random.f32() - 1.0));
        }
        network
    }

    pub fn tables_mut(&mut self) -> [&mut [f32]; 8] {
        [
            self.projection.as_flattened_mut(),
            self.traits.as_flattened_mut(),
            self.filters.as_flattened_mut(),
            &mut self.filter_biases,
            self.hidden.as_flattened_mut(),
            &mut self.hidden_biases,
            self.settings.as_flattened_mut(),
            &mut self.output,
        ]
    }

    /// Adds the gradient of one window's loss to `gradient`. Its words were varied into `tokens`.
    pub fn learn(
        &self,
        window: &Window,
        tokens: &[Token],
        vocabulary: &Vocabulary,
        random: &mut Rng,
        gradient: &mut Self,
    ) {
        let len = tokens.len();
        let inputs = window.lead_in(SPAN - 1).iter().chain(tokens).map(|token| {
            let vector = vocabulary
                .vector(token.id)
                .filter(|_| random.f32() >= DROPOUT);
            (
                vector,
                Vec::from_iter(token.traits().filter(|_| random.f32() >= DROPOUT)),
            )
        });
        let inputs: Vec<_> = inputs.collect();
        let padding = len + SPAN - 1 - inputs.len();
        let mut vectors = vec![[0.0; WIDTH]; padding];
        for (long, traits) in &inputs {
            let mut vector = long.map_or([0.0; WIDTH], |long| self.project(long));
            traits
                .iter()
                .for_each(|&row| add(&mut vector, &self.traits[row], 1.0));
            vectors.push(vector);
        }
        let run = |at: usize| &vectors.as_flattened()[at * WIDTH..][..RUN];

        let (mut pooled, mut places) = ([0.0; FILTERS], [0; FILTERS]);
        let boost = 1.0 / (1.0 - DROPOUT);
        for filter in (0..FILTERS).filter(|_| random.f32() >= DROPOUT) {
            for at in 0..len {
                let response =
                    boost * (dot(run(at), &self.filters[filter]) + self.filter_biases[filter]);
                if response > pooled[filter] {
                    (pooled[filter], places[filter]) = (response, at);
                }
            }
        }
        let setting: Vec<_> = window.setting().collect();
        let mut hidden = self.hidden_biases;
        setting
            .iter()
            .for_each(|&row| add(&mut hidden, &self.settings[row], 1.0));
        let hidden: [f32; HIDDEN] =
            std::array::from_fn(|unit| (hidden[unit] + dot(&pooled, &self.hidden[unit])).max(0.0));
        let error = window.error(BIAS + dot(&hidden, &self.output));
        if error.abs() < 1e-3 {
            return;
        }

        add(&mut gradient.output, &hidden, error);
        let at_hidden: [f32; HIDDEN] = std::array::from_fn(|unit| {
            if hidden[unit] > 0.0 {
                error * self.output[unit]
            } else {
                0.0
            }
        });
        add(&mut gradient.hidden_biases, &at_hidden, 1.0);
        setting
            .iter()
            .for_each(|&row| add(&mut gradient.settings[row], &at_hidden, 1.0));
        let mut at_pooled = [0.0; FILTERS];
        for (unit, &slope) in at_hidden.iter().enumerate() {
            add(&mut gradient.hidden[unit], &pooled, slope);
            add(&mut at_pooled, &self.hidden[unit], slope * boost);
        }
        let mut at_vectors = vec![[0.0; WIDTH]; vectors.len()];
        for filter in (0..FILTERS).filter(|&filter| pooled[filter] > 0.0) {
            let (at, slope) = (places[filter], at_pooled[filter]);
            gradient.filter_biases[filter] += slope;
            add(&mut gradient.filters[filter], run(at), slope);
            add(
                &mut at_vectors.as_flattened_mut()[at * WIDTH..],
                &self.filters[filter],
                slope,
            );
        }
        for ((long, traits), slopes) in inputs.iter().zip(&at_vectors[padding..]) {
            traits
                .iter()
                .for_each(|&row| add(&mut gradient.traits[row], slopes, 1.0));
            if let Some(long) = long {
                gradient
                    .projection
                    .iter_mut()
                    .zip(slopes)
                    .for_each(|(row, &slope)| add(row, *long, slope));
            }
        }
    }

    fn project(&self, long: &[f32; DIMENSIONS]) -> [f32; WIDTH] {
        std::array::from_fn(|row| dot(&self.projection[row], long))
    }

    /// The network's tables, as `Model::new` reads them, with its output scaled to its `share`.
    pub fn export(&self, share: f32, vocabulary: &Vocabulary) -> Vec<u8> {
        let round = |values: &[f32], unit: i32| {
            Vec::from_iter(
                values
                    .iter()
                    .map(|value| (value * unit as f32).round() as i8 as u8),
            )
        };
        let (mut slots, mut rows) = (vec![0u16; SLOTS], Vec::new());
        for ((token, long), row) in vocabulary.words.iter().zip(1..) {
            let free = model::probes(token.id)
                .find(|&slot| slots[slot] == 0)
                .expect("there are fewer words than slots");
            slots[free] = row;
            rows.extend(
                token
                    .id
                    .to_le_bytes()
                    .into_iter()
                    .chain(round(&self.project(long), VALUE_UNIT)),
            );
        }
        [
            round(self.traits.as_flattened(), VALUE_UNIT),
            round(self.filters.as_flattened(), WEIGHT_UNIT),
            round(&self.filter_biases, VALUE_UNIT),
            round(self.hidden.as_flattened(), WEIGHT_UNIT),
            round(&self.hidden_biases, VALUE_UNIT),
            round(self.settings.as_flattened(), VALUE_UNIT),
            round(&self.output.map(|weight| weight * share), WEIGHT_UNIT),
            slots.iter().flat_map(|row| row.to_le_bytes()).collect(),
            rows,
        ]
        .concat()
    }
}

/// Sixteen sums side by side: the compiler may not reorder one sum, so it could not vectorise it.
#[inline]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let quarters: [f32; 4] = std::array::from_fn(|lane| {
        (sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12])
    });
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

#[inline]
pub fn add(sum: &mut [f32], values: &[f32], times: f32) {
    sum.iter_mut()
        .zip(values)
        .for_each(|(sum, value)| *sum += times * value);
}
