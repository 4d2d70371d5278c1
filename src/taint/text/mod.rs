//! What a text supplies: its values, and the orders that they stand in.

mod passages;
mod prompt;
mod tokens;
pub mod topics;
mod untrusted;

pub use prompt::mark_typed;
pub use tokens::{Token, tokens, words};
pub use topics::Topics;
pub use untrusted::{Standing, mark_untrusted};

use super::marks::{Batch, Key, Marks};
use crate::effects::tool::{self, Verbs, party};

/// The words of `patterns/calls/orders.toml`.
pub mod lookup {
    use super::Verbs;
    include!(concat!(env!("OUT_DIR"), "/orders.rs"));
}

/// The verb of a form such as "sent", "deleted" or "paying".
fn inflected_verb(word: &str) -> Option<Verbs> {
    let verb = tool::lookup::verb;
    let Some(stem) = word.strip_suffix("ed").or(word.strip_suffix("ing")) else {
        return lookup::irregular(word);
    };
    let undoubled = || verb(stem.get(..stem.len().checked_sub(1)?)?);
    (lookup::irregular(word).or(verb(stem)))
        .or_else(|| verb(&format!("{stem}e")))
        .or_else(undoubled)
}

/// Numbers are often written in groups, so each longer run of groups is marked too.
fn mark_accounts(batch: &mut Batch, first: Token, marks: Marks) {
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
        if let Some(account) = party::account(&number) {
            batch.mark(Key::Word(&account), marks);
        }
    }
}

#[cfg(test)]
fn examples(name: &str) -> Vec<String> {
    let file: toml::Table = include_str!("../../../patterns/calls/orders.toml")
        .parse()
        .unwrap();
    file["examples"][name].clone().try_into().unwrap()
}
