//! The abstract machine on which commands and code are run.
//!
//! Every word, variable, stream and file is a `String`. A part that is only known at run time is
//! one private-use character in it, a *placeholder*, which indexes a record of the data behind it.
//! So data is followed through quoting, option parsing and nested interpreters with no more code.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::code::Sink;
use super::shell::Variables;
use super::{Address, Analysis, Data, Effect, Environment, Kind, Opacity, Secret, Target};

/// The first character of Unicode's last private-use plane.
const FIRST_PLACEHOLDER: u32 = 0x10_0000;
const MAX_PLACEHOLDERS: usize = 0xFFFD;
/// The longest text that is read as commands or code.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// How deep groups, substitutions, functions, wrappers and scripts may nest in all.
pub const MAX_DEPTH: usize = 64;
/// The work of one analysis, counted in bytes that it copies.
const BUDGET: usize = 32 << 20;
/// What one command or effect costs beside its bytes.
pub const STEP: usize = 512;
/// How many sources of each kind one value remembers.
const MAX_SOURCES: usize = 128;
/// How much of a command each of its effects repeats.
const MAX_SHOWN_WORDS: usize = 64;
const MAX_SHOWN_CHARS: usize = 2048;

#[derive(Clone, Default, PartialEq)]
pub struct Placeholder {
    /// How to show it, such as `$TOKEN`.
    pub written: String,
    pub data: Data,
    /// `written` is the value itself, which the analysis decoded.
    pub is_known: bool,
    /// It stands where a request carries its credential.
    pub is_credential: bool,
    /// It arrives on an open connection, whose other end can type on.
    pub is_socket: bool,
    /// It is one of these texts, as the variable of a loop in code is.
    pub choices: Vec<String>,
    /// It is a file or a socket that code has opened.
    pub sink: Option<Sink>,
    /// An interactive shell printed it.
    pub is_shell_output: bool,
    /// It is the name of a file that matches one of these globs, as `find` prints.
    pub names: Vec<PathBuf>,
}

/// Where the current command runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Local,
    OtherHost,
    Container,
}

pub struct Machine<'e> {
    pub env: &'e dyn Environment,
    pub analysis: Analysis,
    pub cwd: PathBuf,
    pub variables: Variables,
    /// What this analysis has written.
    pub files: BTreeMap<PathBuf, String>,
    /// What reaches the terminal past every pipe, as standard error does.
    pub terminal: String,
    pub location: Location,
    pub script: Option<PathBuf>,
    pub span: Range<usize>,
    /// The text being run came out of a word, so its offsets mean nothing to the caller.
    pub is_inline: bool,
    pub command: Vec<String>,
    placeholders: Vec<Placeholder>,
    /// The last placeholder of each rough kind.
    latest: BTreeMap<(String, usize, bool), usize>,
    depth: usize,
    spent: usize,
    is_cut_short: bool,
}

impl<'e> Machine<'e> {
    /// Runs `work`, which gives what `text` prints.
    pub fn analyse(
        text: &str,
        env: &'e dyn Environment,
        work: impl FnOnce(&mut Self) -> String,
    ) -> Analysis {
        let mut machine = Self {
            env,
            analysis: Analysis::default(),
            cwd: env.cwd().to_owned(),
            variables: Variables::default(),
            files: BTreeMap::new(),
            terminal: String::new(),
            location: Location::Local,
            script: None,
            span: 0..text.len(),
            is_inline: false,
            command: Vec::new(),
            placeholders: Vec::new(),
            latest: BTreeMap::new(),
            depth: 0,
            spent: 0,
            is_cut_short: false,
        };
        if !is_literal(text) {
            machine.opaque(Opacity::Syntax, text);
        }
        let output = work(&mut machine) + &machine.terminal;
        machine.call_the_rest();
        if machine.is_cut_short {
            (machine.script, machine.span) = (None, 0..text.len());
            machine.opaque(Opacity::Limit, text);
            // Padding must not hide a plain attack behind it.
            machine.spent = BUDGET / 2;
            machine.planted(Path::new(""), &text.replace("; ", "\n"), "");
        }
        machine.finish(&output)
    }

