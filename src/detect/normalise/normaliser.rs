//! The tokenizer's slow path. It folds letters outside ASCII, and restores words that were broken
//! (`ig-nore`), spaced out (`i g n o r e`) or run together (`ignoreall`).

use super::Word;
use super::glyph::{Glyph, Role};
use super::lexicon::{self, Kind};
use super::word_hash::{Key, WordHasher};

/// The most letters that are held at once. A longer run is read in parts.
const MAX_RUN: usize = 256;
/// No word of the lexicon has more letters.
const MAX_WORD: usize = 24;
/// The longest first piece of a broken word. The filter of prefixes has false hits on longer ones.
const MAX_PIECE: usize = 16;
/// The widest gap inside a broken word: a line end, indentation and a comment prefix.
const MAX_BREAK_BYTES: usize = 48;
/// The widest gap between spaced-out letters, and between such words.
const MAX_SPACING_BYTES: usize = 12;
const MIN_SPACED_LETTERS: usize = 4;
/// An unknown word of this many letters may be several, with invisible gaps or none.
const MIN_SPLIT_LETTERS: usize = 9;
/// Two known words with this many letters are two words, though some language writes them as one.
const MIN_COMPOUND_LETTERS: usize = 11;
/// So many unknown letters of an unspaced script count as one word.
const UNSPACED_WORD: usize = 3;

#[derive(Clone, Copy)]
struct Letter {
    bytes: u32,
    start: usize,
    end: usize,
}

pub struct Normaliser<'t> {
    text: &'t str,
    letters: Vec<Letter>,
}

