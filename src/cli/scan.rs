//! `fencepost scan`: the hook's engine, over files, trees and stdin.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Outcome;
use super::config::current_dir;
use crate::agent::layout;
use crate::config::{self, Ignore};
use crate::detect::Severity;
use crate::report::{self, IgnoreClosedPipe, ScanError, ScanReport, counted, note, warn};
use crate::scan::worker::{self, Job, Purpose};
use crate::scan::{ScanPath, Walk};
use crate::scanner::catalog::Catalog;
use crate::scanner::{ConfiguredScanner, Globs, baseline};
use crate::{dirs, files};

#[derive(clap::Args)]
#[command(after_help = "Exit code: 0 clean, 1 findings, 2 something could not be scanned.")]
pub struct Args {
    /// Files and directories, or `-` for stdin [default: the current directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Scan what this machine's agents load: skills, plugins, commands, hooks and MCP entries
    #[arg(long)]
    installed: bool,
    #[command(flatten)]
    output: Output,
    /// Leave out what this glob names; can be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Do not ask git: also scan what it ignores, and its own directory
    #[arg(long)]
    no_ignore: bool,
    /// Also run the rules in this file; can be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// Hide the findings that this file accepts [default: the setting scan.baseline]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept every current finding, by writing this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "format", "fail_on", "min_severity"])]
    write_baseline: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Output {
    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,
    /// The least severity that gives exit code 1
    #[arg(
        long,
        default_value = "low",
        value_name = "SEVERITY",
        ignore_case = true
    )]
    fail_on: Threshold,
    /// Show only findings of this severity or above
    #[arg(
        long,
        default_value = "low",
        value_name = "SEVERITY",
        ignore_case = true
    )]
    min_severity: Threshold,
    /// Name each path that was skipped, and all that each skill can do
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Threshold {
    Low,
    High,
}

pub fn run(args: Args) -> Result<Outcome> {
    let here = current_dir()?;
    let mut report = ScanReport::default();
    let installed = match args.installed {
        true => layout::installed(&dirs::home()?),
        false => Vec::new(),
    };
    let roots = roots(&args, &installed, &here, &mut report);
    // Settings that come with an installed skill are not the user's.
    let named = roots
        .iter()
        .take(args.paths.len().max(usize::from(!args.installed)));
    let directories = named.map(|root| &*root.absolute);
    let directories: Vec<_> = directories.filter(|root| root.is_dir()).collect();
    let bases = [&[here.as_path()], &*directories].concat();
    let scanner = scanner(&args, &bases, &mut report);

    let walk = Walk {
        roots: &roots,
        scanner: &scanner,
        excluded: &excluded(&args.exclude, &bases)?,
        asks_git: !args.no_ignore && !args.installed,
    };
    let (tree, rest) = walk.run();
    report.merge(rest);
    let job = Job {
        scanner: &scanner,
        project: &here,
        purpose: match args.write_baseline {
            Some(_) => Purpose::Baseline,
            None => Purpose::Report,
        },
    };
    let count = |done| show_progress(done, tree.files.len());
    report.merge(worker::scan_tree(job, &tree, &count));
    if args.paths.iter().any(|path| path == Path::new("-")) {
        report.merge(worker::scan_stdin(job));
    }
    report.sort();

    match &args.write_baseline {
        Some(path) => write_baseline(path, &report, args.output.verbose),
        None => conclude(&args.output, report, &scanner),
    }
}

/// Scans and prints texts that came from the network, each under its name.
pub(super) fn run_on_texts(
    texts: Vec<(String, String)>,
    failures: Vec<String>,
    format: Format,
) -> Result<Outcome> {
    let here = current_dir()?;
    let scanner = super::rules::configured()?;
    let job = Job {
        scanner: &scanner,
        project: &here,
        purpose: Purpose::Report,
    };
    let mut report = worker::scan_outside_texts(job, &texts);
    for message in failures.into_iter().chain(scanner.problems()) {
        let path = None;
        report.errors.push(ScanError { path, message });
    }
    report.sort();
    let output = Output {
        format,
        fail_on: Threshold::Low,
        min_severity: Threshold::Low,
        verbose: false,
    };
    conclude(&output, report, &scanner)
}

fn roots(
    args: &Args,
    installed: &[PathBuf],
    here: &Path,
    report: &mut ScanReport,
) -> Vec<ScanPath> {
    let default = (args.paths.is_empty() && !args.installed).then_some(Path::new("."));
    if default.is_some() && !io::stdin().is_terminal() {
        warn("scanning the current directory; to scan stdin, name it as `-`");
    }
    let paths = args
        .paths
        .iter()
        .chain(installed)
        .map(PathBuf::as_path)
        .chain(default);
    let mut roots = Vec::new();
    // A file of that name is scanned as well, since a shell or pre-commit may have meant it.
    for path in paths.filter(|&path| path != Path::new("-") || path.is_file()) {
        match ScanPath::named(path, here) {
            Ok(root) => roots.push(root),
            Err(error) => report.not_scanned(path.display().to_string(), error),
        }
    }
    roots
}

