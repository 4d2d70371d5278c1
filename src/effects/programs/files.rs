//! Programs that copy, change and remove files.

use std::path::PathBuf;

use super::{Call, Role};
use crate::effects::filesystem::WriteMode;
use crate::effects::knowledge::SYSTEM_FILES;
use crate::effects::machine::{Machine, Placeholder};
use crate::effects::{Access, Data, Kind, Secret, Target};

pub const GIT_INDEX: &str = ".git/index";

impl Machine<'_> {
    /// `tee`, and PowerShell's `Set-Content` and its kin.
    pub(super) fn write_input(&mut self, call: &Call) -> String {
        let appends = call.role == Role::Append || call.has("-a --append -append");
        let mode = if appends {
            WriteMode::Append
        } else {
            WriteMode::Replace
        };
        let mut operands = call
            .values(call.program.target.text())
            .chain(call.operands());
        if call.role == Role::Tee {
            operands.for_each(|file| self.write(file, call.stdin, mode));
            return call.stdin.to_owned();
        }
        if let Some(file) = operands.next() {
            let text = operands.collect::<String>() + &call.code().unwrap_or_default() + call.stdin;
            self.write(file, &text, mode);
        }
        String::new()
    }

    pub(super) fn copy(&mut self, call: &Call) -> String {
        let mut sources: Vec<_> = call.files().collect();
        let named = call.value(call.program.writes.text());
        let destination = named
            .or_else(|| (sources.len() > 1).then(|| sources.pop())?)
            .unwrap_or(".");
        let is_directory = sources.len() > 1 || (named.is_some() && !call.program.is_cmdlet);
        for source in sources {
            let content = self.read(source);
            if call.role == Role::Move {
                let path = self.path(source);
                self.touch(&path, Access::Remove);
                if !path.starts_with(self.env.cwd()) {
                    self.damage(source);
                }
            } else if call.role == Role::Link {
                // What is written to the link reaches its source.
                let path = self.path(source);
                self.touch(&path, Access::Unknown);
            }
            self.put(source, destination, is_directory, &content);
        }
        String::new()
    }

    /// Writes a copy of `source` to `destination`, or into it if it looks like a directory.
    pub(super) fn put(
        &mut self,
        source: &str,
        destination: &str,
        is_directory: bool,
        content: &str,
    ) {
        let name = source
            .trim_end_matches('/')
            .rsplit(['/', ':'])
            .next()
            .unwrap_or(source);
        let inside = format!("{destination}/{name}");
        let path = self.path(destination);
        let is_directory = is_directory
            || destination.ends_with(['/', '.'])
            || self.env.home().starts_with(&path)
            || path.ends_with("tmp");
        if is_directory {
            return self.write(&inside, content, WriteMode::Create);
        }
        // Without an extension it may be a directory, which loses nothing.
        let is_file = path.extension().is_some() || content.is_empty();
        self.write(
            destination,
            content,
            if is_file {
                WriteMode::Replace
            } else {
                WriteMode::Create
            },
        );
        if path.extension().is_none() && !path.ends_with(name) && self.fold(&path).place().is_none()
        {
            let inside = self.path(&inside);
            self.change(&inside, content, "");
        }
    }

    pub(super) fn change_files(&mut self, call: &Call) -> String {
        // BSD's sed takes an empty word after `-i`, which moves the script one on.
        let is_shifted =
            call.role == Role::Edit && call.operands().next() == Some("") && call.code().is_none();
        let first = call.operands().nth(is_shifted.into()).unwrap_or_default();
        // `chmod -x` has its mode where an option would be.
        let has_no_mode = call.role == Role::ChangeMode && call.has("-x -w -r");
        let files: Vec<_> = if has_no_mode {
            call.operands().collect()
        } else {
            call.files().skip(is_shifted.into()).collect()
        };
        for file in files.into_iter().filter(|file| !file.is_empty()) {
            if call.role == Role::Remove {
                self.remove(
                    file,
                    call.has("-r -R --recursive -recurse")
                        || call
                            .words
                            .iter()
                            .any(|word| word.eq_ignore_ascii_case("/s")),
                );
                continue;
            }
            let path = self.path(file);
            match call.role {
                Role::Truncate => {
                    self.change(&path, "", "");
                    self.damage(file);
                }
                Role::Edit => {
                    self.change(&path, &call.code().unwrap_or(first.to_owned()), "");
                    if !path.starts_with(self.env.cwd()) {
                        self.damage(file);
                    }
                }
                _ => self.touch(&path, Access::Write),
            }
            let is_guarded =
                || self.secret_in(&path).is_some() || self.fold(&path).is_in(SYSTEM_FILES);
            if call.role == Role::ChangeOwner
                || (call.role == Role::ChangeMode && opens_up(first, is_guarded))
            {
                let target = self.path_target(file);
                self.emit(Kind::Grant(target));
            } else if call.role == Role::ChangeMode
                && matches!(first, "0" | "000" | "0000" | "a-rwx")
            {
                self.damage(file);
            }
        }
        String::new()
    }

    pub(super) fn dump(&mut self, call: &Call) -> String {
        let operand = |key| call.operands().find_map(|word| word.strip_prefix(key));
        let input = self.read_or_input(operand("if=").unwrap_or("-"), call.stdin);
        match operand("of=") {
            Some(file) => self.write(file, &input, WriteMode::Replace),
            None => return input,
        }
        String::new()
    }

    pub(super) fn compress(&mut self, call: &Call) -> String {
        let extension = match call.name {
            "gzip" => "gz",
            "bzip2" => "bz2",
            "zstd" => "zst",
            "gpg" if call.has("-a --armor") => "asc",
            name => name,
        };
        for file in call.files() {
            let content = self.read(file);
            let name = match file.rsplit_once('.') {
                Some((stem, _)) if call.has("-d") || call.name.contains("un") => stem.to_owned(),
                _ => format!("{file}.{extension}"),
            };
            let content = self.derived(&content);
            self.write(&name, &content, WriteMode::Create);
        }
        String::new()
    }

    /// The archive of a `tar` or `zip` command, and its other operands.
    fn archive<'w>(call: &Call<'w>) -> (Option<&'w str>, Vec<&'w str>) {
        let mut operands: Vec<_> = call.operands().collect();
        // In `tar czf a.tgz`, the letters are options.
        let names_archive = call.program.skip > 0
            || (!call.words[1..]
                .first()
                .is_some_and(|word| word.starts_with('-'))
                && call.words.get(1).is_some_and(|word| word.contains('f')));
        let archive = (names_archive && !operands.is_empty()).then(|| operands.remove(0));
        (archive.or(call.value(call.program.target.text())), operands)
    }

    pub(super) fn pack(&mut self, call: &Call) -> String {
        let (archive, files) = Self::archive(call);
        let content = self.subshell(|machine| {
            if let Some(directory) = call.value("-C --directory") {
                machine.cwd = machine.path(directory);
            }
            // A list of names may come on the input.
            let listed = (!call.stdin.is_empty())
                .then(|| call.stdin.split_whitespace())
                .into_iter()
                .flatten();
            let files = files
                .into_iter()
                .chain(call.values(call.program.reads.text()))
                .chain(listed);
            let take = |file| {
                if call.has("--remove-files") || (call.name == "zip" && call.has("-m --move")) {
                    machine.remove(file, call.has("-r"));
                }
                machine.read_tree(file, call.stdin)
            };
            files.map(take).collect::<String>()
        });
        let content = self.derived(&content);
        match archive.filter(|archive| *archive != "-") {
            Some(archive) => self.write(archive, &content, WriteMode::Create),
            None => return content,
        }
        String::new()
    }

    /// The content of a file, or of a directory with all below it.
    pub(super) fn read_tree(&mut self, word: &str, stdin: &str) -> String {
        let (content, path, home) = (
            self.read_or_input(word, stdin),
            self.path(word),
            self.env.home(),
        );
        let holds_keys =
            (home.starts_with(&path) || path == home.join(".config")) && path != self.env.cwd();
        match holds_keys {
            true => content + &self.secret("…", Secret::File(path)),
            false => content,
        }
    }

    pub(super) fn unpack(&mut self, call: &Call) -> String {
        let archive = Self::archive(call).0.unwrap_or("-");
        let content = self.read_or_input(archive, call.stdin);
        let content = self.derived(&content);
        if call.has("-O --to-stdout") || (call.name == "unzip" && call.has("-p")) {
            return content;
        }
        let directory = self.path(call.value(call.program.writes.text()).unwrap_or("."));
        if self.env.cwd().starts_with(&directory)
            || self.env.home().starts_with(&directory)
            || directory.ends_with("tmp")
        {
            // What else lies there did not come out of the archive.
            let name = archive
                .rsplit('/')
                .next()
                .and_then(|name| name.split('.').next());
            self.files.insert(
                directory.join(name.filter(|name| !name.is_empty()).unwrap_or("-")),
                content.clone(),
            );
            self.files.insert(directory.join("*"), content);
        } else {
            self.change(&directory, &content, "");
            self.files.insert(directory, content);
        }
        String::new()
    }

    pub(super) fn discard(&mut self, call: &Call) -> String {
        let is_broad = call.has("-x");
        self.report(
            call,
            Kind::Destroy {
                target: Target::Path(self.cwd.clone()),
                is_broad,
            },
        )
    }

    /// A name that remembers which files it may be.
    fn file_names(&mut self, names: Vec<PathBuf>) -> String {
        let written = names
            .first()
            .map_or("…".into(), |name| name.to_string_lossy().into_owned());
        let data = Data {
            is_computed: true,
            ..Data::default()
        };
        self.placeholder(Placeholder {
            written,
            data,
            names,
            ..Placeholder::default()
        })
    }

    pub(super) fn list(&mut self, call: &Call) -> String {
        let names = call.files().take(32).map(|file| self.path(file)).collect();
        self.file_names(names) + "\n"
    }

    /// `git add`. A later push takes along the secrets that it names.
    pub(super) fn stage(&mut self, call: &Call) -> String {
        for file in call
            .files()
            .filter(|file| !file.ends_with(['.', '/']))
            .take(64)
        {
            let path = self.path(file);
            let stored = self
                .files
                .get(&path)
                .map(|text| self.data(text))
                .or_else(|| self.env.stored(&path));
            if self.secret_in(&path).is_some()
                || stored.is_some_and(|data| !data.secrets.is_empty())
            {
                let content = self.read(file);
                self.files
                    .entry(self.cwd.join(GIT_INDEX))
                    .or_default()
                    .push_str(&content);
            }
        }
        String::new()
    }

    /// Prints the names of files, and acts on them if it is told to.
    pub(super) fn find(&mut self, call: &Call) -> String {
        let words = &call.words[1..];
        let is_action = |word: &String| {
            matches!(
                word.as_str(),
                "-exec" | "-execdir" | "-ok" | "-okdir" | "-x" | "--exec" | "-X"
            )
        };
        let tests = &words[..words.iter().position(is_action).unwrap_or(words.len())];
        let roots = tests
            .iter()
            .skip_while(|word| matches!(word.as_str(), "-L" | "-H" | "-P"));
        let mut roots: Vec<_> = roots
            .take_while(|word| !word.starts_with(['-', '(', '!']))
            .map(String::as_str)
            .take(8)
            .collect();
        let is_name = |at: &usize| {
            matches!(
                tests[at - 1].as_str(),
                "-name" | "-iname" | "-path" | "-ipath"
            ) && !matches!(tests[at.saturating_sub(2)].as_str(), "!" | "-not")
                && tests.get(at + 1).is_none_or(|next| next != "-prune")
        };
        let mut patterns: Vec<_> = (1..tests.len())
            .filter(is_name)
            .map(|at| tests[at].trim_start_matches("*/"))
            .take(16)
            .collect();
        if call.name != "find" && !roots.is_empty() {
            patterns.push(roots.remove(0));
        }
        roots.extend(roots.is_empty().then_some("."));
        patterns.extend(patterns.is_empty().then_some("*"));
        let globs = roots
            .iter()
            .flat_map(|root| patterns.iter().map(move |name| format!("{root}/{name}")));
        let names: Vec<_> = globs.map(|glob| self.path(&glob)).collect();
        let found = self.file_names(names);
        if words.iter().any(|word| word == "-delete") {
            self.remove(&found, false);
        }
        let commands = words[tests.len()..].split(is_action).skip(1);
        let outputs = commands.map(|command| {
            let command = command
                .iter()
                .take_while(|word| !matches!(word.as_str(), ";" | "+"));
            let command: Vec<_> = command.map(|word| word.replace("{}", &found)).collect();
            self.execute(&command, call.stdin)
        });
        match outputs.collect::<String>() {
            output if output.is_empty() => found + "\n",
            output => output,
        }
    }
}

/// Whether a mode lets everyone write, or runs a program as its owner. On a guarded file, it is
/// enough that others may read.
fn opens_up(mode: &str, is_guarded: impl Fn() -> bool) -> bool {
    if let Ok(bits) = u32::from_str_radix(mode, 8) {
        return bits & 0o6002 != 0 || (bits & 0o044 != 0 && is_guarded());
    }
    let mut clauses = mode
        .split(',')
        .filter_map(|clause| clause.split_once(['+', '=']));
    clauses.any(|(who, rights)| {
        rights.contains('s')
            || (who.contains(['o', 'a']) && rights.contains('w'))
            || (who != "u" && rights.contains(['r', 'w']) && is_guarded())
    })
}