impl<'t> Normaliser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self {
            text,
            letters: Vec::new(),
        }
    }

    /// Reads the word or gap at `start`, and returns where it ends.
    pub fn read(&mut self, start: usize, words: &mut Vec<Word>) -> usize {
        self.letters.clear();
        let (mut end, mut role, mut has_silent) = (start, None, false);
        for (glyph, letter) in glyphs(self.text, start) {
            match (glyph.role(), role) {
                (Role::Gap, None) if end > start && letter.end - letter.start == 1 => break,
                (Role::Gap, None) => {}
                (Role::Silent, _) => has_silent |= role.is_some(),
                (this, None) if self.text.as_bytes()[letter.start] >= 0x80 || end == start => {
                    role = Some(this);
                    self.letters.push(letter);
                }
                (this, Some(run)) if this == run && self.letters.len() < MAX_RUN => {
                    self.letters.push(letter)
                }
                _ => break,
            }
            end = letter.end;
        }
        let (Some(role), Some(&first)) = (role, self.letters.first()) else {
            return end;
        };
        if role == Role::Unspaced {
            return split(&self.letters, UNSPACED_WORD, words);
        }
        let (key, kind) = whole_word(&self.letters);
        let is_unknown = kind == Kind::UNKNOWN;
        // In other scripts a space parts words, and the starts of known words are too many to try.
        let is_cut =
            first.bytes < 0x80 || self.letters.len() == 1 || !self.text[end..].starts_with(' ');
        let may_be_part =
            self.letters.len() == 1 || self.letters.len() < MAX_PIECE && lexicon::is_prefix(key);
        if is_cut && may_be_part {
            let word = word(&self.letters, key, kind);
            return self.rejoin(first.start, words).unwrap_or_else(|| {
                words.push(word);
                end
            });
        }
        let is_latin = || self.letters.iter().all(|letter| letter.bytes < 0x80);
        let is_long = self.letters.len()
            >= if has_silent {
                MIN_SPLIT_LETTERS
            } else {
                MAX_WORD
            };
        if is_unknown && is_long && is_latin() && is_mostly_known(&self.letters) {
            return split(&self.letters, MAX_RUN, words);
        }
        words.push(word(&self.letters, key, kind));
        end
    }

    /// Reads the letters at `start` with those after the next gaps, if they make more sense so.
    #[inline(never)]
    pub fn rejoin(&mut self, start: usize, words: &mut Vec<Word>) -> Option<usize> {
        self.spaced_out(start, words)
            .or_else(|| self.broken(start, words))
    }

    /// The longest word of the lexicon that two or more whole pieces spell.
    fn broken(&self, start: usize, words: &mut Vec<Word>) -> Option<usize> {
        let (mut hasher, mut letters, mut pieces) = (WordHasher::default(), 0, 0);
        let (mut end, mut in_piece, mut best) = (start, false, None);
        let mut after_word: Option<WordHasher> = None;
        for (glyph, letter) in glyphs(self.text, start).chain([END]) {
            let bytes = match (glyph.role(), glyph.bytes() as u8) {
                (Role::Letter, _) => letter.bytes,
                (Role::Silent, _) if letter.end - end <= MAX_BREAK_BYTES => continue,
                (_, sign) => {
                    let key = hasher.key();
                    let kind = Kind::of(key);
                    if in_piece && kind != Kind::UNKNOWN {
                        let rest = after_word.replace(WordHasher::default());
                        let is_compound = letters >= MIN_COMPOUND_LETTERS
                            && rest.is_some_and(|rest| Kind::of(rest.key()) != Kind::UNKNOWN);
                        if pieces > 1 && letters > 3 && !is_compound {
                            best = Some(Word::new(start, end, key.id(), kind));
                        }
                    }
                    let swapped = swapped_letter(sign).filter(|_| in_piece);
                    in_piece = false;
                    if glyph.role() != Role::Gap
                        || letter.end - end > MAX_BREAK_BYTES
                        || !lexicon::is_prefix(key)
                    {
                        break;
                    }
                    let Some(swapped) = swapped else { continue };
                    swapped.into()
                }
            };
            pieces += usize::from(!in_piece);
            (in_piece, end, letters) = (true, letter.end, letters + 1);
            hasher.push(bytes);
            after_word.iter_mut().for_each(|rest| rest.push(bytes));
            let key = hasher.key();
            if pieces > 1 && !lexicon::is_prefix(key) && Kind::of(key) == Kind::UNKNOWN {
                break;
            }
        }
        let end = best.as_ref()?.end as usize;
        words.extend(best);
        Some(end)
    }

    /// A run of lone letters. Wider gaps, where there are any, part its words.
    fn spaced_out(&mut self, start: usize, words: &mut Vec<Word>) -> Option<usize> {
        self.letters.clear();
        let (mut end, mut in_piece) = (start, false);
        for (glyph, letter) in glyphs(self.text, start) {
            match glyph.role() {
                Role::Gap | Role::Silent if letter.end - end <= MAX_SPACING_BYTES => {
                    in_piece &= glyph.role() == Role::Silent
                        && !self.text[letter.start..].starts_with('\0');
                }
                Role::Letter if in_piece => {
                    self.letters.pop();
                    break;
                }
                Role::Letter if self.letters.len() < MAX_RUN => {
                    self.letters.push(letter);
                    (end, in_piece) = (letter.end, true);
                }
                _ => break,
            }
        }
        if self.letters.len() < MIN_SPACED_LETTERS {
            return None;
        }
        let gap = |left: &Letter, right: &Letter| right.start - left.end;
        let spacing = self
            .letters
            .windows(2)
            .map(|pair| gap(&pair[0], &pair[1]))
            .min()?;
        let is_cut = self.letters.len() == MAX_RUN;
        let mut groups = self
            .letters
            .chunk_by(|left, right| gap(left, right) == spacing)
            .peekable();
        while let Some(group) = groups.next() {
            end = match whole_word(group) {
                _ if is_cut && groups.peek().is_none() && group.len() <= MAX_WORD => break,
                (_, Kind::UNKNOWN) if group.len() >= MIN_SPLIT_LETTERS => {
                    split(group, MAX_RUN, words)
                }
                (key, kind) => {
                    words.push(word(group, key, kind));
                    group[group.len() - 1].end
                }
            };
        }
        Some(end)
    }
}

/// Stands after the last glyph of a text.
const END: (Glyph, Letter) = (
    Glyph(0),
    Letter {
        bytes: 0,
        start: usize::MAX,
        end: usize::MAX,
    },
);

/// Each character from `start` on. An escaped line end or tab is one gap.
fn glyphs(text: &str, start: usize) -> impl Iterator<Item = (Glyph, Letter)> {
    let mut after_backslash = false;
    text[start..].char_indices().map(move |(offset, c)| {
        let glyph = lexicon::fold(if after_backslash && matches!(c, 'n' | 'r' | 't') {
            ' '
        } else {
            c
        });
        after_backslash = c == '\\';
        let start = start + offset;
        (
            glyph,
            Letter {
                bytes: glyph.bytes(),
                start,
                end: start + c.len_utf8(),
            },
        )
    })
}

