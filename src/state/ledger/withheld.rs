//! Files whose Read was withheld, so that no session writes over what it never saw.
//!
//! Each has a plain marker file that holds the hash of the withheld text. A clean Write therefore
//! opens no database, and a failing one cannot lift the guard.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::boundary::BodyHash;
use crate::dirs;
use crate::state::private;

pub fn mark(file: &Path, hash: BodyHash) -> io::Result<()> {
    // Every hash has the same length, so one write replaces the last and no reader sees it empty.
    let mut marker = private::open(&marker(file)?, fs::File::options().write(true))?;
    marker.write_all(hash.to_string().as_bytes())
}

/// The hash of what was withheld from `file`, by whichever path it was read.
pub fn lookup(file: &Path) -> Option<BodyHash> {
    fs::read_to_string(marker(file).ok()?).ok()?.parse().ok()
}

pub fn clear(file: &Path) {
    let _ = marker(file).and_then(fs::remove_file);
}

fn directory() -> io::Result<PathBuf> {
    Ok(dirs::state()?.join("withheld"))
}

fn marker(file: &Path) -> io::Result<PathBuf> {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let name = BodyHash::of(&file.to_string_lossy());
    Ok(directory()?.join(name.to_string()))
}
