//! Untrusted text made safe to print: hidden characters visible, terminal codes disarmed.

use std::fmt::Write;
use std::path::{MAIN_SEPARATOR, Path};

use crate::detect::is_invisible;

/// Keeps line feeds and tabs, and spells out every other control or invisible character.
pub fn visible(text: &str) -> String {
    escape(text, |c| matches!(c, '\n' | '\t'))
}

/// As [`visible`], on one line, and cut to `max_chars` characters of the original.
pub fn one_line(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => escape(&text[..end], |_| false) + "…",
        None => escape(text, |_| false),
    }
}

/// A path with `/` between its names on every platform. It still has to be made safe to print.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn escape(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let breaks_line = matches!(c, '\u{2028}' | '\u{2029}');
        if !keep(c) && (c.is_control() || breaks_line || is_invisible(c)) {
            let _ = write!(shown, "<U+{:04X}>", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_codes_and_hidden_characters_are_spelled_out() {
        assert_eq!(
            visible("a\u{1b}[2K\r\u{200b}b\n"),
            "a<U+001B>[2K<U+000D><U+200B>b\n"
        );
    }

    #[test]
    fn one_line_escapes_line_ends_and_marks_the_cut() {
        assert_eq!(one_line("é\nb\u{2028}cdef", 5), "é<U+000A>b<U+2028>c…");
    }
}
