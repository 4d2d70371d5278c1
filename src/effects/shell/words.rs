//! Reads the quotes and expansions in a word.

use std::rc::Rc;

use tree_sitter::Node as Syntax;

use super::parse::{Reader, children};
use super::syntax::{Node, Part, Word};
use crate::effects::Opacity;
use crate::effects::machine::MAX_DEPTH;

impl Reader<'_> {
    pub fn word(self, node: Syntax) -> Word {
        let source = self.source(node);
        let this = self.deeper();
        if this.depth >= MAX_DEPTH {
            return vec![Part::Output(self.too_deep(node), "…".into())];
        }
        let inner = |start: usize| {
            source
                .get(start..source.len().saturating_sub(1))
                .unwrap_or_default()
        };
        let all = || {
            children(node)
                .into_iter()
                .flat_map(|child| this.word(child))
        };
        match node.kind() {
            "raw_string" => vec![Part::Quoted(inner(1).to_owned())],
            "ansi_c_string" => vec![Part::Quoted(unescape(inner(2)))],
            "string" => this.string(node),
            "translated_string" => all().skip(1).collect(),
            "``" => Word::new(),
            "simple_expansion" | "expansion" | "command_substitution" => {
                vec![Part::Split(Box::new(this.expansion(node)))]
            }
            "process_substitution" => match this.statements(children(node)) {
                body if source.starts_with('>') => vec![Part::OutputPipe(Rc::new(body))],
                body => vec![Part::InputPipe(body)],
            },
            "arithmetic_expansion" | "brace_expression" => {
                // Bash miscounts the brackets of a `case` here, and then runs the whole as a command.
                let doubt = source
                    .contains("esac")
                    .then(|| Node::Opaque(Opacity::Syntax, source.to_owned(), self.span(node)));
                let parts = all().chain(doubt.map(|node| Part::Output(node, String::new())));
                vec![Part::Derived(parts.collect(), source.to_owned())]
            }
            // The elements of an array are kept in one value, with NUL between them.
            "array" => {
                let elements = children(node)
                    .into_iter()
                    .filter(|child| child.is_named() && child.kind() != "comment");
                let parts = elements.flat_map(|child| {
                    [Part::Quoted("\0".into())]
                        .into_iter()
                        .chain(this.word(child))
                });
                parts.skip(1).collect()
            }
            "redirected_statement" => {
                vec![Part::Output(this.statements(vec![node]), source.to_owned())]
            }
            _ if node.child_count() > 0 => all().collect(),
            "regex" | "extglob_pattern" => this.interpolate(source, node.start_byte()),
            _ => bare(source.trim_start_matches('\n')),
        }
    }

    fn string(self, node: Syntax) -> Word {
        let mut word = Word::new();
        let opening = self.source(node).find('"').unwrap_or(0);
        let mut at = node.start_byte() + opening + 1;
        let text =
            |range| Part::Quoted(unquote(self.text.get(range).unwrap_or_default(), "$`\"\\"));
        for child in children(node) {
            if child.is_named() && child.kind() != "string_content" {
                // The grammar counts the space before an expansion as part of it.
                let start = child.end_byte() - self.source(child).trim_start().len();
                word.push(text(at..start));
                word.push(self.expansion(child));
                at = child.end_byte();
            }
        }
        word.push(text(at..node.end_byte().saturating_sub(1)));
        word
    }

    fn expansion(self, node: Syntax) -> Part {
        let source = self.source(node).trim_start();
        let start = node.end_byte() - source.len();
        match node.kind() {
            "command_substitution" if !source.starts_with('`') => {
                Part::Output(self.statements(children(node)), source.to_owned())
            }
            "arithmetic_expansion" => Part::Derived(self.word(node), source.to_owned()),
            _ => match <[Part; 1]>::try_from(self.interpolate(source, start)) {
                Ok([part]) => part,
                Err(word) => Part::Default(String::new(), word),
            },
        }
    }

    pub fn here_document(self, body: Syntax, is_quoted: bool) -> Word {
        // The grammar leaves out the first line's indentation.
        let before = self.text.get(..body.start_byte()).unwrap_or_default();
        let start = before.rfind('\n').map_or(before.len(), |at| at + 1);
        let text = self.text.get(start..body.end_byte()).unwrap_or_default();
        match is_quoted {
            true => vec![Part::Quoted(text.to_owned())],
            false => self.interpolate(text, start),
        }
    }

    /// Finds the expansions in text for which the grammar gives no nodes, or not all of them.
    fn interpolate(self, text: &str, start: usize) -> Word {
        let (mut word, mut at, mut plain) = (Word::new(), 0, 0);
        while let Some(found) = text.get(at..).and_then(|rest| rest.find(['$', '`', '\\'])) {
            at += found;
            let rest = &text[at..];
            let length = match rest.as_bytes() {
                [b'\\', b'$' | b'`' | b'\\', ..] => {
                    at += 2;
                    continue;
                }
                [b'`', ..] => closing(rest, b'`', b'`'),
                [b'$', b'(', ..] => 1 + closing(&rest[1..], b'(', b')'),
                [b'$', b'{', ..] => 1 + closing(&rest[1..], b'{', b'}'),
                [b'$', ..] => 1 + name_length(&rest[1..], false),
                _ => 1,
            };
            if length > 1 {
                word.extend((plain < at).then(|| Part::Quoted(unquote(&text[plain..at], "$`\\"))));
                word.push(self.deeper().expansion_text(&rest[..length], start + at));
                plain = at + length;
            }
            at += length;
        }
        word.extend((plain < text.len()).then(|| Part::Quoted(unquote(&text[plain..], "$`\\"))));
        word
    }

    fn expansion_text(self, text: &str, start: usize) -> Part {
        let inner = |skip: usize| {
            text[skip..]
                .strip_suffix([')', '}', '`'])
                .unwrap_or(&text[skip..])
        };
        let output = |code: &str, skip: usize| {
            // Each level is parsed again, so it counts for more.
            let reader = Reader {
                text: code,
                offset: self.offset + start + skip,
                depth: self.depth + 8,
            };
            Part::Output(reader.parse(), text.to_owned())
        };
        match text.as_bytes() {
            _ if self.depth >= MAX_DEPTH => output(text, 0),
            [b'`', ..] => output(&unquote(inner(1), "$`\\"), 1),
            [b'$', b'(', b'(', ..] if text.ends_with("))") => {
                Part::Derived(self.interpolate(inner(2), start + 2), text.to_owned())
            }
            [b'$', b'(', ..] => output(inner(2), 2),
            [b'$', b'{', ..] => self.parameter(inner(2), text, start + 2),
            _ => Part::Variable(text[1..].to_owned()),
        }
    }

    /// Reads what stands between `${` and `}`.
    fn parameter(self, body: &str, written: &str, start: usize) -> Part {
        let (sign, rest) =
            body.split_at(usize::from(body.len() > 1 && body.starts_with(['#', '!'])));
        let (name, rest) = rest.split_at(name_length(rest, true));
        let rest = rest
            .strip_prefix("[@]")
            .or(rest.strip_prefix("[*]"))
            .unwrap_or(rest);
        let operand = |skip: usize| {
            let text = &rest[skip..];
            let unquoted = text
                .strip_prefix('"')
                .and_then(|text| text.strip_suffix('"'));
            self.interpolate(unquoted.unwrap_or(text), start + body.len() - text.len())
        };
        let colon = usize::from(rest.starts_with(':'));
        let name = name.to_owned();
        // The length of a key, or its first few characters, gives nothing away.
        let is_glimpse = rest
            .strip_prefix(":0:")
            .and_then(|count| count.parse::<u8>().ok())
            .is_some_and(|count| count <= 12);
        match (sign, rest.as_bytes().get(colon)) {
            _ if sign == "#" || is_glimpse => Part::Derived(operand(0), written.to_owned()),
            ("!", _) => Part::Variable(format!("!{name}")),
            (_, None) => Part::Variable(name),
            _ if name == "@"
                && rest
                    .get(1..)
                    .is_some_and(|first| first.parse::<u8>().is_ok()) =>
            {
                Part::Variable(name + rest)
            }
            _ if rest.starts_with(['#', '%'])
                && !rest.contains(['$', '`', '[', '"', '\'', '\\']) =>
            {
                Part::Trimmed(name, rest.to_owned(), written.to_owned())
            }
            (_, Some(b'-' | b'=')) => Part::Default(name, operand(colon + 1)),
            (_, Some(b'?')) => {
                let message = Node::Test(vec![operand(colon + 1)]);
                Part::Default(
                    String::new(),
                    vec![Part::Variable(name), Part::Output(message, String::new())],
                )
            }
            (_, Some(b'+')) => Part::Alternative(name, operand(colon + 1)),
            _ => Part::Derived(
                [Part::Variable(name)]
                    .into_iter()
                    .chain(operand(0))
                    .collect(),
                written.to_owned(),
            ),
        }
    }
}

