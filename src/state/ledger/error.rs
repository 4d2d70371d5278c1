//! Why the ledger failed, and what the user can do about it.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use rusqlite::ErrorCode;

#[derive(Clone, Debug)]
pub struct Error {
    path: PathBuf,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    NoHome,
    Locked,
    Corrupt,
    ReadOnly,
    Full,
    Newer,
    Inaccessible,
    /// A deletion is committed, but the journal could not be cleared.
    Traces,
}

impl Error {
    pub(super) fn new(path: &Path, kind: impl Into<Kind>) -> Self {
        Self {
            path: path.to_owned(),
            kind: kind.into(),
        }
    }

    /// A fixed text, so a model may read it.
    pub fn cause(&self) -> &'static str {
        self.cause_and_remedy().0
    }

    fn cause_and_remedy(&self) -> (&'static str, &'static str) {
        match self.kind {
            Kind::NoHome => ("the ledger has no directory", "set HOME"),
            Kind::Locked => ("the ledger is locked", "close the program that has it open"),
            Kind::Corrupt => (
                "the ledger is corrupt or is some other file",
                "move it away to start a new one",
            ),
            Kind::ReadOnly => (
                "the ledger is read-only",
                "make it, its `-wal` and `-shm` files and its directory writable",
            ),
            Kind::Full => ("the ledger's disk is full", "free some space"),
            Kind::Newer => ("the ledger is from a newer release", "upgrade fencepost"),
            Kind::Inaccessible => (
                "the ledger cannot be read or written",
                "check that its directory is writable and that the disk is not full",
            ),
            Kind::Traces => (
                "the text is deleted, but the ledger is in use, so its bytes are still on the disk",
                "close the program that has it open, then run `fencepost log` to clear them",
            ),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cause, remedy) = self.cause_and_remedy();
        write!(f, "{}: {cause}; {remedy}", self.path.display())
    }
}

impl std::error::Error for Error {}

impl From<rusqlite::Error> for Kind {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => Self::Locked,
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => Self::ReadOnly,
            Some(ErrorCode::DiskFull) => Self::Full,
            // A missing table and a value of the wrong type are the last two.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
            | None => Self::Corrupt,
            Some(_) => Self::Inaccessible,
        }
    }
}

impl From<io::Error> for Kind {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Self::ReadOnly,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::Inaccessible,
        }
    }
}
