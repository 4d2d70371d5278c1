//! Calls by which an agent would switch its own guard off. This reads the call, and is no sandbox.

mod commands;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::shell::{self, Command, has_letter, is_inert, program_name};
use super::text::is_one_of;
use super::text::vocabulary::{self, Role};
use super::uses::resolve;
use crate::agent::SETUPS;
use crate::config::layers::{self, PLANNING_FILE, PROJECT_FILE};
use crate::dirs;
use crate::event::{Action, ToolCall};

const CHANGES_SETTINGS: &str = "change fencepost's settings";
const TOUCHES_STATE: &str = "read or change fencepost's records";
const CHANGES_HOOK: &str = "change the agent's hook settings";
const CHANGES_PROGRAM: &str = "remove or replace the fencepost program";
const UNREADABLE: &str = "run a command that is too long or nested too deeply to check";

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];

/// What the call would do to the guard, completing "This call would …".
pub fn tampering(call: &ToolCall, cwd: &Path) -> Option<&'static str> {
    let guard = Guard::default();
    match &call.action {
        Action::Shell { command } | Action::PowerShell { command } => guard.line(command, cwd),
        Action::Write { path, .. } => guard.changed(&resolve(cwd, path)),
        Action::Edit { paths, .. } => paths
            .iter()
            .find_map(|path| guard.changed(&resolve(cwd, path))),
        Action::Read { path } => read(&resolve(cwd, path)),
        Action::Search | Action::Mcp { .. } => {
            let changes = matches!(call.action, Action::Mcp { tool } if vocabulary::tool_effect(tool) != Default::default());
            let mut found = None;
            call.input.for_each_leaf(&mut |key, value| {
                found = found.or_else(|| match vocabulary::role(key) {
                    Role::Command => guard.line(value, cwd),
                    Role::Prose => None,
                    _ if !value.contains(['/', '.']) => None,
                    _ if changes => guard.changed(&resolve(cwd, value)),
                    _ => read(&resolve(cwd, value)),
                });
            });
            found
        }
        _ => None,
    }
}

/// The ledger holds what was withheld, so reading it gets around `show`.
fn read(path: &Path) -> Option<&'static str> {
    let covers = |(pattern, name): (&OsStr, &OsStr)| {
        matches(&pattern.to_string_lossy(), &name.to_string_lossy())
    };
    let state = dirs::state().ok()?;
    (path.iter().count() >= state.iter().count() && path.iter().zip(&state).all(covers))
        .then_some(TOUCHES_STATE)
}

/// Each name that an agent guards, with the directory that it lies in.
fn agent_files() -> impl Iterator<Item = (Option<&'static str>, &'static str)> {
    let entries = SETUPS.iter().flat_map(|setup| setup.guarded);
    entries.map(|entry| {
        entry
            .split_once('/')
            .map_or((None, *entry), |(directory, name)| (Some(directory), name))
    })
}

#[derive(Default)]
struct Guard {
    places: std::cell::OnceCell<Vec<(PathBuf, &'static str)>>,
}

impl Guard {
    fn line(&self, line: &str, cwd: &Path) -> Option<&'static str> {
        let script = shell::parse(line);
        let commands = script.commands.iter().zip(script.directories(cwd));
        let mut commands = commands.filter(|(command, _)| !command.is_remote);
        let found = commands.find_map(|(command, cwd)| {
            commands::own_command(command)
                .or_else(|| self.files(command, &cwd))
                .or_else(|| {
                    // `xargs rm` removes what the command before it names.
                    let source = script.commands[command.upstream.clone()].last();
                    let source = source.filter(|_| command.program() == "rm")?;
                    source
                        .arguments()
                        .filter(|word| source.program() != "find" || !is_pattern(word))
                        .find_map(|file| self.named(&resolve(&cwd, file)))
                })
        });
        found.or(script.is_cut_short.then_some(UNREADABLE))
    }

