//! Opens, creates, upgrades and checks the SQLite file, and runs transactions on it.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as KEEP_JOURNAL;
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior};

use super::error::{Error, Kind};
use super::{Ledger, Result};
use crate::dirs;

const FILE_NAME: &str = "ledger.db";
/// Step N turns version N - 1 into version N. A new ledger runs them all.
const MIGRATIONS: [&str; 2] = [include_str!("schema/1.sql"), include_str!("schema/2.sql")];
const VERSION: u32 = MIGRATIONS.len() as u32;
/// "fncp", in the header of the file.
const APPLICATION_ID: u32 = 0x666e_6370;
/// Long enough for a crowd of hooks to take turns, and well inside an agent's timeout.
const LOCK_WAIT: Duration = Duration::from_secs(5);
/// Each new process reads the whole journal, so it has to stay small.
const MAX_JOURNAL_BYTES: u64 = 192 << 10;

pub(super) struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Ledger {
    /// Runs a query. A ledger that does not exist yet gives the empty answer.
    pub(super) fn read<T: Default>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        if self.database.get().is_none() && is_absent() {
            return Ok(T::default());
        }
        let Database { connection, path } = self.database()?;
        query(connection).map_err(|error| Error::new(path, error))
    }

    /// Runs a change as one transaction, and has it synced into the file when the process ends.
    pub(super) fn write<T>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let value = self.append(change)?;
        self.fold_journal_on_close();
        Ok(value)
    }

    /// As `write`, but leaves the change in the journal for as long as that is small.
    pub(super) fn append<T>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let Database { connection, path } = self.database()?;
        let value = transaction(connection, change).map_err(|error| {
            // Waits must not add up to the agent's timeout, past which it ignores the hook.
            let _ = connection.busy_timeout(Duration::ZERO);
            Error::new(path, error)
        })?;
        let journal = fs::metadata(path.with_extension("db-wal"));
        if journal.is_ok_and(|journal| journal.len() > MAX_JOURNAL_BYTES) {
            self.fold_journal_on_close();
        }
        Ok(value)
    }

    /// Fails as the next write would, and changes nothing.
    pub fn check(&self) -> Result<()> {
        match is_absent() {
            true => Ok(()),
            false => self.append(|db| db.execute_batch("DELETE FROM records WHERE 0")),
        }
    }

    /// Has the journal folded into the file and deleted, if no other process then has it open.
    pub fn fold_journal_on_close(&self) {
        if let Some(Ok(database)) = self.database.get() {
            let _ = database.connection.set_db_config(KEEP_JOURNAL, false);
        }
    }

    pub(super) fn database(&self) -> Result<&Database> {
        let opened = self.database.get_or_init(|| {
            let directory = dirs::state();
            let directory = directory.map_err(|_| Error::new(FILE_NAME.as_ref(), Kind::NoHome))?;
            let path = directory.join(FILE_NAME);
            let connection = connect(&directory, &path).map_err(|kind| Error::new(&path, kind))?;
            Ok(Database { connection, path })
        });
        opened.as_ref().map_err(Error::clone)
    }
}

impl Database {
    /// Rewrites the file and empties the journal, so that no deleted byte is left in either.
    pub(super) fn scrub(&self) -> Result<()> {
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let vacuumed = self.connection.execute_batch("VACUUM");
        let is_busy =
            vacuumed.and_then(|()| self.connection.query_row(checkpoint, [], |row| row.get(0)));
        match is_busy {
            Ok(false) => Ok(()),
            Ok(true) => Err(Error::new(&self.path, Kind::Traces)),
            Err(error) => Err(Error::new(&self.path, error)),
        }
    }
}

fn is_absent() -> bool {
    let metadata = dirs::state().and_then(|directory| fs::metadata(directory.join(FILE_NAME)));
    metadata.is_err_and(|error| error.kind() != ErrorKind::PermissionDenied)
}

fn connect(directory: &Path, path: &Path) -> std::result::Result<Connection, Kind> {
    prepare_file(directory, path)?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.set_db_config(KEEP_JOURNAL, true)?;
    connection.busy_timeout(LOCK_WAIT)?;
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")?;
    let version = version(&connection)?;
    if version == 0 {
        enable_journal(&connection)?;
    }
    if version < VERSION {
        migrate(&connection)?;
    }
    Ok(connection)
}

/// 0 for a file with no tables.
fn version(connection: &Connection) -> std::result::Result<u32, Kind> {
    if pragma(connection, "schema_version")? == 0 {
        return Ok(0);
    }
    let owner = pragma(connection, "application_id")?;
    match (owner, pragma(connection, "user_version")?) {
        (APPLICATION_ID, version @ 1..=VERSION) => Ok(version),
        (APPLICATION_ID, _) => Err(Kind::Newer),
        _ => Err(Kind::Corrupt),
    }
}

/// All steps are one transaction, so a failure leaves the old version whole.
fn migrate(connection: &Connection) -> std::result::Result<(), Kind> {
    let db = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    // Another process may have done it while this one waited for the lock.
    for step in &MIGRATIONS[version(&db)? as usize..] {
        db.execute_batch(step)?;
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    db.pragma_update(None, "user_version", VERSION)?;
    Ok(db.commit()?)
}

/// Creates the file for this user alone; SQLite gives its journal the same mode.
///
/// An existing file must start as a database does. SQLite would not notice while the journal holds
/// the first page, and would write over the file later.
fn prepare_file(directory: &Path, path: &Path) -> std::result::Result<(), Kind> {
    const MAGIC: &[u8] = b"SQLite format 3\0";
    let mut options = OpenOptions::new();
    options.read(true);
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Err(Kind::Corrupt),
        Ok(_) => {}
        Err(_) => {
            dirs::create_private(directory)?;
            options.write(true).create(true);
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
    }
    // Some file systems have no modes, and the evidence is worth keeping there too.
    #[cfg(unix)]
    let _ = dirs::keep_private(directory);
    let mut start = [0; MAGIC.len()];
    match options.open(path)?.read(&mut start)? {
        0 => Ok(()),
        _ if start == MAGIC => Ok(()),
        _ => Err(Kind::Corrupt),
    }
}

fn enable_journal(connection: &Connection) -> rusqlite::Result<()> {
    // When processes race to change the journal mode, SQLite fails the losers without waiting.
    let deadline = Instant::now() + LOCK_WAIT;
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
        let is_busy = error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy);
        if !is_busy || Instant::now() > deadline {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// Takes the write lock first, because SQLite does not wait for it after a read.
fn transaction<T>(
    connection: &Connection,
    change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let value = change(&transaction)?;
    transaction.commit()?;
    Ok(value)
}

fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}
