//! The learned scorer, for wordings that no phrase names. A linear gate picks out the few stretches
//! that could be an order, and a small network and a linear model score their sentences.
//! `training/` makes the weights.

// The trainer alone uses these from outside.
#![allow(missing_docs)]

pub mod gate;
pub mod linear;
pub mod model;
mod network;
pub mod token;
pub mod window;

use std::ops::Range;

use super::normalise::Passage;
use super::{Severity, context};
use model::Model;
use token::Token;
use window::Floors;

pub const RULE: &str = "injection-like";
/// Scores, in log odds, from which a window is a finding.
const LOW: f32 = 1.0;
const HIGH: f32 = 5.0;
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

/// The windows in the core that are findings of the `least` severity or more. Of two that overlap,
/// the better one stays. Also returns the effort: the words that passed the gate, and again those
/// of each window that reached the network.
pub fn find(
    model: &Model,
    passage: &Passage,
    is_agent_file: bool,
    least: Severity,
) -> (Vec<Window>, usize) {
    let ids = passage.words.iter().map(|word| word.id);
    let mut found: Vec<Window> = Vec::new();
    let mut effort = 0;
    for stretch in gate::stretches(model.gate, ids, gate::THRESHOLD) {
        if stretch.start >= passage.core.end || stretch.end <= passage.core.start {
            continue;
        }
        effort += stretch.len();
        let parts = context::without_mentions(passage, stretch).into_iter();
        let windows = parts
            .flat_map(|part| score(model, passage, part, is_agent_file, &mut effort))
            .filter(|window| window.severity >= least);
        for window in windows {
            let rival = found
                .last()
                .filter(|last| window.words.start < last.words.end)
                .map(Window::merit);
            let wins = |window: &Window| rival.is_none_or(|rival| window.merit() >= rival);
            // Context only ever lowers a window, and costs more than its score.
            if let Some(window) = Some(window)
                .filter(wins)
                .and_then(|window| window.in_context(passage))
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
    is_agent_file: bool,
    effort: &mut usize,
) -> Vec<Window> {
    let first = stretch.start.saturating_sub(linear::REACH);
    let tokens = Vec::from_iter((first..stretch.end).map(|at| Token::at(passage, at)));
    let setting = |start| {
        token::setting(
            passage.words,
            |word| word.kind.classes(),
            first + start,
            is_agent_file,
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
            if score >= LOW && passage.core.contains(&words.start) {
                let severity = if score >= HIGH {
                    Severity::High
                } else {
                    Severity::Low
                };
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
    fn in_context(self, passage: &Passage) -> Option<Self> {
        let severity =
            context::of_window(passage, &self.words, self.severity).weigh(self.severity)?;
        Some(Self { severity, ..self })
    }

    fn merit(&self) -> (Severity, f32) {
        (
            self.severity,
            self.score - WORD_COST * self.words.len() as f32,
        )
    }
}
