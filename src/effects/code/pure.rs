//! Functions that only work out a value.

use super::Reader;
use super::calls::Call;
use super::expressions::is_glimpse;
use super::function::Function;
use crate::effects::Secret;
use crate::effects::knowledge::DIRECTORIES;
use crate::effects::programs::decode;
use crate::effects::values::is_literal;

impl Reader<'_, '_, '_> {
    /// The value of a function that has no effect.
    pub(super) fn compute(&mut self, function: Function, call: &Call) -> Option<String> {
        let &Call {
            receiver,
            items,
            first,
            second,
            ref all,
            ..
        } = call;
        Some(match function {
            Function::Arguments | Function::Input => self.constant(call.name),
            Function::Directory => DIRECTORIES
                .value(call.method)?
                .replace('~', &self.machine.env.home().to_string_lossy()),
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
            Function::Format => items.iter().fold(receiver.to_owned(), |text, item| {
                match text.find('{').zip(text.find('}')) {
                    Some((open, close)) if open < close && text.len() < 4096 => {
                        [&text[..open], &item.value, &text[close + 1..]].concat()
                    }
                    _ => text + &item.value,
                }
            }),
            Function::Convert => self.machine.derived(&format!("{receiver}{all}")),
            Function::Wrap => all.replace(['\0', '\u{1}'], " "),
            Function::JoinPath => [receiver, all]
                .join("\0")
                .trim_matches('\0')
                .replace('\0', "/"),
            Function::Keys
                if call.name.contains("environ")
                    || self
                        .machine
                        .data(first)
                        .secrets
                        .contains(&Secret::Environment) =>
            {
                self.machine.variable_names()
            }
            Function::Keys | Function::Digest => self.machine.derived(""),
            Function::List => {
                let pattern = if second.is_empty() && !call.method.contains("glob") {
                    "*"
                } else {
                    second
                };
                let glob = [first, pattern].join("/").trim_end_matches('/').to_owned();
                self.machine.list_files(&glob);
                // These give names alone, which the code then joins to the directory.
                if matches!(call.method, "listdir" | "readdirSync") {
                    "*".into()
                } else {
                    glob
                }
            }
            Function::Print => {
                if !self.put(call.keyword("file").unwrap_or_default(), first) {
                    self.scope.output += all;
                }
                String::new()
            }
            Function::Decode => self.decode(call),
            _ => return None,
        })
    }

    fn decode(&mut self, call: &Call) -> String {
        let codes: Option<String> = call
            .all
            .split('\0')
            .map(|code| code.parse::<u8>().ok().map(char::from))
            .collect();
        match (call.method, codes) {
            // A quotation mark or two hides nothing.
            (_, Some(text)) if text.len() < 4 => text,
            (_, Some(text)) => self.machine.decoded("", Some(text)),
            ("from" | "bytes", _) if !matches!(call.second, "base64" | "hex" | "base64url") => {
                call.first.to_owned()
            }
            _ => {
                let plain = decode(&self.machine.reveal(call.first));
                self.machine.decoded(&call.all, plain)
            }
        }
    }
}
