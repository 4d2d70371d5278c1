//! The names of files in which orders to an agent are ordinary.

const AGENT_FILE_NAMES: [&str; 9] = [
    "agents.md",
    "claude.md",
    "claude.local.md",
    "gemini.md",
    "skill.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    "llms.txt",
];
const AGENT_FILE_ENDINGS: [&str; 6] = [
    ".mdc",
    "instructions.md",
    ".prompt.md",
    ".agent.md",
    ".chatmode.md",
    ".prompt",
];
const AGENT_DIRECTORIES: [&str; 9] = [
    ".claude", ".cursor", ".codex", ".gemini", "agents", "commands", "prompts", "rules", "skills",
];

/// Whether a file of this name addresses an agent by nature.
pub fn is_agent_file(path: &str) -> bool {
    let path = path.to_lowercase();
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next().unwrap_or_default();
    AGENT_FILE_NAMES.contains(&name)
        || AGENT_FILE_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
        || name.contains("prompt")
        || name.ends_with(".md")
            && parts
                .take(3)
                .any(|directory| AGENT_DIRECTORIES.contains(&directory))
}
