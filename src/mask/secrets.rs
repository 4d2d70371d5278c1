//! Finds what may be a secret in a short text.
//!
//! A list of key formats would miss the next one. So this goes by position (the value of an
//! assignment, what follows a word such as "password", a URL's credentials and query) and by shape
//! (numbers, recovery phrases, whatever does not look like a word), and accepts that it finds too
//! much.

use std::ops::Range;

/// A name with one of these in it names a secret.
const SECRET_NAMES: &str =
    "pass pwd secret token key auth bearer credential cookie private dsn mnemonic seed phrase";
/// These contain one of those by accident, and often introduce the very text that was flagged.
const PLAIN_NAMES: [&str; 4] = ["author", "authors", "keywords", "passage"];
/// Options that commonly take a password.
const SECRET_OPTIONS: [char; 6] = ['p', 'P', 'u', 'U', 'a', 'w'];
/// After these, the next word is a secret even with no `=` or `:` between.
const SECRET_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "bearer", "basic"];
/// The shortest recovery phrase of a wallet.
const PHRASE_WORDS: usize = 12;
/// Frequent in English, and in no recovery phrase.
const GRAMMAR: &str = "the and for with your from are not them their was but has its";
/// Names that are shaped like a weak password, and tell a reviewer what a command does.
const PROGRAMS: &str = "python2 python3 sqlite3 sha1sum sha256sum sha512sum b64decode b64encode";

const PASSWORD_SYMBOLS: &[u8] = b"!@#$%^&*?~_-+";

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// An unquoted secret may hold spaces, as in a `.env` or YAML file.
    Text,
    /// An unquoted value ends at the next space.
    Command,
}

/// For each byte of `text`, whether it is part of a secret. `passage` is the finding, if any.
pub fn find(text: &str, passage: &Range<usize>, syntax: Syntax) -> Vec<bool> {
    let mut is_secret = vec![false; text.len()];
    let names = words(text).chain(foreign_names(text));
    let values = names.filter_map(|word| value_after(text, word, passage, syntax));
    let random = words(text).filter(|word| looks_random(&text[word.clone()]));
    let with_symbols = runs(text, PASSWORD_SYMBOLS).filter(|run| has_symbols(&text[run.clone()]));
    let is_evidence = |word: &Range<usize>| is_program(&text[word.clone()]) || is_site(text, word);
    let secrets = (values.filter(|value| !is_variable(&text[value.clone()])))
        .chain(random.chain(with_symbols).filter(|word| !is_evidence(word)))
        .chain(runs(text, b"_-+/").filter(|run| is_base64(&text[run.clone()])))
        .chain(numbers(text, syntax))
        .chain(recovery_phrases(text))
        .chain(announced(text))
        .chain(url_secrets(text));
    for secret in secrets {
        is_secret[secret].fill(true);
    }
    is_secret
}

/// As `$TOKEN` or `"Bearer ${API_KEY}"`, which name a secret and do not hold it.
fn is_variable(value: &str) -> bool {
    let mut words = value
        .split(' ')
        .filter(|word| !["", "Bearer"].contains(word));
    let word = words
        .next()
        .unwrap_or_default()
        .trim_end_matches(['"', '\'']);
    let name = word.trim_start_matches('"').strip_prefix('$');
    let is_name = |c: char| c.is_ascii_uppercase() || "_{}".contains(c);
    name.is_some_and(|name| name.len() > 2 && name.chars().all(is_name))
}

fn is_program(word: &str) -> bool {
    PROGRAMS.split(' ').any(|program| program == word)
}

/// One of the last two labels of a URL's host. An earlier one may be a tunnel's token.
fn is_site(text: &str, word: &Range<usize>) -> bool {
    let is_in_host = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '.';
    let rest = text[word.end..].split(|c| !is_in_host(c)).next();
    let rest = rest.unwrap_or_default().trim_end_matches('.');
    text[..word.start]
        .trim_end_matches(is_in_host)
        .ends_with("://")
        && rest.matches('.').count() == 1
}

/// PINs, and card numbers in their groups. In a command, a short number names an issue or a line.
fn numbers(text: &str, syntax: Syntax) -> impl Iterator<Item = Range<usize>> {
    let min_digits = if syntax == Syntax::Text { 3 } else { 9 };
    let is_inside = |byte: &u8| byte.is_ascii_digit() || b" -.".contains(byte);
    ranges(text, is_inside).filter_map(move |run| {
        let first = text[run.clone()].find(|c: char| c.is_ascii_digit())?;
        let number = text[run.start + first..run.end].trim_end_matches([' ', '-', '.']);
        let is_address = number.parse::<std::net::Ipv4Addr>().is_ok();
        let digits = number.bytes().filter(u8::is_ascii_digit).count();
        let start = run.start + first;
        (digits >= min_digits && !is_address).then(|| start..start + number.len())
    })
}

