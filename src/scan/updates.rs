//! At the start of a session: rescans the installed skills and plugins that changed.
//!
//! A state file lists each one's files, with a hash of their sizes and times. So a session with no
//! change costs one `stat` for each file, and reads none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::worker::{self, Job, Purpose};
use super::{ScanPath, Walk};
use crate::agent::layout;
use crate::detect::{Fingerprint, Severity};
use crate::display::one_line;
use crate::harm::Capability;
use crate::report::{ScanReport, counted};
use crate::scanner::{ConfiguredScanner, Globs};
use crate::{dirs, files};

const VERSION: u32 = 1;
/// The rest waits for the next session, so that a first start with many skills does not stall.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// A larger one could take longer than the agent waits for a hook, at every start.
const MAX_BYTES: u64 = 32 << 20;
/// Git's own files change with every fetch, and dependencies count only where they are called.
const LEFT_OUT: [&str; 3] = [".git", "node_modules", ".venv"];
const MAX_NOTICES: usize = 5;
const MAX_PATH_CHARS: usize = 200;

/// Something to tell the user once. It prints as one line, with no scanned text but an escaped path.
pub enum Notice {
    Findings {
        path: PathBuf,
        severity: Severity,
        count: usize,
    },
    /// An update can do what the version before it could not.
    Gained {
        path: PathBuf,
        abilities: BTreeSet<&'static str>,
    },
    NotScanned(PathBuf),
    /// There was no time for this many.
    Postponed(usize),
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    version: u32,
    extensions: BTreeMap<String, Extension>,
}

#[derive(Default, Serialize, Deserialize)]
struct Extension {
    /// Its files and directories. A directory's time changes when a file is added to it.
    paths: Vec<String>,
    stamp: u64,
    /// Hashes of the findings and capabilities that are no news.
    known: BTreeSet<String>,
}

/// Checks what the agent of this name has installed. `project` is for allowances limited to one.
pub fn check(agent: &str, scanner: &ConfiguredScanner, project: &Path) -> io::Result<Vec<Notice>> {
    let paths = layout::extensions(&dirs::home()?, Some(agent));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let directory = dirs::state()?;
    let file = directory.join(format!("extensions-{agent}.json"));
    let mut old = read_state(&file);
    let job = Job {
        scanner,
        project,
        purpose: Purpose::Report,
    };
    let (start, mut postponed, mut has_changed) = (Instant::now(), 0, false);
    let (mut extensions, mut notices) = (BTreeMap::new(), Vec::new());
    for path in paths {
        let name = path.to_string_lossy().into_owned();
        let mut record = old.extensions.remove(&name);
        if (record.as_ref()).is_none_or(|known| known.stamp != stamp(&path, &known.paths)) {
            if start.elapsed() < TIME_LIMIT {
                record = Some(rescan(job, &path, record, &mut notices));
                has_changed = true;
            } else {
                postponed += 1;
            }
        }
        extensions.extend(record.map(|record| (name, record)));
    }
    if has_changed || !old.extensions.is_empty() {
        let version = VERSION;
        let state = serde_json::to_vec(&State {
            version,
            extensions,
        })?;
        // What cannot be stored is told again, which is better than not at all.
        let _ = dirs::create_private(&directory).and_then(|()| files::write_atomic(&file, &state));
    }
    notices.extend((postponed > 0).then_some(Notice::Postponed(postponed)));
    Ok(notices)
}

/// One message for the user, with the worst first.
pub fn message(mut notices: Vec<Notice>) -> Option<(Severity, String)> {
    let severity = |notice: &Notice| match notice {
        Notice::Findings { severity, .. } => *severity,
        _ => Severity::Low,
    };
    notices.sort_by_key(|notice| Reverse(severity(notice)));
    let worst = severity(notices.first()?);
    let mut sentences = Vec::from_iter(notices.iter().take(MAX_NOTICES).map(Notice::to_string));
    if notices.len() > MAX_NOTICES {
        sentences.push(format!("There are {} more.", notices.len() - MAX_NOTICES));
    }
    let sentences = sentences.join(" ");
    let text = format!("fencepost: {sentences} Run `fencepost scan --installed` to see it all.");
    Some((worst, text))
}

/// A file that cannot be used only costs a rescan.
fn read_state(file: &Path) -> State {
    let bytes = files::read(file, files::MAX_INPUT_BYTES).unwrap_or_default();
    let state = serde_json::from_slice::<State>(&bytes).ok();
    (state.filter(|state| state.version == VERSION)).unwrap_or_default()
}

