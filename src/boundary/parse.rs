//! The strict parser: it accepts what `grammar` writes, in linear time, and nothing around it.

use std::ops::Range;

use memchr::memmem;
use percent_encoding::percent_decode_str;

use super::escape::{escape, insertions, unescape};
use super::grammar::{self, *};
use super::{BodyHash, Provenance};

/// A packet, read back. It says what the text claims; only an audit shows that the claim is true.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parsed {
    /// The quoted bodies, in order.
    pub regions: Vec<Region>,
    /// The name and value of each field of the instructions. A fenced text has none.
    pub instructions: Vec<(&'static str, String)>,
    /// Where the packet lies in the text, without its last line feed.
    pub span: Range<usize>,
    /// The bytes that are grammar or escapes, in order. The rest are bodies, sources and fields.
    pub grammar: Vec<Range<usize>>,
}

/// One quoted body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// The body as it was before the escape. This is untrusted text.
    pub text: String,
    /// The source in the heading. This is untrusted text too.
    pub source: String,
    /// The hash, label and parents in the heading.
    pub provenance: Provenance,
    /// From the heading to the end of the closing line.
    pub span: Range<usize>,
}

/// The first place where a text is not the packet that it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
#[non_exhaustive]
pub struct Mismatch {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there. It quotes nothing of the text but hashes and labels.
    pub reason: String,
}

impl Mismatch {
    pub(crate) fn new(text: &str, offset: usize, reason: impl Into<String>) -> Self {
        Self {
            line: memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1,
            reason: reason.into(),
        }
    }
}

/// Reads a text that is exactly one packet, and checks each body against the hash in its heading.
pub fn parse(text: &str) -> Result<Parsed, Mismatch> {
    let mut parser = Parser::new(text, 0);
    let outcome = parser.packet();
    for Region {
        text: body,
        provenance,
        span,
        ..
    } in &parser.parsed.regions
    {
        if BodyHash::of(body) != provenance.hash {
            let reason = format!("this body does not have the SHA-256 {}", provenance.hash);
            return Err(Mismatch::new(text, span.start, reason));
        }
    }
    let reason = match outcome {
        Ok(()) if parser.rest().is_empty() => return Ok(parser.parsed),
        Ok(()) => "there is text after the end of the packet",
        Err(_) if parser.rest().starts_with("\r\n") => "the line ends were changed to CRLF",
        Err(reason) => reason,
    };
    Err(Mismatch::new(text, parser.at, reason))
}

/// Every well-formed packet inside a text. Hashes are not checked, because an agent's Read changes
/// the line ends of a body.
pub fn find(text: &str) -> impl Iterator<Item = Parsed> {
    memmem::find_iter(text.as_bytes(), BEGIN_BANNER).filter_map(|start| {
        let mut parser = Parser::new(text, start);
        parser.packet().ok().map(|()| parser.parsed)
    })
}

/// The error says what is wrong at the parser's position.
type Step<T = ()> = Result<T, &'static str>;

