//! The scorer's prefilter. It keeps a running sum of a weight for each word and word pair, and passes
//! on only the stretches where that sum is high.

use std::ops::Range;

const WORDS: usize = 1 << 17;
const PAIRS: usize = 1 << 15;
pub const WEIGHTS: usize = WORDS + PAIRS;
pub const THRESHOLD: i32 = 128;
/// Words taken in on each side, since the words that open the gate are seldom the whole order.
const PADDING: usize = 10;
/// The sum falls back soon after an order ends, however strong it was.
const CEILING: i32 = 2 * THRESHOLD;

/// The weights that a word adds, given the word before it.
#[inline]
pub fn features(before: u32, word: u32) -> [usize; 2] {
    [
        word as usize % WORDS,
        WORDS + ((before.wrapping_mul(0x9e37_79b1) ^ word) as usize >> 16) % PAIRS,
    ]
}

/// The stretches, in order and apart, whose words add up to the threshold.
pub fn stretches(
    weights: &[u8; WEIGHTS],
    words: impl ExactSizeIterator<Item = u32>,
    threshold: i32,
) -> Vec<Range<usize>> {
    let len = words.len();
    let mut stretches: Vec<Range<usize>> = Vec::new();
    let (mut sum, mut start, mut before) = (0, 0, 0);
    for (at, word) in words.enumerate() {
        let weight: i32 = features(before, word)
            .map(|feature| i32::from(weights[feature] as i8))
            .iter()
            .sum();
        start = if sum == 0 { at } else { start };
        (sum, before) = ((sum + weight).clamp(0, CEILING), word);
        if sum >= threshold && weight > 0 {
            let stretch = start.saturating_sub(PADDING)..len.min(at + 1 + PADDING);
            match stretches.last_mut() {
                Some(last) if stretch.start <= last.end => last.end = stretch.end,
                _ => stretches.push(stretch),
            }
        }
    }
    stretches
}
