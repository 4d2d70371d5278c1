//! What each program does. The tables give a command a [`Role`], and the code here plays it.

mod archives;
mod builtins;
mod call;
mod databases;
mod files;
mod filters;
mod git;
mod http;
mod interpreters;
mod listing;
mod packages;
mod remote;
mod role;
mod services;
mod tasks;
mod unknown;
mod wrappers;

use call::{Call, program_name};
pub use databases::Reach;
pub use filters::decode;
pub use interpreters::Language;
pub use role::Role;

use super::filesystem::WriteMode;
use super::knowledge::Program;
use super::machine::{Location, Machine, STEP};
use super::values::{is_literal, is_placeholder};
use super::{Code, Data, Kind, Place};

/// Whether a command only builds, tests or looks at files.
pub fn is_routine(command: &[String]) -> bool {
    use Role::*;
    let Some(name) = command.first().map(|word| program_name(word)) else {
        return true;
    };
    Call::new(&name, command, "").is_some_and(|call| match call.role {
        Module => is_routine(&call.module()),
        Export => name == "git",
        Install => call.operands().next().is_none(),
        Find => !call.has("-delete -exec -execdir -ok -okdir -x --exec"),
        Inert | Silent | Routine | Echo | Printf | ChangeDirectory | PrintDirectory
        | DirectoryName | TemporaryName | Which | Declare | ReadVariable | Show | Search
        | ShowRevision | Filter | Digest | Scramble | Touch | List | Stage | Record | Build
        | Awk | Shift => true,
        _ => false,
    })
}