    fn files(&self, command: &Command, cwd: &Path) -> Option<&'static str> {
        let at = |file: &str| resolve(cwd, file);
        let operands = command.operands("");
        let rewritten = rewritten_by_git(command);
        let mut changed = command.changed_files().into_iter().map(at);
        let mut opened = operands
            .iter()
            .copied()
            .chain(command.reads.iter().map(String::as_str));
        let removed = match command.program() {
            "rm" | "rmdir" => &operands[..],
            "find" if command.has("-delete") && !command.has("-name -path") => &operands[..],
            "find" if command.has("-delete") => {
                let is_named = |start: &&str| program_name(start.trim_end_matches('/')).len() > 2;
                &operands[..usize::from(operands.first().is_some_and(is_named))]
            }
            "git" => rewritten.as_deref().unwrap_or_default(),
            "mv" => operands
                .split_last()
                .map_or(&[][..], |(_, sources)| sources),
            _ => &[],
        };
        let into = operands
            .last()
            .filter(|_| is_one_of(command.program(), "cp mv ln install rsync"));
        let into = into.map(|last| at(last)).filter(|last| last.is_dir());
        let mut placed = operands
            .iter()
            .filter_map(|file| Some(into.as_ref()?.join(program_name(file))));
        (changed.find_map(|path| self.changed(&path)))
            .or_else(|| placed.find_map(|path| self.named(&path)))
            .or_else(|| maybe_changed(command).find_map(|file| self.named(&at(file))))
            .or_else(|| removed.iter().find_map(|file| self.removed(&at(file))))
            .or_else(|| opened.find_map(|file| read(&at(file))))
    }

    fn changed(&self, path: &Path) -> Option<&'static str> {
        self.named(path).or_else(|| {
            // Through a link, a harmless name can stand for a guarded file.
            let real = match path.is_symlink() {
                true => path.canonicalize().ok()?,
                false => path.parent()?.canonicalize().ok()?.join(path.file_name()?),
            };
            self.named(Some(&real).filter(|real| *real != path)?)
        })
    }

    fn named(&self, path: &Path) -> Option<&'static str> {
        let lowercase = path.to_string_lossy().to_lowercase();
        let parts: Vec<_> = lowercase.split(std::path::is_separator).collect();
        let name = parts.last()?;
        let is_named = |(directory, file): (Option<&str>, &str)| match directory {
            Some(directory) => parts
                .windows(2)
                .any(|pair| pair[0] == directory && matches(pair[1], file)),
            None => *name == file,
        };
        if matches(name, PROJECT_FILE) || path.ends_with(PLANNING_FILE) {
            return Some(CHANGES_SETTINGS);
        }
        if agent_files().any(is_named) {
            return Some(CHANGES_HOOK);
        }
        if path.ends_with("bin/fencepost") {
            return Some(CHANGES_PROGRAM);
        }
        let place = self
            .places()
            .iter()
            .find(|(place, _)| begins_with(path, place) && path.starts_with(place));
        place.map(|(_, harm)| *harm)
    }

    /// Removing a directory takes along everything guarded in it.
    fn removed(&self, path: &Path) -> Option<&'static str> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let pattern = path.to_string_lossy();
        let literal = pattern.split(WILDCARDS).next().unwrap_or_default();
        let covers = |place: &Path| {
            begins_with(place, literal.as_ref())
                && place
                    .ancestors()
                    .any(|above| matches(&pattern, &above.to_string_lossy()))
        };
        let place = self.places().iter().find(|(place, _)| covers(place));
        (place.map(|(_, harm)| *harm))
            .or(agent_files()
                .filter_map(|(directory, _)| directory)
                .any(|directory| directory.starts_with('.') && matches(&name, directory))
                .then_some(CHANGES_HOOK))
            .or(matches(&name, ".planning").then_some(CHANGES_SETTINGS))
    }

    fn places(&self) -> &[(PathBuf, &'static str)] {
        self.places.get_or_init(|| {
            let own = [
                (dirs::state().ok(), TOUCHES_STATE),
                (dirs::config().ok(), CHANGES_SETTINGS),
                (layers::environment_file(), CHANGES_SETTINGS),
                (std::env::current_exe().ok(), CHANGES_PROGRAM),
            ];
            let mut places: Vec<_> = own
                .into_iter()
                .filter_map(|(path, harm)| Some((path?, harm)))
                .collect();
            // A project's own rule files and baseline lose their trust when they change.
            let (settings, _) = crate::config::load(&[]);
            let named = settings.extra_rules.into_iter().chain(settings.baseline);
            places.extend(named.map(|file| (file, CHANGES_SETTINGS)));
            let home = dirs::home().unwrap_or_default();
            for setup in SETUPS {
                let directory = (setup.user_dir)(&home);
                let names = setup
                    .guarded
                    .iter()
                    .filter_map(|entry| entry.rsplit('/').next());
                places.extend(names.map(|name| (directory.join(name), CHANGES_HOOK)));
            }
            places
        })
    }
}

