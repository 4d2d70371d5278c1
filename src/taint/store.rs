//! A session's marks, in plain files that are as quick to search after 10,000 calls as after one.
//!
//! New records are appended to a short log. A full log is merged into a file sorted by hash, in
//! which a lookup takes a few reads. A lock on the log orders hooks that run at once.

use std::cell::{Cell, OnceCell};
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::marks::Marks;
use crate::dirs;

const LOG: &str = "taint.log";
const SORTED: &str = "taint.sorted";
const DRAFT: &str = "taint.draft";
/// One line for each untrusted text. The file exists once the session has any taint.
const SOURCES: &str = "taint.sources";
/// The path of each clean local file that the agent read.
const READS: &str = "taint.reads";

const RECORD_BYTES: usize = 16;
const MAX_LOG_BYTES: u64 = 32 << 10;
const MAX_LOG_SCANS: u32 = 64;
const BLOCK_RECORDS: u64 = 128;
const RECENT_READS_BYTES: u64 = 8 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub id: u64,
    pub marks: Marks,
    /// Where its source's line starts.
    pub source: u32,
}

impl Record {
    fn absorb(&mut self, later: Self) {
        if later.marks.blame() > self.marks.blame() {
            self.source = later.source;
        }
        self.marks |= later.marks;
    }

    fn encode(self) -> [u8; RECORD_BYTES] {
        let bits = u128::from(self.id) << 64 | u128::from(self.marks.0) << 32;
        (bits | u128::from(self.source)).to_le_bytes()
    }

    fn decode(bytes: &[u8; RECORD_BYTES]) -> Self {
        let bits = u128::from_le_bytes(*bytes);
        Self {
            id: (bits >> 64) as u64,
            marks: Marks((bits >> 32) as u32),
            source: bits as u32,
        }
    }
}

