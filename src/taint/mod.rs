//! Who chose what a call would do: sources in, flows out.
//!
//! `note` marks the values in each text that the model reads, in the `index` or, for local text, in
//! a journal. Before a call, `sinks` lists the risky things among its effects, `origin` finds who
//! supplied each value, and the `table` says which of those get a question. Nothing here is worded.

mod check;
mod index;
mod local;
mod marks;
mod note;
mod origin;
mod project;
mod secrets;
mod sinks;
mod table;
mod text;
mod workspace;

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::Path;

pub use check::Flow;
pub use note::Reading;
pub use table::{Origin, Risk};
pub use workspace::Workspace;

use crate::config::{Settings, TaintMode};
use crate::state::session::{Heading, Session};
use index::Index;
use local::Journal;
use marks::{Key, Marks};
use secrets::SeenSecrets;

/// The taint of one session and its subagents. Each of its files is opened when it is first needed.
pub struct Taint<'a> {
    /// Without one, nothing is known and nothing is kept.
    session: Option<&'a Session>,
    /// The hook has answered an earlier event of the session, so its files should be there.
    has_begun: bool,
    /// When the event began, so that a source comes before its own finding in the session's story.
    time: u64,
    settings: &'a Settings,
    cwd: &'a Path,
    roots: &'a [&'a Path],
    index: OnceCell<Option<Index>>,
    empty: Index,
    journal: OnceCell<Journal>,
    secrets: OnceCell<SeenSecrets>,
    failure: RefCell<Option<io::Error>>,
}

impl<'a> Taint<'a> {
    pub fn new(
        session: Option<&'a Session>,
        has_begun: bool,
        settings: &'a Settings,
        cwd: &'a Path,
        roots: &'a [&'a Path],
    ) -> Self {
        let session = session.filter(|_| settings.taint != TaintMode::Off);
        let taint = Self::unopened(session, has_begun, settings, cwd, roots);
        if !has_begun {
            taint.apart().index();
        }
        taint
    }

    /// Another view of the same record. What is noted through it counts for this one's later checks.
    pub fn apart(&self) -> Self {
        Self::unopened(
            self.session,
            self.has_begun,
            self.settings,
            self.cwd,
            self.roots,
        )
    }

    fn unopened(
        session: Option<&'a Session>,
        has_begun: bool,
        settings: &'a Settings,
        cwd: &'a Path,
        roots: &'a [&'a Path],
    ) -> Self {
        Self {
            session,
            has_begun,
            time: Heading::now(),
            settings,
            cwd,
            roots,
            index: OnceCell::new(),
            empty: Index::default(),
            journal: OnceCell::new(),
            secrets: OnceCell::new(),
            failure: RefCell::default(),
        }
    }

    /// Why the record could not be read in full, if that happened during this event.
    pub fn failure(&self) -> Option<String> {
        let failures = [&self.failure, &self.opened().unwrap_or(&self.empty).failure];
        failures
            .iter()
            .find_map(|failure| Some(failure.borrow().as_ref()?.to_string()))
    }

    /// Whether some of what the session read may be missing from the record.
    fn is_incomplete(&self) -> bool {
        self.index().has(Key::Session, Marks::LOST) || self.failure().is_some()
    }

    fn opened(&self) -> Option<&Index> {
        self.index.get()?.as_ref()
    }

    fn index(&self) -> &Index {
        let open = || self.or_note_failure(self.open(self.session?).map(Some));
        self.index.get_or_init(open).as_ref().unwrap_or(&self.empty)
    }

    fn open(&self, session: &Session) -> io::Result<Index> {
        if let Some(index) = Index::open(session)? {
            return Ok(index);
        }
        let _turn = session.lock()?;
        if let Some(index) = Index::open(session)? {
            return Ok(index);
        }
        if self.has_begun {
            let cause = "its files were emptied, or come from another version";
            self.failure.replace(Some(io::Error::other(cause)));
        }
        local::create(session)?;
        let home = crate::dirs::home().unwrap_or_default();
        let files = project::files(self.cwd, project::root(self.cwd, &home));
        Index::create(session, |batch| {
            batch.mark(Key::Session, Marks::LOST.when(self.has_begun));
            files.iter().for_each(|file| project::mark(file, batch));
        })
    }

    fn journal(&self) -> &Journal {
        let read = || self.session.map_or(Ok(Journal::default()), Journal::read);
        self.journal.get_or_init(|| self.or_note_failure(read()))
    }

    fn seen_secrets(&self) -> &SeenSecrets {
        self.secrets.get_or_init(|| {
            let index = self.index();
            let session = self
                .session
                .filter(|_| index.has(Key::Session, Marks::SECRET));
            let read = session.map(|session| SeenSecrets::read(session, index.hasher));
            self.or_note_failure(read.unwrap_or(Ok(SeenSecrets::default())))
        })
    }

    fn or_note_failure<T: Default>(&self, result: io::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            T::default()
        })
    }

    /// Runs `write` if there is a record to add to. If that fails, the record says so from then on.
    fn writing(&self, write: impl FnOnce(&Session, &Index) -> io::Result<()>) -> io::Result<()> {
        self.index();
        let Some((session, index)) = self.session.zip(self.opened()) else {
            return Ok(());
        };
        write(session, index).inspect_err(|_| index::discard(session))
    }
}
