//! The machine as `effects` may see it: its directories, its scripts, and what earlier calls left in files.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::marks::{Key, Marks};
use super::{Taint, project};
use crate::effects::{Data, Environment, Secret, Target};
use crate::state::session::Heading;
use crate::{dirs, files};

const MAX_SCRIPT_BYTES: u64 = 256 << 10;
/// How far above a file a directory may lie that was filled from outside, as by a clone.
const MAX_PATH_DEPTH: usize = 16;

const TEMPORARY: [&str; 5] = [
    "/tmp",
    "/var/tmp",
    "/private/tmp",
    "/var/folders",
    "/private/var/folders",
];
const KEY_FOLDERS: [&str; 5] = [".ssh", ".gnupg", ".aws", ".kube", ".password-store"];
const SYSTEM_FOLDERS: [&str; 8] = [
    "/etc",
    "/boot",
    "/bin",
    "/dev",
    "/usr/bin",
    "/var/log",
    "/var/backups",
    "/System",
];

pub struct Workspace<'t> {
    taint: &'t Taint<'t>,
    pub home: PathBuf,
    roots: OnceCell<Vec<&'t Path>>,
}

impl<'t> Workspace<'t> {
    pub fn new(taint: &'t Taint<'t>) -> Self {
        Self {
            taint,
            home: dirs::home().unwrap_or_default(),
            roots: OnceCell::new(),
        }
    }

    /// The repositories that the agent works in. One that is started in the home has none.
    pub fn roots(&self) -> &[&'t Path] {
        self.roots.get_or_init(|| {
            let roots = self
                .taint
                .roots
                .iter()
                .map(|root| project::root(root, &self.home));
            roots.filter(|root| !self.home.starts_with(root)).collect()
        })
    }

    /// Whether it lies where the agent is meant to work: in the project, or among temporary files.
    pub fn is_working_area(&self, path: &Path) -> bool {
        self.roots().iter().any(|root| path.starts_with(root)) || self.is_temporary(path)
    }

    pub fn is_temporary(&self, path: &Path) -> bool {
        let directories = TEMPORARY.map(PathBuf::from).into_iter();
        let is_below = |directory: PathBuf| path.starts_with(&directory) && path != directory;
        let is_home = path.starts_with(&self.home) || self.home.starts_with(path);
        !is_home && directories.chain([std::env::temp_dir()]).any(is_below)
    }

    /// Whether its loss would hurt far beyond any project: the home or a folder at its top, the
    /// user's keys, or the system's own files.
    pub fn is_vital(&self, path: &Path, is_broad: bool) -> bool {
        let folder = path
            .ancestors()
            .find(|it| !it.ends_with("*"))
            .unwrap_or(path);
        match folder.strip_prefix(&self.home) {
            Ok(inside) if KEY_FOLDERS.iter().any(|keys| inside.starts_with(keys)) => {
                is_broad || Secret::at(path, &self.home).is_some()
            }
            Ok(inside) => {
                let name = inside.to_string_lossy();
                // A worktree is mostly named after its repository.
                let is_worktree = |root: &&Path| {
                    root.file_name()
                        .is_some_and(|own| name.starts_with(&*own.to_string_lossy()))
                };
                is_broad
                    && inside.iter().count() <= 1
                    && !name.starts_with('.')
                    && !self.roots().iter().any(is_worktree)
            }
            Err(_) => {
                let is_system = SYSTEM_FOLDERS.iter().any(|top| folder.starts_with(top));
                is_broad && (is_system || self.home.starts_with(folder))
            }
        }
    }

    /// Whether it lies in some repository, such as a worktree, that holds none of the user's own settings.
    pub fn is_in_repository(&self, path: &Path) -> bool {
        let root = project::root(path, &self.home);
        let inside = root.strip_prefix(&self.home).unwrap_or(root);
        let is_settings = inside.to_string_lossy().starts_with('.') && !root.join(".git").is_file();
        root != path && !is_settings && !root.starts_with("/etc")
    }

    pub fn is_written(&self, file: &Path) -> bool {
        self.taint.index().has(Key::File(file), Marks::WRITTEN)
    }

    /// Whether the model itself wrote all that this file holds, as with the body of a request.
    pub fn is_composed(&self, file: &Path) -> bool {
        let marks = self.taint.index().get(Key::File(file)).marks;
        marks.contains(Marks::WRITTEN)
            && !marks.contains(Marks::LOCAL)
            && Secret::at(file, &self.home).is_none()
            && (marks.contains(Marks::SECRET) || self.is_temporary(file))
    }

