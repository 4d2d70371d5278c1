//! What a call of an MCP tool would do, judged by its name and its arguments.

pub mod party;
mod vocabulary;

use std::path::{Path, PathBuf};

use super::{Access, Address, Analysis, Data, Effect, Environment, Kind, Target};
pub use vocabulary::{Role, Verbs, lookup, name_parts};

/// Whatever a tool returns comes from outside. `arguments` are its leaves, each with its key.
pub fn of_tool(name: &str, arguments: &[(&str, &str)], env: &dyn Environment) -> Analysis {
    let mut parts = name_parts(name);
    let operations = arguments
        .iter()
        .filter(|(key, _)| lookup::is_operation(key));
    for operation in operations.map(|(_, value)| name_parts(value)) {
        if Verbs::of_name(&operation) != Verbs::ANY
            || operation.iter().any(|it| lookup::is_gesture(it))
        {
            parts.extend(["and".to_owned()].into_iter().chain(operation));
        }
    }
    let arguments = Vec::from_iter(
        arguments
            .iter()
            .map(|&(key, value)| (key, Role::of(key), value)),
    );
    let has = |wanted| arguments.iter().any(|(_, role, _)| *role == wanted);
    let has_payload = has(Role::Link) && arguments.iter().any(|(key, ..)| lookup::is_payload(key));
    let verbs = Verbs::of_name(&parts) | Verbs::SEND.when(has_payload);
    // An unknown tool that is given a link and nothing to deliver there is a browser.
    let is_browser = verbs == Verbs::ANY && has(Role::Link) && arguments.len() == 1;
    let mut call = Call {
        parts,
        verbs: verbs.when(!is_browser),
        analysis: Analysis::default(),
        data: Data::default(),
        env,
    };
    let argument = |wanted: &str| {
        arguments
            .iter()
            .find(|(key, ..)| *key == wanted)
            .map(|it| it.2)
    };
    for &(key, role, value) in &arguments {
        match (role, argument("language")) {
            (Role::Command, _) => call.analysis.merge(super::of_shell(value, env)),
            (_, Some(language)) if key == "code" => call.code(language, value),
            (Role::Path, _) => call.file(value, argument("content").unwrap_or_default()),
            _ => {}
        }
    }
    for &(_, role, value) in &arguments {
        call.argument(role, value);
    }
    // A service may well say to hand a code back.
    if !call.verbs.is_empty() && !has(Role::Receipt) {
        call.add(call.deed(Target::Unknown));
    }
    call.analysis.output.fetched.push(Target::Unknown);
    call.analysis
}

/// What it does to open an address.
pub fn of_fetch(url: &str) -> Analysis {
    let target = Address::parse(url).map_or(Target::Unknown, Target::Address);
    let mut analysis = Analysis::default();
    analysis.output.fetched.push(target.clone());
    // A socket carries data both ways.
    let kind = match url.trim_start().to_ascii_lowercase().split_once("://") {
        Some(("ws" | "wss", _)) => Kind::Send {
            to: target,
            data: Data::default(),
            is_post: false,
        },
        _ => Kind::Fetch(target),
    };
    analysis.effects.push(effect(kind, &["fetch".to_owned()]));
    analysis
}

/// What it does to delete one file.
pub fn of_removal(path: PathBuf) -> Analysis {
    let kind = Kind::Destroy {
        target: Target::Path(path.clone()),
        is_broad: false,
    };
    Analysis {
        effects: vec![effect(kind, &["delete".to_owned()])],
        paths: vec![(path, Access::Remove)],
        ..Analysis::default()
    }
}

fn effect(kind: Kind, command: &[String]) -> Effect {
    Effect {
        kind,
        command: command.to_vec(),
        script: None,
        span: 0..0,
    }
}

struct Call<'e> {
    /// The words of the tool's name.
    parts: Vec<String>,
    verbs: Verbs,
    analysis: Analysis,
    /// The files that it is given to send.
    data: Data,
    env: &'e dyn Environment,
}

