//! The clients of code hosts, clouds, registries and the system's own services.

use std::path::Path;

use super::{Call, Role};
use crate::effects::machine::{Machine, is_literal};
use crate::effects::{Address, Kind, Place, Secret, Target, manifest};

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
        self.secret("…", Secret::Command(name.join(" "))) + "\n"
    }

    pub(super) fn install(&mut self, call: &Call) -> String {
        let registry = call.program.service.text();
        let is_run = call.role == Role::RunPackage;
        // What follows the package that is run is that package's own.
        let own_words =
            &call.words[..call.words.len() - if is_run { call.rest(0).len() } else { 0 }];
        let own = Call::new(call.name, own_words, "");
        let named: Vec<_> = own
            .iter()
            .flat_map(|own| own.values(call.program.target.text()))
            .collect();
        let has_package = named.iter().any(|word| !word.contains("://"));
        let operands = call.operands().take(if is_run {
            usize::from(!has_package)
        } else {
            usize::MAX
        });
        for spec in named.into_iter().chain(operands) {
            let is_local = spec.starts_with(['.', '/'])
                || [".whl", ".tgz", ".gz", ".deb", ".rpm", ".vsix"]
                    .iter()
                    .any(|end| spec.ends_with(end));
            if is_local && !spec.contains("://") {
                let path = self.path(spec);
                let stored = self
                    .stored(&path)
                    .filter(|_| path != self.env.cwd())
                    .unwrap_or_default();
                self.run_foreign(&stored);
            } else if let Some(package) = manifest::package(registry, &self.reveal(spec)) {
                self.emit(Kind::Install(package));
            } else if !is_literal(spec) {
                self.emit(Kind::Install(Target::Unknown));
            }
        }
        if is_run {
            let mut words = call.rest(0).to_vec();
            if let Some(first) = words.first_mut() {
                let name = first.rsplit('/').next().unwrap_or(first);
                *first = name.split('@').next().unwrap_or(name).to_owned();
            }
            return self.execute(&words, call.stdin);
        }
        for list in call.values(call.program.reads.text()) {
            if list.contains("://") {
                let source = self.host(list);
                self.emit(Kind::Install(source));
            }
        }
        self.check_input(call.stdin);
        if call.operands().next().is_none() {
            self.build_here();
            self.tasks(call);
        }
        self.derived("")
    }
}
