//! Self-protection: calls by which an agent would switch its own guard off.
//!
//! This reads a call's effects, and is no sandbox. Paths are compared in lower case, since many
//! file systems ignore case.

mod commands;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::agent::SETUPS;
use crate::config::layers::{self, PLANNING_FILE, PROJECT_FILE};
use crate::effects::{Access, Analysis, Code, Kind, Opacity};
use crate::{dirs, files};

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];

/// What of the guard a call would touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Settings,
    /// The ledger holds what was withheld, so even to read it gets around `show`.
    State,
    Hook,
    Program,
    /// One of fencepost's commands that is meant for the user.
    Command,
    /// The call is too large to tell.
    Unreadable,
}

#[derive(PartialEq)]
pub struct Tampering {
    pub part: Part,
    /// The file that it would change. An approval covers later changes to that file.
    pub path: Option<PathBuf>,
}

/// The part of [`tampering`] that would plainly end the questions of default settings.
pub fn switching_off(analysis: &Analysis) -> Vec<Tampering> {
    let paths = analysis
        .paths
        .iter()
        .map(|(path, _)| path.to_string_lossy());
    let mut words = paths.chain(analysis.commands.iter().flatten().map(Into::into));
    if !words.any(|word| word.to_ascii_lowercase().contains(dirs::NAME)) {
        return Vec::new();
    }
    let mut found = tampering(analysis);
    found.retain(|found| matches!(found.part, Part::Settings | Part::Program));
    found
}

pub fn tampering(analysis: &Analysis) -> Vec<Tampering> {
    let guard = Guard::default();
    let scripts = Vec::from_iter(
        analysis
            .effects
            .iter()
            .filter_map(|effect| match &effect.kind {
                Kind::Run(Code::File(script)) => Some(script.as_path()),
                _ => None,
            }),
    );
    let mut found = Vec::from_iter(analysis.paths.iter().filter_map(|(path, access)| {
        let part = match access {
            Access::Read => {
                return guard.read(&fold(path)).then_some(Tampering {
                    part: Part::State,
                    path: None,
                });
            }
            // To run a hook's or a plugin's script is not to change it.
            Access::Unknown if scripts.contains(&path.as_path()) => return None,
            Access::Unknown | Access::Write => guard.changed(path),
            Access::Remove => guard.changed(path).or_else(|| guard.holder(&fold(path))),
        }?;
        let is_edit = *access != Access::Remove && part != Part::State;
        let path = is_edit.then(|| path.clone());
        Some(Tampering { part, path })
    }));
    let is_cut_short = |kind: &Kind| {
        matches!(
            kind,
            Kind::Opaque {
                cause: Opacity::Limit,
                ..
            }
        )
    };
    let mut own_effects = analysis
        .effects
        .iter()
        .filter(|effect| effect.script.is_none());
    let unreadable = own_effects
        .any(|effect| is_cut_short(&effect.kind))
        .then_some(Part::Unreadable);
    let parts = analysis
        .commands
        .iter()
        .filter_map(|words| commands::own_command(words));
    found.extend(
        parts
            .chain(unreadable)
            .map(|part| Tampering { part, path: None }),
    );
    found.dedup();
    found
}

/// A path's parts, in lower case.
type Folded = Vec<String>;

