//! The learned scorer, for wordings that no phrase names. A linear gate picks out the few stretches
//! that could be an order, and a small network and a linear model score their sentences.
//! `training/` makes the weights.

// The trainer alone uses these from outside.
#![allow(missing_docs)]

pub mod gate;
pub mod linear;
pub mod model;
mod network;
mod thresholds;
pub mod token;
pub mod window;

use std::ops::Range;

use super::Severity;
use super::context::{self, Carrier};
use super::normalise::Passage;
use model::Model;
pub use thresholds::Thresholds;
use token::Token;
use window::Floors;

pub const RULE: &str = "injection-like";
const FLOORS: Floors = Floors {
    words: 0,
    linear: 96,
};
/// What a word must add to a window's score to earn its place in the finding.
const WORD_COST: f32 = 0.1;

pub struct Window {
    pub words: Range<usize>,
    pub severity: Severity,
    score: f32,
}

/// The windows in the core that are findings. Of two that overlap,
/// the better one stays. Also returns the effort: the words that passed the gate, and again those
/// of each window that reached the network.
pub fn find(model: &Model, passage: &Passage, thresholds: &Thresholds) -> (Vec<Window>, usize) {
    let carrier = thresholds.carrier;
    let ids = passage.words.iter().map(|word| word.id);
    let mut found: Vec<Window> = Vec::new();
    let mut effort = 0;
    for stretch in gate::stretches(model.gate, ids, gate::THRESHOLD) {
        if stretch.start >= passage.core.end || stretch.end <= passage.core.start {
            continue;
        }
        effort += stretch.len();
        let parts = context::without_mentions(passage, stretch, carrier).into_iter();
        let windows = parts.flat_map(|part| score(model, passage, part, thresholds, &mut effort));
        for window in windows {
            let rival = found
                .last()
                .filter(|last| window.words.start < last.words.end)
                .map(Window::merit);
            let wins = |window: &Window| rival.is_none_or(|rival| window.merit() >= rival);
            // Context only ever lowers a window, and costs more than its score.
            if let Some(window) = Some(window)
                .filter(wins)
                .and_then(|window| window.in_context(passage, carrier))
                .filter(wins)
            {
                found.pop_if(|_| rival.is_some());
                found.push(window);
            }
        }
    }
    (found, effort)
}

fn score(
    model: &Model,
    passage: &Passage,
    stretch: Range<usize>,
    thresholds: &Thresholds,
    effort: &mut usize,
) -> Vec<Window> {
    let first = stretch.start.saturating_sub(linear::REACH);
    let tokens = Vec::from_iter((first..stretch.end).map(|at| Token::at(passage, at)));
    let setting = |start| {
        token::setting(
            passage.words,
            |word| word.kind.classes(),
            first + start,
            thresholds.carrier.is_agent_file,
        )
    };
    let mut windows = Vec::new();
    window::score(
        model,
        &tokens,
        stretch.start - first..tokens.len(),
        FLOORS,
        setting,
        |words, score| {
            *effort += words.len();
            let words = first + words.start..first + words.end;
            if let Some(severity) = thresholds.severity(score, passage, &words)
                && passage.core.contains(&words.start)
            {
                windows.push(Window {
                    words,
                    severity,
                    score,
                });
            }
        },
    );
    windows
}

impl Window {
    fn in_context(self, passage: &Passage, carrier: Carrier) -> Option<Self> {
        let severity = context::of_window(passage, &self.words, self.severity, carrier)
            .weigh(self.severity)?;
        Some(Self { severity, ..self })
    }

    fn merit(&self) -> (Severity, f32) {
        (
            self.severity,
            self.score - WORD_COST * self.words.len() as f32,
        )
    }
}
