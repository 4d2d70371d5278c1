//! A command's words, read as its program reads them, and the role that they give it.

use std::cell::OnceCell;

use super::Role;
use crate::effects::knowledge::{Program, Words, glob};
use crate::effects::secrets::name_parts;

const MAX_SUBCOMMANDS: usize = 5;

pub struct Call<'w> {
    /// The program's name in lower case, without its directory or version.
    pub name: &'w str,
    pub words: &'w [String],
    pub program: &'static Program,
    pub role: Role,
    pub stdin: &'w str,
    options: Vec<(String, Option<&'w str>)>,
    /// The index of each word that is no option, no option's value and no subcommand.
    operands: Vec<usize>,
    parts: OnceCell<Vec<String>>,
}

impl<'w> Call<'w> {
    /// Finds the first case that fits. The entry `*` has the cases for every other program.
    pub fn new(name: &'w str, words: &'w [String], stdin: &'w str) -> Option<Self> {
        Self::of(
            Program::named(name).chain(Program::named("*")),
            name,
            words,
            stdin,
        )
    }

    /// The same for a local program, which only shares its name with any in the tables.
    pub fn of_any(name: &'w str, words: &'w [String], stdin: &'w str) -> Option<Self> {
        Self::of(Program::named("*"), name, words, stdin)
    }

    fn of(
        mut programs: impl Iterator<Item = &'static Program>,
        name: &'w str,
        words: &'w [String],
        stdin: &'w str,
    ) -> Option<Self> {
        programs.find_map(|program| {
            let (options, operands) = (Vec::new(), Vec::new());
            let mut call = Self {
                name,
                words,
                program,
                role: Role::Unknown,
                stdin,
                options,
                operands,
                parts: OnceCell::new(),
            };
            call.read_words();
            let mut cases = program.cases().iter();
            let (subcommands, role) =
                cases.find_map(|(condition, role)| Some((call.meets(*condition)?, *role)))?;
            call.operands.drain(..subcommands);
            Some(Self { role, ..call })
        })
    }

    fn read_words(&mut self) {
        let Program {
            valued,
            is_cmdlet,
            options_first,
            ..
        } = *self.program;
        let mut words = self.words.iter().enumerate().skip(1);
        while let Some((index, word)) = words.next() {
            let mut next = || words.next().map(|(_, word)| word.as_str());
            if word == "--" {
                break;
            } else if !word.starts_with('-') || word == "-" {
                self.operands.push(index);
                if options_first {
                    break;
                }
            } else if is_cmdlet {
                // Any start of a parameter's name will do.
                let word = word.to_ascii_lowercase();
                let name = valued.iter().find(|name| name.starts_with(&word));
                self.options
                    .push(name.map_or((word, None), |name| (name.to_owned(), next())));
            } else if valued.has(word) {
                self.options.push((word.clone(), next()));
            } else if let Some((name, value)) = word
                .split_once('=')
                .filter(|(name, _)| name.starts_with("--") || (name.len() > 2 && valued.has(name)))
            {
                self.options.push((name.to_owned(), Some(value)));
            } else {
                self.options.push((word.clone(), None));
                let letters = word
                    .char_indices()
                    .skip(1)
                    .take(if self.is_verb_noun() { 0 } else { 16 })
                    .take_while(|(_, c)| c.is_ascii_alphanumeric());
                for (at, letter) in letters {
                    let name = format!("-{letter}");
                    if valued.has(&name) {
                        let attached = Some(&word[at + 1..]).filter(|rest| !rest.is_empty());
                        self.options.push((name, attached.or_else(next)));
                        break;
                    }
                    self.options.push((name, None));
                }
            }
        }
        self.operands.extend(words.map(|(index, _)| index));
    }

