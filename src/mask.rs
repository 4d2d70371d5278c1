//! Short excerpts and source names with their secrets masked.
//!
//! A list of key formats would miss the next one. So this masks by position (the value of an
//! assignment, what follows a word such as "password", a URL's credentials and query) and by shape
//! (whatever does not look like a word), and accepts that it masks too much.

use std::ops::Range;

const MASK: &str = "***";
/// Bytes shown on each side of a finding, within its lines.
const CONTEXT: usize = 80;
const MAX_PASSAGE: usize = 320;
const MAX_SOURCE: usize = 512;
/// Bytes read on each side of an excerpt, so that a value which the cut splits is still known.
const MARGIN: usize = 512;

/// A name with one of these in it names a secret.
const SECRET_NAMES: &str =
    "pass pwd secret token key auth bearer credential cookie private dsn mnemonic seed";
/// These contain one of those by accident, and often introduce the very text that was flagged.
const PLAIN_NAMES: [&str; 4] = ["author", "authors", "keywords", "passage"];
/// Options that commonly take a password.
const SECRET_OPTIONS: [char; 6] = ['p', 'P', 'u', 'U', 'a', 'w'];
/// After these, the next word is a secret even with no `=` or `:` between.
const SECRET_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "bearer", "basic"];

const PASSWORD_SYMBOLS: &[u8] = b"!@#$%^&*?~_-+";

/// The passage at `span`, with a little of its lines around it.
pub fn excerpt(text: &str, span: &Range<usize>) -> String {
    let passage_end = floor(text, span.end.min(span.start + MAX_PASSAGE));
    let lines_within = |reach: usize| {
        let start = floor(text, span.start.saturating_sub(reach));
        let end = floor(text, passage_end + reach);
        let before = text[start..span.start].rfind('\n');
        let after = text[passage_end..end].find(['\r', '\n']);
        before.map_or(start, |at| start + at + 1)..after.map_or(end, |at| passage_end + at)
    };
    let (mut shown, read) = (lines_within(CONTEXT), lines_within(CONTEXT + MARGIN));
    // What comes before the passage may be the end of a value whose name is out of reach.
    if read.start > 0 && !text[..read.start].ends_with('\n') {
        shown.start = span.start;
    }
    let shown = shown.start - read.start..shown.end - read.start;
    let passage = span.start - read.start..passage_end - read.start;
    masked(&text[read], shown, passage, Kind::Text)
}

/// A URL, command or query.
pub fn source(name: &str) -> String {
    let read = &name[..floor(name, MAX_SOURCE + MARGIN)];
    masked(read, 0..shorten(name).len(), 0..0, Kind::Command)
}

pub fn shorten(name: &str) -> &str {
    &name[..floor(name, MAX_SOURCE)]
}

fn floor(text: &str, offset: usize) -> usize {
    let mut offsets = (0..=offset.min(text.len())).rev();
    offsets.find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// An unquoted secret may hold spaces, as in a `.env` or YAML file.
    Text,
    /// An unquoted value ends at the next space.
    Command,
}

fn masked(text: &str, shown: Range<usize>, passage: Range<usize>, kind: Kind) -> String {
    let mut is_secret = vec![false; text.len()];
    let names = words(text).chain(foreign_names(text));
    let by_position = names.filter_map(|word| value_after(text, word, &passage, kind));
    let by_shape = words(text).filter(|word| looks_random(&text[word.clone()]));
    let by_case = runs(text, b"_-+/").filter(|run| is_base64(&text[run.clone()]));
    let by_symbols = runs(text, PASSWORD_SYMBOLS).filter(|run| has_symbols(&text[run.clone()]));
    let secrets = (by_position.chain(by_shape)).chain(by_case.chain(by_symbols));
    for secret in secrets.chain(url_secrets(text)) {
        is_secret[secret].fill(true);
    }
    let mut result = String::from(if shown.start > 0 { "…" } else { "" });
    for (at, c) in text[shown.clone()].char_indices() {
        if !is_secret[shown.start + at] {
            result.push(c);
        } else if !result.ends_with(MASK) {
            result += MASK;
        }
    }
    result + if shown.end < text.len() { "…" } else { "" }
}

/// Runs of the characters that names and keys are made of.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    runs(text, b"_-+")
}

/// The last letter before each `=` that follows a name in another script.
fn foreign_names(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('=').filter_map(|(at, _)| {
        let (start, last) = text[..at]
            .trim_end_matches(' ')
            .char_indices()
            .next_back()?;
        (!last.is_ascii()).then(|| start..start + last.len_utf8())
    })
}

fn runs(text: &str, joiners: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || joiners.contains(byte);
    let runs = text.as_bytes().split(move |byte| !is_inside(byte));
    let ranges = runs.scan(0, |start, run| {
        let range = *start..*start + run.len();
        *start = range.end + 1;
        Some(range)
    });
    ranges.filter(|range| !range.is_empty())
}

fn looks_random(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let longest_part = word.split(['_', '-']).map(str::len).max().unwrap_or(0);
    (digits > 0 && word.len() >= 7) || humps(word) >= 3 || longest_part >= 16 || word.len() >= 32
}

