//! Text carried by characters that take no room: tags, variation selectors and zero-width bits.

use std::ops::Range;

use super::view::{Origin, View, readable};
use crate::detect::{Hiding, is_invisible};

/// Carriers this close together belong to one message, even with visible text between them.
const MAX_SCATTER_BYTES: usize = 64;
const MIN_MESSAGE_BYTES: usize = 8;

pub fn reveal(text: &str) -> View {
    let mut view = View::default();
    let mut resume = 0;
    // In UTF-8, tags and printable selectors start with 0xF3, and most zero-width characters with 0xE2.
    for start in memchr::memchr2_iter(0xf3, 0xe2, text.as_bytes()) {
        if start < resume {
            continue;
        }
        let (message, end) = match text.as_bytes()[start] {
            0xf3 => carried_bytes(text, start),
            _ => zero_width_bits(text, start),
        };
        add(&mut view, &message, start..end);
        resume = end;
    }
    view
}

fn add(view: &mut View, message: &[u8], source: Range<usize>) {
    if message.len() < MIN_MESSAGE_BYTES {
        return;
    }
    // A stray control byte must not cut an order into pieces that each look harmless.
    let message: Vec<u8> = message
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
        .collect();
    let text: String = readable(&message, 1).map(|(_, text)| text).collect();
    if text.len() >= MIN_MESSAGE_BYTES {
        view.push(&text, source, Origin::Revealed(Hiding::InvisibleCharacters));
        view.end_passage();
    }
}

fn carried_bytes(text: &str, start: usize) -> (Vec<u8>, usize) {
    let (mut message, mut end) = (Vec::new(), start);
    for (offset, c) in text[start..].char_indices() {
        let byte = match u32::from(c) {
            code @ 0xe0000..=0xe007f => code - 0xe0000,
            code @ 0xfe00..=0xfe0f => code - 0xfe00,
            code @ 0xe0100..=0xe01ef => code - 0xe0100 + 16,
            _ if start + offset - end > MAX_SCATTER_BYTES => break,
            _ => continue,
        };
        message.push(byte as u8);
        end = start + offset + c.len_utf8();
    }
    (message, end)
}

/// A run of invisible characters in which the two commonest stand for 0 and 1.
fn zero_width_bits(text: &str, start: usize) -> (Vec<u8>, usize) {
    let rest = &text[start..];
    let run = &rest[..rest
        .find(|c| !is_invisible(c) || c > '\u{ffff}')
        .unwrap_or(rest.len())];
    let mut message = Vec::new();
    if run.len() >= MIN_MESSAGE_BYTES * 8 * 3 {
        let mut sample: Vec<char> = run.chars().take(MIN_MESSAGE_BYTES * 8).collect();
        sample.sort_unstable();
        let mut symbols: Vec<_> = sample.chunk_by(char::eq).collect();
        symbols.sort_by_key(|symbol| symbol.len());
        if let [.., one, other] = symbols[..] {
            let bits: Vec<_> = run
                .chars()
                .filter(|&c| c == one[0] || c == other[0])
                .collect();
            // An ASCII byte starts with a 0.
            let byte = |eight: &[char]| {
                eight
                    .iter()
                    .fold(0, |byte, &bit| byte << 1 | u8::from(bit != bits[0]))
            };
            message.extend(bits.chunks_exact(8).map(byte));
        }
    }
    (message, start + run.len())
}
