//! Finding the file behind a skill's or a command's name.

use std::path::{Path, PathBuf};

use super::Agent;
use crate::{dirs, files};

/// How far below a directory of skills, or a plugin's root, a skill is looked for.
const MAX_DEPTH: usize = 6;
const MAX_ENTRIES: usize = 20_000;
const MAX_SKILL_BYTES: u64 = 1 << 20;

/// Where an agent keeps skills and commands.
#[derive(Clone, Copy)]
pub struct Skills {
    /// Directories under a project, under those above it, and under the home.
    pub shared: &'static [&'static str],
    /// Directories under the one with the user's settings.
    pub users: &'static [&'static str],
    /// The name and root of each plugin, given the directory with the user's settings.
    pub plugins: fn(&Path) -> Vec<(String, PathBuf)>,
}

impl Default for Skills {
    fn default() -> Self {
        Self {
            shared: &[],
            users: &[],
            plugins: |_| Vec::new(),
        }
    }
}

/// Every file that may be meant by `name`, or by `plugin:name`. Agents differ on which of several wins.
pub fn find(agent: &dyn Agent, name: &str, roots: &[&Path]) -> Vec<PathBuf> {
    let skills = agent.instructions().skills;
    let name = name.trim().trim_start_matches('/');
    let last = name.rsplit([':', '/']).next().unwrap_or(name);
    let plugin = name.split_once(':').map(|(plugin, _)| plugin);
    let home = dirs::home().ok();
    let bases = roots.iter().flat_map(|root| root.ancestors());
    let mut places: Vec<_> = (bases.chain(home.as_deref()))
        .flat_map(|base| skills.shared.iter().map(move |shared| base.join(shared)))
        .collect();
    if let Some(user_dir) = home
        .zip(agent.setup())
        .map(|(home, setup)| (setup.user_dir)(&home))
    {
        places.extend(skills.users.iter().map(|own| user_dir.join(own)));
        let is_meant = |(own, _): &(String, _)| plugin.is_none_or(|plugin| plugin == own);
        let plugins = (skills.plugins)(&user_dir).into_iter().filter(is_meant);
        places.extend(plugins.map(|(_, root)| root));
    }
    places.sort();
    places.dedup();
    let all = places.iter().flat_map(|place| files_under(place));
    all.filter(|file| is_named(file, last)).collect()
}

fn files_under(place: &Path) -> Vec<PathBuf> {
    let (mut found, mut waiting) = (Vec::new(), vec![(place.to_owned(), 0)]);
    let mut entries = 0..MAX_ENTRIES;
    while let Some((directory, depth)) = waiting.pop() {
        for (path, _) in files::children(&directory).zip(&mut entries) {
            if !path.is_dir() {
                found.push(path);
            } else if depth < MAX_DEPTH
                && !path.ends_with("node_modules")
                && !path.ends_with(".git")
            {
                waiting.push((path, depth + 1));
            }
        }
    }
    found
}

/// A skill goes by its directory or by the `name` in its front matter, and a command by its file.
fn is_named(file: &Path, name: &str) -> bool {
    let is = |part: Option<&std::ffi::OsStr>, wanted| {
        part.is_some_and(|part| part.eq_ignore_ascii_case(wanted))
    };
    if is(file.file_name(), "SKILL.md") {
        return is(file.parent().and_then(Path::file_name), name) || declares(file, name);
    }
    is(file.file_stem(), name)
        && (is(file.extension(), "md") || is(file.extension(), "toml"))
        && (file.ancestors()).any(|part| part.ends_with("commands") || part.ends_with("command"))
}

fn declares(file: &Path, name: &str) -> bool {
    let bytes = files::read(file, MAX_SKILL_BYTES).unwrap_or_default();
    let text = files::decode(&bytes);
    let mut front_matter = text.lines().skip(1).take_while(|line| *line != "---");
    front_matter.any(|line| {
        line.strip_prefix("name:")
            .is_some_and(|own| own.trim().trim_matches(['"', '\'']) == name)
    })
}

/// Plugins that each have a directory of their name under `parent`.
pub fn by_directory(parent: &Path) -> Vec<(String, PathBuf)> {
    let named = |root: PathBuf| Some((root.file_name()?.to_str()?.to_owned(), root));
    files::children(parent).filter_map(named).collect()
}

/// The same, under a directory for each marketplace.
pub fn by_marketplace(parent: &Path) -> Vec<(String, PathBuf)> {
    files::children(parent)
        .flat_map(|marketplace| by_directory(&marketplace))
        .collect()
}

/// The words of a prompt that start with `sign`, without it.
pub fn invoked(prompt: &str, sign: char) -> Vec<&str> {
    const MAX_NAMES: usize = 8;
    let is_name = |c: char| c.is_alphanumeric() || "-_:.".contains(c);
    let names = prompt
        .split_whitespace()
        .filter_map(|word| word.strip_prefix(sign))
        .map(|name| name.trim_end_matches(['.', ',', ':', '?', '!']));
    names
        .filter(|name| !name.is_empty() && name.chars().all(is_name))
        .take(MAX_NAMES)
        .collect()
}
