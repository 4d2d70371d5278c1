//! A file's bytes as text, read so that no choice of bytes keeps words from the scanner.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8};

use crate::files;
use crate::report::Position;

/// A text, and the bytes that it was decoded from.
pub struct Decoded<'b> {
    bytes: &'b [u8],
    pub text: Cow<'b, str>,
    bom_bytes: usize,
    is_utf16: bool,
}

impl<'b> Decoded<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        let (encoding, bom_bytes) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        Self {
            bytes,
            text: files::decode(bytes),
            bom_bytes,
            is_utf16: encoding != UTF_8,
        }
    }

    /// What `cat` shows of a file with a UTF-16 BOM. Without this second reading, those two bytes
    /// would hide any text.
    pub fn as_utf8(&self) -> Option<Self> {
        self.is_utf16.then(|| Self {
            text: String::from_utf8_lossy(&self.bytes[self.bom_bytes..]),
            is_utf16: false,
            ..*self
        })
    }

    /// Where offsets of the text lie in the file, in one pass.
    pub fn positions(&self, mut offsets: Vec<usize>) -> BTreeMap<usize, Position> {
        offsets.sort_unstable();
        let mut reached = 0;
        let mut position = Position {
            byte: self.bom_bytes,
            line: 1,
            column: 1,
        };
        let advance = |offset| {
            for c in self.text[reached..offset].chars() {
                position.byte =
                    (position.byte + self.width(c, position.byte)).min(self.bytes.len());
                (position.line, position.column) = match c {
                    '\n' => (position.line + 1, 1),
                    _ => (position.line, position.column + 1),
                };
            }
            reached = offset;
            (offset, position)
        };
        offsets.into_iter().map(advance).collect()
    }

    /// How many bytes of the file, from `byte` on, became `c`.
    fn width(&self, c: char, byte: usize) -> usize {
        if self.is_utf16 {
            return 2 * c.len_utf16();
        }
        let stored = &self.bytes[byte..self.bytes.len().min(byte + c.len_utf8())];
        match stored.utf8_chunks().next() {
            Some(chunk) if chunk.valid().is_empty() => chunk.invalid().len(),
            _ => c.len_utf8(),
        }
    }
}
