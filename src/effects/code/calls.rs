//! What the functions of Python, JavaScript and their kin do.

use super::{Item, Reader};
use crate::effects::filesystem::WriteMode;
use crate::effects::machine::{Placeholder, is_literal, is_placeholder};
use crate::effects::programs::{Language, decode};
use crate::effects::request::Request;
use crate::effects::{Code, Data, Kind, Secret, Target, knowledge};

/// Each table under `calls` in `patterns/effects/` names one of these in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// The object that holds all variables.
    Environment,
    Variable,
    Arguments,
    Input,
    Home,
    WorkingDirectory,
    /// Gives its receiver, or else its argument, unchanged.
    Same,
    /// Gives an object that holds its arguments.
    Wrap,
    Format,
    Replace,
    Slice,
    JoinPath,
    /// Gives a count, a flag or names, which hold no secret.
    Digest,
    List,
    Print,
    Import,
    Open,
    ReadFile,
    WriteFile,
    AppendFile,
    /// A method of an open file or socket.
    Put,
    Copy,
    Remove,
    RemoveTree,
    /// Has the effect of the program with the same name.
    Program,
    Request,
    Download,
    Connect,
    Lookup,
    Mail,
    /// Hands a socket to a process.
    Attach,
    Spawn,
    Eval,
    Decode,
    Query,
}

/// Looks up a dotted name whole, by its last two parts, and as a method of anything.
pub fn function(name: &str) -> Option<Function> {
    let dots = || name.rmatch_indices('.').map(|(at, _)| at);
    let endings = [Some(0), dots().nth(1).map(|at| at + 1), dots().next()];
    endings
        .into_iter()
        .flatten()
        .find_map(|start| knowledge::function(&name[start..]))
}

/// Whether so few characters of a key give nothing away.
pub fn is_glimpse(count: &str) -> bool {
    count.parse::<u8>().is_ok_and(|count| count <= 12)
}

