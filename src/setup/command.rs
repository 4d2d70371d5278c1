//! The command that an agent runs: how it is written into an entry, and recognised there again.

use std::env;
use std::path::Path;

use serde_json::{Value, json};

use super::program::NAME;
use super::same_file;
use crate::agent::settings::{Form, SETUPS, Setup};

const NEVER_FAIL: &str = "; exit 0";
const NOTICE_START: &str = "command -v ";
const NOTICE_END: &str = "\"fencepost is not installed here, or not on PATH, so nothing is scanned \
    for prompt injection.\"}'";
/// PowerShell takes each of these for a single quote.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

#[derive(PartialEq)]
pub struct Command {
    pub program: String,
    pub args: Vec<String>,
}

impl Command {
    pub fn new(setup: &Setup, program: &str) -> Self {
        let mut args = vec!["hook".to_owned()];
        if setup.flag != crate::agent::DEFAULT.name() {
            args.extend(["--agent", setup.flag].map(str::to_owned));
        }
        let program = program.to_owned();
        Self { program, args }
    }

    /// The command of an entry that runs `fencepost hook` and nothing else.
    pub fn of(entry: &Value) -> Option<Self> {
        let line = entry["command"].as_str()?;
        let (program, args) = match entry.get("args") {
            Some(args) => (line.to_owned(), serde_json::from_value(args.clone()).ok()?),
            None => split(line.strip_suffix(NEVER_FAIL).unwrap_or(line))?,
        };
        let words = Vec::from_iter(args.iter().flat_map(|word: &String| word.split('=')));
        let is_hook = match words[..] {
            ["hook"] => true,
            ["hook", "--agent", name] => SETUPS.iter().any(|setup| setup.name == name),
            _ => false,
        };
        (is_hook && is_ours(&program)).then_some(Self { program, args })
    }

    /// Whether it is for a file that is shared between machines: whichever fencepost is on `PATH`.
    pub fn is_portable(&self) -> bool {
        self.program == NAME
    }

    pub fn entry(&self, setup: &Setup) -> Value {
        let end = if setup.must_not_fail { NEVER_FAIL } else { "" };
        match setup.form {
            Form::Exec => json!({"type": "command", "command": self.program, "args": self.args}),
            _ => json!({"type": "command", "command": self.line() + end}),
        }
    }

    pub fn line(&self) -> String {
        let program = match cfg!(windows) {
            true => for_powershell(&self.program),
            false => for_sh(&self.program),
        };
        format!("{program} {}", self.args.join(" "))
    }

    /// An entry for the start of a session that says when the program is missing. There is none
    /// where the agent says so itself, or has no way to.
    pub fn notice(&self, setup: &Setup) -> Option<Value> {
        // Only a shared file may meet a Unix shell when it was written on Windows.
        let needed = self.is_portable() || cfg!(unix) && setup.must_not_fail;
        let (program, prefix) = (
            for_sh(&self.program),
            setup.message_prefix.filter(|_| needed)?,
        );
        let line = format!("{NOTICE_START}{program} >/dev/null || echo '{prefix}{NOTICE_END}");
        Some(match setup.form {
            // Copilot CLI runs this field on Unix alone.
            Form::Flat => json!({"type": "command", "bash": line}),
            _ => json!({"type": "command", "command": line}),
        })
    }
}

pub fn is_notice(entry: &Value) -> bool {
    let line = entry["command"]
        .as_str()
        .or(entry["bash"].as_str())
        .unwrap_or_default();
    line.starts_with(NOTICE_START) && line.ends_with(NOTICE_END)
}

/// Whether a program that a file names is a fencepost.
pub fn is_ours(program: &str) -> bool {
    let name = program
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    // Such as `fencepost-0.1` after an upgrade. One that exists may be the user's own wrapper.
    let path = Path::new(program);
    let has_moved = name.starts_with(NAME) && path.is_absolute() && !path.exists();
    name.trim_end_matches(".exe") == NAME || has_moved || is_this_program(program)
}

pub fn is_this_program(program: &str) -> bool {
    env::current_exe().is_ok_and(|running| same_file(program.as_ref(), &running))
}

pub fn for_sh(program: &str) -> String {
    // Only a NUL cannot be quoted, and no path holds one.
    shlex::try_quote(program).unwrap_or_default().into_owned()
}

/// A plain path with forward slashes needs no call operator, and means the same to Git Bash.
fn for_powershell(program: &str) -> String {
    let slashed = program.replace('\\', "/");
    if slashed
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || ":/._-".contains(c))
    {
        return slashed;
    }
    let escaped = program
        .chars()
        .flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(POWERSHELL_QUOTES.contains(&c))));
    format!("& '{}'", String::from_iter(escaped))
}

/// The program and arguments of a line in either shell's form.
fn split(line: &str) -> Option<(String, Vec<String>)> {
    let Some(called) = line.strip_prefix("& '") else {
        let mut words = shlex::split(line)?.into_iter();
        return Some((words.next()?, words.collect()));
    };
    let (mut program, mut rest) = (String::new(), called.chars().peekable());
    while let Some(c) = rest.next() {
        if POWERSHELL_QUOTES.contains(&c) && rest.next_if_eq(&c).is_none() {
            break;
        }
        program.push(c);
    }
    Some((program, shlex::split(&String::from_iter(rest))?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_line_is_read_back_as_it_was_written() {
        for (program, written) in [
            (
                r"C:\Program Files\fencepost.exe",
                r"& 'C:\Program Files\fencepost.exe'",
            ),
            (
                r"C:\O'Neil’s $x\Fencepost.EXE",
                r"& 'C:\O''Neil’’s $x\Fencepost.EXE'",
            ),
            ("C:/bin/fencepost.exe", "C:/bin/fencepost.exe"),
        ] {
            assert_eq!(for_powershell(program), written);
            let entry = json!({"command": format!("{written} hook --agent codex{NEVER_FAIL}")});
            assert_eq!(
                Command::of(&entry)
                    .map(|command| command.program)
                    .as_deref(),
                Some(program)
            );
        }
        assert_eq!(
            for_powershell(r"C:\bin\fencepost.exe"),
            "C:/bin/fencepost.exe"
        );
    }
}
