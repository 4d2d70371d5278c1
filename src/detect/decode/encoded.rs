//! Base64, and bytes written as hexadecimal or binary digits.
//!
//! A run may start anywhere, end in the middle of a group, and hold text between binary data.
//! A library's decoder refuses those, and a model does not.

use std::ops::Range;

use super::view::{Origin, View, readable};
use crate::detect::Hiding;

/// Random bytes seldom make this much text.
const MIN_TEXT_BYTES: usize = 16;
/// A line at least this long may go on after a line end.
const MIN_WRAPPED_LINE: usize = 32;
/// The longest run of `3` that hex has when it is nested to the limit.
const MAX_THREES: usize = 128;
const NOT_A_DIGIT: u8 = 0xff;

static BASE64_VALUES: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut values, mut value) = ([NOT_A_DIGIT; 256], 0);
    while value < 64 {
        values[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    values[b'-' as usize] = 62;
    values[b'_' as usize] = 63;
    values
};

pub fn base64(text: &str) -> View {
    let is_digit = |byte: u8| {
        byte.is_ascii_alphanumeric()
            | (byte == b'+')
            | (byte == b'/')
            | (byte == b'-')
            | (byte == b'_')
    };
    let (mut view, mut digits, mut bytes) = (View::default(), Vec::new(), Vec::new());
    // Encoded text is rich in capitals, where an identifier or a path has few.
    let is_likely = |window: &[u8; 16]| {
        all(window, is_digit) && count(window, |byte| byte.is_ascii_uppercase()) >= 4
    };
    each_run(text.as_bytes(), 8, is_likely, is_digit, |mut run| {
        run.end = unwrap_lines(text.as_bytes(), &run, is_digit, &mut digits);
        digits
            .iter_mut()
            .for_each(|digit| *digit = BASE64_VALUES[usize::from(*digit)]);
        for skipped in 0..4 {
            regroup(&digits[skipped..], 6, &mut bytes);
            if add(&mut view, &bytes, &run, Hiding::Base64) {
                break;
            }
        }
        run.end
    });
    view
}

pub fn digits(text: &str) -> View {
    let is_part = |byte: u8| {
        byte.is_ascii_hexdigit()
            | (byte == b' ')
            | (byte == b',')
            | (byte == b':')
            | (byte == b'x')
            | (byte == b'\n')
            | (byte == b'\r')
    };
    let (mut view, mut bytes) = (View::default(), Vec::new());
    let is_likely = |window: &[u8; 16]| {
        all(window, is_part) && count(window, |byte| byte.is_ascii_hexdigit()) >= 7
    };
    // A byte takes two digits, so even the shortest run holds one of these windows whole.
    each_run(text.as_bytes(), 16, is_likely, is_part, |run| {
        let groups = text[run.clone()]
            .split([' ', ',', ':', '\n', '\r'])
            .map(|group| group.trim_start_matches("0x"));
        let digits: Vec<u8> = groups
            .flat_map(str::chars)
            .filter_map(|c| Some(c.to_digit(16)? as u8))
            .collect();
        let is_binary = digits.iter().filter(|&&digit| digit > 1).count() < 8;
        for skipped in 0..if is_binary { 8 } else { 2 } {
            regroup(
                digits.get(skipped..).unwrap_or_default(),
                if is_binary { 1 } else { 4 },
                &mut bytes,
            );
            if add(&mut view, &bytes, &run, Hiding::Hex) {
                break;
            }
        }
        run.end
    });
    view
}

#[inline]
fn all(window: &[u8; 16], test: impl Fn(u8) -> bool) -> bool {
    window.iter().fold(true, |all, &byte| all & test(byte))
}

#[inline]
fn count(window: &[u8; 16], test: impl Fn(u8) -> bool) -> u8 {
    window.iter().map(|&byte| u8::from(test(byte))).sum()
}

/// Looks at sixteen bytes at each `stride`, and widens each likely window to its whole run.
/// `visit` returns where the search goes on.
#[inline]
fn each_run(
    text: &[u8],
    stride: usize,
    is_likely: impl Fn(&[u8; 16]) -> bool,
    is_part: impl Fn(u8) -> bool,
    mut visit: impl FnMut(Range<usize>) -> usize,
) {
    let (mut at, mut done) = (0, 0);
    while let Some(window) = text.get(at..).and_then(<[u8]>::first_chunk) {
        if !is_likely(window) {
            at += stride;
            continue;
        }
        let start = at
            - text[done..at]
                .iter()
                .rev()
                .take_while(|&&byte| is_part(byte))
                .count();
        let end = at + text[at..].iter().take_while(|&&byte| is_part(byte)).count();
        at = if end - start > MIN_TEXT_BYTES * 4 / 3 {
            visit(start..end)
        } else {
            end
        };
        done = at;
    }
}

/// Collects a run's digits with those of the lines that it wraps onto, and returns where they end.
fn unwrap_lines(
    text: &[u8],
    run: &Range<usize>,
    is_digit: impl Fn(u8) -> bool,
    digits: &mut Vec<u8>,
) -> usize {
    digits.clear();
    let mut line = run.clone();
    loop {
        digits.extend(&text[line.clone()]);
        let rest = &text[line.end..];
        let line_end = [&b"\n"[..], b"\r\n", b"\\n"]
            .into_iter()
            .find(|end| rest.starts_with(end));
        let Some(line_end) = line_end.filter(|_| line.len() >= MIN_WRAPPED_LINE) else {
            return line.end;
        };
        let prefix = rest[line_end.len()..]
            .iter()
            .take(16)
            .take_while(|byte| b" \t#>*".contains(byte))
            .count();
        let start = line.end + line_end.len() + prefix;
        match text[start..]
            .iter()
            .take_while(|&&byte| is_digit(byte))
            .count()
        {
            0 => return line.end,
            len => line = start..start + len,
        }
    }
}

/// Packs digits of `width` bits into bytes.
fn regroup(digits: &[u8], width: u32, bytes: &mut Vec<u8>) {
    bytes.clear();
    for group in digits.chunks(8) {
        let bits = group
            .iter()
            .fold(0u64, |bits, &digit| bits << width | u64::from(digit));
        let bit_count = group.len() * width as usize;
        bytes.extend(&(bits << (64 - bit_count)).to_be_bytes()[..bit_count / 8]);
    }
}

/// The hex of `3` is `33`, so a long run such as `0.3333…` decodes to a shorter run again and again,
/// and would pass for deep nesting. This cuts such runs short.
fn without_long_threes(text: &str) -> String {
    let mut run = 0;
    let is_kept = |&c: &char| {
        run = if c == '3' { run + 1 } else { 0 };
        run <= MAX_THREES
    };
    text.chars().filter(is_kept).collect()
}

/// Adds what is readable, and says whether that was nearly all of it.
fn add(view: &mut View, bytes: &[u8], run: &Range<usize>, hiding: Hiding) -> bool {
    let mut total = 0;
    for (offset, text) in readable(bytes, MIN_TEXT_BYTES) {
        let place = |offset: usize| {
            run.start + (offset as u64 * run.len() as u64 / bytes.len() as u64) as usize
        };
        view.push(
            &without_long_threes(text),
            place(offset)..place(offset + text.len()),
            Origin::Revealed(hiding),
        );
        view.end_passage();
        total += text.len();
    }
    // Hex of text, read from the wrong digit, is often printable too.
    hiding == Hiding::Base64 && total + 2 >= bytes.len()
}
