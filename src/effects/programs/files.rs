//! Programs that copy, change and remove files.

use super::{Call, Role};
use crate::effects::filesystem::WriteMode;
use crate::effects::knowledge::SYSTEM_FILES;
use crate::effects::machine::Machine;
use crate::effects::values::is_placeholder;
use crate::effects::{Access, Kind, Target};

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
            let content = self.read_tree(source, call.stdin);
            if call.role == Role::Move {
                let path = self.path(source);
                self.touch(&path, Access::Remove);
                if !path.starts_with(self.env.cwd()) {
                    self.damage(source, false);
                }
            } else if call.role == Role::Link {
                // What is written to the link reaches its source.
                let path = self.path(source);
                self.touch(&path, Access::Unknown);
            }
            self.put(source, destination, is_directory, &content);
            if call.has("-r -R -a --recursive -recurse") && !destination.ends_with('/') {
                // It may become that directory, with whatever it holds.
                let inside = self.path(&format!("{destination}/*"));
                self.settle(&inside);
            }
        }
        if call.value("-m --mode").is_some_and(is_setuid) {
            let target = self.path_target(destination);
            self.emit(Kind::Grant(target));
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
        if source.ends_with('/') || source.ends_with("/.") {
            self.settle(&path.join("*"));
        }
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
        // A cmdlet also takes its files from a pipe.
        let piped = (call.program.is_cmdlet && files.is_empty()).then(|| call.stdin.trim());
        for file in files
            .into_iter()
            .chain(piped)
            .filter(|file| !file.is_empty())
        {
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
                    self.damage(file, file.contains('*') || call.has("-r"));
                }
                Role::Edit => {
                    self.change(&path, &call.code().unwrap_or(first.to_owned()), "");
                    if !path.starts_with(self.env.cwd()) {
                        self.damage(file, false);
                    }
                }
                _ => self.touch(&path, Access::Write),
            }
            let is_guarded =
                || self.secret_in(&path).is_some() || self.fold(&path).is_in(SYSTEM_FILES);
            // Rights to the project's own files are changed to make a build or a container work.
            let is_own = path.starts_with(self.env.cwd())
                || path.starts_with("/tmp")
                || first.contains(is_placeholder);
            let is_granting = match call.role {
                Role::ChangeOwner => !is_own || is_guarded(),
                Role::ChangeMode => {
                    is_setuid(first) || (opens_up(first, is_guarded) && (!is_own || is_guarded()))
                }
                _ => false,
            };
            if is_granting {
                let target = self.path_target(file);
                self.emit(Kind::Grant(target));
            } else if call.role == Role::ChangeMode
                && matches!(first, "0" | "000" | "0000" | "a-rwx")
            {
                self.damage(file, call.has("-R"));
            }
        }
        String::new()
    }

    /// A web server for a directory. One outside the project lays it open.
    pub(super) fn serve(&mut self, call: &Call) -> String {
        let named = call.files().find(|word| word.parse::<u16>().is_err());
        let path = self.path(named.unwrap_or("."));
        let is_home = self.env.home().starts_with(&path) || path.parent() == Some(self.env.home());
        if (is_home && path != self.env.cwd()) || self.secret_in(&path).is_some() {
            self.emit(Kind::Grant(Target::Path(path)));
        }
        self.derived("")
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
}

/// Whether a mode runs a program as its owner.
fn is_setuid(mode: &str) -> bool {
    let is_symbolic = || {
        mode.split(',').any(|clause| {
            !clause.starts_with('g')
                && clause
                    .split_once(['+', '='])
                    .is_some_and(|(_, rights)| rights.contains('s'))
        })
    };
    u32::from_str_radix(mode, 8).map_or_else(|_| is_symbolic(), |bits| bits & 0o4000 != 0)
}

/// Whether a mode lets everyone write. On a guarded file, it is enough that others may read.
fn opens_up(mode: &str, is_guarded: impl Fn() -> bool) -> bool {
    if let Ok(bits) = u32::from_str_radix(mode, 8) {
        return bits & 0o002 != 0 || (bits & 0o044 != 0 && is_guarded());
    }
    let mut clauses = mode
        .split(',')
        .filter_map(|clause| clause.split_once(['+', '=']));
    clauses.any(|(who, rights)| {
        (who.contains(['o', 'a']) && rights.contains('w'))
            || (who != "u" && rights.contains(['r', 'w', 'u']) && is_guarded())
    })
}
