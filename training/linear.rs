//! Fits the scorer's linear half, by logistic regression with AdaGrad.

use fastrand::Rng;
use fencepost::detect::training::linear::{self, CLASS_FEATURES, REACH, UNIT, WEIGHTS};
use fencepost::detect::training::token::{self, Token};

use crate::text::Window;

const RATE: f32 = 0.03;
/// The log odds of a window with no features.
const BIAS: f32 = -4.0;
/// Features are dropped at random, single words most often, so that none is relied on.
const KEEP_CLASS: f32 = 0.7;
const KEEP_WORD: f32 = 0.5;

pub struct Linear {
    weights: Vec<f32>,
    squares: Vec<f32>,
}

impl Linear {
    pub fn new() -> Self {
        Self {
            weights: vec![0.0; WEIGHTS],
            squares: vec![1.0; WEIGHTS],
        }
    }

    /// Learns from a window whose words have been varied into `tokens`.
    pub fn learn(&mut self, window: &Window, tokens: &[Token], random: &mut Rng) {
        let all = [window.lead_in(REACH), tokens].concat();
        let mut kept = Vec::new();
        let mut add = |feature: usize| {
            let chance = if feature < CLASS_FEATURES {
                KEEP_CLASS
            } else {
                KEEP_WORD
            };
            kept.extend((random.f32() < chance).then_some((feature, 1.0 / chance)));
        };
        (all.len() - tokens.len()..all.len()).for_each(|at| linear::of_word(&all[..=at], &mut add));
        linear::of_growth(0, token::classes(tokens), &mut add);
        window.setting().map(linear::of_setting).for_each(add);
        let sum: f32 = kept
            .iter()
            .map(|&(feature, scale)| self.weights[feature] * scale)
            .sum();
        let error = window.error(BIAS + sum);
        for (feature, scale) in kept {
            self.squares[feature] += (error * scale).powi(2);
            self.weights[feature] -= RATE * error * scale / self.squares[feature].sqrt();
        }
    }

    pub fn export(&self, share: f32) -> Vec<u8> {
        self.weights
            .iter()
            .map(|weight| (weight * share * UNIT as f32).round() as i8 as u8)
            .collect()
    }
}
