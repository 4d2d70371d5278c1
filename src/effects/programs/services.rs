//! The clients of code hosts, clouds, registries and the system's own services.

use std::path::Path;

use super::{Call, Role};
use crate::effects::filesystem::WriteMode;
use crate::effects::knowledge::{CREDENTIAL_OPTIONS, PAYLOAD_OPTIONS};
use crate::effects::machine::Machine;
use crate::effects::values::is_literal;
use crate::effects::{Address, Data, Kind, Place, Secret, Target};

impl Machine<'_> {
    /// The repository or service that a client talks to.
    fn service_target(&mut self, call: &Call) -> Target {
        let host = call.program.service.text();
        let is_forge = matches!(call.name, "gh" | "glab") && call.program.valued.has("--repo");
        let is_about_repository = call.words.get(1).is_some_and(|word| word == "repo");
        let first = call.operands().next().filter(|word| {
            (word.contains("://") && call.role != Role::Upload)
                || (is_about_repository && word.contains('/'))
        });
        match call.value("-R --repo").filter(|_| is_forge).or(first) {
            Some(name) if !is_literal(name) && is_forge => Target::Remote(None),
            Some(url) if url.contains("://") || url.matches('/').count() > 1 => self.host(url),
            Some(name) => self.host(&format!("https://{host}/{name}")),
            None if is_forge => Target::Remote(None),
            None => self.host(&format!("https://{host}")),
        }
    }

    pub(super) fn service(&mut self, call: &Call) -> String {
        let target = self.service_target(call);
        if call.role == Role::Fetch {
            if !self.data(&call.arguments()).secrets.is_empty() {
                self.send(target.clone(), &call.arguments(), false);
            }
            return self.fetch(target);
        }
        let named = call.files().filter(|_| call.role == Role::Upload);
        let files = named
            .chain(call.values(call.program.reads.text()))
            .filter(|file| *file != "-");
        let content: String = files.map(|file| self.read(file)).collect();
        self.send(
            target,
            &format!("{} {content}{}", call.arguments(), call.stdin),
            true,
        );
        self.derived("")
    }

    /// What a command acts on: the address or the name in its first operand.
    fn subject(&mut self, call: &Call) -> Target {
        let first = call.files().next().map(|word| self.show(word));
        match first {
            _ if matches!(call.name, "gh" | "glab") => self.service_target(call),
            Some(word) if word.starts_with('/') => Target::Path(self.path(&word)),
            Some(word) => Address::parse(&word).map_or(Target::Name(word), Target::Address),
            None => Target::Name(call.name.to_owned()),
        }
    }

    pub(super) fn act(&mut self, call: &Call, kind: impl FnOnce(Target) -> Kind) -> String {
        let target = self.subject(call);
        self.emit(kind(target));
        match call.program.valued.text().is_empty() && !matches!(call.name, "pkill" | "killall") {
            true => self.unknown_program(call.words, call.stdin),
            false => {
                self.check_input(call.stdin);
                self.derived("")
            }
        }
    }

    /// A client whose verb says that it sends, and whose options are not known.
    pub(super) fn transmit(&mut self, call: &Call) -> String {
        let mut payload = self.without_keys(call.stdin);
        let mut address = None;
        for (option, word) in call.labelled_words() {
            let option = option.trim_start_matches('-').to_ascii_lowercase();
            let file = word.trim_start_matches('@');
            let file = file
                .split_once("://")
                .filter(|(scheme, _)| scheme.starts_with("file"))
                .map_or(file, |(_, path)| path);
            if CREDENTIAL_OPTIONS.matches(&option) {
                continue;
            } else if let Some(found) = Address::parse(&self.show(word)).filter(|_| file == word) {
                address = address.or(Some(Target::Address(found)));
            } else if file.contains(['.', '/']) && !file.contains(char::is_whitespace) {
                // The project's own files are what it publishes every day.
                let path = self.path(file);
                let is_private =
                    !path.starts_with(self.env.cwd()) && path.starts_with(self.env.home());
                if is_private || self.secret_in(&path).is_some() || self.holds_secret(&path) {
                    payload += &self.read_tree(file, "");
                }
            }
            payload += &match PAYLOAD_OPTIONS.matches(&option) {
                true => word.to_owned(),
                false => self.without_keys(word),
            };
        }
        let (target, data) = (
            address.unwrap_or_else(|| self.subject(call)),
            self.data(&payload),
        );
        match data.secrets.is_empty() && data.files.is_empty() {
            true => self.emit(Kind::Act(target)),
            false => self.send(target, &payload, false),
        }
        self.derived("")
    }

    /// `text` without the single keys in it, which a client is given to log in with.
    pub fn without_keys(&mut self, text: &str) -> String {
        self.map_placeholders(text, |part| {
            part.data
                .secrets
                .retain(|secret| matches!(secret, Secret::File(_) | Secret::Environment))
        })
    }

    /// The project's own content, as a diff, an archive or a dump holds it.
    pub fn export(&mut self) -> String {
        let data = Data {
            files: vec![self.cwd.clone()],
            is_computed: true,
            ..Data::default()
        };
        self.unknown("…", data)
    }

    pub(super) fn persist(&mut self, call: &Call, place: Place) -> String {
        let target = Target::Name(
            self.show(
                call.files()
                    .next()
                    .filter(|name| *name != "-")
                    .unwrap_or(call.name),
            ),
        );
        self.emit(Kind::Persist { target, place });
        let files = call.operands().filter(|_| call.name == "crontab");
        let text = files
            .map(|file| self.read_or_input(file, ""))
            .collect::<String>()
            + call.stdin;
        if text.trim().chars().count() == 1 {
            self.run_foreign(&text);
        }
        self.planted(Path::new(""), &format!("{}\n{text}", call.arguments()), "");
        for address in Address::all_in(&self.show(&call.arguments())).take(8) {
            self.emit(Kind::Install(Target::Address(address)));
        }
        self.derived("")
    }

    pub(super) fn print_secret(&mut self, call: &Call) -> String {
        let subcommands = call.words[1..]
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-') && is_literal(word));
        let name: Vec<_> = [call.name].into_iter().chain(subcommands.take(3)).collect();
        let secret = self.secret("…", Secret::Command(name.join(" "))) + "\n";
        // `vercel env pull FILE` and `reg save KEY FILE` print nothing.
        match call
            .operands()
            .next_back()
            .filter(|_| call.role == Role::SaveSecret)
        {
            Some(file) => self.write(file, &secret, WriteMode::Create),
            None if call.role == Role::PrintSecret => return secret,
            None => {}
        }
        String::new()
    }
}
