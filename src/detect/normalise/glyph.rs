//! One character after folding. `build.rs` shares this file.

/// What a character does in a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Ends a word.
    Gap,
    /// Is read past: accents and invisible characters.
    Silent,
    Letter,
    /// A letter of a script that puts no spaces between words.
    Unspaced,
}

/// A role, and up to three bytes that stand for the character.
#[derive(Clone, Copy)]
pub struct Glyph(pub u32);

impl Glyph {
    pub fn new(role: Role, folded: &[u8]) -> Self {
        let bytes = folded
            .iter()
            .take(3)
            .rev()
            .fold(0, |bytes, &byte| bytes << 8 | u32::from(byte));
        Self((role as u32) << 24 | bytes)
    }

    pub fn role(self) -> Role {
        match self.0 >> 24 {
            0 => Role::Gap,
            1 => Role::Silent,
            2 => Role::Letter,
            _ => Role::Unspaced,
        }
    }

    pub fn is_letter(self) -> bool {
        matches!(self.role(), Role::Letter | Role::Unspaced)
    }

    /// The folded bytes, first one lowest. For a gap: the ASCII punctuation that it stands for.
    pub fn bytes(self) -> u32 {
        self.0 & 0xff_ffff
    }

    /// The table gives no bytes for a letter that folds to itself, so that whole scripts share a page.
    pub fn or_itself(self, c: char) -> Self {
        if self.bytes() == 0 && self.is_letter() {
            return Self(self.0 | stand_in(c));
        }
        self
    }
}

/// Bytes that name a letter outside ASCII.
pub fn stand_in(c: char) -> u32 {
    let code = u32::from(c);
    0x80 | code & 0x7f | (code >> 7) << 8
}

/// Whether a character takes no room on a screen.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}')
}
