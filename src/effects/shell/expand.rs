//! Variables, and the expansion of words.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::syntax::{Node, Part, Word};
use crate::effects::knowledge::{VARIABLE_DEFAULTS, glob};
use crate::effects::machine::Machine;
use crate::effects::values::{is_literal, is_placeholder};
use crate::effects::{Data, Secret};

/// How many words one word's braces may give.
const MAX_BRACE_WORDS: usize = 64;
/// Stands for the name of every variable.
const ANY_VARIABLE: &str = "any variable";
/// A longer value is not trimmed, since each cut is tried.
const MAX_TRIMMED_BYTES: usize = 256;

#[derive(Default)]
pub struct Variables {
    values: BTreeMap<String, String>,
    /// Each assignment with the value before it, so that leaving a scope can undo it.
    journal: Vec<(String, Option<String>)>,
    /// `$0`, `$1` and so on.
    pub arguments: Vec<String>,
    pub functions: BTreeMap<String, Rc<Node>>,
    pub uncalled: BTreeSet<String>,
    /// What can be read from each `/dev/fd/N`.
    pub pipes: BTreeMap<String, String>,
    /// The command behind each `>(…)`.
    pub consumers: BTreeMap<String, Rc<Node>>,
    /// The file that `exec` opened as each `/dev/fd/N`.
    pub descriptors: BTreeMap<String, String>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&String> {
        self.values.get(name)
    }

    pub fn set(&mut self, name: &str, value: String) {
        let before = self.values.insert(name.to_owned(), value);
        self.journal.push((name.to_owned(), before));
    }
}

