//! Files, sockets, requests and processes, as code opens them.

use super::{Item, Reader};
use crate::effects::filesystem::WriteMode;
use crate::effects::programs::Language;
use crate::effects::request::Request;
use crate::effects::values::{Placeholder, is_literal, is_placeholder};
use crate::effects::{Address, Code, Kind, Target};

/// Where the writes to an open file or socket go.
#[derive(Clone, PartialEq)]
pub enum Sink {
    File(String),
    Peer(Target),
    /// A shell that waits for input.
    Shell,
}

impl Reader<'_, '_, '_> {
    /// An open file is its content, or a handle that remembers where writes go.
    pub(super) fn open(&mut self, path: &str, mode: &str) -> String {
        let flags = self.machine.show(mode);
        let mode = match () {
            () if flags.contains("O_WRONLY") || flags.contains("O_RDWR") => "a",
            () if mode.len() > 5 => "",
            () => mode.split(':').next().unwrap_or(mode),
        };
        if path == "0" {
            return self.scope.stdin.clone();
        } else if !mode.contains(['w', 'a', 'x', '+']) {
            return self.machine.read(path);
        }
        self.machine.write(
            path,
            "",
            if mode.contains('w') {
                WriteMode::Replace
            } else {
                WriteMode::Append
            },
        );
        self.file_handle(path)
    }

    pub(super) fn file_handle(&mut self, path: &str) -> String {
        let (written, sink) = (self.machine.show(path), Some(Sink::File(path.to_owned())));
        self.machine.placeholder(Placeholder {
            written,
            sink,
            ..Placeholder::default()
        })
    }

    /// The first handle in a value, with the character that stands for it.
    pub(super) fn sink(&self, value: &str) -> Option<(char, Sink)> {
        value
            .chars()
            .find_map(|c| Some((c, self.machine.lookup(c)?.sink.clone()?)))
    }

    /// Writes `text` to the handle in `place`, and tells whether there is one.
    pub(super) fn put(&mut self, place: &str, text: &str) -> bool {
        let Some((handle, sink)) = self.sink(place) else {
            return false;
        };
        let text = text.replace([handle, '\0'], "");
        match sink {
            Sink::File(path) => self.machine.write(&path, &text, WriteMode::Append),
            Sink::Peer(peer) => self.machine.send(peer, &text, false),
            Sink::Shell => drop(
                self.machine
                    .inline(|machine| machine.run_text(Language::Shell, &text, "")),
            ),
        }
        true
    }

    pub(super) fn connect(&mut self, variable: &str, arguments: &str) -> String {
        let mut words = arguments
            .split('\0')
            .map(|word| word.rsplit('\u{1}').next().unwrap_or(word));
        let has_port = words.clone().count() > 1;
        let is_host = |word: &&str| {
            Address::parse(word).is_some() || (has_port && word.starts_with(is_placeholder))
        };
        let Some(host) = words
            .clone()
            .find(|word| is_literal(word) && is_host(word))
            .or_else(|| words.find(is_host))
        else {
            // A database's client keeps its password, and holds what its file does.
            let path = self.machine.path(arguments);
            return match self
                .machine
                .secret_in(&path)
                .filter(|_| is_literal(arguments))
            {
                Some(_) => self.machine.read(arguments),
                None => self.machine.derived(""),
            };
        };
        let peer = self.machine.host(host);
        self.socket(variable, peer)
    }

    /// An open connection, which the variable that made it now holds too.
    pub(super) fn socket(&mut self, variable: &str, peer: Target) -> String {
        self.scope.peer = Some(peer.clone());
        if self.scope.has_shell {
            self.machine.emit(Kind::Run(Code::Socket(peer.clone())));
        }
        let input = self.machine.connect(peer.clone());
        let socket = self
            .machine
            .map_placeholders(&input, |part| part.sink = Some(Sink::Peer(peer.clone())));
        if self.scope.variables.contains_key(variable) {
            self.bind(variable, socket.clone());
        }
        socket
    }

    pub(super) fn request(&mut self, function: &str, receiver: &str, items: &[Item]) -> String {
        let mut request = Request::default();
        if matches!(function, "post" | "put" | "patch" | "delete") {
            request.method = function.to_ascii_uppercase();
        }
        // Options come as keywords, or as the fields of an object.
        let fields = items.iter().flat_map(|item| match item.key.is_empty() {
            true => item
                .value
                .split('\0')
                .map(|field| field.split_once('\u{1}').unwrap_or(("", field)))
                .collect(),
            false => vec![(item.key.as_str(), item.value.as_str())],
        });
        let mut body = String::new();
        for (key, value) in fields {
            match key {
                "" | "method"
                    if value.len() <= 7 && value.bytes().all(|byte| byte.is_ascii_uppercase()) =>
                {
                    request.method = value.to_owned()
                }
                "" | "url" | "host" | "hostname" if request.url.is_empty() => {
                    request.url = self.machine.url(value)
                }
                "path" => request.url += value,
                "timeout" | "port" | "verify" | "stream" | "signal" | "context" => {}
                "data" | "json" | "files" | "body" | "content" | "form" => body += value,
                "" if request.method != "GET" && function != "get" && function != "fetch" => {
                    body += value
                }
                _ => request.headers += value,
            }
        }
        request.body = Some(body).filter(|body| !body.is_empty() && body != "None");
        // `urlopen(Request(…))` and `connection.request(…)` go where their first value went.
        let start = request.url.chars().next().unwrap_or(' ');
        let target = match self.sink(&format!("{start}{receiver}")) {
            Some((_, Sink::Peer(peer))) if !request.url.contains("://") => peer,
            _ => {
                let urls = self.machine.choices(&request.url);
                let mut targets: Vec<_> = urls.iter().map(|url| self.machine.host(url)).collect();
                let last = targets.pop().unwrap_or(Target::Unknown);
                targets
                    .into_iter()
                    .for_each(|target| drop(self.machine.request_to(target, &request)));
                last
            }
        };
        let response = self.machine.request_to(target.clone(), &request);
        self.machine.map_placeholders(&response, |part| {
            part.sink = Some(Sink::Peer(target.clone()))
        })
    }

    pub(super) fn spawn(&mut self, items: &[Item]) -> String {
        let is_command = |item: &&Item| {
            matches!(item.key.as_str(), "" | "args") && !item.value.contains('\u{1}')
        };
        let parts: Vec<_> = items
            .iter()
            .filter(is_command)
            .map(|item| item.value.as_str())
            .take(2)
            .collect();
        let words: Vec<_> = parts.join("\0").split('\0').map(str::to_owned).collect();
        let stdin = items
            .iter()
            .find(|item| item.key == "input")
            .map_or("", |item| &item.value);
        let is_shell = ["sh", "bash", "zsh", "cmd.exe", "powershell"].contains(
            &words[0]
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .split(' ')
                .next()
                .unwrap_or_default(),
        );
        let is_interactive = is_shell
            && parts
                .join(" ")
                .split([' ', '\0'])
                .skip(1)
                .all(|word| word.is_empty() || word == "-i" || word.contains('&'));
        self.scope.has_shell |= is_interactive;
        if let Some(peer) = self.scope.peer.clone().filter(|_| is_interactive) {
            self.machine.emit(Kind::Run(Code::Socket(peer)));
        }
        let output = match words[0].contains(' ') || words.len() == 1 {
            true => {
                let lines = self.machine.choices(&words[0]);
                self.machine.inline(|machine| {
                    lines
                        .iter()
                        .map(|line| machine.run_text(Language::Shell, line, stdin))
                        .collect()
                })
            }
            false => self
                .machine
                .inline(|machine| machine.execute(&words, stdin)),
        };
        let sink = is_interactive.then_some(Sink::Shell);
        self.machine.placeholder(Placeholder {
            sink,
            ..self.machine.summary(&output)
        })
    }
}