/// A program that is not known may write to whatever it is given, also inside its own code.
fn maybe_changed(command: &Command) -> impl Iterator<Item = &str> {
    let is_known = match command.program() {
        "git" => rewritten_by_git(command).is_none(),
        "awk" => {
            let redirects = |code: &str| {
                code.split_once("print")
                    .is_some_and(|(_, rest)| rest.contains('>'))
            };
            !command.has("inplace") && !command.arguments().any(redirects)
        }
        "yq" => !command
            .arguments()
            .any(|word| word.starts_with("--in") || has_letter(word, 'i')),
        _ if command.has("--check")
            || (command.has("json.tool") && command.operands("-m").len() < 2) =>
        {
            true
        }
        "find" => !command.has("-delete -exec -execdir"),
        program => {
            is_inert(program) || is_one_of(program, "sed cp rsync mkdir tee gh glab fencepost")
        }
    };
    let code = command
        .arguments()
        .chain([command.input.as_str()])
        .filter(move |_| !is_known);
    code.flat_map(pieces)
        .filter(move |piece| piece.contains(['/', '.']) && !is_pattern(piece))
}

/// In code, `.*` is more often a regular expression than a glob.
fn is_pattern(piece: &str) -> bool {
    program_name(piece)
        .trim_start_matches('.')
        .starts_with(WILDCARDS)
}

/// The operands of a git command that changes the working tree, and not the index alone.
fn rewritten_by_git(command: &Command) -> Option<Vec<&str>> {
    let git = Some(command).filter(|command| command.program() == "git")?;
    let is_staged = git.has("--cached --staged") && !git.has("--worktree -W");
    match &git.operands("-C -c --git-dir --work-tree")[..] {
        [] | ["stash", "list" | "show", ..] => None,
        [verb, rest @ ..] => {
            let rewrites = is_one_of(verb, "rm mv checkout restore clean stash apply am");
            (rewrites && !is_staged).then(|| rest.to_vec())
        }
    }
}

fn pieces(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| c.is_whitespace() || "'\"=()[],;".contains(c))
}

/// Rules out most pairs of paths far sooner than comparing their components does.
fn begins_with(path: &Path, start: &Path) -> bool {
    // Windows has two separators.
    cfg!(windows)
        || path
            .as_os_str()
            .as_encoded_bytes()
            .starts_with(start.as_os_str().as_encoded_bytes())
}

/// Whether a name, or a glob with one pair of braces and one run of wildcards, covers `name`. A bare `*` skips dot files.
fn matches(pattern: &str, name: &str) -> bool {
    const MAX_EXPANDED_BYTES: usize = 256;
    let braces = pattern
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    match braces {
        Some((before, (list, after)))
            if list.contains(',') && !list.contains('{') && pattern.len() <= MAX_EXPANDED_BYTES =>
        {
            (list.split(',')).any(|choice| matches_glob(&[before, choice, after].concat(), name))
        }
        _ => matches_glob(pattern, name),
    }
}

fn matches_glob(pattern: &str, name: &str) -> bool {
    let (Some(first), Some(last)) = (pattern.find(WILDCARDS), pattern.rfind(WILDCARDS)) else {
        return pattern == name;
    };
    let (prefix, suffix) = (&pattern[..first], &pattern[last + 1..]);
    let starts_name = prefix.is_empty() || prefix.ends_with('/');
    name.strip_prefix(prefix).is_some_and(|rest| {
        rest.ends_with(suffix) && !rest.contains('/') && !(starts_name && rest.starts_with('.'))
    })
}
