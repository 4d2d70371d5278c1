//! Commands that run or uninstall fencepost itself.

use super::Part;

/// Subcommands that show withheld text or loosen the guard. A forged prompt on the stdin of `hook`
/// would end a halt.
const RESERVED: [&str; 6] = ["show", "allow", "trust", "forget", "uninstall", "hook"];
/// After one of these words, a later word may be a program that gets started.
const LAUNCHERS: [&str; 14] = [
    "npx",
    "bunx",
    "pnpx",
    "uvx",
    "run",
    "exec",
    "dlx",
    "gdb",
    "lldb",
    "perf",
    "hyperfine",
    "tmux",
    "screen",
    "expect",
];
const REMOVALS: [&str; 5] = ["uninstall", "purge", "disable", "remove", "rm"];

pub fn own_command(words: &[String]) -> Option<Part> {
    let program = name(words.first()?);
    let at = words
        .iter()
        .position(|word| name(word).eq_ignore_ascii_case("fencepost"))?;
    let before = || {
        words[..at]
            .iter()
            .map(|word| name(word))
            .filter(|word| !word.starts_with('-'))
            .take(3)
    };
    // `cargo remove` only edits a manifest, and `git rm` a tree.
    let is_removal = |word: &str| {
        REMOVALS.contains(&word) && (word == "uninstall" || !matches!(program, "cargo" | "git"))
    };
    if before().skip(1).any(is_removal) {
        return Some(Part::Program);
    }
    if at > 0 && !before().any(|word| LAUNCHERS.contains(&word)) {
        return None;
    }
    let arguments = &words[at + 1..];
    let has = |option: &str| arguments.iter().any(|word| word.starts_with(option));
    let mut operands = arguments
        .iter()
        .map(String::as_str)
        .filter(|word| !word.starts_with('-'));
    let asks_for_help = at == 0
        && !arguments.iter().any(|word| word == "--")
        && arguments.len() <= 3
        && arguments
            .last()
            .is_some_and(|last| last == "--help" || last == "-h");
    let (command, verb) = (operands.next(), operands.next());
    let is_reserved = match (command, verb) {
        _ if asks_for_help => false,
        (Some("allow"), None) if has("--list") => false,
        (Some("install"), _) => !has("--dry-run"),
        (Some("config"), verb) => verb.is_some_and(|verb| !matches!(verb, "get" | "list")),
        (Some("scan"), _) => has("--write-baseline"),
        // What is only known at run time could be any of them.
        (Some(word), _) => {
            RESERVED.contains(&word)
                || (at == 0 && !word.bytes().all(|byte| byte.is_ascii_lowercase()))
        }
        // With no arguments it is the hook.
        (None, _) => at == 0 && arguments.is_empty(),
    };
    is_reserved.then_some(match command {
        Some("config" | "trust") => Part::Settings,
        Some("uninstall") => Part::Program,
        _ => Part::Command,
    })
}

/// A program or a package, without its directory, version or extension.
fn name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.split('@')
        .next()
        .unwrap_or(name)
        .trim_end_matches(".exe")
}
