//! What a call does, by the function that its name finds.

use super::function::{Function, function};
use super::statements::module_name;
use super::{Item, Reader};
use crate::effects::knowledge::{self, KEEPING_METHODS, SERVICE_LIBRARIES};
use crate::effects::values::is_literal;

pub struct Call<'c> {
    pub name: &'c str,
    /// The last part of the name.
    pub method: &'c str,
    /// The variable with which the expression starts.
    pub variable: &'c str,
    pub receiver: &'c str,
    pub items: &'c [Item],
    /// All arguments, with NUL between them.
    pub all: String,
    /// The first two values that it works on. For a method of a path or a string, the first is its receiver.
    pub first: &'c str,
    pub second: &'c str,
}

impl Call<'_> {
    pub fn keyword(&self, key: &str) -> Option<&str> {
        let item = self.items.iter().find(|item| item.key == key);
        item.map(|item| item.value.as_str())
    }
}

impl Reader<'_, '_, '_> {
    /// Calls `name`, whose receiver is the value of `variable` or of the expression before it.
    pub(super) fn call(
        &mut self,
        name: &mut String,
        variable: &str,
        receiver: String,
        items: &[Item],
    ) -> String {
        let (owner, method) = name.rsplit_once('.').unwrap_or(("", name));
        let is_local =
            function(name).is_none() || owner.is_empty() || self.scope.modules.contains(owner);
        if is_local && self.scope.parameters.contains_key(method) {
            return self.call_own(method, items);
        }
        let is_url = |item: &Item| {
            let text = self.machine.reveal(&item.value);
            text.starts_with("http://") || text.starts_with("https://")
        };
        let is_request = matches!(
            method,
            "get"
                | "post"
                | "put"
                | "patch"
                | "delete"
                | "request"
                | "open"
                | "file_get_contents"
                | "post_form"
        ) && items
            .iter()
            .take(if method == "get" { 1 } else { 2 })
            .any(is_url);
        let function = is_request
            .then_some(Function::Request)
            .or_else(|| function(name));
        let is_method = function.is_some()
            && knowledge::function(&format!(".{method}")) == function
            && !receiver.is_empty()
            && !name.starts_with("fs");
        let positional = items.iter().filter(|item| item.key.is_empty());
        let mut values = is_method
            .then_some(receiver.as_str())
            .into_iter()
            .chain(positional.map(|item| item.value.as_str()));
        let call = Call {
            name,
            method,
            variable,
            receiver: &receiver,
            items,
            all: Vec::from_iter(items.iter().map(|item| item.value.as_str())).join("\0"),
            first: values.next().unwrap_or_default(),
            second: values.next().unwrap_or_default(),
        };
        let renamed = match function {
            None => return self.call_unknown(&call),
            Some(Function::Import) => {
                self.load(call.first);
                module_name(call.first).to_owned()
            }
            Some(Function::Field) => {
                let owner = self.machine.show(call.first);
                format!("{owner}.{}", items.get(1).map_or("", |item| &item.value))
            }
            Some(function) => {
                return self.compute(function, &call).unwrap_or_else(|| {
                    let words = [name.clone(), call.all.replace(['\0', '\u{1}'], " ")];
                    self.machine.set_command(&words);
                    self.act(function, &call)
                });
            }
        };
        *name = renamed;
        String::new()
    }

    /// Passes values to a function that the text defines. The next reading of its body sees them.
    fn call_own(&mut self, name: &str, items: &[Item]) -> String {
        let parameters = self.scope.parameters.get(name).cloned().unwrap_or_default();
        for (index, item) in items.iter().enumerate() {
            let parameter = Some(&item.key)
                .filter(|key| !key.is_empty())
                .or(parameters.get(index));
            let key = (name.to_owned(), parameter.cloned().unwrap_or_default());
            // What an earlier reading could not work out yet is dropped. The rest adds up.
            let is_telling = |text: &String| {
                self.machine.data(text).sources() > 0
                    || self
                        .machine
                        .choices(text)
                        .iter()
                        .any(|text| is_literal(text))
            };
            let value = match self.scope.passed.remove(&key).filter(is_telling) {
                Some(earlier)
                    if earlier != item.value
                        && !(item.value.contains('\0') && is_literal(&earlier)) =>
                {
                    self.machine.either("…", &[earlier, item.value.clone()])
                }
                _ => item.value.clone(),
            };
            self.scope.passed.insert(key, value);
        }
        let returned = self.scope.returned.get(name).cloned();
        returned.unwrap_or_else(|| self.machine.derived(""))
    }

    fn call_unknown(&mut self, call: &Call) -> String {
        if let Some(target) = call.keyword("target") {
            let value = call.keyword("args").unwrap_or_default().split('\0');
            let items = Vec::from_iter(value.map(|value| Item {
                key: String::new(),
                value: value.to_owned(),
            }));
            return self.call_own(&self.machine.show(target), &items);
        }
        if SERVICE_LIBRARIES.matches(&call.name.to_ascii_lowercase())
            && call.method.starts_with(char::is_lowercase)
        {
            self.call_service(call);
        }
        if KEEPING_METHODS.matches(call.method) && call.name.contains('.') {
            let key = call.items.first().filter(|_| call.items.len() > 1);
            let added = self.field(key.map_or("", |item| &item.value), &call.all);
            self.add_to(call.variable, &format!("\0{added}"));
            return self.machine.derived(&format!("{}{added}", call.receiver));
        }
        // Most likely it is a client, which uses its key and does not hand it back.
        let arguments = self.machine.without_keys(&call.all);
        self.machine
            .derived(&format!("{}{arguments}", call.receiver))
    }

    /// A method of a service's library reads as a subcommand of its client would.
    fn call_service(&mut self, call: &Call) {
        let mut words = vec!["service-library".to_owned(), call.method.to_owned()];
        for item in call.items {
            let fields = item
                .value
                .split('\0')
                .map(|field| field.split_once('\u{1}').unwrap_or((&item.key, field)));
            for (key, value) in fields {
                words.extend((!key.is_empty()).then(|| format!("--{key}")));
                words.push(value.to_owned());
            }
        }
        self.machine.inline(|machine| machine.execute(&words, ""));
    }
}
