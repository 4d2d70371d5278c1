//! A session's marks, in plain files that are as quick to search after 10,000 calls as after one.
//!
//! New records are appended to a short log. A full log is merged into a file sorted by hash, in
//! which a lookup takes a few reads. The log's header has the format's version, the key of the
//! hashes and the size of the sorted file, so that a file which was emptied is noticed.

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use siphasher::sip::SipHasher13;

use super::marks::{Batch, Key, Marks};
use crate::state::private::{self, if_present};
use crate::state::session::Session;

const LOG: &str = "taint.log";
const SORTED: &str = "taint.sorted";
const MAGIC: [u8; 8] = *b"fptaint2";
const HEADER_BYTES: usize = 32;
/// Where the header has the number of sorted records.
const COUNT_AT: usize = 24;
const RECORD_BYTES: usize = 16;
const MAX_LOG_BYTES: u64 = 16 << 10;
const MAX_LOG_SCANS: u32 = 64;
const BLOCK_RECORDS: u64 = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record {
    id: u64,
    pub marks: Marks,
    /// Where its source's line starts in the session's story.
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
        let bits = u128::from(self.id) << 64 | u128::from(self.marks.bits()) << 32;
        (bits | u128::from(self.source)).to_le_bytes()
    }

    fn decode(bytes: &[u8; RECORD_BYTES]) -> Self {
        let bits = u128::from_le_bytes(*bytes);
        Self {
            id: (bits >> 64) as u64,
            marks: Marks::from_bits_retain((bits >> 32) as u32),
            source: bits as u32,
        }
    }
}

/// The marks as they stood when it was opened. It holds no lock. The default has none.
#[derive(Default)]
pub struct Index {
    pub hasher: SipHasher13,
    /// With its header.
    log: Vec<u8>,
    lookups: Cell<u32>,
    /// The log in order, which is worth sorting only for a call with many values.
    sorted_log: OnceCell<Vec<Record>>,
    /// How many records the sorted file has, and the file.
    sorted: Option<(u64, File)>,
    /// The first lookup that failed.
    pub failure: RefCell<Option<io::Error>>,
}

impl Index {
    /// `None` if its files are missing, were cut short, or have another version.
    pub fn open(session: &Session) -> io::Result<Option<Self>> {
        // A merge empties the log last, so this order of reading misses nothing.
        let log = session.read(LOG)?.unwrap_or_default();
        let (Some(header), true) = (log.first_chunk::<HEADER_BYTES>(), log.starts_with(&MAGIC))
        else {
            return Ok(None);
        };
        let expected = u64::from_le_bytes(std::array::from_fn(|at| header[COUNT_AT + at]));
        let file = (expected > 0).then(|| if_present(File::open(session.directory.join(SORTED))));
        let sorted = match file.transpose()?.flatten() {
            Some(file) => Some((file.metadata()?.len() / RECORD_BYTES as u64, file)),
            None => None,
        };
        let is_whole = sorted.as_ref().map_or(0, |(count, _)| *count) >= expected;
        let key = std::array::from_fn(|at| header[MAGIC.len() + at]);
        Ok(is_whole.then(|| Self {
            hasher: SipHasher13::new_with_key(&key),
            log,
            sorted,
            ..Self::default()
        }))
    }

    /// Starts anew, with a new key and the marks that `fill` gives. The caller holds the lock.
    pub fn create(session: &Session, fill: impl FnOnce(&mut Batch)) -> io::Result<Self> {
        let mut key = [0; 16];
        getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
        let hasher = SipHasher13::new_with_key(&key);
        let mut batch = Batch::new(hasher);
        fill(&mut batch);
        let mut log = [&MAGIC[..], &key, &[0; 8]].concat();
        log.extend(encoded(batch, 0));
        private::replace(&session.directory.join(LOG), &log)?;
        Ok(Self {
            hasher,
            log,
            ..Self::default()
        })
    }

    pub fn batch(&self) -> Batch {
        Batch::new(self.hasher)
    }

