//! The scanner as the settings shape it: rules dropped and added, sources ignored, findings accepted.
//!
//! Globs and the baseline can only take findings away, so a clean text loads neither.

pub mod baseline;
pub mod catalog;
mod globs;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use once_cell::sync::OnceCell;

use crate::agent::layout::{self, Role};
use crate::config::{Ignore, Settings};
use crate::detect::{self, CustomRules, Finding, Report, Scanner, Source};
use crate::harm::{self, Trigger};
use crate::{display, files};
use baseline::Baseline;
pub use globs::Globs;

const MAX_RULE_FILE_BYTES: u64 = 1 << 20;
const MAX_PROBLEM_CHARS: usize = 500;

#[derive(Default)]
pub struct ConfiguredScanner {
    scanner: Scanner,
    unreadable_rule_files: Vec<anyhow::Error>,
    ignore: Vec<Ignore>,
    globs: OnceCell<Globs>,
    baseline: Option<PathBuf>,
    accepted: OnceCell<Result<Baseline>>,
}

impl ConfiguredScanner {
    pub fn new(settings: &Settings) -> Self {
        let mut custom = CustomRules::default();
        let unreadable_rule_files = settings
            .extra_rules
            .iter()
            .filter_map(|path| add_rule_file(&mut custom, path).err())
            .collect();
        custom.disable(&settings.disabled_rules);
        Self {
            scanner: Scanner {
                disabled: settings.disabled_rules.clone(),
                custom,
            },
            unreadable_rule_files,
            ignore: settings.ignore.clone(),
            baseline: settings.baseline.clone(),
            ..Self::default()
        }
    }

    /// Scans `text`. Its `source` is a file's absolute path, or a URL.
    pub fn scan(&self, text: &str, source: Option<&str>) -> Report {
        let path = source.filter(|source| !globs::is_url(source));
        let origin = source.map_or(Source::Unknown, |_| {
            path.map_or(Source::Outside, Source::File)
        });
        self.scan_from(text, source, origin)
    }

    /// As [`scan`](Self::scan), for a caller who knows more of the text's origin than its name tells.
    pub fn scan_from(&self, text: &str, source: Option<&str>, origin: Source) -> Report {
        let mut report = self.find(text, origin);
        if !report.is_clean() && source.is_some_and(|source| self.ignores(source)) {
            return Report::default();
        }
        let path = source
            .filter(|source| !globs::is_url(source))
            .map(Path::new);
        (report.findings).retain(|finding| !self.accepts(finding, text, path));
        report
    }

    /// All that the rules find, for a caller that counts what is ignored and accepted.
    pub fn find(&self, text: &str, origin: Source) -> Report {
        let mut report = self.find_injections(text, origin);
        let role = match origin {
            Source::File(path) => layout::role(path.as_ref()).map(|role| (role, path)),
            _ => None,
        };
        let harm = match role {
            Some((Role::Skill | Role::Instructions, _)) => {
                harm::of_document(text, Trigger::Instruction)
            }
            Some((Role::Resource, path)) if path.ends_with(".md") => {
                harm::of_document(text, Trigger::Reference)
            }
            _ => harm::of_any_text(text, origin),
        };
        harm.add_to(&mut report, self.disabled());
        report
    }

    /// Without the harm rules, for a caller that knows better how the text would be used.
    pub fn find_injections(&self, text: &str, origin: Source) -> Report {
        self.scanner.scan_from(text, origin)
    }

    /// What could not be loaded so far, a line each. These quote files, so they are not for a model.
    pub fn problems(&self) -> Vec<String> {
        let baseline = self.accepted.get().and_then(|read| read.as_ref().err());
        let globs = self.globs.get().into_iter().flat_map(|globs| &globs.errors);
        let unusable = self.unreadable_rule_files.iter().chain(baseline);
        let bad_rules = self.scanner.custom.errors().into_iter();
        unusable
            .map(|error| format!("{error:#}"))
            .chain(globs.map(|error| format!("scan.ignore: {error}")))
            .chain(bad_rules.map(|error| format!("{error} (skipped)")))
            .map(|problem| display::one_line(&problem, MAX_PROBLEM_CHARS))
            .collect()
    }

    /// For a command: loads everything now, so that [`problems`](Self::problems) is complete.
    pub fn load_all(&self) {
        self.scanner.custom.prepare_for_batch();
        self.globs();
        self.accepted();
    }

    pub fn disabled(&self) -> &[String] {
        &self.scanner.disabled
    }

    pub fn disables(&self, rule: &str) -> bool {
        self.scanner.disabled.iter().any(|id| id == rule)
    }

    /// Whether `scan.ignore` names this absolute path or URL.
    pub fn ignores(&self, source: &str) -> bool {
        self.globs().matches(source)
    }

    /// Whether the baseline holds this finding.
    pub fn accepts(&self, finding: &Finding, text: &str, path: Option<&Path>) -> bool {
        (self.accepted()).is_some_and(|baseline| baseline.accepts(finding, text, path))
    }

    fn globs(&self) -> &Globs {
        self.globs.get_or_init(|| Globs::new(&self.ignore))
    }

    fn accepted(&self) -> Option<&Baseline> {
        let path = self.baseline.as_ref()?;
        let read = self.accepted.get_or_init(|| Baseline::read(path));
        read.as_ref().ok()
    }
}

pub fn add_rule_file(rules: &mut CustomRules, path: &Path) -> Result<()> {
    let bytes = files::read(path, MAX_RULE_FILE_BYTES)
        .with_context(|| format!("cannot read the rule file {}", path.display()))?;
    rules.add(&path.to_string_lossy(), &files::decode(&bytes));
    Ok(())
}

/// The name that a model may read for a rule. A custom rule's id is its author's words.
pub fn model_safe_name(rule: &str) -> &'static str {
    let built_in = detect::rules().iter().find(|known| known.id == rule);
    let harm = || harm::Rule::named(rule).map(harm::Rule::id);
    built_in
        .map(|known| known.id)
        .or_else(harm)
        .unwrap_or("custom-rule")
}

/// What a rule finds, in words that a model may read.
pub fn model_safe_summary(rule: &str) -> &'static str {
    let built_in = detect::rules().iter().find(|known| known.id == rule);
    let harm = || harm::rule_texts().iter().find(|known| known.id == rule);
    (built_in.map(|known| known.summary))
        .or_else(|| Some(&harm()?.summary))
        .unwrap_or("A match of one of your own rules")
}
