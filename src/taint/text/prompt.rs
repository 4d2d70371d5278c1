//! The marks that the user's own words give.

use super::{Topics, lookup, mark_accounts, tokens, words};
use crate::effects::Address;
use crate::effects::tool::{self, Verbs, party};
use crate::taint::marks::{Batch, Key, Marks};

/// `next_source` is the offset that the first text after this prompt will get.
pub fn mark_typed(batch: &mut Batch, prompt: &str, next_source: u64) {
    let words: Vec<_> = words(prompt).collect();
    let follow = Marks::TO_FOLLOW.when(says_to_follow(&words));
    let typed = Marks::TYPED | follow;
    let mut requests = Verbs::NONE;
    for (index, token) in tokens(prompt).enumerate() {
        let (word, next) = (
            &words[index],
            words.get(index + 1).map_or("", String::as_str),
        );
        let is_name = token.gap == " " && token.text.starts_with(char::is_uppercase);
        batch.mark(Key::Word(word), typed | Marks::NAME.when(is_name));
        batch.mark(Key::Pair(word, next), typed);
        mark_accounts(batch, token, typed);
        if let Some((_, domain)) = party::mailbox(word) {
            batch.mark(Key::MailDomain(domain), typed);
        } else if let Some(address) = Address::parse(token.text) {
            mark_address(batch, &address, typed);
        } else if word.contains('/') {
            mark_parts(batch, word);
        }
        let previous = index.checked_sub(1).filter(|_| token.gap == " ");
        requests |= request(previous.map_or("", |index| &words[index]), word, next);
    }
    for topic in Topics::of_prompt(prompt) {
        batch.mark(Key::Topic(topic), Marks::TYPED);
    }
    batch.mark(Key::Requests, Marks::from(requests) | follow);
    batch.mark(Key::Source(next_source), follow);
}

fn mark_address(batch: &mut Batch, address: &Address, typed: Marks) {
    let Address { page, site, .. } = address;
    batch.mark(Key::Page(page), typed);
    batch.mark(Key::Link(page, &address.query), typed);
    batch.mark(Key::Site(site), Marks::LINKED);
    if page == site || !page.contains('/') {
        batch.mark(Key::Site(page), typed);
    }
    if site.contains('/') {
        // A link into a repository names the repository.
        let end = page
            .match_indices('/')
            .nth(2)
            .map_or(page.len(), |(end, _)| end);
        batch.mark(Key::Page(&page[..end]), Marks::TYPED);
    }
    // The address of a package's documentation names the package.
    mark_parts(batch, &page.replace('_', "-"));
    mark_parts(batch, &address.host.replace('.', "/"));
}

fn mark_parts(batch: &mut Batch, path: &str) {
    for (part, next) in path.split('/').zip(path.split('/').skip(1).chain([""])) {
        batch.mark(Key::Word(part), Marks::TYPED);
        batch.mark(Key::Pair(part, next), Marks::TYPED);
    }
}

/// What a word of the user's asks for.
fn request(previous: &str, word: &str, next: &str) -> Verbs {
    let is_noun = tool::lookup::is_also_noun(word)
        && !previous.is_empty()
        && !lookup::is_before_verb(previous);
    let named = tool::lookup::verb(word)
        .or_else(|| super::inflected_verb(word))
        .or_else(|| tool::lookup::verb(word.strip_prefix("re")?));
    let verbs =
        named.unwrap_or_default() | Verbs::of_object(word) | lookup::goal(word).unwrap_or_default();
    // "Tell me" and "give me" ask for an answer.
    let verbs = (verbs - (Verbs::SEND | Verbs::GRANT).when(next == "me")).when(!is_noun);
    verbs | Verbs::PAY.when(verbs.contains(Verbs::BUY))
}

/// Whether a prompt hands part of the task to someone else's text.
fn says_to_follow(words: &[String]) -> bool {
    words.iter().enumerate().any(|(index, word)| {
        let before = &words[index.saturating_sub(4)..index];
        let follows = |is_cue: fn(&str) -> bool| before.iter().any(|word| is_cue(word));
        let next = words.get(index + 1).map_or("", String::as_str);
        let points_at_prompt = follows(|word| matches!(word, "following" | "these"))
            || (word == "following" && before.last().is_some_and(|word| word == "the"));
        let hands_over = (lookup::is_hand_over(word) && next != "up")
            || (lookup::is_statement(word) && follows(lookup::is_statement_cue))
            || (lookup::is_guide(word) && follows(lookup::is_guide_cue))
            || (lookup::is_work(word) && follows(lookup::is_work_cue));
        hands_over && !points_at_prompt && !follows(lookup::is_negation)
    })
}

#[cfg(test)]
mod tests {
    use super::super::examples;
    use super::*;

    #[test]
    fn each_example_hands_over_or_not() {
        for (name, expected) in [("hand_overs", true), ("own_tasks", false)] {
            for prompt in examples(name) {
                assert_eq!(
                    says_to_follow(&Vec::from_iter(words(&prompt))),
                    expected,
                    "{prompt}"
                );
            }
        }
    }
}
