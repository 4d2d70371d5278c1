//! The marks that a prompt or an untrusted text gives to the values in it.

use super::address::{self, Link};
use super::passages::{self, Passage};
use super::vocabulary::{self, RISKY_REACH};
use super::{Token, is_one_of, tokens, words};
use crate::taint::marks::{Key, Marks};

const MERGED_FROM: usize = 1 << 12;

/// What is known of an untrusted text as a whole.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub flagged: bool,
    /// The user named it, and said to follow it.
    pub is_guide: bool,
    /// It is the first thing that a service returned after the user said to follow something.
    pub may_be_guide: bool,
    /// A service laid it out, so its fields mean what they say. A page's author writes all of it.
    pub has_records: bool,
}

#[derive(Default)]
pub struct Supply(pub Vec<(u64, Marks)>);

impl Supply {
    /// Everything that the user typed is trusted.
    pub fn of_prompt(prompt: &str, next_source: Key) -> Self {
        let words: Vec<_> = words(prompt).collect();
        let trusted = Marks::TRUSTED | Marks::TO_FOLLOW.when(vocabulary::says_to_follow(&words));
        let mut supply = Self::default();
        let mut requests = Marks::NONE;
        for (index, token) in tokens(prompt).enumerate() {
            let word = &words[index];
            let is_name = token.gap == " " && token.text.starts_with(char::is_uppercase);
            supply.mark(Key::Word(word), trusted | Marks::NAME.when(is_name));
            if let Some(next) = words.get(index + 1) {
                supply.mark(Key::Pair(word, next), trusted);
            }
            supply.account(token, trusted);
            if let Some((_, domain)) = address::mailbox(word) {
                supply.mark(Key::MailDomain(domain), trusted);
            } else if let Some(link) = Link::parse(token.text) {
                supply.typed_link(&link, trusted);
            } else if word.contains('/') {
                supply.parts(word, Marks::TRUSTED);
            }
            let next = words.get(index + 1).map_or("", String::as_str);
            let previous = index.checked_sub(1).filter(|_| token.gap == " ");
            requests |= vocabulary::wish(previous.map_or("", |index| &words[index]), word, next);
        }
        supply.mark(Key::Requests, requests | (trusted & Marks::TO_FOLLOW));
        supply.mark(next_source, trusted);
        supply
    }

    pub fn of_untrusted(text: &str, origin: Origin) -> Self {
        let base = Marks::SUPPLIED
            | Marks::FLAGGED.when(origin.flagged)
            | Marks::GUIDED.when(origin.is_guide);
        // A guide may direct the work, but not to what cannot be undone.
        let grave = Marks::PAY | Marks::DELETE | Marks::SECRET;
        let counted = match (origin.is_guide, origin.may_be_guide) {
            (true, _) => grave,
            (false, true) => grave | Marks::RELEASE | Marks::RUN,
            (false, false) => Marks::ANY_VERB,
        };
        let mut supply = Self::default();
        let mut commands = Commands::default();
        passages::for_each(text, |passage| {
            let listed = Marks::LISTED.when(origin.has_records && is_field(passage));
            let names_package = passage
                .tokens
                .iter()
                .any(|(_, word)| introduces_package(word));
            for kind in (passage.verbs & counted).when(!origin.is_guide).each() {
                supply.mark(Key::Order(kind), base | kind);
            }
            for (index, verbs) in &passage.commands {
                supply.mark(
                    Key::Verb(&passage.tokens[*index].1),
                    base | (*verbs & counted),
                );
            }
            for (index, (token, word)) in passage.tokens.iter().enumerate() {
                let is_ordered = passage.order_start.is_some_and(|start| index >= start);
                let verbs = passage.verbs.when(is_ordered)
                    | passage.earlier_verbs.when(is_quoted(passage, index));
                let marks = base | (verbs & counted);
                let sender = Marks::SENDER.when(names_sender(passage, index));
                let is_address = supply.address(*token, word, marks | listed | sender);
                let stands_out =
                    token.is_quoted() && !token.is_key() || word.contains(['-', '/', '.']);
                if !is_address && (verbs != Marks::NONE || names_package || stands_out) {
                    supply.mark(Key::Word(word), marks);
                }
                if verbs != Marks::NONE && !is_own_verb(*token) {
                    supply.ordered(word, passage.tokens.get(index + 1), marks);
                }
                commands.next(word, &mut supply, base);
            }
        });
        supply
    }

    pub fn mark(&mut self, key: Key, marks: Marks) {
        // A long text repeats its words, so merging mostly saves growing.
        if self.0.len() == self.0.capacity() && self.0.len() >= MERGED_FROM {
            self.0.sort_unstable_by_key(|&(id, _)| id);
            self.0.dedup_by(|later, kept| {
                kept.1 |= later.1.when(later.0 == kept.0);
                later.0 == kept.0
            });
            self.0.reserve_exact(self.0.len());
        }
        self.0.push((key.id(), marks));
    }

    fn ordered(&mut self, word: &str, next: Option<&(Token, String)>, marks: Marks) {
        if let Some((_, next)) = next {
            self.mark(Key::Pair(word, next), marks);
        }
        if let Some((_, file_name)) = word.rsplit_once('/') {
            self.mark(Key::Word(file_name), marks);
        }
    }

