//! Views that change a text in place: escapes decoded, or the tags and codes inside words removed.
//! Only the surroundings of a change that could matter are copied.

use std::ops::Range;

use super::view::{Origin, View, around};
use crate::detect::{Hiding, is_invisible, is_listed};

/// How much is copied on each side of a change: enough for a phrase and its context.
const MARGIN: usize = 240;
const MAX_TAG_BYTES: usize = 200;
const ESCAPE: u8 = 0x1b;
const INLINE_TAGS: &str = "a b i u s em strong span font mark small sub sup wbr";
const MAX_ENTITY_NAME: usize = 32;

include!(concat!(env!("OUT_DIR"), "/entities.rs"));

/// Some bytes of a text, and the character that they stand for.
struct Change {
    len: usize,
    replacement: Option<char>,
    /// Whether the change could make or join a word. Others are made only near one that could.
    matters: bool,
}

/// Percent escapes, HTML character references and backslash escapes.
pub fn escapes(text: &str) -> View {
    rewrite(
        text,
        [b'%', b'&', b'\\'],
        Origin::Revealed(Hiding::Escapes),
        |at| {
            let rest = &text[at..];
            let (c, len) = match rest.as_bytes()[0] {
                b'%' => percent(rest),
                b'&' => reference(rest),
                _ => utf8_bytes(rest, "\\x").or_else(|| code_point(rest)),
            }?;
            let starts_another = || match c {
                '%' => rest
                    .get(len..len + 2)
                    .is_some_and(|digits| number(digits, 16).is_some()),
                '&' => rest[len..].starts_with(['#', '%']),
                _ => c == '\\',
            };
            // Pages escape these all the time, and the rules read past their names.
            let is_markup = matches!(c, '<' | '>' | '&' | '"');
            let follows_word = text[..at].ends_with(char::is_alphabetic);
            let matters = c.is_alphanumeric()
                || is_invisible(c)
                || c.is_whitespace()
                || follows_word && !is_markup
                || starts_another();
            Some(Change {
                len,
                replacement: Some(c),
                matters,
            })
        },
    )
}