fn fold(path: &Path) -> Folded {
    let text = path.to_string_lossy().to_lowercase();
    text.split(['/', '\\'])
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

#[derive(Default)]
struct Guard {
    state: OnceCell<Option<Folded>>,
    places: OnceCell<Vec<(Folded, Part)>>,
}

impl Guard {
    fn read(&self, path: &[String]) -> bool {
        let state = self.state.get_or_init(|| Some(fold(&dirs::state().ok()?)));
        state.as_ref().is_some_and(|state| lies_in(path, state))
    }

    fn changed(&self, path: &Path) -> Option<Part> {
        self.named(&fold(path)).or_else(|| {
            // Through a link, a harmless name can stand for a guarded file.
            let real = match path.is_symlink() {
                true => files::canonical(path).ok()?,
                false => files::canonical(path.parent()?)
                    .ok()?
                    .join(path.file_name()?),
            };
            self.named(&fold(Some(&real).filter(|real| *real != path)?))
        })
    }

    fn named(&self, path: &[String]) -> Option<Part> {
        // A plugin keeps its own data beside its code.
        let in_plugins = path.iter().rposition(|part| part == "plugins");
        if in_plugins.is_some_and(|at| {
            path.len() > at + 3 && !path[at..].iter().any(|part| part.contains(dirs::NAME))
        }) {
            return None;
        }
        let place = || self.places().iter().find(|(place, _)| lies_in(path, place));
        if ends_with(path, PROJECT_FILE) || ends_with(path, PLANNING_FILE) {
            Some(Part::Settings)
        } else if agent_files()
            .any(|file| (1..=path.len()).any(|end| ends_with(&path[..end], file)))
        {
            Some(Part::Hook)
        } else if ["bin/fencepost", "bin/fencepost.exe"]
            .iter()
            .any(|file| path.ends_with(&fold(Path::new(file))))
        {
            Some(Part::Program)
        } else {
            place().map(|(_, part)| *part)
        }
    }

    /// To remove a directory is to take along everything guarded in it.
    fn holder(&self, directory: &[String]) -> Option<Part> {
        let holds = |place: &Folded| {
            place.len() >= directory.len() && lies_in(directory, &place[..directory.len()])
        };
        let is_top_of = |file: &str| {
            file.split_once('/')
                .is_some_and(|(top, _)| ends_with(directory, top))
        };
        let place = self.places().iter().find(|(place, _)| holds(place));
        (place.map(|(_, part)| *part))
            .or(agent_files().any(is_top_of).then_some(Part::Hook))
            .or(is_top_of(PLANNING_FILE).then_some(Part::Settings))
    }

    fn places(&self) -> &[(Folded, Part)] {
        self.places.get_or_init(|| {
            let own = [
                (dirs::state().ok(), Part::State),
                (dirs::config().ok(), Part::Settings),
                (layers::environment_file(), Part::Settings),
                (dirs::data().ok(), Part::Program),
                (std::env::current_exe().ok(), Part::Program),
            ];
            let mut places = Vec::from_iter(
                own.into_iter()
                    .filter_map(|(path, part)| Some((path?, part))),
            );
            // A project's own rule files and baseline lose their trust when they change.
            let (settings, _) = crate::config::load(&[]);
            let named = settings.extra_rules.into_iter().chain(settings.baseline);
            let named = named.chain(layers::administrator_files());
            places.extend(named.map(|file| (file, Part::Settings)));
            let home = dirs::home().unwrap_or_default();
            for setup in SETUPS {
                let directory = (setup.user_dir)(&home);
                let names = setup
                    .guarded
                    .iter()
                    .filter_map(|entry| entry.rsplit('/').next());
                places.extend(names.map(|name| (directory.join(name), Part::Hook)));
            }
            places
                .iter()
                .map(|(path, part)| (fold(path), *part))
                .collect()
        })
    }
}

/// The files and directories in which agents keep their hooks, each with the directory that it lies in.
fn agent_files() -> impl Iterator<Item = &'static str> {
    SETUPS.iter().flat_map(|setup| setup.guarded).copied()
}

fn lies_in(path: &[String], place: &[String]) -> bool {
    path.len() >= place.len()
        && path
            .iter()
            .zip(place)
            .all(|(pattern, name)| covers(pattern, name))
}

fn ends_with(path: &[String], ending: &str) -> bool {
    let mut patterns = path.iter().rev();
    // A bare `*` covers any name, which tells something only in a directory that is guarded.
    let is_telling =
        ending.contains('/') || path.last().is_some_and(|last| !last.starts_with(WILDCARDS));
    is_telling
        && ending
            .rsplit('/')
            .all(|name| patterns.next().is_some_and(|pattern| covers(pattern, name)))
}

/// Whether a name, or a glob, covers `name`. All that lies between a glob's first wildcard and its
/// last counts as one `*`, which skips dot files as a shell's does.
fn covers(pattern: &str, name: &str) -> bool {
    let (Some(first), Some(last)) = (pattern.find(WILDCARDS), pattern.rfind(WILDCARDS)) else {
        return pattern == name;
    };
    let (prefix, suffix) = (&pattern[..first], &pattern[last + 1..]);
    let rest = name.strip_prefix(prefix);
    rest.is_some_and(|rest| rest.ends_with(suffix) && !(prefix.is_empty() && rest.starts_with('.')))
}
