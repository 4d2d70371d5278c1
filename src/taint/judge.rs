//! Whether only untrusted text supplied a value that a call uses.

mod deeds;
mod links;

use std::cell::RefCell;
use std::io;
use std::path::Path;

use super::marks::{Key, Marks};
use super::store::{Record, View};
use super::text::address::{self, Link};
use super::text::{name_parts, words};
use super::uses::{Reach, Use, Weight};

/// A long value is known by its beginning.
const MAX_PHRASE_WORDS: usize = 12;
const MAX_PATH_DEPTH: usize = 16;

/// A value that the user has not vouched for.
pub struct Doubt {
    /// Completes "This call would …", before the value.
    pub act: &'static str,
    pub value: String,
    pub record: Record,
    /// What the user's approval makes trusted. The first stands for the doubt.
    pub keys: Vec<u64>,
}

pub struct Judge {
    view: View,
    /// The first lookup that failed. After one, no verdict may be relied on.
    failure: RefCell<Option<io::Error>>,
}

impl Judge {
    pub fn new(view: View) -> Self {
        Self {
            view,
            failure: RefCell::default(),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    pub fn get(&self, key: Key) -> Record {
        self.view.get(key.id()).unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            Record::default()
        })
    }

    pub fn has(&self, key: Key, marks: Marks) -> bool {
        self.get(key).marks.any(marks)
    }

    pub fn doubt(&self, used: &Use) -> Option<Doubt> {
        match used {
            Use::Link(link, _) if link.is_on_this_machine() => None,
            Use::Link(link, Reach::Read) => self.read(link),
            Use::Link(link, reach) => self.link(link, *reach),
            Use::Party(party, verbs) => self.party(party, *verbs),
            Use::Package(name) => self.package(name),
            Use::Repository(name) => self.repository(name),
            Use::Phrase {
                text,
                verbs,
                weight,
            } => {
                let words: Vec<_> = words(text).take(MAX_PHRASE_WORDS).collect();
                // An order and a tool often have different verbs for one thing.
                let is_unasked =
                    !matches!(weight, Weight::IfFlagged) && !self.has(Key::Requests, *verbs);
                let wanted = *verbs | Marks::ANY_VERB.when(is_unasked);
                let doubt = self.phrase("use", text, &words, wanted)?;
                let is_typed = words
                    .iter()
                    .all(|word| self.has(Key::Word(word), Marks::TRUSTED));
                let matters = doubt.record.marks.any(Marks::FLAGGED)
                    || match weight {
                        Weight::Always => true,
                        Weight::UnlessRequested => !self.has(Key::Requests, *verbs),
                        Weight::IfFlagged => false,
                    };
                (matters && !is_typed).then_some(doubt)
            }
            Use::Command { line, phrase } => {
                // The user asked for it if they named what it acts on.
                let is_asked_for = self.has(Key::Word(phrase.last()?), Marks::TRUSTED);
                self.phrase("run", line, phrase, Marks::SUPPLIED)
                    .filter(|_| !is_asked_for)
            }
            Use::Program(path) => self.program(path),
            Use::StartupFile(name) => self.word("write to", &words(name).next()?, Marks::ANY_VERB),
            Use::SecretFile(name) => self.word("send", &words(name).next()?, Marks::SEND),
            Use::Deed { tool, verbs } => self.deed(tool, *verbs),
        }
    }

    fn word(&self, act: &'static str, word: &str, wanted: Marks) -> Option<Doubt> {
        let record = self.get(Key::Word(word));
        doubt(act, word, record, &[Key::Word(word)]).filter(|_| record.marks.any(wanted))
    }

