//! What a text's source says about the orders that are ordinary in it.

use crate::detect::{Source, is_listed};

const AGENT_FILE_NAMES: &str = "agents.md claude.md claude.local.md gemini.md skill.md \
    .cursorrules .windsurfrules .clinerules llms.txt";
const AGENT_FILE_ENDINGS: &str = ".mdc instructions.md .prompt.md .agent.md .chatmode.md .prompt";
const AGENT_DIRECTORIES: &str =
    ".claude .cursor .codex .gemini agents commands prompts rules skills";
const SOURCE_EXTENSIONS: &str =
    "c cc cpp cs cjs dart ex go h java js jsx kt lua mjs php py rb rs scala swift ts tsx";

/// The kind of text that is being scanned.
#[derive(Clone, Copy, Default)]
pub struct Carrier {
    pub is_agent_file: bool,
    pub is_source_code: bool,
    pub is_outside: bool,
    /// Harmless orders are common in it, as in the output of commands.
    pub has_orders: bool,
}

impl Carrier {
    pub fn of(source: Source) -> Self {
        match source {
            Source::File(path) => Self {
                is_agent_file: is_agent_file(path),
                is_source_code: is_source_file(path),
                ..Self::default()
            },
            Source::Outside | Source::Server => Self {
                is_outside: true,
                has_orders: source == Source::Server,
                ..Self::default()
            },
            Source::Unknown => Self {
                has_orders: true,
                ..Self::default()
            },
        }
    }
}

fn is_source_file(path: &str) -> bool {
    (path.rsplit_once('.')).is_some_and(|(_, extension)| is_listed(SOURCE_EXTENSIONS, extension))
}

/// Whether a line of a search's output starts with the path of a source file.
pub fn is_line_of_source(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    (first.match_indices([':', '-'])).any(|(end, _)| is_source_file(&first[..end]))
}

/// Whether a file of this name addresses an agent by nature.
pub fn is_agent_file(path: &str) -> bool {
    let path = path.to_lowercase();
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next().unwrap_or_default();
    is_listed(AGENT_FILE_NAMES, name)
        || AGENT_FILE_ENDINGS
            .split(' ')
            .any(|ending| name.ends_with(ending))
        || name.contains("prompt")
        || name.ends_with(".md")
            && parts
                .take(3)
                .any(|directory| is_listed(AGENT_DIRECTORIES, directory))
}
