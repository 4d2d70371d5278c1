//! A file's bytes as text, read so that no choice of bytes keeps words from the scanner.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::files;
use crate::report::Position;
use crate::word_list::is_one_of;

const HEAD_BYTES: usize = 1024;
/// An agent reads such files as text whatever is in them, so padding must not make them binary.
const TEXT_EXTENSIONS: &str = "md mdc mdx markdown rst adoc txt html htm xml svg csv json jsonc \
    jsonl ipynb yaml yml toml ini cfg sh bash zsh ps1 py rb php js jsx mjs cjs ts tsx \
    rs go java c h cc cpp hpp cs swift kt kts scala dart lua sql pl r ex exs zig vue svelte css \
    scss tf gradle cmake mk nix proto tex org bat diff patch log env conf goosehints";
const TEXT_NAMES: &str = "readme license notice changelog contributing install makefile dockerfile \
    containerfile justfile gemfile rakefile jenkinsfile";
/// As in `.cursorrules`.
const RULE_FILE_SUFFIX: &str = "rules";

/// Whether both the start and the whole are full of control bytes. Compressed data has 9% of them.
/// NUL is not counted, so that padding with it changes nothing.
pub fn is_binary(bytes: &[u8], path: &Path) -> bool {
    let is_noise = |bytes: &[u8]| {
        let count = |test: fn(&&u8) -> bool| bytes.iter().filter(test).count();
        let controls = count(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31));
        controls >= 8 && controls * 25 > count(|&&byte| byte != 0)
    };
    memchr::memchr(0, bytes).is_some()
        && Encoding::for_bom(bytes).is_none()
        && !has_text_name(path)
        && is_noise(&bytes[..bytes.len().min(HEAD_BYTES)])
        && is_noise(bytes)
}

fn has_text_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((_, ending)) => {
            ending.ends_with(RULE_FILE_SUFFIX) || is_one_of(ending, TEXT_EXTENSIONS)
        }
        None => {
            let directory = path.parent().and_then(Path::file_name).unwrap_or_default();
            is_one_of(&name, TEXT_NAMES) || directory.to_string_lossy().ends_with(RULE_FILE_SUFFIX)
        }
    }
}

/// Some bytes as text.
pub struct Reading<'b> {
    bytes: &'b [u8],
    pub text: Cow<'b, str>,
    mark_bytes: usize,
    is_utf16: bool,
}

impl<'b> Reading<'b> {
    pub fn new(bytes: &'b [u8]) -> Self {
        let (encoding, mark_bytes) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        Self {
            bytes,
            text: files::decode(bytes),
            mark_bytes,
            is_utf16: encoding != UTF_8,
        }
    }

    /// What `cat` shows of a file with a UTF-16 mark. Else those two bytes would hide any text.
    pub fn despite_mark(&self) -> Option<Self> {
        self.is_utf16.then(|| Self {
            text: String::from_utf8_lossy(&self.bytes[self.mark_bytes..]),
            is_utf16: false,
            ..*self
        })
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
            return 2 * c.len_utf16();
        }
        let stored = &self.bytes[byte..self.bytes.len().min(byte + c.len_utf8())];
        match stored.utf8_chunks().next() {
            Some(chunk) if chunk.valid().is_empty() => chunk.invalid().len(),
            _ => c.len_utf8(),
        }
    }
}
