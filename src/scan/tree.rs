//! The files of one scan, or of one archive, and the skills that they form.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use super::ScanPath;
use super::file_type::{self, FileType};
use crate::agent::layout::Role;
use crate::files;

/// Of a file past the size limit, this much tells whether it is a video or the like.
const SNIFFED_BYTES: u64 = 1 << 20;

pub struct TreeFile {
    pub path: ScanPath,
    pub role: Option<Role>,
    /// The user asked for this very file.
    pub is_named: bool,
    /// `None` if it is on the disk.
    pub content: Option<Vec<u8>>,
}

impl TreeFile {
    pub fn new(path: ScanPath) -> Self {
        Self {
            role: path.role(),
            path,
            is_named: false,
            content: None,
        }
    }

    pub fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        if let Some(content) = &self.content {
            return Ok(content.into());
        }
        let path = &self.path.absolute;
        let read = files::read(path, files::MAX_INPUT_BYTES).or_else(|error| {
            let mut start = Vec::new();
            if error.kind() == io::ErrorKind::FileTooLarge {
                (File::open(path)?.take(SNIFFED_BYTES)).read_to_end(&mut start)?;
            }
            match file_type::of(&start, path, false) {
                FileType::Binary | FileType::Document | FileType::OtherArchive => Ok(start),
                FileType::Text | FileType::Archive(_) => Err(error),
            }
        });
        read.map(Cow::Owned)
    }
}

pub struct Tree {
    pub files: Vec<TreeFile>,
    skills: HashSet<PathBuf>,
}

impl Tree {
    pub fn new(files: Vec<TreeFile>) -> Self {
        let skills = files.iter().filter(|file| file.role == Some(Role::Skill));
        let skills = skills.filter_map(|file| Some(file.path.shown.parent()?.to_owned()));
        Self {
            skills: skills.collect(),
            files,
        }
    }

    pub fn is_in_skill(&self, path: &ScanPath) -> bool {
        !self.skills.is_empty() && (path.shown.ancestors()).any(|top| self.skills.contains(top))
    }
}