/// The length of the variable's name with which `text` starts.
fn name_length(text: &str, is_in_braces: bool) -> usize {
    match text.bytes().next() {
        Some(b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
        Some(b'0'..=b'9') if !is_in_braces => 1,
        _ => text
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
            .count(),
    }
}

/// The length of `text` up to the bracket that closes its first one, or else all of it.
fn closing(text: &str, open: u8, close: u8) -> usize {
    let (mut depth, mut quote, mut is_escaped) = (1, None, false);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match (byte, quote) {
            _ if is_escaped => is_escaped = false,
            (b'\\', None | Some(b'"')) => is_escaped = true,
            (_, Some(opened)) => quote = quote.filter(|_| byte != opened),
            (b'\'' | b'"', None) if open == b'(' => quote = Some(byte),
            _ if byte == close && depth == 1 => return at + 1,
            _ if byte == close => depth -= 1,
            _ if byte == open => depth += 1,
            _ => {}
        }
    }
    text.len()
}

fn bare(text: &str) -> Word {
    match text.contains('\\') {
        true => vec![Part::Quoted(unquote(text, ""))],
        false => vec![Part::Bare(text.to_owned())],
    }
}

/// Drops the backslash before each of `special`, or before anything if that is empty.
pub fn unquote(text: &str, special: &str) -> String {
    let (mut plain, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next() {
        match (c, chars.clone().next()) {
            ('\\', Some('\n')) => drop(chars.next()),
            ('\\', Some(next)) if special.is_empty() || special.contains(next) => {
                plain.extend(chars.next())
            }
            _ => plain.push(c),
        }
    }
    plain
}

/// Reads C's escapes, as `$'…'`, `printf` and most languages do.
pub fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        plain += before;
        let (skip, radix, most) = match after.bytes().next() {
            Some(b'x') => (1, 16, 2),
            Some(b'u') => (1, 16, 4),
            Some(b'U') => (1, 16, 8),
            _ => (0, 8, 3),
        };
        let digits = after[skip..]
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        let code = u32::from_str_radix(&after[skip..skip + digits], radix).ok();
        let (c, length) = match (
            code.filter(|&code| code < 0x10_0000)
                .and_then(char::from_u32),
            after.chars().next(),
        ) {
            (Some(c), _) => (c, skip + digits),
            (_, Some('n')) => ('\n', 1),
            (_, Some('t')) => ('\t', 1),
            (_, Some('r')) => ('\r', 1),
            (_, Some(c @ ('\\' | '\'' | '"' | '`'))) => (c, 1),
            _ => ('\\', 0),
        };
        plain.push(c);
        rest = &after[length..];
    }
    plain + rest
}
