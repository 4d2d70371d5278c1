//! Shell command lines: which programs they run, past wrappers, and what flows between them.

pub mod effects;
pub mod fetch;
pub mod packages;
mod syntax;

use std::ops::Range;
use std::path::PathBuf;

use super::text::is_one_of;
use super::uses::resolve;

pub use syntax::parse;

/// Stands in a word for the output of a substitution.
pub const UNKNOWN: &str = "$_";

#[derive(Default)]
pub struct Script {
    /// In the order in which they start: a substitution comes before the command that holds it.
    pub commands: Vec<Command>,
    /// The line is too long or nested too deep to be read to its end.
    pub is_cut_short: bool,
}

#[derive(Default, PartialEq, Eq)]
pub struct Command {
    /// The program and its arguments, unquoted. An unknown variable stays as `$NAME`.
    pub words: Vec<String>,
    pub assignments: Vec<(String, String)>,
    /// Files that its input and output are redirected to.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// A here-document or here-string.
    pub input: String,
    /// The commands whose output reaches it, through a pipe or a substitution.
    pub upstream: Range<usize>,
}

impl Command {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |path| program_name(path))
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> + Clone {
        self.words.iter().skip(1).map(String::as_str)
    }

    /// The arguments that are neither options nor the values of those in `valued`.
    pub fn operands(&self, valued: &str) -> Vec<&str> {
        let pairs = self.words.windows(2).enumerate();
        pairs
            .filter(|(index, pair)| {
                !pair[1].starts_with('-') && (*index == 0 || !takes_value(&pair[0], valued))
            })
            .map(|(_, pair)| pair[1].as_str())
            .collect()
    }

    /// The values of the options in `names`, in any of the forms `-o x`, `-sox` and `--output=x`.
    pub fn values<'c>(&'c self, names: &'c str) -> impl Iterator<Item = &'c str> {
        self.words
            .iter()
            .enumerate()
            .filter(|(_, word)| word.starts_with('-') || *word == "/c")
            .filter_map(move |(index, word)| {
                if takes_value(word, names) {
                    return self.words.get(index + 1).map(String::as_str);
                }
                names
                    .split(' ')
                    .find_map(|name| match word.strip_prefix(name)? {
                        attached if name.len() == 2 => Some(attached),
                        rest => rest.strip_prefix('='),
                    })
            })
    }

    pub fn has(&self, options: &str) -> bool {
        self.arguments().any(|word| is_one_of(word, options))
    }

    /// The program text of `sh -c`, `python -c` or `node -e`.
    pub fn inline_code(&self) -> Option<&str> {
        let options = match self.program() {
            program if is_shell(program) => "-c -Command -command /c",
            program if is_interpreter(program) => "-c -e -p -r --eval",
            _ => return None,
        };
        self.values(options).next()
    }

    /// The file that it runs, if it is an interpreter that was given one.
    pub fn script_file(&self) -> Option<&str> {
        let runs_file =
            is_interpreter(self.program()) && self.inline_code().is_none() && !self.has("-m -s -");
        let file = self
            .operands("-o")
            .first()
            .copied()
            .or(self.reads.first().map(String::as_str));
        file.filter(|file| runs_file && *file != "/dev/stdin")
    }

    /// Whether it runs, as code, what the commands upstream of it print.
    pub fn runs_upstream(&self) -> bool {
        match self.inline_code().or(self.script_file()) {
            Some(code) => code.contains(UNKNOWN),
            None if self.program() == UNKNOWN => true,
            None => is_interpreter(self.program()) && !self.has("-m") && self.input.is_empty(),
        }
    }

    /// The files that it creates, changes or removes, as far as its words show.
    pub fn changed_files(&self) -> Vec<&str> {
        let operands = self.operands("");
        let mut files = match self.program() {
            "tee" | "rm" | "rmdir" | "unlink" | "shred" | "truncate" | "touch" | "chmod"
            | "chown" | "mv" | "sponge" => operands,
            "cp" | "install" | "ln" | "rsync" => {
                self.values("-t").chain(operands.last().copied()).collect()
            }
            "sed" | "perl"
                if self
                    .arguments()
                    .any(|word| word.starts_with("--in-place") || has_letter(word, 'i')) =>
            {
                operands
            }
            "sort" => self.values("-o --output").collect(),
            "dd" => operands
                .iter()
                .filter_map(|word| word.strip_prefix("of="))
                .collect(),
            _ => Vec::new(),
        };
        files.extend(self.writes.iter().map(String::as_str));
        files
    }

    /// Follows a `cd`, as far as a real path can go.
    pub fn change_directory(&self, cwd: &mut PathBuf) {
        const MAX_PATH_BYTES: usize = 1024;
        const MAX_PATH_PARTS: usize = 24;
        if is_one_of(self.program(), "cd pushd") {
            let next = resolve(cwd, self.operands("").first().unwrap_or(&"~"));
            if next.as_os_str().len() <= MAX_PATH_BYTES && next.iter().count() <= MAX_PATH_PARTS {
                *cwd = next;
            }
        }
    }

    /// Takes variables and programs such as `sudo` and `timeout` off the front.
    fn unwrap(&mut self) {
        let mut at = 0;
        while let Some(word) = self.words.get(at) {
            let next = self.words.get(at + 1).map_or("", String::as_str);
            if let Some((name, value)) = word.split_once('=').filter(|(name, _)| is_variable(name))
            {
                self.assignments.push((name.to_owned(), value.to_owned()));
                at += 1;
                continue;
            }
            let (skipped, valued) = match (program_name(word), next) {
                ("command", "-v") => {
                    return self
                        .words
                        .splice(..at + 2, ["which".to_owned()])
                        .for_each(drop);
                }
                ("uv" | "poetry" | "pipenv" | "pdm", "run") | ("bundle", "exec") => {
                    (2, "--with --python")
                }
                (python, "-m")
                    if python.starts_with("python")
                        && self.words.get(at + 2).is_some_and(|module| module == "pip") =>
                {
                    (2, "")
                }
                ("sudo" | "doas", _) => (1, "-u -g -h -p"),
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
                at += 1 + usize::from(is_one_of(option, valued));
            }
        }
        self.words.drain(..at.min(self.words.len()));
    }

    /// A command line that this command hands to a shell.
    fn nested_line(&self, piped_from: Option<&Self>) -> Option<String> {
        let rest_from = |index: usize| self.words[index..].join(" ");
        match self.program() {
            "eval" => Some(rest_from(1)),
            "find" => Some(rest_from(
                1 + self
                    .words
                    .iter()
                    .position(|word| word.starts_with("-exec"))?,
            )),
            "su" | "script" | "flock" | "expect" => {
                self.values("-c --command").next().map(str::to_owned)
            }
            program if !is_shell(program) => None,
            _ if self.script_file().is_some() => None,
            _ => match (self.inline_code(), piped_from) {
                (Some(code), _) => Some(code.to_owned()),
                (None, Some(from)) if self.input.is_empty() => Some(from.printed()),
                _ => Some(self.input.clone()),
            },
        }
    }

    /// What it prints, if its own words say so.
    pub fn printed(&self) -> String {
        match self.program() {
            "echo" | "printf" => self.operands("").join(" ").replace("\\n", "\n"),
            _ => self.input.clone(),
        }
    }
}

