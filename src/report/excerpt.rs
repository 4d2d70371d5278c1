//! A passage as a report shows it: masked, cut to a readable size and safe to print.

use std::ops::Range;

use crate::{display, mask};

const TAIL_CHARS: usize = 80;
const MATCH_CHARS: usize = 400;
const MATCH_LINES: usize = 6;
/// Of hidden characters in a row, the first few say enough.
const SPELLED_RUN: usize = 4;

pub struct Excerpt {
    /// Starts on the line of the span's start.
    pub text: String,
    pub underlined: Range<usize>,
}

impl Excerpt {
    pub fn new(source: &str, span: Range<usize>) -> Self {
        let masked = mask::passage(source, &span);
        let mut text = masked.text[..masked.passage.start].to_owned();
        let matched = &masked.text[masked.passage.clone()];
        let mut lines = matched.lines();
        let kept: Vec<_> = lines.by_ref().take(MATCH_LINES).collect();
        let (spelled, is_cut) = spell(&kept.join("\n"), MATCH_CHARS);
        let underlined = text.len()..text.len() + spelled.len();
        text += &spelled;

        if is_cut || lines.next().is_some() {
            text.push('…');
        } else if !matched.ends_with('\n') {
            let tail = masked.text[masked.passage.end..].lines().next();
            let (spelled, is_cut) = spell(tail.unwrap_or_default(), TAIL_CHARS);
            text += &spelled;
            text.extend(is_cut.then_some('…'));
        }
        Self { text, underlined }
    }
}

/// Each character as it prints, until they fill `room`, and whether any were left over.
fn spell(text: &str, room: usize) -> (String, bool) {
    let (mut spelled, mut used, mut run) = (String::new(), 0, 0);
    for c in text.chars() {
        if used >= room || run > room {
            return (spelled, true);
        }
        let piece = display::visible(c.encode_utf8(&mut [0; 4]));
        run = if piece.len() > c.len_utf8() {
            run + 1
        } else {
            0
        };
        let piece = match run {
            0..=SPELLED_RUN => piece,
            _ if run == SPELLED_RUN + 1 => "…".to_owned(),
            _ => continue,
        };
        used += piece.chars().count();
        spelled += &piece;
    }
    (spelled, false)
}
