//! Splits text into words, 64 bytes at a time.
//!
//! SIMD comparisons give one bit for each byte that belongs to a word, and each run of such bits is
//! hashed in one step. A word that is not plain ASCII, or that may go on after a gap, is left to the
//! normaliser.

use wide::i8x16;

use super::Word;
use super::lexicon::{self, Kind};
use super::normaliser::Normaliser;
use super::word_hash::{Key, WordHasher};

const BLOCK: usize = 64;
/// The longest word that fits the fast path's hash.
const PACKED: usize = 16;
/// Shorter runs of plain letters are identifiers, not words written without spaces.
const RUN_TOGETHER: usize = 28;
/// A longer run is taken in parts, each of which must cost no more than its own length.
const MAX_MEASURED: usize = 8 * BLOCK;
/// All numbers are one word to the scorer.
const NUMBER_ID: u32 = 1;

/// A block, and room to load sixteen bytes from anywhere in it.
type Block = [u8; BLOCK + 1 + PACKED];

pub struct Tokenizer<'t> {
    text: &'t str,
    position: usize,
    normaliser: Normaliser<'t>,
}

/// A run of letters and digits in a block.
#[derive(Clone, Copy)]
struct Run {
    start: usize,
    end: usize,
    /// Its first sixteen bytes, in lower case.
    packed: u128,
    /// It holds letters of ASCII only, and not too many.
    is_plain: bool,
}

impl<'t> Tokenizer<'t> {
    pub fn new(text: &'t str, position: usize) -> Self {
        Self {
            text,
            position,
            normaliser: Normaliser::new(text),
        }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.text.len()
    }

    /// Adds words until there are at least `count`, or the text ends.
    pub fn fill(&mut self, words: &mut Vec<Word>, count: usize) {
        while words.len() < count && !self.is_done() {
            let rest = &self.text.as_bytes()[self.position..];
            self.position += match rest.first_chunk() {
                Some(block) => self.read_block(block, words),
                None => self.read_block(
                    &std::array::from_fn(|at| rest.get(at).copied().unwrap_or(b' ')),
                    words,
                ),
            };
        }
    }

    /// Reads words from the start of the block, and returns how many bytes it is done with.
    fn read_block(&mut self, block: &Block, words: &mut Vec<Word>) -> usize {
        let base = self.position;
        let mut layout = Layout::of(block);
        let mut run = layout.take(block);
        // A block starts at a word, so the backslash of an escape may lie in the one before.
        if base > 0
            && self.text.as_bytes()[base - 1] == b'\\'
            && matches!(block[0], b'n' | b'r' | b't')
        {
            return 1;
        }
        while run.start < BLOCK {
            let next = layout.take(block);
            // A word is read together with the next one, so the last two wait for the next block.
            if next.end == BLOCK && run.start > 0 {
                return run.start;
            }
            let key = WordHasher::of_packed(run.packed, run.len()).key();
            let word = Word::new(base + run.start, base + run.end, key.id(), Kind::of(key));
            if run.is_plain & !may_go_on(run, next, block[run.end]) {
                words.push(word);
            } else {
                let resume = match run.is_plain {
                    true => self.read_possible_piece(word, key, words),
                    false => self.read_unusual(base + run.start, words),
                };
                if resume != base + run.end {
                    return resume - base;
                }
            }
            run = next;
        }
        BLOCK
    }

    /// A plain word that may be the first piece of a longer one.
    #[inline(never)]
    fn read_possible_piece(&mut self, word: Word, key: Key, words: &mut Vec<Word>) -> usize {
        let (start, end) = (word.start as usize, word.end as usize);
        let is_cut = word.kind == Kind::UNKNOWN || !self.text[end..].starts_with(' ');
        let may_be_part = end - start == 1 || is_cut && lexicon::is_prefix(key);
        may_be_part
            .then(|| self.normaliser.rejoin(start, words))
            .flatten()
            .unwrap_or_else(|| {
                words.push(word);
                end
            })
    }

