//! What the hook remembers between the calls of one session.
//!
//! It is kept in plain files, so that it works when the ledger does not, and so that a clean call
//! opens no database. Each session has a private directory, which taint shares.

pub mod story;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::ledger::Time;
use super::private::{self, if_present};
use crate::{dirs, files};
pub use story::{Heading, SourceLine, Story};

/// Small, and read on every call.
const STATE: &str = "state.json";
/// Hashes of what was said already. It only grows.
const SAID: &str = "said";
const LOCK: &str = "lock";
// Empty files, which can still be made when the disk is full.
const BLOCKED: &str = "blocked";
const FAULTY: &str = "faulty";
const EXPIRY: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Clone)]
pub struct Session {
    pub directory: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The hook never answered an event of this session, or its files have expired.
    Unseen,
    Clean,
    /// The hook withheld an output, stopped a prompt or refused a call.
    Blocked,
}

/// The files that one hook at a time may change.
pub struct Locked<'s> {
    session: &'s Session,
    _lock: File,
}

impl Session {
    /// Touches no file. The id comes from outside, so it is hashed unless it is a UUID.
    pub fn named(id: &str) -> io::Result<Self> {
        let is_uuid = id.len() == 36
            && id
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'));
        // A process's first hash asks for the processor's features, which is slow in a VM.
        let name = match is_uuid {
            true => id.to_owned(),
            false => hex::encode(&Sha256::digest(id)[..16]),
        };
        Ok(Self {
            directory: root()?.join(name),
        })
    }

    /// The state as it was last saved, if it ever was.
    pub fn state(&self) -> io::Result<Option<Vec<u8>>> {
        self.read(STATE)
    }

    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        if_present(files::read(&self.directory.join(name), u64::MAX >> 1))
    }

    pub fn lock(&self) -> io::Result<Locked<'_>> {
        Ok(Locked {
            session: self,
            _lock: private::lock(&self.directory.join(LOCK))?,
        })
    }

    pub fn mark_blocked(&self) -> io::Result<()> {
        private::append(&self.directory.join(BLOCKED), b"")
    }

    /// Notes that something could not be saved, so that the session never passes for a clean one.
    pub fn mark_faulty(&self) {
        // If this fails too, `status` finds the directory unwritable.
        let _ = private::append(&self.directory.join(FAULTY), b"");
    }

    /// An error where the session's files cannot vouch for it.
    pub fn status(&self) -> io::Result<Status> {
        if self.read(BLOCKED)?.is_some() {
            return Ok(Status::Blocked);
        }
        if self.read(FAULTY)?.is_some() {
            return Err(io::Error::other("the hook could not save all of its state"));
        }
        let Some(state) = self.state()? else {
            return Ok(Status::Unseen);
        };
        serde_json::from_slice::<serde::de::IgnoredAny>(&state)?;
        tempfile::tempfile_in(&self.directory)?;
        Ok(Status::Clean)
    }

    /// The gravest status among the sessions in which a file has changed since `time`.
    pub fn status_of_all(time: Option<Time>) -> io::Result<Status> {
        let is_old = |file: PathBuf| {
            let changed = fs::metadata(file).and_then(|file| file.modified());
            changed.is_ok_and(|changed| Some(Time::from(changed)) < time)
        };
        let mut gravest = Status::Unseen;
        for session in if_present(fs::read_dir(root()?))?.into_iter().flatten() {
            let directory = session?.path();
            if !files::children(&directory).all(is_old) {
                gravest = gravest.max(Self { directory }.status()?);
            }
        }
        Ok(gravest)
    }
}

impl Locked<'_> {
    pub fn said(&self) -> io::Result<Vec<u8>> {
        Ok(self.session.read(SAID)?.unwrap_or_default())
    }

    pub fn save_state(&self, state: &[u8]) -> io::Result<()> {
        private::replace(&self.session.directory.join(STATE), state)
    }

    pub fn add_said(&self, said: &[u8]) -> io::Result<()> {
        private::append(&self.session.directory.join(SAID), said)
    }
}

/// Deletes the sessions in which no file has changed for thirty days.
pub fn expire() {
    let Ok(sessions) = root().and_then(fs::read_dir) else {
        return;
    };
    for session in sessions.flatten().map(|entry| entry.path()) {
        let all_files_stale = || {
            fs::read_dir(&session)
                .is_ok_and(|files| files.flatten().all(|file| is_stale(&file.path())))
        };
        if is_stale(&session) && all_files_stale() {
            // Another hook may be deleting it too, and the next session start tries again.
            let _ = fs::remove_dir_all(&session);
        }
    }
}

fn is_stale(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > EXPIRY))
}

pub fn root() -> io::Result<PathBuf> {
    Ok(dirs::state()?.join("sessions"))
}
