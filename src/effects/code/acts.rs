//! Functions that have an effect.

use super::Reader;
use super::calls::Call;
use super::function::Function;
use crate::effects::filesystem::WriteMode;
use crate::effects::programs::{Language, Reach};
use crate::effects::{Code, Kind, Place, Secret, Target};

impl Reader<'_, '_, '_> {
    /// Runs the file or the address that is imported, if it comes from outside.
    pub(super) fn load(&mut self, name: &str) {
        if name.contains("://") {
            let source = self.machine.host(name);
            self.machine.emit(Kind::Run(Code::Fetched(source)));
        } else if name.contains(['/', '.']) {
            self.machine.load(name);
        }
    }

    /// Has the effects of a function, and gives its value.
    pub(super) fn act(&mut self, function: Function, call: &Call) -> String {
        let (receiver, items, all) = (call.receiver, call.items, &call.all);
        let (first, second) = (call.first, call.second);
        match function {
            Function::Environment => return self.machine.secret(call.name, Secret::Environment),
            Function::Variable => return self.environment_variable(first, second),
            Function::Secret => {
                return self
                    .machine
                    .secret("…", Secret::Command(call.name.to_owned()));
            }
            Function::Open => return self.open(first, call.keyword("mode").unwrap_or(second)),
            Function::OpenToWrite => return self.open(first, "a"),
            Function::Temporary => return self.file_handle("/tmp/tmp.file"),
            Function::ReadFile if first.is_empty() && call.method == "dotenv_values" => {
                return self.machine.read(".env");
            }
            Function::ReadFile => return self.machine.read(first),
            Function::Request => {
                let response = self.request(call.method, receiver, items);
                if call.name.starts_with("XMLHttpRequest") {
                    self.bind(call.variable, response.clone());
                }
                return response;
            }
            Function::Connect => return self.connect(call.variable, all),
            Function::Accept => return self.socket("", Target::Unknown),
            Function::Spawn => return self.spawn(items),
            // Outside Python, `exec` starts a program.
            Function::Eval if first.starts_with("/bin/") || first.starts_with("sh ") => {
                return self.spawn(items);
            }
            Function::Eval => {
                let code = if call.method == "Function" {
                    items.last()
                } else {
                    items.first()
                };
                let code = code.map_or("", |item| &item.value);
                return self
                    .machine
                    .inline(|machine| machine.run_text(Language::Other, code, ""));
            }
            Function::Lookup => {
                return self
                    .machine
                    .execute(&["nslookup".to_owned(), first.to_owned()], "");
            }
            Function::Query => {
                // A test or a migration first clears away what it is about to make.
                let is_scratch = call.name.to_ascii_lowercase().contains("sqlite")
                    || all.to_ascii_lowercase().contains("if exists");
                self.machine.statements(
                    if is_scratch {
                        Reach::Scratch
                    } else {
                        Reach::Shared
                    },
                    &all.replace('\0', ";"),
                );
                return self.machine.derived(receiver);
            }
            Function::Load => self.load(first),
            Function::Mail => {
                let to = all
                    .split('\0')
                    .rfind(|word| word.contains('@') && !word.contains(' '));
                let to = to.map_or(Target::Unknown, |to| Target::Party(to.to_lowercase()));
                self.machine.send(to, all, false);
            }
            Function::Attach => {
                if let Some(peer) = self.scope.peer.clone() {
                    self.machine.emit(Kind::Run(Code::Socket(peer)));
                }
            }
            Function::Destroy => {
                let target = Target::Name(call.name.trim_start_matches('.').to_owned());
                self.machine.emit(Kind::Destroy {
                    target,
                    is_broad: false,
                });
            }
            Function::Schedule => {
                let target = Target::Name(call.name.to_owned());
                self.machine.emit(Kind::Persist {
                    target,
                    place: Place::Scheduler,
                });
            }
            _ => return self.move_data(function, call),
        }
        String::new()
    }

    /// The functions that write, copy, send or remove files.
    fn move_data(&mut self, function: Function, call: &Call) -> String {
        let (receiver, items, all) = (call.receiver, call.items, &call.all);
        let (first, second) = (call.first, call.second);
        match function {
            Function::WriteFile => self.machine.write(first, second, WriteMode::Replace),
            Function::AppendFile => self.machine.write(first, second, WriteMode::Append),
            Function::Put => {
                // `sendto` names its peer after the data.
                let place = match items {
                    [_, .., peer] if call.method == "sendto" => self.connect("", &peer.value),
                    _ => receiver.to_owned(),
                };
                if !self.put(&place, all) {
                    match call.name.contains("std") {
                        true => self.scope.output += all,
                        false => self.add_to(call.variable, all),
                    }
                }
            }
            Function::PutInto => {
                let place = items.iter().rfind(|item| self.sink(&item.value).is_some());
                let text = format!("{receiver}{all}");
                if !self.put(place.map_or("", |item| &item.value), &text)
                    && self.machine.show(all).contains("stdout")
                {
                    self.scope.output += &text;
                }
                return self.machine.derived(&text);
            }
            Function::Include | Function::SendFile => {
                let content = self.machine.read_tree(first, "");
                match self
                    .scope
                    .peer
                    .clone()
                    .filter(|_| function == Function::SendFile)
                {
                    Some(peer) => self.machine.send(peer, &content, false),
                    None if self.put(receiver, &content) => {}
                    None => self.add_to(call.variable, &content),
                }
                return content;
            }
            Function::Archive => {
                let (name, tree) = (
                    format!("{first}.{second}"),
                    items.get(2).map_or(".", |item| &item.value),
                );
                let content = self.machine.read_tree(tree, "");
                self.machine.write(&name, &content, WriteMode::Create);
                return name;
            }
            Function::Copy => {
                let content = self.machine.read_tree(first, "");
                self.machine.write(second, &content, WriteMode::Create);
            }
            Function::Download => {
                let response = self.request("get", "", &items[..items.len().min(1)]);
                self.machine.write(second, &response, WriteMode::Create);
                return second.to_owned();
            }
            Function::Remove | Function::RemoveTree => self.machine.remove(
                first,
                function == Function::RemoveTree || all.contains("recursive"),
            ),
            Function::Program => {
                let mode = match self.machine.show(second) {
                    flags if flags.contains("S_ISUID") => "u+s".to_owned(),
                    flags if flags.contains("S_IRWXO") || flags.contains("S_IWOTH") => {
                        "o+w".to_owned()
                    }
                    _ => second.trim_start_matches("0o").to_owned(),
                };
                let program = call.method.trim_end_matches("Sync").to_owned();
                self.machine.execute(&[program, mode, first.to_owned()], "");
            }
            _ => {}
        }
        String::new()
    }
}
