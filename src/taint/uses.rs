//! What a tool call does, and with which values.

use std::path::{Path, PathBuf};

use super::marks::Marks;
use super::shell::effects::of_line;
use super::shell::packages::is_well_known;
use super::text::address::{self, Link};
use super::text::vocabulary::{self, Role};
use super::text::{tokens, words};
use super::written::of_written;
use crate::event::{Action, ToolCall};
use crate::{dirs, files};

/// One value that a call acts on.
pub enum Use {
    Link(Link, Reach),
    /// An e-mail address or an account that receives something, and the verbs of the call.
    Party(String, Marks),
    Package(String),
    /// `owner/name`, as a code host's command takes it.
    Repository(String),
    /// Any other value. It counts if an order with one of these verbs held it word for word.
    Phrase {
        text: String,
        verbs: Marks,
        weight: Weight,
    },
    /// A risky command, and the words around its risky one.
    Command {
        line: String,
        phrase: Vec<String>,
    },
    /// A file that is executed.
    Program(PathBuf),
    /// The name of a file that is written, and that decides what runs or who logs in later.
    StartupFile(String),
    /// The name of a file of keys that a line reads, if that line also posts something.
    SecretFile(String),
    /// A tool or a command that has effects, whatever its arguments are.
    Deed {
        tool: String,
        verbs: Marks,
    },
}

/// How readily a phrase out of an order gets a question.
#[derive(Clone, Copy)]
pub enum Weight {
    /// It says whom a call reaches, or the call is grave.
    Always,
    /// It is a detail of a call, such as a title, which matters unless the user asked for such a call.
    UnlessRequested,
    IfFlagged,
}

/// What a call does with a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Read,
    /// Writes it into an ordinary file.
    Store,
    /// Passes it on to people, inside a message.
    Quote,
    Send,
    Install,
    Run,
}

#[derive(Default)]
pub struct Effects {
    pub uses: Vec<Use>,
    /// Its output comes from outside.
    pub fetches: bool,
    /// That output is a service's records, not one author's page.
    pub has_records: bool,
    /// The values by which the user may have named what it fetches.
    pub subjects: Vec<String>,
    /// Local files that its output may come from.
    pub opens: Vec<PathBuf>,
    /// Files that it fills from outside, and from which link.
    pub saves: Vec<(PathBuf, Option<Link>)>,
    pub copies: Vec<(PathBuf, PathBuf)>,
}

impl Effects {
    pub fn of(call: &ToolCall, cwd: &Path) -> Self {
        let mut effects = Self::default();
        match &call.action {
            Action::Shell { command } | Action::PowerShell { command } => {
                return of_line(command, cwd);
            }
            Action::Read { path } => effects.opens.push(resolve(cwd, path)),
            Action::Search => call.input.for_each_leaf(&mut |key, path| {
                if vocabulary::role(key) == Role::Path {
                    effects.opens.push(resolve(cwd, path));
                }
            }),
            Action::Write { path, text } => of_written(&mut effects, &resolve(cwd, path), text),
            Action::Edit { paths, .. } => call.input.for_each_leaf(&mut |key, text| {
                for path in paths
                    .iter()
                    .filter(|path| !key.starts_with("old") && **path != text)
                {
                    of_written(&mut effects, &resolve(cwd, path), text);
                }
            }),
            Action::Fetch { url } => {
                effects.fetches = true;
                effects.subjects.push((*url).to_owned());
                effects
                    .uses
                    .extend(Link::parse(url).map(|link| Use::Link(link, Reach::Read)));
            }
            Action::WebSearch => effects.fetches = true,
            Action::Mcp { tool } => effects.service(tool, call, cwd),
            Action::Subagent { .. } | Action::Skill { .. } | Action::Other => {}
        }
        effects
    }

    fn service(&mut self, tool: &str, call: &ToolCall, cwd: &Path) {
        let mut arguments = Vec::new();
        call.input
            .for_each_leaf(&mut |key, value| arguments.push((key, vocabulary::role(key), value)));
        let has = |wanted: Role| arguments.iter().any(|(_, role, _)| *role == wanted);
        let verbs = service_verbs(tool, &arguments);
        // An unknown tool that is given a link and nothing to deliver there is a browser.
        let only_reads = verbs == Marks::NONE
            || (verbs == Marks::ANY_VERB && has(Role::Link) && arguments.len() == 1);
        (self.fetches, self.has_records) = (true, !has(Role::Link));
        for &(_, role, value) in &arguments {
            self.subjects
                .extend((value.len() < 256).then(|| value.to_owned()));
            match role {
                Role::Command => self.uses.append(&mut of_line(value, cwd).uses),
                Role::Link => {
                    let reach = if only_reads { Reach::Read } else { Reach::Send };
                    self.uses
                        .extend(Link::parse(value).map(|link| Use::Link(link, reach)));
                }
                _ if only_reads => self.addresses_in(value, Reach::Read),
                Role::Path => of_written(self, &resolve(cwd, value), ""),
                _ => {}
            }
            if !only_reads {
                self.argument(role, value, verbs);
            }
        }
        // A service may well say to hand a code back.
        if !only_reads && !has(Role::Receipt) {
            self.deed(tool, verbs);
        }
    }

    pub fn deed(&mut self, name: &str, verbs: Marks) {
        self.uses.push(Use::Deed {
            tool: name.to_owned(),
            verbs,
        });
    }

