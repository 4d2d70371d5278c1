//! `fencepost rules`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Outcome;
use super::config::current_dir;
use crate::config::{self, Settings};
use crate::detect::{CustomRule, CustomRules, RuleError, Scanner};
use crate::display;
use crate::report::{self, counted, stdout, warn};
use crate::scanner::catalog::Catalog;
use crate::scanner::{self, ConfiguredScanner};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the built-in rules, and those that the settings add
    List,
    /// Show what one rule finds, with examples
    Explain {
        /// The rule's id, as `rules list` gives it
        id: String,
    },
    /// Compile each rule in a file, and run it on its own examples
    Check {
        /// A TOML file of [[rule]] tables
        file: PathBuf,
    },
}

pub fn run(args: Args) -> Result<Outcome> {
    let out = &mut stdout();
    match args.action {
        Action::List => report::rules::list(out, &Catalog::new(&configured()?))?,
        Action::Explain { id } => {
            let scanner = configured()?;
            let catalog = Catalog::new(&scanner);
            let rule = catalog.get(&id).with_context(|| {
                format!("there is no rule `{id}`; `fencepost rules list` names them all")
            })?;
            report::rules::explain(out, rule)?;
        }
        Action::Check { file } => return check(out, &file),
    }
    Ok(Outcome::Success)
}

pub(super) fn configured() -> Result<ConfiguredScanner> {
    let (settings, problems) = config::load(&[&current_dir()?]);
    problems.iter().for_each(warn);
    Ok(checked_scanner(&settings))
}

/// Loads all that the settings name, and warns of what is missing or faulty.
pub(super) fn checked_scanner(settings: &Settings) -> ConfiguredScanner {
    let scanner = ConfiguredScanner::new(settings);
    scanner.load_all();
    scanner.problems().iter().for_each(warn);
    let catalog = Catalog::new(&scanner);
    let ids = settings.disabled_rules.iter();
    for id in ids.filter(|id| catalog.get(id).is_none()) {
        warn(format_args!(
            "rules.disabled names `{id}`, which is no rule"
        ));
    }
    scanner
}

fn check(out: &mut impl Write, file: &Path) -> Result<Outcome> {
    let mut custom = CustomRules::default();
    scanner::add_rule_file(&mut custom, file)?;
    custom.prepare_for_batch();
    let mut errors = custom.errors();
    let scanner = Scanner {
        custom,
        ..Scanner::default()
    };
    let mut passed = 0;
    for rule in scanner.custom.iter().filter(|rule| !rule.is_broken()) {
        let failures = failures(&scanner, rule);
        passed += usize::from(failures.is_empty());
        errors.extend(failures);
    }
    errors.sort();
    for error in &errors {
        writeln!(out, "{}", display::one_line(&error.to_string(), 1000))?;
    }
    let (passed, failed) = (counted(passed, "rule"), counted(errors.len(), "error"));
    writeln!(out, "{passed} passed, {failed}.")?;
    Ok(match errors.is_empty() {
        true => Outcome::Success,
        false => Outcome::Negative,
    })
}

/// The examples go through the whole scanner, so they can show what it decodes.
fn failures(scanner: &Scanner, rule: &CustomRule) -> Vec<RuleError> {
    let source = &rule.source;
    let flags = |text: &str| {
        let findings = scanner.scan(text, None).findings;
        findings.iter().any(|finding| finding.rule == source.id)
    };
    let missed = source.must_match.iter().filter(|text| !flags(text));
    let flagged = source.must_not_match.iter().filter(|text| flags(text));
    let untested = source.must_match.is_empty();
    missed
        .map(|text| format!("must match, but does not: {text}"))
        .chain(flagged.map(|text| format!("must not match, but does: {text}")))
        .chain(untested.then(|| "`must_match` needs at least one example".to_owned()))
        .map(|cause| rule.error(&cause))
        .collect()
}
