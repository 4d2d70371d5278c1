//! What an adapter must keep from one event to understand a later one: a small file for each key.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use crate::boundary::BodyHash;
use crate::{dirs, files};

const KEEP: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// A failure is not reported here: the session's state cannot be saved either, and the hook says so.
pub fn put(key: &[&str], value: &str) {
    let write = || {
        let path = path(key)?;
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
        files::write_atomic(&path, value.as_bytes())
    };
    if !cfg!(fuzzing) {
        let _ = write();
    }
}

pub fn get(key: &[&str]) -> Option<String> {
    String::from_utf8(files::read(&path(key).ok()?, 1024).ok()?).ok()
}

fn path(key: &[&str]) -> io::Result<PathBuf> {
    let name = BodyHash::of(&key.join("\0")).to_string();
    Ok(dirs::state()?.join("notes").join(name))
}
