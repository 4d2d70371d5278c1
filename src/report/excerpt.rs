//! The source around a span, cut to a readable size and safe to print.

use std::ops::Range;

use crate::display;

const CONTEXT_CHARS: usize = 60;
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
        let (before, after) = (&source[..span.start], &source[span.end..]);
        let matched = &source[span];
        let mut text = context(before.chars().rev(), |pieces| pieces.reverse());
        let start = text.len();

        let mut lines = matched.lines();
        let kept: Vec<_> = lines.by_ref().take(MATCH_LINES).collect();
        let (pieces, is_cut) = spell(kept.join("\n").chars(), MATCH_CHARS);
        text.extend(pieces);
        let underlined = start..text.len();

        if is_cut || lines.next().is_some() {
            text.push('…');
        } else if !matched.ends_with('\n') {
            let line_end = |&(at, c): &(usize, char)| c == '\r' && after[at..].starts_with("\r\n");
            let rest = after.char_indices().filter(|pair| !line_end(pair));
            text += &context(rest.map(|(_, c)| c), |_| {});
        }
        Self { text, underlined }
    }
}

/// The characters up to the end of the line, counted outward from the span.
fn context(outward: impl Iterator<Item = char>, arrange: impl Fn(&mut [String])) -> String {
    let (mut pieces, is_cut) = spell(outward.take_while(|&c| c != '\n'), CONTEXT_CHARS);
    pieces.extend(is_cut.then(|| "…".to_owned()));
    arrange(&mut pieces);
    pieces.concat()
}

/// Each character as it prints, until they fill `room`, and whether any were left over.
fn spell(chars: impl Iterator<Item = char>, room: usize) -> (Vec<String>, bool) {
    let (mut pieces, mut used, mut run) = (Vec::new(), 0, 0);
    for c in chars {
        if used >= room || run > room {
            return (pieces, true);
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
        pieces.push(piece);
    }
    (pieces, false)
}
