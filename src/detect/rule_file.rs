//! The format of a rule file. `build.rs` reads `patterns/` with it, and the scanner a user's files.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Severity;

/// What ends a field, and an example, where `build.rs` packs the built-in rules into one string.
pub const FIELD_END: char = '\x1e';
pub const EXAMPLE_END: char = '\x1f';

/// One `[[rule]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleSource<Phrase = IgnoredAny> {
    pub id: String,
    pub summary: String,
    pub severity: Severity,
    /// Why a match matters, for `rules explain` and the rule reference.
    #[serde(default)]
    pub description: String,
    /// Sequences of word classes. They are compiled at build time, so only built-in rules have them.
    #[serde(default = "Vec::new")]
    pub phrases: Vec<Phrase>,
    /// Literals, one of which must occur, in any letter case, before `regex` is compiled.
    #[serde(default)]
    pub keywords: Vec<String>,
    pub regex: Option<String>,
    pub must_match: Vec<String>,
    pub must_not_match: Vec<String>,
}
