//! The tree that the machine runs. It keeps only what bears on where data goes.

use std::ops::Range;
use std::rc::Rc;

use crate::effects::Opacity;

#[derive(Debug, PartialEq)]
pub enum Node {
    Command(Command),
    Pipeline(Vec<Node>),
    Sequence(Vec<Node>),
    Subshell(Box<Node>),
    /// It may or may not run.
    Branch(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>, Range<usize>),
    For(String, Vec<Word>, Box<Node>),
    Function(String, Rc<Node>),
    /// Words that are expanded and not printed, as in `[[ … ]]`.
    Test(Vec<Word>),
    /// Text that could not be read.
    Opaque(Opacity, String, Range<usize>),
}

impl Node {
    /// Whether it is the command `name`, with no arguments.
    pub fn is_bare_command(&self, name: &str) -> bool {
        matches!(self, Self::Command(command) if command.words == [[Part::Bare(name.to_owned())]])
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Command {
    pub assignments: Vec<(String, Word)>,
    pub words: Vec<Word>,
    pub span: Range<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Redirect {
    Input {
        descriptor: u8,
        from: Word,
    },
    /// A here-document or a here-string.
    Text(Word),
    Output {
        descriptor: u8,
        to: Word,
        appends: bool,
    },
}

pub type Word = Vec<Part>;

#[derive(Debug, PartialEq)]
pub enum Part {
    /// Unquoted text, in which `~` and braces have a meaning.
    Bare(String),
    Quoted(String),
    /// An expansion whose value is split into words.
    Split(Box<Part>),
    Variable(String),
    /// `${name:-fallback}`.
    Default(String, Word),
    /// `${name:+other}`, which never gives the variable's value.
    Alternative(String, Word),
    /// `${name#prefix}` or `${name%suffix}`: the name, what follows it, and the whole spelling.
    Trimmed(String, String, String),
    /// A value that is worked out from others, as by `${name/old/new}`, with its spelling.
    Derived(Word, String),
    /// `$(…)`, with its spelling.
    Output(Node, String),
    /// `<(…)`.
    InputPipe(Node),
    /// `>(…)`.
    OutputPipe(Rc<Node>),
}

/// How a command is joined to the one before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    Pipe,
    /// `&&` or `||`.
    Condition,
    Sequence,
}

/// Groups a flat run of commands by the shell's precedence.
pub fn group(chain: Vec<(Joint, Node)>) -> Node {
    let mut lists: Vec<Vec<Vec<Node>>> = Vec::new();
    for (joint, node) in chain {
        match (joint, lists.last_mut()) {
            (Joint::Condition, Some(list)) => list.push(vec![node]),
            (Joint::Pipe, Some(list)) => list
                .last_mut()
                .into_iter()
                .zip([node])
                .for_each(|(stages, node)| stages.push(node)),
            _ => lists.push(vec![vec![node]]),
        }
    }
    let lists = lists.into_iter().map(|list| {
        let mut pipelines: Vec<_> = list
            .into_iter()
            .map(|stages| one_or(stages, Node::Pipeline))
            .collect();
        if pipelines.len() > 1 {
            let rest = one_or(pipelines.split_off(1), Node::Sequence);
            pipelines.push(Node::Branch(Box::new(rest)));
        }
        one_or(pipelines, Node::Sequence)
    });
    one_or(lists.collect(), Node::Sequence)
}

fn one_or(nodes: Vec<Node>, many: fn(Vec<Node>) -> Node) -> Node {
    match <[Node; 1]>::try_from(nodes) {
        Ok([node]) => node,
        Err(nodes) => many(nodes),
    }
}

/// Adds a redirection to a command.
pub fn redirect(node: &mut Node, redirect: Redirect, end: usize) {
    if !matches!(node, Node::Redirected(..)) {
        let start = match node {
            Node::Command(command) => command.span.start,
            _ => end,
        };
        let inner = std::mem::replace(node, Node::Sequence(Vec::new()));
        *node = Node::Redirected(Box::new(inner), Vec::new(), start..end);
    }
    if let Node::Redirected(_, redirects, span) = node {
        redirects.push(redirect);
        span.end = span.end.max(end);
    }
}
