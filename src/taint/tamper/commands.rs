//! Commands that run or uninstall fencepost itself.

use super::{CHANGES_PROGRAM, pieces};
use crate::taint::shell::{Command, is_inert, is_interpreter, program_name};
use crate::taint::text::is_one_of;

const RUNS_COMMAND: &str = "run a fencepost command that is meant for you";
/// Programs that start one which their arguments name.
const LAUNCHERS: &str = "npx bunx pnpx uvx strace ltrace valgrind gdb lldb perf hyperfine parallel chroot unshare \
    tmux scanner ssh expect osascript";

pub fn own_command(command: &Command) -> Option<&'static str> {
    let program = command.program();
    let is_ours = |word: &str| {
        let name = program_name(word).split('@').next().unwrap_or_default();
        name.eq_ignore_ascii_case("fencepost")
    };
    let subcommands = command.operands("");
    let has_subcommand = |names| {
        subcommands
            .iter()
            .take(2)
            .any(|word| is_one_of(word, names))
    };
    if is_inert(program) || is_one_of(program, "git gh sed") {
        return None;
    }
    // `cargo remove` only edits a manifest.
    if (has_subcommand("uninstall purge disable")
        || (has_subcommand("remove rm") && program != "cargo"))
        && command.arguments().any(is_ours)
    {
        return Some(CHANGES_PROGRAM);
    }
    let code = command.inline_code().unwrap_or(&command.input);
    let spawns = || {
        ["subprocess", "system", "exec", "spawn", "popen", "`"]
            .iter()
            .any(|call| code.contains(call))
    };
    let words: Vec<&str> = if is_ours(program) {
        command.words.iter().map(String::as_str).collect()
    } else if is_one_of(program, LAUNCHERS)
        || has_subcommand("run exec dlx")
        || (is_interpreter(program) && spawns())
    {
        let texts = command.words.iter().chain([&command.input]);
        texts
            .flat_map(|text| pieces(text))
            .filter(|word| !word.is_empty())
            .collect()
    } else {
        return None;
    };
    let at = words.iter().position(|word| is_ours(word))?;
    let arguments = &words[at + 1..];
    let mut operands = arguments
        .iter()
        .copied()
        .filter(|word| !word.starts_with('-'));
    let has = |options| arguments.iter().any(|word| is_one_of(word, options));
    let is_reserved = match (operands.next(), operands.next()) {
        _ if arguments.len() <= 3
            && at == 0
            && arguments
                .last()
                .is_some_and(|last| is_one_of(last, "--help -h"))
            && !has("--") =>
        {
            false
        }
        (Some("allow"), None) if has("--list") => false,
        // A forged prompt on the hook's stdin would lift the latch.
        (Some("show" | "allow" | "trust" | "forget" | "uninstall" | "hook"), _) => true,
        (Some("install"), _) => (at == 0 || is_one_of(program, LAUNCHERS)) && !has("--dry-run"),
        (Some("config"), Some(verb)) => !matches!(verb, "get" | "list"),
        (Some("config"), None) => !command.upstream.is_empty(),
        (Some("scan"), _) => arguments
            .iter()
            .any(|word| word.starts_with("--write-baseline")),
        (Some(other), _) => at == 0 && other.contains(['$', '{']),
        // `xargs` supplies the rest.
        (None, _) => at == 0 && arguments.is_empty() && !command.upstream.is_empty(),
    };
    is_reserved.then_some(RUNS_COMMAND)
}
