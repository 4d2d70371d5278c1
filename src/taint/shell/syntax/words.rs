//! One word of a command line: its quotes, variables, substitutions and arithmetic.

use std::ops::Range;

use super::{MAX_DEPTH, MAX_VARIABLE_BYTES, MAX_WORDS, Parser};
use crate::taint::shell::{Command, UNKNOWN, assignment};

/// Stands where a variable splits a word into several. No real command line can hold it.
pub const SPLIT: &str = "\0";
const MAX_ARITHMETIC_BYTES: usize = 1024;

pub struct Variable {
    /// For an array or a loop, every item.
    value: String,
    /// The commands whose output is in it.
    substitutions: Vec<Range<usize>>,
}

impl Parser<'_, '_> {
    pub(super) fn word(&mut self, closer: Option<char>) -> String {
        let (mut word, mut in_quotes) = (String::new(), false);
        while let Some(c) = self.rest.chars().next() {
            if !in_quotes && (self.eat("<(") || self.eat(">(")) {
                self.substitute(')', &mut word);
                continue;
            }
            if !in_quotes && (" \t\r\n;&|()<>".contains(c) || Some(c) == closer) {
                break;
            }
            self.advance();
            match c {
                '"' => in_quotes = !in_quotes,
                '\'' if !in_quotes => {
                    let (quoted, rest) = self.rest.split_once('\'').unwrap_or((self.rest, ""));
                    word += quoted;
                    self.rest = rest;
                }
                '\\' if in_quotes && !self.rest.starts_with(['"', '\\', '$', '`', '\n']) => {
                    word.push(c)
                }
                '\\' => word.extend(self.advance().filter(|&escaped| escaped != '\n')),
                '`' => self.substitute('`', &mut word),
                '$' if self.arithmetic(|_| true) => word += UNKNOWN,
                '$' if self.eat("(") => self.substitute(')', &mut word),
                '$' if !in_quotes && self.eat("'") => self.escaped_quote(&mut word),
                '$' if !in_quotes && self.rest.starts_with('"') => {}
                '$' => self.variable(&mut word, in_quotes),
                _ => word.push(c),
            }
        }
        word
    }

    /// An assignment stays one word, with the items of its array. Any other may become several.
    pub(super) fn add_word(&mut self, command: &mut Command, mut word: String) {
        let is_assignment = assignment(&word).is_some();
        if is_assignment && word.ends_with('=') && self.eat("(") {
            let mut items = Vec::new();
            while let Some(next) = self.next_token().filter(|_| !self.eat(")")) {
                match next {
                    '#' => self.skip_comment(),
                    '\n' => drop(self.advance()),
                    ';' | '&' | '|' | '(' | '<' | '>' => break,
                    _ => items.push(self.word(None)),
                }
            }
            word += &items.join(SPLIT);
            command.words.push(word);
        } else if is_assignment {
            command.words.push(word.replace(SPLIT, " "));
        } else {
            command.words.extend(self.fields(&word));
        }
    }

    pub(super) fn fields(&mut self, word: &str) -> Vec<String> {
        let is_split = word.contains(SPLIT);
        let fields = word
            .split(SPLIT)
            .filter(|field| !(is_split && field.is_empty()));
        let fields = Vec::from_iter(fields.take(MAX_WORDS + 1).map(str::to_owned));
        self.state.words += fields.len().saturating_sub(1);
        fields
    }

    pub(super) fn assign(&mut self, name: &str, value: &str, substitutions: &[Range<usize>]) {
        let is_short = value.len() <= MAX_VARIABLE_BYTES;
        let value = if is_short { value } else { UNKNOWN }.to_owned();
        let substitutions = match value.contains(UNKNOWN) {
            true => substitutions.to_vec(),
            false => Vec::new(),
        };
        self.state.words += substitutions.len() / 8;
        let variable = Variable {
            value,
            substitutions,
        };
        self.state.variables.insert(name.to_owned(), variable);
    }

    /// `((…))`, unless two words stand in a row: `sh` then takes it for subshells.
    pub(super) fn arithmetic_command(&mut self) -> bool {
        let is_pair = |window: &[u8]| matches!(window, [left, b' ', right] if left.is_ascii_alphabetic() && right.is_ascii_alphabetic());
        self.arithmetic(|body| !body.as_bytes().windows(3).any(is_pair))
    }

