//! The value of an expression.

use super::function::{Function, function};
use super::tokens::tokens;
use super::{Item, Reader, Token};
use crate::effects::machine::MAX_DEPTH;
use crate::effects::shell::unescape;
use crate::effects::values::is_literal;
use crate::effects::{Data, Secret};

impl<'t> Reader<'_, '_, 't> {
    /// Reads on to the end of an item, or to the sign after its key.
    pub(super) fn expression(&mut self, open: char) -> String {
        let (mut value, start) = (String::new(), self.at);
        // After `or` comes a fallback, and after `if` a condition. Neither is part of the text.
        let mut is_ignored = false;
        let (mut is_choice, mut is_condition) = (false, false);
        while let Some(token) = self.peek(0).cloned() {
            match token {
                Token::Sign(":") if is_choice => is_choice = false,
                Token::Close | Token::Sign("," | ";" | "=" | "+=" | ":" | ":=") => break,
                Token::Newline(_) if open == '{' && self.peek(1) != Some(&Token::Sign(".")) => {
                    break;
                }
                Token::Sign("=>") => {
                    // What follows is a body, whose statements are no part of the value.
                    self.at += 1;
                    if self.take(&Token::Open('{')) {
                        self.items('{');
                    }
                    return String::new();
                }
                Token::Sign("==" | "===" | "!=" | "!==" | "!" | "?")
                | Token::Name("not" | "in" | "is")
                    if is_condition => {}
                Token::Sign("?") => (value, is_ignored, is_choice) = (String::new(), false, true),
                Token::Sign("==" | "===" | "!=" | "!==" | "!")
                | Token::Name("not" | "in" | "is") => (value, is_ignored) = (String::new(), true),
                Token::Sign("||" | "??") | Token::Name("or") => is_ignored = !value.is_empty(),
                Token::Name("if") => (is_ignored, is_condition) = (true, !value.is_empty()),
                Token::Name("else") => is_ignored = false,
                Token::Name("lambda") => is_choice = true,
                Token::Sign("/") => value.push('/'),
                Token::Sign("^") => value = self.machine.decoded(&value, None),
                Token::Name("as") => {
                    if let Some(&Token::Name(name)) = self.peek(1) {
                        let after = std::mem::replace(&mut self.at, start);
                        while matches!(self.peek(0), Some(Token::Name("with" | "async"))) {
                            self.at += 1;
                        }
                        self.alias(name, self.callee());
                        self.at = after;
                        self.bind(name, value.clone());
                        self.at += 1;
                    }
                }
                Token::Name("for") => {
                    value += &self.each(open);
                    continue;
                }
                Token::Name("await" | "new" | "with" | "return" | "and")
                | Token::Sign(_)
                | Token::Newline(_) => {}
                _ => {
                    let part = self.operand();
                    value += if is_ignored { "" } else { &part };
                    continue;
                }
            }
            self.at += 1;
        }
        self.bounded(value)
    }

    /// A value with all that follows it: fields, indices and calls.
    pub(super) fn operand(&mut self) -> String {
        let start = self.at;
        let Some(token) = self.peek(0).cloned() else {
            return String::new();
        };
        self.at += 1;
        let (mut name, mut variable) = (String::new(), "");
        let mut value = match token {
            Token::Text(text) => text,
            Token::Template(text) => self.template(text),
            Token::Open(open) => {
                let items = self.items(open);
                self.collection(open, &items)
            }
            Token::Name(first) => {
                variable = first;
                if let ("self" | "this", Some(Token::Sign(".")), Some(&Token::Name(field))) =
                    (first, self.peek(0), self.peek(1))
                {
                    (variable, self.at) = (field, self.at + 2);
                }
                name = self
                    .scope
                    .aliases
                    .get(variable)
                    .map_or(variable, String::as_str)
                    .to_owned();
                match self.scope.variables.get(variable).cloned() {
                    Some(value) => self.bounded(value),
                    None if first.starts_with(|c: char| c.is_ascii_digit()) => first.to_owned(),
                    None => String::new(),
                }
            }
            _ => String::new(),
        };
        let mut is_called = false;
        loop {
            let is_on_next_line = matches!(self.peek(0), Some(Token::Newline(_)))
                && self.peek(1) == Some(&Token::Sign("."));
            self.at += usize::from(is_on_next_line);
            match (self.peek(0).cloned(), self.peek(1).cloned()) {
                (Some(Token::Sign("." | "->")), Some(Token::Name(field))) => {
                    self.at += 2;
                    let is_variable = function(&name) == Some(Function::Environment)
                        && self.peek(0) != Some(&Token::Open('('));
                    if is_variable && name != "ENV" {
                        self.locate(start);
                        (value, name) = (self.machine.variable(field), String::new());
                    } else if name.len() < 128 && !(is_variable && field.starts_with("to_")) {
                        name = format!("{name}.{field}");
                    }
                    is_called = false;
                }
                (Some(Token::Open('(')), _) => {
                    self.at += 1;
                    value = self.arguments(start, &mut name, variable, value);
                    is_called = true;
                }
                (Some(Token::Open(open)), _) if open == '[' || (name == "ENV" && !is_called) => {
                    self.at += 1;
                    let sliced = self.slice(&value);
                    let items = self.items(open);
                    self.locate(start);
                    is_called = true;
                    if let Some(found) = self.index(&name, &items) {
                        (value, name) = (found, String::new());
                    } else if name == "process" {
                        name.extend(items.first().map(|item| format!(".{}", item.value)));
                        is_called = false;
                    } else {
                        value = sliced.unwrap_or_else(|| self.one_of(&value));
                    }
                }
                // Perl, Ruby and AppleScript call without brackets.
                (Some(next @ (Token::Text(_) | Token::Template(_) | Token::Name(_))), _)
                    if !is_called
                        && self.depth < MAX_DEPTH
                        && function(&name).is_some()
                        && (next.name().is_none() || name == "eval") =>
                {
                    self.depth += 1;
                    let items = [Item {
                        key: String::new(),
                        value: self.operand(),
                    }];
                    self.depth -= 1;
                    self.locate(start);
                    return self.call(&mut name, variable, value, &items);
                }
                _ => break,
            }
        }
        if !is_called
            && !name.is_empty()
            && value.is_empty()
            && !matches!(self.peek(0), Some(Token::Sign("=")))
        {
            self.locate(start);
            return self.constant(&name);
        }
        value
    }

