//! Shells and other interpreters: where each takes its program from, and what that program does.

use std::path::Path;

use super::{Call, Role, decode, program_name};
use crate::effects::knowledge::{CARRIER_FILES, FRAMEWORK_SCRIPTS, Program, SCRIPT_EXTENSIONS};
use crate::effects::machine::{Location, Machine};
use crate::effects::values::is_placeholder;
use crate::effects::{Access, Code, Kind, Opacity, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    PowerShell,
    /// Python, JavaScript and the like, which share one coarse reader.
    Other,
}

impl Language {
    pub fn of(path: &Path, text: &str) -> Option<Self> {
        let first_line = text
            .trim_start_matches('\u{feff}')
            .lines()
            .next()
            .unwrap_or_default();
        let named = first_line
            .strip_prefix("#!")
            .into_iter()
            .flat_map(str::split_whitespace);
        let extension = path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_ascii_lowercase();
        let mut programs = named.take(4).chain(SCRIPT_EXTENSIONS.value(&extension));
        programs.find_map(|word| {
            let words = [program_name(word)];
            match Call::new(&words[0], &words, "")?.role {
                Role::Shell => Some(Self::Shell),
                Role::Powershell => Some(Self::PowerShell),
                Role::Interpret => Some(Self::Other),
                _ => (words[0] == "uv").then_some(Self::Other),
            }
        })
    }
}

impl Call<'_> {
    /// The command that `python -m` runs.
    pub(super) fn module(&self) -> Vec<String> {
        let at = self
            .words
            .iter()
            .position(|word| word.starts_with("-m"))
            .unwrap_or(0);
        let attached = self.words[at]
            .get(2..)
            .filter(|name| at > 0 && !name.is_empty());
        attached
            .map(str::to_owned)
            .into_iter()
            .chain(self.words[at + 1..].iter().cloned())
            .collect()
    }
}

