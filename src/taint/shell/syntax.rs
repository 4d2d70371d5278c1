//! Splits a command line into simple commands, as a POSIX shell would. It runs nothing.

mod words;

use std::collections::HashMap;
use std::ops::Range;

use super::{Command, Script, is_one_of};
use words::{SPLIT, Variable};

/// The deepest nesting of substitutions and `sh -c` that is read.
const MAX_DEPTH: usize = 16;
/// A line is read up to this many words and commands, since each of them is costly to check.
const MAX_WORDS: usize = 2048;
const MAX_VARIABLE_BYTES: usize = 1024;
/// The most words that `xargs` is taken to add to a command.
const MAX_SUPPLIED_WORDS: usize = 8;
const KEYWORDS: &str = "if then elif else fi while until do done esac !";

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
    variables: HashMap<String, Variable>,
    last_cd: Option<usize>,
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
        self.parser(text, depth).list(None);
    }

    fn parser<'t>(&mut self, text: &'t str, depth: usize) -> Parser<'t, '_> {
        Parser {
            rest: text,
            state: self,
            depth,
            heredocs: Vec::new(),
            substitutions: Vec::new(),
        }
    }
}

struct Parser<'t, 's> {
    rest: &'t str,
    state: &'s mut State,
    depth: usize,
    /// The closing line of each here-document that starts after this line.
    heredocs: Vec<String>,
    /// Those of the command that is being read.
    substitutions: Vec<Range<usize>>,
}

impl Parser<'_, '_> {
    /// Reads commands up to `closer` or the end.
    fn list(&mut self, closer: Option<char>) {
        // Where the pipeline began, here and in each group that is still open.
        let (mut start, mut groups) = (self.count(), Vec::new());
        let mut command = Command::default();
        while let Some(next) = self.next_token() {
            if Some(next) == closer && (groups.is_empty() || next == '`') {
                self.advance();
                break;
            }
            if self.test_operator(&command) || self.redirection(&mut command) {
                continue;
            }
            if self.eat("#") {
                self.skip_comment();
            } else if self.arithmetic_command() {
                command.words.clear();
            } else if self.eat("(") {
                self.finish(std::mem::take(&mut command), start);
                groups.push((start, self.state.last_cd));
            } else if self.eat(")") {
                self.finish(std::mem::take(&mut command), start);
                (start, self.state.last_cd) = groups.pop().unwrap_or((start, self.state.last_cd));
            } else if self.eat(";;") {
                self.finish(std::mem::take(&mut command), start);
                self.skip_patterns();
                start = self.count();
            } else if ["||", "&&", ";", "&", "\n"].iter().any(|end| self.eat(end)) {
                self.finish(std::mem::take(&mut command), start);
                if next == '\n' {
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
                let earlier = Vec::from_iter(command.words.iter().take(3).map(String::as_str));
                match (&earlier[..], word.as_str()) {
                    ([] | ["time"] | ["function", _], "{") => {
                        command.words.clear();
                        groups.push((start, None));
                    }
                    ([], "}") => start = groups.pop().map_or(start, |(start, _)| start),
                    ([], keyword) if is_one_of(keyword, KEYWORDS) => {}
                    (["case", _], "in") => {
                        command.words.clear();
                        self.skip_patterns();
                    }
                    _ => self.add_word(&mut command, word),
                }
            }
        }
        self.finish(command, start);
    }

    /// The first character of what comes next, unless the line or a limit is at its end.
    fn next_token(&mut self) -> Option<char> {
        self.state.words += 1;
        self.state.script.is_cut_short |= self.depth > MAX_DEPTH || self.state.words > MAX_WORDS;
        if self.state.script.is_cut_short {
            self.rest = "";
        }
        self.skip_blanks();
        self.rest.chars().next()
    }

    /// Between `[[` and `]]`, these join or compare, and neither end a command nor redirect it.
    fn test_operator(&mut self, command: &Command) -> bool {
        let is_word = |word: Option<&String>, wanted| word.is_some_and(|word| word == wanted);
        let is_open = is_word(command.words.first(), "[[") && !is_word(command.words.last(), "]]");
        is_open
            && ["&&", "||", "|", "(", ")", "< ", "> "]
                .iter()
                .any(|operator| self.eat(operator))
    }

    /// Passes the patterns before a branch of a `case`, or the word that ends it.
    fn skip_patterns(&mut self) {
        while let Some(next) = self.next_token() {
            match next {
                ')' => {
                    self.advance();
                    return;
                }
                '#' => self.skip_comment(),
                '\n' => {
                    self.advance();
                    self.skip_heredocs();
                }
                '(' | '|' | '&' => drop(self.advance()),
                ';' | '<' | '>' => return,
                _ if self.word(None) == "esac" => return,
                _ => {}
            }
        }
    }

    fn skip_comment(&mut self) {
        self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
    }

    fn finish(&mut self, mut command: Command, start: usize) {
        command.substitutions = std::mem::take(&mut self.substitutions);
        if let [keyword, name, _, values @ ..] = command.words.as_slice()
            && keyword == "for"
        {
            return self.assign(name, &values.join(SPLIT), &command.substitutions);
        }
        let previous = self.state.script.commands[start..].last();
        let appends_input = command.program() == "xargs" && command.values("-I").next().is_none();
        if let Some(from) = previous.filter(|_| appends_input) {
            let printed = from.printed();
            let supplied = printed.split_whitespace().take(MAX_SUPPLIED_WORDS);
            command.words.extend(supplied.map(str::to_owned));
        }
        command.unwrap();
        let nested = command.nested_line(previous);
        for (name, value) in &command.assignments {
            self.assign(name, value, &command.substitutions);
        }
        command.last_cd = self.state.last_cd;
        if let Some(line) = nested {
            let first = self.count();
            self.state.read(&line, self.depth + 1);
            for inner in &mut self.state.script.commands[first..] {
                inner.is_remote |= command.program() == "ssh";
            }
            if command.program() != "eval" {
                self.state.last_cd = command.last_cd;
            }
        }
        if !command.is_empty() {
            command.upstream = start..self.count();
            if is_one_of(command.program(), "cd pushd") {
                self.state.last_cd = Some(self.count());
            }
            self.state.script.commands.push(command);
        }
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
            "<<<" => command.input += &target.replace(SPLIT, " "),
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
            "<" | "<&" => command.reads.extend(self.fields(&target)),
            _ if target.parse::<u8>().is_ok() || target == "/dev/null" => {}
            _ => command.writes.extend(self.fields(&target)),
        }
        true
    }

    fn skip_heredocs(&mut self) {
        for closing in std::mem::take(&mut self.heredocs) {
            self.rest = split_heredoc(self.rest, &closing).1;
        }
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
