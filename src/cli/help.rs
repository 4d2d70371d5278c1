//! The top-level help, with the commands grouped by task.

use std::fmt::Write;

use clap::CommandFactory;

use super::Command;

const TASKS: [(&str, &[&str]); 5] = [
    (
        "Set up",
        &["install", "doctor", "uninstall", "config", "trust"],
    ),
    (
        "After a warning, a question or a halt",
        &["show", "allow", "session", "log", "forget"],
    ),
    (
        "Vet a repository, a skill or a server",
        &["scan", "rules", "mcp"],
    ),
    (
        "Quote untrusted text in your own prompts",
        &["fence", "pack", "audit", "derive", "prompt"],
    ),
    ("For agents and shells", &["hook", "generate"]),
];

const EXAMPLES: &str = "
Examples:
  fencepost install                     Guard your agent
  fencepost show                        See what the latest warning was about
  fencepost allow --project             End that false alarm in this project
  fencepost scan ~/Downloads/skill      Vet a skill before you install it
  fencepost log --session \"$SESSION\"    Fail a CI job in which something was refused

`fencepost COMMAND --help` has each command's options.";

pub fn command() -> clap::Command {
    let (command, mut tasks) = (Command::command(), String::new());
    for (task, names) in TASKS {
        let _ = writeln!(tasks, "\n{task}:");
        for command in names
            .iter()
            .filter_map(|name| command.find_subcommand(name))
        {
            let about = command.get_about().unwrap_or_default();
            let _ = writeln!(tasks, "  {:11}{about}", command.get_name());
        }
    }
    command.help_template(format!(
        "{{about}}\n\nUsage: {{usage}}\n{tasks}{EXAMPLES}\n\nOptions:\n{{options}}"
    ))
}

#[test]
fn every_command_is_under_one_task() {
    let command = Command::command();
    let mut commands = Vec::from_iter(command.get_subcommands().map(clap::Command::get_name));
    let mut listed = TASKS.map(|(_, names)| names).concat();
    commands.sort();
    listed.sort();
    assert_eq!(listed, commands);
}
