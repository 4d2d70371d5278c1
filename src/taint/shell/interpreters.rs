//! Shells and other interpreters, and where each takes its program from.

use super::{Command, UNKNOWN, has_letter, is_one_of, takes_value};

/// Options that take a value which is not the program.
const SHELL_OPTIONS: &str = "-o +o -O +O --rcfile --init-file";
const OTHER_OPTIONS: &str = "-W -X -I -r --require --import --loader";

#[derive(PartialEq, Eq)]
enum Source<'c> {
    Inline(&'c str),
    File(&'c str),
    Input,
    /// An installed module, or the command is no interpreter.
    Other,
}

impl Command {
    /// The program text of `sh -c`, `python -c` or `node -e`.
    pub fn inline_code(&self) -> Option<&str> {
        match self.source() {
            Source::Inline(code) => Some(code),
            _ => None,
        }
    }

    /// The file that it runs, if it is an interpreter that was given one.
    pub fn script_file(&self) -> Option<&str> {
        match self.source() {
            Source::File(file) => Some(file),
            Source::Input => self.reads.first().map(String::as_str),
            _ => None,
        }
    }

    /// Whether it runs, as code, what is piped into it.
    pub fn runs_pipe(&self) -> bool {
        self.source() == Source::Input && self.input.is_empty() && self.reads.is_empty()
    }

    /// Whether its code, or its very name, is the output of a substitution.
    pub(super) fn runs_substitutions(&self) -> bool {
        let code = match self.source() {
            Source::Inline(code) | Source::File(code) => code,
            Source::Input => self.reads.first().unwrap_or(&self.input),
            Source::Other => return self.program() == UNKNOWN,
        };
        code.contains(UNKNOWN)
    }

    /// The interpreter's own options end at its first operand. Those after it are the script's.
    fn source(&self) -> Source<'_> {
        let program = self.program();
        let (is_shell, inline) = match unversioned(program) {
            _ if !is_interpreter(program) => return Source::Other,
            "pwsh" | "powershell" | "cmd" => {
                if let Some(code) = self.values("-c -Command -command /c").next() {
                    return Source::Inline(code);
                }
                (false, "")
            }
            "python" => (false, "-c"),
            "node" => (false, "-e -p --eval --print"),
            "perl" | "ruby" => (false, "-e -E"),
            "php" => (false, "-r"),
            _ => (is_shell(program), ""),
        };
        let (mut arguments, mut is_inline, mut reads_input) = (self.arguments(), false, false);
        while let Some(word) = arguments.next() {
            let attached = || {
                inline
                    .split(' ')
                    .find_map(|option| word.strip_prefix(option))
            };
            match word {
                _ if is_inline && !word.starts_with('-') => return Source::Inline(word),
                "-" | "/dev/stdin" => break,
                _ if reads_input && (word == "--" || !word.starts_with('-')) => break,
                _ if !word.starts_with(['-', '+']) => return Source::File(word),
                _ if program.starts_with("python") && word.starts_with("-m") => {
                    return Source::Other;
                }
                _ if takes_value(word, inline) => is_inline = true,
                _ if word.contains(['(', ' ']) && !inline.is_empty() => {
                    return Source::Inline(attached().unwrap_or(word));
                }
                _ => {
                    reads_input |= is_shell && has_letter(word, 's');
                    is_inline |= is_shell && has_letter(word, 'c');
                    if takes_value(
                        word,
                        if is_shell {
                            SHELL_OPTIONS
                        } else {
                            OTHER_OPTIONS
                        },
                    ) {
                        arguments.next();
                    }
                }
            }
        }
        Source::Input
    }
}

pub fn is_shell(program: &str) -> bool {
    is_one_of(
        program,
        "sh bash zsh dash ksh ash fish pwsh powershell cmd $SHELL",
    )
}

pub fn is_interpreter(program: &str) -> bool {
    let others = "python node ruby perl php source eval iex Invoke-Expression";
    is_shell(program) || program == "." || is_one_of(unversioned(program), others)
}

/// `python` for `python3.12`.
pub fn unversioned(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}
