//! Reads a rule file, so that one bad rule costs only itself.

use once_cell::sync::OnceCell;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::keywords::PREFIX_BYTES;
use super::{CustomRule, CustomRules, RuleError};
use crate::detect::LineCounter;
use crate::detect::rule_file::RuleSource;

const MAX_RULES: usize = 1000;
const MAX_ID_BYTES: usize = 64;
const KEYWORD_BYTES: std::ops::RangeInclusive<usize> = PREFIX_BYTES..=128;
/// Findings that are made outside the scanner have these.
const RESERVED_IDS: [&str; 2] = ["hooks-disabled", "not-scanned"];
const HEADER: &str = "[[rule]]";

/// An offset in the file, and what is wrong there.
type Fault = (usize, String);
/// A rule with its offset, or what is wrong with it.
type ParsedRule = Result<(usize, RuleSource), Fault>;

impl CustomRules {
    /// Adds the `[[rule]]` tables of `text`. Bad ones go to [`errors`](Self::errors), under `file`.
    pub fn add(&mut self, file: &str, text: &str) {
        self.keywords.take();
        let mut lines = LineCounter::new(text);
        for parsed in parse_each(text) {
            let admitted =
                parsed.and_then(|(offset, source)| match self.reason_to_reject(&source) {
                    Some(cause) => Err((offset, cause)),
                    None => Ok((offset, source)),
                });
            match admitted {
                Ok((offset, source)) => self.rules.push(CustomRule {
                    source,
                    file: file.to_owned(),
                    line: lines.line_at(offset),
                    is_disabled: false,
                    regex: OnceCell::new(),
                }),
                Err((offset, cause)) => self.rejected.push(RuleError {
                    file: file.to_owned(),
                    line: lines.line_at(offset),
                    cause,
                }),
            }
        }
    }

    fn reason_to_reject(&self, rule: &RuleSource) -> Option<String> {
        let id = &rule.id;
        let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        if id.is_empty() || id.len() > MAX_ID_BYTES || !id.chars().all(plain) {
            return Some(format!(
                "an id is 1 to {MAX_ID_BYTES} ASCII letters, digits, `-`, `_` or `.`"
            ));
        }
        let fits = |keyword: &String| KEYWORD_BYTES.contains(&keyword.len());
        let cause = if crate::detect::rules().iter().any(|other| other.id == id)
            || RESERVED_IDS.contains(&id.as_str())
        {
            "a built-in rule has this id; choose another".into()
        } else if let Some(other) = self.iter().find(|other| other.source.id == *id) {
            format!("this id is taken at {}:{}", other.file, other.line)
        } else if !rule.phrases.is_empty() {
            "`phrases` are compiled when fencepost is built; use `keywords` and `regex`".into()
        } else if rule.keywords.is_empty() {
            "`keywords` must name at least one literal that every attack holds".into()
        } else if !rule.keywords.iter().all(fits) {
            let (min, max) = KEYWORD_BYTES.into_inner();
            format!("each keyword must be {min} to {max} bytes long")
        } else if self.rules.len() == MAX_RULES {
            format!("it is past the limit of {MAX_RULES} custom rules")
        } else {
            return None;
        };
        Some(format!("rule `{id}`: {cause}"))
    }
}

fn parse_each(text: &str) -> Vec<ParsedRule> {
    match parse(text, 0) {
        Ok(rules) if rules.is_empty() => vec![Err((0, format!("there is no {HEADER} table")))],
        Ok(rules) => rules,
        // A syntax error spoils a whole TOML document, so read each table as a document of its own.
        Err(_) => {
            let headers = text.match_indices(HEADER).map(|(offset, _)| offset);
            let headers = headers.filter(|&offset| {
                let before = text[..offset].trim_end_matches([' ', '\t']);
                before.ends_with('\n')
            });
            let cuts: Vec<_> = [0].into_iter().chain(headers).chain([text.len()]).collect();
            cuts.windows(2)
                .map(|cut| parse(&text[cut[0]..cut[1]], cut[0]))
                .flat_map(|parsed| parsed.unwrap_or_else(|fault| vec![Err(fault)]))
                .collect()
        }
    }
}

fn parse(text: &str, base: usize) -> Result<Vec<ParsedRule>, Fault> {
    let fault = |error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        (base + offset, error.message().to_owned())
    };
    let read = |table: Spanned<DeValue>| {
        let offset = base + table.span().start;
        let source = RuleSource::deserialize(ValueDeserializer::from(table));
        Ok((offset, source.map_err(fault)?))
    };
    let mut rules = Vec::new();
    for (key, value) in DeTable::parse(text).map_err(fault)?.into_inner() {
        match value.into_inner() {
            DeValue::Array(tables) if key.get_ref() == "rule" => {
                rules.extend(tables.into_iter().map(read));
            }
            _ => rules.push(Err((
                base + key.span().start,
                format!("unexpected `{key}`; start each rule with {HEADER}"),
            ))),
        }
    }
    Ok(rules)
}
