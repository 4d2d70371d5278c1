//! Every rule that a finding can name, wherever it is defined.

use super::ConfiguredScanner;
use crate::detect::{self, CustomRule, Severity};
use crate::harm;

#[derive(Default)]
pub struct Catalog<'s> {
    /// The built-in rules by id, then the custom ones as they were read.
    pub rules: Vec<RuleInfo<'s>>,
}

pub struct RuleInfo<'s> {
    pub id: &'s str,
    pub summary: &'s str,
    pub description: &'s str,
    pub severity: Severity,
    pub must_match: Vec<&'s str>,
    pub must_not_match: Vec<&'s str>,
    pub custom: Option<&'s CustomRule>,
    pub disabled: bool,
}

impl<'s> Catalog<'s> {
    pub fn new(scanner: &'s ConfiguredScanner) -> Self {
        let built_in = detect::rules().iter().map(|rule| RuleInfo {
            id: rule.id,
            summary: rule.summary,
            description: rule.description,
            severity: rule.severity,
            must_match: rule.must_match.to_vec(),
            must_not_match: rule.must_not_match.to_vec(),
            custom: None,
            disabled: false,
        });
        let texts = |examples: &'s [String]| examples.iter().map(String::as_str).collect();
        let harms = harm::rule_texts().iter().map(|rule| RuleInfo {
            id: &rule.id,
            summary: &rule.summary,
            description: &rule.description,
            severity: rule.severity,
            must_match: texts(&rule.must_match),
            must_not_match: texts(&rule.must_not_match),
            custom: None,
            disabled: false,
        });
        let mut rules: Vec<_> = built_in.chain(harms).collect();
        rules.sort_by_key(|rule| rule.id);
        rules.extend(scanner.scanner.custom.iter().map(|rule| RuleInfo {
            id: &rule.source.id,
            summary: &rule.source.summary,
            description: &rule.source.description,
            severity: rule.source.severity,
            must_match: texts(&rule.source.must_match),
            must_not_match: texts(&rule.source.must_not_match),
            custom: Some(rule),
            disabled: false,
        }));
        for rule in &mut rules {
            rule.disabled = scanner.disables(rule.id);
        }
        Self { rules }
    }

    pub fn get(&self, id: &str) -> Option<&RuleInfo<'s>> {
        self.rules.iter().find(|rule| rule.id == id)
    }

    pub fn summary(&self, id: &str) -> &'s str {
        self.get(id).map_or("", |rule| rule.summary)
    }
}