    /// A word with digits, with letters outside ASCII, or of great length.
    #[inline(never)]
    fn read_unusual(&mut self, start: usize, words: &mut Vec<Word>) -> usize {
        let rest = &self.text.as_bytes()[start..];
        let (mut len, mut digits) = (0, 0);
        for byte in rest
            .iter()
            .take(MAX_MEASURED)
            .take_while(|byte| byte.is_ascii_alphanumeric())
        {
            len += 1;
            digits += usize::from(byte.is_ascii_digit());
        }
        let is_ascii = rest.get(len).is_none_or(u8::is_ascii);
        // A few digits may stand for letters, in a word that is spaced out or broken.
        let is_number = digits == len && (len > 3 || !has_letter_soon(&rest[len..]));
        let id = if is_ascii && is_number {
            NUMBER_ID
        } else if is_ascii
            && len > PACKED
            && (digits > len / 2 || len < RUN_TOGETHER || len > 2 * BLOCK && digits > 0)
        {
            0
        } else {
            return self.normaliser.read(start, words);
        };
        words.push(Word::new(start, start + len, id, Kind::UNKNOWN));
        start + len
    }
}

fn has_letter_soon(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .take(8)
        .any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
}

/// Whether a word could go on after the gap. This is asked of every word and is seldom true, so it
/// has no branches to mispredict.
#[inline]
fn may_go_on(run: Run, next: Run, gap: u8) -> bool {
    static STANDS_FOR_LETTER: [bool; 256] = {
        let mut table = [false; 256];
        (table[b'@' as usize], table[b'$' as usize]) = (true, true);
        (table[b'!' as usize], table[b'|' as usize]) = (true, true);
        table
    };
    let joined = WordHasher::of_packed(run.packed | next.packed << (8 * run.len() % 128), 0).key();
    let is_unseen = !next.is_plain | (next.end == BLOCK);
    lexicon::is_joinable(joined)
        | is_unseen
        | (run.len() + next.len() == 2)
        | STANDS_FOR_LETTER[usize::from(gap)]
}

impl Run {
    fn len(self) -> usize {
        self.end - self.start
    }
}

/// One bit for each byte of a block that is still to be read.
struct Layout {
    in_word: u64,
    /// Digits, and the bytes of characters outside ASCII.
    not_letters: u64,
}

impl Layout {
    #[inline]
    fn of(block: &Block) -> Self {
        let (mut letters, mut not_letters, mut backslashes, mut escapable) = (0, 0, 0, 0);
        for (index, bytes) in block[..BLOCK].as_chunks::<16>().0.iter().enumerate() {
            let bytes = i8x16::new(bytes.map(u8::cast_signed));
            let all = |byte: u8| i8x16::splat(byte.cast_signed());
            let within = |bytes: i8x16, first: u8, last: u8| {
                bytes.simd_gt(all(first - 1)) & bytes.simd_lt(all(last + 1))
            };
            let bits = |lanes: i8x16| u64::from(lanes.to_bitmask()) << (16 * index);
            letters |= bits(within(bytes | all(0x20), b'a', b'z'));
            not_letters |= bits(within(bytes, b'0', b'9') | bytes);
            backslashes |= bits(bytes.simd_eq(all(b'\\')));
            escapable |= bits(
                bytes.simd_eq(all(b'n')) | bytes.simd_eq(all(b'r')) | bytes.simd_eq(all(b't')),
            );
        }
        // An escaped line end or tab is a gap.
        Self {
            in_word: letters & !(backslashes << 1 & escapable) | not_letters,
            not_letters,
        }
    }

    /// The next run. After the last one it is empty, at the end of the block.
    #[inline]
    fn take(&mut self, block: &Block) -> Run {
        const LOWER_CASE: u128 = u128::from_ne_bytes([0x20; PACKED]);
        static KEEP: [u128; BLOCK + 1] = {
            let (mut masks, mut len) = ([u128::MAX; BLOCK + 1], 0);
            while len < PACKED {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let after = self
            .in_word
            .wrapping_add(self.in_word & self.in_word.wrapping_neg());
        let (start, end) = (
            self.in_word.trailing_zeros() as usize,
            after.trailing_zeros() as usize,
        );
        let is_plain = (self.in_word & !after & self.not_letters == 0) & (end - start <= PACKED);
        self.in_word &= after;
        let bytes = block[start..]
            .first_chunk()
            .map_or(0, |chunk| u128::from_le_bytes(*chunk));
        Run {
            start,
            end,
            packed: (bytes | LOWER_CASE) & KEEP[end - start],
            is_plain,
        }
    }
}
