//! Runs shell text on the machine. Every branch is taken, and a loop runs for each known value.

mod expand;
mod parse;
mod plain;
pub mod syntax;
mod words;

pub use expand::Variables;
use parse::Reader;
use syntax::{Command, Node, Redirect};
pub use words::unescape;

use super::filesystem::WriteMode;
use super::machine::{MAX_TEXT_BYTES, Machine, STEP};
use super::{Data, Kind, Target};

/// A loop over more values runs once, for all of them together.
const MAX_ROUNDS: usize = 32;
const STDIN: &str = "/dev/fd/0";
const STDOUT: &str = "/dev/fd/1";

impl Machine<'_> {
    /// Runs shell text, and gives what it prints.
    pub fn shell(&mut self, text: &str, stdin: &str) -> String {
        if text.len() > MAX_TEXT_BYTES || !self.spend(STEP + 8 * text.len()) {
            self.cut_short();
            return String::new();
        }
        // Spaces keep the offsets, where an editor left a byte order mark or carriage returns.
        let text = text
            .replace('\u{feff}', "   ")
            .replace("\\\r\n", " \\\n")
            .replace("\r\n", " \n");
        let reader = Reader {
            text: &text,
            offset: 0,
            depth: 0,
        };
        let tree = plain::parse(&text).unwrap_or_else(|| reader.parse());
        self.run(&tree, stdin)
    }

    /// Runs each function that nothing has called, since a later line may.
    pub fn call_the_rest(&mut self) {
        while let Some(name) = self.variables.uncalled.pop_first() {
            let argument = self.unknown("$1", Data::default());
            self.subshell(|machine| machine.execute(&[name, argument], ""));
        }
    }

    /// Runs text that came out of a word, in a process of its own.
    pub fn inline(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        let was_inline = std::mem::replace(&mut self.is_inline, true);
        let command = self.command.clone();
        let output = self.subshell(work);
        (self.is_inline, self.command) = (was_inline, command);
        output
    }

    pub fn run(&mut self, node: &Node, stdin: &str) -> String {
        self.nested(|machine| machine.node(node, stdin))
    }

    fn node(&mut self, node: &Node, stdin: &str) -> String {
        match node {
            Node::Command(command) => self.simple_command(command, stdin),
            Node::Sequence(nodes) => nodes.iter().map(|node| self.run(node, stdin)).collect(),
            Node::Pipeline(stages) => {
                let mut stream = stdin.to_owned();
                for (index, stage) in stages.iter().enumerate() {
                    // zsh runs the last stage in the shell itself.
                    stream = match index + 1 == stages.len() {
                        true => self.branch(|machine| machine.run(stage, &stream)),
                        false => self.subshell(|machine| machine.run(stage, &stream)),
                    };
                }
                stream
            }
            Node::Subshell(body) => self.subshell(|machine| machine.run(body, stdin)),
            Node::Branch(body) => self.branch(|machine| machine.run(body, stdin)),
            Node::Redirected(body, redirects, span) => {
                self.set_span(span);
                self.redirected(body, redirects, stdin)
            }
            Node::For(name, words, body) => {
                let mut values: Vec<_> = words
                    .iter()
                    .flat_map(|word| self.fields(word, stdin))
                    .collect();
                if values.len() > MAX_ROUNDS || values.is_empty() {
                    values = vec![self.derived(&values.concat())];
                }
                let round = |value: String| {
                    if value.contains('*') {
                        self.list_files(&value);
                    }
                    self.variables.set(name, value);
                    self.run(body, stdin)
                };
                values.into_iter().map(round).collect()
            }
            Node::Function(name, body) => {
                if is_fork_bomb(name, body) {
                    let target = Target::Name(name.clone());
                    self.emit(Kind::Destroy {
                        target,
                        is_broad: true,
                    });
                }
                self.variables.functions.insert(name.clone(), body.clone());
                if self.script.is_none() {
                    self.variables.uncalled.insert(name.clone());
                }
                String::new()
            }
            Node::Test(words) => {
                words.iter().for_each(|word| drop(self.value(word, stdin)));
                String::new()
            }
            Node::Opaque(cause, text, span) => {
                self.set_span(span);
                self.set_command(std::slice::from_ref(text));
                self.opaque(*cause, &format!("{text} {stdin}"));
                if text.trim().contains('\n') {
                    // One fault may have hidden all the lines after it from the grammar.
                    self.planted(std::path::Path::new(""), text, "");
                }
                self.derived(stdin)
            }
        }
    }

    fn simple_command(&mut self, command: &Command, stdin: &str) -> String {
        self.set_span(&command.span);
        self.command.clear();
        let first_effect = self.analysis.effects.len();
        let words: Vec<_> = command
            .words
            .iter()
            .flat_map(|word| self.fields(word, stdin))
            .collect();
        let assign = |machine: &mut Self| {
            for (name, word) in &command.assignments {
                let value = machine.value(word, stdin);
                machine.assign(name, value);
            }
            machine.set_span(&command.span);
            machine.set_command(&words);
            machine.claim_effects(first_effect);
        };
        if words.is_empty()
            || command.assignments.is_empty()
            || matches!(words[0].as_str(), "read" | "eval")
        {
            assign(self);
            return self.execute(&words, stdin);
        }
        self.subshell(|machine| {
            assign(machine);
            machine.execute(&words, stdin)
        })
    }

    /// Gives the current command's words to the effects of expanding them.
    fn claim_effects(&mut self, first: usize) {
        let effects = self.analysis.effects[first..].iter_mut().rev().take(8);
        for effect in effects.filter(|effect| effect.command.is_empty()) {
            effect.command = self.command.clone();
        }
    }

    fn redirected(&mut self, body: &Node, redirects: &[Redirect], stdin: &str) -> String {
        let (span, first_effect) = (self.span.clone(), self.analysis.effects.len());
        let mut input = None;
        let mut outputs = Vec::new();
        self.command.clear();
        for redirect in redirects {
            match redirect {
                Redirect::Text(word) => input = Some(self.value(word, stdin)),
                Redirect::Input { descriptor, from } => {
                    let name = self.file_name(from, stdin);
                    if ![STDIN, STDOUT, "/dev/stdin"].contains(&name.as_str()) {
                        let text = self.read(&name);
                        if *descriptor > 0 {
                            self.variables
                                .pipes
                                .insert(format!("/dev/fd/{descriptor}"), text.clone());
                        }
                        input = Some(text);
                    }
                }
                Redirect::Output {
                    descriptor,
                    to,
                    appends,
                } => {
                    let name = self.file_name(to, stdin);
                    if *descriptor > 2 || body.is_bare_command("exec") {
                        self.variables
                            .descriptors
                            .insert(format!("/dev/fd/{descriptor}"), name.clone());
                    }
                    // `>& /dev/tcp/… 0>&1` makes the connection the input too.
                    if let Some(peer) = self.socket_device(&name).filter(|_| input.is_none()) {
                        input = Some(self.connect(peer));
                    }
                    let mode = if *appends {
                        WriteMode::Append
                    } else {
                        WriteMode::Replace
                    };
                    outputs.push((*descriptor, name, mode));
                }
            }
        }
        let mut output = match (body, input) {
            // `$(<file)`
            (Node::Command(command), Some(input))
                if command.words.is_empty() && command.assignments.is_empty() =>
            {
                input
            }
            (_, input) => self.run(body, input.as_deref().unwrap_or(stdin)),
        };
        self.span = span;
        self.claim_effects(first_effect);
        // Of several files for the output, bash fills the last and zsh all.
        let mut is_taken = false;
        for (descriptor, name, mode) in outputs {
            if name == STDOUT || name == "/dev/stdout" {
                continue;
            }
            is_taken |= descriptor == 1;
            let errors = if descriptor == 2 {
                self.derived("")
            } else {
                String::new()
            };
            self.write(&name, if descriptor == 1 { &output } else { &errors }, mode);
        }
        if is_taken {
            // A program that makes up its output may also write errors.
            let is_computed = self.data(&output).is_computed;
            self.terminal += if is_computed { "…" } else { "" };
            output.clear();
        }
        output
    }

    fn file_name(&mut self, word: &syntax::Word, stdin: &str) -> String {
        let name = self.value(word, stdin);
        self.variables
            .descriptors
            .get(&name)
            .cloned()
            .unwrap_or(name)
    }
}

/// Whether a function does nothing but pipe itself into itself.
fn is_fork_bomb(name: &str, body: &Node) -> bool {
    matches!(body, Node::Pipeline(stages) if stages.iter().all(|stage| stage.is_bare_command(name)))
}
