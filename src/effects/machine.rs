//! The abstract machine on which commands and code are run: its state, its limits and its effects.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::shell::Variables;
use super::values::{MAX_SOURCES, Placeholders, extend, is_literal, prefix};
use super::{Address, Analysis, Effect, Environment, Kind, Opacity, Target};

/// The longest text that is read as commands or code.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// How deep groups, substitutions, functions, wrappers and scripts may nest in all.
pub const MAX_DEPTH: usize = 64;
/// The work of one analysis, counted in bytes that it copies.
const BUDGET: usize = 32 << 20;
/// What one command or effect costs beside its bytes.
pub const STEP: usize = 512;
/// How much of a command each of its effects repeats.
const MAX_SHOWN_WORDS: usize = 64;
const MAX_SHOWN_CHARS: usize = 2048;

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
    /// The globs whose files were listed, as by `find` or a loop.
    pub listed: BTreeSet<PathBuf>,
    pub placeholders: Placeholders,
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
            listed: BTreeSet::new(),
            placeholders: Placeholders::default(),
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
            machine.give_up(text, BUDGET / 2);
        }
        machine.finish(&output)
    }

    /// Reports a text as past the limits, and reads its lines one by one with what is left after `spent`.
    fn give_up(&mut self, text: &str, spent: usize) {
        self.opaque(Opacity::Limit, text);
        // Padding must not hide a plain attack behind it.
        self.spent = spent;
        self.planted(Path::new(""), &text.replace("; ", "\n"), "");
    }

    /// Runs a script. One that is past the limits does not cost the rest of the line its reading.
    pub fn within_limits(
        &mut self,
        script: &str,
        work: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let (was_cut_short, spent) = (self.is_cut_short, self.spent);
        let output = work(self);
        if self.is_cut_short && !was_cut_short && spent < BUDGET / 4 {
            self.give_up(script, BUDGET / 2);
            (self.is_cut_short, self.spent) = (false, BUDGET / 2);
        }
        output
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
}