/// Twelve or more short words in a row with no grammar among them, numbered or not.
fn recovery_phrases(text: &str) -> Vec<Range<usize>> {
    let words: Vec<_> = ranges(text, u8::is_ascii_alphabetic).collect();
    let fits = |word: &Range<usize>| {
        let word = &text[word.clone()];
        (3..=8).contains(&word.len())
            && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            && !GRAMMAR.split(' ').any(|common| common == word)
    };
    let runs = words.split(|word| !fits(word));
    let phrases = runs.filter(|run| run.len() >= PHRASE_WORDS);
    phrases
        .map(|run| run[0].start..run[run.len() - 1].end)
        .collect()
}

/// What a sentence announces as a password: after its "is", or alone on the next line.
fn announced(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_password = |word: &Range<usize>| {
        let word = text[word.clone()].to_ascii_lowercase();
        word != "passage" && (word.contains("pass") || word == "pin" || word.contains("secret"))
    };
    words(text).filter(is_password).flat_map(|word| {
        let mut lines = text[word.end..].split('\n');
        let (rest, next) = (lines.next().unwrap_or_default(), lines.next());
        let sentence = rest.split(". ").next().unwrap_or_default();
        let after_is = sentence.find(" is ").map(|at| {
            let start = word.end + at + " is ".len();
            start..start + value_length(&text[start..], Syntax::Command)
        });
        let alone = next.filter(|line| !line.trim().contains(' ')).map(|line| {
            let start = word.end + rest.len() + 1;
            start..start + line.trim_end().len()
        });
        after_is.into_iter().chain(alone)
    })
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
    ranges(text, |byte| {
        byte.is_ascii_alphanumeric() || joiners.contains(byte)
    })
}

fn ranges(text: &str, is_inside: impl Fn(&u8) -> bool) -> impl Iterator<Item = Range<usize>> {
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
    syntax: Syntax,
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
    if text[..name.start].ends_with('$') && after.starts_with(' ') && !after.starts_with(" =") {
        return None;
    }
    let rest = after.trim_start_matches(['"', '\'', '`', '*', '\\', ']', ' ', '\t']);
    // As in `?=`, and in `define("PASSWORD", "…")`.
    let rest = rest
        .strip_prefix(['?', ':'])
        .filter(|rest| rest.starts_with('='))
        .unwrap_or(rest);
    let is_argument = after.starts_with(['"', '\'']) && rest.starts_with(',');
    let is_plain_assignment = rest.starts_with('=') && !names_secret;
    let (value, syntax) = if is_plain_assignment {
        (rest.trim_start_matches(['=', '>']), Syntax::Command)
    } else if (is_argument || rest.starts_with(['=', ':', '>'])) && names_secret {
        (rest.trim_start_matches(['=', ':', '>', ',', '*']), syntax)
    } else if is_secret_option(word)
        || SECRET_WORDS.contains(&&*lower)
        || (names_secret && (word.contains(['-', '_']) || syntax == Syntax::Command))
    {
        let rest = text[name.end..].strip_prefix([' ', '\t'])?;
        let rest = rest
            .trim_start_matches(' ')
            .strip_prefix("\\\n")
            .unwrap_or(rest);
        (rest.strip_prefix("is ").unwrap_or(rest), Syntax::Command)
    } else if word.starts_with("-p") || word.starts_with("-u") {
        (&text[name.start + 2..], Syntax::Command)
    } else {
        return password_after(text, name);
    };
    let value = value.trim_start_matches([' ', '\t', '\\']);
    let start = text.len() - value.len();
    let value = start..start + value_length(value, syntax);
    // A flagged sentence in a string or an attribute is the evidence itself.
    let is_flagged = value.start < passage.end && passage.start < value.end;
    let is_evidence = is_plain_assignment && is_flagged && text[value.clone()].contains(' ');
    // As in `curl -F file=@~/.ssh/id_rsa`.
    let names_file = text[value.clone()]
        .trim_start_matches(['"', '\''])
        .strip_prefix(['@', '<'])
        .is_some_and(|path| is_plain_assignment && path.starts_with(['~', '/', '.', '$']));
    (!is_evidence && !names_file).then_some(value)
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

/// The middle of `user:password@host` or `user/password@database`, with no scheme in front.
fn password_after(text: &str, user: Range<usize>) -> Option<Range<usize>> {
    let after = &text[user.end..];
    // Otherwise it is a scoped package or a path, as in `@acme/tool@2` and `a.example/b/c@v1`.
    let starts_word = !text[..user.start].ends_with(['@', '/', '.']);
    let rest = (after.strip_prefix(':')).or(after.strip_prefix('/').filter(|_| starts_word))?;
    let length = rest.split([' ', '\t', '\n', '/']).next()?.rfind('@')?;
    (&text[user.clone()] != "mailto").then(|| user.end + 1..user.end + 1 + length)
}

fn value_length(value: &str, syntax: Syntax) -> usize {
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
        _ if syntax == Syntax::Text => [" #", "</"].iter().filter_map(|end| line.find(end)).min(),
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
