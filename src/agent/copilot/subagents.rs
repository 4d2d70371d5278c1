//! Finding the top session of a subagent, whose latch and taint it shares.
//!
//! A subagent's events name only its parent. That is enough for a child of the top session, and for
//! a deeper one the parent's top session is noted when the parent starts.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::{dirs, files};

const KEEP: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Only the start of a subagent comes with a transcript, which lies in the top session's directory.
pub fn top_session<'a>(subagent: &str, parent: &'a str, transcript: Option<&'a str>) -> &'a str {
    let directory = transcript.and_then(|path| Path::new(path).parent()?.file_name()?.to_str());
    if let Some(top) = directory {
        // Without a state directory there is no latch to share, and the hook says so.
        let _ = note(subagent, top);
        return top;
    }
    match path(parent).and_then(|path| files::read(&path, 1024)) {
        // An event borrows its text, and this process handles one event.
        Ok(top) => files::decode(&top).into_owned().leak(),
        Err(_) => parent,
    }
}

fn note(subagent: &str, top: &str) -> io::Result<()> {
    let path = path(subagent)?;
    let directory = path.with_file_name("");
    dirs::create_private(&directory)?;
    for old in files::children(&directory) {
        let age = old
            .metadata()
            .and_then(|it| it.modified())
            .map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > KEEP) {
            let _ = fs::remove_file(old);
        }
    }
    files::write_atomic(&path, top.as_bytes())
}

fn path(subagent: &str) -> io::Result<PathBuf> {
    Ok(dirs::state()?.join("subagents").join(hex::encode(subagent)))
}
