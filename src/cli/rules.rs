//! `fencepost rules`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Outcome;
use crate::detect::{CustomRule, CustomRules, RuleError, Scanner};
use crate::report::{self, counted};
use crate::screen::catalog::Catalog;
use crate::screen::{self, Screen};
use crate::{config, display};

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
    let out = &mut io::stdout().lock();
    match args.action {
        Action::List => report::rules::list(out, &Catalog::new(&configured()?))?,
        Action::Explain { id } => {
            let screen = configured()?;
            let catalog = Catalog::new(&screen);
            let rule = catalog.get(&id).with_context(|| {
                format!("there is no rule `{id}`; `fencepost rules list` names them all")
            })?;
            report::rules::explain(out, rule)?;
        }
        Action::Check { file } => return check(out, &file),
    }
    Ok(Outcome::Success)
}

fn configured() -> Result<Screen> {
    let here = std::env::current_dir().context("cannot find the current directory")?;
    let (settings, problems) = config::load(&[&here]);
    let screen = Screen::new(&settings);
    screen.load_all();
    let catalog = Catalog::new(&screen);
    let unknown = settings.disabled_rules.iter();
    let unknown = unknown
        .filter(|id| catalog.get(id).is_none())
        .map(|id| format!("rules.disabled names `{id}`, which is no rule"));
    let problems = problems.iter().map(ToString::to_string);
    for problem in problems.chain(screen.problems()).chain(unknown) {
        eprintln!("fencepost: {}", display::one_line(&problem, 1000));
    }
    Ok(screen)
}

fn check(out: &mut impl Write, file: &Path) -> Result<Outcome> {
    let mut custom = CustomRules::default();
    screen::add_rule_file(&mut custom, file)?;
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
