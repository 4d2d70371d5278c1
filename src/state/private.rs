//! Files that only this user may read, and locks that give up.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::dirs;

/// A stopped process must not hang the agent.
const LOCK_PATIENCE: Duration = Duration::from_millis(1500);

/// Opens or creates a file, and its directory if that is missing.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        // Opening a FIFO would otherwise wait for its other end.
        options.mode(0o600).custom_flags(libc::O_NONBLOCK);
    }
    match (options.create(true).open(path), path.parent()) {
        (Err(error), Some(directory)) if error.kind() == ErrorKind::NotFound => {
            dirs::create_private(directory)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Adds to the end of a file in one write, so that processes which do so at once do not mix.
pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    open(path, File::options().append(true))?.write_all(bytes)
}

/// Replaces a file in one step, so that a reader needs no lock. Writers must take turns.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_extension("draft");
    open(&draft, File::options().write(true).truncate(true))?.write_all(bytes)?;
    let start = Instant::now();
    loop {
        match fs::rename(&draft, path) {
            // Some file systems of Windows refuse while a reader or a virus scanner has the file open.
            Err(error)
                if cfg!(windows)
                    && error.kind() == ErrorKind::PermissionDenied
                    && start.elapsed() < LOCK_PATIENCE / 2 =>
            {
                std::thread::sleep(Duration::from_millis(1))
            }
            result => return result,
        }
    }
}

/// Waits a bounded time for the lock, which is held until the result is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    let (file, start) = (open(path, File::options().write(true))?, Instant::now());
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(Duration::from_millis(1))
            }
            Err(TryLockError::WouldBlock) => {
                return Err(io::Error::other("another process keeps it locked"));
            }
            result => return Ok(result.map(|()| file)?),
        }
    }
}

/// `None` in place of the error that a file does not exist.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}