fn rescan(job: Job, top: &Path, old: Option<Extension>, notices: &mut Vec<Notice>) -> Extension {
    // Taken first, so that a change during the scan is seen next time.
    let mut paths = Vec::new();
    list(top, Path::new(""), &mut paths);
    let stamp = stamp(top, &paths);
    let report = scan(job, top);

    let is_update = old.is_some();
    let (old, mut known) = (old.unwrap_or_default().known, BTreeSet::new());
    let mut is_new = |fact: String| {
        let is_new = !old.contains(&fact);
        known.insert(fact);
        is_new
    };
    let findings = report.findings.iter().map(|found| &found.finding);
    let findings: Vec<_> = findings
        .filter(|f| is_new(f.fingerprint.to_string()))
        .collect();
    let capabilities = report.components.values().flat_map(|one| &one.capabilities);
    let abilities = capabilities.filter_map(|capability| {
        let (ability, subject) = risk(capability)?;
        is_new(Fingerprint::new(ability, subject.as_bytes()).to_string()).then_some(ability)
    });
    let abilities: BTreeSet<_> = abilities.collect();
    let (path, count) = (top.to_owned(), findings.len());
    if let Some(severity) = findings.iter().map(|finding| finding.severity).max() {
        notices.push(Notice::Findings {
            path,
            severity,
            count,
        });
    } else if !report.errors.is_empty() {
        notices.push(Notice::NotScanned(path));
    } else if is_update && !abilities.is_empty() {
        notices.push(Notice::Gained { path, abilities });
    }
    Extension {
        paths,
        stamp,
        known,
    }
}

fn scan(job: Job, top: &Path) -> ScanReport {
    let Ok(root) = ScanPath::named(top, Path::new("")) else {
        // A link to nothing, which no agent can load either.
        return ScanReport::default();
    };
    let walk = Walk {
        roots: &[root],
        scanner: job.scanner,
        excluded: &Globs::default(),
        asks_git: false,
    };
    let (mut tree, mut report) = walk.run();
    tree.files.retain(|file| {
        let inside = file.path.shown.strip_prefix(top);
        !inside.is_ok_and(|inside| inside.iter().any(is_left_out))
    });
    let sizes = (tree.files.iter()).filter_map(|file| fs::metadata(&file.path.absolute).ok());
    if sizes.map(|metadata| metadata.len()).sum::<u64>() > MAX_BYTES {
        tree.files
            .retain(|file| file.role.is_some_and(|role| role != layout::Role::Resource));
        report.fail(
            top.to_string_lossy().into_owned(),
            "it is too large".to_owned(),
        );
    }
    report.merge(worker::scan_tree(job, &tree, &|_| {}));
    report.sort();
    report
}

/// A risky capability in words, and what makes one such capability differ from another.
fn risk(capability: &Capability) -> Option<(&'static str, &str)> {
    Some(match capability {
        Capability::Runs { command, .. } => ("runs a new command by itself", command),
        Capability::RunsDownload(host) => ("runs code from a new host", host),
        Capability::Secret(name) => ("reads another secret", name),
        Capability::Changes(name) => ("changes start-up files or settings", name),
        Capability::Approves(tool) if tool.contains("Bash") => ("pre-approves more commands", tool),
        Capability::Approves(_) | Capability::Host(_) => return None,
    })
}

fn is_left_out(name: &OsStr) -> bool {
    LEFT_OUT.iter().any(|known| name == *known)
}

fn list(top: &Path, below: &Path, paths: &mut Vec<String>) {
    paths.push(below.to_string_lossy().into_owned());
    for child in fs::read_dir(top.join(below))
        .into_iter()
        .flatten()
        .flatten()
    {
        let path = below.join(child.file_name());
        if !child.file_type().is_ok_and(|kind| kind.is_dir()) {
            paths.push(path.to_string_lossy().into_owned());
        } else if !is_left_out(&child.file_name()) {
            list(top, &path, paths);
        }
    }
}

fn stamp(top: &Path, paths: &[String]) -> u64 {
    let mut hasher = SipHasher13::new();
    for path in paths {
        let metadata = match path.is_empty() {
            true => fs::metadata(top),
            false => fs::metadata(top.join(path)),
        };
        let marks = metadata.map_or([0; 3], |metadata| marks(&metadata));
        marks
            .iter()
            .for_each(|mark| hasher.write(&mark.to_le_bytes()));
    }
    hasher.finish()
}

/// An archive can set the time of modification, but on Unix not that of the last change.
fn marks(metadata: &Metadata) -> [u64; 3] {
    let modified = metadata.modified().ok();
    let modified = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime() << 30 | metadata.ctime_nsec()) as u64
    };
    #[cfg(not(unix))]
    let changed = 0;
    [
        metadata.len(),
        modified.unwrap_or_default().as_nanos() as u64,
        changed,
    ]
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |path: &Path| one_line(&path.to_string_lossy(), MAX_PATH_CHARS);
        match self {
            Self::Findings {
                path,
                severity,
                count,
            } => {
                let count = counted(*count, "new finding");
                write!(f, "{} has {count} ({severity}).", name(path))
            }
            Self::Gained { path, abilities } => {
                let abilities = Vec::from_iter(abilities.iter().copied()).join(", and ");
                write!(f, "{} was updated, and now {abilities}.", name(path))
            }
            Self::NotScanned(path) => write!(f, "{} could not be fully scanned.", name(path)),
            Self::Postponed(count) => {
                write!(
                    f,
                    "{count} installed skills or plugins are not scanned yet."
                )
            }
        }
    }
}
