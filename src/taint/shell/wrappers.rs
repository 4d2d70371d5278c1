//! Programs that run another command, which is the one that matters.

use super::interpreters::is_shell;
use super::{Command, assignment, is_one_of, program_name, takes_value};

pub const SSH_OPTIONS: &str = "-i -p -P -o -F -e -l -w -J -L -R -D";

impl Command {
    /// Takes variables and programs such as `sudo` and `timeout` off the front.
    pub(super) fn unwrap(&mut self) {
        let mut at = 0;
        while let Some(word) = self.words.get(at) {
            let later = |ahead: usize| self.words.get(at + ahead).map_or("", String::as_str);
            if let Some((name, value)) = assignment(word) {
                self.assignments.push((name.to_owned(), value.to_owned()));
                at += 1;
                continue;
            }
            let (skipped, valued) = match (program_name(word), later(1)) {
                ("command", "-v") => {
                    return self
                        .words
                        .splice(..at + 2, ["which".to_owned()])
                        .for_each(drop);
                }
                ("uv" | "poetry" | "pipenv" | "pdm", "run") | ("bundle", "exec") => (
                    2,
                    "--with --python -p --project --directory --group --extra --env-file",
                ),
                (python, "-m")
                    if (python.starts_with("python") || python.starts_with('$'))
                        && is_one_of(later(2), "pip pipx uv") =>
                {
                    (2, "")
                }
                ("sudo" | "doas", _) => (1, "-u -g -h -p --user --group"),
                ("env", _) => (1, "-u -C"),
                ("xargs", _) => (1, "-I -n -P -d -L -a"),
                ("timeout" | "nice" | "ionice" | "watch" | "stdbuf", _) => (1, "-s -k -n -c"),
                (
                    "command" | "builtin" | "exec" | "nohup" | "setsid" | "time" | "busybox"
                    | "unbuffer" | "export" | "local" | "declare",
                    _,
                ) => (1, ""),
                _ => break,
            };
            at += skipped;
            while let Some(option) = self
                .words
                .get(at)
                .filter(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            {
                at += 1 + usize::from(takes_value(option, valued));
            }
        }
        let wrapper = Self {
            words: self.words.drain(..at.min(self.words.len())).collect(),
            ..Self::default()
        };
        let packages = wrapper.values("--with").flat_map(|list| list.split(','));
        self.packages = packages.map(str::to_owned).collect();
    }

    /// A command line that this command hands to a shell.
    pub(super) fn nested_line(&self, piped_from: Option<&Self>) -> Option<String> {
        let rest_from = |index: usize| self.words[index..].join(" ");
        let position = |is_wanted: &dyn Fn(&str) -> bool| {
            self.arguments().position(is_wanted).map(|index| index + 1)
        };
        match self.program() {
            "eval" => Some(rest_from(1)),
            "trap" => self.words.get(1).cloned(),
            "find" => Some(rest_from(1 + position(&|word| word.starts_with("-exec"))?)),
            "ssh" => {
                let host = *self.operands(SSH_OPTIONS).first()?;
                Some(rest_from(1 + position(&|word| word == host)?))
            }
            "su" | "script" | "flock" | "expect" => {
                self.values("-c --command").next().map(str::to_owned)
            }
            program if !is_shell(program) => None,
            _ if self.script_file().is_some() => None,
            _ => Some(self.code(piped_from)),
        }
    }

    /// What an interpreter is given to run: on its line, as a here-document or through a pipe.
    pub fn code(&self, piped_from: Option<&Self>) -> String {
        match (self.inline_code(), piped_from) {
            (Some(code), _) => code.to_owned(),
            (None, Some(from)) if self.runs_pipe() => from.printed(),
            _ => self.input.clone(),
        }
    }
}
