//! The reversible escape for anything that looks like the grammar (gate 1).
//!
//! Every line of the grammar that opens or closes something holds one of a few key phrases. Where
//! a text has such a phrase, however it is spelled, `[quoted]` goes in after its first word. A
//! `[quoted]` or `[quoted!]` that was already there gets one more `!`. Nothing else changes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

include!(concat!(env!("OUT_DIR"), "/look_alikes.rs"));

const MARK: &str = "[quoted]";
const MARK_START: &str = "[quoted";

/// Each phrase's first word, and the rest of its letters.
const PHRASES: [(&str, &str); 4] = [
    ("untrusted", "context"),
    ("untrusted", "body"),
    ("untrusted", "referencedata"),
    ("caller", "instructions"),
];

pub fn escape(text: &str) -> Cow<'_, str> {
    let new = collisions(text).into_iter().map(|at| (at, MARK));
    let old = marks(text).map(|mark| (mark.end - 1, "!"));
    let mut insertions: Vec<_> = new.chain(old).collect();
    if insertions.is_empty() {
        return text.into();
    }
    insertions.sort_unstable();
    let (mut escaped, mut from) = (String::new(), 0);
    for (at, insertion) in insertions {
        escaped.extend([&text[from..at], insertion]);
        from = at;
    }
    (escaped + &text[from..]).into()
}

pub fn unescape(escaped: &str) -> String {
    let (mut text, mut from) = (String::new(), 0);
    for insertion in insertions(escaped) {
        text += &escaped[from..insertion.start];
        from = insertion.end;
    }
    text + &escaped[from..]
}

/// The bytes of an escaped text that [`escape`] put there.
pub fn insertions(escaped: &str) -> impl Iterator<Item = Range<usize>> {
    marks(escaped).map(|mark| match mark.len() == MARK.len() {
        true => mark,
        false => mark.end - 2..mark.end - 1,
    })
}

/// Each `[quoted]`, with any number of `!` before the bracket.
fn marks(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(MARK_START).filter_map(|(start, _)| {
        let rest = text[start + MARK_START.len()..].trim_start_matches('!');
        Some(start..text.len() - rest.strip_prefix(']')?.len())
    })
}

/// Where the first word of each key phrase ends.
///
/// This is a shift-and search with one bit for each letter of the phrases, so that a character can
/// be read in several ways at once: `1` as `i`, as `l`, or as filler between letters.
fn collisions(text: &str) -> Vec<usize> {
    let mut readings = HashMap::new();
    let (mut found, mut matched, mut first_word_end) = (Vec::new(), 0u128, 0);
    for (at, c) in text.char_indices() {
        let before = matched;
        let step = |matched: u128, letters: &u128| (matched << 1 | BITS.starts) & letters;
        matched = match BITS.ascii.get(c as usize) {
            Some(letters) => step(matched, letters),
            None => {
                let parts = readings.entry(c).or_insert_with(|| read_as_letters(c));
                parts.iter().fold(matched, step)
            }
        };
        if matched & BITS.ends != 0 {
            found.push(first_word_end);
            // The phrase's last letter may also be the first of the next.
            matched &= BITS.starts;
            continue;
        }
        if matched & BITS.first_word_ends != 0 {
            first_word_end = at + c.len_utf8();
        }
        if before != 0 && is_filler(c) {
            matched |= before;
        }
    }
    found
}

/// Whether a reader's eye passes over `c` between two letters.
fn is_filler(c: char) -> bool {
    let is_blank_letter = matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    !c.is_alphabetic() || is_blank_letter || (!c.is_ascii() && is_combining_mark(c))
}

/// For each part of `c` (a ligature has several), the bits of the letters that it resembles.
fn read_as_letters(c: char) -> Vec<u128> {
    let mut parts = Vec::new();
    decompose_compatible(c, |part| {
        if !is_combining_mark(part) {
            parts.push(resemblances(part));
        }
    });
    match parts[..] {
        // Decomposing can lose a likeness: the lunate sigma looks like `c`, a plain one does not.
        [] | [_] => vec![parts.iter().fold(resemblances(c), |all, bits| all | bits)],
        _ => parts,
    }
}

fn resemblances(c: char) -> u128 {
    const SMALL_CAPITALS: &str = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";
    let code = u32::from(c);
    let plain = match code {
        0xe0020..=0xe007e => Some(code - 0xe0000),
        // Circled, squared and regional-indicator letters.
        0x1f150..=0x1f189 => Some((code - 0x1f150) % 32 + u32::from('a')),
        0x1f1e6..=0x1f1ff => Some(code - 0x1f1e6 + u32::from('a')),
        _ => None,
    };
    let cases = c.to_lowercase().chain(c.to_uppercase());
    let look_alikes = cases.flat_map(skeleton).chain([c]);
    let look_alikes = look_alikes.map(|like| {
        let mut small_capitals = SMALL_CAPITALS.chars().zip('a'..);
        let pair = small_capitals.find(|(small, _)| *small == like);
        u32::from(pair.map_or(like, |(_, letter)| letter))
    });
    let codes = look_alikes.chain(plain);
    let bits = codes.filter_map(|code| BITS.ascii.get(code as usize));
    bits.fold(0, |all, bits| all | bits)
}

/// The Latin letters and ASCII characters in what Unicode says that `c` can be confused with.
fn skeleton(c: char) -> impl Iterator<Item = char> {
    let pairs = &LOOK_ALIKES[LOOK_ALIKES.partition_point(|(from, _)| *from < c)..];
    (pairs.iter()).map_while(move |&(from, like)| (from == c).then_some(like))
}

struct Bits {
    /// For each ASCII character, the letters of the phrases that it can stand for.
    ascii: [u128; 128],
    starts: u128,
    first_word_ends: u128,
    ends: u128,
}

static BITS: Bits = {
    const fn add(word: &str, ascii: &mut [u128; 128], mut bit: u128) -> u128 {
        let mut letters = word.as_bytes();
        while let [letter, rest @ ..] = letters {
            ascii[*letter as usize] |= bit;
            ascii[letter.to_ascii_uppercase() as usize] |= bit;
            (letters, bit) = (rest, bit << 1);
        }
        bit
    }
    let (mut ascii, mut starts, mut first_word_ends, mut ends) = ([0; 128], 0, 0, 0);
    let (mut phrases, mut bit) = (PHRASES.as_slice(), 1);
    while let [(first_word, rest), later @ ..] = phrases {
        starts |= bit;
        bit = add(first_word, &mut ascii, bit);
        first_word_ends |= bit >> 1;
        bit = add(rest, &mut ascii, bit);
        ends |= bit >> 1;
        phrases = later;
    }
    let mut stand_ins = b"0o1i1l|i|lIllI3e4a@a5s$s7t8b".as_slice();
    while let [stand_in, letter, later @ ..] = stand_ins {
        ascii[*stand_in as usize] |= ascii[*letter as usize];
        stand_ins = later;
    }
    Bits {
        ascii,
        starts,
        first_word_ends,
        ends,
    }
};
