//! Splits a command line into simple commands, as a POSIX shell would. It runs nothing.

use std::collections::HashMap;

use super::{Command, Script, UNKNOWN};

/// The deepest nesting of substitutions and `sh -c` that is read.
const MAX_DEPTH: usize = 16;
/// A line is read up to this many words and commands, since each of them is costly to check.
const MAX_WORDS: usize = 2048;
const MAX_VARIABLE_BYTES: usize = 1024;

pub fn parse(text: &str) -> Script {
    let mut state = State {
        bytes_left: text.len() * 3 + MAX_DEPTH * MAX_VARIABLE_BYTES,
        ..State::default()
    };
    state.read(text, 0);
    state.script
}

#[derive(Default)]
struct State {
    script: Script,
    variables: HashMap<String, String>,
    words: usize,
    /// Bounds how much text variables and nested lines add.
    bytes_left: usize,
}

impl State {
    fn spend(&mut self, bytes: usize) {
        self.script.is_cut_short |= bytes > self.bytes_left;
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
    }

    fn read(&mut self, text: &str, depth: usize) {
        self.spend(text.len());
        let mut parser = Parser {
            rest: text,
            state: self,
            depth,
            heredocs: Vec::new(),
        };
        parser.list(None);
    }
}

struct Parser<'t, 's> {
    rest: &'t str,
    state: &'s mut State,
    depth: usize,
    /// The closing line of each here-document that starts after this line.
    heredocs: Vec<String>,
}

impl Parser<'_, '_> {
    /// Reads commands up to `closer` or the end.
    fn list(&mut self, closer: Option<char>) {
        // Where the pipeline began, here and in each group that is still open.
        let (mut start, mut groups) = (self.count(), Vec::new());
        let mut command = Command::default();
        loop {
            self.state.words += 1;
            self.state.script.is_cut_short |=
                self.depth > MAX_DEPTH || self.state.words > MAX_WORDS;
            if self.state.script.is_cut_short {
                self.rest = "";
            }
            self.skip_blanks();
            let next = self.rest.chars().next();
            if next.is_none() || (next == closer && (groups.is_empty() || next == Some('`'))) {
                self.advance();
                return self.finish(command, start);
            }
            if self.redirection(&mut command) {
                continue;
            }
            if self.eat("#") {
                self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
            } else if self.eat("(") {
                self.finish(std::mem::take(&mut command), start);
                groups.push(start);
            } else if self.eat(")") {
                self.finish(std::mem::take(&mut command), start);
                start = groups.pop().unwrap_or(start);
            } else if ["||", "&&", ";", "&", "\n"].iter().any(|end| self.eat(end)) {
                self.finish(std::mem::take(&mut command), start);
                if next == Some('\n') {
                    self.skip_heredocs();
                }
                start = self.count();
            } else if self.eat("|&") || self.eat("|") {
                self.finish(std::mem::take(&mut command), start);
                self.rest = self.rest.trim_start_matches([' ', '\t']);
                if self.eat("\n") {
                    self.skip_heredocs();
                }
            } else {
                let word = self.word(closer);
                match word.as_str() {
                    _ if !command.words.is_empty() => command.words.push(word),
                    "{" => groups.push(start),
                    "}" => start = groups.pop().unwrap_or(start),
                    "if" | "then" | "elif" | "else" | "fi" | "while" | "until" | "do" | "done"
                    | "!" => {}
                    _ => command.words.push(word),
                }
            }
        }
    }

    fn finish(&mut self, mut command: Command, start: usize) {
        if let [keyword, name, _, values @ ..] = command.words.as_slice()
            && keyword == "for"
        {
            return self.assign(name, &values.join(" "));
        }
        command.unwrap();
        for (name, value) in &command.assignments {
            self.assign(name, value);
        }
        let previous = self.state.script.commands[start..].last();
        if let Some(line) = command.nested_line(previous) {
            self.state.read(&line, self.depth + 1);
        }
        if command != Command::default() {
            command.upstream = start..self.count();
            self.state.script.commands.push(command);
        }
    }

    fn assign(&mut self, name: &str, value: &str) {
        let value = if value.len() > MAX_VARIABLE_BYTES {
            UNKNOWN
        } else {
            value
        };
        self.state
            .variables
            .insert(name.to_owned(), value.to_owned());
    }

