//! The commands that a shell carries out itself.

use super::{Call, Language};
use crate::effects::knowledge::{
    CODE_VARIABLES, COMMAND_VARIABLES, PROXY_VARIABLES, REGISTRY_VARIABLES,
};
use crate::effects::machine::{MAX_TEXT_BYTES, Machine};
use crate::effects::shell::unescape;
use crate::effects::values::is_literal;
use crate::effects::{Address, Kind, Secret, Target};

pub fn directory_name(call: &Call) -> String {
    let path = call.operands().next().unwrap_or_default();
    match (call.name, path.trim_end_matches('/').rsplit_once('/')) {
        ("dirname", Some((directory, _))) => directory.to_owned(),
        ("dirname", None) if is_literal(path) => ".".to_owned(),
        ("basename", Some((_, name))) => name.to_owned(),
        _ => path.to_owned(),
    }
}

impl Machine<'_> {
    pub(super) fn echo(&mut self, call: &Call) -> String {
        let is_option =
            |word: &&String| matches!(word.as_str(), "-n" | "-e" | "-E" | "-ne" | "-en");
        let words: Vec<_> = call.words[1..]
            .iter()
            .skip_while(is_option)
            .map(String::as_str)
            .collect();
        let (text, end) = (words.join(" "), if call.has("-n") { "" } else { "\n" });
        match call.has("-e") {
            true => self.spelled(&text, unescape(&text)) + end,
            false => text + end,
        }
    }

    /// Text that is spelled out byte by byte is hidden on purpose. A colour's escape is no letter.
    fn spelled(&mut self, written: &str, text: String) -> String {
        let count = |start| written.matches(start).count();
        match count("\\x") - count("\\x1b") + count("\\1") >= 6 {
            true => self.decoded("", Some(text)),
            false => text,
        }
    }

    pub(super) fn shift(&mut self, call: &Call) -> String {
        let count = call
            .operands()
            .next()
            .map_or(Ok(1), str::parse::<usize>)
            .unwrap_or(0);
        if count < self.variables.arguments.len() {
            self.variables.arguments.drain(1..1 + count);
        }
        String::new()
    }

    pub(super) fn printf(&mut self, call: &Call) -> String {
        let mut operands = call.operands().peekable();
        let written = operands.next().unwrap_or_default();
        let (format, mut output) = (unescape(written), String::new());
        loop {
            let (mut rest, mut is_consuming) = (format.as_str(), false);
            while let Some((before, after)) = rest.split_once('%') {
                let after =
                    after.trim_start_matches(|c: char| c.is_ascii_digit() || "-+.# ".contains(c));
                let mut chars = after.chars();
                output += before;
                match chars.next() {
                    Some('%') | None => output.push('%'),
                    Some(letter) => {
                        let value = operands.next().unwrap_or_default();
                        output += &if letter == 'b' {
                            unescape(value)
                        } else {
                            value.to_owned()
                        };
                        is_consuming = true;
                    }
                }
                rest = chars.as_str();
            }
            output += rest;
            if !is_consuming
                || operands.peek().is_none()
                || !self.spend(format.len())
                || output.len() > MAX_TEXT_BYTES
            {
                break;
            }
        }
        let output = self.spelled(written, output);
        match call.value("-v") {
            Some(name) => self.assign(name, output),
            None => return output,
        }
        String::new()
    }

    pub(super) fn change_directory(&mut self, call: &Call) -> String {
        let previous = self.cwd.to_string_lossy().into_owned();
        let directory = match call.files().next() {
            None if call.name != "popd" => "~".to_owned(),
            None | Some("-") => self.variables.get("OLDPWD").unwrap_or(&previous).clone(),
            Some(directory) => directory.to_owned(),
        };
        self.cwd = self.path(&directory);
        self.variables.set("OLDPWD", previous);
        String::new()
    }

    pub(super) fn declare(&mut self, call: &Call) -> String {
        for (name, value) in call.operands().filter_map(|word| word.split_once('=')) {
            match call.name {
                "alias" => drop(self.inline(|machine| machine.shell(value, ""))),
                _ => self.assign(name, value.to_owned()),
            }
        }
        String::new()
    }

    /// Sets a variable. Some make later programs run code, or reach another host.
    pub fn assign(&mut self, name: &str, value: String) {
        let lower = name.to_ascii_lowercase();
        if COMMAND_VARIABLES.has(&lower) {
            self.inline(|machine| machine.shell(&value, ""));
        } else if CODE_VARIABLES.has(&lower) && !value.is_empty() {
            self.run_file(None, std::slice::from_ref(&value), "");
        } else if let Some(address) = Address::all_in(&value).next().map(Target::Address) {
            if REGISTRY_VARIABLES.matches(&lower) {
                self.emit(Kind::Install(address));
            } else if PROXY_VARIABLES.matches(&lower) {
                self.send(address, "", false);
            }
        }
        self.variables.set(name, value);
    }

    pub(super) fn read_variable(&mut self, call: &Call) -> String {
        let names: Vec<_> = call.operands().chain(call.values("-a")).collect();
        let line = call.stdin.trim();
        let value = match names.len() <= 1 && !line.is_empty() && !line.contains('\n') {
            true => line.to_owned(),
            false => self.derived(line),
        };
        for name in names.into_iter().chain(["REPLY"]) {
            self.variables.set(name, value.clone());
        }
        String::new()
    }

    pub(super) fn eval(&mut self, call: &Call) -> String {
        let was_inline = std::mem::replace(&mut self.is_inline, true);
        let output = self.run_text(Language::Shell, &call.arguments(), call.stdin);
        self.is_inline = was_inline;
        output
    }

    pub(super) fn source(&mut self, call: &Call) -> String {
        let Some(file) = call.operands().next() else {
            return String::new();
        };
        let path = self.path(file);
        if self.secret_in(&path).is_some() && !self.files.contains_key(&path) {
            self.read(file);
            return String::new();
        }
        self.run_file(Some(Language::Shell), call.rest(0), call.stdin)
    }

    pub(super) fn print_variables(&mut self, call: &Call) -> String {
        let is_whole = |name: &str| name.ends_with(':') || name.contains('*') || call.name == "ps";
        let names: Vec<_> = call.operands().filter(|name| !is_whole(name)).collect();
        if names.is_empty() {
            return self.secret("…", Secret::Environment) + "\n";
        }
        let names = names
            .into_iter()
            .map(|name| name.rsplit(':').next().unwrap_or(name));
        names.map(|name| self.variable(name) + "\n").collect()
    }
}
