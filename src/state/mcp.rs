//! What MCP proxies leave for the hook, as private files in one directory.
//!
//! A proxy does not know its client's session, so news is addressed to a project. The directory
//! exists only while there is news, so the hook usually pays one failed `opendir`.
//!
//! | File | Holds | Goes |
//! | --- | --- | --- |
//! | `tell-HASH-PLACE` | News for one session | When a hook takes it, or after a day |
//! | `taint-HASH-PLACE` | A flagged definition, for every session | A week after it was last listed |
//! | `warned-TOKEN` | The severity of a warning in a result | When a hook takes it, or after ten minutes |

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::private;
use crate::boundary::BodyHash;
use crate::detect::Severity;
use crate::{dirs, files};

const TELL: Kind = Kind("tell-", Duration::from_secs(24 * 60 * 60));
const TAINT: Kind = Kind("taint-", Duration::from_secs(7 * 24 * 60 * 60));
const WARNED: Kind = Kind("warned-", Duration::from_secs(10 * 60));
const MAX_FILES_OF_A_KIND: usize = 64;
const MAX_FILE_BYTES: u64 = 1 << 20;
const REFERENCE: &str = " Reference: ";
const TOKEN_BYTES: usize = 8;

/// The start of a file's name, and how long the file counts.
#[derive(Clone, Copy)]
struct Kind(&'static str, Duration);

/// One thing that a proxy found.
#[derive(Clone, Serialize, Deserialize)]
pub struct News {
    /// Names its record in the ledger.
    pub hash: BodyHash,
    /// For the user. It holds no scanned text, and only one session gets it.
    pub message: Option<String>,
    pub severity: Severity,
    pub is_withheld: bool,
    /// It describes the server, so every session of the project gets `text`.
    pub is_definition: bool,
    /// Where `text` came from, in words that a model may read.
    pub source: String,
    /// Flagged text, for taint. It may be empty.
    pub text: String,
}

/// Leaves news for the sessions in `project`.
pub fn publish(project: &Path, news: &News) -> io::Result<()> {
    let project = real(project);
    let name = format!(
        "{}-{}",
        news.hash.short(),
        BodyHash::of(&project.to_string_lossy()).short()
    );
    let mut news = news.clone();
    if news.is_definition {
        let lasting = News {
            message: None,
            is_withheld: false,
            text: std::mem::take(&mut news.text),
            ..news.clone()
        };
        write(TAINT, &name, &serde_json::to_vec(&(&project, lasting))?)?;
    }
    write(TELL, &name, &serde_json::to_vec(&(&project, news))?)
}

/// What the session that keeps its files in `session` has not been given yet.
pub fn news(session: &Path, project: &Path) -> Vec<News> {
    let files = current_files();
    let project = files.first().map(|_| real(project)).unwrap_or_default();
    let take = |(_, name, path): (SystemTime, String, PathBuf)| {
        let marker = session.join(format!("mcp-{name}"));
        if name.starts_with(WARNED.0) || marker.exists() {
            return None;
        }
        let bytes = files::read(&path, MAX_FILE_BYTES).ok()?;
        let (place, news): (PathBuf, News) = serde_json::from_slice(&bytes).ok()?;
        // Some clients start their servers in the home directory, or at the root.
        if !project.starts_with(&place) && !place.starts_with(&project) {
            return None;
        }
        match name.starts_with(TELL.0) {
            true => fs::remove_file(&path).ok()?,
            // Without the marker, the session only gets the text again.
            false => _ = private::append(&marker, b""),
        }
        Some(news)
    };
    files.into_iter().filter_map(take).collect()
}

/// A sentence for the end of a warning, with a token that no server can guess.
pub fn reference(severity: Severity) -> io::Result<String> {
    let mut token = [0; TOKEN_BYTES];
    getrandom::fill(&mut token).map_err(|error| io::Error::other(error.to_string()))?;
    let token = hex::encode(token);
    write(WARNED, &token, &serde_json::to_vec(&severity)?)?;
    Ok(format!("{REFERENCE}{token}."))
}

/// Whether a proxy has put a warning of at least this severity into `text`. Each counts once.
pub fn was_warned_of(text: &str, severity: Severity) -> bool {
    let take = || {
        let token = text.split_once(REFERENCE)?.1.get(..2 * TOKEN_BYTES)?;
        let wanted = format!("{}{token}", WARNED.0);
        let (.., path) = current_files()
            .into_iter()
            .find(|(_, name, _)| *name == wanted)?;
        let warned: Severity = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        fs::remove_file(path).ok().map(|()| warned)
    };
    take() >= Some(severity)
}

/// Deletes the news of a text that the user has allowed or wants forgotten.
pub fn forget(hash: BodyHash) {
    let infix = format!("-{}-", hash.short());
    for (_, name, path) in current_files() {
        if name.contains(&infix) {
            let _ = fs::remove_file(path);
        }
    }
}

fn write(Kind(prefix, _): Kind, name: &str, bytes: &[u8]) -> io::Result<()> {
    let files = current_files();
    let newest_first = files
        .iter()
        .rev()
        .filter(|(_, name, _)| name.starts_with(prefix));
    for (.., path) in newest_first.skip(MAX_FILES_OF_A_KIND - 1) {
        let _ = fs::remove_file(path);
    }
    let path = directory()?.join(format!("{prefix}{name}"));
    // A hook may remove the empty directory between its creation and the file's.
    private::replace(&path, bytes).or_else(|_| private::replace(&path, bytes))
}

/// Oldest first. Deletes those that have expired, and then the directory if it is empty.
fn current_files() -> Vec<(SystemTime, String, PathBuf)> {
    let Ok(entries) = directory().and_then(fs::read_dir) else {
        return Vec::new();
    };
    let current = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let mut kinds = [TELL, TAINT, WARNED].into_iter();
        let Kind(_, lifetime) = kinds.find(|kind| name.starts_with(kind.0))?;
        let time = entry.metadata().ok()?.modified().ok()?;
        if time.elapsed().is_ok_and(|age| age > lifetime) {
            let _ = fs::remove_file(entry.path());
            return None;
        }
        // A name with an extension is a draft that is still being written.
        (!name.contains('.')).then(|| (time, name, entry.path()))
    };
    let mut files = Vec::from_iter(entries.flatten().filter_map(current));
    files.sort();
    if files.is_empty() {
        let _ = directory().and_then(fs::remove_dir);
    }
    files
}

fn directory() -> io::Result<PathBuf> {
    Ok(dirs::state()?.join("mcp"))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