    fn redirection(&mut self, command: &mut Command) -> bool {
        let rest = self
            .rest
            .strip_prefix(|c: char| c.is_ascii_digit() || c == '&')
            .unwrap_or(self.rest);
        let operators = ["<<<", "<<-", "<<", ">>", ">|", ">&", "<&", "<>", ">", "<"];
        let Some(operator) = operators
            .into_iter()
            .find(|operator| rest.starts_with(operator))
        else {
            return false;
        };
        if rest[1..].starts_with('(') {
            return false;
        }
        self.rest = &rest[operator.len()..];
        self.skip_blanks();
        let is_literal = self.rest.starts_with(['\'', '"', '\\']);
        let target = self.word(Some('`').filter(|_| !self.rest.starts_with('`')));
        match operator {
            "<<<" => command.input += &target,
            "<<" | "<<-" => {
                // Only a line's first document is read ahead, so that many cannot make it quadratic.
                if self.heredocs.is_empty() {
                    let body = self.rest.split_once('\n').map_or("", |(_, body)| body);
                    let body = split_heredoc(body, &target).0;
                    command.input += body;
                    if !is_literal {
                        self.substitutions_in(body);
                    }
                }
                self.heredocs.push(target);
            }
            "<" | "<&" => command.reads.push(target),
            _ if target.parse::<u8>().is_ok() || target == "/dev/null" => {}
            _ => command.writes.push(target),
        }
        true
    }

    fn substitutions_in(&mut self, body: &str) {
        let mut parser = Parser {
            rest: body,
            state: self.state,
            depth: self.depth,
            heredocs: Vec::new(),
        };
        while let Some(c) = parser.advance() {
            match c {
                '\\' => drop(parser.advance()),
                '`' => parser.substitute('`', &mut String::new()),
                '$' if parser.eat("(") => parser.substitute(')', &mut String::new()),
                _ => {}
            }
        }
    }

    fn skip_heredocs(&mut self) {
        for closing in std::mem::take(&mut self.heredocs) {
            self.rest = split_heredoc(self.rest, &closing).1;
        }
    }

    fn word(&mut self, closer: Option<char>) -> String {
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
                '$' if self.eat("(") => self.substitute(')', &mut word),
                '$' if !in_quotes && self.rest.starts_with(['\'', '"']) => {}
                '$' => self.variable(&mut word),
                _ => word.push(c),
            }
        }
        word
    }

    fn substitute(&mut self, closer: char, word: &mut String) {
        self.depth += 1;
        self.list(Some(closer));
        self.depth -= 1;
        // `$(which tool)` is that tool.
        match self.state.script.commands.last() {
            Some(last) if last.program() == "which" && last.words.len() == 2 => {
                word.extend(["/bin/", &last.words[1]])
            }
            _ => *word += UNKNOWN,
        }
    }

    fn variable(&mut self, word: &mut String) {
        let braced = self.eat("{");
        let length = self
            .rest
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (name, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest.strip_prefix('}').filter(|_| braced).unwrap_or(rest);
        // `${NAME:-path}`, unless the default holds more shell syntax than a variable.
        let default = rest.strip_prefix(":-").filter(|_| braced).and_then(|rest| {
            let (default, rest) = rest.split_at(rest.find(['}', '{', '(', '`', '"', '\n'])?);
            self.rest = rest.strip_prefix('}')?;
            Some(default).filter(|_| std::env::var_os(name).is_none())
        });
        let length = word.len();
        match self
            .state
            .variables
            .get(name)
            .map(String::as_str)
            .or(default)
        {
            Some(_) if self.state.script.is_cut_short => {}
            Some(value) => *word += value,
            None => word.extend(["$", name]),
        }
        // A value's parts may each be checked as a word or a directory.
        self.state.words += word[length..].matches([' ', '/']).count() / 8;
        self.state.spend(word.len() - length);
    }

    fn count(&self) -> usize {
        self.state.script.commands.len()
    }

    fn skip_blanks(&mut self) {
        while [" ", "\t", "\r", "\\\n"]
            .iter()
            .any(|blank| self.eat(blank))
        {}
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn advance(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }
}

/// The body of a here-document, and what follows its closing line.
fn split_heredoc<'t>(text: &'t str, closing: &str) -> (&'t str, &'t str) {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        if line.trim() == closing {
            return (&text[..end], &text[end + line.len()..]);
        }
        end += line.len();
    }
    (text, "")
}