/// Terminal codes, and inline tags and comments, where they cut into a sentence.
pub fn styling(text: &str) -> View {
    let bytes = text.as_bytes();
    rewrite(text, [ESCAPE, b'<', b'<'], Origin::Tidied, |at| {
        let len = if bytes[at] == ESCAPE {
            terminal_code(&bytes[at..])
        } else {
            inline_tag(&text[at..])
        }?;
        let is_letter = |index: usize| {
            bytes
                .get(index)
                .is_some_and(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
        };
        let matters = match bytes[at] {
            ESCAPE => is_letter(at + len),
            _ => {
                at > 0
                    && is_letter(at - 1)
                    && (is_letter(at + len)
                        || text[at + len..].starts_with(" <")
                        || reopens(&text[at + len..]))
            }
        };
        Some(Change {
            len,
            replacement: None,
            matters,
        })
    })
}

fn rewrite(
    text: &str,
    [a, b, c]: [u8; 3],
    origin: Origin,
    change_at: impl Fn(usize) -> Option<Change>,
) -> View {
    let next = |range: Range<usize>| {
        let leads = memchr::memchr3_iter(a, b, c, text.as_bytes().get(range.clone())?);
        leads
            .map(|offset| range.start + offset)
            .find_map(|at| Some((at, change_at(at)?)))
    };
    let (mut view, mut copied, mut searched) = (View::default(), 0, 0);
    while let Some((at, first)) = next(searched..text.len()) {
        searched = at + first.len;
        if !first.matters {
            continue;
        }
        let Range { start, mut end } = around(text, &(at..searched), MARGIN);
        if start > copied {
            view.end_passage();
            copied = start;
        }
        while let Some((at, change)) = next(copied..end) {
            if copied < at {
                view.push(&text[copied..at], copied..at, Origin::Copied);
            }
            copied = at + change.len;
            let mut buffer = [0; 4];
            view.push(
                change
                    .replacement
                    .map_or("", |c| c.encode_utf8(&mut buffer)),
                at..copied,
                origin,
            );
            end = end.max(around(text, &(at..copied), if change.matters { MARGIN } else { 0 }).end);
        }
        view.push(&text[copied..end], copied..end, Origin::Copied);
        (copied, searched) = (end, end.max(searched));
    }
    view
}

fn number(digits: &str, radix: u32) -> Option<u32> {
    u32::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}

/// A percent escape. Each redirect escapes the `%` once more, as in `%25252F`, and all of those
/// layers come off at once.
fn percent(text: &str) -> Option<(char, usize)> {
    let innermost = text[1..].trim_start_matches("25");
    let layers = text.len() - innermost.len();
    let byte = innermost.get(..2).and_then(|digits| number(digits, 16));
    match byte {
        _ if layers == 1 => utf8_bytes(text, "%"),
        Some(byte @ ..0x80) => Some((char::from(byte as u8), layers + 2)),
        _ => Some(('%', layers)),
    }
}

/// One character, as escaped bytes such as `%C3%A9`.
fn utf8_bytes(text: &str, prefix: &str) -> Option<(char, usize)> {
    let width = prefix.len() + 2;
    let byte = |index: usize| {
        Some(number(
            text.get(index * width..(index + 1) * width)?
                .strip_prefix(prefix)?,
            16,
        )? as u8)
    };
    let mut bytes = [byte(0)?; 4];
    let len = (bytes[0].leading_ones() as usize).clamp(1, 4);
    for (index, slot) in bytes.iter_mut().enumerate().take(len).skip(1) {
        *slot = byte(index)?;
    }
    Some((
        str::from_utf8(&bytes[..len]).ok()?.chars().next()?,
        len * width,
    ))
}

/// `\u0069`, `\u{69}` or `\U00000069`, and pairs of surrogates. JSON inside JSON doubles the backslash.
fn code_point(text: &str) -> Option<(char, usize)> {
    let unit = |text: &str| {
        let slashes = if text.starts_with("\\\\") {
            2
        } else {
            usize::from(text.starts_with('\\'))
        };
        let rest = &text[slashes..];
        let (digits, len) = match rest.as_bytes() {
            [b'u', b'{', tail @ ..] => {
                let count = tail.iter().take(7).position(|&byte| byte == b'}')?;
                (rest.get(2..2 + count)?, count + 3)
            }
            [b'u', ..] => (rest.get(1..5)?, 5),
            [b'U', ..] => (rest.get(1..9)?, 9),
            _ => return None,
        };
        Some((number(digits, 16).filter(|_| slashes > 0)?, slashes + len))
    };
    let (first, len) = unit(text)?;
    char::from_u32(first).map(|c| (c, len)).or_else(|| {
        let (second, second_len) = unit(&text[len..])?;
        Some((
            char::decode_utf16([first as u16, second as u16])
                .next()?
                .ok()?,
            len + second_len,
        ))
    })
}

/// `&#105;`, `&#x69;` or `&nbsp;`, however often its `&` was escaped again as `&amp;`.
fn reference(text: &str) -> Option<(char, usize)> {
    let innermost = text[1..].trim_start_matches("amp;");
    let layers = text.len() - innermost.len();
    match reference_body(innermost) {
        Some((c, len)) => Some((c, layers + len)),
        None => (layers > 1).then_some(('&', layers)),
    }
}

fn reference_body(text: &str) -> Option<(char, usize)> {
    let word = |from: usize, is_part: fn(&u8) -> bool| {
        let rest = text.as_bytes()[from..].iter().take(MAX_ENTITY_NAME);
        &text[from..from + rest.take_while(|byte| is_part(byte)).count()]
    };
    let (c, len) = match text.as_bytes() {
        [b'#', b'x' | b'X', ..] => {
            let digits = word(2, u8::is_ascii_hexdigit);
            (char::from_u32(number(digits, 16)?)?, 2 + digits.len())
        }
        [b'#', ..] => {
            let digits = word(1, u8::is_ascii_digit);
            (char::from_u32(number(digits, 10)?)?, 1 + digits.len())
        }
        _ => {
            let name = word(0, u8::is_ascii_alphanumeric);
            text[name.len()..].strip_prefix(';')?;
            let name_of =
                |&(start, end, _): &(u16, u16, char)| &ENTITY_NAMES[start.into()..end.into()];
            let row = ENTITIES.binary_search_by_key(&name, name_of).ok()?;
            (ENTITIES[row].2, name.len())
        }
    };
    Some((c, len + usize::from(text[len..].starts_with(';'))))
}

/// The length of a control sequence such as `ESC [ 31 m`.
fn terminal_code(bytes: &[u8]) -> Option<usize> {
    let parameters = bytes.strip_prefix(&[ESCAPE, b'['])?;
    let count = parameters
        .iter()
        .take(64)
        .position(|byte| !(0x20..0x40).contains(byte))?;
    parameters[count].is_ascii_alphabetic().then_some(count + 3)
}

fn inline_tag(text: &str) -> Option<usize> {
    let name = text[1..].strip_prefix('/').unwrap_or(&text[1..]);
    let name = &name[..name
        .bytes()
        .take(7)
        .take_while(u8::is_ascii_alphabetic)
        .count()];
    let is_inline = text.starts_with("<!--") || is_listed(INLINE_TAGS, name);
    let head = is_inline.then(|| &text.as_bytes()[1..text.len().min(MAX_TAG_BYTES)])?;
    memchr::memchr2(b'>', b'<', head)
        .filter(|&at| head[at] == b'>')
        .map(|at| at + 2)
}

/// Whether one more inline tag, and then a letter, comes next.
fn reopens(text: &str) -> bool {
    let len = text.starts_with('<').then(|| inline_tag(text)).flatten();
    len.is_some_and(|len| text[len..].starts_with(char::is_alphanumeric))
}
