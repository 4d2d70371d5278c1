//! The machine's values.
//!
//! Every word, variable, stream and file is a `String`. A part that is only known at run time is
//! one private-use character in it, a *placeholder*, which indexes a record of the data behind it.
//! So data is followed through quoting, option parsing and nested interpreters with no more code.

use std::collections::BTreeMap;

use super::code::Sink;
use super::machine::{MAX_TEXT_BYTES, Machine};
use super::{Data, Kind, Secret};

/// The first character of Unicode's last private-use plane.
const FIRST_PLACEHOLDER: u32 = 0x10_0000;
const MAX_PLACEHOLDERS: usize = 0xFFFD;
/// How many sources of each kind one value remembers.
pub const MAX_SOURCES: usize = 128;
/// How many texts one value may stand for, and how long each may be.
const MAX_CHOICES: usize = 32;
const MAX_CHOICE_BYTES: usize = 512;

#[derive(Default)]
pub struct Placeholders {
    all: Vec<Placeholder>,
    /// The last one of each rough kind.
    latest: BTreeMap<(String, usize, bool), usize>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Placeholder {
    /// How to show it, such as `$TOKEN`.
    pub written: String,
    pub data: Data,
    /// `written` is the value itself, which the analysis decoded.
    pub is_known: bool,
    /// It stands where a request carries its credential.
    pub is_credential: bool,
    /// A search or a filter picked it out of its files.
    pub is_excerpt: bool,
    /// It arrives on an open connection, whose other end can type on.
    pub is_socket: bool,
    /// It is one of these texts, as after a branch, or a glob for the files that `find` prints.
    pub choices: Vec<String>,
    /// It is a file or a socket that code has opened.
    pub sink: Option<Sink>,
    /// An interactive shell printed it.
    pub is_shell_output: bool,
}

impl Machine<'_> {
    /// Reports a read of a secret, and gives its value.
    pub fn secret(&mut self, written: &str, secret: Secret) -> String {
        let secrets = vec![secret.clone()];
        self.emit(Kind::ReadSecret {
            secret,
            is_shown: false,
        });
        self.unknown(
            written,
            Data {
                secrets,
                is_computed: true,
                ..Data::default()
            },
        )
    }

    pub fn placeholder(&mut self, placeholder: Placeholder) -> String {
        let data = &placeholder.data;
        let choices = placeholder.choices.iter().map(|choice| 32 + choice.len());
        self.spend(placeholder.written.len() + 64 * data.sources() + choices.sum::<usize>());
        // Most values are like one before them, and there are only so many characters.
        let key = (
            placeholder.written.clone(),
            data.sources(),
            data.is_computed,
        );
        let index = match self.placeholders.latest.get(&key) {
            Some(&index) if self.placeholders.all[index] == placeholder => index,
            _ if self.placeholders.all.len() == MAX_PLACEHOLDERS => {
                self.spend(usize::MAX);
                0
            }
            _ => {
                self.placeholders
                    .latest
                    .insert(key, self.placeholders.all.len());
                self.placeholders.all.push(placeholder);
                self.placeholders.all.len() - 1
            }
        };
        let code = FIRST_PLACEHOLDER + index as u32;
        char::from_u32(code).into_iter().collect()
    }

    /// A value that is only known at run time.
    pub fn unknown(&mut self, written: &str, data: Data) -> String {
        let written = self.show(prefix(written, 200));
        self.placeholder(Placeholder {
            written,
            data,
            ..Placeholder::default()
        })
    }

    /// A value that a program computes from `input`.
    pub fn derived(&mut self, input: &str) -> String {
        let placeholder = self.summary(input);
        self.placeholder(placeholder)
    }

    /// One placeholder for all the data in `text`.
    pub fn summary(&self, text: &str) -> Placeholder {
        let data = Data {
            is_computed: true,
            ..self.data(text)
        };
        let is_credential = !data.secrets.is_empty()
            && self
                .placeholders(text)
                .all(|part| part.is_credential || part.data.secrets.is_empty());
        Placeholder {
            written: "…".into(),
            data,
            is_credential,
            is_excerpt: self.placeholders(text).any(|part| part.is_excerpt),
            is_socket: self.placeholders(text).any(|part| part.is_socket),
            ..Placeholder::default()
        }
    }

    /// A value that is one of `texts`.
    pub fn either(&mut self, written: &str, texts: &[String]) -> String {
        let mut choices = Vec::new();
        for text in texts
            .iter()
            .filter(|text| text.len() < MAX_CHOICE_BYTES)
            .take(MAX_CHOICES)
        {
            extend(&mut choices, &self.choices(text));
        }
        choices.truncate(MAX_CHOICES);
        let summary = self.summary(&texts.concat());
        self.placeholder(Placeholder {
            written: written.to_owned(),
            choices,
            ..summary
        })
    }