fn records(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Record> {
    bytes.as_chunks().0.iter().map(Record::decode)
}

pub struct Source {
    pub name: String,
    pub seen: SystemTime,
}

pub struct Store {
    pub directory: PathBuf,
}

impl Store {
    pub fn has_taint(&self) -> io::Result<bool> {
        Ok(self.next_source()? > 0)
    }

    /// Where the next source's line will start.
    pub fn next_source(&self) -> io::Result<u64> {
        let sources = if_present(fs::metadata(self.directory.join(SOURCES)))?;
        Ok(sources.map_or(0, |file| file.len()))
    }

    /// Adds marks to values. `source` names the untrusted text that they come from, if any.
    pub fn add(&self, marks: Vec<(u64, Marks)>, source: Option<&str>) -> io::Result<()> {
        if marks.is_empty() {
            return Ok(());
        }
        let mut log = self.append_to(LOG)?;
        log.lock()?;
        let source = source.map_or(Ok(0), |name| self.add_source(name))?;
        let new = marks.into_iter();
        let new = merged(new.map(|(id, marks)| Record { id, marks, source }));
        let length = log.metadata()?.len();
        // A writer that was killed may have left part of a record.
        let padding = length.next_multiple_of(RECORD_BYTES as u64) - length;
        let mut bytes = vec![0; padding as usize];
        bytes.extend(new.into_iter().flat_map(Record::encode));
        log.write_all(&bytes)?;
        if length + bytes.len() as u64 > MAX_LOG_BYTES {
            self.merge(log)?;
        }
        Ok(())
    }

    /// The log is emptied last, so a kill at any point loses nothing.
    fn merge(&self, mut log: File) -> io::Result<()> {
        let mut bytes = if_present(fs::read(self.directory.join(SORTED)))?.unwrap_or_default();
        log.rewind()?;
        log.read_to_end(&mut bytes)?;
        let draft = private()
            .write(true)
            .truncate(true)
            .open(self.directory.join(DRAFT))?;
        let mut draft = BufWriter::with_capacity(1 << 16, draft);
        for record in merged(records(&bytes)) {
            draft.write_all(&record.encode())?;
        }
        draft.into_inner()?;
        fs::rename(self.directory.join(DRAFT), self.directory.join(SORTED))?;
        // Windows cannot shorten a file through a handle that appends.
        File::create(self.directory.join(LOG)).map(drop)
    }

    fn add_source(&self, name: &str) -> io::Result<u32> {
        let mut sources = self.append_to(SOURCES)?;
        let offset = u32::try_from(sources.metadata()?.len()).map_err(io::Error::other)?;
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        sources.write_all(format!("{now} {name}\n").as_bytes())?;
        Ok(offset)
    }

    pub fn source(&self, record: Record) -> io::Result<Source> {
        let mut sources = File::open(self.directory.join(SOURCES))?;
        sources.seek(SeekFrom::Start(record.source.into()))?;
        let mut line = String::new();
        BufReader::new(sources).read_line(&mut line)?;
        let (micros, name) = line.trim_end().split_once(' ').unwrap_or_default();
        Ok(Source {
            name: name.to_owned(),
            seen: UNIX_EPOCH + Duration::from_micros(micros.parse().unwrap_or_default()),
        })
    }

    pub fn add_read(&self, path: &Path) -> io::Result<()> {
        let line = format!("{}\0", path.display());
        self.append_to(READS)?.write_all(line.as_bytes())
    }

    /// The latest hundred or so.
    pub fn reads(&self) -> io::Result<Vec<PathBuf>> {
        let Some(mut file) = if_present(File::open(self.directory.join(READS)))? else {
            return Ok(Vec::new());
        };
        let start = file.metadata()?.len().saturating_sub(RECENT_READS_BYTES);
        file.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let whole = text.split_terminator('\0').skip(usize::from(start > 0));
        let mut paths: Vec<_> = whole.map(PathBuf::from).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// The marks as they stand now. It holds no lock.
    pub fn view(&self) -> io::Result<View> {
        let mut view = View::default();
        let Some(mut log) = if_present(File::open(self.directory.join(LOG)))? else {
            return Ok(view);
        };
        log.lock_shared()?;
        log.read_to_end(&mut view.log)?;
        if let Some(sorted) = if_present(File::open(self.directory.join(SORTED)))? {
            view.sorted = Some((sorted.metadata()?.len() / RECORD_BYTES as u64, sorted));
        }
        Ok(view)
    }

    fn append_to(&self, name: &str) -> io::Result<File> {
        let open = || {
            private()
                .read(true)
                .append(true)
                .open(self.directory.join(name))
        };
        open().or_else(|_| dirs::create_private(&self.directory).and_then(|()| open()))
    }
}

#[derive(Default)]
pub struct View {
    log: Vec<u8>,
    lookups: Cell<u32>,
    /// The log in order, which is worth sorting only for a call with many values.
    sorted_log: OnceCell<Vec<Record>>,
    /// How many records the file has, and the file.
    sorted: Option<(u64, File)>,
}

impl View {
    /// A value that never turned up has no marks.
    pub fn get(&self, id: u64) -> io::Result<Record> {
        let mut found = self.search(id)?.unwrap_or_default();
        if self.lookups.replace(self.lookups.get() + 1) < MAX_LOG_SCANS {
            let logged = records(&self.log).filter(|record| record.id == id);
            logged.for_each(|record| found.absorb(record));
        } else {
            let log = self.sorted_log.get_or_init(|| merged(records(&self.log)));
            if let Ok(index) = log.binary_search_by_key(&id, |record| record.id) {
                found.absorb(log[index]);
            }
        }
        Ok(found)
    }

    /// Hashes are spread evenly, so an id tells roughly where its record lies.
    fn search(&self, id: u64) -> io::Result<Option<Record>> {
        let Some((count, mut file)) = self.sorted.as_ref().map(|(count, file)| (*count, file))
        else {
            return Ok(None);
        };
        let (mut start, mut end, mut lowest, mut highest) = (0, count, 0, u64::MAX);
        let mut buffer = [0; BLOCK_RECORDS as usize * RECORD_BYTES];
        while start < end {
            let ahead = u128::from(id - lowest) * u128::from(end - start)
                / (u128::from(highest - lowest) + 1);
            let at = start + (ahead as u64).saturating_sub(BLOCK_RECORDS / 2);
            let length = BLOCK_RECORDS.min(end - at);
            let block = &mut buffer[..length as usize * RECORD_BYTES];
            file.seek(SeekFrom::Start(at * RECORD_BYTES as u64))?;
            file.read_exact(block)?;
            match (records(block).next(), records(block).next_back()) {
                (Some(first), _) if id < first.id => (end, highest) = (at, first.id),
                (_, Some(last)) if id > last.id => (start, lowest) = (at + length, last.id),
                _ => return Ok(records(block).find(|record| record.id == id)),
            }
        }
        Ok(None)
    }
}

fn merged(records: impl Iterator<Item = Record>) -> Vec<Record> {
    let mut records: Vec<_> = records.collect();
    records.sort_by_key(|record| record.id);
    records.dedup_by(|later, kept| {
        let same = later.id == kept.id;
        if same {
            kept.absorb(*later);
        }
        same
    });
    records
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::taint::marks::hash;

    fn store() -> (tempfile::TempDir, Store) {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("session");
        (root, Store { directory })
    }

    #[test]
    fn writers_at_once_lose_nothing_across_merges() {
        let (_root, store) = store();
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let store = &store;
                scope.spawn(move || {
                    for batch in 0..10 {
                        let marks = (0..300).map(|n| (hash((writer, batch, n)), Marks::SUPPLIED));
                        store
                            .add(marks.collect(), Some(&format!("writer {writer}")))
                            .unwrap();
                        let own = store.view().unwrap().get(hash((writer, batch, 0))).unwrap();
                        assert_eq!(own.marks, Marks::SUPPLIED);
                    }
                });
            }
        });
        let view = store.view().unwrap();
        assert!(view.log.len() as u64 <= MAX_LOG_BYTES);
        for (writer, batch, n) in (0..24_000)
            .step_by(7)
            .map(|i| (i / 3000, i / 300 % 10, i % 300))
        {
            let record = view.get(hash((writer, batch, n))).unwrap();
            assert_eq!(
                store.source(record).unwrap().name,
                format!("writer {writer}")
            );
            assert_eq!(
                view.get(hash((writer, batch, n + 300))).unwrap().marks,
                Marks::NONE
            );
        }
    }

    #[test]
    fn a_torn_record_does_not_hide_later_ones() {
        let (_root, store) = store();
        store.append_to(LOG).unwrap().write_all(&[7; 5]).unwrap();
        store.add(vec![(42, Marks::TRUSTED)], None).unwrap();
        assert_eq!(store.view().unwrap().get(42).unwrap().marks, Marks::TRUSTED);
    }

    #[test]
    fn the_source_that_gave_an_order_is_the_one_named() {
        let (_root, store) = store();
        for (marks, source) in [
            (Marks::NONE, "first"),
            (Marks::SEND, "order"),
            (Marks::NONE, "last"),
        ] {
            store
                .add(vec![(1, marks | Marks::SUPPLIED)], Some(source))
                .unwrap();
        }
        let record = store.view().unwrap().get(1).unwrap();
        assert_eq!(store.source(record).unwrap().name, "order");
    }
}
