//! Turns the bytes of a payload into the index that [`Json`](super::Json) walks.

/// The deepest nesting of arrays and objects that is read.
const MAX_DEPTH: usize = 128;
/// The index stops growing here, since it would be larger than a payload of tiny values.
const MAX_NODES: usize = 100_000;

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
    TooDeep { is_whole: bool },
}

/// The byte at `start` tells the type. For an array or object, `end` counts its nodes, itself
/// included. For any other value it is the offset at which the text ends.
#[derive(Clone, Copy)]
pub struct Node {
    pub start: u32,
    pub end: u32,
}

/// Indexes `bytes` from offset `at` on, as far as they are JSON.
pub fn parse(bytes: &mut [u8], at: usize) -> (Vec<Node>, Option<Fault>) {
    let mut parser = Parser {
        bytes,
        at,
        nodes: Vec::with_capacity(128),
        is_too_deep: false,
    };
    let fault = parser.document().err();
    let fault = parser
        .is_too_deep
        .then_some(Fault::TooDeep {
            is_whole: fault.is_none(),
        })
        .or(fault);
    (parser.nodes, fault)
}

struct Parser<'a> {
    bytes: &'a mut [u8],
    at: usize,
    nodes: Vec<Node>,
    is_too_deep: bool,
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
            b'{' | b'[' if depth == MAX_DEPTH => {
                self.is_too_deep = true;
                self.flatten(false)?;
                self.at += 1;
                Ok(())
            }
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

    /// Makes one string of all that is left of an array or object, with a line for each key and
    /// value, so that no text is lost. It starts at the opener or a comma, and stops at the closer.
    fn flatten(&mut self, keyed: bool) -> Result<(), Fault> {
        let start = self.at;
        self.bytes[start] = b'"';
        self.at += 1;
        let (mut end, mut depth) = (self.at, 0);
        if keyed {
            self.push(start, end);
        }
        loop {
            let byte = *self.bytes.get(self.at).ok_or(Fault::CutOff)?;
            match byte {
                b'}' | b']' if depth == 0 => break,
                b'}' | b']' => depth -= 1,
                b'{' | b'[' => depth += 1,
                _ => {}
            }
            self.at += 1;
            if byte == b'"' {
                end = self.unescape_to(end)?;
            } else {
                self.bytes[end] = if matches!(byte, b',' | b':') {
                    b'\n'
                } else {
                    byte
                };
                end += 1;
            }
        }
        self.push(start, end);
        Ok(())
    }

    fn members(&mut self, keyed: bool, depth: usize) -> Result<(), Fault> {
        let closer = if keyed { b'}' } else { b']' };
        let mut is_first = true;
        while self.peek()? != closer {
            if !std::mem::take(&mut is_first) {
                // The payload's own fields say what the event is, so they stay apart.
                let is_payload = keyed && depth == 1;
                if self.nodes.len() > MAX_NODES * if is_payload { 2 } else { 1 }
                    && self.peek()? == b','
                {
                    self.flatten(keyed)?;
                    break;
                }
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
        let start = self.at - 1;
        let end = self.unescape_to(self.at)?;
        self.push(start, end);
        Ok(())
    }

    /// Moves the rest of a string back to `end`, without its escapes, and returns its new end.
    fn unescape_to(&mut self, mut end: usize) -> Result<usize, Fault> {
        loop {
            let run = memchr::memchr2(b'"', b'\\', &self.bytes[self.at..]).ok_or(Fault::CutOff)?;
            if end != self.at {
                self.bytes.copy_within(self.at..self.at + run, end);
            }
            end += run;
            self.at += run;
            if self.bytes[self.at] == b'"' {
                self.at += 1;
                return Ok(end);
            }
            // Some writers escape every character that is not ASCII.
            while self.bytes.get(self.at) == Some(&b'\\') {
                // No character is longer than its escape, so this never overtakes the reading.
                let character = self.escape()?;
                end += character.encode_utf8(&mut self.bytes[end..]).len();
            }
        }
    }

    fn escape(&mut self) -> Result<char, Fault> {
        let letter = *self.bytes.get(self.at + 1).ok_or(Fault::CutOff)?;
        self.at += 2;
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
        let digits: &[u8; 4] = self.bytes.get(at..)?.first_chunk()?;
        let code = digits.iter().fold(0, |code, &digit| {
            code << 4 | i32::from(HEX_DIGITS[usize::from(digit)])
        });
        u32::try_from(code).ok()
    }
}

/// Any other byte is -1, which makes the whole code negative with no branch for each digit.
const HEX_DIGITS: [i8; 256] = {
    let (mut table, mut byte) = ([-1; 256], 0);
    while byte < 128 {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            table[byte] = value as i8;
        }
        byte += 1;
    }
    table
};