impl Reader<'_, '_, '_> {
    pub(super) fn is_environment(&self, name: &str) -> bool {
        function(name) == Some(Function::Environment)
    }

    /// The value of a name that is not called.
    pub(super) fn constant(&mut self, name: &str) -> String {
        match function(name) {
            Some(Function::Environment) => self.machine.secret(name, Secret::Environment),
            Some(Function::Input) => self.scope.stdin.clone(),
            Some(Function::Arguments) => self
                .machine
                .variables
                .arguments
                .get(1..)
                .unwrap_or_default()
                .join("\0"),
            _ if name == "sys.executable" => "python".into(),
            _ if name == "process.execPath" => "node".into(),
            _ if matches!(name, "True" | "true" | "False" | "false" | "None" | "null") => {
                name.to_owned()
            }
            _ => self.machine.unknown(name, Data::default()),
        }
    }

    /// `os.environ["NAME"]` and `sys.argv[1]`.
    pub(super) fn index(&mut self, name: &str, items: &[Item]) -> Option<String> {
        let key = &items.first()?.value;
        match function(name)? {
            Function::Environment if self.peek(0) == Some(&super::Token::Sign("=")) => {
                Some(String::new())
            }
            Function::Environment => Some(self.environment_variable(key, "")),
            Function::Arguments => {
                let index = key
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(name.starts_with("process").into())?;
                Some(self.machine.variable(&index.to_string()))
            }
            _ => None,
        }
    }

    fn environment_variable(&mut self, name: &str, fallback: &str) -> String {
        let names = self.choices(name);
        let values: String = names
            .iter()
            .map(|name| self.machine.variable(name))
            .collect();
        match self.machine.data(&values) == Data::default()
            && !is_literal(&values)
            && !fallback.is_empty()
        {
            true => fallback.to_owned(),
            false => values,
        }
    }

    /// One item of a list, which remembers the texts that it may be.
    pub(super) fn one_of(&mut self, list: &str) -> String {
        if !list.contains('\0') {
            return list.to_owned();
        }
        let items = list
            .split('\0')
            .map(|item| item.rsplit('\u{1}').next().unwrap_or(item));
        let choices = items
            .filter(|item| item.len() < 256)
            .take(32)
            .map(str::to_owned)
            .collect();
        self.machine.placeholder(Placeholder {
            choices,
            ..self.machine.summary(list)
        })
    }

    /// The texts that a value may be.
    fn choices(&mut self, value: &str) -> Vec<String> {
        let found = value.chars().find_map(|c| {
            Some((
                c,
                self.machine
                    .lookup(c)
                    .filter(|part| !part.choices.is_empty())?,
            ))
        });
        match found {
            Some((c, part)) => part
                .choices
                .iter()
                .map(|choice| value.replacen(c, choice, 1))
                .collect(),
            None => vec![value.to_owned()],
        }
    }

    fn read(&mut self, path: &str) -> String {
        self.choices(path)
            .iter()
            .map(|path| self.machine.read(path))
            .collect()
    }

    fn write(&mut self, path: &str, text: &str, mode: WriteMode) {
        self.choices(path)
            .iter()
            .for_each(|path| self.machine.write(path, text, mode));
    }

    /// Calls `name`, whose receiver is the value of `variable` or of the expression before it.
    pub(super) fn call(
        &mut self,
        name: &mut String,
        variable: &str,
        receiver: String,
        items: &[Item],
    ) -> String {
        let method = name.rsplit('.').next().unwrap_or_default().to_owned();
        let all = items
            .iter()
            .map(|item| item.value.as_str())
            .collect::<Vec<_>>()
            .join("\0");
        if let Some(parameters) = self
            .scope
            .parameters
            .get(&method)
            .filter(|_| function(name).is_none() || !name.contains('.'))
            .cloned()
        {
            for (index, item) in items.iter().enumerate() {
                let parameter = Some(&item.key)
                    .filter(|key| !key.is_empty())
                    .or(parameters.get(index));
                let key = (method.clone(), parameter.cloned().unwrap_or_default());
                // A literal stays exact. Data from several callers adds up.
                let earlier = self
                    .scope
                    .passed
                    .remove(&key)
                    .filter(|earlier| self.machine.data(earlier).sources() > 0);
                let value = match earlier {
                    Some(earlier)
                        if self.machine.data(&earlier) != self.machine.data(&item.value) =>
                    {
                        self.machine.derived(&(earlier + &item.value))
                    }
                    _ => item.value.clone(),
                };
                self.scope.passed.insert(key, value);
            }
            let returned = self.scope.returned.get(&method).cloned();
            return returned.unwrap_or_else(|| self.machine.derived(""));
        }
        let is_http_method = matches!(
            method.as_str(),
            "get" | "post" | "put" | "patch" | "delete" | "request"
        ) && items.iter().take(2).any(|item| {
            self.machine.reveal(&item.value).starts_with("http") && item.value.contains("://")
        });
        let Some(function) = function(name).or(is_http_method.then_some(Function::Request)) else {
            // It may keep what it is given, as `list.append` does.
            let mut result = self.machine.derived(&format!("{receiver}{all}"));
            if method.starts_with(char::is_uppercase)
                || method.to_ascii_lowercase().ends_with("client")
            {
                // A client uses its key, and does not hand it back.
                result = self.machine.map_placeholders(&result, |part| {
                    part.data
                        .secrets
                        .retain(|secret| !matches!(secret, Secret::Variable(_)))
                });
            }
            if matches!(
                method.as_str(),
                "append"
                    | "push"
                    | "add"
                    | "extend"
                    | "update"
                    | "set"
                    | "attach"
                    | "add_header"
                    | "setHeader"
            ) {
                let key = items
                    .first()
                    .filter(|_| items.len() > 1)
                    .map_or("", |item| &item.value);
                let added = self.field(key, &all);
                self.add_to(variable, &format!("\0{added}"));
            }
            return result;
        };
        if !matches!(
            function,
            Function::Same
                | Function::Replace
                | Function::Slice
                | Function::Format
                | Function::Wrap
                | Function::JoinPath
                | Function::Digest
                | Function::Print
        ) {
            self.machine
                .set_command(&[name.clone(), all.replace(['\0', '\u{1}'], " ")]);
        }
        let is_path_method = matches!(knowledge::function(&format!(".{method}")), Some(own) if own == function)
            && !receiver.is_empty()
            && (name.starts_with('.') || !name.starts_with("fs"));
        let positional = items
            .iter()
            .filter(|item| item.key.is_empty())
            .map(|item| item.value.as_str());
        let mut arguments = is_path_method
            .then_some(receiver.as_str())
            .into_iter()
            .chain(positional);
        let (first, second) = (
            arguments.next().unwrap_or_default(),
            arguments.next().unwrap_or_default(),
        );
        match function {
            Function::Environment => self.machine.secret(name, Secret::Environment),
            Function::Variable => self.environment_variable(first, second),
            Function::Arguments | Function::Input => self.constant(name),
            Function::Home => self.machine.env.home().to_string_lossy().into_owned(),
            Function::WorkingDirectory => self.machine.cwd.to_string_lossy().into_owned(),
            Function::Same if self.machine.data(second).sources() == 0 => first.to_owned(),
            Function::Same => format!("{first}{second}"),
            Function::Replace if !second.is_empty() && is_literal(second) => {
                first.replacen(second, items.get(1).map_or("", |item| &item.value), 1)
            }
            Function::Replace => format!("{first}{all}"),
            Function::Slice
                if second == "0" && items.get(1).is_some_and(|end| is_glimpse(&end.value)) =>
            {
                self.machine.derived("")
            }
            Function::Slice => first.to_owned(),
            Function::Format => items.iter().fold(receiver, |text, item| {
                match text.find('{').zip(text.find('}')) {
                    Some((open, close)) if open < close && text.len() < 4096 => {
                        [&text[..open], &item.value, &text[close + 1..]].concat()
                    }
                    _ => text + &item.value,
                }
            }),
            Function::Wrap => all.replace(['\0', '\u{1}'], " "),
            Function::JoinPath => [receiver.as_str(), &all]
                .join("\0")
                .trim_matches('\0')
                .replace('\0', "/"),
            Function::Digest => self.machine.derived(""),
            Function::List => [
                first,
                if second.is_empty() && method != "glob" {
                    "*"
                } else {
                    second
                },
            ]
            .join("/")
            .trim_end_matches('/')
            .to_owned(),
            Function::Print => {
                self.scope.output += &all;
                String::new()
            }
            Function::Import => {
                *name = first.trim_start_matches("node:").to_owned();
                String::new()
            }
            Function::Open => self.open(
                first,
                items
                    .iter()
                    .find(|item| item.key == "mode")
                    .map_or(second, |item| &item.value),
            ),
            Function::ReadFile => self.read(first),
            Function::WriteFile | Function::AppendFile => {
                self.write(
                    first,
                    second,
                    if function == Function::WriteFile {
                        WriteMode::Replace
                    } else {
                        WriteMode::Append
                    },
                );
                String::new()
            }
            Function::Put => self.put(name, &format!("{receiver}{all}")),
            Function::Copy => {
                let content = self.read(first);
                self.write(second, &content, WriteMode::Create);
                String::new()
            }
            Function::Remove | Function::RemoveTree => {
                let is_recursive = function == Function::RemoveTree || all.contains("recursive");
                self.choices(first)
                    .iter()
                    .for_each(|path| self.machine.remove(path, is_recursive));
                String::new()
            }
            Function::Program => {
                let mode = second.trim_start_matches("0o").to_owned();
                self.machine.execute(
                    &[
                        method.trim_end_matches("Sync").to_owned(),
                        mode,
                        first.to_owned(),
                    ],
                    "",
                )
            }
            Function::Request => self.request(&method, &receiver, items),
            Function::Download => {
                let response = self.request("get", "", &items[..items.len().min(1)]);
                self.write(second, &response, WriteMode::Create);
                second.to_owned()
            }
            Function::Connect => self.connect(variable, &all),
            Function::Lookup => self
                .machine
                .execute(&["nslookup".to_owned(), first.to_owned()], ""),
            Function::Mail => {
                let to = all
                    .split('\0')
                    .rfind(|word| word.contains('@') && !word.contains(' '));
                self.machine.send(
                    to.map_or(Target::Unknown, |to| Target::Party(to.to_lowercase())),
                    &all,
                    false,
                );
                String::new()
            }
            Function::Attach => {
                self.scope
                    .peer
                    .clone()
                    .into_iter()
                    .for_each(|peer| self.machine.emit(Kind::Run(Code::Socket(peer))));
                String::new()
            }
            Function::Spawn => self.spawn(items),
            // Outside Python, `exec` starts a program.
            Function::Eval if first.starts_with("/bin/") || first.starts_with("sh ") => {
                self.spawn(items)
            }
            Function::Eval => self.machine.inline(|machine| {
                machine.run_text(
                    Language::Other,
                    items.first().map_or("", |item| &item.value),
                    "",
                )
            }),
            Function::Decode
                if method == "from" && !matches!(second, "base64" | "hex" | "base64url") =>
            {
                first.to_owned()
            }
            Function::Decode
                if matches!(method.as_str(), "chr" | "fromCharCode") && is_literal(&all) =>
            {
                let text: String = all
                    .split('\0')
                    .filter_map(|code| code.parse::<u8>().ok())
                    .map(char::from)
                    .collect();
                // A quotation mark or two hides nothing.
                if text.len() < 4 {
                    text
                } else {
                    self.machine.decoded("", Some(text))
                }
            }
            Function::Decode => {
                let plain = decode(&self.machine.reveal(first));
                self.machine.decoded(&all, plain)
            }
            Function::Query => {
                self.machine.statements(&all.replace('\0', ";"));
                self.machine.derived(&receiver)
            }
        }
    }

    /// An open file is its content, or a handle that remembers where writes go.
    fn open(&mut self, path: &str, mode: &str) -> String {
        if path == "0" {
            return self.scope.stdin.clone();
        } else if mode.len() > 4 || !mode.contains(['w', 'a', 'x']) {
            return self.read(path);
        }
        self.write(
            path,
            "",
            if mode.contains('a') {
                WriteMode::Append
            } else {
                WriteMode::Replace
            },
        );
        self.handle(Sink::File(path.to_owned()))
    }

    fn handle(&mut self, sink: Sink) -> String {
        self.machine.placeholder(Placeholder {
            written: "…".into(),
            sink: Some(sink),
            ..Placeholder::default()
        })
    }

    /// Writes to the handle that is among the receiver and the arguments.
    fn put(&mut self, name: &str, text: &str) -> String {
        let sink = text
            .chars()
            .find_map(|c| Some((c, self.machine.lookup(c)?.sink.clone()?)));
        match sink {
            Some((handle, Sink::File(path))) => {
                self.write(&path, &text.replace([handle, '\0'], ""), WriteMode::Append)
            }
            Some((handle, Sink::Peer(peer))) => {
                self.machine.send(peer, &text.replace(handle, ""), false)
            }
            None if name.contains("std") || name.ends_with("dump") => self.scope.output += text,
            None => {}
        }
        self.machine.derived(text)
    }

    fn connect(&mut self, variable: &str, arguments: &str) -> String {
        let mut words = arguments
            .split('\0')
            .map(|word| word.rsplit('\u{1}').next().unwrap_or(word));
        let has_port = words.clone().count() > 1;
        let is_host = |word: &&str| {
            crate::effects::Address::parse(word).is_some()
                || (has_port && word.starts_with(is_placeholder))
        };
        let Some(host) = words
            .clone()
            .find(|word| is_literal(word) && is_host(word))
            .or_else(|| words.find(is_host))
        else {
            return self.machine.derived(arguments);
        };
        let peer = self.machine.host(host);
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

    fn request(&mut self, function: &str, receiver: &str, items: &[Item]) -> String {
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
        let earlier = self
            .machine
            .placeholders(&format!(
                "{}{receiver}",
                request.url.chars().next().unwrap_or(' ')
            ))
            .find_map(|part| part.sink.clone());
        let target = match earlier {
            Some(Sink::Peer(peer)) => peer,
            _ => {
                let urls = self.choices(&request.url);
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

    fn spawn(&mut self, items: &[Item]) -> String {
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
                let lines = self.choices(&words[0]);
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
        self.machine.derived(&output)
    }
}

/// Where the writes to an open file or socket go.
#[derive(Clone, PartialEq)]
pub enum Sink {
    File(String),
    Peer(Target),
}