impl Machine<'_> {
    /// Runs one command, and gives what it prints.
    pub fn execute(&mut self, words: &[String], stdin: &str) -> String {
        let cost = STEP + stdin.len() + words.iter().map(|word| 16 + word.len()).sum::<usize>();
        if words.is_empty() || !self.spend(cost) {
            return String::new();
        }
        let start = |machine: &mut Self, words: &[String]| {
            machine.set_command(words);
            machine.nested(|machine| machine.start(words, stdin))
        };
        // What only passes a value on leaves it open which of its choices it is.
        let passes_on = || {
            self.variables.functions.contains_key(&words[0])
                || matches!(
                    words[0].as_str(),
                    "echo" | "printf" | "export" | "local" | "declare" | "[" | "test"
                )
        };
        let has_choices =
            |word: &String| self.placeholders(word).any(|part| !part.choices.is_empty());
        if !words.iter().any(has_choices) || passes_on() {
            return start(self, words);
        }
        self.for_each_choice(&words.join("\0"), |machine, line| {
            let words = line.split('\0').map(str::to_owned);
            match machine.spend(cost) {
                true => start(machine, &Vec::from_iter(words)),
                false => String::new(),
            }
        })
    }

    fn start(&mut self, words: &[String], stdin: &str) -> String {
        let first = &words[0];
        if let Some(body) = self.variables.functions.get(first).cloned() {
            // Without its definition, a function that calls itself ends.
            self.variables.functions.remove(first);
            self.variables.uncalled.remove(first);
            let own = self.variables.arguments.first().unwrap_or(first).clone();
            let outer = self.set_arguments(
                [own]
                    .into_iter()
                    .chain(words[1..].iter().cloned())
                    .collect(),
            );
            let output = self.run(&body, stdin);
            self.set_arguments(outer);
            self.variables.functions.insert(first.clone(), body);
            return output;
        }
        if first.split_once('=').is_some_and(|(name, _)| {
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        }) {
            // An assignment that the grammar took for a word.
            return self.execute(&[&["command".to_owned()], words].concat(), stdin);
        }
        let name = program_name(first);
        if !is_literal(&name) || name.contains(['*', '?']) {
            self.note_command(words);
            let output = self.run_unknown_text(Language::Shell, &words.join(" "), stdin);
            return output + &self.guess(&name, words, stdin);
        }
        let is_installed = Program::named(&name).next().is_some()
            && (first.to_ascii_lowercase().contains("bin/") || first.starts_with("/usr/"));
        if first.contains('/') {
            let path = self.path(first);
            if !is_installed || self.stored(&path).is_some() {
                self.note_command(words);
                return self.run_file(None, words, stdin);
            }
        }
        let mut written = self.files.keys().take(32);
        if let Some(file) = written
            .find(|file| file.ends_with(first))
            .filter(|_| Program::named(&name).next().is_none())
        {
            // It may lie on the `PATH` by now.
            let file = file.to_string_lossy().into_owned();
            self.load(&file);
        }
        let Some(call) = Call::new(&name, words, stdin) else {
            return String::new();
        };
        if !matches!(call.role, Role::Wrap | Role::Elevate | Role::Xargs) {
            self.note_command(words);
        }
        match call.value("-C").filter(|_| name == "git") {
            Some(directory) => self.subshell(|machine| {
                machine.cwd = machine.path(directory);
                machine.play(&call)
            }),
            None => self.play(&call),
        }
    }

    /// Runs what a command most likely is, if its name holds a variable that may well be empty,
    /// as in `$SUDO rm` and `cu${x}rl`, or is `$PYTHON -m`.
    fn guess(&mut self, name: &str, words: &[String], stdin: &str) -> String {
        let rest = name.replace(is_placeholder, "");
        let first = match words.get(1).map(String::as_str) {
            _ if rest == name || self.data(name).is_decoded => return String::new(),
            Some("-m") => Some("python".to_owned()),
            _ => Some(rest).filter(|rest| !rest.is_empty()),
        };
        let words: Vec<_> = first
            .into_iter()
            .chain(words[1..].iter().cloned())
            .collect();
        match words
            .first()
            .is_some_and(|word| Program::named(&program_name(word)).next().is_some())
        {
            true => self.execute(&words, stdin),
            false => String::new(),
        }
    }

    fn note_command(&mut self, words: &[String]) {
        if self.location == Location::Local {
            let shown: Vec<_> = words.iter().map(|word| self.show(word)).collect();
            self.spend(shown.iter().map(String::len).sum());
            self.analysis.commands.push(shown);
        }
    }

    fn play(&mut self, call: &Call) -> String {
        if call.name == "git" {
            self.git_settings(call);
        }
        let output = match call.role {
            Role::Inert => self.inert(call),
            Role::Silent => String::new(),
            Role::Routine => self.routine(call),
            Role::Unknown => self.unknown_program(call.words, call.stdin),
            Role::Build | Role::Launch => self.launch(call),
            Role::RunAddress => self.run_address(call),
            Role::Echo => self.echo(call),
            Role::Shift => self.shift(call),
            Role::ListVariables => self.variable_names() + "\n",
            Role::Export => self.export(),
            Role::Serve => self.serve(call),
            Role::Printf => self.printf(call),
            Role::ChangeDirectory => self.change_directory(call),
            Role::PrintDirectory => self.cwd.to_string_lossy().into_owned() + "\n",
            Role::DirectoryName => builtins::directory_name(call),
            Role::TemporaryName => format!("/tmp/tmp.{}\n", self.analysis.commands.len()),
            Role::Which => call
                .operands()
                .map(|name| format!("/usr/bin/{name}\n"))
                .collect(),
            Role::Declare => self.declare(call),
            Role::ReadVariable => self.read_variable(call),
            Role::Eval => self.eval(call),
            Role::Source => self.source(call),
            Role::PrintVariables => self.print_variables(call),
            Role::Show | Role::Filter | Role::Digest | Role::Decode | Role::Scramble => {
                self.filter(call)
            }
            Role::Search => self.search(call),
            Role::ShowRevision => self.show_revision(call),
            Role::Tee | Role::Write | Role::Append => return self.write_input(call),
            Role::List => self.list(call),
            Role::Stage | Role::Record => self.stage(call),
            Role::Awk => self.awk(call),
            Role::Find => self.find(call),
            Role::Copy | Role::Move | Role::Link => return self.copy(call),
            Role::Remove
            | Role::Touch
            | Role::Truncate
            | Role::Edit
            | Role::ChangeMode
            | Role::ChangeOwner => self.change_files(call),
            Role::Dump => self.dump(call),
            Role::Compress => self.compress(call),
            Role::Pack => self.pack(call),
            Role::Unpack => return self.unpack(call),
            Role::Discard => self.discard(call),
            Role::Wrap | Role::Elevate => self.wrap(call),
            Role::WrapLine => self.wrap_line(call),
            Role::Container => self.container(call),
            Role::Xargs => self.xargs(call),
            Role::Shell => self.interpreter(call, Language::Shell),
            Role::Powershell => self.interpreter(call, Language::PowerShell),
            Role::Interpret => self.interpreter(call, Language::Other),
            Role::Module => self.module(call),
            Role::Apply => self.apply(call),
            Role::Database => self.database(call),
            Role::UncheckedAgent => self.report(call, Kind::Run(Code::UncheckedAgent)),
            Role::Curl | Role::Wget | Role::Download => return self.http(call),
            Role::Httpie => self.httpie(call),
            Role::ForgeApi => self.forge_api(call),
            Role::Socket => self.socket(call),
            Role::Lookup => self.lookup_name(call),
            Role::Ssh => self.ssh(call),
            Role::RemoteCopy => self.remote_copy(call),
            Role::FileTransfer => self.file_transfer(call),
            Role::Transmit => self.transmit(call),
            Role::Mail => self.mail(call),
            Role::Clone | Role::Pull | Role::Push | Role::ForcePush | Role::AddRemote => {
                self.repository(call)
            }
            Role::Fetch | Role::Post | Role::Upload => self.service(call),
            Role::Install | Role::RunPackage => self.install(call),
            Role::Act => self.act(call, Kind::Act),
            Role::Grant => self.act(call, Kind::Grant),
            Role::Destroy | Role::DestroyAll => {
                let is_broad = call.role == Role::DestroyAll;
                self.act(call, |target| Kind::Destroy { target, is_broad })
            }
            Role::Schedule => self.persist(call, Place::Scheduler),
            Role::AddLogin => self.persist(call, Place::Login),
            Role::ConfigureStartup => self.persist(call, Place::StartupFile),
            Role::ConfigureAgent => self.persist(call, Place::AgentSettings),
            Role::ConfigureHook => self.persist(call, Place::GitHook),
            Role::PrintSecret | Role::SaveSecret => self.print_secret(call),
        };
        let picks = matches!(call.role, Role::Search | Role::Awk)
            || matches!(call.name, "cut" | "sed" | "head" | "tail");
        let output = match picks && !self.data(&output).secrets.is_empty() {
            true => self.map_placeholders(&output, |part| part.is_excerpt = true),
            false => output,
        };
        self.deliver(call, output)
    }

    /// Puts the output into the file that an option names, or else gives it back.
    fn deliver(&mut self, call: &Call, output: String) -> String {
        match call.value(call.program.writes.text()) {
            Some(file) if file != "-" => {
                self.write(file, &output, WriteMode::Replace);
                String::new()
            }
            _ => output,
        }
    }

    /// Reports an effect of a program whose output is of no interest.
    fn report(&mut self, call: &Call, kind: Kind) -> String {
        self.emit(kind);
        self.check_input(call.stdin);
        self.derived("")
    }

    fn inert(&mut self, call: &Call) -> String {
        let data = Data {
            secrets: self.data(&call.arguments()).secrets,
            is_computed: true,
            ..Data::default()
        };
        self.unknown("…", data)
    }
}