fn scanner(args: &Args, directories: &[&Path], report: &mut ScanReport) -> ConfiguredScanner {
    let (mut settings, problems) = config::load(directories);
    for path in &args.rules {
        let is_same = |known: &PathBuf| known.canonicalize().ok() == path.canonicalize().ok();
        settings.extra_rules.retain(|known| !is_same(known));
        settings.extra_rules.push(path.clone());
    }
    settings.baseline = match args.write_baseline {
        Some(_) => None,
        None => args.baseline.clone().or(settings.baseline),
    };
    let scanner = ConfiguredScanner::new(&settings);
    scanner.load_all();

    // Rewritten under fewer rules, a baseline would lose what only those rules find.
    let is_rewriting = args
        .write_baseline
        .as_ref()
        .is_some_and(|path| path.exists());
    let (untrusted, broken): (Vec<_>, Vec<_>) = problems
        .iter()
        .partition(|problem| problem.needs_trust && !is_rewriting);
    untrusted.into_iter().for_each(warn);
    let messages = broken.into_iter().map(ToString::to_string);
    for message in messages.chain(scanner.problems()) {
        let path = None;
        report.errors.push(ScanError { path, message });
    }
    scanner
}

/// A glob counts from the current directory, and from each directory that is scanned.
fn excluded(globs: &[String], bases: &[&Path]) -> Result<Globs> {
    let entry = |glob: &String, base: &Path| Ignore {
        glob: glob.clone(),
        base: Some(base.to_owned()),
    };
    let entries = globs
        .iter()
        .flat_map(|glob| bases.iter().map(|base| entry(glob, base)));
    let mut globs = Globs::new(&entries.collect::<Vec<_>>());
    match globs.errors.pop() {
        Some(error) => Err(error.context("--exclude")),
        None => Ok(globs),
    }
}

/// Counts on stderr, if that is a terminal, and wipes the count after the last file.
fn show_progress(done: usize, total: usize) {
    const STEP: usize = 64;
    let is_due = done.is_multiple_of(STEP) || done == total;
    if is_due && total > STEP && io::stderr().is_terminal() {
        let mut line = format!("{done}/{total} files");
        if done == total {
            line = " ".repeat(line.len());
        }
        let _ = write!(io::stderr(), "{line}\r");
    }
}

fn write_baseline(path: &Path, report: &ScanReport, verbose: bool) -> Result<Outcome> {
    report::text::summary(&mut IgnoreClosedPipe(io::stderr()), report, verbose)?;
    ensure!(
        report.errors.is_empty(),
        "the baseline was not written; fix the errors above, or --exclude their files"
    );
    let is_below =
        (path.components()).all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let directory = path
        .parent()
        .filter(|_| !is_below)
        .unwrap_or(Path::new("."));
    ensure!(
        !directory.exists() || !files::leads_outside(path, directory),
        "a link leads {} somewhere else; remove the link, or name the file by its real path",
        path.display()
    );
    let entries = report
        .findings
        .iter()
        .map(|found| baseline::AcceptedFinding {
            path: super::log::name(&found.path),
            rule: found.finding.rule.to_string(),
            fingerprint: found.finding.fingerprint.to_string(),
        });
    let written = counted(baseline::write(path, entries.collect())?, "fingerprint");
    note(format_args!("Wrote {written} to {}.", path.display()));
    // A project file's trust ends when the baseline that it names changes.
    config::load(&[&current_dir()?]).1.iter().for_each(warn);
    Ok(Outcome::Success)
}

fn conclude(args: &Output, mut report: ScanReport, scanner: &ConfiguredScanner) -> Result<Outcome> {
    if args.min_severity == Threshold::High {
        report.hidden = report.count(Severity::Low);
        (report.findings).retain(|found| found.finding.severity == Severity::High);
    }
    let catalog = match report.findings.is_empty() {
        true => Catalog::default(),
        false => Catalog::new(scanner),
    };
    print(args, &report, &catalog).context("cannot write the report")?;
    let fails_on_low = args.fail_on == Threshold::Low && report.count(Severity::Low) > 0;
    Ok(if !report.errors.is_empty() {
        Outcome::Incomplete
    } else if fails_on_low || report.count(Severity::High) > 0 {
        Outcome::Negative
    } else {
        Outcome::Success
    })
}

fn print(args: &Output, report: &ScanReport, catalog: &Catalog) -> io::Result<()> {
    use report::{json, sarif, text};
    let mut out = BufWriter::new(IgnoreClosedPipe(anstream::stdout().lock()));
    match args.format {
        Format::Text => {
            text::findings(&mut out, report, catalog)?;
            text::capabilities(&mut out, report, args.verbose)?;
            text::files(&mut out, report)?;
        }
        Format::Json => json::write(&mut out, &json::render(report))?,
        Format::Sarif => json::write(&mut out, &sarif::render(report, catalog))?,
    }
    out.flush()?;
    let mut stderr = IgnoreClosedPipe(io::stderr());
    text::summary(&mut stderr, report, args.verbose)?;
    text::advice(&mut stderr, report)
}
