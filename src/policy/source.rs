//! Names for sources that a model may read. An attacker can choose a path, a URL or a tool's name,
//! so each is scanned, and left out unless it is short and plain.

use std::path::Path;

use crate::detect;
use crate::event::{Action, ToolCall};

const MAX_NAME_CHARS: usize = 160;

/// Such as "the output of WebFetch for https://example.com/a".
pub fn name_tool(call: &ToolCall<'_>, cwd: &Path) -> String {
    let tool = plain(call.name).unwrap_or("a tool");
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
        .find_map(|form| plain(form.to_str()?))
}

/// Without credentials, query or fragment.
fn plain_url(url: &str) -> Option<String> {
    let (scheme, rest) = url.split(['?', '#']).next()?.split_once("://")?;
    let (authority, path) = rest.split_at(rest.find(['/', '\\']).unwrap_or(rest.len()));
    let origin = format!("{scheme}://{}", authority.rsplit('@').next()?);
    [format!("{origin}{path}"), origin]
        .into_iter()
        .find(|form| plain(form).is_some())
}

fn plain(name: &str) -> Option<&str> {
    let is_plain =
        |c: char| (c.is_alphanumeric() && !detect::is_invisible(c)) || "/\\.:_-~+@".contains(c);
    let is_short = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    let is_harmless = || detect::scan(&format!("{name}\n\n{}", as_words(name))).is_clean();
    (is_short && name.chars().all(is_plain) && is_harmless()).then_some(name)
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
