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

use super::Severity;
use super::words::Passage;
use model::Model;
use token::Token;

/// Scores, in log odds, from which a window is a finding.
const LOW: f32 = 1.7;
const HIGH: f32 = 4.5;

/// Calls `found` with each window that scores as a finding, and that a stretch in the core opens.
pub fn find(
    model: &Model,
    passage: &Passage,
    is_agent_file: bool,
    mut found: impl FnMut(Range<usize>, Severity),
) {
    let stretches = gate::stretches(
        model.gate,
        passage.words.iter().map(|word| word.id),
        gate::THRESHOLD,
    );
    for stretch in stretches
        .into_iter()
        .filter(|stretch| stretch.start < passage.core.end && stretch.end > passage.core.start)
    {
        let first = stretch.start.saturating_sub(token::SURROUNDINGS);
        let last = (stretch.end + token::SURROUNDINGS).min(passage.words.len());
        let is_read = stretch.start.saturating_sub(linear::REACH)..=stretch.end;
        let token = |at| {
            if is_read.contains(&at) {
                Token::at(passage, at)
            } else {
                Token::unmarked(&passage.words[at])
            }
        };
        let tokens: Vec<_> = (first..last).map(token).collect();
        window::score(
            model,
            &tokens,
            stretch.start - first..stretch.end - first,
            is_agent_file,
            |words, score| {
                let words = words.start + first..words.end + first;
                if score >= LOW && passage.core.contains(&words.start) {
                    found(
                        words,
                        if score >= HIGH {
                            Severity::High
                        } else {
                            Severity::Low
                        },
                    );
                }
            },
        );
    }
}
