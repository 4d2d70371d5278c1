//! The session's `story` file: a heading, and then one line of JSON for each source that taint noted.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Session, root};
use crate::source::Source;
use crate::state::private::{self, if_present};

const STORY: &str = "story";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Heading {
    pub id: String,
    pub agent: String,
    pub project: String,
    pub transcript: Option<String>,
    /// Microseconds since 1970.
    pub started: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SourceLine {
    /// Microseconds since 1970.
    pub time: u64,
    pub source: Source,
    /// It came from outside the machine, and is not just a flagged local text.
    pub is_outside: bool,
}

pub struct Story {
    pub heading: Heading,
    /// Oldest first.
    pub sources: Vec<SourceLine>,
}

impl Heading {
    pub fn now() -> u64 {
        Self::micros(SystemTime::now())
    }

    pub fn micros(time: SystemTime) -> u64 {
        time.duration_since(UNIX_EPOCH)
            .map_or(0, |age| age.as_micros() as u64)
    }
}

impl Session {
    /// Starts the story, unless another hook has.
    pub fn begin_story(&self, heading: &Heading) -> io::Result<()> {
        let _turn = self.lock()?;
        match self.directory.join(STORY).exists() {
            true => Ok(()),
            false => self.add_line(heading).map(drop),
        }
    }

    pub fn heading(&self) -> Option<Heading> {
        self.line_at(0)
    }

    /// Returns the offset by which [`source_at`](Self::source_at) finds the line.
    pub fn add_source(&self, line: &SourceLine) -> io::Result<u32> {
        self.add_line(line)
    }

    pub fn source_at(&self, offset: u32) -> Option<SourceLine> {
        self.line_at(offset)
    }

    /// The offset that the next source will get, unless another hook adds one first.
    pub fn next_source(&self) -> u64 {
        fs::metadata(self.directory.join(STORY)).map_or(0, |file| file.len())
    }

    /// `None` for a session that the hook never saw.
    pub fn story(&self) -> io::Result<Option<Story>> {
        let Some(bytes) = self.read(STORY)? else {
            return Ok(None);
        };
        let mut lines = bytes.split(|&byte| byte == b'\n');
        Ok(Some(Story {
            heading: serde_json::from_slice(lines.next().unwrap_or_default())?,
            sources: (lines.filter_map(|line| serde_json::from_slice(line).ok())).collect(),
        }))
    }

    /// The session in which the hook last wrote something down.
    pub fn latest() -> io::Result<Option<Self>> {
        let children = |directory| fs::read_dir(directory).into_iter().flatten().flatten();
        let changed = |file: fs::DirEntry| file.metadata().and_then(|file| file.modified()).ok();
        let sessions = if_present(fs::read_dir(root()?))?.into_iter().flatten();
        let directories = sessions.flatten().map(|session| session.path());
        let latest = directories
            .filter(|directory| directory.join(STORY).exists())
            .max_by_key(|directory| children(directory.clone()).filter_map(changed).max());
        Ok(latest.map(|directory| Self { directory }))
    }

    fn add_line(&self, value: &impl Serialize) -> io::Result<u32> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        let mut file = private::open(&self.directory.join(STORY), File::options().append(true))?;
        file.write_all(&line)?;
        u32::try_from(file.stream_position()? - line.len() as u64).map_err(io::Error::other)
    }

    fn line_at<T: DeserializeOwned>(&self, offset: u32) -> Option<T> {
        let mut file = File::open(self.directory.join(STORY)).ok()?;
        file.seek(SeekFrom::Start(offset.into())).ok()?;
        let mut line = String::new();
        BufReader::new(file).read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }
}