pub fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn is_shell(program: &str) -> bool {
    is_one_of(program, "sh bash zsh dash ksh ash fish pwsh powershell cmd")
}

pub fn is_interpreter(program: &str) -> bool {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_shell(program)
        || program == "."
        || is_one_of(
            unversioned,
            "python node ruby perl php source eval iex Invoke-Expression",
        )
}

/// Whether a program only looks at local files or prints, whatever its arguments say.
pub fn is_inert(program: &str) -> bool {
    is_one_of(
        program,
        "cat head tail less more bat nl ls tree stat file wc du diff cmp grep egrep rg ag jq cut sort \
         uniq tr echo printf which type test [ [[ cd pushd pwd realpath readlink basename dirname \
         md5sum shasum sha256sum od xxd hexdump strings true",
    )
}

fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
}

fn has_letter(word: &str, letter: char) -> bool {
    word.strip_prefix('-')
        .is_some_and(|letters| !letters.starts_with('-') && letters.contains(letter))
}

/// Whether `word` is one of `options`, or a cluster such as `-sSo` that ends in one.
fn takes_value(word: &str, options: &str) -> bool {
    let is_cluster = match word.as_bytes() {
        // `-XPUT` is an option with its value attached.
        [b'-', b'X', ..] => false,
        [b'-', letters @ ..] => {
            (2..=6).contains(&letters.len()) && letters.iter().all(u8::is_ascii_alphabetic)
        }
        _ => false,
    };
    is_one_of(word, options)
        || (is_cluster && is_one_of(&format!("-{}", &word[word.len() - 1..]), options))
}

#[cfg(test)]
mod tests;
