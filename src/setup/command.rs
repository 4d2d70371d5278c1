//! The command that an agent runs: how it is written into an entry, and recognised there again.

use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Form, same_file};
use crate::agent::{self, Agent};

const NAME: &str = "fencepost";
/// Without this, a missing program would make Gemini CLI refuse every call.
const NEVER_FAIL: &str = "; exit 0";
const NOTICE_START: &str = "command -v ";
const NOTICE_END: &str = " >/dev/null || echo '{\"systemMessage\": \"fencepost is not installed here, \
    or not on PATH, so nothing is scanned for prompt injection.\"}'";

#[derive(PartialEq)]
pub struct Command {
    pub program: String,
    pub args: Vec<String>,
}

impl Command {
    /// For a file that is shared between machines: whichever fencepost is on `PATH`.
    pub fn portable(agent: &dyn Agent) -> Self {
        let mut args = vec!["hook".to_owned()];
        if agent.name() != agent::DEFAULT.name() {
            args.extend(["--agent", agent.name()].map(str::to_owned));
        }
        let program = NAME.to_owned();
        Self { program, args }
    }

    /// This very program, since an agent that starts from a desktop may have another `PATH`.
    pub fn absolute(agent: &dyn Agent) -> Result<Self> {
        let running = env::current_exe().context("cannot find fencepost's own path")?;
        // A package manager's link outlives the versioned directory that it points into.
        let link = (which::which(NAME).ok())
            .filter(|link| link.is_absolute() && same_file(link, &running));
        let program = link.unwrap_or(running).into_os_string().into_string().ok();
        Ok(Self {
            program: program
                .context("fencepost's own path is not UTF-8; move it to one that is")?,
            ..Self::portable(agent)
        })
    }

    /// The command of an entry that runs `fencepost hook` and nothing else.
    pub fn of(entry: &Value) -> Option<Self> {
        let line = entry["command"].as_str()?;
        let (program, args) = match entry.get("args") {
            Some(args) => (line.to_owned(), serde_json::from_value(args.clone()).ok()?),
            None => {
                let line = line.strip_suffix(NEVER_FAIL).unwrap_or(line);
                let mut words = shlex::split(line.strip_prefix("& ").unwrap_or(line))?.into_iter();
                (words.next()?, words.collect())
            }
        };
        let command = Self { program, args };
        let words = Vec::from_iter(command.args.iter().flat_map(|word| word.split('=')));
        let is_hook = match words[..] {
            ["hook"] => true,
            ["hook", "--agent", name] => agent::named(name).is_some(),
            _ => false,
        };
        let path = Path::new(command.program.trim_end_matches(".exe"));
        let is_named = path.file_name() == Some(NAME.as_ref());
        // Such as `fencepost-0.1` after an upgrade. One that exists may be the user's own wrapper.
        let has_moved = || {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(NAME) && path.is_absolute() && !Path::new(&command.program).exists()
        };
        (is_hook && (is_named || has_moved() || command.is_this_program())).then_some(command)
    }

    pub fn is_portable(&self) -> bool {
        self.program == NAME
    }

    pub fn is_this_program(&self) -> bool {
        env::current_exe().is_ok_and(|running| same_file(self.program.as_ref(), &running))
    }

    pub fn entry(&self, form: Form) -> Value {
        match form {
            Form::Exec(_) => json!({"type": "command", "command": self.program, "args": self.args}),
            Form::Shell(_) => json!({"type": "command", "command": self.line() + NEVER_FAIL}),
            _ => json!({"type": "command", "command": self.line()}),
        }
    }

    pub fn line(&self) -> String {
        let program = match cfg!(windows) && !self.is_portable() {
            true => format!("& '{}'", self.program.replace('\'', "''")),
            false => self.quoted_program(),
        };
        format!("{program} {}", self.args.join(" "))
    }

    /// An entry for the start of a session that says when the program is missing. There is none
    /// where the agent says so itself, or has no way to.
    pub fn notice(&self, form: Form) -> Option<Value> {
        let needed = match form {
            Form::Exec(_) => self.is_portable(),
            Form::Shell(_) => self.is_portable() || cfg!(unix),
            Form::Flat(_) | Form::Plugin(_) => false,
        };
        let line = [NOTICE_START, &self.quoted_program(), NOTICE_END].concat();
        needed.then(|| json!({"type": "command", "command": line}))
    }

    fn quoted_program(&self) -> String {
        // Only a NUL cannot be quoted, and no path holds one.
        shlex::try_quote(&self.program)
            .unwrap_or_default()
            .into_owned()
    }
}

pub fn is_notice(entry: &Value) -> bool {
    let line = entry["command"].as_str().unwrap_or_default();
    line.starts_with(NOTICE_START) && line.ends_with(NOTICE_END)
}
