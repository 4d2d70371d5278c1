//! `fencepost allow`: a person accepts the findings of one text as harmless.

use std::io::Write;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::config::current_dir;
use super::history::name;
use super::show::{Reader, Review};
use super::{Outcome, log, terminal};
use crate::boundary::BodyHash;
use crate::config;
use crate::detect::{Finding, LineCounter};
use crate::report::{note, stdout, warn};
use crate::state::ledger::{
    Action, Context, FlaggedText, Ledger, PROXY, Scope, Source, TextRecord, UNSCANNED,
};
use crate::state::mcp;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fencepost allow                       # the latest finding, everywhere
  fencepost allow 74dd88b0 --project
  fencepost allow docs/attacks.md:12    # a finding of `scan`")]
pub struct Args {
    /// The hash of the text or its first digits, or FILE[:LINE] [default: the latest finding]
    #[arg(value_name = "HASH|FILE")]
    target: Option<String>,
    /// Only in the project where it was found
    #[arg(long, group = "mode")]
    project: bool,
    /// Only in the session where it was last found
    #[arg(long, group = "mode")]
    session: bool,
    /// List what is allowed
    #[arg(long, group = "mode", conflicts_with = "target")]
    list: bool,
    /// Flag this text's findings again
    #[arg(long, group = "mode", requires = "target")]
    revoke: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let ledger = Ledger::new(Context {
        project: current_dir().unwrap_or_default(),
        ..Context::default()
    });
    let review = match args.target.as_deref() {
        None if args.list => return list(&ledger),
        Some(prefix) if args.revoke => return revoke(&ledger, ledger.resolve(prefix)?),
        prefix => Review::load(&ledger, prefix),
    };
    let reviews = match (review, args.target.as_deref().and_then(place)) {
        (Err(_), Some((file, line))) => scan(&ledger, file, line)?,
        (review, _) => vec![review?],
    };
    let mut outcome = Outcome::Success;
    for review in reviews {
        if allow(&ledger, review, &args)? == Outcome::Negative {
            outcome = Outcome::Negative;
        }
    }
    Ok(outcome)
}

/// The file, or the member of an archive, that `FILE` or `FILE:LINE` names, if there is one.
fn place(target: &str) -> Option<(&Path, Option<usize>)> {
    let with_line = || {
        let (file, line) = target.rsplit_once(':')?;
        Some((Path::new(file), Some(line.parse().ok()?)))
    };
    let mut readings = [Some((Path::new(target), None)), with_line()]
        .into_iter()
        .flatten();
    let in_archive = target
        .split_once("!/")
        .is_some_and(|(archive, _)| Path::new(archive).is_file());
    readings.rfind(|(file, _)| in_archive || file.is_file())
}

/// What `scan` finds in `file`, or on one line of it. An archive holds several texts.
fn scan(ledger: &Ledger, file: &Path, line: Option<usize>) -> Result<Vec<Review>> {
    let (settings, problems) = config::load(&[&current_dir()?]);
    problems.iter().for_each(warn);
    let mut reviews = Vec::new();
    for (source, text, mut report) in crate::scan::file(file, &settings)? {
        let mut lines = LineCounter::new(&text);
        let is_named =
            |found: &Finding| line.is_none_or(|line| lines.line_at(found.span.start) == line);
        report.findings.retain(is_named);
        if report.findings.is_empty() {
            continue;
        }
        let flagged = FlaggedText {
            tool: "scan",
            source: Source::File(&source),
            text: &text,
            first_line: 1,
            findings: &report.findings,
            unscanned: false,
            action: Action::Warned,
        };
        let record = TextRecord::new(ledger.stamp(), &flagged);
        reviews.push(Review {
            hash: record.hash,
            records: vec![record],
            body: Some(text),
        });
    }
    ensure!(
        !reviews.is_empty(),
        "`scan` finds nothing there that is left to allow"
    );
    Ok(reviews)
}

