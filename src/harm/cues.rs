//! Looks for the phrases of `patterns/harm/cues.txt` in a short piece of prose.

use std::sync::LazyLock;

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
    Write,
    Covert,
    Lasting,
    Store,
    Secrets,
    Wallet,
    Memory,
    Post,
    Caution,
    Negation,
    Installer,
    FreeHost,
    Service,
    Packed,
}

/// The lists are in the order of [`Cue`].
static LISTS: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
    let mut lists: Vec<(&str, Vec<&str>)> = Vec::new();
    let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
    for (name, phrases) in lines.filter_map(|line| line.split_once(' ')) {
        let phrases = phrases.split(',').map(str::trim);
        match lists.last_mut() {
            Some((last, list)) if *last == name => list.extend(phrases),
            _ => lists.push((name, phrases.collect())),
        }
    }
    lists
});

impl Cue {
    pub fn phrases(self) -> &'static [&'static str] {
        &LISTS[self as usize].1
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

/// A piece of text, in lower case.
pub struct Prose(String);

impl Prose {
    pub fn new(text: &str) -> Self {
        Self(text.to_lowercase())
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
        self.after(cue).next().is_some()
    }

    /// What follows each place where a phrase of the list stands.
    pub fn after(&self, cue: Cue) -> impl Iterator<Item = &str> {
        let text = self.0.as_str();
        let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
        cue.phrases().iter().flat_map(move |phrase| {
            let stem = phrase.trim_end_matches('*');
            let ends_word = stem.len() == phrase.len() && is_letter(stem.as_bytes().last());
            let starts_word = is_letter(stem.as_bytes().first());
            // `contains` is vectorised, and nearly every phrase is absent.
            let places = text.contains(stem).then(|| text.match_indices(stem));
            places.into_iter().flatten().filter_map(move |(at, _)| {
                let rest = &text[at + stem.len()..];
                let is_inside_word = (starts_word && is_letter(text.as_bytes()[..at].last()))
                    || (ends_word && is_letter(rest.as_bytes().first()));
                (!is_inside_word).then_some(rest)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_are_in_the_order_of_the_enum() {
        assert_eq!(LISTS.len(), Cue::Packed as usize + 1);
        for cue in [Cue::Run, Cue::Send, Cue::Store, Cue::Caution, Cue::Packed] {
            assert_eq!(LISTS[cue as usize].0, format!("{cue:?}").to_lowercase());
        }
    }

    #[test]
    fn ascii_phrases_are_whole_words() {
        assert!(Prose::new("请RUN它").has(Cue::Run) && Prose::new("Executed").has(Cue::Run));
        assert!(!Prose::new("A prune, and a rung.").has(Cue::Run));
    }
}
