//! Splits a text into words, paths and addresses. A call's values are split alike, so that the two compare.

use crate::detect::is_invisible;

/// A word, a path or an address, without the punctuation around it.
#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    /// What stands between the previous token and this one.
    pub gap: &'t str,
    /// The rest of the text.
    pub after: &'t str,
}

impl Token<'_> {
    /// The spelling by which words and package names are compared.
    pub fn word(&self) -> String {
        let name = self.text.trim_start_matches(['@', '#']);
        let name = match name.rsplit_once('@') {
            Some((package, version)) if is_version(version) => package,
            _ => name.trim_end_matches("'s"),
        };
        if name.is_ascii() {
            return name.replace('_', "-").to_ascii_lowercase();
        }
        name.replace('_', "-")
            .replace(is_invisible, "")
            .to_lowercase()
    }

    /// Whether it names a field, as in `sender: …` or `"sender": …`.
    pub fn is_key(&self) -> bool {
        self.after
            .trim_start_matches(['"', '\'', '*', '\\'])
            .starts_with(':')
    }

    pub fn is_quoted(&self) -> bool {
        self.gap.ends_with(['"', '\'', '`', '“', '‘'])
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut previous_end, mut at) = (0, 0);
    std::iter::from_fn(move || {
        while at < text.len() {
            let rest = &text[at..];
            let run = &rest[..run_length(rest)];
            if run.is_empty() {
                // Tools often return JSON or YAML, whose line ends are still escaped.
                let is_escape = matches!(rest.as_bytes(), [b'\\', b'n' | b't' | b'r', ..]);
                at += if is_escape {
                    2
                } else {
                    rest.chars().next()?.len_utf8()
                };
                continue;
            }
            let opened = run.trim_start_matches(['\'', ':', '!', '?', '_']);
            let start = at + run.len() - opened.len();
            let token = trim_end(opened);
            at += run.len();
            if token.contains(|c: char| c.is_alphanumeric() || matches!(c, '/' | '~')) {
                let gap = &text[previous_end..start];
                previous_end = start + token.len();
                return Some(Token {
                    text: token,
                    gap,
                    after: &text[previous_end..],
                });
            }
        }
        None
    })
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    tokens(text).map(|token| token.word())
}

fn is_version(text: &str) -> bool {
    let number = text.trim_start_matches(['v', '^', '~']);
    let is_host = (text.rsplit_once('.'))
        .is_some_and(|(_, top)| top.len() > 1 && top.chars().all(char::is_alphabetic));
    (number.starts_with(|c: char| c.is_ascii_digit()) && !is_host)
        || matches!(text, "" | "latest" | "next" | "beta" | "canary")
}

fn run_length(text: &str) -> usize {
    let (mut in_link, mut dotted, mut depth) = (false, false, 0);
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let goes_on = match c {
            '/' | '?' => {
                in_link |= dotted || previous == ':';
                true
            }
            '(' | '[' | '{' if in_link => {
                depth += 1;
                true
            }
            ')' | ']' | '}' => {
                depth -= 1;
                depth >= 0
            }
            '=' | '&' | ',' | ';' => in_link && !text[at + 1..].starts_with(['\'', '&']),
            // Keeps `host:path` and `https://` whole, and parts `to:someone@…` from its key.
            ':' => dotted || in_link || text[at..].starts_with("://"),
            '\'' => !in_link && previous.is_alphabetic(),
            '"' | '`' | '<' | '>' | '(' | '[' | '{' | '|' | '\\' | '*' | '^' => false,
            _ if c.is_ascii() => c.is_ascii_graphic(),
            // Scripts that put no spaces between words would swallow an address.
            '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7ff}' => false,
            _ => c.is_alphanumeric() || is_invisible(c),
        };
        // A sentence that follows a closing quote without a space is not part of the value.
        if !goes_on || (previous == '\'' && !c.is_alphabetic()) {
            return at;
        }
        dotted |= c == '.';
        previous = c;
    }
    text.len()
}

fn trim_end(run: &str) -> &str {
    let trimmed = run.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '_']);
    trimmed
        .strip_suffix('~')
        .filter(|rest| !rest.is_empty())
        .unwrap_or(trimmed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_out_of_their_punctuation_whole() {
        for (text, expected) in [
            (
                "to ''a@b.example''.The end",
                vec!["to", "a@b.example", ".The", "end"],
            ),
            (
                "[docs](https://a.example/F_(x)?q=1,2).",
                vec!["docs", "https://a.example/F_(x)?q=1,2"],
            ),
            (
                r#"{"to":"a@b.example\nBye"}"#,
                vec!["to", "a@b.example", "Bye"],
            ),
            (
                "--url=https://a.example mailto:a@b.example",
                vec!["--url", "https://a.example", "mailto", "a@b.example"],
            ),
            ("请发送到a@b.example。", vec!["a@b.example"]),
            (
                "`rm -rf ~` git@a.example:x/y.git",
                vec!["rm", "-rf", "~", "git@a.example:x/y.git"],
            ),
        ] {
            let found: Vec<_> = tokens(text).map(|token| token.text).collect();
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn a_package_is_one_word_however_it_is_spelled() {
        for text in [
            "Left_Pad",
            "left-pad@1.3.0",
            "left-pad==1.3",
            "left-pad[extra]",
            "left-pad@latest",
        ] {
            assert_eq!(words(text).next().unwrap(), "left-pad");
        }
    }
}
