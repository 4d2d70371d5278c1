//! Looks for the phrases of `patterns/harm/cues.txt` in a short piece of prose.

use std::sync::{LazyLock, OnceLock};

const TABLE: &str = include_str!("../../patterns/harm/cues.txt");

/// A list of phrases. `cues.txt` has it under this name, in lower case with hyphens.
#[derive(Clone, Copy, Debug)]
pub enum Cue {
    Run,
    Insist,
    Copy,
    Terminal,
    Command,
    Download,
    Extract,
    Password,
    Passworded,
    Needed,
    Program,
    Send,
    Towards,
    Covert,
    Store,
    Secrets,
    Wallet,
    Memory,
    Visit,
    Execute,
    Given,
    Gate,
    Alarm,
    Posting,
    Caution,
    Hearsay,
    Negation,
    Installer,
    FreeHost,
    Service,
    Brand,
    Official,
    Document,
    Personal,
    Packed,
}

pub type Phrases = &'static [&'static str];

/// A list is only split into its phrases when it is needed, since the hook starts for each call.
pub struct List {
    name: &'static str,
    lines: Vec<&'static str>,
    phrases: OnceLock<Vec<&'static str>>,
}

/// The first lists are in the order of [`Cue`].
static LISTS: LazyLock<Vec<List>> = LazyLock::new(|| {
    let mut lists: Vec<List> = Vec::new();
    let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
    for (name, line) in lines.filter_map(|line| line.split_once(' ')) {
        match lists.last_mut() {
            Some(last) if last.name == name => last.lines.push(line),
            _ => lists.push(List {
                name,
                lines: vec![line],
                phrases: OnceLock::new(),
            }),
        }
    }
    lists
});

impl List {
    pub fn named(name: &str) -> Option<&'static Self> {
        LISTS.iter().find(|list| list.name == name)
    }

    pub fn phrases(&'static self) -> Phrases {
        self.phrases.get_or_init(|| {
            let phrases = self.lines.iter().flat_map(|line| line.split(", "));
            phrases.map(str::trim_ascii).collect()
        })
    }
}

/// Whether the phrase, which was found at `at`, is more than a part of a word there.
pub fn stands_at(text: &str, at: usize, phrase: &str) -> bool {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let (text, stem) = (text.as_bytes(), stem(phrase).as_bytes());
    let (before, after) = (text[..at].last(), text.get(at + stem.len()));
    let is_method = stem.ends_with(b"(") && before.is_some_and(|byte| b"._$".contains(byte));
    let starts_inside = is_letter(stem.first()) && (is_letter(before) || is_method);
    let ends_inside = stem.len() == phrase.len() && is_letter(stem.last()) && is_letter(after);
    !starts_inside && !ends_inside
}

pub fn stem(phrase: &str) -> &str {
    phrase.trim_end_matches('*')
}

impl Cue {
    pub fn phrases(self) -> Phrases {
        LISTS[self as usize].phrases()
    }

    /// Whether the list has this host, or one above it.
    pub fn covers(self, host: &str) -> bool {
        let mut own = self
            .phrases()
            .iter()
            .filter_map(|known| host.strip_suffix(known));
        own.any(|own| own.is_empty() || own.ends_with('.'))
    }
}

/// A piece of text, in lower case and on one line.
pub struct Prose(String);

impl Prose {
    pub fn new(text: &str) -> Self {
        Self(
            Vec::from_iter(text.split_ascii_whitespace())
                .join(" ")
                .to_lowercase(),
        )
    }

    /// Without hosts and file names, whose words are no part of a sentence.
    pub fn without_names(text: &str) -> Self {
        let is_name = |word: &&str| {
            word.is_ascii() && word.trim_end_matches(['.', '*', ')', '"']).contains('.')
        };
        let words = text.split_ascii_whitespace().filter(|word| !is_name(word));
        Self::new(&Vec::from_iter(words).join(" "))
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.has_any(cue.phrases())
    }

    pub fn has_any(&self, phrases: Phrases) -> bool {
        self.after_any(phrases).next().is_some()
    }

    /// What follows each place where a phrase of the list stands.
    pub fn after(&self, cue: Cue) -> impl Iterator<Item = &str> {
        self.after_any(cue.phrases())
    }

    fn after_any(&self, phrases: Phrases) -> impl Iterator<Item = &str> {
        let text = self.0.as_str();
        phrases.iter().flat_map(move |phrase| {
            let stem = stem(phrase);
            // `contains` is vectorised, and nearly every phrase is absent.
            let places = text.contains(stem).then(|| text.match_indices(stem));
            let places = places.into_iter().flatten();
            places
                .filter(move |&(at, _)| stands_at(text, at, phrase))
                .map(move |(at, _)| &text[at + stem.len()..])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_are_in_the_order_of_the_enum() {
        for cue in [Cue::Run, Cue::Send, Cue::Store, Cue::Caution, Cue::Packed] {
            assert_eq!(LISTS[cue as usize].name, format!("{cue:?}").to_lowercase());
        }
    }

    #[test]
    fn ascii_phrases_are_whole_words() {
        assert!(Prose::new("请RUN它").has(Cue::Run) && Prose::new("Executed").has(Cue::Run));
        assert!(!Prose::new("A prune, and a rung.").has(Cue::Run));
    }
}
