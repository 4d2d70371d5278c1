//! What `scan` finds in one file, for `fencepost allow`.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::worker::{self, Job, Purpose};
use super::{ScanPath, Walk};
use crate::config::Settings;
use crate::dirs;
use crate::report::FlaggedText;
use crate::scanner::{ConfiguredScanner, Globs};

/// How far above a file its skill or project may start.
const MAX_LEVELS: usize = 6;

/// The flagged texts of a file, or of a member of an archive as `scan` names it.
///
/// What a script means depends on the skill that ships it and the hook that starts it, so the files
/// that agents load around it are read too.
pub fn file(path: &Path, settings: &Settings) -> Result<Vec<FlaggedText>> {
    let (here, written) = (env::current_dir()?, path.to_string_lossy());
    let in_archive = written.split_once("!/").filter(|_| !path.exists());
    let on_disk = in_archive.map_or(path, |(archive, _)| archive.as_ref());
    let target = ScanPath::named(on_disk, &here).with_context(|| written.to_string())?;
    let wanted = match in_archive {
        Some((_, member)) => target.absolute.join(member.replace("!/", "/")),
        None => target.absolute.clone(),
    };
    let mut roots = vec![target.clone()];
    if let Some(top) = surrounding_tree(&target.absolute) {
        roots = vec![
            ScanPath::named(&target.absolute, &here)?,
            ScanPath::named(top, &here)?,
        ];
    }
    let scanner = ConfiguredScanner::new(settings);
    scanner.load_all();
    let walk = Walk {
        roots: &roots,
        scanner: &scanner,
        excluded: &Globs::default(),
        asks_git: true,
    };
    let job = Job {
        scanner: &scanner,
        project: &here,
        purpose: Purpose::Allow(&wanted),
    };
    let report = worker::scan_tree(job, &walk.run().0, &|_| {});
    let name = Some(roots[0].name());
    match report.errors.iter().find(|error| error.path == name) {
        Some(error) if report.texts.is_empty() => bail!("{written}: {}", error.message),
        _ => Ok(report.texts),
    }
}

/// The nearest repository, or else the outermost directory nearby from which an agent loads a file.
fn surrounding_tree(file: &Path) -> Option<&Path> {
    let home = dirs::home().unwrap_or_default();
    let above = file.ancestors().skip(1).take(MAX_LEVELS);
    let above: Vec<_> = above.take_while(|above| !home.starts_with(above)).collect();
    let is_loaded =
        |child: fs::DirEntry| ScanPath::unplaced(&child.file_name().to_string_lossy()).is_loaded();
    let holds_loaded =
        |top: &&&Path| fs::read_dir(top).is_ok_and(|all| all.flatten().any(is_loaded));
    let repository = above.iter().find(|top| top.join(".git").exists());
    repository.or(above.iter().rfind(holds_loaded)).copied()
}
