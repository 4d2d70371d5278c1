//! Reads and writes of files that someone else may control: bounded, never blocking, never partial.

use std::borrow::Cow;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

/// The most that fencepost reads of one payload or file.
pub const MAX_INPUT_BYTES: u64 = 64 << 20;

/// Reads a regular file of at most `limit` bytes. A FIFO, device or directory is an error at once.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut options = OpenOptions::new();
    // Opening a FIFO would otherwise wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let file = options.read(true).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "not a regular file",
        ));
    }
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    read_into(Vec::with_capacity(metadata.len() as usize), file, limit)
}

/// Reads a stream, such as stdin, of at most `limit` bytes.
pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    read_into(Vec::new(), stream, limit)
}

fn read_into(mut bytes: Vec<u8>, stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    let message = format!("larger than the limit of {} MiB", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

/// UTF-8, or UTF-16 when a byte order mark says so. Anything invalid becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Replaces a file in one step, through any symlink, and keeps its mode and owner.
/// One with a second hard link is written in place, which keeps the two the same file.
/// A new file gets the mode that the umask gives.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = follow_links(path)?;
    if has_hard_link(&target) {
        let mut file = OpenOptions::new().write(true).open(&target)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        return file.sync_all();
    }
    let directory = target.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(directory)?;
    let mut draft = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    if let Ok(metadata) = fs::metadata(&target) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only root's write would lock its owner out.
            let _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

/// Whether a regular file has a second name. Only Unix tells.
pub fn has_hard_link(path: &Path) -> bool {
    #[cfg(unix)]
    let links = std::os::unix::fs::MetadataExt::nlink;
    #[cfg(not(unix))]
    let links = |_: &fs::Metadata| 1;
    fs::metadata(path).is_ok_and(|metadata| metadata.is_file() && links(&metadata) > 1)
}

/// Whether links lead a write to `path` out of `directory`. A cloned repository could otherwise aim
/// it at any file of the user's.
pub fn leads_outside(path: &Path, directory: &Path) -> bool {
    let is_inside = || {
        let target = follow_links(path).ok()?;
        let existing = (target.ancestors()).find(|part| part.symlink_metadata().is_ok())?;
        let rest = target.strip_prefix(existing).ok()?;
        let real = without_parents(&existing.canonicalize().ok()?.join(rest));
        Some(real.starts_with(directory.canonicalize().ok()?))
    };
    is_inside() != Some(true)
}

/// Without the `\\?\` that Windows puts before a drive, which no agent, glob or git expects.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> io::Result<std::path::PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// The path with each `..` undoing the name before it, without a look at the disk.
pub fn without_parents(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            part => resolved.push(part),
        }
    }
    resolved
}

/// The paths in a directory. One that cannot be listed has none.
pub fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
