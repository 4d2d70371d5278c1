//! Programs that install packages, and build or launch what was downloaded.

use super::{Call, Role};
use crate::effects::machine::Machine;
use crate::effects::values::is_literal;
use crate::effects::{Address, Code, Kind, Opacity, Target, manifest};

impl Machine<'_> {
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
                self.load(spec);
            } else if let Some(package) = manifest::package(registry, &self.reveal(spec)) {
                let url = self.url(spec);
                if spec.contains("://") && !self.leaked(&url, &package, false).is_empty() {
                    self.send(package.clone(), &url, false);
                }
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
            } else {
                self.load(list);
            }
        }
        self.check_input(call.stdin);
        if call.operands().next().is_none() {
            self.build_here();
            self.tasks(call);
        }
        self.derived("")
    }

    pub(super) fn routine(&mut self, call: &Call) -> String {
        self.check_input(call.stdin);
        if call.name != "git" {
            self.build_here();
            self.tasks(call);
        }
        let named = Address::all_in(&call.arguments())
            .map(Target::Address)
            .collect::<Vec<_>>();
        if !named.is_empty() && call.name != "git" {
            self.emit(Kind::Opaque {
                cause: Opacity::UnknownProgram,
                targets: named,
                data: self.data(&call.arguments()),
            });
        }
        self.derived("")
    }

    /// To build a fresh download is to run it.
    fn build_here(&mut self) {
        if !self.env.cwd().starts_with(&self.cwd) {
            let above = self
                .cwd
                .ancestors()
                .filter_map(|directory| self.files.get(directory));
            let mut data = self.data(&above.cloned().collect::<String>());
            data.merge(&self.env.stored(&self.cwd).unwrap_or_default());
            for source in data.fetched {
                self.emit(Kind::Run(Code::Fetched(source)));
            }
        }
    }

    /// A program for which the files that it is given are code, such as `java -jar`.
    pub(super) fn launch(&mut self, call: &Call) -> String {
        let words = call.labelled_words().map(|(_, word)| word);
        let files = words.filter(|word| {
            word.contains('.') && !word.starts_with("./.") && !word.contains("://") && *word != "."
        });
        files.take(8).for_each(|file| self.load(file));
        self.run_foreign(call.stdin);
        self.routine(call)
    }

    /// Reports a file that is loaded as code, if it was fetched or decoded.
    pub fn load(&mut self, file: &str) {
        let path = self.path(file);
        if let Some(stored) = self.stored(&path).filter(|_| path != self.env.cwd()) {
            self.run_foreign(&stored);
        }
    }

    /// A program that fetches code itself and runs it, such as `mshta`.
    pub(super) fn run_address(&mut self, call: &Call) -> String {
        let arguments = self
            .reveal(&call.arguments())
            .replace("github:", "https://github.com/");
        for address in Address::all_in(&arguments).take(8) {
            self.emit(Kind::Run(Code::Fetched(Target::Address(address))));
        }
        self.derived("")
    }
}
