//! JSON, TOML and YAML as one kind of tree, whose nodes know their place in the text.

use std::collections::HashMap;
use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;
use toml::de::{DeTable, DeValue};
use yaml_rust2::parser::{Event, Parser};

const MAX_YAML_DEPTH: usize = 100;
/// Aliases can multiply a document without end.
const MAX_ALIASED_NODES: usize = 100_000;

/// The offset at which a text stops making sense.
pub struct SyntaxError(pub usize);

#[derive(Clone, Default)]
pub struct Node {
    /// Empty for the root, and for an item of a list.
    pub key: String,
    /// From the key to the end of the value.
    pub span: Range<usize>,
    /// An empty list or table for one that has `children`.
    pub value: Value,
    /// JSON lets a key repeat, and parsers differ on which one counts, so all are here.
    pub children: Vec<Node>,
}

impl Node {
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children.iter().rfind(|child| child.key == key)
    }

    /// The string under `key`, or `""`.
    pub fn str(&self, key: &str) -> &str {
        (self.get(key).and_then(|child| child.value.as_str())).unwrap_or_default()
    }

    /// A string, a number or a boolean as text.
    pub fn scalar(&self) -> String {
        (self.value.as_str()).map_or_else(|| self.value.to_string(), str::to_owned)
    }

    /// Each node at the end of these keys, with its parent. A `*` is any key or item.
    pub fn select<'k>(&self, keys: impl Iterator<Item = &'k str>) -> Vec<(&Self, &Self)> {
        keys.fold(vec![(self, self)], |reached, key| {
            let children = (reached.into_iter())
                .flat_map(|(_, node)| node.children.iter().map(move |child| (node, child)));
            (children.filter(|(_, child)| key == "*" || child.key == key)).collect()
        })
    }

    /// Itself and all that is below it.
    pub fn descendants(&self) -> Vec<&Self> {
        let below = self.children.iter().flat_map(Self::descendants);
        [self].into_iter().chain(below).collect()
    }

    pub fn to_json(&self) -> Value {
        let children = self.children.iter();
        match &self.value {
            Value::Array(_) => children.map(Self::to_json).collect(),
            Value::Object(_) => children
                .map(|child| (&*child.key, child.to_json()))
                .collect(),
            scalar => scalar.clone(),
        }
    }

    fn new(key: &str, span: Range<usize>, (value, children): (Value, Vec<Self>)) -> Self {
        Self {
            key: key.to_owned(),
            span,
            value,
            children,
        }
    }
}

fn table(children: impl Iterator<Item = Node>) -> (Value, Vec<Node>) {
    (Value::Object(Default::default()), children.collect())
}

fn list(children: impl Iterator<Item = Node>) -> (Value, Vec<Node>) {
    (Value::Array(Vec::new()), children.collect())
}

pub fn json(text: &str) -> Result<Node, SyntaxError> {
    fn node(key: &str, start: usize, value: ast::Value) -> Node {
        let member = |one: ast::ObjectProp| node(one.name.as_str(), one.start(), one.value);
        let item = |item: ast::Value| node("", item.start(), item);
        let span = start..value.end();
        let content = match value {
            ast::Value::Object(object) => table(object.properties.into_iter().map(member)),
            ast::Value::Array(array) => list(array.elements.into_iter().map(item)),
            scalar => (scalar.into(), Vec::new()),
        };
        Node::new(key, span, content)
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| SyntaxError(error.range().start))?;
    Ok(parsed
        .value
        .map(|root| node("", 0, root))
        .unwrap_or_default())
}

pub fn toml(text: &str) -> Result<Node, SyntaxError> {
    fn content(value: &DeValue) -> (Value, Vec<Node>) {
        match value {
            DeValue::Table(members) => table(members.iter().map(|(key, value)| {
                let span = key.span().start.min(value.span().start)..value.span().end;
                Node::new(key.get_ref(), span, content(value.get_ref()))
            })),
            DeValue::Array(items) => {
                list((items.iter()).map(|item| Node::new("", item.span(), content(item.get_ref()))))
            }
            DeValue::String(string) => (string.as_ref().into(), Vec::new()),
            other => (other.as_bool().into(), Vec::new()),
        }
    }
    let root = DeTable::parse(text);
    let root = root.map_err(|error| SyntaxError(error.span().unwrap_or_default().start))?;
    Ok(Node::new(
        "",
        0..0,
        content(&DeValue::Table(root.into_inner())),
    ))
}

/// Reads the first document. Every scalar is a string, and a node's span is its first line.
pub fn yaml(text: &str) -> Result<Node, SyntaxError> {
    let lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        let end = *end - (line.len() - line.trim_end().len());
        Some(end - line.trim().len()..end)
    });
    let lines: Vec<_> = lines.collect();
    let line = |number: usize| {
        lines
            .get(number.wrapping_sub(1))
            .cloned()
            .unwrap_or_default()
    };
    let mut parser = Parser::new_from_str(text);
    // Each open list or table, with its anchor.
    let mut open: Vec<(Node, usize)> = Vec::new();
    let (mut anchors, mut aliased) = (HashMap::<usize, Node>::new(), 0);
    loop {
        let next = parser.next_token();
        let (event, mark) = next.map_err(|error| SyntaxError(line(error.marker().line()).start))?;
        let span = line(mark.line());
        if open.len() > MAX_YAML_DEPTH || aliased > MAX_ALIASED_NODES {
            return Err(SyntaxError(span.start));
        }
        let node = |content| Node::new("", span, content);
        let (done, anchor) = match event {
            Event::StreamEnd => return Ok(Node::default()),
            Event::SequenceStart(anchor, _) => {
                open.push((node(list([].into_iter())), anchor));
                continue;
            }
            Event::MappingStart(anchor, _) => {
                open.push((node(table([].into_iter())), anchor));
                continue;
            }
            Event::SequenceEnd => open.pop().unwrap_or_default(),
            Event::MappingEnd => {
                let (mapping, anchor) = open.pop().unwrap_or_default();
                (paired(mapping), anchor)
            }
            Event::Scalar(string, _, anchor, _) => (node((string.into(), Vec::new())), anchor),
            Event::Alias(anchor) => {
                let copy = anchors.get(&anchor).cloned().unwrap_or_default();
                aliased += weight(&copy, 0);
                (copy, 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, done.clone());
        }
        match open.last_mut() {
            Some((parent, _)) => parent.children.push(done),
            None => return Ok(done),
        }
    }
}

/// What a copy costs, in nodes. A long string or a deep nest counts for more.
fn weight(node: &Node, depth: usize) -> usize {
    let own = 1 + depth + node.key.len() / 64 + node.value.as_str().map_or(0, str::len) / 64;
    (node.children.iter()).fold(own, |sum, child| sum + weight(child, depth + 1))
}

/// The parser gives a table's keys and values in turns.
fn paired(mut mapping: Node) -> Node {
    let mut turns = std::mem::take(&mut mapping.children).into_iter();
    while let (Some(key), Some(value)) = (turns.next(), turns.next()) {
        let content = (value.value, value.children);
        (mapping.children).push(Node::new(&key.scalar(), key.span, content));
    }
    mapping
}
