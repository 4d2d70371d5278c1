//! A JSON reader for payloads, which `serde_json` would copy, or refuse for a lone surrogate.
//!
//! Strings are unescaped where they lie, and each value costs eight bytes of index. A faulty
//! payload keeps all that came before the fault, so the hook can still answer in the right shape.

use std::borrow::Cow;

use serde_json::Value;

/// The deepest nesting of arrays and objects that is read.
const MAX_DEPTH: usize = 128;

/// Why a payload could not be read to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the hook's input is empty")]
    Empty,
    #[error("the hook's input is cut off")]
    CutOff,
    #[error("the hook's input is not valid JSON at byte {0}")]
    Syntax(usize),
    #[error("the hook's input is nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

/// A parsed payload.
pub struct Document {
    bytes: Vec<u8>,
    /// Every value and key, in the order of the text.
    nodes: Vec<Node>,
    pub fault: Option<Fault>,
}

/// The byte at `start` tells the type. For an array or object, `end` counts its nodes, itself
/// included. For any other value it is the offset at which the text ends.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
}

impl Document {
    /// `bytes` must be shorter than 1 GiB. Invalid UTF-8 and lone surrogates become U+FFFD.
    pub fn parse(mut bytes: Vec<u8>) -> Self {
        if let Cow::Owned(text) = encoding_rs::UTF_8.decode(&bytes).0 {
            bytes = text.into_bytes();
        }
        let mut parser = Parser {
            at: if bytes.starts_with("\u{feff}".as_bytes()) {
                3
            } else {
                0
            },
            bytes: &mut bytes,
            nodes: Vec::with_capacity(128),
        };
        let fault = parser.document().err();
        let nodes = parser.nodes;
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

struct Parser<'a> {
    bytes: &'a mut [u8],
    at: usize,
    nodes: Vec<Node>,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<(), Fault> {
        self.peek().map_err(|_| Fault::Empty)?;
        self.value(0)?;
        self.peek().map_or(Ok(()), |_| Err(Fault::Syntax(self.at)))
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<u8, Fault> {
        self.skip(|byte| byte.is_ascii_whitespace());
        self.bytes.get(self.at).copied().ok_or(Fault::CutOff)
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.bytes[self.at..]
            .iter()
            .take_while(|&&byte| wanted(byte))
            .count();
    }

    fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        if self.peek()? != byte {
            return Err(Fault::Syntax(self.at));
        }
        self.at += 1;
        Ok(())
    }

    fn push(&mut self, start: usize, end: usize) {
        self.nodes.push(Node {
            start: start as u32,
            end: end as u32,
        });
    }

    fn value(&mut self, depth: usize) -> Result<(), Fault> {
        match self.peek()? {
            b'"' => self.string(),
            b'{' | b'[' if depth == MAX_DEPTH => Err(Fault::TooDeep),
            opener @ (b'{' | b'[') => {
                let index = self.nodes.len();
                self.push(self.at, 0);
                self.at += 1;
                let result = self.members(opener == b'{', depth + 1);
                self.nodes[index].end = (self.nodes.len() - index) as u32;
                result
            }
            _ => self.scalar(),
        }
    }

    fn members(&mut self, keyed: bool, depth: usize) -> Result<(), Fault> {
        let closer = if keyed { b'}' } else { b']' };
        let mut is_first = true;
        while self.peek()? != closer {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            if keyed {
                self.string()?;
                self.expect(b':')?;
            }
            self.value(depth)?;
        }
        self.expect(closer)
    }

    fn scalar(&mut self) -> Result<(), Fault> {
        let start = self.at;
        let words = ["true", "false", "null"].map(str::as_bytes);
        match words
            .iter()
            .find(|word| self.bytes[start..].starts_with(word))
        {
            Some(word) => self.at += word.len(),
            None if matches!(self.bytes[start], b'-' | b'0'..=b'9') => {
                self.skip(|byte| matches!(byte, b'-' | b'+' | b'.' | b'e' | b'E' | b'0'..=b'9'));
            }
            None => return Err(Fault::Syntax(start)),
        }
        self.push(start, self.at);
        Ok(())
    }

    fn string(&mut self) -> Result<(), Fault> {
        self.expect(b'"')?;
        let (start, mut end) = (self.at - 1, self.at);
        loop {
            let run = memchr::memchr2(b'"', b'\\', &self.bytes[self.at..]).ok_or(Fault::CutOff)?;
            if end != self.at {
                self.bytes.copy_within(self.at..self.at + run, end);
            }
            end += run;
            self.at += run + 1;
            if self.bytes[self.at - 1] == b'"' {
                self.push(start, end);
                return Ok(());
            }
            // No character is longer than its escape, so this never overtakes the reading.
            let character = self.escape()?;
            end += character.encode_utf8(&mut self.bytes[end..]).len();
        }
    }

    fn escape(&mut self) -> Result<char, Fault> {
        let letter = *self.bytes.get(self.at).ok_or(Fault::CutOff)?;
        self.at += 1;
        Ok(match letter {
            b'n' => '\n',
            b'"' | b'\\' | b'/' => char::from(letter),
            b't' => '\t',
            b'r' => '\r',
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'u' => return self.code_point(),
            _ => return Err(Fault::Syntax(self.at - 1)),
        })
    }

    fn code_point(&mut self) -> Result<char, Fault> {
        let mut code = self.code_unit(self.at).ok_or(Fault::Syntax(self.at))?;
        self.at += 4;
        if matches!(code, 0xd800..=0xdbff)
            && self.bytes[self.at..].starts_with(br"\u")
            && let Some(low @ 0xdc00..=0xdfff) = self.code_unit(self.at + 2)
        {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            self.at += 6;
        }
        Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn code_unit(&self, at: usize) -> Option<u32> {
        let mut digits = self.bytes.get(at..at + 4)?.iter();
        digits.try_fold(0, |code, &digit| {
            Some(code << 4 | char::from(digit).to_digit(16)?)
        })
    }
}
