//! What an agent loads by itself, with no tool call.

use std::path::{Path, PathBuf};

use super::skills::Skills;

#[derive(Clone, Copy, Default)]
pub struct Instructions {
    /// Files in the working directory and those above it, which may import others with `@path`.
    /// One name in a path may hold a `*`.
    pub files: &'static [&'static str],
    /// Directories there whose Markdown files count, at any depth.
    pub directories: &'static [&'static str],
    /// Settings that name further such files.
    pub named_by: &'static [Setting],
    /// The directory under the home that holds the user's own instructions.
    pub users_own: Option<&'static str>,
    /// The directories under that one which hold what others wrote.
    pub foreign: &'static [&'static str],
    /// The directories in which the agent keeps its own notes on a project.
    pub memory: Option<fn(&Places<'_>) -> Vec<PathBuf>>,
    /// How many subjects of the latest commits the model is shown.
    pub commits: usize,
    pub skills: Skills,
}

/// A string or a list of strings in a JSON or TOML file of the agent's.
pub struct Setting {
    /// The file, from a project's root. Its last name counts in the user's directory too.
    pub file: &'static str,
    pub key: &'static [&'static str],
}

pub struct Places<'a> {
    pub user_dir: &'a Path,
    /// The session's directories, and the main work tree of their repository.
    pub projects: &'a [&'a Path],
    pub transcript: Option<&'a Path>,
}

impl Setting {
    /// The values in the user's file and in those of `projects`.
    pub fn values(&self, user_dir: &Path, projects: &[&Path]) -> Vec<String> {
        let own = user_dir.join(self.file.rsplit('/').next().unwrap_or_default());
        let files = projects.iter().map(|project| project.join(self.file));
        let last = self.key.last().copied().unwrap_or_default();
        let mut values = Vec::new();
        for file in files.chain([own]) {
            let bytes =
                crate::files::read(&file, crate::files::MAX_INPUT_BYTES).unwrap_or_default();
            let text = crate::files::decode(&bytes);
            // Few files have the key, and only an escape could spell it otherwise.
            if text.contains(last) || text.contains("\\u") {
                let settings = parse_settings(&file, &text);
                let value = self.key.iter().fold(&settings, |value, key| &value[key]);
                let items = value
                    .as_array()
                    .map_or(std::slice::from_ref(value), Vec::as_slice);
                values.extend(
                    items
                        .iter()
                        .filter_map(|item| Some(item.as_str()?.to_owned())),
                );
            }
        }
        values
    }
}

/// What a JSON or TOML file holds, or `Null` if it is broken.
pub fn parse_settings(path: &Path, text: &str) -> serde_json::Value {
    let text = text.trim_start_matches('\u{feff}');
    match path.extension() == Some("toml".as_ref()) {
        true => toml::from_str(text).unwrap_or_default(),
        false => jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default(),
    }
}
