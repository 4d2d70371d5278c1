//! A team's file of accepted findings.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::detect::{Finding, Fingerprint};
use crate::files;

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct BaselineFile {
    version: u32,
    findings: Vec<AcceptedFinding>,
}

/// The fingerprint is what counts. The rest is for whoever reviews a change to the file.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AcceptedFinding {
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    pub rule: String,
    pub fingerprint: String,
}

#[derive(Default)]
pub struct Baseline {
    fingerprints: HashSet<Fingerprint>,
    /// The rules and fingerprints of a version 1 file, by the real path of the file that they were
    /// made for. They cover a finding's own lines only, so in another file they would accept any
    /// order that follows those lines.
    version_1: HashMap<PathBuf, Vec<(String, Fingerprint)>>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| format!("cannot use the baseline {}", path.display()))
    }

    /// Whether this finding of `text` is accepted. `path` is the file that holds the text.
    pub fn accepts(&self, finding: &Finding, text: &str, path: Option<&Path>) -> bool {
        let in_version_1 = || {
            let stored = self.version_1.get(&real_path(path?))?;
            Some(finding.matches_version_1(text, stored))
        };
        self.fingerprints.contains(&finding.fingerprint) || in_version_1() == Some(true)
    }

    fn parse(path: &Path) -> Result<Self> {
        let bytes = files::read(path, files::MAX_INPUT_BYTES)?;
        let BaselineFile { version, findings } = serde_json::from_str(&files::decode(&bytes))?;
        ensure!(
            (1..=VERSION).contains(&version),
            "it has version {version}; upgrade fencepost"
        );
        let (mut baseline, roots) = (Self::default(), roots(path)?);
        for AcceptedFinding {
            path,
            rule,
            fingerprint,
        } in findings
        {
            let fingerprint: Fingerprint = fingerprint
                .parse()
                .ok()
                .with_context(|| format!("the fingerprint `{fingerprint}` is not 32 hex digits"))?;
            baseline.fingerprints.insert(fingerprint);
            let candidates = roots.iter().map(|root| root.join(&path));
            for file in candidates.filter(|file| version == 1 && file.is_file()) {
                let stored = baseline.version_1.entry(real_path(&file)).or_default();
                stored.push((rule.clone(), fingerprint));
            }
        }
        Ok(baseline)
    }
}

/// Where a baseline's paths may start. They are relative to where `scan` ran, which the file does
/// not say: here, as in CI, or at or above the baseline.
fn roots(baseline: &Path) -> Result<Vec<PathBuf>> {
    let baseline = path::absolute(baseline)?;
    let above = baseline.ancestors().skip(1).map(Path::to_owned);
    Ok(above.chain(env::current_dir()).collect())
}

fn real_path(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Writes the findings in a fixed order, and returns how many differ.
pub fn write(path: &Path, mut findings: Vec<AcceptedFinding>) -> Result<usize> {
    let is_taken = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    ensure!(
        !is_taken || Baseline::parse(path).is_ok(),
        "{} is not a baseline that this version can read; delete it or choose another name",
        path.display()
    );
    findings.sort();
    findings.dedup();
    let baseline = BaselineFile {
        version: VERSION,
        findings,
    };
    let json = serde_json::to_string_pretty(&baseline)? + "\n";
    files::write_atomic(path, json.as_bytes())
        .with_context(|| format!("cannot write the baseline {}", path.display()))?;
    Ok(baseline.findings.len())
}
