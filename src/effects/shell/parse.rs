//! Turns the concrete tree of `tree-sitter-bash` into the tree that the machine runs.
//!
//! The grammar hangs a redirection on a whole list, and the rest of a line on its here-document.
//! So each run of commands is first laid out flat, and then grouped as bash groups it.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use tree_sitter::{Node as Syntax, ParseOptions, ParseState, Parser};

use super::syntax::{Command, Joint, Node, Part, Redirect, Word, group, redirect};
use crate::effects::Opacity;
use crate::effects::machine::MAX_DEPTH;

/// The parser may read each byte this often. Its recovery from errors is otherwise quadratic.
const MAX_READS: usize = 48;
const CHUNK_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct Reader<'t> {
    pub text: &'t str,
    /// Where `text` starts in the text that spans refer to.
    pub offset: usize,
    pub depth: usize,
}

type Chain = Vec<(Joint, Node)>;

pub fn children(node: Syntax<'_>) -> Vec<Syntax<'_>> {
    node.children(&mut node.walk()).collect()
}

impl<'t> Reader<'t> {
    pub fn parse(self) -> Node {
        let whole = |cause| {
            Node::Opaque(
                cause,
                self.text.to_owned(),
                self.offset..self.offset + self.text.len(),
            )
        };

        let Some(tree) = (self.depth < MAX_DEPTH).then(|| tree(self.text)).flatten() else {
            return whole(Opacity::Limit);
        };
        let node = self.statements(children(tree.root_node()));
        match tree.root_node().has_error() {
            true => Node::Sequence(vec![node, whole(Opacity::Syntax)]),
            false => node,
        }
    }

    pub fn source(self, node: Syntax) -> &'t str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn span(self, node: Syntax) -> Range<usize> {
        self.offset + node.start_byte()..self.offset + node.end_byte().min(self.text.len())
    }

    pub fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    pub fn too_deep(self, node: Syntax) -> Node {
        Node::Opaque(
            Opacity::Limit,
            self.source(node).to_owned(),
            self.span(node),
        )
    }

    pub fn statements(self, mut pending: Vec<Syntax>) -> Node {
        let (mut chain, mut joint) = (Chain::new(), Joint::Sequence);
        pending.reverse();
        while let Some(node) = pending.pop() {
            match node.kind() {
                "|" | "|&" => joint = Joint::Pipe,
                "&&" | "||" => joint = Joint::Condition,
                "list"
                | "pipeline"
                | "redirected_statement"
                | "negated_command"
                | "do_group"
                | "ERROR" => {
                    pending.extend(children(node).into_iter().rev());
                }
                "file_redirect" | "herestring_redirect" | "heredoc_redirect" => {
                    let gap = chain
                        .last()
                        .and_then(|(_, last)| end_of(last))
                        .and_then(|end| self.text.get(end - self.offset..node.start_byte()));
                    if chain.is_empty()
                        || joint != Joint::Sequence
                        || gap.is_some_and(|gap| {
                            gap.contains(';') || gap.replace("\\\n", "").contains('\n')
                        })
                    {
                        let command = Command {
                            span: self.span(node),
                            ..Command::default()
                        };
                        chain.push((joint, Node::Command(command)));
                        joint = Joint::Sequence;
                    }
                    let rest = self.redirection(node, &mut chain);
                    pending.extend(rest.into_iter().rev());
                }
                "comment" => {}
                _ if !node.is_named() => {}
                "command"
                | "declaration_command"
                | "unset_command"
                | "variable_assignments"
                | "variable_assignment" => {
                    let rest = self.command(node, joint, &mut chain);
                    pending.extend(rest.into_iter().rev());
                    joint = Joint::Sequence;
                }
                _ => {
                    chain.push((joint, self.deeper().compound(node)));
                    joint = Joint::Sequence;
                }
            }
        }
        group(chain)
    }

    fn compound(self, node: Syntax) -> Node {
        if self.depth >= MAX_DEPTH {
            return self.too_deep(node);
        }
        let body = || self.statements(children(node));
        let field = |name| node.child_by_field_name(name);
        let name = |name| field(name).map_or("", |node| self.source(node)).to_owned();
        match node.kind() {
            "subshell" => Node::Subshell(Box::new(body())),
            "compound_statement" if self.source(node).starts_with('{') => body(),
            "if_statement"
            | "elif_clause"
            | "else_clause"
            | "while_statement"
            | "case_statement"
            | "case_item"
            | "c_style_for_statement" => Node::Branch(Box::new(body())),
            "for_statement" => {
                let values: Vec<_> = node
                    .children_by_field_name("value", &mut node.walk())
                    .collect();
                let mut values: Vec<_> = values.into_iter().map(|value| self.word(value)).collect();
                if values.is_empty() {
                    values.push(vec![Part::Variable("@".into())]);
                }
                let body = self.statements(field("body").into_iter().collect());
                Node::For(name("variable"), values, Box::new(body))
            }
            "function_definition" => {
                let parts = field("body").into_iter().chain(field("redirect"));
                Node::Function(name("name"), Rc::new(self.statements(parts.collect())))
            }
            _ => Node::Test(vec![self.word(node)]),
        }
    }

    /// Adds a simple command to the chain, and gives the nodes that are left to read.
    fn command<'n>(self, node: Syntax<'n>, joint: Joint, chain: &mut Chain) -> Vec<Syntax<'n>> {
        let parts = match node.kind() {
            "variable_assignment" => vec![node],
            _ => children(node),
        };
        let span = self.span(node);
        chain.push((
            joint,
            Node::Command(Command {
                span: span.start..span.start,
                ..Command::default()
            }),
        ));
        let mut rest = Vec::new();
        for part in parts {
            match part.kind() {
                "file_redirect" | "herestring_redirect" => {
                    rest.extend(self.redirection(part, chain))
                }
                "subshell" | "ERROR" => rest.push(part),
                "comment" => {}
                _ => self.argument(part, chain),
            }
        }
        rest
    }

    /// Adds a word or an assignment to the last command.
    fn argument(self, node: Syntax, chain: &mut Chain) {
        let source = self.source(node);
        if source == "0"
            && self
                .text
                .get(node.end_byte()..)
                .is_some_and(|rest| rest.starts_with(['<', '>']))
        {
            return;
        }
        let mut span = self.span(node);
        span.start += source.len() - source.trim_start_matches('\n').len();
        let end = chain
            .last()
            .and_then(|(_, last)| end_of(last))
            .unwrap_or(span.start);
        let gap = self
            .text
            .get(end - self.offset..span.start - self.offset)
            .unwrap_or(" ");
        let gap = gap.replace("\\\n", "");
        // The grammar sometimes reads on past the end of a line, or ends a word too early.
        if gap.contains('\n')
            || chain
                .last_mut()
                .and_then(|(_, last)| command_of(last))
                .is_none()
        {
            let command = Command {
                span: span.clone(),
                ..Command::default()
            };
            chain.push((Joint::Sequence, Node::Command(command)));
        }
        let Some(command) = chain.last_mut().and_then(|(_, last)| command_of(last)) else {
            return;
        };
        command.span.end = span.end;
        if node.kind() == "variable_assignment" {
            let (name, value) = self.assignment(node);
            if command.words.is_empty() {
                return command.assignments.push((name, value));
            }
            let word = [Part::Quoted(name + "=")].into_iter().chain(value);
            return command.words.push(word.collect());
        }
        let last = command
            .words
            .last_mut()
            .or(command.assignments.last_mut().map(|(_, value)| value));
        match last {
            Some(last) if gap.is_empty() => last.extend(self.word(node)),
            _ => command.words.push(self.word(node)),
        }
    }

    fn assignment(self, node: Syntax) -> (String, Word) {
        let target = node
            .child_by_field_name("name")
            .map_or("", |name| self.source(name));
        let name = target.split('[').next().unwrap_or(target);
        let value = node.child_by_field_name("value");
        let mut word = Word::new();
        let is_element = name != target || value.is_some_and(|value| value.kind() == "array");
        if name != target || self.source(node)[target.len()..].starts_with('+') {
            word.push(Part::Variable(name.to_owned()));
            word.extend(is_element.then(|| Part::Quoted("\0".into())));
        }
        let parts = value.map(|value| self.word(value)).unwrap_or_default();
        word.extend(parts.into_iter().map(|part| match part {
            Part::Split(inner) => *inner,
            part => part,
        }));
        (name.to_owned(), word)
    }

    /// Redirects the last command, and gives what follows a here-document on its line.
    fn redirection<'n>(self, node: Syntax<'n>, chain: &mut Chain) -> Vec<Syntax<'n>> {
        // The grammar takes the `0` of `0>&1` for an argument.
        let mut descriptor = self
            .text
            .get(..node.start_byte())
            .is_some_and(|before| before.ends_with(" 0"))
            .then_some(0);
        let (mut operator, mut is_quoted) = ("", false);
        let (mut rest, mut has_target) = (Vec::new(), false);
        for part in children(node) {
            let (source, mut end) = (self.source(part), self.span(part).end);
            let made = match part.kind() {
                "file_descriptor" => {
                    descriptor = Some(source.parse().unwrap_or(u8::MAX));
                    continue;
                }
                "heredoc_start" => {
                    (is_quoted, has_target) = (source.contains(['\'', '"', '\\']), true);
                    continue;
                }
                "heredoc_end" | "comment" => continue,
                "heredoc_body" => {
                    end = self.span(node).end;
                    Redirect::Text(self.here_document(part, is_quoted))
                }
                _ if operator.is_empty() => {
                    operator = source;
                    continue;
                }
                "pipeline" | "&&" | "||" | "file_redirect" | "herestring_redirect" | "ERROR" => {
                    rest.push(part);
                    continue;
                }
                _ if !rest.is_empty() => {
                    rest.push(part);
                    continue;
                }
                _ if has_target || operator.ends_with("&-") => {
                    self.argument(part, chain);
                    continue;
                }
                _ if operator == "<<<" => Redirect::Text(self.word(part)),
                _ if operator.starts_with('<') && operator != "<>" => Redirect::Input {
                    descriptor: descriptor.unwrap_or(0),
                    from: descriptor_or_file(operator, self.word(part)),
                },
                _ => Redirect::Output {
                    descriptor: descriptor.unwrap_or(1),
                    to: descriptor_or_file(operator, self.word(part)),
                    appends: matches!(operator, ">>" | "&>>" | "<>"),
                },
            };

            has_target = true;
            if let Some((_, last)) = chain.last_mut() {
                redirect(last, made, end);
            }
        }
        rest
    }
}