    /// A value that never turned up has no marks.
    pub fn get(&self, key: Key) -> Record {
        let id = key.id(self.hasher);
        let sorted = self.search(id).unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            None
        });
        let mut found = sorted.unwrap_or_default();
        let log = || records(self.log.get(HEADER_BYTES..).unwrap_or_default());
        if self.lookups.replace(self.lookups.get() + 1) < MAX_LOG_SCANS {
            (log().filter(|record| record.id == id)).for_each(|record| found.absorb(record));
        } else {
            let log = self.sorted_log.get_or_init(|| merged(log()));
            if let Ok(index) = log.binary_search_by_key(&id, |record| record.id) {
                found.absorb(log[index]);
            }
        }
        found
    }

    /// Whether the value has any of these marks.
    pub fn has(&self, key: Key, marks: Marks) -> bool {
        self.get(key).marks.intersects(marks)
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

/// Stores a batch, whose marks come from the source at this offset of the story.
pub fn add(session: &Session, batch: Batch, source: u32) -> io::Result<()> {
    if batch.marks.is_empty() {
        return Ok(());
    }
    // The lock only keeps a merge away. If its holder is stuck, it is still better to write.
    let lock = session.lock();
    let mut log = private::open(&session.directory.join(LOG), File::options().append(true))?;
    let length = log.metadata()?.len();
    // A writer that was killed may have left part of a record.
    let mut bytes = vec![0; (length.next_multiple_of(RECORD_BYTES as u64) - length) as usize];
    bytes.extend(encoded(batch, source));
    log.write_all(&bytes)?;
    if length + bytes.len() as u64 > MAX_LOG_BYTES && lock.is_ok() {
        // The log has the records, and the next writer tries again.
        let _ = merge(session);
    }
    Ok(())
}

/// For a record that missed a text, as on a full disk. The next hook then knows that it is incomplete.
pub fn discard(session: &Session) {
    // Where this fails too, so does every later write, and each says so.
    let _ = std::fs::remove_file(session.directory.join(LOG));
}

fn encoded(batch: Batch, source: u32) -> impl Iterator<Item = u8> {
    let records = (batch.marks.into_iter()).map(|(id, marks)| Record { id, marks, source });
    merged(records).into_iter().flat_map(Record::encode)
}

/// The log is emptied last, so a kill at any point loses nothing.
fn merge(session: &Session) -> io::Result<()> {
    let Some(Index { log, sorted, .. }) = Index::open(session)? else {
        return Ok(());
    };
    let mut bytes = Vec::new();
    if let Some((_, mut file)) = sorted {
        file.read_to_end(&mut bytes)?;
    }
    let all = merged(records(&bytes).chain(records(&log[HEADER_BYTES..])));
    let bytes = Vec::from_iter(all.iter().map(|record| record.encode()));
    private::replace(&session.directory.join(SORTED), bytes.as_flattened())?;
    let header = [&log[..COUNT_AT], &(all.len() as u64).to_le_bytes()].concat();
    private::replace(&session.directory.join(LOG), &header)
}

fn records(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Record> {
    bytes.as_chunks().0.iter().map(Record::decode)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn session() -> (tempfile::TempDir, Session) {
        let root = tempfile::tempdir().unwrap();
        let directory = root.path().join("session");
        let session = Session { directory };
        Index::create(&session, |_| {}).unwrap();
        (root, session)
    }

    fn open(session: &Session) -> Index {
        Index::open(session).unwrap().unwrap()
    }

    fn mark(session: &Session, numbers: std::ops::Range<u64>, marks: Marks, source: u32) {
        let mut batch = open(session).batch();
        numbers.for_each(|number| batch.mark(Key::Source(number), marks));
        add(session, batch, source).unwrap();
    }

    #[test]
    fn writers_at_once_lose_nothing_across_merges() {
        let (_root, session) = session();
        std::thread::scope(|scope| {
            for writer in 0..4 {
                let session = &session;
                scope.spawn(move || {
                    for start in (writer * 3000..).step_by(300).take(10) {
                        mark(session, start..start + 300, Marks::OUTSIDE, writer as u32);
                        assert!(open(session).has(Key::Source(start), Marks::OUTSIDE));
                    }
                });
            }
        });
        let index = open(&session);
        for number in (0..12_000).step_by(7) {
            assert_eq!(
                u64::from(index.get(Key::Source(number)).source),
                number / 3000
            );
            assert!(!index.has(Key::Source(number + 12_000), Marks::all()));
        }
    }

    #[test]
    fn a_torn_record_does_not_hide_later_ones() {
        let (_root, session) = session();
        private::append(&session.directory.join(LOG), &[7; 5]).unwrap();
        mark(&session, 42..43, Marks::TYPED, 0);
        assert!(open(&session).has(Key::Source(42), Marks::TYPED));
    }

    #[test]
    fn the_source_that_gave_an_order_is_the_one_named() {
        let (_root, session) = session();
        for (source, verbs) in [(1, Marks::empty()), (2, Marks::VERBS), (3, Marks::empty())] {
            mark(&session, 0..1, verbs | Marks::OUTSIDE, source);
        }
        assert_eq!(open(&session).get(Key::Source(0)).source, 2);
    }
}