struct Parser<'t> {
    text: &'t str,
    at: usize,
    parsed: Parsed,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, at: usize) -> Self {
        let parsed = Parsed::default();
        Self { text, at, parsed }
    }

    fn packet(&mut self) -> Step {
        let start = self.at;
        self.line(BEGIN_BANNER, "expected the opening banner")?;
        while self.rest().starts_with(HEADING) {
            let region = self.region()?;
            self.parsed.regions.push(region);
        }
        self.line(END_BANNER, "expected a heading or the closing banner")?;
        self.line(TRUST_STATEMENT, "expected the trust statement")?;
        if self.eat(&format!("\n{BEGIN_INSTRUCTIONS}\n")) {
            self.instructions()?;
        }
        self.parsed.span = start..self.text[..self.at].trim_end().len();
        Ok(())
    }

    fn region(&mut self) -> Step<Region> {
        let start = self.at;
        let (mut provenance, source) = self.heading().ok_or("the heading is malformed")?;
        if let Some(hashes) = self.note(PARENTS) {
            let parents: Result<_, _> = hashes.split(' ').map(str::parse).collect();
            provenance.parents = parents?;
        }
        self.note(FINDINGS);
        let delimiter = self.delimiter().ok_or("expected the body's opening line")?;
        self.line(
            &edge("BEGIN", delimiter),
            "expected the body's opening line",
        )?;

        // The escape keeps the marker out of a body, so the next one must be the closing line.
        let rest = self.rest();
        let marker = memmem::find(rest.as_bytes(), BODY_MARKER.as_bytes());
        let length = marker.and_then(|marker| rest[..marker].rfind('\n'));
        let escaped = &rest[..length.ok_or("this body is never closed")?];
        let text = self.content(escaped)?;
        self.at += 1;
        self.line(&edge("END", delimiter), "expected the body's closing line")?;
        Ok(Region {
            text,
            source,
            provenance,
            span: start..self.at,
        })
    }

    fn heading(&mut self) -> Option<(Provenance, String)> {
        let (line, _) = self.rest().split_once('\n')?;
        let fields = line.strip_prefix(HEADING)?.strip_prefix("label=")?;
        let (label, fields) = fields.split_once(" sha256=")?;
        let (hash, written) = fields.split_once(" source=")?;
        let source = unescape(&percent_decode_str(written).decode_utf8().ok()?);
        let provenance = Provenance {
            hash: hash.parse().ok()?,
            label: label.parse().ok()?,
            parents: Vec::new(),
        };
        (grammar::source(&source) == written).then(|| {
            self.skip_grammar(line.len() - written.len());
            self.at += written.len() + 1;
            (provenance, source)
        })
    }

    /// The value of an optional line of printable ASCII under a heading.
    fn note(&mut self, name: &str) -> Option<&'t str> {
        let (value, _) = self.rest().strip_prefix(name)?.split_once('\n')?;
        let is_plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        is_plain.then(|| {
            self.skip_grammar(name.len() + value.len() + 1);
            value
        })
    }

    fn delimiter(&self) -> Option<&'t str> {
        let (line, _) = self.rest().split_once('\n')?;
        let digits = line.split_once(BODY_MARKER)?.1.strip_suffix(">>>")?;
        let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        (is_hex && digits.len() == 2 * DELIMITER_BYTES).then_some(digits)
    }

    fn instructions(&mut self) -> Step {
        if !self.field(OBJECTIVE)? {
            return Err("expected the objective");
        }
        self.field(ACCEPTANCE)?;
        while self.field(SCOPE)? {}
        self.line(END_INSTRUCTIONS, "expected the end of the instructions")
    }

    /// Whether the field was there.
    fn field(&mut self, name: &'static str) -> Step<bool> {
        if !self.eat(&format!("{name}: ")) {
            return Ok(false);
        }
        let rest = self.rest();
        let mut line_ends = rest.match_indices('\n').map(|(at, _)| at);
        let end = line_ends.find(|&at| !rest[at..].starts_with(CONTINUATION));
        let value = self.content(&rest[..end.ok_or("the instructions are cut off")?])?;
        self.at += 1;
        let value = value.replace(CONTINUATION, "\n");
        self.parsed.instructions.push((name, value));
        Ok(true)
    }

    /// Passes over `escaped`, which starts at the parser's position, and undoes its escape.
    fn content(&mut self, escaped: &str) -> Step<String> {
        let text = unescape(escaped);
        if escape(&text) != escaped {
            return Err("the text from here on holds a banner or marker that is not escaped");
        }
        let escapes = insertions(escaped).map(|added| self.at + added.start..self.at + added.end);
        self.parsed.grammar.extend(escapes);
        self.at += escaped.len();
        Ok(text)
    }

    /// The last line feed may be missing, because shells and agents trim it.
    fn line(&mut self, expected: &str, otherwise: &'static str) -> Step {
        let is_there = self.eat(expected) && (self.eat("\n") || self.rest().is_empty());
        is_there.then_some(()).ok_or(otherwise)
    }

    fn eat(&mut self, expected: &str) -> bool {
        let is_there = self.rest().starts_with(expected);
        if is_there {
            self.skip_grammar(expected.len());
        }
        is_there
    }

    fn skip_grammar(&mut self, length: usize) {
        self.parsed.grammar.push(self.at..self.at + length);
        self.at += length;
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }
}
