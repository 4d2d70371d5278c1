//! A shortcut through the TOML that rule files are made of: tables, strings and lists of strings.
//!
//! The hook reads its rule files on every call, and the full parser takes several times as long.
//! This one gives up on anything else, and on every fault, so the full parser has the last word.

use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::Value;

use super::load::HEADER;
use crate::detect::rule_file::RuleSource;

/// Each rule with its offset.
pub fn parse(text: &str) -> Option<Vec<(usize, RuleSource)>> {
    let count = |test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let controls = count(|byte| matches!(byte, 0..=8 | 11..=31 | 127));
    if controls > 0 && controls != text.matches("\r\n").count() {
        return None;
    }
    let (mut cursor, mut rules) = (Cursor { rest: text }, Vec::new());
    cursor.skip_blank_lines();
    while !cursor.rest.is_empty() {
        rules.push((text.len() - cursor.rest.len(), cursor.rule()?));
    }
    (!rules.is_empty()).then_some(rules)
}

struct Cursor<'t> {
    rest: &'t str,
}

impl<'t> Cursor<'t> {
    fn rule(&mut self) -> Option<RuleSource> {
        self.eat(HEADER)?;
        self.end_line()?;
        let mut fields = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with('[') {
            let key = self.take_while(|byte| matches!(byte, b'a'..=b'z' | b'_'));
            self.skip_spaces();
            self.eat("=")?;
            self.skip_spaces();
            fields.push((key, self.value()?));
            self.end_line()?;
        }
        let fields = MapDeserializer::<_, serde_json::Error>::new(fields.into_iter());
        RuleSource::deserialize(fields).ok()
    }

    fn value(&mut self) -> Option<Value> {
        if self.eat("[").is_none() {
            return self.string().map(Value::String);
        }
        let mut items = Vec::new();
        self.skip_blank_lines();
        while self.eat("]").is_none() {
            items.push(Value::String(self.string()?));
            self.skip_blank_lines();
            if !self.rest.starts_with(']') {
                self.eat(",")?;
                self.skip_blank_lines();
            }
        }
        Some(Value::Array(items))
    }

    fn string(&mut self) -> Option<String> {
        let mut quotes = ["\"\"\"", "'''", "\"", "'"].into_iter();
        let quote = quotes.find(|quote| self.eat(quote).is_some())?;
        let (mark, is_multiline) = (quote.as_bytes()[0], quote.len() > 1);
        if is_multiline {
            self.eat("\n");
        }
        let mut string = String::new();
        loop {
            string +=
                self.take_while(|byte| byte != mark && !matches!(byte, b'\\' | b'\n' | b'\r'));
            if self.eat(quote).is_some() {
                return Some(string);
            }
            let (c, length) = match self.rest.as_bytes() {
                [b'\\', ..] if mark == b'\'' => ('\\', 1),
                [b'\\', byte @ (b'\\' | b'"'), ..] => (char::from(*byte), 2),
                [b'\\', b'n', ..] => ('\n', 2),
                [byte @ (b'\n' | b'"' | b'\''), ..] if is_multiline => (char::from(*byte), 1),
                _ => return None,
            };
            string.push(c);
            self.rest = &self.rest[length..];
        }
    }

    fn end_line(&mut self) -> Option<()> {
        self.skip_spaces();
        let is_end = self.rest.is_empty() || self.rest.starts_with(['#', '\r', '\n']);
        is_end.then(|| self.skip_blank_lines())
    }

    fn skip_blank_lines(&mut self) {
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with('#') {
            self.take_while(|byte| byte != b'\n');
            self.rest = self.rest.trim_ascii_start();
        }
    }

    fn skip_spaces(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t'));
    }

    fn eat(&mut self, token: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(token)?;
        Some(())
    }

    /// `test` must treat all bytes outside ASCII alike.
    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'t str {
        let end = self.rest.bytes().position(|byte| !test(byte));
        let (taken, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::super::load;

    const FILE: &str = "# Rules\n[[rule]] # one\nid = 'a'\nsummary=\"é \\\"b\\\" \\\\ \\n\"\r\n\
        description = \"\"\"\nc \"d\"\n\"\"\"\n\tseverity = 'low'\nregex = '''\\s'e'\\b'''\n\
        keywords = [\n  'f', # g\n  \"h\",\n]\nmust_match = ['']\nmust_not_match = []\n";

    #[test]
    fn whatever_it_accepts_the_full_parser_reads_alike() {
        let pieces = [
            "",
            "\"",
            "'",
            "\\",
            "\n",
            "\r",
            "\r\n",
            " ",
            "#",
            ",",
            "[",
            "]",
            "=",
            "n",
            "é",
            "\0",
            "\u{c}",
            "\u{7f}",
            "\"\"",
            "''",
            "id = 'z'\n",
            "[[rule]]\n",
        ];
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..10_000 {
            let mut text = FILE.repeat(2);
            for _ in 0..random.usize(1..3) {
                let start = random.usize(..text.len());
                let end = start + random.usize(..2);
                if text.get(start..end).is_some() {
                    text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
                }
            }
            if let Some(rules) = super::parse(&text) {
                let full = load::parse(&text, 0).map(Result::<Vec<_>, _>::from_iter);
                assert_eq!(
                    format!("Ok(Ok({rules:?}))"),
                    format!("{full:?}"),
                    "{text:?}"
                );
                accepted += 1;
            }
        }
        assert!(accepted > 1000, "{accepted}");
    }
}
