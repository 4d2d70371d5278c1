//! The journal of local text: what files and commands showed the model.
//!
//! Nearly every call adds to it and hardly any needs it, so an entry is cheap to write and slow to
//! find. A short text is kept as hashes of its words, and a long file as its path.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use siphasher::sip::SipHasher13;

use crate::files;
use crate::state::private;
use crate::state::session::{Heading, Session};

const JOURNAL: &str = "taint.local";
const MAGIC: &[u8] = b"fplocal2";
/// The most of one text that is hashed.
pub const MAX_HASHED_BYTES: usize = 32 << 10;
/// A longer file is kept as its path, which costs a clean call less.
pub const MAX_HASHED_FILE_BYTES: usize = 2 << 10;
const MAX_FILE_BYTES: u64 = 4 << 20;
/// The most files that are read again for one call, from the latest back.
const MAX_FILES: usize = 256;

/// One text, as the journal has it.
pub struct Passage<'j> {
    /// Microseconds since 1970.
    pub time: u64,
    /// Safe for a model to read.
    pub name: &'j str,
    path: &'j str,
    hashes: &'j [[u8; 4]],
}

impl Passage<'_> {
    pub fn file(&self) -> Option<&Path> {
        (!self.path.is_empty()).then(|| Path::new(self.path))
    }
}

pub fn create(session: &Session) -> io::Result<()> {
    private::replace(&session.directory.join(JOURNAL), MAGIC)
}

/// With no `text`, the file is read when it is needed.
pub fn append(
    session: &Session,
    hasher: SipHasher13,
    name: &str,
    file: Option<&Path>,
    text: &str,
) -> io::Result<()> {
    let path = file.and_then(Path::to_str).unwrap_or_default();
    let hashes = Vec::from_iter(hashes(hasher, text));
    let mut entry = Heading::now().to_le_bytes().to_vec();
    for field in [name.as_bytes(), path.as_bytes(), hashes.as_flattened()] {
        entry.extend((field.len() as u32).to_le_bytes());
        entry.extend(field);
    }
    private::append(&session.directory.join(JOURNAL), &entry)
}

#[derive(Default)]
pub struct Journal {
    bytes: Vec<u8>,
}

impl Journal {
    pub fn read(session: &Session) -> io::Result<Self> {
        let bytes = session
            .read(JOURNAL)?
            .filter(|bytes| bytes.starts_with(MAGIC));
        let bytes =
            bytes.ok_or_else(|| io::Error::other("its record of local text was emptied"))?;
        Ok(Self { bytes })
    }

    pub fn is_empty(&self) -> bool {
        self.passages().next().is_none()
    }

    /// The eligible texts that hold every word of `value`, from the latest back.
    pub fn holding(
        &self,
        hasher: SipHasher13,
        value: &str,
        is_eligible: impl Fn(&Passage) -> bool,
    ) -> impl Iterator<Item = Passage<'_>> {
        let wanted = Vec::from_iter(hashes(hasher, value));
        let mut opened = BTreeSet::<PathBuf>::new();
        let passages = Vec::from_iter(self.passages()).into_iter().rev();
        passages
            .filter(move |passage| is_eligible(passage))
            .filter(move |passage| {
                let holds = |all: &[[u8; 4]]| {
                    !wanted.is_empty() && wanted.iter().all(|hash| all.contains(hash))
                };
                match passage.file().filter(|_| passage.hashes.is_empty()) {
                    None => holds(passage.hashes),
                    Some(file) if opened.len() < MAX_FILES && opened.insert(file.to_owned()) => {
                        let bytes = files::read(file, MAX_FILE_BYTES).unwrap_or_default();
                        holds(&Vec::from_iter(hashes(hasher, &files::decode(&bytes))))
                    }
                    Some(_) => false,
                }
            })
    }

    fn passages(&self) -> impl Iterator<Item = Passage<'_>> {
        let mut rest = self.bytes.get(MAGIC.len()..).unwrap_or_default();
        std::iter::from_fn(move || {
            let time = u64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?);
            let mut field = || {
                let length = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
                rest.split_off(..length as usize)
            };
            Some(Passage {
                time,
                name: str::from_utf8(field()?).ok()?,
                path: str::from_utf8(field()?).ok()?,
                hashes: field()?.as_chunks().0,
            })
        })
    }
}

/// A hash of each word. Hosts, file names and e-mail addresses stay whole, and paths come apart.
fn hashes(hasher: SipHasher13, text: &str) -> impl Iterator<Item = [u8; 4]> {
    let is_part =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'@' | b'_' | b'-');
    let mut folded = [0; 64];
    text.as_bytes()
        .split(move |byte| !is_part(byte))
        .filter_map(move |word| {
            let word = word.strip_suffix(b".").unwrap_or(word);
            let word = word.strip_prefix(b"@").unwrap_or(word);
            let folded = folded.get_mut(..word.len()).filter(|word| word.len() > 2)?;
            folded.copy_from_slice(word);
            folded.make_ascii_lowercase();
            Some((hasher.hash(folded) as u32).to_le_bytes())
        })
}
