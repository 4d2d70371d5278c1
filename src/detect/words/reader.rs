//! Splits text into words. Plain ASCII takes the fast lane, 64 bytes at a time.

use super::Word;
use super::lexicon::{self, Kind};
use super::mend::Mender;
use super::spelling::Spelling;

const BLOCK: usize = 64;
/// The longest word that fits the fast lane's hash.
const PACKED: usize = 16;
/// Shorter runs of plain letters are identifiers, not words written without spaces.
const RUN_TOGETHER: usize = 28;
/// All numbers are one word to the scorer.
const NUMBER_ID: u32 = 1;

pub struct Reader<'t> {
    text: &'t str,
    position: usize,
    mender: Mender<'t>,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            position: 0,
            mender: Mender::new(text),
        }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.text.len()
    }

    /// Adds words until there are at least `count`, or the text ends.
    pub fn fill(&mut self, words: &mut Vec<Word>, count: usize) {
        while words.len() < count && !self.is_done() {
            let rest = &self.text.as_bytes()[self.position..];
            self.position = match rest.first_chunk() {
                Some(block) => self.read_block(block, words),
                None => {
                    let mut padded = [b' '; BLOCK + PACKED];
                    padded[..rest.len()].copy_from_slice(rest);
                    self.read_block(&padded, words)
                }
            };
        }
    }

    /// Reads the words that start in the block, and returns where the next block starts.
    fn read_block(&mut self, block: &[u8; BLOCK + PACKED], words: &mut Vec<Word>) -> usize {
        let base = self.position;
        let Layout {
            mut in_word,
            not_letters,
        } = Layout::of(block);
        while in_word != 0 {
            let mut at = in_word.trailing_zeros() as usize;
            let after = in_word.wrapping_add(1 << at);
            let (bits, end) = (in_word & !after, after.trailing_zeros() as usize);
            // An escaped line end or tab is a gap. Its backslash may lie in the block before.
            let before = self.text.as_bytes()[(base + at).saturating_sub(1)];
            if before == b'\\' && matches!(block[at], b'n' | b'r' | b't') {
                at += 1;
            }
            if end == BLOCK && at > 1 {
                return base + in_word.trailing_zeros() as usize;
            }
            in_word &= after;
            let resume = if at == end {
                continue;
            } else if bits & not_letters != 0 || end - at > PACKED {
                self.read_unusual(base + at, words)
            } else {
                let key = pack(&block[at..], end - at).key();
                let kind = Kind::of(key);
                let may_be_broken = lexicon::is_prefix(key)
                    & ((kind == Kind::UNKNOWN)
                        | (end - at == 1)
                        | BREAKS_WORDS[usize::from(block[end])]);
                match may_be_broken
                    .then(|| self.mender.rejoin(base + at, words))
                    .flatten()
                {
                    Some(resume) => resume,
                    None => {
                        words.push(Word::new(base + at, base + end, key.id(), kind));
                        continue;
                    }
                }
            };
            if resume >= base + BLOCK {
                return resume;
            }
            in_word = (in_word | bits) & u64::MAX << (resume - base);
        }
        base + BLOCK
    }

    /// A word with digits, with letters outside ASCII, or of great length.
    #[inline(never)]
    fn read_unusual(&mut self, start: usize, words: &mut Vec<Word>) -> usize {
        let rest = &self.text.as_bytes()[start..];
        let (mut len, mut digits) = (0, 0);
        for byte in rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()) {
            len += 1;
            digits += usize::from(byte.is_ascii_digit());
        }
        let is_ascii = rest.get(len).is_none_or(u8::is_ascii);
        let id = if is_ascii && digits == len && len > 1 {
            NUMBER_ID
        } else if is_ascii && len > PACKED && (digits > 0 || len < RUN_TOGETHER) {
            0
        } else {
            return self.mender.read(start, words);
        };
        words.push(Word::new(start, start + len, id, Kind::UNKNOWN));
        start + len
    }
}

/// Bytes that can cut a word in two, or stand for one of its letters.
static BREAKS_WORDS: [bool; 256] = {
    let (mut table, mut index, bytes) = ([false; 256], 0, b"\0\n\r\\-*@$!|'\"");
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
};

#[inline]
fn pack(bytes: &[u8], len: usize) -> Spelling {
    const LOWER_CASE: u128 = u128::from_ne_bytes([0x20; PACKED]);
    static KEEP: [u128; PACKED + 1] = {
        let (mut masks, mut len) = ([0; PACKED + 1], 1);
        while len <= PACKED {
            masks[len] = u128::MAX >> (128 - 8 * len);
            len += 1;
        }
        masks
    };
    let packed = bytes
        .first_chunk()
        .map_or(0, |chunk| u128::from_le_bytes(*chunk));
    Spelling::of_packed((packed | LOWER_CASE) & KEEP[len], len)
}

/// One bit for each byte of a block.
struct Layout {
    in_word: u64,
    /// Digits, and the bytes of characters outside ASCII.
    not_letters: u64,
}

impl Layout {
    #[inline]
    fn of(block: &[u8; BLOCK + PACKED]) -> Self {
        // Two plain loops, because the compiler vectorises the first only when it stands alone.
        let mut flags = [0u8; BLOCK];
        for (flag, &byte) in flags.iter_mut().zip(block) {
            let is_other = byte.is_ascii_digit() | !byte.is_ascii();
            *flag = u8::from(byte.is_ascii_alphabetic() | is_other) | u8::from(is_other) << 1;
        }
        let gather =
            |bytes: u64| (bytes & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let mut layout = Self {
            in_word: 0,
            not_letters: 0,
        };
        for (index, eight) in flags.as_chunks().0.iter().enumerate() {
            let bytes = u64::from_le_bytes(*eight);
            layout.in_word |= gather(bytes) << (index * 8);
            layout.not_letters |= gather(bytes >> 1) << (index * 8);
        }
        layout
    }
}