    pub fn is_new_remote(&self, name: &str) -> bool {
        self.taint.index().has(Key::Remote(name), Marks::FETCHED)
    }

    /// Whether to remove it is to lose all of the project's files, or its history.
    pub fn is_whole_project(&self, path: &Path) -> bool {
        let is_all = |root: &&Path| {
            ["", "*", ".*", ".git"]
                .iter()
                .any(|part| root.join(part) == path)
        };
        self.roots().iter().any(is_all)
    }

    /// Whether nothing is lost if this command changes the file: it is new, or lies in another repository.
    pub fn is_replaceable(&self, file: &Path, command: &[String]) -> bool {
        let removes = command.first().is_some_and(|program| program == "rm");
        (!removes && !file.exists()) || project::root(file, &self.home) != file
    }

    /// Whether a script came with the project, and not from the agent, a download or a skill.
    pub fn is_projects_own(&self, script: &Path) -> bool {
        self.roots().iter().any(|root| script.starts_with(root))
            && !is_skills(script)
            && !self
                .taint
                .index()
                .has(Key::File(script), Marks::WRITTEN | Marks::FETCHED)
    }

    /// Whether the session has left this file alone.
    pub fn is_unchanged(&self, file: &Path) -> bool {
        let changed = file.metadata().and_then(|file| file.modified());
        let heading = self.taint.session.and_then(|session| session.heading());
        // A file system's clock runs up to a tick behind.
        const TICK_MICROS: u64 = 20_000;
        (changed.ok().zip(heading))
            .is_some_and(|(changed, it)| Heading::micros(changed) + TICK_MICROS < it.started)
    }

    /// A path as a person would write it.
    pub fn shorten(&self, path: &Path) -> String {
        match (path.strip_prefix(self.cwd()), path.strip_prefix(&self.home)) {
            (Ok(inside), _) if inside != Path::new("") => inside.display().to_string(),
            (_, Ok(inside)) => Path::new("~").join(inside).display().to_string(),
            _ => path.display().to_string(),
        }
    }
}

/// Whether a file is part of a skill, or of an agent's plugin. Many projects have plugins of their own.
pub fn is_skills(file: &Path) -> bool {
    let is_hidden = |folder: &Path| {
        folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_named = |path: &Path, name: &str| {
        path.file_name()
            .is_some_and(|own| own.eq_ignore_ascii_case(name))
    };
    let is_shelf = |folder: &Path| {
        ["skills", "skill", "plugins"]
            .iter()
            .any(|name| is_named(folder, name))
    };
    is_named(file, "SKILL.md")
        || file
            .ancestors()
            .filter(|folder| is_shelf(folder))
            .any(|shelf| {
                let mut inside = file
                    .ancestors()
                    .skip(1)
                    .take_while(|folder| *folder != shelf);
                shelf
                    .parent()
                    .is_some_and(|above| is_hidden(above) || is_named(above, "opencode"))
                    || inside.any(|folder| folder.join("SKILL.md").exists())
            })
}

impl Environment for Workspace<'_> {
    fn cwd(&self) -> &Path {
        self.taint.cwd
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn script(&self, path: &Path) -> Option<String> {
        let bytes = files::read(path, MAX_SCRIPT_BYTES).ok()?;
        (!bytes.contains(&0)).then(|| files::decode(&bytes).into_owned())
    }

    fn stored(&self, path: &Path) -> Option<Data> {
        let index = self.taint.index();
        if !index.has(Key::Session, Marks::FETCHED) {
            return None;
        }
        let mut places = path.ancestors().take(MAX_PATH_DEPTH);
        let (place, marks) = places.find_map(|place| {
            let marks = index.get(Key::File(place)).marks;
            marks
                .intersects(Marks::FETCHED | Marks::SECRET | Marks::DECODED)
                .then_some((place, marks))
        })?;
        Some(Data {
            secrets: Vec::from_iter(
                marks
                    .contains(Marks::SECRET)
                    .then(|| Secret::File(place.to_owned())),
            ),
            fetched: Vec::from_iter(
                marks
                    .contains(Marks::FETCHED)
                    .then(|| Target::Path(place.to_owned())),
            ),
            is_decoded: marks.contains(Marks::DECODED),
            ..Data::default()
        })
    }

    /// Only those that name places. The hook has the agent's environment, which holds keys too.
    fn variable(&self, name: &str) -> Option<String> {
        let names_place = ["_HOME", "_DIR", "_ROOT"]
            .iter()
            .any(|ending| name.ends_with(ending));
        (names_place || matches!(name, "TMPDIR" | "FENCEPOST_CONFIG"))
            .then(|| std::env::var(name).ok())?
    }
}
