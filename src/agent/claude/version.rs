//! The first release of Claude Code on which each thing holds, found by running the releases.

use std::{env, fmt};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version([u32; 3]);

impl Version {
    /// Before this, one event that the client does not know voids the whole settings file.
    pub const KEEPS_SETTINGS: Self = Self([2, 1, 101]);
    /// `updatedToolOutput` is obeyed, and every event that the hook needs fires.
    pub const REPLACES_OUTPUT: Self = Self([2, 1, 121]);
    /// Before this, an entry's `args` are dropped and its `command` goes to a shell.
    pub const PASSES_ARGS: Self = Self([2, 1, 139]);
    /// `claude doctor` lists invalid settings and exits, with no terminal.
    pub const LISTS_INVALID_SETTINGS: Self = Self([2, 1, 205]);

    /// The first three numbers in a text such as `2.1.9 (Claude Code)` or `claude-code_2-1-9_harness`.
    pub fn find(text: &str) -> Option<Self> {
        let words = text.split(|c: char| !c.is_ascii_digit());
        let mut numbers = words.filter_map(|word| word.parse().ok());
        Some(Self([numbers.next()?, numbers.next()?, numbers.next()?]))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}

/// Whether the client that started this process would ignore a replacement. Only an old one drops
/// our arguments, so a repository that sets these variables cannot switch withholding off.
pub fn caller_ignores_replacements() -> bool {
    let version = || Version::find(&env::var("AI_AGENT").ok()?);
    env::args_os().len() == 1
        && env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some()
        && version().is_none_or(|version| version < Version::REPLACES_OUTPUT)
}