fn allow(ledger: &Ledger, mut review: Review, args: &Args) -> Result<Outcome> {
    let short = review.hash.short();
    let unseen = drop_unseen(&mut review);
    ensure!(
        !review.findings().is_empty(),
        "{short} has no finding and no withheld text to allow; `fencepost show {short}` has what \
         is known of it"
    );
    let scope = scope(ledger, &review, args)?;
    // The evidence is part of the question, so an agent, which has no terminal, does not get it.
    let evidence = review.describe(ledger, Reader::Person, usize::MAX)?;
    if !terminal::confirm(&format!("{evidence}\nAllow this {}?", reach(&scope)))? {
        note("Nothing was allowed.");
        return Ok(Outcome::Negative);
    }
    ledger.allow(&review.records, &scope)?;
    if !matches!(scope, Scope::Session(_)) {
        mcp::forget(review.hash);
    }
    let result = match unseen {
        0 => format!("Allowed {short}: it gets no more warnings, and is not withheld."),
        _ => format!(
            "Allowed what was shown of {short}. {unseen} more findings have no excerpt, so they \
             stay flagged: allow them after a later session has warned of them."
        ),
    };
    writeln!(
        stdout(),
        "{result} To undo: fencepost allow --revoke {short}"
    )?;
    Ok(Outcome::Success)
}

/// Leaves the findings whose passage the user can see, and counts the others.
fn drop_unseen(review: &mut Review) -> usize {
    // Without the text nobody can review it, and its hash may stand for any unreadable output.
    let has_text = review.body.as_ref().is_some_and(|body| !body.is_empty());
    for record in &mut review.records {
        (record.evidence).retain(|found| has_text || found.rule != UNSCANNED);
    }
    let before = review.findings().len();
    for record in &mut review.records {
        (record.evidence).retain(|found| has_text || found.excerpt.is_some());
    }
    before - review.findings().len()
}

fn scope(ledger: &Ledger, review: &Review, args: &Args) -> Result<Scope> {
    let stamps = || review.records.iter().rev().map(|record| &record.stamp);
    if args.session {
        let mut records = review.records.iter().rev();
        let record =
            records.find(|record| !record.stamp.session.is_empty() && record.tool != PROXY);
        let record =
            record.context("`scan` and the MCP proxy know no session; use --project instead")?;
        return Ok(Scope::Session(record.stamp.session.clone()));
    }
    if !args.project {
        return Ok(Scope::Everywhere);
    }
    // A text that was found in several projects is allowed in the one where the user stands.
    let here = ledger.stamp();
    let found_here = stamps().find(|stamp| stamp.project == here.project);
    let latest = stamps().find(|stamp| !stamp.project.is_empty());
    let project = &found_here.or(latest).unwrap_or(&here).project;
    ensure!(!project.is_empty(), "run this in the project's directory");
    Ok(Scope::Project(project.clone()))
}

fn reach(scope: &Scope) -> String {
    match scope {
        Scope::Everywhere => {
            "wherever it turns up, in every project (--project limits it to this one)".to_owned()
        }
        Scope::Project(project) => format!("in the project {}", name(project)),
        Scope::Session(session) => format!("in the session {}", name(session)),
    }
}

fn revoke(ledger: &Ledger, hash: BodyHash) -> Result<Outcome> {
    let short = hash.short();
    ensure!(
        ledger.revoke(hash)?,
        "{short} is not allowed; `fencepost allow --list` lists what is"
    );
    writeln!(stdout(), "{short} is no longer allowed.")?;
    Ok(Outcome::Success)
}

fn list(ledger: &Ledger) -> Result<Outcome> {
    let lines = ledger.allowances()?.into_iter().map(|allowance| {
        let (hash, source) = (allowance.hash.short(), name(&allowance.source));
        let rules = Vec::from_iter(allowance.rules.split(',').map(name)).join(", ");
        let line = match &allowance.scope {
            Scope::Everywhere => format!("{hash}  {source}  [{rules}]"),
            scope => format!("{hash}  {source}  [{rules}]  {}", reach(scope)),
        };
        (allowance.time, line)
    });
    log::print_lines(lines.collect(), "Nothing is allowed.")?;
    Ok(Outcome::Success)
}
