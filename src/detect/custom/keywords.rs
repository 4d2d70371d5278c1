//! Finds the rules' keywords, in any letter case.
//!
//! Building the automaton would cost a hook more than all else that it does. So a prefilter on the
//! first bytes of each keyword goes first, and a text that has none never needs it.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use once_cell::sync::OnceCell;

use super::CustomRule;

/// The prefilter reads this much of each keyword, so none may be shorter.
pub const PREFIX_BYTES: usize = 3;
const PREFILTER_BITS: u32 = 13;

pub struct Keywords {
    /// In the order of their prefixes.
    words: Vec<Keyword>,
    prefilter: [u64; (1 << PREFILTER_BITS) / 64],
    has_case_outside_ascii: bool,
    automaton: OnceCell<Option<AhoCorasick>>,
}

struct Keyword {
    prefix: u32,
    folded: String,
    rule: usize,
}

impl Keywords {
    pub fn new(rules: &[CustomRule]) -> Self {
        let mut keywords = Self {
            words: Vec::new(),
            prefilter: [0; _],
            has_case_outside_ascii: false,
            automaton: OnceCell::new(),
        };
        let has_case = |c: char| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase());
        let enabled = rules.iter().enumerate().filter(|(_, r)| !r.is_disabled);
        for (rule, CustomRule { source, .. }) in enabled {
            for word in &source.keywords {
                let folded = fold_case(word).into_owned();
                let prefix = prefix(folded.as_bytes());
                let (cell, bit) = slot(prefix);
                keywords.prefilter[cell] |= bit;
                keywords.has_case_outside_ascii |= word.chars().any(has_case);
                keywords.words.push(Keyword {
                    prefix,
                    folded,
                    rule,
                });
            }
        }
        keywords.words.sort_unstable_by_key(|word| word.prefix);
        keywords
    }

    /// Gives `note` each keyword's rule and span, in the order of their ends, for as long as it
    /// returns true. Returns whether that was all of them.
    pub fn each(&self, text: &str, mut note: impl FnMut(usize, Range<usize>) -> bool) -> bool {
        let text = match self.has_case_outside_ascii {
            true => fold_case(text),
            false => Cow::Borrowed(text),
        };
        if !self.may_occur(text.as_bytes()) {
            return true;
        }
        let build = || {
            let words = self.words.iter().map(|word| &word.folded);
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).build(words).ok()
        };
        self.automaton
            .get_or_init(build)
            .as_ref()
            .is_some_and(|automaton| {
                let mut hits = automaton.find_overlapping_iter(&*text);
                hits.all(|hit| note(self.words[hit.pattern()].rule, hit.range()))
            })
    }

    /// Says yes as well when near misses are so many that the automaton is quicker.
    fn may_occur(&self, text: &[u8]) -> bool {
        let mut tries_left = text.len();
        for (at, start) in text.windows(PREFIX_BYTES).enumerate() {
            let prefix = prefix(start);
            let (cell, bit) = slot(prefix);
            if self.prefilter[cell] & bit == 0 {
                continue;
            }
            let first = self.words.partition_point(|word| word.prefix < prefix);
            for word in self.words[first..]
                .iter()
                .take_while(|w| w.prefix == prefix)
            {
                let word = word.folded.as_bytes();
                let here = text.get(at..at + word.len()).unwrap_or_default();
                if tries_left == 0 || here.eq_ignore_ascii_case(word) {
                    return true;
                }
                tries_left -= 1;
            }
        }
        false
    }
}

/// The same for both cases of an ASCII letter.
fn prefix(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | 0x20_20_20
}

fn slot(prefix: u32) -> (usize, u64) {
    let hash = prefix.wrapping_mul(0x9e37_79b1) >> (u32::BITS - PREFILTER_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}

/// Folds the case of letters outside ASCII, wherever that keeps every offset.
fn fold_case(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let fold = |c: char| {
        // By way of upper case, so that both Greek sigmas meet.
        let mut folded = c.to_uppercase().flat_map(char::to_lowercase);
        match (folded.next(), folded.next()) {
            (Some(lower), None) if lower.len_utf8() == c.len_utf8() => lower,
            _ => c,
        }
    };
    text.chars().map(fold).collect()
}
