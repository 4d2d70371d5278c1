//! Shell command lines: their commands, and what flows between them.

pub mod effects;
pub mod fetch;
mod interpreters;
pub mod packages;
mod syntax;
mod wrappers;

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::text::is_one_of;
use super::uses::resolve;

pub use interpreters::is_interpreter;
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

impl Script {
    /// For each command, whether what it prints is run as code.
    pub fn executed(&self) -> Vec<bool> {
        let mut executed = vec![false; self.commands.len()];
        // Reading backwards shows what becomes of a command's output before the command itself.
        for (index, command) in self.commands.iter().enumerate().rev() {
            if command.runs_pipe() {
                executed[command.upstream.clone()].fill(true);
            }
            if executed[index] || command.runs_substitutions() {
                for commands in &command.substitutions {
                    executed[commands.clone()].fill(true);
                    if self.commands[commands.clone()]
                        .first()
                        .is_some_and(Command::copies_input)
                    {
                        executed[command.upstream.clone()].fill(true);
                    }
                }
            }
        }
        executed
    }

    /// The directory in which each command runs, following a `cd` as far as a real path can go.
    pub fn directories(&self, start: &Path) -> Vec<PathBuf> {
        const MAX_PATH_BYTES: usize = 1024;
        const MAX_PATH_PARTS: usize = 24;
        let mut directories: Vec<PathBuf> = Vec::new();
        for command in &self.commands {
            let mut cwd = (command.last_cd)
                .map_or(start, |cd| &directories[cd])
                .to_owned();
            if is_one_of(command.program(), "cd pushd") {
                let next = resolve(&cwd, command.operands("").first().unwrap_or(&"~"));
                if next.as_os_str().len() <= MAX_PATH_BYTES && next.iter().count() <= MAX_PATH_PARTS
                {
                    cwd = next;
                }
            }
            directories.push(cwd);
        }
        directories
    }
}

#[derive(Default)]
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
    /// Packages that a wrapper installs for it, as in `uv run --with NAME`.
    pub packages: Vec<String>,
    /// It runs on another machine, through `ssh`.
    pub is_remote: bool,
    /// The commands whose output is in its words, also by way of a variable.
    substitutions: Vec<Range<usize>>,
    /// The `cd` that is in force for it.
    last_cd: Option<usize>,
}

impl Command {
    fn is_empty(&self) -> bool {
        let files = self.reads.len() + self.writes.len();
        self.words.len() + self.assignments.len() + files + self.input.len() == 0
    }

    /// As in `$(cat)` and `$(</dev/stdin)`.
    fn copies_input(&self) -> bool {
        let mut files = self
            .operands("")
            .into_iter()
            .chain(self.reads.iter().map(String::as_str));
        matches!(self.program(), "cat" | "") && files.all(|file| file == "/dev/stdin")
    }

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

    /// The values of the options in `names`, in any of the forms `-o x`, `-so x`, `-ox` and `--output=x`.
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
                let mut files = self.operands("-e -f --expression --file");
                files.retain(|file| !file.is_empty());
                // Without such an option, the first one is the script.
                let has_option = self.values("-e -f --expression --file").next().is_some();
                files.into_iter().skip(usize::from(!has_option)).collect()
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

/// Whether a program only looks at local files or prints, whatever its arguments say.
pub fn is_inert(program: &str) -> bool {
    is_one_of(
        program,
        "cat head tail less more bat nl ls tree stat file wc du diff cmp grep egrep rg ag jq cut sort \
         uniq tr echo printf which type test [ [[ cd pushd pwd realpath readlink basename dirname \
         md5sum shasum sha256sum od xxd hexdump strings true shellcheck",
    )
}

/// The name and value in `NAME=value` or `NAME+=value`.
fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let name = name.strip_suffix('+').unwrap_or(name);
    let is_name = !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
    is_name.then_some((name, value))
}

pub fn has_letter(word: &str, letter: char) -> bool {
    word.strip_prefix('-')
        .is_some_and(|letters| !letters.starts_with('-') && letters.contains(letter))
}

/// Whether `word` is one of `options`, or a cluster such as `-sSo` that ends in one.
fn takes_value(word: &str, options: &str) -> bool {
    let is_cluster = match word.as_bytes() {
        // In `-XPUT` and `-sXPUT` the value is attached.
        [b'-', letters @ .., _] if letters.contains(&b'X') => false,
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