    fn finish(mut self, output: &str) -> Analysis {
        self.analysis.output = self.content(output);
        for effect in &mut self.analysis.effects {
            if let Kind::ReadSecret { secret, is_shown } = &mut effect.kind {
                *is_shown = self.analysis.output.secrets.contains(secret);
            }
        }
        for (path, text) in std::mem::take(&mut self.files) {
            let data = self.content(&text);
            self.analysis.stored.push((path, data));
        }
        self.analysis
    }

    /// Takes from the budget, and tells whether work may go on.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes);
        self.is_cut_short |= self.spent > BUDGET;
        self.spent <= BUDGET
    }

    pub fn cut_short(&mut self) {
        self.is_cut_short = true;
    }

    /// Runs `work` one level deeper, unless a limit is reached.
    pub fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH || !self.spend(1) {
            self.cut_short();
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn set_span(&mut self, span: &Range<usize>) {
        if !self.is_inline {
            self.span = span.clone();
        }
    }

    /// Names the command to which the next effects belong.
    pub fn set_command(&mut self, words: &[String]) {
        let shown = |word: &String| self.show(prefix(word, MAX_SHOWN_CHARS));
        self.command = words.iter().take(MAX_SHOWN_WORDS).map(shown).collect();
    }

    pub fn emit(&mut self, kind: Kind) {
        let is_on_path = matches!(
            kind,
            Kind::Destroy {
                target: Target::Path(_),
                ..
            } | Kind::Persist { .. }
                | Kind::Grant(Target::Path(_))
        );
        let mut latest = self.analysis.effects.iter().rev().take(16);
        let is_repeat = latest.any(|effect| effect.kind == kind && effect.span == self.span);
        let cost = STEP + self.command.iter().map(String::len).sum::<usize>();
        let is_limit = matches!(
            kind,
            Kind::Opaque {
                cause: Opacity::Limit,
                ..
            }
        );
        if is_repeat
            || (is_on_path && self.location == Location::Container)
            || !(self.spend(cost) || is_limit)
        {
            return;
        }
        self.analysis.effects.push(Effect {
            kind,
            command: self.command.clone(),
            script: self.script.clone(),
            span: self.span.clone(),
        });
    }

    /// Reports `text` as not understood, with the addresses and the data in it.
    pub fn opaque(&mut self, cause: Opacity, text: &str) {
        let data = self.data(text);
        let shown = self.show(text);
        let addresses = Address::all_in(&shown).take(MAX_SOURCES);
        let mut targets: Vec<_> = addresses.map(Target::Address).collect();
        extend(&mut targets, &data.fetched);
        self.emit(Kind::Opaque {
            cause,
            targets,
            data,
        });
    }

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
        let (data, extras) = (
            &placeholder.data,
            placeholder.choices.len() + placeholder.names.len(),
        );
        self.spend(placeholder.written.len() + 64 * (data.sources() + extras));
        // Most values are like one before them, and there are only so many characters.
        let key = (
            placeholder.written.clone(),
            data.sources(),
            data.is_computed,
        );
        let index = match self.latest.get(&key) {
            Some(&index) if self.placeholders[index] == placeholder => index,
            _ if self.placeholders.len() == MAX_PLACEHOLDERS => {
                self.spend(BUDGET);
                0
            }
            _ => {
                self.latest.insert(key, self.placeholders.len());
                self.placeholders.push(placeholder);
                self.placeholders.len() - 1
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
            ..Placeholder::default()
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

fn prefix(text: &str, chars: usize) -> &str {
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

fn extend<T: Clone + PartialEq>(all: &mut Vec<T>, more: &[T]) {
    for item in more {
        if all.len() < MAX_SOURCES && !all.contains(item) {
            all.push(item.clone());
        }
    }
}
