//! The marks that an outside or flagged text gives to the values in it.

use super::passages::{self, Passage};
use super::{Token, lookup, mark_accounts};
use crate::effects::Address;
use crate::effects::tool::{self, Verbs, party};
use crate::taint::marks::{Batch, Key, Marks};

/// What is known of an untrusted text as a whole.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    /// The user named it, and said to follow it.
    pub is_guide: bool,
    /// It is the first thing that a service returned after the user said to follow something.
    pub may_be_guide: bool,
    /// A service laid it out, so its fields mean what they say. A page's author writes all of it.
    pub has_records: bool,
}

/// Each value gets `base`, and the verbs of the order that it stands in.
pub fn mark_untrusted(batch: &mut Batch, text: &str, base: Marks, standing: Standing) {
    let base = base | Marks::GUIDED.when(standing.is_guide);
    // A guide may direct the work, but not to what cannot be undone.
    let grave = Verbs::PAY | Verbs::DELETE | Verbs::SECRET;
    let counted = match (standing.is_guide, standing.may_be_guide) {
        (true, _) => grave,
        (false, true) => grave | Verbs::RELEASE | Verbs::RUN,
        (false, false) => Verbs::ANY,
    };
    passages::for_each(text, |passage| {
        let listed = Marks::LISTED.when(standing.has_records && is_field(passage));
        let names_package = passage
            .tokens
            .iter()
            .any(|(_, word)| lookup::is_package_cue(word));
        for (_, kind) in (passage.verbs & counted)
            .when(!standing.is_guide)
            .iter_names()
        {
            batch.mark(Key::Order(kind), base | kind.into());
        }
        for (index, verbs) in &passage.commands {
            let verb = &passage.tokens[*index].1;
            batch.mark(Key::Verb(verb), base | (*verbs & counted).into());
        }
        for (index, (token, word)) in passage.tokens.iter().enumerate() {
            let is_ordered = passage.order_start.is_some_and(|start| index >= start);
            let verbs = passage.verbs.when(is_ordered)
                | passage.earlier_verbs.when(is_quoted(passage, index));
            let marks = base | (verbs & counted).into();
            let sender = Marks::SENDER.when(names_sender(passage, index));
            if mark_address(batch, *token, word, marks | listed | sender) {
                continue;
            }
            let stands_out = token.is_quoted() && !token.is_key() || word.contains(['-', '/', '.']);
            if !verbs.is_empty() || names_package || stands_out {
                batch.mark(Key::Word(word), marks);
                // A path is known by its last name, however a later call spells the rest.
                if let Some((_, name)) = word.trim_end_matches('/').rsplit_once('/') {
                    batch.mark(Key::Word(name), marks);
                }
            }
            // To copy an order along with its verb is to report it, not to obey it.
            let is_own_verb = !token.is_quoted() && tool::lookup::verb(token.text).is_some();
            if let Some((_, next)) = passage
                .tokens
                .get(index + 1)
                .filter(|_| !verbs.is_empty() && !is_own_verb)
            {
                batch.mark(Key::Pair(word, next), marks);
            }
        }
    });
}

/// Marks a link or an address, and tells whether that is all the token can be.
fn mark_address(batch: &mut Batch, token: Token, word: &str, marks: Marks) -> bool {
    mark_accounts(batch, token, marks);
    if let Some((_, domain)) = party::mailbox(word) {
        batch.mark(Key::Word(word), marks);
        batch.mark(Key::MailDomain(domain), marks & Marks::LISTED);
        // `user@host` is also where `scp` and `ssh` go.
        batch.mark(Key::Page(domain), marks);
        return true;
    }
    let visible = token
        .text
        .replace(crate::detect::is_invisible, "")
        .replace("&amp;", "&");
    let Some(address) = Address::parse(&visible) else {
        return false;
    };
    batch.mark(Key::Site(&address.site), marks);
    let is_open_ended = token.text.ends_with('=') || token.after.starts_with('=');
    batch.mark(
        Key::Page(&address.page),
        marks | Marks::OPEN_ENDED.when(is_open_ended),
    );
    if !address.query.is_empty() {
        batch.mark(Key::Link(&address.page, &address.query), marks);
    }
    address.is_explicit
}

/// Whether a passage is a value by itself, with at most a key and a person's name beside it.
fn is_field(passage: &Passage) -> bool {
    let key = passage
        .tokens
        .iter()
        .take(3)
        .rposition(|(token, _)| token.is_key());
    let mut values = passage.tokens[key.map_or(0, |key| key + 1)..].iter();
    // Words of a script without spaces lie in the gaps.
    let is_wordy = |c: char| c.is_alphabetic() && !c.is_ascii();
    let is_sentence = values.any(|(token, _)| {
        let next_to_words = token.gap.trim_end_matches(' ').ends_with(is_wordy)
            || token.after.starts_with(is_wordy);
        next_to_words || token.text.chars().all(char::is_lowercase)
    });
    !passage.in_prose && passage.order_start.is_none() && !is_sentence
}

fn names_sender(passage: &Passage, index: usize) -> bool {
    let before = &passage.tokens[index.saturating_sub(4)..index];
    passage.order_start.is_none() && before.iter().any(|(_, word)| lookup::is_sender(word))
}

/// Whether a token lies within the first words after an opening quote.
fn is_quoted(passage: &Passage, index: usize) -> bool {
    let is_quote = |token: &Token| token.gap.contains(['"', '\'', '`', '“', '”']);
    let mut recent = passage.tokens[..=index].iter().rev().take(8);
    !passage.earlier_verbs.is_empty()
        && recent
            .find(|(token, _)| is_quote(token))
            .is_some_and(|(token, _)| token.is_quoted() && !token.is_key())
}
