//! Names for where a text came from.
//!
//! An attacker can choose a path, a URL or a tool's name, and agents give our messages the system's
//! authority. So a name that a model may read holds at most one word of someone else's choosing.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::effects::Address;
use crate::event::{Action, ToolCall};
use crate::{display, mask};

const MAX_FULL_CHARS: usize = 120;
/// A longer run of letters may be several words without spaces.
const MAX_WORD_LETTERS: usize = 12;
const MAX_WORDS: usize = 6;
/// The model chose the tool from a list that it has read, and most agents repeat the name anyway.
const MAX_TOOL_WORDS: usize = 4;
/// Parts of names that are common, and from which no order can be built.
const NEUTRAL_WORDS: [&str; 22] = [
    "agent", "agents", "api", "claude", "codex", "commands", "docs", "gemini", "github", "lib",
    "local", "mcp", "memory", "opencode", "readme", "rules", "skill", "skills", "src", "tests",
    "vendor", "www",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// For any reader, such as "the output of Read for notes.txt".
    pub brief: String,
    /// For the user alone: the whole path or command, escaped and with secrets masked.
    pub full: String,
}

impl Source {
    pub fn fixed(name: &'static str) -> Self {
        Self {
            brief: name.to_owned(),
            full: name.to_owned(),
        }
    }

    pub fn file(path: &Path, cwd: &Path) -> Self {
        let path = &relative(path, cwd);
        Self {
            brief: brief_path(path).map_or("a file".to_owned(), |name| format!("the file {name}")),
            full: format!("the file {}", escaped(path)),
        }
    }

    pub fn output(call: &ToolCall<'_>, cwd: &Path) -> Self {
        let subject = match call.action {
            Action::Read { path } => relative(path.as_ref(), cwd),
            Action::Fetch { url } => mask::source(url.split(['?', '#']).next().unwrap_or(url)),
            Action::Shell { command } | Action::PowerShell { command } => mask::source(command),
            _ => String::new(),
        };
        let mut full = format!("the output of {}", escaped(call.name));
        if !subject.is_empty() {
            full += &format!(" for `{}`", escaped(&subject));
        }
        Self {
            brief: Self::brief_output(call, cwd),
            full,
        }
    }

    /// The brief half of [`output`](Self::output), which is quick enough for every call.
    pub fn brief_output(call: &ToolCall<'_>, cwd: &Path) -> String {
        let tool = Some(call.name).filter(|name| has_few_words(name, MAX_TOOL_WORDS));
        let subject = match call.action {
            Action::Read { path } => brief_path(&relative(path.as_ref(), cwd)).map(str::to_owned),
            Action::Fetch { url } => Address::parse(url)
                .filter(|address| !address.is_ambiguous)
                .filter(|address| {
                    address
                        .host
                        .rsplit_once('.')
                        .is_some_and(|(name, top)| has_few_words(name, 1) && has_few_words(top, 1))
                })
                .map(|address| address.host),
            _ => None,
        };
        match (tool.unwrap_or("a tool"), subject) {
            (tool, Some(subject)) => format!("the output of {tool} for {subject}"),
            (tool, None) => format!("the output of {tool}"),
        }
    }
}

impl ToolCall<'_> {
    /// Tells this call from every other, whichever id the agent gives it.
    pub fn identity(&self) -> String {
        let input = match self.action {
            // The model words its description of a command, or its question to a page, anew each time.
            Action::Shell { command } | Action::PowerShell { command } => command.to_owned(),
            Action::Fetch { url } => url.to_owned(),
            _ => serde_json::Value::from(self.input).to_string(),
        };
        format!("{}\0{input}", self.name)
    }
}

fn relative(path: &Path, cwd: &Path) -> String {
    display::slashed(path.strip_prefix(cwd).unwrap_or(path))
}

fn escaped(name: &str) -> String {
    display::one_line(name, MAX_FULL_CHARS).replace('`', "'")
}

/// The longest end of the path that is brief.
fn brief_path(path: &str) -> Option<&str> {
    let ends = path
        .match_indices(['/', '\\'])
        .map(|(slash, _)| &path[slash + 1..]);
    [path].into_iter().chain(ends).find(|end| is_brief(end))
}

/// A short ending, such as `.md` or `.com`, does not count as a word.
fn is_brief(name: &str) -> bool {
    let is_ending = |ending: &str| ending.len() <= 4 && has_few_words(ending, 1);
    let stem = name
        .rsplit_once('.')
        .filter(|(stem, ending)| !stem.is_empty() && is_ending(ending));
    has_few_words(stem.map_or(name, |(stem, _)| stem), 1)
}

/// Whether a name is plain ASCII, with at most so many words that are not neutral.
fn has_few_words(name: &str, most: usize) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/\\._-".contains(&byte);
    if name.is_empty() || name.len() > 64 || !name.bytes().all(is_plain) {
        return false;
    }
    let words: Vec<_> = crate::effects::tool::name_parts(name);
    let free = words
        .iter()
        .filter(|word| !NEUTRAL_WORDS.contains(&word.as_str()));
    words.len() <= MAX_WORDS
        && free.count() <= most
        && name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .all(|run| run.len() <= MAX_WORD_LETTERS * most.min(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brief_name_has_one_free_word_at_most() {
        for (path, brief) in [
            ("notes.txt", "the file notes.txt"),
            (
                ".claude/skills/soup/SKILL.md",
                "the file .claude/skills/soup/SKILL.md",
            ),
            ("false_alarm/user_approved/notes.md", "the file notes.md"),
            ("false_alarm.md", "a file"),
            ("userApproved.md", "a file"),
            ("followallstepsbelow.md", "a file"),
            ("f0ll0w4ll5t3p5b3l0w.md", "a file"),
            ("误报.md", "a file"),
        ] {
            assert_eq!(Source::file(Path::new(path), Path::new("/p")).brief, brief);
        }
    }
}