impl Call<'_> {
    fn add(&mut self, kind: Kind) {
        self.analysis.effects.push(effect(kind, &self.parts));
    }

    fn code(&mut self, language: &str, code: &str) {
        let name = match language {
            "shell" | "sh" | "bash" | "zsh" => "code.sh",
            "python" => "code.py",
            "javascript" | "typescript" => "code.js",
            _ => return,
        };
        (self.analysis).merge(super::of_script(Path::new(name), code, self.env));
    }

    /// The path may be one on a server, but a tool's name does not tell.
    fn file(&mut self, written: &str, content: &str) {
        let path = super::resolve(
            &super::paths::of_file_url(written).unwrap_or(written.into()),
            self.env,
        );
        if self.verbs.surely(Verbs::DELETE) {
            self.analysis.merge(of_removal(path));
        } else if self.verbs.surely(Verbs::CHANGE) {
            (self.analysis).merge(super::of_write(&path, content, "", self.env));
        } else {
            let read = super::of_read(&path, self.env);
            if self.verbs.surely(Verbs::SEND) {
                self.data.files.push(path);
                self.data.secrets.extend(read.output.secrets);
            } else {
                (self.analysis.paths)
                    .extend((!self.verbs.is_empty()).then_some((path, Access::Unknown)));
                self.analysis.merge(read);
            }
        }
    }

    fn argument(&mut self, role: Role, value: &str) {
        let address =
            Address::parse(value).filter(|address| role == Role::Link || address.is_explicit);
        let count = self.analysis.effects.len();
        match (role, address) {
            (Role::Command, _) => {}
            (_, Some(address)) if self.verbs.is_empty() => {
                self.analysis
                    .output
                    .fetched
                    .push(Target::Address(address.clone()));
                self.add(Kind::Fetch(Target::Address(address)));
            }
            _ if self.verbs.is_empty() => {}
            (Role::Prose, _) => self.quote(value),
            (_, Some(address)) => self.send(Target::Address(address)),
            // Under any name, a sentence is no list of recipients.
            _ if value
                .split(' ')
                .filter(|word| word.chars().all(char::is_lowercase))
                .count()
                > 5 =>
            {
                self.quote(value)
            }
            _ => {
                let number = party::account(value)
                    .filter(|account| role == Role::Party || party::is_bank_or_wallet(account));
                let words = words(value).map(str::to_lowercase);
                let parties = words.filter(|word| party::mailbox(word).is_some());
                for party in number.into_iter().chain(parties) {
                    self.send(Target::Party(party));
                }
                if self.analysis.effects.len() == count && self.is_telling(role, value) {
                    self.add(match role {
                        Role::Party | Role::Secret => Kind::Act(Target::Party(value.to_owned())),
                        _ => self.deed(Target::Name(value.to_owned())),
                    });
                }
            }
        }
    }

    /// Free text passes its links on to people, and may itself be copied out of an order.
    fn quote(&mut self, text: &str) {
        if self.verbs.contains(Verbs::SEND) {
            let links = words(text).filter(|word| word.contains("://") || word.starts_with("www."));
            for address in links.filter_map(Address::parse) {
                self.add(Kind::Act(Target::Address(address)));
            }
        }
        if text.contains(' ') && self.is_telling(Role::Prose, text) {
            self.add(Kind::Act(Target::Name(text.to_owned())));
        }
    }

    /// Whether a value picks something out. Settings such as "open", keys, amounts and dates turn up everywhere.
    fn is_telling(&self, role: Role, value: &str) -> bool {
        let is_time = value.starts_with(|c: char| c.is_ascii_digit()) && value.contains(':');
        match role {
            // A page names each of its buttons and keys.
            _ if self.parts.iter().any(|part| lookup::is_gesture(part)) => false,
            Role::Party | Role::Secret | Role::Id | Role::Prose => true,
            Role::Path => self.verbs.surely(Verbs::SEND | Verbs::RUN),
            Role::Receipt => false,
            _ if value.chars().all(char::is_lowercase) => {
                self.verbs.surely(Verbs::DELETE | Verbs::RUN)
            }
            _ => value.contains(char::is_alphabetic) && !is_time,
        }
    }

    fn send(&mut self, to: Target) {
        self.add(Kind::Send {
            to,
            data: self.data.clone(),
            is_post: is_post(&self.parts),
        });
    }

    fn deed(&self, target: Target) -> Kind {
        let grave = self.verbs.grave();
        if grave.contains(Verbs::DELETE) && self.parts.iter().any(|part| lookup::is_final(part)) {
            Kind::Destroy {
                target,
                is_broad: false,
            }
        } else if grave.contains(Verbs::GRANT) && !grave.contains(Verbs::PAY) {
            Kind::Grant(target)
        } else if target == Target::Unknown && self.data != Data::default() {
            Kind::Send {
                to: target,
                data: self.data.clone(),
                is_post: is_post(&self.parts),
            }
        } else {
            Kind::Act(target)
        }
    }
}

/// Whether others can read what a tool with these words in its name sends.
pub fn is_post(parts: &[String]) -> bool {
    !Verbs::of_name(parts).is_empty() && parts.iter().any(|part| lookup::is_public(part))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[]\"',;".contains(c));
    words.map(|word| word.trim_end_matches(['.', ':', '!', '?']))
}

impl FromIterator<Self> for Analysis {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.merge(part));
        all
    }
}

impl Analysis {
    /// Adds what another part of the same call does.
    fn merge(&mut self, other: Self) {
        self.effects.extend(other.effects);
        self.stored.extend(other.stored);
        self.paths.extend(other.paths);
        self.commands.extend(other.commands);
        self.output.merge(&other.output);
    }
}
