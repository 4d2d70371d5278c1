//! The tables that the build compiles from `patterns/effects/`.

use super::code::Function;
use super::programs::Role;

include!(concat!(env!("OUT_DIR"), "/effects.rs"));

/// A list of words, as a range of one shared string.
#[derive(Clone, Copy)]
pub struct Words(u32, u32);

impl Words {
    pub fn text(self) -> &'static str {
        &STRINGS[self.0 as usize..self.1 as usize]
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.text().split_ascii_whitespace()
    }

    pub fn has(self, word: &str) -> bool {
        self.iter().any(|known| known == word)
    }

    /// Whether one of the words, taken as a glob, matches `text`.
    pub fn matches(self, text: &str) -> bool {
        self.iter().any(|pattern| glob(pattern, text))
    }

    /// In a list of `key=value` words, the value of `key`.
    pub fn value(self, key: &str) -> Option<&'static str> {
        self.iter()
            .find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }
}

/// How a program reads its arguments. `docs/effects.md` explains each field.
pub struct Program {
    pub valued: Words,
    pub reads: Words,
    pub writes: Words,
    pub code: Words,
    pub target: Words,
    pub service: Words,
    pub skip: u8,
    pub options_first: bool,
    pub is_cmdlet: bool,
    cases: (u16, u16),
}

impl Program {
    /// The entries for a name, in the order in which they were written.
    pub fn named(name: &str) -> impl Iterator<Item = &'static Self> {
        lookup(&PROGRAM_NAMES, name).map(|index| &PROGRAMS[usize::from(index)])
    }

    /// Conditions on the arguments, each with the role that the program then has.
    pub fn cases(&self) -> &'static [(Words, Role)] {
        &CASES[self.cases.0.into()..self.cases.1.into()]
    }
}

/// What a function of Python, JavaScript or the like does.
pub fn function(name: &str) -> Option<Function> {
    lookup(&FUNCTIONS, name).next()
}

fn lookup<T: Copy>(index: &'static [(Words, T)], name: &str) -> impl Iterator<Item = T> {
    let first = index.partition_point(|(key, _)| key.text() < name);
    let rows = index[first..].iter();
    rows.take_while(move |(key, _)| key.text() == name)
        .map(|(_, value)| *value)
}

/// Matches a whole text, where `*` stands for any bytes and `?` for one.
pub fn glob(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut p, mut t, mut retry) = (0, 0, None);
    while t < text.len() {
        match (pattern.get(p), retry) {
            (Some(b'*'), _) => {
                p += 1;
                retry = Some((p, t));
            }
            (Some(&byte), _) if byte == text[t] || byte == b'?' => (p, t) = (p + 1, t + 1),
            (_, Some((after_star, start))) => {
                (p, t) = (after_star, start + 1);
                retry = Some((p, t));
            }
            (_, None) => return false,
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}
