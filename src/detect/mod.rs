//! Text in, findings out. Nothing here does I/O.

mod context;
mod custom;
mod engine;
mod finding;
mod fingerprint;
mod first_pass;
#[cfg(fuzzing)]
pub mod fuzz;
mod op;
mod phrase;
mod reveal;
mod rule_file;
mod scorer;
mod sieve;
mod tally;
mod threads;
#[doc(hidden)]
pub mod training;
mod words;

pub use custom::*;
pub use finding::{Finding, Fingerprint, Hiding, Limit, LineCounter, Report, Severity};
pub use words::is_invisible;

/// A built-in rule.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Stable: settings and baselines name it.
    pub id: &'static str,
    /// One line on what the rule finds.
    pub summary: &'static str,
    /// Why a match matters.
    pub description: &'static str,
    /// The severity of a match, before its context raises or lowers it.
    pub severity: Severity,
    /// Texts that the rule flags.
    pub must_match: &'static [&'static str],
    /// Texts that the rule leaves alone.
    pub must_not_match: &'static [&'static str],
}

/// Every built-in rule.
pub fn rules() -> &'static [Rule] {
    include!(concat!(env!("OUT_DIR"), "/rules.rs"))
}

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
    /// Anything else, such as the output of a local command.
    #[default]
    Unknown,
}
