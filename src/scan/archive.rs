//! Unpacks zip, tar and gzip files in memory. Nothing is written to the disk.

use std::io::{Cursor, Read};

use anyhow::{Result, bail, ensure};
use flate2::read::MultiGzDecoder;

/// How many archives may lie inside each other.
const MAX_DEPTH: usize = 3;
const MAX_MEMBERS: usize = 50_000;
const MAX_UNPACKED_BYTES: u64 = 256 << 20;
const MAX_RATIO: u64 = 100;
/// A small archive of repetitive text may go past the ratio.
const MIN_UNPACKED_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Zip,
    Gzip,
    Tar,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            _ => (bytes.get(257..262)? == b"ustar").then_some(Self::Tar),
        }
    }
}

pub struct Member {
    /// Relative, with `/` between names.
    pub name: String,
    /// `None` for a link.
    pub content: Option<Vec<u8>>,
}

/// What is left for one file and all the archives inside it.
pub struct Budget {
    bytes: u64,
    members: usize,
    pub depth: usize,
}

impl Budget {
    pub fn for_size(packed_bytes: usize) -> Self {
        Self {
            bytes: (packed_bytes as u64 * MAX_RATIO).clamp(MIN_UNPACKED_BYTES, MAX_UNPACKED_BYTES),
            members: MAX_MEMBERS,
            depth: 0,
        }
    }

    /// Headers can lie about sizes, so this counts what really comes out.
    fn read(&mut self, stream: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let result = stream.take(self.bytes + 1).read_to_end(&mut bytes);
        let fits = bytes.len() as u64 <= self.bytes;
        self.bytes = self.bytes.saturating_sub(bytes.len() as u64);
        ensure!(
            fits,
            "it unpacks to over {MAX_RATIO} times its size, or over {} MiB",
            MAX_UNPACKED_BYTES >> 20
        );
        result?;
        Ok(bytes)
    }

    fn count_member(&mut self) -> Result<()> {
        ensure!(self.members > 0, "it holds over {MAX_MEMBERS} files");
        self.members -= 1;
        Ok(())
    }
}

/// The files of an archive. A gzip file that holds no tar gives one, under its own `name`.
pub fn unpack(
    format: Format,
    name: &str,
    bytes: &[u8],
    budget: &mut Budget,
) -> Result<Vec<Member>> {
    ensure!(
        budget.depth < MAX_DEPTH,
        "archives nest over {MAX_DEPTH} deep"
    );
    match format {
        Format::Zip => unzip(bytes, budget),
        Format::Tar => untar(bytes, budget),
        Format::Gzip => {
            let plain = budget.read(MultiGzDecoder::new(bytes))?;
            if Format::of(&plain) == Some(Format::Tar) {
                // Its members are about to be counted one by one.
                budget.bytes += plain.len() as u64;
                return untar(&plain, budget);
            }
            let name = name.strip_suffix(".gz").unwrap_or(name).to_owned();
            let content = Some(plain);
            Ok(vec![Member { name, content }])
        }
    }
}

fn unzip(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Member>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    // Programs differ on which of the two they unpack.
    ensure!(!archive.has_duplicate_names(), "it holds a name twice");
    let mut members = Vec::new();
    for index in 0..archive.len() {
        budget.count_member()?;
        ensure!(!archive.by_index_raw(index)?.encrypted(), "it is encrypted");
        let file = archive.by_index(index)?;
        let name = inside(&String::from_utf8_lossy(file.name_raw()))?;
        let (is_link, is_directory) = (file.is_symlink(), file.is_dir());
        let content = budget.read(file)?;
        if is_link {
            members.push(link(name, &content)?);
        } else if !is_directory || !content.is_empty() {
            let content = Some(content);
            members.push(Member { name, content });
        }
    }
    Ok(members)
}

fn untar(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Member>> {
    let mut archive = tar::Archive::new(bytes);
    // Some programs read on past the end marker.
    archive.set_ignore_zeros(true);
    let mut members = Vec::new();
    for file in archive.entries()? {
        budget.count_member()?;
        let file = file?;
        let name = inside(&String::from_utf8_lossy(&file.path_bytes()))?;
        let kind = file.header().entry_type();
        if kind.is_symlink() || kind.is_hard_link() {
            members.push(link(name, &file.link_name_bytes().unwrap_or_default())?);
        } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
            let content = Some(budget.read(file)?);
            members.push(Member { name, content });
        }
    }
    Ok(members)
}

fn link(name: String, target: &[u8]) -> Result<Member> {
    let target = String::from_utf8_lossy(target);
    match is_absolute(&target) {
        true => inside(&target)?,
        false => inside(&format!("{name}/../{target}"))?,
    };
    let content = None;
    Ok(Member { name, content })
}

/// The path without `.` and `..`, unless it leaves the directory that it is unpacked in.
fn inside(path: &str) -> Result<String> {
    let mut names = Vec::new();
    let mut climbs = is_absolute(path);
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => climbs |= names.pop().is_none(),
            name => names.push(name),
        }
    }
    if climbs {
        bail!("a path in it climbs out of the archive");
    }
    Ok(names.join("/"))
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':')
}
