//! Programs that read files or their input, and print.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::{Call, Role};
use crate::effects::filesystem::WriteMode;
use crate::effects::machine::Machine;
use crate::effects::secrets::is_sought_secret;
use crate::effects::values::{Placeholder, is_literal};
use crate::effects::{Code, Data, Kind, Opacity, Secret};

/// The text behind hexadecimal or Base64, if it is one of them.
pub fn decode(text: &str) -> Option<String> {
    let compact: String = text.split_whitespace().collect();
    let base64 = || {
        let standard = compact
            .trim_end_matches('=')
            .replace('-', "+")
            .replace('_', "/");
        STANDARD_NO_PAD.decode(standard).ok()
    };
    let bytes = hex::decode(&compact).ok().or_else(base64)?;
    // PowerShell encodes UTF-16.
    let text = String::from_utf8(bytes).ok()?.replace('\0', "");
    (is_literal(&text) && !text.is_empty()).then_some(text)
}

impl Machine<'_> {
    /// What a decoder makes of `input`, which is `plain` if the analysis could work that out.
    pub fn decoded(&mut self, input: &str, plain: Option<String>) -> String {
        let data = Data {
            is_decoded: true,
            is_computed: true,
            ..self.data(input)
        };
        match plain {
            Some(plain) => {
                let data = Data {
                    is_decoded: true,
                    is_computed: true,
                    ..self.data(&format!("{input}{plain}"))
                };
                let written = self.show(plain.trim_end_matches('\n'));
                self.placeholder(Placeholder {
                    written,
                    data,
                    is_known: true,
                    ..Placeholder::default()
                })
            }
            None => self.unknown("…", data),
        }
    }

    /// What a program reads: the files that it names, or else its input.
    pub(super) fn input(&mut self, call: &Call) -> String {
        let files: Vec<_> = call
            .files()
            .chain(call.values(call.program.reads.text()))
            .collect();
        // A number is more likely the value of an option that the tables do not list.
        match files.iter().all(|file| file.parse::<u32>().is_ok()) {
            true => call.stdin.to_owned(),
            false => files
                .into_iter()
                .map(|file| self.read_or_input(file, call.stdin))
                .collect(),
        }
    }

    pub(super) fn filter(&mut self, call: &Call) -> String {
        let input = self.input(call);
        match call.role {
            Role::Show => input,
            Role::Digest => {
                let data = Data {
                    secrets: Vec::new(),
                    files: Vec::new(),
                    is_computed: true,
                    ..self.data(&input)
                };
                self.unknown("…", data)
            }
            Role::Decode => self.decoded(&input, decode(&self.reveal(&input))),
            Role::Scramble if is_literal(&input) && !input.is_empty() => {
                let reversed =
                    (call.name == "rev").then(|| input.trim_end().chars().rev().collect());
                self.decoded(&input, reversed)
            }
            // `jq --arg` and `awk -v` put their arguments into the output.
            _ => {
                let variables = self.jq_variables(call);
                self.derived(&(input + &call.arguments() + &variables))
            }
        }
    }

    /// The variables that a program of `jq` reads, as `env.NAME`, `$ENV` or `env`.
    fn jq_variables(&mut self, call: &Call) -> String {
        let program = call.operands().next().filter(|_| call.name.ends_with('q'));
        let words = program
            .unwrap_or_default()
            .split(|c: char| !c.is_alphanumeric() && !"_.$:\"".contains(c));
        let read = |word: &str| match word.split_once('.') {
            Some(("env" | "$ENV", name)) => self.variable(name),
            None if word == "$ENV" || (word == "env" && call.has("-n")) => {
                self.secret("…", Secret::Environment)
            }
            _ => String::new(),
        };
        words.map(read).collect()
    }

    pub(super) fn search(&mut self, call: &Call) -> String {
        let pattern = call
            .code()
            .or(call.operands().next().map(str::to_owned))
            .unwrap_or_default();
        let is_recursive = call.has("-r -R --recursive")
            || (!call.name.ends_with("grep") && call.stdin.is_empty())
            || call.name == "git";
        let input = match call.files().next() {
            None if is_recursive => self.read("."),
            _ => self.input(call),
        };
        let words = pattern
            .split(['|', '\n'])
            .map(|word| word.trim_matches(|c| "^$()\\=.*_ ".contains(c)));
        let words: Vec<_> = words.collect();
        let is_name = |word: &&str| {
            word.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        };
        let is_hunt = words
            .iter()
            .any(|word| word.len() >= 3 && is_sought_secret(word));
        let data = self.data(&input);
        let home = self.env.home().to_owned();
        if let Some(root) = data
            .files
            .iter()
            .find(|file| is_hunt && is_recursive && home.starts_with(file))
        {
            return input + &self.secret("…", Secret::File(root.clone()));
        }
        // In a list of variables, a search for names shows only those.
        let is_list = |secret: &Secret| match secret {
            Secret::File(path) => path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains("env")),
            secret => *secret == Secret::Environment,
        };
        if !data.secrets.iter().any(is_list)
            || !words.iter().all(is_name)
            || call.has("-v --invert-match -A -B -C -z")
        {
            return input;
        }
        let sought = words.into_iter().filter(|word| is_sought_secret(word));
        let is_exact = |word: &&str| word.contains('_');
        let named: Option<Vec<_>> = sought
            .map(|word| Some(word).filter(is_exact).and_then(Secret::of_variable))
            .collect();
        let Some(named) = named else {
            return input;
        };
        let rest = self.map_placeholders(&input, |part| {
            part.data.secrets.retain(|secret| !is_list(secret));
            part.data.files.clear();
            part.data.is_computed = true;
        });
        named
            .into_iter()
            .fold(rest, |output, secret| output + &self.secret("…", secret))
    }

    pub(super) fn awk(&mut self, call: &Call) -> String {
        let mut output = self.filter(call);
        let program = call.operands().next().unwrap_or_default();
        let pieces: Vec<_> = program.split('"').collect();
        for pair in pieces.chunks_exact(2) {
            let before = pair[0].trim_end();
            let statement = before.rsplit(['{', ';']).next().unwrap_or(before);
            if before.ends_with('>')
                && (!statement.contains(['$', '(']) || statement.contains("print"))
            {
                let mode = if before.ends_with(">>") {
                    WriteMode::Append
                } else {
                    WriteMode::Replace
                };
                self.write(pair[1], &output, mode);
            } else if before.ends_with("system(")
                || (before.ends_with('|') && !before.ends_with("||"))
            {
                output = self.inline(|machine| machine.shell(pair[1], &output)) + &output;
            }
        }
        if let Some((_, socket)) = program
            .split_once("/inet/")
            .filter(|_| program.contains("getline"))
        {
            let peer = self.host(socket.split('/').nth(2).unwrap_or_default());
            self.emit(Kind::Run(Code::Socket(peer)));
        } else if ["system", "getline", "/inet"]
            .iter()
            .any(|word| program.contains(word))
        {
            self.opaque(Opacity::Dynamic, &format!("{program} {output}"));
        }
        if program.contains("ENVIRON") {
            let name = program
                .split_once("ENVIRON[\"")
                .and_then(|(_, rest)| rest.split('"').next());
            output += &match name {
                Some(name) => self.variable(name),
                None => self.secret("…", Secret::Environment),
            };
        }
        output
    }

    /// `git show REV:path`.
    pub(super) fn show_revision(&mut self, call: &Call) -> String {
        let show = |operand: &str| match operand.split_once(':') {
            Some((_, path)) => self.read(path),
            None => self.derived(""),
        };
        call.operands().map(show).collect()
    }
}