    /// What `[:4]` or `[::-1]` makes of a value.
    fn slice(&mut self, value: &str) -> Option<String> {
        match Vec::from_iter(self.ahead().take(4))[..] {
            [Token::Sign(":"), Token::Name(count), ..]
            | [Token::Sign("-"), Token::Name(count), Token::Sign(":"), _]
                if is_glimpse(count) && self.machine.data(value).files.is_empty() =>
            {
                Some(self.machine.derived(""))
            }
            // The tokeniser reads `::` as a dot.
            [Token::Sign("."), Token::Sign("-"), Token::Name("1"), _]
                if is_literal(value) && !value.contains('\0') =>
            {
                Some(
                    self.machine
                        .decoded("", Some(value.chars().rev().collect())),
                )
            }
            _ => None,
        }
    }

    /// Reads the arguments of a call and makes it. A callback is then given its result.
    fn arguments(
        &mut self,
        start: usize,
        name: &mut String,
        variable: &str,
        receiver: String,
    ) -> String {
        if name.ends_with(".then") && self.peek(0) == Some(&Token::Name("eval")) {
            self.machine.run_foreign(&receiver);
        }
        let items = self.items_until('(', |reader| reader.callback().is_some());
        let Some((length, parameters)) = self.callback() else {
            self.at += 1;
            self.locate(start);
            return self.call(name, variable, receiver, &items);
        };
        self.locate(start);
        let is_known =
            function(name).is_some() || self.scope.parameters.contains_key(name.as_str());
        let result = match () {
            () if is_known => self.call(name, variable, receiver, &items),
            () if name.contains("stdin") => self.scope.stdin.clone(),
            () => receiver,
        };
        let given = self.one_of(&result);
        for parameter in parameters {
            self.scope.aliases.remove(parameter);
            self.bind(parameter, given.clone());
        }
        self.scope.needs_rereading = true;
        self.at += length;
        let body: String = self.items('(').into_iter().map(|item| item.value).collect();
        match name.rsplit('.').next() {
            Some("map" | "flatMap" | "then" | "reduce") if !body.is_empty() => body,
            _ => result,
        }
    }

    /// If a function starts here, as `(a, b) =>` or `function (a)` does, the length of its head and its parameters.
    fn callback(&self) -> Option<(usize, Vec<&'t str>)> {
        let is_keyword = |token: &&Token| matches!(token, Token::Name("async" | "function"));
        let keywords = self.ahead().take(2).take_while(is_keyword).count();
        let head = self.ahead().skip(keywords).take(24);
        let length = match self.peek(keywords)? {
            Token::Name(_) => 1,
            Token::Open('(') => {
                let mut depth = 0;
                1 + head.clone().position(|token| {
                    depth += i32::from(matches!(token, Token::Open(_)))
                        - i32::from(*token == Token::Close);
                    depth == 0
                })?
            }
            _ => return None,
        };
        let parameters = head.take(length).filter_map(Token::name).collect();
        match self.peek(keywords + length)? {
            Token::Sign("=>") => Some((keywords + length + 1, parameters)),
            Token::Open('{') if keywords > 0 => Some((keywords + length, parameters)),
            _ => None,
        }
    }

    /// A list keeps its items apart with NUL, and an object also keeps its keys.
    pub(super) fn collection(&mut self, open: char, items: &[Item]) -> String {
        let parts = items.iter().filter(|item| !item.value.is_empty());
        let parts = parts.map(|item| match open == '{' && !item.key.is_empty() {
            true => format!("{}\u{1}{}", item.key, item.value),
            false => item.value.clone(),
        });
        self.bounded(parts.collect::<Vec<_>>().join("\0"))
    }

    pub(super) fn template(&mut self, text: &str) -> String {
        let (mut value, mut rest) = (String::new(), text);
        while let Some((before, inner, after)) = rest.split_once('{').and_then(|(before, rest)| {
            rest.split_once('}')
                .map(|(inner, after)| (before, inner, after))
        }) {
            value += before.strip_suffix('$').unwrap_or(before);
            let tokens = tokens(inner);
            let mut reader = Reader {
                machine: self.machine,
                scope: self.scope,
                tokens: &tokens,
                at: 0,
                depth: self.depth + 8,
                has_spans: false,
            };
            value += &match reader.depth < MAX_DEPTH {
                true => reader.expression('('),
                false => String::new(),
            };
            rest = after;
        }
        unescape(&(value + rest))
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
            Some(Function::Decode) => self.machine.decoded("", None),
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
            Function::Environment if self.peek(0) == Some(&Token::Sign("=")) => Some(String::new()),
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

    pub(super) fn environment_variable(&mut self, name: &str, fallback: &str) -> String {
        let names = self.machine.choices(name);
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
}

/// Whether so few characters of a key give nothing away.
pub fn is_glimpse(count: &str) -> bool {
    count.parse::<u8>().is_ok_and(|count| count <= 12)
}
