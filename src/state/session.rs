//! What the hook remembers between the calls of one session.
//!
//! It is kept in plain files, so that it works when the ledger does not, and so that a clean call
//! opens no database. Each session has a private directory, which taint shares.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::policy::{Memory, State};
use crate::{dirs, files};

/// Small, read on every call, and replaced whole so that reading needs no lock.
const STATE: &str = "state.json";
/// Hashes of what was said already. It only grows, and it is the file that writers lock.
const SAID: &str = "said";
const EXPIRY: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const LOCK_ATTEMPTS: u32 = 2000;

pub struct Session {
    pub directory: PathBuf,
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

    pub fn state(&self) -> io::Result<State> {
        match files::read(&self.directory.join(STATE), files::MAX_INPUT_BYTES) {
            Ok(bytes) => Ok(serde_json::from_slice(&bytes).unwrap_or_else(|_| State::damaged())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(State::default()),
            Err(error) => Err(error),
        }
    }

    /// Runs `change` while no other hook of the session does, and saves what it changed.
    pub fn update<T>(&self, change: impl FnOnce(&mut Memory) -> T) -> io::Result<T> {
        dirs::create_private(&self.directory)?;
        let mut said_file = private()
            .read(true)
            .append(true)
            .open(self.directory.join(SAID))?;
        lock(&said_file)?;
        let mut said = Vec::new();
        said_file.read_to_end(&mut said)?;
        let state = self.state()?;
        let mut memory = Memory::new(state.clone(), &said);
        let result = change(&mut memory);
        if memory.state != state {
            let draft = self.directory.join("draft");
            let bytes = serde_json::to_vec(&memory.state)?;
            private()
                .write(true)
                .truncate(true)
                .open(&draft)?
                .write_all(&bytes)?;
            fs::rename(draft, self.directory.join(STATE))?;
        }
        said_file.write_all(&memory.newly_said)?;
        Ok(result)
    }
}

/// Whether the hook ever withheld an output or stopped a prompt in this session.
pub fn was_blocked(id: &str) -> bool {
    Session::named(id)
        .and_then(|session| session.state())
        .is_ok_and(|state| state.was_blocked)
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

fn private() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

/// Gives up after about two seconds, so that a stopped process cannot hang the agent.
fn lock(file: &File) -> io::Result<()> {
    for _ in 0..LOCK_ATTEMPTS {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            result => return Ok(result?),
        }
    }
    Err(io::Error::other("another process keeps it locked"))
}