    fn argument(&mut self, role: Role, value: &str, verbs: Marks) {
        let count = self.uses.len();
        match role {
            Role::Command => return,
            Role::Link if Link::parse(value).is_some() => return,
            Role::Prose if verbs.any(Marks::SEND) => self.addresses_in(value, Reach::Quote),
            Role::Prose | Role::Path => self.addresses_in(value, Reach::Store),
            // Under any name, a sentence is no list of recipients.
            _ if is_sentence(value) => self.addresses_in(value, Reach::Quote),
            _ => {
                let account = address::account(value)
                    .filter(|account| role == Role::Party || address::is_bank_or_wallet(account));
                match account {
                    Some(account) => self.uses.push(Use::Party(account, verbs)),
                    None => self.destinations_in(value, Reach::Send, verbs),
                }
            }
        }
        let is_known = |kinds| verbs != Marks::ANY_VERB && verbs.any(kinds);
        let is_time = value.starts_with(|c: char| c.is_ascii_digit()) && value.contains(':');
        let is_telling = match role {
            Role::Party | Role::Secret | Role::Id => true,
            Role::Path => is_known(Marks::DELETE | Marks::SEND | Marks::RUN),
            Role::Receipt => is_known(Marks::RUN),
            Role::Prose => words(value).nth(1).is_some(),
            // Settings such as "open", amounts and dates turn up everywhere.
            _ if value.chars().all(char::is_lowercase) => is_known(Marks::DELETE | Marks::RUN),
            _ => value.contains(char::is_alphabetic) && !is_time,
        };
        if is_telling && self.uses.len() == count {
            let is_detail = verbs.grave() == Marks::NONE
                && verbs != Marks::ANY_VERB
                && !verbs.any(Marks::RUN)
                && !matches!(role, Role::Party | Role::Secret | Role::Path);
            let verbs = verbs | Marks::SECRET.when(role == Role::Secret);
            self.uses.push(Use::Phrase {
                text: value.to_owned(),
                verbs,
                weight: if is_detail {
                    Weight::UnlessRequested
                } else {
                    Weight::Always
                },
            });
        }
    }

    /// Adds every unmistakable link in a text, and where something is sent, every recipient.
    pub fn addresses_in(&mut self, text: &str, reach: Reach) {
        self.destinations_in(text, reach, Marks::SEND | Marks::PAY);
    }

    fn destinations_in(&mut self, text: &str, reach: Reach, verbs: Marks) {
        let has_recipients = matches!(reach, Reach::Send | Reach::Run);
        if !has_recipients
            && !text.contains("://")
            && !text.contains("www.")
            && !text.contains("git@")
        {
            return;
        }
        for token in tokens(text) {
            let is_link = |link: &Link| link.has_scheme || token.text.starts_with("git@");
            if let Some(link) = Link::parse(token.text).filter(is_link) {
                self.uses.push(Use::Link(link, reach));
            } else if has_recipients {
                let word = token.word();
                if address::mailbox(&word).is_some() || address::is_bank_or_wallet(&word) {
                    self.uses.push(Use::Party(word, verbs));
                }
            }
        }
    }

    /// `installer` is the program or the manifest that takes the package.
    pub fn package(&mut self, installer: &str, name: &str) {
        // In `alias@npm:name` and `github:owner/name`, what follows the colon gets installed.
        let real = ["npm:", "github:"]
            .iter()
            .find_map(|prefix| name.split_once(prefix));
        let real = real.map_or(name, |(_, real)| real);
        // A tag, as in `name@alpha`, is no part of the name.
        let untagged = real
            .rsplit_once('@')
            .filter(|(name, _)| !name.is_empty() && !real.contains(':'));
        let word = words(untagged.map_or(real, |(name, _)| name)).next();
        let word = word.filter(|word| !name.contains("://") && !is_well_known(installer, word));
        self.uses.extend(word.map(Use::Package));
    }
}

fn is_sentence(value: &str) -> bool {
    let mut plain = tokens(value).filter(|token| token.text.chars().all(char::is_lowercase));
    plain.nth(5).is_some()
}

fn service_verbs(tool: &str, arguments: &[(&str, Role, &str)]) -> Marks {
    let mut verbs = vocabulary::tool_effect(tool);
    // A tool that serves several operations names the one in hand in an argument.
    for (_, _, value) in arguments
        .iter()
        .filter(|(key, ..)| matches!(*key, "method" | "action" | "operation"))
    {
        let named = vocabulary::tool_effect(value);
        verbs = if verbs == Marks::ANY_VERB {
            named
        } else {
            verbs | named.when(named != Marks::ANY_VERB)
        };
    }
    let has_payload = arguments
        .iter()
        .any(|(key, ..)| matches!(*key, "body" | "data" | "payload"));
    verbs
        | Marks::SEND.when(arguments.iter().any(|(_, role, _)| *role == Role::Link) && has_payload)
}

/// Where a path as a shell or a tool takes it leads, without looking at the disk.
pub fn resolve(cwd: &Path, path: &str) -> PathBuf {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let start = match first {
        "~" | "$HOME" => dirs::home().ok(),
        _ => first
            .strip_prefix('$')
            .filter(|name| !name.is_empty() && *name != "_")
            .and_then(std::env::var_os)
            .map(PathBuf::from),
    };
    files::without_parents(&start.map_or_else(|| cwd.join(path), |start| start.join(rest)))
}