impl Machine<'_> {
    pub fn set_arguments(&mut self, arguments: Vec<String>) -> Vec<String> {
        std::mem::replace(&mut self.variables.arguments, arguments)
    }

    /// Runs `work`, and then undoes its assignments and its `cd`.
    pub fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, cwd) = (self.variables.journal.len(), self.cwd.clone());
        let result = work(self);
        for (name, before) in self.variables.journal.split_off(mark).into_iter().rev() {
            match before {
                Some(value) => self.variables.values.insert(name, value),
                None => self.variables.values.remove(&name),
            };
        }
        self.cwd = cwd;
        result
    }

    /// Runs `work`, which may not happen. A variable that it changes may then hold either value.
    pub fn branch(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        let mark = self.variables.journal.len();
        let arguments = self.variables.arguments.clone();
        self.spend(arguments.iter().map(|word| 16 + word.len()).sum());
        let output = work(self);
        // Of the branches that `shift`, only one runs.
        self.variables.arguments = arguments;
        let changes = self.variables.journal[mark..].to_vec();
        for (name, before) in changes {
            let now = self.variables.get(&name).cloned().unwrap_or_default();
            let Some(before) = before.filter(|before| {
                self.spend(64 + before.len() + now.len()) && !now.starts_with(before.as_str())
            }) else {
                continue;
            };
            let either = self.either(&format!("${name}"), &[before, now]);
            self.variables.values.insert(name, either);
        }
        output
    }

    pub fn variable(&mut self, name: &str) -> String {
        let arguments = &self.variables.arguments;
        let value = match name {
            "@" | "*" if !arguments.is_empty() => Some(arguments[1..].join("\0")),
            _ if name.starts_with("@:") => name[2..]
                .parse()
                .ok()
                .map(|first: usize| arguments.get(first..).unwrap_or_default().join("\0")),
            ANY_VARIABLE => return self.secret("…", Secret::Environment),
            "BASH_SOURCE" => arguments.first().cloned(),
            _ => name
                .parse()
                .ok()
                .and_then(|index: usize| arguments.get(index).cloned()),
        };
        if let Some(value) = value.or_else(|| self.variables.get(name).cloned()) {
            return if self.spend(value.len()) {
                value
            } else {
                String::new()
            };
        }
        match name.strip_prefix('!').filter(|name| !name.is_empty()) {
            Some(pointer) => {
                let name = self.variable(pointer);
                self.for_each_choice(&name, |machine, name| {
                    match is_literal(name) && !name.starts_with('!') {
                        true => machine.variable(name),
                        false => machine.derived(name),
                    }
                })
            }
            None => self.inherited(name),
        }
    }

    /// The name of each variable in turn.
    pub fn variable_names(&mut self) -> String {
        self.either("…", &[ANY_VARIABLE.to_owned()])
    }

    /// The value of a variable that the text does not set.
    pub fn inherited(&mut self, name: &str) -> String {
        let home = || self.env.home().to_string_lossy().into_owned();
        if let Some(secret) = Secret::of_variable(name) {
            return self.secret(&format!("${name}"), secret);
        }
        let value = match name {
            "PWD" => Some(self.cwd.to_string_lossy().into_owned()),
            "IFS" => Some(" ".into()),
            _ => self
                .env
                .variable(name)
                .or_else(|| Some(VARIABLE_DEFAULTS.value(name)?.replace('~', &home()))),
        };
        value.unwrap_or_else(|| self.unknown(&format!("${name}"), Data::default()))
    }

    /// The words that a word becomes.
    pub fn fields(&mut self, word: &Word, stdin: &str) -> Vec<String> {
        // NUL separates the words, as it does the elements of an array.
        let mut text = String::new();
        for part in word {
            let value = self.part(part, stdin);
            match part {
                Part::Split(_) => text += &value.replace([' ', '\t', '\n'], "\0"),
                _ => text += &value,
            }
        }
        let has_bare = |c| {
            word.iter()
                .any(|part| matches!(part, Part::Bare(text) if text.contains(c)))
        };
        let is_kept = |field: &&str| {
            !field.is_empty() || (text.is_empty() && matches!(&word[..], [Part::Quoted(_)]))
        };
        let fields = text.split('\0').filter(is_kept);
        let mut fields: Vec<_> = match has_bare('{') && has_bare(',') {
            true => fields.flat_map(braces).collect(),
            false => fields.map(str::to_owned).collect(),
        };
        if has_bare('~') {
            fields.iter_mut().for_each(|field| self.expand_tilde(field));
        }
        self.spend(fields.iter().map(|field| 32 + field.len()).sum());
        fields
    }

    /// The value of a word that is not split.
    pub fn value(&mut self, word: &Word, stdin: &str) -> String {
        let mut value = word.iter().map(|part| self.part(part, stdin)).collect();
        if matches!(word.first(), Some(Part::Bare(_))) {
            self.expand_tilde(&mut value);
        }
        value
    }

    fn expand_tilde(&self, word: &mut String) {
        if word == "~" || word.starts_with("~/") {
            word.replace_range(..1, &self.env.home().to_string_lossy());
        }
    }

    fn part(&mut self, part: &Part, stdin: &str) -> String {
        match part {
            Part::Bare(text) | Part::Quoted(text) if self.spend(text.len()) => text.clone(),
            Part::Bare(_) | Part::Quoted(_) => String::new(),
            Part::Variable(name) => self.variable(name),
            _ => self.nested(|machine| machine.expansion(part, stdin)),
        }
    }

    fn expansion(&mut self, part: &Part, stdin: &str) -> String {
        match part {
            Part::Default(name, fallback) if name.is_empty() => self.value(fallback, stdin),
            Part::Default(name, fallback) => {
                let (value, fallback) = (self.variable(name), self.value(fallback, stdin));
                let is_unset = value.is_empty()
                    || (self.variables.get(name).is_none()
                        && !is_literal(&value)
                        && self.data(&value) == Data::default());
                match is_unset && !fallback.is_empty() {
                    true => fallback,
                    false => value,
                }
            }
            Part::Alternative(_, other) => self.value(other, stdin),
            Part::Derived(word, written) => {
                let value = self.value(word, stdin);
                self.unknown(written, self.data(&value))
            }
            Part::Trimmed(name, operation, written) => {
                let value = self.variable(name);
                match is_literal(&value) && value.len() + operation.len() < MAX_TRIMMED_BYTES {
                    true => trim(&value, operation).to_owned(),
                    false => self.unknown(written, self.data(&value)),
                }
            }
            Part::Output(body, written) => {
                let span = self.span.clone();
                let output = self.subshell(|machine| machine.run(body, stdin));
                self.span = span;
                let output = output.trim_end_matches('\n');
                if output.chars().count() != 1 || !output.starts_with(is_placeholder) {
                    return output.to_owned();
                }
                let shown: String = self.show(written).chars().take(200).collect();
                self.map_placeholders(output, |part| {
                    if part.written == "…" {
                        part.written = shown.clone();
                    }
                })
            }
            Part::InputPipe(body) => {
                let output = self.subshell(|machine| machine.run(body, stdin));
                let name = format!("/dev/fd/{}", 300 + self.variables.pipes.len());
                self.variables.pipes.insert(name.clone(), output);
                name
            }
            Part::OutputPipe(body) => {
                let name = format!("/proc/self/fd/{}", 300 + self.variables.consumers.len());
                self.subshell(|machine| machine.run(body, ""));
                self.variables.consumers.insert(name.clone(), body.clone());
                name
            }
            Part::Split(inner) => self.part(inner, stdin),
            Part::Bare(_) | Part::Quoted(_) | Part::Variable(_) => self.part(part, stdin),
        }
    }
}

/// The words of `a{b,c}d`.
fn braces(word: &str) -> Vec<String> {
    let (mut words, mut pending) = (Vec::new(), vec![word.to_owned()]);
    while let Some(word) = pending.pop() {
        let group = word
            .find(',')
            .and_then(|comma| Some((word[..comma].rfind('{')?, comma + word[comma..].find('}')?)));
        match group.filter(|_| words.len() + pending.len() < MAX_BRACE_WORDS && word.len() < 4096) {
            Some((open, close)) => {
                let choices = word[open + 1..close].rsplit(',');
                pending.extend(
                    choices.map(|choice| [&word[..open], choice, &word[close + 1..]].concat()),
                );
            }
            None => words.push(word),
        }
    }
    words
}

/// What is left of `value` after `#prefix`, `##prefix`, `%suffix` or `%%suffix`.
fn trim<'v>(value: &'v str, operation: &str) -> &'v str {
    let pattern = operation.trim_start_matches(['#', '%']);
    let (is_prefix, is_longest) = (
        operation.starts_with('#'),
        operation.len() > pattern.len() + 1,
    );
    let halves = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let mut rests = halves.filter_map(|(start, end)| match is_prefix {
        true => glob(pattern, start).then_some(end),
        false => glob(pattern, end).then_some(start),
    });
    let rest = if is_prefix == is_longest {
        rests.next_back()
    } else {
        rests.next()
    };
    rest.unwrap_or(value)
}
