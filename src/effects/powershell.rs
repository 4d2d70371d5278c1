//! A coarse reading of PowerShell and `cmd`, into the same tree as a POSIX shell's.
//!
//! Cmdlets are programs like any other. A method is a program whose name starts with a dot, and
//! its receiver is piped into it. A backslash in a word is a slash.

use super::Opacity;
use super::machine::{MAX_DEPTH, MAX_TEXT_BYTES, Machine, STEP};
use super::shell::syntax::{Command, Joint, Node, Part, Redirect, Word, group, redirect};

impl Machine<'_> {
    /// Runs PowerShell, and gives what it prints.
    pub fn powershell(&mut self, text: &str, stdin: &str) -> String {
        if text.len() > MAX_TEXT_BYTES || !self.spend(STEP + 8 * text.len()) {
            self.cut_short();
            return String::new();
        }
        let mut reader = Reader {
            text,
            at: 0,
            depth: 0,
        };
        let mut nodes = Vec::new();
        while reader.at < text.len() {
            nodes.push(reader.statements());
        }
        self.run(&Node::Sequence(nodes), stdin)
    }
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
}

fn literal(text: &str) -> Word {
    vec![Part::Quoted(text.to_owned())]
}

impl<'t> Reader<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn take(&mut self, start: &str) -> bool {
        let is_next = self.rest().starts_with(start);
        self.at += if is_next { start.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(|c| !is_wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Reads on to the end of the text, or past the next closing bracket.
    fn statements(&mut self) -> Node {
        if self.depth >= MAX_DEPTH / 2 {
            let (rest, start) = (
                self.rest(),
                std::mem::replace(&mut self.at, self.text.len()),
            );
            return Node::Opaque(Opacity::Limit, rest.to_owned(), start..self.at);
        }
        self.depth += 1;
        let (mut chain, mut joint) = (Vec::new(), Joint::Sequence);
        while !(self.rest().is_empty() || self.take(")") || self.take("}")) {
            if self.take("&&") || self.take("||") {
                joint = Joint::Condition;
            } else if self.take("|") {
                joint = Joint::Pipe;
            } else if self.rest().starts_with("<#") {
                self.at += self
                    .rest()
                    .find("#>")
                    .map_or(self.rest().len(), |end| end + 2);
            } else if self.rest().starts_with('#') {
                self.take_while(|c| c != '\n');
            } else if self
                .take_while(|c| c.is_whitespace() || matches!(c, ';' | ',' | '\u{feff}'))
                .is_empty()
            {
                chain.push((
                    std::mem::replace(&mut joint, Joint::Sequence),
                    self.command(),
                ));
            }
        }
        self.depth -= 1;
        group(chain)
    }

    fn command(&mut self) -> Node {
        let start = self.at;
        let is_invoked = self.take("&") || self.take(". ");
        let is_value = !is_invoked
            && self
                .rest()
                .starts_with(['$', '"', '\'', '(', '[', '{', '@'])
            && !self.take("@echo");
        let (mut words, mut redirects) = (Vec::<Word>::new(), Vec::new());
        loop {
            if self
                .take_while(|c| matches!(c, ' ' | '\t' | '\r' | ','))
                .contains(',')
                && is_value
            {
                words.push(literal(" "));
            }
            let rest = self.rest();
            let arrow = rest
                .strip_prefix(|c: char| c.is_ascii_digit() || c == '*')
                .unwrap_or(rest);
            if self.take("`\n") || self.take("`\r\n") {
                continue;
            } else if rest.is_empty() || rest.starts_with(['\n', ';', '|', ')', '}', '#', '&']) {
                break;
            } else if arrow.starts_with('>') {
                self.at += rest.len() - arrow.len();
                let appends = self.take_while(|c| c == '>').len() > 1;
                self.take_while(|c| c == ' ');
                let descriptor = if rest.starts_with('2') { 2 } else { 1 };
                if !self.take("&1") {
                    redirects.push(Redirect::Output {
                        descriptor,
                        to: self.word(),
                        appends,
                    });
                }
            } else if let (true, [word]) = (
                rest.starts_with('=') && self.depth < MAX_DEPTH / 2,
                &words[..],
            ) {
                // An assignment, or an entry of a hash table.
                self.at += 1;
                let value = self.assigned();
                let span = start..self.at;
                return Node::Command(match &word[..] {
                    [Part::Variable(name)] => Command {
                        assignments: vec![(name.clone(), value)],
                        words: Vec::new(),
                        span,
                    },
                    _ => Command {
                        words: vec![
                            literal("echo"),
                            words
                                .remove(0)
                                .into_iter()
                                .chain(literal("="))
                                .chain(value)
                                .collect(),
                        ],
                        span,
                        ..Command::default()
                    },
                });
            } else {
                words.push(self.word());
            }
        }
        if is_value {
            // An expression prints its value, and `+` joins strings.
            let parts = words
                .drain(..)
                .filter(|word| !matches!(&word[..], [Part::Bare(sign)] if sign == "+"));
            words = vec![literal("echo"), parts.flatten().collect()];
        }
        let is_loop = matches!(words.first().map(|word| &word[..]), Some([Part::Bare(name)]) if ["foreach-object", "foreach", "%"].contains(&name.to_ascii_lowercase().as_str()));
        if is_loop {
            words[0] = literal("echo");
        }
        // `ls env:` and `cat env:NAME` read variables.
        if words.iter().skip(1).any(|word| matches!(word.first(), Some(Part::Bare(text)) if text.to_ascii_lowercase().starts_with("env:"))) {
            words[0] = literal("printenv");
        }
        let mut node = Node::Command(Command {
            assignments: Vec::new(),
            words,
            span: start..self.at,
        });
        if is_loop {
            // The block runs with each piped value in `$_`.
            let read = Command {
                words: vec![literal("read"), literal("_")],
                ..Command::default()
            };
            node = Node::Sequence(vec![Node::Command(read), node]);
        }
        redirects
            .into_iter()
            .for_each(|made| redirect(&mut node, made, self.at));
        node
    }

    /// The pipeline after `=`, as a word.
    fn assigned(&mut self) -> Word {
        let mut stages = Vec::new();
        self.depth += 1;
        while stages.is_empty() || self.take("|") {
            self.take_while(|c| c == ' ');
            stages.push(self.command());
        }
        self.depth -= 1;
        vec![Part::Output(Node::Pipeline(stages), "…".into())]
    }

    fn word(&mut self) -> Word {
        let (start, mut word, mut calls) = (self.at, Word::new(), 0);
        loop {
            let rest = self.rest();
            let member = rest.strip_prefix("::").or(rest
                .strip_prefix('.')
                .filter(|_| !matches!(word.last(), None | Some(Part::Bare(_)))));
            if self.take("@'") || self.take("@\"") {
                let end = format!("\n{}@", &rest[1..2]);
                let length = self.rest().find(&end).unwrap_or(self.rest().len());
                word.push(Part::Quoted(self.rest()[..length].to_owned()));
                self.at += length;
                self.take(&end);
            } else if self.take("'") {
                word.push(Part::Quoted(
                    self.take_while(|c| c != '\'').replace('\\', "/"),
                ));
                self.take("'");
            } else if self.take("\"") {
                self.string(&mut word);
            } else if ["$(", "@(", "@{", "(", "{"]
                .iter()
                .any(|open| self.take(open))
            {
                word.push(self.group(start));
            } else if let Some(part) = self.variable() {
                word.push(part);
            } else if rest.starts_with('[') && word.is_empty() {
                self.take_while(|c| c != ']' && c != '\n');
                self.take("]");
                word.push(Part::Quoted(String::new()));
            } else if let Some(member) = member.filter(|_| calls < 8) {
                self.at += rest.len() - member.len();
                let name = self.take_while(char::is_alphanumeric).to_ascii_lowercase();
                if self.rest().starts_with('(') {
                    calls += 1;
                    word = self.method(&name, word, start);
                }
            } else {
                let text = self.take_while(|c| {
                    !c.is_whitespace()
                        && !";|&(){}'\"$,>".contains(c)
                        && (c != '=' || rest.contains("://") && rest.starts_with("http"))
                });
                match text {
                    "" if self.at > start
                        && (!rest.starts_with('=')
                            || matches!(&word[..], [Part::Variable(_)])
                            || self.depth > 1) =>
                    {
                        return word;
                    }
                    // Always move on, whatever stands here.
                    "" => word.extend(rest.chars().next().map(|c| {
                        self.at += c.len_utf8();
                        Part::Bare(c.into())
                    })),
                    text => word.push(Part::Bare(text.replace(['`', '^'], "").replace('\\', "/"))),
                }
                if self.rest().is_empty() {
                    return word;
                }
            }
        }
    }

    fn group(&mut self, start: usize) -> Part {
        let body = self.statements();
        Part::Output(body, self.text[start..self.at].chars().take(80).collect())
    }

    fn method(&mut self, name: &str, receiver: Word, start: usize) -> Word {
        self.at += 1;
        let arguments = vec![Part::Split(Box::new(self.group(start)))];
        let command = |words| {
            Node::Command(Command {
                assignments: Vec::new(),
                words,
                span: start..self.at,
            })
        };
        // A conversion takes its argument as a filter takes its input.
        let is_conversion =
            name.ends_with("base64string") || matches!(name, "getstring" | "getbytes" | "create");
        let (input, arguments) = if is_conversion {
            (arguments, Word::new())
        } else {
            (receiver, arguments)
        };
        let receiver = command(vec![literal("echo"), literal("-n"), input]);
        let call = command(vec![literal(&format!(".{name}")), arguments]);
        vec![Part::Output(
            Node::Pipeline(vec![receiver, call]),
            "…".into(),
        )]
    }

    fn string(&mut self, word: &mut Word) {
        word.push(Part::Quoted(String::new()));
        while !(self.rest().is_empty() || self.take("\"")) {
            let start = self.at;
            if self.take("$(") {
                word.push(self.group(start));
            } else if let Some(part) = self.variable() {
                word.push(part);
            } else {
                let is_escaped = self.take("`");
                self.at += self.rest().chars().next().map_or(0, char::len_utf8);
                self.take_while(|c| !"\"$`%".contains(c));
                word.push(Part::Quoted(
                    self.text[start + usize::from(is_escaped)..self.at].replace('\\', "/"),
                ));
            }
        }
    }

    /// `$name`, `$env:NAME`, `${name}` or `%NAME%`, in upper case since their case does not count.
    fn variable(&mut self) -> Option<Part> {
        let rest = self.rest();
        let is_name_char = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
        let (open, close) = [("${", "}"), ("$", ""), ("%", "%")]
            .into_iter()
            .find(|(open, _)| rest.starts_with(open))?;
        let inner = &rest[open.len()..];
        let name = &inner[..inner.find(|c| !is_name_char(c)).unwrap_or(inner.len())];
        if name.is_empty()
            || !inner[name.len()..].starts_with(close)
            || (open == "%" && !name.starts_with(char::is_alphabetic))
        {
            return None;
        }
        self.at += open.len() + name.len() + close.len();
        Some(match name.to_ascii_uppercase().trim_start_matches("ENV:") {
            "NULL" => Part::Quoted("/dev/null".into()),
            name => Part::Variable(name.to_owned()),
        })
    }
}
