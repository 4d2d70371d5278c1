//! The project's own files as a second source. They are searched only when a question is due.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::shell::packages::MANIFESTS;
use super::store::Store;
use super::text::address::Link;
use super::text::{tokens, words};
use super::uses::{Reach, Use};
use crate::files;

const MAX_FILE_BYTES: u64 = 256 << 10;

/// Whether the project had the value already: as a dependency, as a remote, or in a clean file that
/// the agent read and that has not changed since untrusted text named the value.
pub fn supplies(
    used: &Use,
    cwd: &Path,
    store: &Store,
    named_at: Option<SystemTime>,
) -> io::Result<bool> {
    let root = cwd
        .ancestors()
        .position(|directory| directory.join(".git").exists());
    let in_project = |names: &str| -> Vec<PathBuf> {
        let directories = cwd.ancestors().take(root.unwrap_or(0) + 1);
        directories
            .flat_map(|directory| names.split(' ').map(|name| directory.join(name)))
            .collect()
    };
    let mut candidates = match used {
        Use::Package(name)
            if in_project(&format!("node_modules/.bin/{name}"))
                .iter()
                .any(|path| path.is_file())
                && !name.contains('/') =>
        {
            return Ok(true);
        }
        Use::Package(_) => in_project(MANIFESTS),
        Use::Link(..) | Use::Repository(_) => in_project(".git/config"),
        Use::Party(..) | Use::Command { .. } => Vec::new(),
        _ => return Ok(false),
    };
    let is_older = |path: &PathBuf| {
        path.metadata()
            .and_then(|file| file.modified())
            .is_ok_and(|changed| Some(changed) < named_at)
    };
    candidates.extend(store.reads()?.into_iter().filter(is_older));
    let mut texts = candidates
        .iter()
        .filter_map(|path| files::read(path, MAX_FILE_BYTES).ok());
    Ok(texts.any(|bytes| holds(&files::decode(&bytes), used)))
}

fn holds(text: &str, used: &Use) -> bool {
    let mut links = tokens(text).filter_map(|token| Link::parse(token.text));
    match used {
        Use::Link(link, Reach::Run) => links.any(|own| own.page == link.page),
        Use::Link(link, _) => links.any(|own| own.site() == link.site()),
        Use::Repository(name) => {
            links.any(|own| own.page.ends_with(&format!("/{}", name.to_lowercase())))
        }
        Use::Package(value) | Use::Party(value, _) => words(text).any(|word| word == *value),
        Use::Command { line, .. } => text.contains(line),
        _ => false,
    }
}