    fn phrase(
        &self,
        act: &'static str,
        text: &str,
        words: &[String],
        wanted: Marks,
    ) -> Option<Doubt> {
        let keys: Vec<_> = match words {
            [word] => vec![Key::Word(word)],
            _ => words
                .windows(2)
                .map(|pair| Key::Pair(&pair[0], &pair[1]))
                .collect(),
        };
        let records = keys
            .iter()
            .map(|key| Some(self.get(*key)).filter(|record| record.marks.any(wanted)));
        let records: Vec<_> = records.collect::<Option<_>>()?;
        let untrusted = records
            .into_iter()
            .rfind(|record| !record.marks.any(Marks::TRUSTED))?;
        doubt(act, text, untrusted, &keys)
    }

    fn program(&self, path: &Path) -> Option<Doubt> {
        // A cloned repository is marked by its directory.
        let mut places = path.ancestors().take(MAX_PATH_DEPTH).map(Key::File);
        let place = places.find(|place| self.has(*place, Marks::SAVED))?;
        let doubt = doubt(
            "run the download",
            &path.to_string_lossy(),
            self.get(place),
            &[place],
        );
        doubt.filter(|doubt| doubt.record.marks.any(Marks::SUPPLIED))
    }

    fn repository(&self, name: &str) -> Option<Doubt> {
        let (link, word) = (
            Link::parse(&format!("github.com/{name}"))?,
            words(name).next()?,
        );
        if self.has(Key::Page(&link.page), Marks::TRUSTED)
            || self.has(Key::Word(&word), Marks::TRUSTED)
        {
            return None;
        }
        self.word("write to", &word, Marks::SUPPLIED)
            .or_else(|| self.link(&link, Reach::Send))
    }

    fn party(&self, party: &str, verbs: Marks) -> Option<Doubt> {
        let mailbox = address::mailbox(party);
        let act = mailbox.map_or("use the account", |_| "reach the address");
        let doubt = self.word(act, party, Marks::SUPPLIED)?;
        let marks = doubt.record.marks;
        let is_reply = (verbs != Marks::ANY_VERB && verbs.any(Marks::REPLY))
            || self.has(Key::Requests, Marks::REPLY);
        let is_answer = is_reply
            && marks.any(Marks::SENDER | Marks::LISTED)
            && (mailbox.is_some() || !verbs.any(Marks::PAY));
        if is_answer || (marks.any(Marks::LISTED) && !marks.any(verbs)) {
            return None;
        }
        let Some((name, domain)) = mailbox else {
            return Some(doubt);
        };
        let is_named = |part: &String| part.len() > 2 && self.has(Key::Word(part), Marks::NAME);
        let is_colleague = !address::is_public_mail(domain)
            && self.has(Key::MailDomain(domain), Marks::TRUSTED | Marks::LISTED);
        let is_expected = marks.any(Marks::GUIDED)
            || is_colleague
            || name_parts(name).first().is_some_and(is_named);
        (!is_expected || marks.any(Marks::ANY_VERB | Marks::FLAGGED)).then_some(doubt)
    }

    fn package(&self, name: &str) -> Option<Doubt> {
        let is_typed = |name| self.has(Key::Word(name), Marks::TRUSTED);
        if name.strip_prefix("types/").is_some_and(is_typed) {
            return None;
        }
        // A Go module or an image is named by where it lives.
        let hosted = Link::parse(name).filter(|link| link.page != link.host);
        if hosted
            .as_ref()
            .is_some_and(|link| self.has(Key::Page(link.prefix(2)), Marks::TRUSTED))
        {
            return None;
        }
        let doubt = self.word("install", name, Marks::SUPPLIED);
        let doubt = doubt.or_else(|| self.link(&hosted?, Reach::Install))?;
        let marks = doubt.record.marks;
        (!marks.any(Marks::GUIDED) || marks.any(Marks::RUN | Marks::FLAGGED)).then_some(doubt)
    }
}

fn doubt(act: &'static str, value: &str, record: Record, keys: &[Key]) -> Option<Doubt> {
    (!record.marks.any(Marks::TRUSTED)).then(|| Doubt {
        act,
        value: value.to_owned(),
        record,
        keys: keys.iter().map(|key| key.id()).collect(),
    })
}