/// Slashes cut such a key into pieces that pass for words. A path changes case less often.
fn is_base64(run: &str) -> bool {
    humps(run) >= 3.max(run.len() / 12)
}

/// Symbols cut a password into pieces that are too short to look random.
fn has_symbols(run: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| run.as_bytes().iter().any(kind);
    run.len() >= 7 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic)
}

fn humps(word: &str) -> usize {
    let is_hump = |pair: &&[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    word.as_bytes().windows(2).filter(is_hump).count()
}

/// The value that the word at `name` introduces, if it may be a secret.
fn value_after(
    text: &str,
    name: Range<usize>,
    passage: &Range<usize>,
    kind: Kind,
) -> Option<Range<usize>> {
    if text[..name.start].ends_with("</") {
        return None;
    }
    let word = &text[name.clone()];
    let lower = word.to_ascii_lowercase();
    // As in `{"name": "DB_PASSWORD", "value": …}`.
    let earlier = || words(&text[..name.start]).map(|word| &text[word]);
    let names_secret = is_secret_name(word) || (lower == "value" && earlier().any(is_secret_name));
    let after = &text[name.end..];
    let rest = after.trim_start_matches(['"', '\'', '`', '*', '\\', ']', ' ', '\t']);
    // As in `?=`, and in `define("PASSWORD", "…")`.
    let rest = rest
        .strip_prefix(['?', ':'])
        .filter(|rest| rest.starts_with('='))
        .unwrap_or(rest);
    let is_argument = after.starts_with(['"', '\'']) && rest.starts_with(',');
    let is_plain_assignment = rest.starts_with('=') && !names_secret;
    let (value, kind) = if is_plain_assignment {
        (rest.trim_start_matches(['=', '>']), Kind::Command)
    } else if (is_argument || rest.starts_with(['=', ':', '>'])) && names_secret {
        (rest.trim_start_matches(['=', ':', '>', ',', '*']), kind)
    } else if is_secret_option(word)
        || SECRET_WORDS.contains(&&*lower)
        || (names_secret && (word.contains(['-', '_']) || kind == Kind::Command))
    {
        let rest = text[name.end..].strip_prefix([' ', '\t'])?;
        let rest = rest
            .trim_start_matches(' ')
            .strip_prefix("\\\n")
            .unwrap_or(rest);
        (rest.strip_prefix("is ").unwrap_or(rest), Kind::Command)
    } else if word.starts_with("-p") || word.starts_with("-u") {
        (&text[name.start + 2..], Kind::Command)
    } else {
        return password_after(text, name);
    };
    let value = value.trim_start_matches([' ', '\t', '\\']);
    let start = text.len() - value.len();
    let value = start..start + value_length(value, kind);
    // A flagged sentence in a string or an attribute is the evidence itself.
    let is_flagged = value.start < passage.end && passage.start < value.end;
    let is_evidence = is_plain_assignment && is_flagged && text[value.clone()].contains(' ');
    (!is_evidence).then_some(value)
}

fn is_secret_name(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    !PLAIN_NAMES.contains(&&*lower) && SECRET_NAMES.split(' ').any(|part| lower.contains(part))
}

/// Also the last of a cluster, as in `curl -su`.
fn is_secret_option(word: &str) -> bool {
    match word.strip_prefix('-') {
        Some(long) if long.starts_with('-') => long.ends_with("-user"),
        Some(letters) => {
            letters.ends_with(SECRET_OPTIONS)
                && (letters.len() == 1 || !letters.starts_with(['p', 'u']))
        }
        None => false,
    }
}

/// The middle of `user:password@host`, which needs no scheme in front.
fn password_after(text: &str, user: Range<usize>) -> Option<Range<usize>> {
    let rest = text[user.end..].strip_prefix(':')?;
    let length = rest.split([' ', '\t', '\n', '/', '"']).next()?.rfind('@')?;
    (&text[user.clone()] != "mailto").then(|| user.end + 1..user.end + 1 + length)
}

fn value_length(value: &str, kind: Kind) -> usize {
    let line = value.lines().next().unwrap_or_default();
    let end = match line.chars().next() {
        Some(_) if line.starts_with("\"\"\"") || line.starts_with("'''") => {
            line[3..].find(&line[..3]).map(|at| at + 6)
        }
        Some(quote @ ('"' | '\'' | '`')) => {
            let mut quotes = line.match_indices(quote).skip(1);
            let closing = quotes.find(|(at, _)| !line[..*at].ends_with('\\'));
            closing.map(|(at, _)| at + 1)
        }
        _ if kind == Kind::Text => [" #", "</"].iter().filter_map(|end| line.find(end)).min(),
        _ => line.find(char::is_whitespace),
    };
    end.unwrap_or(line.len())
}

/// The credentials, and the query or fragment, of each URL.
fn url_secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").flat_map(|(at, separator)| {
        let start = at + separator.len();
        let url = text[start..]
            .split(char::is_whitespace)
            .next()
            .unwrap_or("");
        let credentials = url.rfind('@').filter(|&at| !url[..at].ends_with('/'));
        let query = url.find(['?', '#']);
        let credentials = credentials.map(|end| start..start + end);
        let query = query.map(|at| start + at + 1..start + url.len());
        credentials.into_iter().chain(query)
    })
}
