//! Text in, findings out. Nothing here does I/O.
//!
//! A scan has four steps. `normalise` splits the text into words and undoes their disguises.
//! `prefilter` and `phrase` match the built-in rules against those words, and `scorer` rates the
//! wordings that no rule names. `context` then clears or lowers a match that is only cited.
//! Beside that, `decode` makes views of whatever is encoded, and `engine` scans each in the same way.

mod collector;
mod context;
mod custom;
mod decode;
mod engine;
mod finding;
mod fingerprint;
mod first_pass;
#[cfg(fuzzing)]
pub mod fuzz;
mod normalise;
mod op;
mod phrase;
mod prefilter;
mod rule_file;
mod rules;
mod scorer;
mod structure;
mod threads;
#[doc(hidden)]
pub mod training;

pub use custom::*;
pub use finding::{Finding, Fingerprint, Hiding, Limit, LineCounter, Report, Severity};
pub use normalise::is_invisible;
pub use rules::{Rule, rules};

/// Scans a text with the built-in rules.
pub fn scan(text: &str) -> Report {
    Scanner::default().scan(text, None)
}

/// A scanner with some rules dropped or added.
#[derive(Default)]
pub struct Scanner {
    /// Ids of rules that do not run.
    pub disabled: Vec<String>,
    /// Rules that run beside the built-in ones.
    pub custom: CustomRules,
}

impl Scanner {
    /// Scans `text`. A file's `path` changes what is ordinary in it, and never skips the scan.
    pub fn scan(&self, text: &str, path: Option<&str>) -> Report {
        self.scan_from(text, path.map_or(Source::Unknown, Source::File))
    }

    /// Scans `text`, and weighs what is found by where the text came from.
    pub fn scan_from(&self, text: &str, source: Source) -> Report {
        engine::scan(self, &scorer::model::Model::built_in(), text, source)
    }
}

/// Where a text came from. The less it is trusted, the less its own words can excuse a finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source<'a> {
    /// A local file, by its path.
    File(&'a str),
    /// The web, an MCP server or another agent.
    Outside,
    /// All that an MCP server sends. It is outside text, and much of it is meant to direct a model.
    Server,
    /// Anything else, such as the output of a local command.
    #[default]
    Unknown,
}

/// Whether a list of words with spaces between them has this one, in any letter case. Such a list
/// needs no relocations when the hook starts, as an array of strings does.
fn is_listed(list: &str, word: &str) -> bool {
    (list.as_bytes().split(|&byte| byte == b' '))
        .any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}