    /// The texts that a value may be. If they are too many, some keep a placeholder.
    pub fn choices(&self, value: &str) -> Vec<String> {
        let mut texts = vec![value.to_owned()];
        if is_literal(value) || value.len() > 16 * MAX_CHOICE_BYTES {
            return texts;
        }
        for c in value.chars() {
            let choices = self.lookup(c).map_or(&[][..], |part| &part.choices);
            if (1..=MAX_CHOICES / texts.len()).contains(&choices.len()) && texts[0].contains(c) {
                let each = |text: &String| {
                    Vec::from_iter(choices.iter().map(|choice| text.replace(c, choice)))
                };
                texts = texts.iter().flat_map(each).collect();
            }
        }
        texts
    }

    /// Runs `work` for each text that a value may be. It gives one of their results.
    pub fn for_each_choice(
        &mut self,
        value: &str,
        mut work: impl FnMut(&mut Self, &str) -> String,
    ) -> String {
        let choices = self.choices(value);
        if choices == [value] {
            return work(self, value);
        }
        let results: Vec<_> = choices.iter().map(|choice| work(self, choice)).collect();
        let lines = Vec::from_iter(
            results
                .iter()
                .map(|text| text.trim_end_matches('\n').to_owned()),
        );
        match results.iter().all(String::is_empty) {
            true => String::new(),
            false => self.either("…", &lines) + &results[0][lines[0].len()..],
        }
    }

    /// `text` with a changed copy of each placeholder.
    pub fn map_placeholders(&mut self, text: &str, change: impl Fn(&mut Placeholder)) -> String {
        let mut mapped = String::new();
        for c in text.chars() {
            match self.lookup(c).cloned() {
                Some(mut placeholder) => {
                    change(&mut placeholder);
                    mapped += &self.placeholder(placeholder);
                }
                None => mapped.push(c),
            }
        }
        mapped
    }

    pub fn lookup(&self, c: char) -> Option<&Placeholder> {
        self.placeholders
            .all
            .get((c as u32).checked_sub(FIRST_PLACEHOLDER)? as usize)
    }

    /// Each placeholder in `text`, once.
    pub fn placeholders(&self, text: &str) -> impl Iterator<Item = &Placeholder> + use<'_> {
        let mut all: Vec<_> = text.chars().filter(|&c| is_placeholder(c)).collect();
        all.sort_unstable();
        all.dedup();
        all.into_iter().filter_map(|c| self.lookup(c))
    }

    /// The data behind the placeholders in `text`.
    pub fn data(&self, text: &str) -> Data {
        let mut data = Data::default();
        self.placeholders(text)
            .for_each(|part| data.merge(&part.data));
        data
    }

    /// The same for a whole stream or file, in which literal text is part of no file.
    pub fn content(&self, text: &str) -> Data {
        let mut data = self.data(text);
        data.is_computed |= text
            .chars()
            .any(|c| !is_placeholder(c) && !c.is_whitespace());
        data
    }

    /// `text` for people: each placeholder as it was written.
    pub fn show(&self, text: &str) -> String {
        self.replace(text, |_| true)
    }

    /// `text` with the values that the analysis decoded.
    pub fn reveal(&self, text: &str) -> String {
        self.replace(text, |placeholder| placeholder.is_known)
    }

    fn replace(&self, text: &str, is_wanted: impl Fn(&Placeholder) -> bool) -> String {
        if is_literal(text) {
            return text.to_owned();
        }
        let mut replaced = String::new();
        for c in text.chars() {
            match self.lookup(c).filter(|placeholder| is_wanted(placeholder)) {
                Some(placeholder) if replaced.len() < MAX_TEXT_BYTES => {
                    replaced += &placeholder.written
                }
                _ => replaced.push(c),
            }
        }
        replaced
    }
}

pub fn is_placeholder(c: char) -> bool {
    c as u32 >= FIRST_PLACEHOLDER
}

/// Whether `text` has no placeholder. Only their plane starts with this byte in UTF-8.
pub fn is_literal(text: &str) -> bool {
    !text.as_bytes().contains(&0xF4)
}

pub fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices()
        .nth(chars)
        .map_or(text, |(end, _)| &text[..end])
}

impl Data {
    /// Adds all that `other` holds.
    pub fn merge(&mut self, other: &Self) {
        extend(&mut self.secrets, &other.secrets);
        extend(&mut self.fetched, &other.fetched);
        extend(&mut self.files, &other.files);
        self.is_decoded |= other.is_decoded;
        self.is_computed |= other.is_computed || self.files.len() == MAX_SOURCES;
    }

    pub(super) fn sources(&self) -> usize {
        self.secrets.len() + self.fetched.len() + self.files.len()
    }
}

pub fn extend<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if all.len() < MAX_SOURCES && !all.contains(item) {
            all.push(item.clone());
        }
    }
}
