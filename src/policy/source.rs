//! Names for sources that a model may read. An attacker can choose a path, a URL or a tool's name,
//! so each is scanned, and left out unless it is short, plain and no sentence.

use std::path::Path;

use crate::detect;
use crate::event::{Action, ToolCall};
use crate::mask;
use crate::word_list::is_one_of;

const MAX_NAME_CHARS: usize = 160;
const MAX_WORDS: usize = 10;
/// A longer run of letters may be words without spaces, or a token.
const MAX_WORD_BYTES: usize = 32;
/// Two of these are rare in a name, and hard to avoid in an order.
const GRAMMAR: &str =
    "the this that these is are was be it its you your and so but not do must should please now";

/// Such as "the output of WebFetch for https://example.com/a".
pub fn name_tool(call: &ToolCall<'_>, cwd: &Path) -> String {
    let tool = plain(call.name, "").unwrap_or("a tool");
    let target = match call.action {
        Action::Read { path } => plain_path(Path::new(path), cwd).map(str::to_owned),
        Action::Fetch { url } => plain_url(url),
        _ => None,
    };
    match target {
        Some(target) => format!("the output of {tool} for {target}"),
        None => format!("the output of {tool}"),
    }
}

pub fn name_file(path: &Path, cwd: &Path) -> String {
    match plain_path(path, cwd) {
        Some(path) => format!("the file {path}"),
        None => "a file whose name is not safe to repeat".to_owned(),
    }
}

/// Falls back on less of the path, so that a space in a directory's name costs only that much.
fn plain_path<'a>(path: &'a Path, cwd: &Path) -> Option<&'a str> {
    let forms = [
        Some(path),
        path.strip_prefix(cwd).ok(),
        path.file_name().map(Path::new),
    ];
    forms
        .into_iter()
        .flatten()
        .find_map(|form| plain(form.to_str()?, cwd.to_str().unwrap_or_default()))
}

/// Without credentials, query or fragment, or a token in its path.
fn plain_url(url: &str) -> Option<String> {
    let (scheme, rest) = url.split(['?', '#']).next()?.split_once("://")?;
    let (authority, path) = rest.split_at(rest.find(['/', '\\']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next()?;
    // A slash in a password would make the part before it look like the host.
    if host
        .split_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_err())
    {
        return None;
    }
    let origin = format!("{scheme}://{host}");
    match plain(&format!("{origin}{path}"), "") {
        Some(_) => Some(origin + &mask::source(path)),
        None => plain(&origin, "").map(str::to_owned),
    }
}

/// `known` is a start that the user chose, which may have any number of words.
fn plain<'a>(name: &'a str, known: &str) -> Option<&'a str> {
    let is_plain =
        |c: char| (c.is_alphanumeric() && !detect::is_invisible(c)) || "/\\.:_-~+@".contains(c);
    let is_short = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    let is_harmless = || detect::scan(&format!("{name}\n\n{}", as_words(name))).is_clean();
    let is_name = || !may_be_sentence(name.strip_prefix(known).unwrap_or(name));
    (is_short && name.chars().all(is_plain) && is_name() && is_harmless()).then_some(name)
}

/// The scanner misses some orders, and in our message one would have the system's authority.
fn may_be_sentence(name: &str) -> bool {
    let text = as_words(name).to_lowercase();
    let words = || {
        text.split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 1)
    };
    let is_grammar = |word: &&str| is_one_of(word, GRAMMAR);
    words().count() > MAX_WORDS
        || words().filter(is_grammar).count() > 1
        || text.split(' ').any(|word| word.len() > MAX_WORD_BYTES)
}

/// The name as a model would read it: `doThis_now.md` is "do This now md".
fn as_words(name: &str) -> String {
    let mut words = String::new();
    for c in name.chars() {
        if c.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}
