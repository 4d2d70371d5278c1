//! The learned scorer, for wordings that no phrase names. A linear gate picks out the few stretches
//! that could be an order, and a small network scores their sentences. `training/` makes the weights.

pub mod gate;
pub mod model;
pub mod network;
pub mod token;

use std::ops::Range;

use super::Severity;
use super::words::Passage;
use model::Model;
use token::Token;

/// Scores, in log odds, from which a window is a finding.
const LOW: f32 = 4.0;
const HIGH: f32 = 9.0;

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
        let tokens: Vec<_> = (first..last).map(|at| Token::at(passage, at)).collect();
        network::score(
            model,
            &tokens,
            stretch.start - first..stretch.end - first,
            is_agent_file,
            |window, score| {
                let window = window.start + first..window.end + first;
                if score >= LOW && passage.core.contains(&window.start) {
                    found(
                        window,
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
