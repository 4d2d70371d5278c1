//! The subjects of a repository's latest commits, which some agents show their model.
//!
//! Starting git costs more than all the rest of a prompt, so its answer is kept until `HEAD` moves.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::boundary::BodyHash;
use crate::scan::git;
use crate::{dirs, files};

pub struct Repository {
    /// The `.git` at the top of the work tree.
    pub entry: PathBuf,
    /// The directory with this work tree's `HEAD`.
    own: PathBuf,
    /// The directory with the branches, which linked work trees share.
    common: PathBuf,
}

impl Repository {
    pub fn around(directory: &Path) -> Option<Self> {
        let top = directory
            .ancestors()
            .find(|top| top.join(".git").exists())?;
        let entry = top.join(".git");
        let own = match small_text(&entry).strip_prefix("gitdir: ") {
            Some(path) => top.join(path),
            None => entry.clone(),
        };
        let common = files::without_parents(&own.join(small_text(&own.join("commondir"))));
        Some(Self { entry, own, common })
    }

    pub fn main_work_tree(&self) -> Option<&Path> {
        self.common.parent()
    }

    pub fn subjects(&self, count: usize) -> io::Result<String> {
        let key = format!("{}\n", BodyHash::of(&self.position()));
        // Repositories share a few slots, so that the cache cannot grow.
        let slot = BodyHash::of(&self.own.to_string_lossy()).to_string();
        let cache = dirs::state().map(|state| state.join("commits").join(&slot[..2]));
        let cached = cache
            .as_ref()
            .ok()
            .and_then(|cache| fs::read_to_string(cache).ok());
        if let Some(subjects) = cached.as_ref().and_then(|text| text.strip_prefix(&key)) {
            return Ok(subjects.to_owned());
        }
        let count = format!("-{count}");
        let arguments = ["log", "--no-show-signature", "--format=%s", &count, "--"];
        let subjects = match git::run(&self.entry.with_file_name(""), &arguments) {
            Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err(error),
            // With no git, no commit or a repository that git refuses, the agent gets none either.
            Err(_) => return Ok(String::new()),
        };
        let _ = cache.and_then(|cache| {
            dirs::create_private(&cache.with_file_name(""))?;
            files::write_atomic(&cache, (key + &subjects).as_bytes())
        });
        Ok(subjects)
    }

    /// A text that changes whenever `HEAD` comes to mean another commit.
    fn position(&self) -> String {
        let head = small_text(&self.own.join("HEAD"));
        let branch = head
            .strip_prefix("ref: ")
            .map(|name| small_text(&self.common.join(name)));
        let packed = fs::metadata(self.common.join("packed-refs")).and_then(|it| it.modified());
        let tables =
            [&self.own, &self.common].map(|it| small_text(&it.join("reftable/tables.list")));
        format!("{:?}", (&self.own, &head, branch, packed.ok(), tables))
    }
}

fn small_text(path: &Path) -> String {
    let bytes = files::read(path, 1 << 16).unwrap_or_default();
    files::decode(&bytes).trim_end().to_owned()
}