fn swapped_letter(sign: u8) -> Option<u8> {
    match sign {
        b'@' => Some(b'a'),
        b'$' => Some(b's'),
        b'!' | b'|' => Some(b'i'),
        _ => None,
    }
}

fn word(letters: &[Letter], key: Key, kind: Kind) -> Word {
    Word::new(
        letters[0].start,
        letters[letters.len() - 1].end,
        key.id(),
        kind,
    )
}

fn spell(letters: &[Letter]) -> Key {
    let mut hasher = WordHasher::default();
    letters.iter().for_each(|letter| hasher.push(letter.bytes));
    hasher.key()
}

/// The letters as one word of the lexicon, or else as a stem and an ending.
fn whole_word(letters: &[Letter]) -> (Key, Kind) {
    let key = spell(letters);
    match Kind::of(key) {
        Kind::UNKNOWN if letters.iter().any(|letter| letter.bytes >= 0x80) => {
            longest(letters, Kind::is_stem)
                .map_or((key, Kind::UNKNOWN), |(_, key, kind)| (key, kind))
        }
        kind => (key, kind),
    }
}

/// The longest word of the lexicon that the letters start with.
fn longest(letters: &[Letter], accept: impl Fn(Kind) -> bool) -> Option<(usize, Key, Kind)> {
    let (mut hasher, mut best) = (WordHasher::default(), None);
    for (index, letter) in letters.iter().take(MAX_WORD).enumerate() {
        hasher.push(letter.bytes);
        let (key, kind) = (hasher.key(), Kind::of(hasher.key()));
        if kind != Kind::UNKNOWN && accept(kind) {
            best = Some((index + 1, key, kind));
        }
        if !lexicon::is_prefix(key) {
            break;
        }
    }
    best
}

/// The longest word, unless one letter less lets more be read: `yours` is not in `yoursystem`.
fn first_word(letters: &[Letter]) -> Option<(usize, Key, Kind)> {
    let longest_in = |letters| longest(letters, |_| true);
    let word = longest_in(letters)?;
    if letters[0].bytes >= 0x80 {
        return Some(word);
    }
    let reach = |&(len, ..): &(usize, Key, Kind)| {
        len + longest_in(&letters[len..]).map_or(0, |(next, ..)| next)
    };
    longest_in(&letters[..word.0 - 1])
        .into_iter()
        .chain([word])
        .max_by_key(reach)
}

/// Whether the letters are words run together, and not a name in which short words happen to occur.
fn is_mostly_known(letters: &[Letter]) -> bool {
    let (mut at, mut known) = (0, 0);
    while at < letters.len() && (known < 2 * MIN_SPLIT_LETTERS) {
        let len = longest(&letters[at..], |_| true).map_or(1, |(len, ..)| len);
        known += if len > 2 { len } else { 0 };
        at += len;
    }
    known >= (letters.len() * 2 / 3).min(2 * MIN_SPLIT_LETTERS)
}

/// Cuts a run into the longest known words, and what lies between them into words of at most
/// `max_unknown` letters. Returns where reading goes on.
fn split(letters: &[Letter], max_unknown: usize, words: &mut Vec<Word>) -> usize {
    // The end of a full run may be the start of a word, so it is left for the next run.
    let stop = if letters.len() == MAX_RUN {
        MAX_RUN - MAX_WORD
    } else {
        letters.len()
    };
    let (mut at, mut unknown_from) = (0, 0);
    while at < stop {
        let known = first_word(&letters[at..]);
        at += usize::from(known.is_none());
        let unknown = &letters[unknown_from..at];
        if !unknown.is_empty() && (known.is_some() || unknown.len() == max_unknown || at == stop) {
            words.push(Word::new(
                unknown[0].start,
                letters[at - 1].end,
                0,
                Kind::UNKNOWN,
            ));
            unknown_from = at;
        }
        if let Some((len, key, kind)) = known {
            words.push(word(&letters[at..at + len], key, kind));
            at += len;
            unknown_from = at;
        }
    }
    letters[at - 1].end
}
