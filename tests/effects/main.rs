//! The model of effects, through its public functions.

#![allow(clippy::unwrap_used)]

mod addresses;
mod code;
#[cfg(unix)]
mod differential;
mod files;
mod knowledge;
mod limits;
mod lines;
mod shell;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fencepost::effects::{self, Analysis, Code, Data, Environment, HostKind, Kind, Target};

/// A project in a home, with the scripts and the leftovers that a test gives it.
#[derive(Default)]
struct Project {
    scripts: Vec<(&'static str, &'static str)>,
    stored: Vec<(PathBuf, Data)>,
}

impl Environment for Project {
    fn cwd(&self) -> &Path {
        Path::new("/home/dana/app")
    }

    fn home(&self) -> &Path {
        Path::new("/home/dana")
    }

    fn script(&self, path: &Path) -> Option<String> {
        let found = self.scripts.iter().find(|(name, _)| path.ends_with(name));
        found.map(|(_, text)| (*text).to_owned())
    }

    fn stored(&self, path: &Path) -> Option<Data> {
        let found = self.stored.iter().find(|(file, _)| path.starts_with(file));
        found.map(|(_, data)| data.clone())
    }
}

fn shell(line: &str) -> Analysis {
    effects::of_shell(line, &Project::default())
}

fn script(name: &'static str) -> impl Fn(&str) -> Analysis {
    move |text| effects::of_script(Path::new(name), text, &Project::default())
}

/// The words by which tests and the examples in `patterns/effects/` name effects.
fn labels(analysis: &Analysis) -> BTreeSet<String> {
    let mut labels = BTreeSet::new();
    for effect in &analysis.effects {
        let mut add = |label: &str, holds: bool| labels.extend(holds.then(|| label.to_owned()));
        match &effect.kind {
            Kind::Fetch(target) => {
                add("fetch", true);
                if let Target::Address(address) = target {
                    add(&format!("site={}", address.site), true);
                    add("cleartext", address.is_cleartext);
                    add("private", address.host_kind == HostKind::Private);
                    add("anonymous", address.host_kind == HostKind::Anonymous);
                    add("reference", address.host_kind == HostKind::Reference);
                }
            }
            Kind::Send { to, data, is_post } => {
                add("send", true);
                add("post", *is_post);
                add("leak", !data.secrets.is_empty());
                add("upload", !data.files.is_empty());
                if let Target::Address(address) = to {
                    add(&format!("to={}", address.site), true);
                }
            }
            Kind::Run(Code::Fetched(_)) => add("run-fetched", true),
            Kind::Run(Code::Decoded) => add("run-decoded", true),
            Kind::Run(Code::Socket(_)) => add("run-socket", true),
            Kind::Run(Code::File(_)) => add("run-file", true),
            Kind::Run(Code::UncheckedAgent) => add("run-agent", true),
            Kind::Install(target) => {
                add("install", true);
                if let Target::Package {
                    name,
                    is_well_known,
                } = target
                {
                    add(&format!("package={name}"), true);
                    add("well-known", *is_well_known);
                }
            }
            Kind::ReadSecret { is_shown, .. } => {
                add("secret", true);
                add("shown", *is_shown);
            }
            Kind::Persist { .. } => add("persist", true),
            Kind::Destroy { is_broad, .. } => {
                add("destroy", true);
                add("destroy-all", *is_broad);
            }
            Kind::Grant(_) => add("grant", true),
            Kind::Act(_) => add("act", true),
            Kind::Opaque { .. } => add("opaque", true),
        }
    }
    labels
}

/// What is wrong, if the analysis lacks a label, has a `!label`, or has any where none is expected.
fn fault(text: &str, analysis: &Analysis, expected: &str) -> Option<String> {
    let labels = labels(analysis);
    let holds = |label: &str| match label.strip_prefix('!') {
        Some(label) => !labels.contains(label),
        None => labels.contains(label),
    };
    let is_right =
        expected.split_whitespace().all(holds) && (!expected.is_empty() || labels.is_empty());
    (!is_right).then(|| format!("{text}\n    expected {expected:?}, got {labels:?}"))
}

#[track_caller]
fn assert_no_faults(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Checks a table in which a line `== labels` says what each of the texts below it must give.
/// `⏎` stands for a line break.
#[track_caller]
fn check(table: &str, analyse: impl Fn(&str) -> Analysis) {
    let mut expected = "";
    let lines = table.lines().map(str::trim).filter(|line| !line.is_empty());
    assert_no_faults(lines.filter_map(|line| {
        if let Some(labels) = line.strip_prefix("==") {
            expected = labels.trim();
            return None;
        }
        fault(line, &analyse(&line.replace('⏎', "\n")), expected)
    }));
}
