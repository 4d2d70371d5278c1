//! The built-in rules, as `patterns/` describes them.

use std::sync::LazyLock;

use super::Severity;
use super::rule_file::{EXAMPLE_END, FIELD_END};

/// The six fields of each rule in a row. A table of strings would cost a relocation for each of
/// them, at every start of the hook.
static PACKED: &str = include_str!(concat!(env!("OUT_DIR"), "/rules.txt"));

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
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
        let fields = Vec::from_iter(PACKED.split_terminator(FIELD_END));
        fields.as_chunks().0.iter().map(unpack).collect()
    });
    &RULES
}

fn unpack(fields: &[&'static str; 6]) -> Rule {
    let [
        id,
        summary,
        description,
        severity,
        must_match,
        must_not_match,
    ] = *fields;
    let examples = |list: &'static str| Vec::from_iter(list.split_terminator(EXAMPLE_END)).leak();
    Rule {
        id,
        summary,
        description,
        severity: match severity {
            "High" => Severity::High,
            _ => Severity::Low,
        },
        must_match: examples(must_match),
        must_not_match: examples(must_not_match),
    }
}