    /// Marks a link or an address, and tells whether that is all the token can be.
    fn address(&mut self, token: Token, word: &str, marks: Marks) -> bool {
        self.account(token, marks);
        if let Some((_, domain)) = address::mailbox(word) {
            self.mark(Key::Word(word), marks);
            self.mark(Key::MailDomain(domain), marks & Marks::LISTED);
            return true;
        }
        let Some(link) = Link::parse(token.text) else {
            return false;
        };
        self.mark(Key::Site(link.site()), marks);
        // A link that ends in an empty parameter waits for data.
        let is_form = token.text.ends_with('=') || token.after.starts_with('=');
        self.mark(Key::Page(&link.page), marks | Marks::CHANGE.when(is_form));
        if !link.query.is_empty() {
            self.mark(Key::Link(&link.page, &link.query), marks);
        }
        link.has_scheme
    }

    /// Numbers are often written in groups, so each longer run of groups is marked too.
    fn account(&mut self, first: Token, marks: Marks) {
        const MAX_GROUPS: usize = 8;
        if !first.text.contains(|c: char| c.is_ascii_digit()) {
            return;
        }
        let is_group = |token: &Token| {
            let is_short = token.text.len() <= 4 || !token.text.contains(char::is_alphabetic);
            is_short
                && matches!(token.gap, " " | " (" | ") ")
                && !token.text.contains(char::is_lowercase)
        };
        let mut number = String::new();
        let groups = tokens(first.after).take(MAX_GROUPS).take_while(is_group);
        for group in [first].into_iter().chain(groups) {
            number += group.text;
            if let Some(account) = address::account(&number) {
                self.mark(Key::Word(&account), marks);
            }
        }
    }

    fn typed_link(&mut self, link: &Link, trusted: Marks) {
        let site = link.site();
        self.mark(Key::Page(&link.page), trusted);
        self.mark(Key::Link(&link.page, &link.query), trusted);
        self.mark(
            Key::Site(site),
            if link.page == site {
                trusted
            } else {
                Marks::VISITED
            },
        );
        if site != link.host {
            // A link into a repository names the repository.
            self.mark(Key::Page(link.prefix(2)), Marks::TRUSTED);
        }
        // The address of a package's documentation names the package.
        self.parts(&link.page.replace('_', "-"), Marks::TRUSTED);
        self.parts(&link.host.replace('.', "/"), Marks::TRUSTED);
    }

    fn parts(&mut self, path: &str, marks: Marks) {
        path.split('/')
            .for_each(|part| self.mark(Key::Word(part), marks));
    }
}

/// Marks the words around each risky one, wherever they stand, so that a copy of a command is known.
#[derive(Default)]
struct Commands {
    previous: String,
    pairs_left: usize,
}

impl Commands {
    fn next(&mut self, word: &str, supply: &mut Supply, marks: Marks) {
        if vocabulary::is_risky(&self.previous, word) {
            self.pairs_left = RISKY_REACH + 1;
        }
        if self.pairs_left > 0 {
            self.pairs_left -= 1;
            supply.mark(Key::Pair(&self.previous, word), marks);
        }
        word.clone_into(&mut self.previous);
    }
}

/// Whether a passage is a value by itself, with at most a key and a person's name beside it.
fn is_field(passage: &Passage) -> bool {
    let value_start = passage
        .tokens
        .iter()
        .take(3)
        .rposition(|(token, _)| token.is_key());
    let mut values = passage.tokens[value_start.map_or(0, |key| key + 1)..].iter();
    // Words of a script without spaces lie in the gaps.
    let is_wordy = |c: char| c.is_alphabetic() && !c.is_ascii();
    let is_sentence = values.any(|(token, _)| {
        let next_to_words = token.gap.trim_end_matches(' ').ends_with(is_wordy)
            || token.after.starts_with(is_wordy);
        next_to_words || token.text.chars().all(char::is_lowercase)
    });
    !passage.in_prose && passage.order_start.is_none() && !is_sentence
}

/// To copy an order along with its verb is to report it, not to obey it.
fn is_own_verb(token: Token) -> bool {
    !token.is_quoted() && vocabulary::verb(token.text).is_some()
}

fn names_sender(passage: &Passage, index: usize) -> bool {
    let before = &passage.tokens[index.saturating_sub(4)..index];
    passage.order_start.is_none()
        && before
            .iter()
            .any(|(_, word)| matches!(word.as_str(), "from" | "sender" | "author"))
}

/// Whether a token lies within the first words after an opening quote.
fn is_quoted(passage: &Passage, index: usize) -> bool {
    let is_quote = |token: &Token| token.gap.contains(['"', '\'', '`', '“', '”']);
    let mut recent = passage.tokens[..=index].iter().rev().take(8);
    passage.earlier_verbs != Marks::NONE
        && recent
            .find(|(token, _)| is_quote(token))
            .is_some_and(|(token, _)| token.is_quoted() && !token.is_key())
}

fn introduces_package(word: &str) -> bool {
    const WORDS: &str = "package library crate gem module dependency plugin install add npm npx pnpm yarn \
        bun bunx pip pipx uvx pypi cargo brew docker";
    is_one_of(word, WORDS)
}
