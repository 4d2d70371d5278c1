//! The user's approval of a project file: its path, and a hash of it and the files that it names.

use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::file::SettingsFile;
use crate::{dirs, files};

const RECORDS: &str = "trusted";

/// A project file as it was read. Approving this cannot cover an edit made in the meantime.
pub struct Snapshot {
    path: PathBuf,
    digest: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Trusted,
    Changed,
    Unknown,
}

impl Snapshot {
    pub fn of(file: &SettingsFile) -> Self {
        let mut digest = Sha256::new_with_prefix(Sha256::digest(&file.text));
        for named in file.named_files() {
            match files::read(&named, files::MAX_INPUT_BYTES) {
                Ok(bytes) => digest.update(Sha256::digest(bytes)),
                Err(_) => digest.update([0; 32]),
            }
        }
        Self {
            path: file.path.clone(),
            digest: hex::encode(digest.finalize()),
        }
    }

    pub fn approve(&self) -> io::Result<()> {
        let path = real_location(&self.path)?;
        dirs::create_private(&records()?)?;
        let record = format!("1 {}\n{}\n", self.digest, path.display());
        let mut draft = tempfile::NamedTempFile::new_in(records()?)?;
        io::Write::write_all(&mut draft, record.as_bytes())?;
        draft.persist(record_path(&path)?)?;
        Ok(())
    }
}

pub fn standing(file: &SettingsFile) -> Standing {
    let read = |path: &Path| files::read(&record_path(path)?, 1 << 20);
    // Most paths are real already, and resolving one costs a call for each directory in it.
    match read(&file.path).or_else(|_| read(&real_location(&file.path)?)) {
        Ok(record)
            if record.starts_with(format!("1 {}\n", Snapshot::of(file).digest).as_bytes()) =>
        {
            Standing::Trusted
        }
        Ok(_) => Standing::Changed,
        Err(_) => Standing::Unknown,
    }
}

pub fn revoke(path: &Path) -> io::Result<()> {
    match std::fs::remove_file(record_path(&real_location(path)?)?) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Makes the user's approvals count for a process whose `XDG_STATE_HOME` is `state_home`.
pub fn copy_records(state_home: &Path) -> io::Result<()> {
    let copies = state_home.join(dirs::NAME).join(RECORDS);
    dirs::create_private(&copies)?;
    let found = records().and_then(std::fs::read_dir).into_iter().flatten();
    for record in found.flatten() {
        std::fs::copy(record.path(), copies.join(record.file_name()))?;
    }
    Ok(())
}

/// Resolves the directory only, so that a link to a trusted file gains none of its trust.
fn real_location(path: &Path) -> io::Result<PathBuf> {
    let directory = path.parent().unwrap_or(path).canonicalize()?;
    Ok(directory.join(path.file_name().unwrap_or_default()))
}

fn records() -> io::Result<PathBuf> {
    Ok(dirs::state()?.join(RECORDS))
}

fn record_path(path: &Path) -> io::Result<PathBuf> {
    let name = Sha256::digest(path.as_os_str().as_encoded_bytes());
    Ok(records()?.join(hex::encode(name)))
}
