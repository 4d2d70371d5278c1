//! Compiles phrases into tables.

use std::collections::HashMap;

use crate::grammar::{self, Tree, Words};
use crate::needs::{Frequencies, first_words, needs, share_bits};
use crate::op::{Node, Op, Scope, WordSet};
use crate::pattern_set::PatternSet;
use crate::{Result, table};

/// Named phrases with this prefix become constants for `src/detect/context/`.
const CONTEXT_PREFIX: &str = "context_";

#[derive(Default)]
pub struct Program {
    pub word_sets: Vec<Words>,
    pub phrases: Vec<Phrase>,
    ops: Vec<Op>,
    /// For each node that has parts: the words that it can start with, if those are known.
    openers: Vec<Option<WordSet>>,
    children: Vec<Node>,
    compiled: HashMap<String, Node>,
    constants: String,
}

pub struct Phrase {
    rule: usize,
    root: Node,
    scope: Scope,
    example: String,
    /// A match starts with a word of the first set, and holds a word of each other one.
    pub needs: [Words; 3],
}

pub fn compile(set: &PatternSet) -> Result<Program> {
    let mut program = Program::default();
    let frequencies = Frequencies::of(set);
    for (rule, source) in set.rules.iter().enumerate() {
        if source.regex.is_some() {
            return Err(format!("{}: a built-in rule has phrases, not a regex", source.id).into());
        }
        for (text, example) in &source.phrases {
            let (scope, text) = split_scope(text);
            let tree = grammar::parse(text, set)?;
            let needs =
                needs(&tree, &frequencies).ok_or(format!("`{text}` must start with a word"))?;
            let root = program.add(&tree);
            program.phrases.push(Phrase {
                rule,
                root,
                scope,
                needs,
                example: example.clone(),
            });
        }
    }
    program.phrases = share_bits(std::mem::take(&mut program.phrases), &frequencies)?;
    for (name, text) in &set.phrases {
        if name.starts_with(CONTEXT_PREFIX) {
            let root = program.add(&grammar::parse(text, set)?);
            program.constants += &format!("pub const {}: Node = {root};\n", name.to_uppercase());
        }
    }
    Ok(program)
}

fn split_scope(phrase: &str) -> (Scope, &str) {
    let scopes = [
        ("hidden:", Scope::Hidden),
        ("before an order:", Scope::BeforeAnOrder),
        ("from outside:", Scope::FromOutside),
        ("outside programs:", Scope::OutsidePrograms),
        ("outside prompts:", Scope::OutsidePrompts),
    ];
    let scoped = scopes
        .iter()
        .find_map(|(label, scope)| Some((*scope, phrase.strip_prefix(label)?)));
    scoped.unwrap_or((Scope::Anywhere, phrase))
}

impl Program {
    pub fn tables(&self) -> String {
        let phrases: Vec<_> = self
            .phrases
            .iter()
            .map(|p| (p.rule, p.root, p.scope))
            .collect();
        table("OPS", "Op", &self.ops)
            + &table("FIRST_WORDS", "Option<WordSet>", &self.openers)
            + &table("CHILDREN", "Node", &self.children)
            + &table("PHRASES", "(u16, Node, Scope)", &phrases)
            + "#[cfg(test)] "
            + &table(
                "EXAMPLES",
                "&str",
                &Vec::from_iter(self.phrases.iter().map(|p| &p.example)),
            )
            + &self.constants
    }

    fn add(&mut self, tree: &Tree) -> Node {
        let identity = format!("{tree:?}");
        if let Some(&node) = self.compiled.get(&identity) {
            return node;
        }
        let op = match tree {
            Tree::Word(words) => Op::Word(self.word_set(words)),
            Tree::NextIsNot(words) => Op::NextIsNot(self.word_set(words)),
            Tree::PreviousIsNot(words) => Op::PreviousIsNot(self.word_set(words)),
            Tree::Plain(op) => *op,
            Tree::Sequence(steps) => Op::Sequence(self.add_all(steps), steps.len() as u16),
            Tree::Either(options) => Op::Either(self.add_all(options), options.len() as u16),
            Tree::Repeat(inner, times) => Op::Repeat(self.add(inner), *times),
        };
        let node = self.ops.len() as Node;
        let has_parts = matches!(tree, Tree::Sequence(_) | Tree::Either(_));
        let openers = first_words(tree)
            .filter(|(_, can_be_empty)| has_parts && !can_be_empty)
            .map(|(words, _)| self.word_set(&words));
        self.openers.push(openers);
        self.ops.push(op);
        self.compiled.insert(identity, node);
        node
    }

    fn add_all(&mut self, trees: &[Tree]) -> u16 {
        let nodes: Vec<_> = trees.iter().map(|tree| self.add(tree)).collect();
        let start = self.children.len();
        self.children.extend(nodes);
        start as u16
    }

    fn word_set(&mut self, words: &Words) -> WordSet {
        let known = self.word_sets.iter().position(|other| other == words);
        known.unwrap_or_else(|| {
            self.word_sets.push(words.clone());
            self.word_sets.len() - 1
        }) as WordSet
    }
}
