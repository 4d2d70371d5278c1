//! A team's file of accepted findings.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::detect::Fingerprint;
use crate::files;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Baseline {
    version: u32,
    findings: Vec<Entry>,
}

/// Only the fingerprint counts. The rest is for whoever reviews a change to the file.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    pub rule: String,
    pub fingerprint: String,
}

/// The accepted fingerprints.
pub fn read(path: &Path) -> Result<HashSet<Fingerprint>> {
    parse(path).with_context(|| format!("cannot use the baseline {}", path.display()))
}

fn parse(path: &Path) -> Result<HashSet<Fingerprint>> {
    let bytes = files::read(path, files::MAX_INPUT_BYTES)?;
    let Baseline { version, findings } = serde_json::from_str(&files::decode(&bytes))?;
    ensure!(
        version == VERSION,
        "it has version {version}; upgrade fencepost"
    );
    let fingerprint = |Entry { fingerprint, .. }| {
        let parsed = fingerprint.parse().ok();
        parsed.with_context(|| format!("the fingerprint `{fingerprint}` is not 32 hex digits"))
    };
    findings.into_iter().map(fingerprint).collect()
}

/// Writes the entries in a fixed order, and returns how many differ.
pub fn write(path: &Path, mut findings: Vec<Entry>) -> Result<usize> {
    let is_taken = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    ensure!(
        !is_taken || parse(path).is_ok(),
        "{} is not a baseline that this version can read; delete it or choose another name",
        path.display()
    );
    findings.sort();
    findings.dedup();
    let baseline = Baseline {
        version: VERSION,
        findings,
    };
    let json = serde_json::to_string_pretty(&baseline)? + "\n";
    files::write_atomic(path, json.as_bytes())
        .with_context(|| format!("cannot write the baseline {}", path.display()))?;
    Ok(baseline.findings.len())
}