impl Machine<'_> {
    pub fn interpret(&mut self, language: Language, text: &str, stdin: &str) -> String {
        self.nested(|machine| match language {
            Language::Shell => machine.shell(text, stdin),
            Language::PowerShell => machine.powershell(text, stdin),
            Language::Other => machine.code(text, stdin),
        })
    }

    /// Runs a value as a program.
    pub fn run_text(&mut self, language: Language, text: &str, stdin: &str) -> String {
        // A placeholder that starts a line is code. Further on, it is more likely a value.
        let is_code = |line: &&str| {
            line.trim_start().starts_with(is_placeholder)
                && (language != Language::Shell || line.trim().chars().all(is_placeholder))
        };
        if text.lines().any(|line| is_code(&line)) {
            let (unknown, known): (Vec<_>, Vec<_>) = text.lines().partition(is_code);
            let output = self.run_unknown_text(language, &unknown.join("\n"), stdin);
            return output + &self.interpret(language, &known.join("\n"), stdin);
        }
        let data = self.data(text);
        if language != Language::Other && (!data.fetched.is_empty() || data.is_decoded) {
            self.opaque(Opacity::Dynamic, text);
        }
        self.interpret(language, text, stdin)
    }

    /// Runs a program that is only known at run time, by where it comes from.
    pub(super) fn run_unknown_text(
        &mut self,
        language: Language,
        text: &str,
        stdin: &str,
    ) -> String {
        let code: String = text
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .collect();
        // Code that comes out of a picture or an archive was hidden there.
        let is_carried = self
            .data(&code)
            .files
            .iter()
            .any(|file| self.fold(file).is_only_in(CARRIER_FILES));
        let code = self.map_placeholders(&code, |part| part.data.is_decoded |= is_carried);
        let is_foreign = self.run_foreign(&code);
        let revealed = self.reveal(text);
        if revealed != text {
            return self.nested(|machine| {
                machine.inline(|machine| machine.run_text(language, &revealed, stdin))
            });
        }
        let data = self.data(&code);
        if !is_foreign && !data.is_computed && !data.files.is_empty() {
            let files = data
                .files
                .iter()
                .map(|file| [file.to_string_lossy().into_owned()]);
            return files
                .map(|file| self.run_file(Some(language), &file, stdin))
                .collect();
        }
        if !is_foreign {
            self.opaque(Opacity::Dynamic, &format!("{text} {stdin}"));
        }
        self.derived(stdin)
    }

    /// Reports code that was fetched or decoded, and tells whether there is any.
    pub fn run_foreign(&mut self, code: &str) -> bool {
        let data = self.data(code);
        let is_socket = self.placeholders(code).any(|part| part.is_socket);
        for source in &data.fetched {
            let code = if is_socket {
                Code::Socket
            } else {
                Code::Fetched
            };
            self.emit(Kind::Run(code(source.clone())));
        }
        if data.is_decoded {
            self.emit(Kind::Run(Code::Decoded));
        }
        data.is_decoded || !data.fetched.is_empty()
    }

    pub(super) fn run_input(&mut self, language: Language, stdin: &str) -> String {
        if stdin.trim().is_empty() {
            return self.derived("");
        }
        self.inline(|machine| machine.run_text(language, stdin, ""))
    }

    /// Runs the script or program that `words` start with.
    pub fn run_file(
        &mut self,
        language: Option<Language>,
        words: &[String],
        stdin: &str,
    ) -> String {
        self.nested(|machine| machine.follow(language, words, stdin))
    }

    fn follow(&mut self, language: Option<Language>, words: &[String], stdin: &str) -> String {
        let word = &words[0];
        let is_stream = matches!(
            word.as_str(),
            "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0"
        );
        if is_stream || self.variables.pipes.contains_key(word) {
            let text = if is_stream {
                stdin.to_owned()
            } else {
                self.read(word)
            };
            return self.run_input(language.unwrap_or(Language::Shell), &text);
        } else if word.contains("://") && language.is_some() {
            let target = self.host(word);
            let text = self.fetch(target);
            return self.run_input(Language::Other, &text);
        }
        let path = self.path(word);
        self.touch(&path, Access::Read);
        if self.script.as_ref() == Some(&path) {
            return self.derived(stdin);
        }
        let written = self.files.get(&path).cloned();
        let unpacked = path
            .ancestors()
            .find_map(|directory| self.files.get(&directory.join("*")))
            .cloned();
        let stored = self.stored(&path).or(unpacked).unwrap_or_default();
        let is_copy = stored.trim().chars().all(is_placeholder);
        if !(is_copy && self.run_foreign(&stored)) && self.location == Location::Local {
            self.emit(Kind::Run(Code::File(path.clone())));
        }
        let is_followed = self.location == Location::Local;
        let text = written
            .filter(|text| !text.is_empty())
            .map(|text| self.reveal(&text));
        let text = text.or_else(|| is_followed.then(|| self.env.script(&path))?);
        let language = language.or_else(|| Language::of(&path, text.as_deref()?));
        // What a binary or a framework's script does, only its subcommands tell.
        let name = program_name(word);
        if text.is_none() || FRAMEWORK_SCRIPTS.has(&name) {
            let output = Call::of_any(&name, words, stdin).map(|call| self.play(&call));
            if text.is_none() {
                return output.unwrap_or_default();
            }
        }
        let text = text.unwrap_or_default();
        let outer = (
            self.script.replace(path),
            self.span.clone(),
            std::mem::take(&mut self.is_inline),
            self.set_arguments(words.to_vec()),
        );
        self.span = 0..text.len();
        let run = |machine: &mut Self| {
            let language = language.unwrap_or(Language::Shell);
            machine.within_limits(&text, |machine| machine.run_text(language, &text, stdin))
        };
        let output = match self.command.first().map(String::as_str) {
            Some("source" | ".") => run(self),
            _ => self.subshell(run),
        };
        (
            self.script,
            self.span,
            self.is_inline,
            self.variables.arguments,
        ) = outer;
        output
    }

    pub(super) fn interpreter(&mut self, call: &Call, language: Language) -> String {
        let own = call.words[0].clone();
        let encoded = call
            .value("-encodedcommand -ec")
            .map(|text| self.decoded(text, decode(text)));
        let is_flag = |word: &str| {
            word.starts_with('+')
                || word.eq_ignore_ascii_case("/c")
                || word.eq_ignore_ascii_case("/k")
        };
        let operands = call.rest(call.operands().take_while(|word| is_flag(word)).count());
        let (code, arguments) = match (encoded.or(call.code()), operands) {
            (Some(code), _) if language == Language::PowerShell => {
                (Some(format!("{code} {}", operands.join(" "))), vec![own])
            }
            (Some(code), _) => (
                Some(code),
                [own].into_iter().chain(operands.iter().cloned()).collect(),
            ),
            (None, [code, rest @ ..])
                if (language == Language::Shell && call.has("-c")) || call.words[1] == "eval" =>
            {
                (Some(code.clone()), rest.to_vec())
            }
            (None, [first, ..]) if language == Language::PowerShell && !first.ends_with(".ps1") => {
                (Some(operands.join(" ")), vec![own])
            }
            (None, [_, ..])
                if !(language == Language::Shell && call.has("-s")) && operands[0] != "-" =>
            {
                return self.run_file(Some(language), operands, call.stdin);
            }
            (None, _) => (
                None,
                [own]
                    .into_iter()
                    .chain(operands.iter().filter(|word| *word != "-").cloned())
                    .collect(),
            ),
        };
        call.values("-r --require --import")
            .for_each(|module| self.load(module));
        let outer = self.set_arguments(arguments);
        let output = match code.filter(|code| code.trim() != "-") {
            Some(code) => self.inline(|machine| machine.run_text(language, &code, call.stdin)),
            None => self.run_input(language, call.stdin),
        };
        self.set_arguments(outer);
        let is_interactive = language == Language::Shell && !call.has("-c");
        self.map_placeholders(&output, |part| part.is_shell_output |= is_interactive)
    }

    pub(super) fn module(&mut self, call: &Call) -> String {
        let mut words = call.module();
        let local = words
            .first()
            .filter(|name| Program::named(name).next().is_none());
        let file = local.map(|name| self.path(&(name.replace('.', "/") + ".py")));
        match file.filter(|file| self.files.contains_key(file) || self.env.script(file).is_some()) {
            Some(file) => {
                words[0] = file.to_string_lossy().into_owned();
                self.run_file(Some(Language::Other), &words, call.stdin)
            }
            None => self.execute(&words, call.stdin),
        }
    }

    /// `kubectl apply` and its kin, for which a manifest is code.
    pub(super) fn apply(&mut self, call: &Call) -> String {
        let mut manifests = call.stdin.to_owned();
        for file in call.values(call.program.reads.text()) {
            manifests += &if file.contains("://") {
                let target = self.host(file);
                self.fetch(target)
            } else {
                self.read_or_input(file, "")
            };
        }
        self.run_foreign(&manifests);
        if manifests.contains("RoleBinding") {
            self.emit(Kind::Grant(Target::Name(call.name.to_owned())));
        }
        self.emit(Kind::Act(Target::Name(call.name.to_owned())));
        self.derived("")
    }
}
