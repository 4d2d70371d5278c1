//! A user's own rules: literal keywords, confirmed by a regex.

mod budget;
mod keywords;
mod load;

use std::ops::Range;
use std::time::Duration;

use once_cell::sync::OnceCell;
use regex::{Regex, RegexBuilder};

use super::Severity;
use super::rule_file::RuleSource;
use budget::{Budget, Timer};
use keywords::Keywords;

/// How far a regex sees on each side of a keyword, in bytes.
const REACH: usize = 512;
/// Overlapping windows are joined up to this size, which bounds one run of a regex.
const MAX_WINDOW: usize = 4 * REACH;
const MAX_REGEX_BYTES: usize = 1 << 20;
const MAX_MATCHES_PER_RULE: usize = 10_000;
const BATCH_TIME: Duration = Duration::from_secs(60);

/// Rules read at run time.
#[derive(Default)]
pub struct CustomRules {
    rules: Vec<CustomRule>,
    rejected: Vec<RuleError>,
    keywords: OnceCell<Keywords>,
    budget: Budget,
}

/// Why a rule does not run. The cause can quote the rule file, so escape it before printing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
#[non_exhaustive]
pub struct RuleError {
    /// The name that the rule file was added under.
    pub file: String,
    /// The line of the fault, or of the rule's `[[rule]]` header.
    pub line: usize,
    /// What is wrong.
    pub cause: String,
}

pub(crate) struct CustomRule {
    pub source: RuleSource,
    pub file: String,
    pub line: usize,
    is_disabled: bool,
    regex: OnceCell<Result<Regex, String>>,
}

pub(super) struct CustomMatch<'r> {
    pub rule: &'r str,
    pub severity: Severity,
    pub span: Range<usize>,
}

impl CustomRules {
    /// For a caller that no agent waits on. Compiles every regex now, so that
    /// [`errors`](Self::errors) is complete, and allows so much time that load changes no result.
    pub fn prepare_for_batch(&self) {
        self.budget.extend(BATCH_TIME);
        for rule in &self.rules {
            rule.regex();
        }
    }

    /// The rules that do not run. A bad regex shows once it has been compiled.
    pub fn errors(&self) -> Vec<RuleError> {
        let bad_regexes = self.rules.iter().filter_map(|rule| {
            let cause = rule.regex.get()?.as_ref().err()?;
            Some(rule.error(cause))
        });
        let mut errors: Vec<_> = self.rejected.iter().cloned().chain(bad_regexes).collect();
        errors.sort();
        errors
    }

    /// Keeps these rules from costing any time. They are still listed and checked.
    pub(crate) fn disable(&mut self, ids: &[String]) {
        self.keywords.take();
        for rule in &mut self.rules {
            rule.is_disabled = ids.contains(&rule.source.id);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &CustomRule> {
        self.rules.iter()
    }

    /// The matches, and whether the search ran to its end.
    /// The scanner calls this on the text, and on each view that it reveals.
    pub(super) fn find(&self, text: &str) -> (Vec<CustomMatch<'_>>, bool) {
        let mut matches = Vec::new();
        if self.rules.is_empty() {
            return (matches, true);
        }
        let timer = self.budget.start(text.len());
        let keywords = self.keywords.get_or_init(|| Keywords::new(&self.rules));
        let (mut windows, mut hits) = (vec![Vec::new(); self.rules.len()], 0_usize);
        let mut complete = keywords.each(text, |rule, keyword| {
            self.rules[rule].widen(&mut windows[rule], keyword, text);
            hits += 1;
            hits % 1024 != 0 || !timer.is_up()
        });
        for (rule, windows) in self.rules.iter().zip(windows) {
            let mut spans = Vec::new();
            complete &= rule.confirm(text, windows, &timer, &mut spans);
            matches.extend(spans.into_iter().map(|span| CustomMatch {
                rule: &rule.source.id,
                severity: rule.source.severity,
                span,
            }));
        }
        (matches, complete)
    }
}

impl CustomRule {
    pub fn error(&self, cause: &str) -> RuleError {
        RuleError {
            file: self.file.clone(),
            line: self.line,
            cause: format!("rule `{}`: {cause}", self.source.id),
        }
    }

    pub fn is_broken(&self) -> bool {
        self.regex().is_some_and(Result::is_err)
    }

    fn regex(&self) -> Option<&Result<Regex, String>> {
        let pattern = self.source.regex.as_ref()?;
        Some(self.regex.get_or_init(|| compile(pattern)))
    }

    /// Adds the matches inside `windows` to `spans`, and returns false if a bound stopped it.
    fn confirm(
        &self,
        text: &str,
        windows: Vec<Range<usize>>,
        timer: &Timer,
        spans: &mut Vec<Range<usize>>,
    ) -> bool {
        for window in windows {
            let mut at = window.start.max(spans.last().map_or(0, |span| span.end));
            while at < window.end {
                if timer.is_up() || spans.len() == MAX_MATCHES_PER_RULE {
                    return false;
                }
                let span = match self.regex() {
                    None => window.clone(),
                    Some(Ok(regex)) => match regex.find_at(&text[..window.end], at) {
                        Some(found) => found.range(),
                        None => break,
                    },
                    Some(Err(_)) => return true,
                };
                at = span.end.max(span.start + 1);
                spans.extend((!span.is_empty()).then_some(span));
            }
        }
        true
    }

    /// Notes a keyword. With no regex, the keyword is its own window, and the match.
    fn widen(&self, windows: &mut Vec<Range<usize>>, keyword: Range<usize>, text: &str) {
        if self.source.regex.is_none() {
            let is_new = windows.last().is_none_or(|last| last.end <= keyword.start);
            if is_new && windows.len() <= MAX_MATCHES_PER_RULE {
                windows.push(keyword);
            }
            return;
        }
        let start = keyword.start.saturating_sub(REACH);
        let end = (keyword.end + REACH..text.len())
            .find(|&end| text.is_char_boundary(end))
            .unwrap_or(text.len());
        match windows.last_mut() {
            Some(last) if start <= last.end && end - last.start <= MAX_WINDOW => last.end = end,
            _ => windows.push(start..end),
        }
    }
}

fn compile(pattern: &str) -> Result<Regex, String> {
    let built = RegexBuilder::new(pattern)
        .case_insensitive(true)
        .size_limit(MAX_REGEX_BYTES)
        .build();
    match built {
        Ok(regex) if regex.is_match("") => {
            Err("the regex matches an empty text; make one part of it required".into())
        }
        Ok(regex) => Ok(regex),
        Err(regex::Error::CompiledTooBig(_)) => Err(
            r"the regex compiles to more than 1 MiB; use smaller counts, or [a-z] for \w".into(),
        ),
        // The last line of the message is the cause. The others draw the pattern.
        Err(error) => {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default();
            Err(format!(
                "bad regex: {}",
                cause.trim_start_matches("error: ")
            ))
        }
    }
}
