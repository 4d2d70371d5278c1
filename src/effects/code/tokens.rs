//! Splits Python, JavaScript, Ruby, Perl or PHP into the tokens that they have in common.

use std::ops::Range;

use crate::effects::shell::unescape;
use crate::effects::values::is_placeholder;

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'t> {
    /// An identifier or a number.
    Name(&'t str),
    Text(String),
    /// A string with expressions in braces, as written.
    Template(&'t str),
    Open(char),
    Close,
    /// The end of a line, with the next one's indentation.
    Newline(usize),
    Sign(&'t str),
}

impl<'t> Token<'t> {
    pub fn name(&self) -> Option<&'t str> {
        match self {
            Self::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

pub fn tokens(text: &str) -> Vec<(Token<'_>, Range<usize>)> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut at = 0;
    // `//` divides in Python, but only JavaScript has these words.
    let has_slash_comments = ["const ", "let ", "var ", "function", "=>", "require("]
        .iter()
        .any(|word| text.contains(word));
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let until = |end: &str| rest.find(end).unwrap_or(rest.len());
        let follows_value = matches!(
            tokens.last(),
            Some((
                Token::Name(_) | Token::Text(_) | Token::Template(_) | Token::Close,
                _
            ))
        );
        let (token, length) = match c {
            '\n' => {
                let indentation = rest[1..].len() - rest[1..].trim_start_matches([' ', '\t']).len();
                (Some(Token::Newline(indentation)), 1 + indentation)
            }
            '\\' if rest.starts_with("\\\n") => (None, 2),
            '#' if !text[..at].ends_with(['.', '$']) => (None, until("\n")),
            '/' if has_slash_comments && rest.starts_with("//") => (None, until("\n")),
            '/' if rest.starts_with("/*") => (None, (until("*/") + 2).min(rest.len())),
            '/' if !follows_value => (Some(Token::Name("")), quoted(rest, "/").1),
            '"' | '\'' | '`' => {
                let is_triple = c != '`'
                    && rest
                        .as_bytes()
                        .get(..3)
                        .is_some_and(|start| start.iter().all(|&byte| byte == c as u8));
                let (body, length) = quoted(rest, &rest[..if is_triple { 3 } else { 1 }]);
                let prefix = match tokens.last() {
                    Some((Token::Name(name), span))
                        if span.end == at
                            && name.len() <= 2
                            && name.chars().all(|c| "rbfuRBFU".contains(c)) =>
                    {
                        name.to_ascii_lowercase()
                    }
                    _ => String::new(),
                };
                tokens.truncate(tokens.len() - usize::from(!prefix.is_empty()));
                let token = match () {
                    () if c == '`' || prefix.contains('f') => Token::Template(body),
                    () if prefix.contains('r') => Token::Text(body.to_owned()),
                    () => Token::Text(unescape(body)),
                };
                (Some(token), length)
            }
            '(' | '[' | '{' => (Some(Token::Open(c)), 1),
            ')' | ']' | '}' => (Some(Token::Close), 1),
            _ if is_placeholder(c) => (Some(Token::Text(c.into())), c.len_utf8()),
            _ if is_name_char(c) => {
                let length = rest.find(|c| !is_name_char(c)).unwrap_or(rest.len());
                // Perl and PHP put `$` before a name. Alone, it runs a command in JavaScript.
                let name = rest[..length]
                    .strip_prefix('$')
                    .filter(|name| !name.is_empty());
                (Some(Token::Name(name.unwrap_or(&rest[..length]))), length)
            }
            _ if c.is_whitespace() => (None, c.len_utf8()),
            _ => {
                let long = [
                    "===", "!==", "==", "!=", "<=", ">=", "=>", "+=", "?.", "::", "->", "||", "&&",
                    "??", ":=",
                ];
                let sign = long
                    .into_iter()
                    .find(|sign| rest.starts_with(sign))
                    .unwrap_or(&rest[..c.len_utf8()]);
                (
                    Some(Token::Sign(if matches!(sign, "?." | "::") {
                        "."
                    } else {
                        sign
                    })),
                    sign.len(),
                )
            }
        };
        tokens.extend(token.map(|token| (token, at..at + length)));
        at += length;
    }
    tokens
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The inside of the string that `text` starts with, and its whole length. A short string also
/// ends with its line, so that one stray quote hides little.
fn quoted<'t>(text: &'t str, quote: &str) -> (&'t str, usize) {
    let is_short = quote.len() == 1 && quote != "`";
    let mut chars = text.char_indices().skip(quote.len());
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '\n' if is_short => return (&text[quote.len()..at], at),
            _ if text[at..].starts_with(quote) => {
                return (&text[quote.len()..at], at + quote.len());
            }
            _ => {}
        }
    }
    (&text[quote.len()..], text.len())
}
