//! Which empty containers a file had before the hook went in, so that `uninstall` leaves those.
//!
//! The note is a nicety: without it they go too, which no agent can tell.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::boundary::BodyHash;
use crate::dirs;

/// JSON pointers. The empty one is the file itself.
pub type Empties = Vec<String>;

pub fn recall(file: &Path) -> Empties {
    let bytes = note(file).and_then(fs::read).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

pub fn remember(file: &Path, empties: &Empties) -> io::Result<()> {
    let note = note(file)?;
    if empties.is_empty() {
        return fs::remove_file(note);
    }
    let directory = note.with_file_name("");
    dirs::create_private(&directory)?;
    let mut draft = tempfile::NamedTempFile::new_in(directory)?;
    serde_json::to_writer(&mut draft, empties)?;
    Ok(draft.persist(note).map(drop)?)
}

fn note(file: &Path) -> io::Result<PathBuf> {
    let name = BodyHash::of(&file.to_string_lossy());
    Ok(dirs::state()?.join("installs").join(name.to_string()))
}
