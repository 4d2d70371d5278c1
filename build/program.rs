//! Compiles phrases into tables, and picks the words that tell when each is worth trying.

use std::collections::{BTreeSet, HashMap};

use crate::grammar::{self, Tree, Words};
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
    let common: BTreeSet<_> = set.list("common").cloned().collect();
    for (rule, source) in set.rules.iter().enumerate() {
        if source.regex.is_some() {
            return Err(format!("{}: a built-in rule has phrases, not a regex", source.id).into());
        }
        for (text, example) in &source.phrases {
            let (scope, text) = split_scope(text);
            let tree = grammar::parse(text, set)?;
            let needs = needs(&tree, &common).ok_or(format!("`{text}` must start with a word"))?;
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

fn needs(tree: &Tree, common: &Words) -> Option<[Words; 3]> {
    let (first, false) = first_words(tree)? else {
        return None;
    };
    let mut others = required(tree, common)
        .into_iter()
        .filter(|words| *words != first);
    let mut next = || others.next().unwrap_or_else(|| first.clone());
    Some([first.clone(), next(), next()])
}

/// The words that can come first, and whether the tree can also match no word at all.
fn first_words(tree: &Tree) -> Option<(Words, bool)> {
    let mut first = Words::new();
    let can_be_empty = match tree {
        Tree::Word(words) => return Some((words.clone(), false)),
        Tree::Plain(Op::AnyWord | Op::Skip(_) | Op::SkipAcross(_)) => return None,
        Tree::Plain(_) | Tree::NextIsNot(_) | Tree::PreviousIsNot(_) => true,
        Tree::Repeat(inner, _) => return Some((first_words(inner)?.0, true)),
        Tree::Sequence(steps) => {
            for step in steps {
                let (words, can_be_empty) = first_words(step)?;
                first.extend(words);
                if !can_be_empty {
                    return Some((first, false));
                }
            }
            true
        }
        Tree::Either(options) => {
            let options = options
                .iter()
                .map(first_words)
                .collect::<Option<Vec<_>>>()?;
            first.extend(options.iter().flat_map(|(words, _)| words.clone()));
            options.iter().any(|(_, can_be_empty)| *can_be_empty)
        }
    };
    Some((first, can_be_empty))
}

/// Sets of which every match holds a word, the rarest first.
fn required(tree: &Tree, common: &Words) -> Vec<Words> {
    let mut sets = match tree {
        Tree::Word(words) => vec![words.clone()],
        Tree::Sequence(steps) => steps
            .iter()
            .flat_map(|step| required(step, common))
            .collect(),
        Tree::Either(options) => {
            let options: Vec<_> = options
                .iter()
                .map(|option| required(option, common))
                .collect();
            let union = |rank: usize| {
                let picks = options
                    .iter()
                    .map(|sets| sets.get(rank).or(sets.first()).cloned());
                Some(
                    picks
                        .collect::<Option<Vec<_>>>()?
                        .into_iter()
                        .flatten()
                        .collect(),
                )
            };
            (0..2).filter_map(union).collect()
        }
        _ => Vec::new(),
    };
    sets.sort_by_cached_key(|words: &Words| {
        let ascii = words.iter().filter(|word| word.is_ascii());
        ascii
            .map(|word| if common.contains(word) { 100 } else { 1 })
            .sum::<usize>()
    });
    sets.dedup();
    sets
}
