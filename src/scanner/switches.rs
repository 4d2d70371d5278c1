//! Agent settings that switch hooks off. The hook never runs under them, so only `scan` can tell.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;
use toml::de::DeTable;

use super::catalog::RuleInfo;
use crate::agent::SETUPS;
use crate::agent::settings::Switch;
use crate::detect::{Finding, Fingerprint, Severity};

pub const RULE: RuleInfo = RuleInfo {
    id: "hooks-disabled",
    summary: "An agent setting that switches hooks off",
    description: "A repository's agent settings apply to whoever opens it, and some of them stop \
        the user's own hooks, fencepost among them. No hook can report that, so only \
        `fencepost scan` has this rule.",
    severity: Severity::High,
    must_match: Vec::new(),
    must_not_match: Vec::new(),
    custom: None,
    disabled: false,
};

/// A file in which an agent has switches.
pub struct SettingsFile {
    pub directory: &'static str,
    pub name: &'static str,
    switches: &'static [Switch],
}

/// Each value that a key has, with its span.
type Values = Vec<(Value, Range<usize>)>;

impl SettingsFile {
    pub fn all() -> impl Iterator<Item = Self> {
        SETUPS.iter().flat_map(|setup| {
            let names = setup.switches.iter().flat_map(|switch| switch.files);
            BTreeSet::from_iter(names).into_iter().map(|name| Self {
                directory: setup.switches[0].directory,
                name,
                switches: setup.switches,
            })
        })
    }

    /// Letter case does not count, as it does not on macOS and Windows.
    pub fn at(path: &Path) -> Option<Self> {
        Self::all().find(|file| {
            let mut names = path.iter().rev();
            let mut wanted = [file.name].into_iter().chain(file.directory.rsplit('/'));
            wanted.all(|wanted| {
                names
                    .next()
                    .is_some_and(|name| name.eq_ignore_ascii_case(wanted))
            })
        })
    }

    /// The switches that `text` throws, or the offset at which it stops making sense.
    pub fn check(&self, text: &str) -> Result<Vec<Finding>, usize> {
        let mut findings = Vec::new();
        let in_file = |switch: &&Switch| switch.files.contains(&self.name);
        for Switch { key, is_off, .. } in self.switches.iter().filter(in_file) {
            let values = match self.name.ends_with(".toml") {
                true => toml_values(text, key)?,
                false => json_values(text, key)?,
            };
            let thrown = values.into_iter().filter(|(value, _)| is_off(value));
            findings.extend(thrown.map(|(value, span)| {
                let passage = format!("{}/{} {key} {value}", self.directory, self.name);
                Finding {
                    fingerprint: Fingerprint::new(RULE.id, passage.as_bytes()),
                    ..Finding::new(RULE.id, RULE.severity, text, span)
                }
            }));
        }
        Ok(findings)
    }
}

/// JSON lets a key repeat, and parsers differ on which one counts, so all do.
fn json_values(text: &str, key: &str) -> Result<Values, usize> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| error.range().start)?;
    let mut reached: Vec<_> = parsed.value.into_iter().map(|root| (0, root)).collect();
    for name in key.split('.') {
        reached = reached
            .into_iter()
            .flat_map(|(_, value)| match value {
                ast::Value::Object(object) => object.properties,
                _ => Vec::new(),
            })
            .filter(|property| property.name.as_str() == name)
            .map(|property| (property.start(), property.value))
            .collect();
    }
    let spanned = |(start, value): (usize, ast::Value)| {
        let span = start..value.end();
        (value.into(), span)
    };
    Ok(reached.into_iter().map(spanned).collect())
}

/// Every TOML switch is a boolean in a table.
fn toml_values(text: &str, key: &str) -> Result<Values, usize> {
    let root = DeTable::parse(text).map_err(|error| error.span().unwrap_or_default().start)?;
    let found = key.split_once('.').and_then(|(table, name)| {
        let table = root.get_ref().get(table)?.get_ref().as_table()?;
        let (name, value) = table.get_key_value(name)?;
        let span = name.span().start..value.span().end;
        Some((value.get_ref().as_bool()?.into(), span))
    });
    Ok(found.into_iter().collect())
}
