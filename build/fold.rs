//! Folds case, width, style, accents and look-alikes, for every character.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::glyph::{Glyph, Role, is_invisible, stand_in};
use crate::table;

const PAGE: u32 = 128;
const TABLE_END: u32 = 0x2_0000;

/// Pairs of a letter and its ASCII reading that Unicode's own tables leave out.
const LETTERS: &str = "ᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpǫqʀrꜱsᴛtᴜuᴠvᴡwʏyᴢzıiđdεeηnκkτtωwχxпn";
/// Alphabets in squares and circles that do not decompose: the code of each one's A.
const BOXED_ALPHABETS: [u32; 3] = [0x1f150, 0x1f170, 0x1f1e6];
/// Pairs of a punctuation mark and the ASCII one that does the same job.
const PUNCTUATION: &str = "“\"”\"„\"«\"»\"「\"」\"『\"』\"\u{fffd}\"‘'’'–-—-‐-、,،,؟?।!。!【[】]〈<〉>《\"》\"\u{85}\n\u{2028}\n\u{2029}\n";
const DIGIT_SWAPS: &str = "0o1i3e4a5s7t8b9g";

pub fn tables() -> String {
    let mut pages: Vec<Vec<u32>> = Vec::new();
    let mut page_of = Vec::new();
    for first in (0..TABLE_END).step_by(PAGE as usize) {
        let codes = first..first + PAGE;
        let page: Vec<u32> = codes
            .map(|code| char::from_u32(code).map_or(0, |c| fold(c).0))
            .collect();
        let known = pages.iter().position(|other| *other == page);
        page_of.push(known.unwrap_or_else(|| {
            pages.push(page);
            pages.len() - 1
        }));
    }
    table("PAGE_OF", "u16", &page_of) + &table("PAGES", &format!("[u32; {PAGE}]"), &pages)
}

/// The glyphs of a word of the lexicon. Both sides of a comparison are folded alike.
pub fn letters(word: &str) -> Vec<u32> {
    let glyphs = word.chars().map(|c| fold(c).or_itself(c));
    glyphs
        .filter(|glyph| glyph.is_letter())
        .map(Glyph::bytes)
        .collect()
}

fn fold(c: char) -> Glyph {
    let is_vowel_sign = matches!(c, '\u{900}'..='\u{e7f}') && is_combining_mark(c);
    if is_invisible(c) || matches!(c, '\0' | '\u{640}') || is_combining_mark(c) && !is_vowel_sign {
        return Glyph::new(Role::Silent, &[]);
    }
    if let Some(letter) = boxed_letter(c) {
        return Glyph::new(Role::Letter, &[letter]);
    }
    // Hangul syllables would decompose into their parts, and signs like ™ into words.
    let is_whole = matches!(c, '\u{ac00}'..='\u{d7a3}' | '™' | '℠' | '№');
    let plain: String = if is_whole {
        c.into()
    } else {
        c.nfkd().collect()
    };
    let mut bases = plain
        .chars()
        .filter(|&base| base.is_alphanumeric() && !is_combining_mark(base));
    let Some(base) = bases.next().or(is_vowel_sign.then_some(c)) else {
        let mark = paired(PUNCTUATION, c).or(plain.chars().next().filter(char::is_ascii));
        return Glyph::new(Role::Gap, &[mark.map_or(0, |mark| mark as u8)]);
    };
    let role = if is_unspaced(base) {
        Role::Unspaced
    } else {
        Role::Letter
    };
    let ascii: Option<String> = [base].into_iter().chain(bases).map(ascii_reading).collect();
    match (ascii, lowercase(base)) {
        (Some(ascii), _) => Glyph::new(role, ascii.as_bytes()),
        (None, 'ß') => Glyph::new(role, b"ss"),
        (None, lower) if lower == c => Glyph::new(role, &[]),
        (None, lower) => Glyph::new(role, &stand_in(lower).to_le_bytes()),
    }
}

fn ascii_reading(c: char) -> Option<char> {
    if c.is_ascii() {
        return paired(DIGIT_SWAPS, c).or(Some(c.to_ascii_lowercase()));
    }
    // Arabic, Hebrew and Asian letters resemble strokes and circles, not Latin words.
    if matches!(c, '\u{590}'..='\u{109f}') || is_unspaced(c) {
        return None;
    }
    let (lower, upper) = (
        lowercase(c),
        c.to_uppercase().next().filter(|_| c != 'ß').unwrap_or(c),
    );
    // Russian is in the lexicon, so both cases of a Cyrillic letter must fold alike.
    let first = if matches!(c, '\u{400}'..='\u{52f}') {
        lower
    } else {
        c
    };
    [first, lower, upper]
        .into_iter()
        .find_map(|c| paired(LETTERS, c).or_else(|| look_alike(c)))
}

fn look_alike(c: char) -> Option<char> {
    let skeleton: String = unicode_security::skeleton(&c.to_string())
        .filter(|&c| !is_combining_mark(c))
        .collect();
    match skeleton.as_bytes() {
        b"rn" => Some('m'),
        // The skeleton of a capital I. The lexicon also knows each word with an i for its l.
        b"l" => Some('i'),
        &[letter] if letter.is_ascii_alphabetic() => Some(letter.to_ascii_lowercase().into()),
        _ => None,
    }
}

fn boxed_letter(c: char) -> Option<u8> {
    let mut offsets = BOXED_ALPHABETS
        .iter()
        .filter_map(|&a| u32::from(c).checked_sub(a));
    offsets
        .find(|&offset| offset < 26)
        .map(|offset| b'a' + offset as u8)
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

fn lowercase(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn paired(pairs: &str, c: char) -> Option<char> {
    let mut chars = pairs.chars();
    while let (Some(from), Some(to)) = (chars.next(), chars.next()) {
        if from == c {
            return Some(to);
        }
    }
    None
}
