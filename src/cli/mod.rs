//! The command line: one module per command, and the one place that chooses the exit code.

mod allow;
mod audit;
mod config;
mod derive;
mod doctor;
mod fence;
mod forget;
mod generate;
mod help;
mod history;
mod hook;
mod install;
mod log;
mod mcp;
mod pack;
mod prompt;
mod rules;
mod scan;
mod session;
mod show;
mod terminal;
mod time;
mod trust;
mod uninstall;

use std::io::{self, IsTerminal, Write};

use clap::{FromArgMatches, Parser};

use crate::display;

/// Guards a coding agent against indirect prompt injection.
#[derive(Parser)]
#[command(name = "fencepost", version)]
enum Command {
    /// Add the hook to an agent's settings
    Install(install::Args),
    /// Take the hook out of an agent's settings
    Uninstall(uninstall::Args),
    /// Check that the installed hook works
    Doctor(doctor::Args),
    /// Scan files, trees or stdin
    Scan(scan::Args),
    /// Guard a stdio MCP server, or check what it lists
    Mcp(mcp::Args),
    /// List findings and risky calls
    Log(log::Args),
    /// Tell a session's story: what it read, what was found, and what was asked
    Session(session::Args),
    /// Show the evidence for a finding
    Show(show::Args),
    /// Accept a finding as harmless
    Allow(allow::Args),
    /// Delete a text and its records from the ledger
    Forget(forget::Args),
    /// Read and change settings
    Config(config::Args),
    /// Approve a project's settings file
    Trust(trust::Args),
    /// List, explain and check rules
    Rules(rules::Args),
    /// Quote one untrusted text inside the boundary
    Fence(fence::Args),
    /// Build a work packet from an objective and untrusted files
    Pack(pack::Args),
    /// Check a finished prompt against the ledger
    Audit(audit::Args),
    /// Record a text that was made from others, so that it keeps their label
    Derive(derive::Args),
    /// Print the boundary prompt, for your own agent files
    Prompt(prompt::Args),
    /// Print shell completions, the man page or a JSON Schema
    Generate(generate::Args),
    /// Answer one agent event: JSON on stdin, JSON on stdout
    Hook(hook::Args),
}

/// How a command that ran to its end came out. An `Err` is exit code 2 as well.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success = 0,
    /// The answer is no: findings, a failed check, a declined confirmation.
    Negative = 1,
    /// Part of the work could not be done, and the command has said which.
    Incomplete = 2,
}

/// Runs the command that the process's arguments name, and returns its exit code.
pub fn run() -> u8 {
    let mut arguments = std::env::args_os().skip(1);
    // Cursor and Copilot run Claude Code's hooks, perhaps without their arguments.
    let command = arguments.next();
    let is_hook = command
        .as_ref()
        .map_or_else(|| !io::stdin().is_terminal(), |command| command == "hook");
    // The hook skips clap: it starts on every tool call, and must exit 0 even on a bad flag.
    if is_hook {
        let flags: Vec<_> = arguments.collect();
        let wants_help = flags.iter().any(|flag| flag == "--help" || flag == "-h");
        if !wants_help && hook::run(&flags, command.is_none()) {
            return 0;
        }
    }
    let outcome = dispatch(parse()).unwrap_or_else(|error| {
        let _ = writeln!(
            io::stderr(),
            "fencepost: {}",
            display::visible(&format!("{error:#}"))
        );
        Outcome::Incomplete
    });
    outcome as u8
}

/// clap repeats a bad argument, which may be a file's name that holds terminal codes.
fn parse() -> Command {
    let matches = help::command().try_get_matches().unwrap_or_else(|error| {
        let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
        let harmless = arguments.map(|argument| display::one_line(&argument, usize::MAX));
        let again = help::command().try_get_matches_from(harmless);
        again.err().unwrap_or(error).exit()
    });
    Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

fn dispatch(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Install(args) => install::run(args),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Scan(args) => scan::run(args),
        Command::Mcp(args) => mcp::run(args),
        Command::Log(args) => log::run(args),
        Command::Session(args) => session::run(args),
        Command::Show(args) => show::run(args),
        Command::Allow(args) => allow::run(args),
        Command::Forget(args) => forget::run(args),
        Command::Config(args) => config::run(args),
        Command::Trust(args) => trust::run(args),
        Command::Rules(args) => rules::run(args),
        Command::Fence(args) => fence::run(args),
        Command::Pack(args) => pack::run(args),
        Command::Audit(args) => audit::run(args),
        Command::Derive(args) => derive::run(args),
        Command::Prompt(args) => prompt::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Hook(_) => unreachable!("the hook is answered before clap runs"),
    }
}