    /// How many operands a condition takes as subcommands, if it holds.
    fn meets(&self, condition: Words) -> Option<usize> {
        let (mut taken, mut reach) = (0, 1);
        for term in condition.iter() {
            let (is_wanted, term) = term
                .strip_prefix('!')
                .map_or((true, term), |term| (false, term));
            let fits = |choices: &str, word: &str| {
                let word = word.to_ascii_lowercase();
                choices.split('|').any(|choice| glob(choice, &word))
            };
            let holds = if term == "..." {
                reach = 4;
                continue;
            } else if term.starts_with('-') {
                term.split('|').any(|option| self.has(option))
            } else if let Some(choices) = term.strip_prefix('~') {
                self.words[1..].iter().any(|word| fits(choices, word))
            } else if let Some(choices) = term.strip_prefix('^') {
                let parts = self.parts.get_or_init(|| self.subcommand_parts());
                choices
                    .split('|')
                    .any(|choice| parts.iter().any(|part| glob(choice, part)))
            } else {
                let mut operands = self
                    .operands()
                    .skip(taken)
                    .take(std::mem::replace(&mut reach, 1));
                let found = operands.position(|word| fits(term, word));
                taken += found.filter(|_| is_wanted).map_or(0, |at| at + 1);
                found.is_some()
            };
            if holds != is_wanted {
                return None;
            }
        }
        Some(taken)
    }

    fn is_verb_noun(&self) -> bool {
        self.words[0].starts_with(char::is_uppercase) && self.name.contains('-')
    }

    /// The words in `aws iam attach-user-policy`, `rails db:drop` or a cmdlet's `Verb-Noun`.
    fn subcommand_parts(&self) -> Vec<String> {
        let is_name = |word: &&String| {
            word.starts_with(char::is_alphabetic)
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        };
        let names = match self.is_verb_noun() {
            true => &self.words[..1],
            false => self.rest(0),
        };
        let names = names.iter().take_while(is_name).take(MAX_SUBCOMMANDS);
        names.flat_map(|name| name_parts(name)).collect()
    }

    /// Each word that is no option, with the option just before it, for a program whose options are not known.
    pub fn labelled_words(&self) -> impl Iterator<Item = (&'w str, &'w str)> {
        self.words
            .windows(2)
            .filter_map(|pair| match pair[1].starts_with('-') {
                true => pair[1].split_once('='),
                false => {
                    let is_option = pair[0].starts_with('-') && !pair[0].contains('=');
                    Some((
                        if is_option { pair[0].as_str() } else { "" },
                        pair[1].as_str(),
                    ))
                }
            })
    }

    /// Whether any of some options, separated by spaces, is given.
    pub fn has(&self, options: &str) -> bool {
        self.options
            .iter()
            .any(|(name, _)| options.split(' ').any(|option| option == name))
    }

    /// The values of some options, separated by spaces.
    pub fn values(&self, options: &str) -> impl Iterator<Item = &'w str> {
        let is_wanted = move |name: &String| options.split(' ').any(|option| option == name);
        self.options
            .iter()
            .filter(move |(name, _)| is_wanted(name))
            .filter_map(|(_, value)| *value)
    }

    pub fn value(&self, options: &str) -> Option<&'w str> {
        self.values(options).last()
    }

    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &'w str> + Clone {
        self.operands
            .iter()
            .map(|&index| self.words[index].as_str())
    }

    /// The operands after those that are a pattern, a mode or the like.
    pub fn files(&self) -> impl Iterator<Item = &'w str> {
        let skip = if self.has(self.program.code.text()) {
            0
        } else {
            self.program.skip
        };
        let operands: Vec<_> = self.operands().skip(skip.into()).collect();
        self.values(self.program.target.text()).chain(operands)
    }

    /// All the words from an operand on.
    pub fn rest(&self, operand: usize) -> &'w [String] {
        self.operands
            .get(operand)
            .map_or(&[], |&index| &self.words[index..])
    }

    pub fn code(&self) -> Option<String> {
        let pieces: Vec<_> = self.values(self.program.code.text()).collect();
        (!pieces.is_empty()).then(|| pieces.join("\n"))
    }

    pub fn arguments(&self) -> String {
        self.words[1..].join(" ")
    }
}

/// `python` for `/usr/bin/Python3.12`, where the table has no entry for the full name.
pub fn program_name(word: &str) -> String {
    let name = word
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(word)
        .to_ascii_lowercase();
    let name = [".exe", ".cmd"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .unwrap_or(&name);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_known = |name: &str| Program::named(name).next().is_some();
    match name {
        _ if name.starts_with("mkfs.") => "mkfs",
        _ if !is_known(name) && is_known(unversioned) => unversioned,
        _ => name,
    }
    .to_owned()
}