    /// Passes an expression in double parentheses, in which `<<` is a shift and no word a program.
    fn arithmetic(&mut self, is_expression: impl Fn(&str) -> bool) -> bool {
        let Some(inside) = self
            .rest
            .strip_prefix("((")
            .filter(|_| self.depth < MAX_DEPTH)
        else {
            return false;
        };
        let mut open = 1;
        let end = inside.bytes().take(MAX_ARITHMETIC_BYTES).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        let (body, rest) = inside.split_at(end.unwrap_or(inside.len()));
        let Some(rest) = rest.strip_prefix("))").filter(|_| is_expression(body)) else {
            return false;
        };
        self.rest = rest;
        self.depth += 1;
        self.substitutions_in(body);
        self.depth -= 1;
        true
    }

    /// Reads the commands in a text that is otherwise data.
    pub(super) fn substitutions_in(&mut self, body: &str) {
        let mut parser = self.state.parser(body, self.depth);
        while let Some(c) = parser.advance() {
            match c {
                '\\' => drop(parser.advance()),
                '`' => parser.substitute('`', &mut String::new()),
                '$' if parser.arithmetic(|_| true) => {}
                '$' if parser.eat("(") => parser.substitute(')', &mut String::new()),
                _ => {}
            }
        }
    }

    /// The rest of `$'…'`.
    fn escaped_quote(&mut self, word: &mut String) {
        while let Some(c) = self.advance().filter(|&c| c != '\'') {
            word.extend(match c {
                '\\' if self.eat("n") => Some('\n'),
                '\\' if self.eat("t") => Some('\t'),
                '\\' => self.advance(),
                _ => Some(c),
            });
        }
    }

    fn substitute(&mut self, closer: char, word: &mut String) {
        let (first, last_cd) = (self.count(), self.state.last_cd);
        let outer = std::mem::take(&mut self.substitutions);
        self.depth += 1;
        self.list(Some(closer));
        self.depth -= 1;
        (self.substitutions, self.state.last_cd) = (outer, last_cd);
        self.substitutions.push(first..self.count());
        // `$(which tool)` is that tool.
        let length = word.len();
        match self.state.script.commands[first..].last() {
            Some(last) if last.program() == "which" && last.words.len() == 2 => {
                word.extend(["/bin/", &last.words[1]])
            }
            _ => *word += UNKNOWN,
        }
        self.state.spend(word.len() - length);
    }

    fn variable(&mut self, word: &mut String, in_quotes: bool) {
        let braced = self.eat("{");
        let length = self
            .rest
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        let closers = ["}", "[@]}", "[*]}"].iter().filter(|_| braced);
        self.rest = (closers
            .filter_map(|closer| rest.strip_prefix(closer))
            .next())
        .unwrap_or(rest);
        // `${NAME:-path}`, unless the default holds more shell syntax than a variable.
        let default = rest.strip_prefix(":-").filter(|_| braced).and_then(|rest| {
            let (default, rest) = rest.split_at(rest.find(['}', '{', '(', '`', '"', '\n'])?);
            self.rest = rest.strip_prefix('}')?;
            Some(default).filter(|_| std::env::var_os(name).is_none())
        });
        if self.state.script.is_cut_short {
            return;
        }
        let known = self.state.variables.get(name);
        let length = word.len();
        match known.map(|known| known.value.as_str()).or(default) {
            Some(value) if !in_quotes => *word += &value.replace([' ', '\t', '\n'], SPLIT),
            Some(items) if word.is_empty() && self.rest.starts_with('"') => *word += items,
            Some(value) => *word += &value.replace(SPLIT, " "),
            None => word.extend(["$", name]),
        }
        let substitutions = known.map_or(&[][..], |known| &known.substitutions);
        self.substitutions.extend_from_slice(substitutions);
        // A value's parts may each be checked as a word or a directory.
        self.state.words += substitutions.len() + word[length..].matches([' ', '/']).count() / 8;
        self.state.spend(word.len() - length + substitutions.len());
    }
}
