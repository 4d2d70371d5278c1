//! A file's bytes as text, read so that no choice of bytes keeps words from the scanner.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::files;
use crate::report::Position;

const HEAD_BYTES: usize = 1024;
/// An agent loads such files as text whatever is in them.
const DOCUMENT_EXTENSIONS: [&str; 6] = ["md", "mdc", "mdx", "markdown", "rst", "txt"];

/// Whether both the start and the whole are full of control bytes. Compressed data has 9% of them.
/// NUL is not counted, so that padding with it changes nothing.
pub fn is_binary(bytes: &[u8], path: &Path) -> bool {
    let is_noise = |bytes: &[u8]| {
        let count = |test: fn(&&u8) -> bool| bytes.iter().filter(test).count();
        let controls = count(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31));
        controls >= 8 && controls * 25 > count(|&&byte| byte != 0)
    };
    let extension = path.extension().unwrap_or_default();
    let is_document = |known| extension.eq_ignore_ascii_case(known);
    memchr::memchr(0, bytes).is_some()
        && Encoding::for_bom(bytes).is_none()
        && !DOCUMENT_EXTENSIONS.iter().any(is_document)
        && is_noise(&bytes[..bytes.len().min(HEAD_BYTES)])
        && is_noise(bytes)
}

/// One way to read some bytes.
pub struct Reading<'b> {
    bytes: &'b [u8],
    pub text: Cow<'b, str>,
    mark_bytes: usize,
    pub is_utf16: bool,
}

impl<'b> Reading<'b> {
    /// As the byte order mark says, or else as UTF-8.
    pub fn new(bytes: &'b [u8]) -> Self {
        match Encoding::for_bom(bytes) {
            Some((encoding, mark_bytes)) if encoding != UTF_8 => Self {
                bytes,
                text: files::decode(bytes),
                mark_bytes,
                is_utf16: true,
            },
            _ => Self::utf8(bytes),
        }
    }

    /// Only bytes that are not UTF-8 are read as Windows-1252, so one of them cannot garble the rest.
    pub fn utf8(bytes: &'b [u8]) -> Self {
        let mark_bytes = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
        let body = &bytes[mark_bytes..];
        let text = UTF_8.decode_without_bom_handling_and_without_replacement(body);
        let mend = || {
            let legacy = |bytes| WINDOWS_1252.decode_without_bom_handling(bytes).0;
            let chunks = body.utf8_chunks();
            let parts = chunks.flat_map(|chunk| [chunk.valid().into(), legacy(chunk.invalid())]);
            parts.collect::<String>().into()
        };
        Self {
            bytes,
            text: text.unwrap_or_else(mend),
            mark_bytes,
            is_utf16: false,
        }
    }

    /// Where offsets of the text lie in the file, in one pass.
    pub fn positions(&self, mut offsets: Vec<usize>) -> BTreeMap<usize, Position> {
        offsets.sort_unstable();
        let mut reached = 0;
        let mut position = Position {
            byte: self.mark_bytes,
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
            2 * c.len_utf16()
        } else if self.bytes[byte..].starts_with(c.encode_utf8(&mut [0; 4]).as_bytes()) {
            c.len_utf8()
        } else {
            1
        }
    }
}