/// Spells the `2` of `>&2` as the file that stands for it.
fn descriptor_or_file(operator: &str, word: Word) -> Word {
    match &word[..] {
        [Part::Bare(number)] if operator.ends_with('&') && number.parse::<u8>().is_ok() => {
            vec![Part::Bare(format!("/dev/fd/{number}"))]
        }
        _ => word,
    }
}

fn command_of(node: &mut Node) -> Option<&mut Command> {
    match node {
        Node::Command(command) => Some(command),
        Node::Redirected(inner, ..) => command_of(inner),
        _ => None,
    }
}

fn end_of(node: &Node) -> Option<usize> {
    match node {
        Node::Command(command) => Some(command.span.end),
        Node::Redirected(inner, _, span) => Some(span.end.max(end_of(inner).unwrap_or(0))),
        _ => None,
    }
}

/// The text as the grammar sees it, byte for byte. Words are still read from the original.
fn masked(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for prefix in ["time ", "! ", "coproc "] {
        // It knows these only before a simple command.
        for (at, _) in text.match_indices(prefix) {
            let rest = &text[at + prefix.len()..];
            if ["{ ", "{\n", "if ", "for ", "while ", "until ", "case "]
                .iter()
                .any(|start| rest.starts_with(start))
            {
                bytes[at..at + prefix.len()].fill(b' ');
            }
        }
    }
    for at in 0..bytes.len() {
        let (previous, next) = (at.checked_sub(1).map(|at| bytes[at]), bytes.get(at + 1));
        bytes[at] = match (previous, bytes[at], next) {
            // Its scanner gives whole code points to C's `isdigit`, which reads out of bounds.
            (_, 0 | 0x80.., _) => b'.',
            (Some(b'$'), b'{', _) => b'{',
            // It takes `{a,b}` for the start of a group, and does not know `<>`.
            (_, b'{', Some(next)) if next.is_ascii_alphabetic() || b"/.,~".contains(next) => b'.',
            (_, b'<', Some(b'>')) => b'>',
            (_, byte, _) => byte,
        };
    }
    bytes
}

fn tree(text: &str) -> Option<tree_sitter::Tree> {
    let text = masked(text);
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()?;
    let left = std::cell::Cell::new(MAX_READS * (text.len() / CHUNK_BYTES + 64));
    let mut read = |at: usize, _| {
        left.set(left.get().saturating_sub(1));
        let rest = text
            .get(at..)
            .filter(|_| left.get() > 0)
            .unwrap_or_default();
        &rest[..rest.len().min(CHUNK_BYTES)]
    };
    let mut progress = |_: &ParseState| match left.replace(left.get().saturating_sub(1)) {
        0 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    tree.filter(|_| left.get() > 0)
}
