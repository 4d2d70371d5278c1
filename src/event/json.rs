//! A JSON reader for payloads, which `serde_json` would copy, or refuse for a lone surrogate.
//!
//! Strings are unescaped where they lie, and each value costs eight bytes of index. A faulty
//! payload keeps all that came before the fault, so the hook can still answer in the right shape.

use encoding_rs::{Encoding, UTF_8};
use serde_json::Value;

use super::parser::{self, Fault, Node};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// A parsed payload.
pub struct Document {
    bytes: Vec<u8>,
    /// Every value and key, in the order of the text.
    nodes: Vec<Node>,
    pub fault: Option<Fault>,
}

impl Document {
    /// `bytes` must be shorter than 1 GiB. Invalid UTF-8 and lone surrogates become U+FFFD.
    pub fn parse(mut bytes: Vec<u8>) -> Self {
        if Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != UTF_8) {
            bytes = UTF_8.decode(&bytes).0.into_owned().into_bytes();
        } else if simdutf8::basic::from_utf8(&bytes).is_err() {
            bytes = repaired(&bytes).into_bytes();
        }
        let start = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let (nodes, fault) = parser::parse(&mut bytes, start);
        Self {
            bytes,
            nodes,
            fault,
        }
    }

    pub fn root(&self) -> Json<'_> {
        Json {
            bytes: &self.bytes,
            nodes: &self.nodes,
        }
    }
}

/// One U+FFFD stands for a whole run of invalid bytes, which would otherwise triple in size.
fn repaired(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() && !text.ends_with(char::REPLACEMENT_CHARACTER) {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    text
}

/// One value, or the absence of one, so that `get` can be chained.
#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    bytes: &'a [u8],
    /// The value's own node and all those inside it.
    nodes: &'a [Node],
}

impl<'a> Json<'a> {
    /// Of two equal keys the last counts, as in JavaScript.
    pub fn get(self, key: &str) -> Self {
        let found = self.entries().filter(|(name, _)| *name == key).last();
        found.map(|(_, value)| value).unwrap_or_default()
    }

    /// Whether there is a value, and it is not `null`.
    pub fn exists(self) -> bool {
        !matches!(self.first_byte(), None | Some(b'n'))
    }

    pub fn is_missing(self) -> bool {
        self.nodes.is_empty()
    }

    pub fn is_true(self) -> bool {
        self.first_byte() == Some(b't')
    }

    pub fn is_object(self) -> bool {
        self.first_byte() == Some(b'{')
    }

    pub fn is_array(self) -> bool {
        self.first_byte() == Some(b'[')
    }

    pub fn as_str(self) -> Option<&'a str> {
        (self.first_byte()? == b'"').then(|| &self.text()[1..])
    }

    /// The string, or `""` for any other value.
    pub fn str(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    /// A number, as it was written.
    pub fn as_number(self) -> Option<&'a str> {
        matches!(self.first_byte()?, b'-' | b'0'..=b'9').then(|| self.text())
    }

    /// The elements of an array. Any other value has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(b'[')
    }

    /// The keys and values of an object. Any other value has none.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut children = self.children(b'{');
        std::iter::from_fn(move || Some((children.next()?.str(), children.next()?)))
    }

    /// Visits every string and number at any depth, with the nearest key above it.
    pub fn for_each_leaf(self, visit: &mut impl FnMut(&'a str, &'a str)) {
        self.leaves_under("", visit);
    }

    fn leaves_under(self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a str)) {
        if let Some(leaf) = self.as_str().or(self.as_number()) {
            return visit(key, leaf);
        }
        self.items().for_each(|item| item.leaves_under(key, visit));
        self.entries()
            .for_each(|(key, value)| value.leaves_under(key, visit));
    }

    fn first_byte(self) -> Option<u8> {
        Some(self.bytes[self.nodes.first()?.start as usize])
    }

    fn text(self) -> &'a str {
        let Node { start, end } = self.nodes[0];
        let bytes = &self.bytes[start as usize..end as usize];
        debug_assert!(bytes.len() > 1024 || str::from_utf8(bytes).is_ok());
        // SAFETY: the document was valid UTF-8, and a node's text is made of runs that were cut
        // from it at ASCII bytes and of whole characters.
        unsafe { str::from_utf8_unchecked(bytes) }
    }

    fn children(self, opener: u8) -> impl Iterator<Item = Self> {
        let bytes = self.bytes;
        let mut rest = if self.first_byte() == Some(opener) {
            &self.nodes[1..]
        } else {
            &[]
        };
        std::iter::from_fn(move || {
            let first = rest.first()?;
            let is_container = matches!(bytes[first.start as usize], b'{' | b'[');
            let nodes = rest.split_off(..if is_container { first.end as usize } else { 1 })?;
            Some(Self { bytes, nodes })
        })
    }
}

impl From<Json<'_>> for Value {
    fn from(json: Json<'_>) -> Self {
        match json.first_byte() {
            Some(b'{') => json.entries().collect(),
            Some(b'[') => json.items().collect(),
            Some(b'"') => json.str().into(),
            Some(_) => json.text().parse().unwrap_or_default(),
            None => Self::Null,
        }
    }
}
