//! A coarse reading of Python, JavaScript and their kin.
//!
//! It knows strings, names, brackets, assignments and calls, and no control flow or scopes. The
//! value of an expression is its parts put together. A listed function has its effect, and any
//! other passes on the data that it is given. The text is read more than once, so that values
//! reach the parameters of functions that stand above their callers.

mod calls;
mod tokens;

use std::collections::BTreeMap;
use std::ops::Range;

pub use calls::{Function, Sink};
use tokens::{Token, tokens};

use super::machine::{MAX_TEXT_BYTES, Machine, STEP, is_literal};

const PASSES: usize = 3;
/// A longer value keeps its data and loses its text.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// One of the comma-separated items between brackets.
#[derive(Clone, Default)]
struct Item {
    key: String,
    value: String,
}

#[derive(Default)]
struct Scope {
    variables: BTreeMap<String, String>,
    /// What each imported or assigned name stands for, as `r` for `requests`.
    aliases: BTreeMap<String, String>,
    parameters: BTreeMap<String, Vec<String>>,
    /// What callers pass for each parameter of a function.
    passed: BTreeMap<(String, String), String>,
    returned: BTreeMap<String, String>,
    function: String,
    /// The peer of the socket that the code opened last.
    peer: Option<super::Target>,
    /// The code has started a shell that waits for input.
    has_shell: bool,
    stdin: String,
    output: String,
}

struct Reader<'r, 'e, 't> {
    machine: &'r mut Machine<'e>,
    scope: &'r mut Scope,
    tokens: &'r [(Token<'t>, Range<usize>)],
    at: usize,
    depth: usize,
    /// The tokens' offsets are those of the whole text.
    has_spans: bool,
}

impl Machine<'_> {
    /// Reads code, and gives what it prints.
    pub fn code(&mut self, text: &str, stdin: &str) -> String {
        if text.len() > MAX_TEXT_BYTES || !self.spend(STEP + 4 * text.len()) {
            self.cut_short();
            return String::new();
        }
        let tokens = tokens(text);
        let mut scope = Scope {
            stdin: stdin.to_owned(),
            ..Scope::default()
        };
        let before = (
            self.analysis.effects.len(),
            self.analysis.paths.len(),
            self.analysis.commands.len(),
        );
        for _ in 0..PASSES {
            self.analysis.effects.truncate(before.0);
            self.analysis.paths.truncate(before.1);
            self.analysis.commands.truncate(before.2);
            scope.output.clear();
            let mut reader = Reader {
                machine: self,
                scope: &mut scope,
                tokens: &tokens,
                at: 0,
                depth: 0,
                has_spans: true,
            };
            while reader.at < tokens.len() {
                reader.items('{');
            }
            if scope.parameters.is_empty() {
                break;
            }
        }
        // Where the reading lost track of the input, it still may have been printed.
        let mut data = self.data(&scope.output);
        data.merge(&super::Data {
            fetched: self.data(stdin).fetched,
            is_computed: true,
            ..Default::default()
        });
        self.unknown("…", data)
    }
}

impl<'t> Reader<'_, '_, 't> {
    fn peek(&self, ahead: usize) -> Option<&Token<'t>> {
        self.tokens.get(self.at + ahead).map(|(token, _)| token)
    }

    fn take(&mut self, token: &Token) -> bool {
        let is_next = self.peek(0) == Some(token);
        self.at += usize::from(is_next);
        is_next
    }

    /// Reads on to the bracket that closes `open`. In braces, a line or a `;` also ends an item.
    fn items(&mut self, open: char) -> Vec<Item> {
        let mut items = Vec::new();
        self.depth += 1;
        if self.depth > super::machine::MAX_DEPTH {
            self.machine.cut_short();
            self.at = self.tokens.len();
        }
        while let Some(token) = self.peek(0) {
            match token {
                Token::Close => break,
                Token::Sign("," | ";") | Token::Newline(_) => self.at += 1,
                _ => items.push(self.item(open)),
            }
        }
        self.at += 1;
        self.depth -= 1;
        items
    }

    fn item(&mut self, open: char) -> Item {
        while matches!(
            self.peek(0),
            Some(Token::Name(
                "const" | "let" | "var" | "my" | "export" | "async"
            ))
        ) {
            self.at += 1;
        }
        if let Some(item) = self.definition().or_else(|| self.import()) {
            return item;
        }
        let start = self.at;
        let is_return = self.take(&Token::Name("return"));
        let first = self.expression(open);
        let names = || {
            let tokens = self.tokens[start..self.at.min(self.tokens.len())].iter();
            tokens.filter_map(|(token, _)| {
                if let Token::Name(name) = token {
                    Some(*name)
                } else {
                    None
                }
            })
        };
        let key = match self.tokens.get(start) {
            Some((Token::Text(text), _)) => text.clone(),
            _ => names().next().unwrap_or_default().to_owned(),
        };
        let is_pattern = matches!(self.tokens.get(start), Some((Token::Open(_), _)));
        let is_whole = self.at == start + 1;
        let (last, all): (_, Vec<_>) = (
            names().next_back().unwrap_or_default(),
            names().take(16).collect(),
        );
        let sign = match self.peek(0) {
            Some(Token::Sign(sign @ ("=" | "+=" | ":" | ":="))) => *sign,
            _ => {
                if is_return {
                    let returned = self
                        .scope
                        .returned
                        .entry(self.scope.function.clone())
                        .or_default();
                    *returned = if is_literal(returned) {
                        first.clone()
                    } else {
                        self.machine.derived(&format!("{returned}{first}"))
                    };
                }
                return Item {
                    key: if is_whole && open == '{' {
                        key
                    } else {
                        String::new()
                    },
                    value: first,
                };
            }
        };
        self.at += 1;
        if sign == ":" && self.depth == 1 && !is_whole {
            return Item::default();
        }
        let origin = self.callee();
        let mut value = self.expression(open);
        if sign == ":" && self.take(&Token::Sign("=")) {
            // `name: Type = value`
            value = self.expression(open);
        } else if sign == ":" || (sign == "=" && open == '(' && is_whole) {
            return Item {
                value: self.field(&key, &value),
                key,
            };
        }
        match (is_pattern, key.as_str()) {
            (true, _) => {
                let pattern = &self.tokens[start..self.at.min(self.tokens.len())];
                all.into_iter()
                    .for_each(|name| self.unpack(name, name, &origin, &value));
                for window in pattern.windows(3).take(64) {
                    if let [
                        (Token::Name(field), _),
                        (Token::Sign(":"), _),
                        (Token::Name(name), _),
                    ] = window
                    {
                        self.unpack(field, name, &origin, &value);
                    }
                }
            }
            (_, "self" | "this") if all.len() == 2 => self.bind(last, value),
            _ if is_whole && sign != "+=" => {
                self.alias(&key, origin);
                self.bind(&key, value);
            }
            _ => {
                // The target may be `headers["Authorization"]`.
                let index = self.tokens[start..self.at.min(self.tokens.len())]
                    .iter()
                    .take(8)
                    .find_map(|(token, _)| {
                        if let Token::Text(text) = token {
                            Some(text.clone())
                        } else {
                            None
                        }
                    });
                let value = self.field(&index.unwrap_or(last.to_owned()), &value);
                self.add_to(
                    if matches!(key.as_str(), "self" | "this") {
                        all.get(1).unwrap_or(&last)
                    } else {
                        &key
                    },
                    &value,
                );
            }
        }
        Item::default()
    }

    /// The value of a field, which may be a credential or a whole set of headers.
    fn field(&mut self, key: &str, value: &str) -> String {
        let value = self.machine.field(key, value);
        self.bounded(value)
    }

    fn bounded(&mut self, value: String) -> String {
        match self.machine.spend(value.len()) && value.len() <= MAX_VALUE_BYTES {
            true => value,
            false => self.machine.derived(&value),
        }
    }

    fn bind(&mut self, name: &str, value: String) {
        self.scope.variables.insert(name.to_owned(), value);
    }

    fn add_to(&mut self, name: &str, value: &str) {
        let old = self.scope.variables.remove(name).unwrap_or_default();
        let value = match old.len() > MAX_VALUE_BYTES / 16 {
            true => self.machine.derived(&(old + value)),
            false => self.bounded(old + value),
        };
        self.bind(name, value);
    }

    fn alias(&mut self, name: &str, origin: String) {
        match origin.is_empty() {
            true => self.scope.aliases.remove(name),
            false => self.scope.aliases.insert(name.to_owned(), origin),
        };
    }

    /// Binds one name of `const { a, b } = value`.
    fn unpack(&mut self, field: &str, name: &str, origin: &str, value: &str) {
        let value = if origin == "process.env" {
            self.machine.variable(field)
        } else {
            value.to_owned()
        };
        self.alias(name, format!("{origin}.{field}"));
        self.bind(name, value);
    }

    /// The module or the dotted name with which the next expression starts.
    fn callee(&self) -> String {
        let tokens = self
            .tokens
            .iter()
            .skip(self.at)
            .take(12)
            .map(|(token, _)| token);
        let mut parts = Vec::new();
        let mut tokens = tokens.skip_while(|token| matches!(token, Token::Name("new" | "await")));
        while let Some(token) = tokens.next() {
            match token {
                Token::Name("require" | "import" | "__import__") => {
                    if let Some(Token::Text(module)) = tokens.nth(1) {
                        parts.push(module.trim_start_matches("node:"));
                    }
                    tokens.next();
                }
                Token::Name(name) => parts.push(
                    self.scope
                        .aliases
                        .get(*name)
                        .filter(|_| parts.is_empty())
                        .map_or(*name, String::as_str),
                ),
                _ => break,
            }
            if tokens.next() != Some(&Token::Sign(".")) {
                break;
            }
        }
        Some(parts.join("."))
            .filter(|name| name.len() < 128)
            .unwrap_or_default()
    }

    /// `def name(…)`, `function name(…)` or `name = (…) =>`.
    fn definition(&mut self) -> Option<Item> {
        let (name, skip) = match (self.peek(0)?, self.peek(1)?, self.peek(2)?) {
            (Token::Name("def" | "function"), Token::Name(name), Token::Open('(')) => (*name, 3),
            (Token::Name(name), Token::Sign("="), Token::Open('(')) => (*name, 3),
            (Token::Name(name), Token::Sign("="), Token::Name("async" | "function")) => (*name, 4),
            _ => return None,
        };
        let is_named = self.peek(1) != Some(&Token::Sign("="));
        let (mut names, mut depth, mut is_first, mut length) = (Vec::new(), 0, true, skip);
        for (token, _) in self.tokens.iter().skip(self.at + skip).take(256) {
            length += 1;
            match token {
                Token::Close if depth == 0 => break,
                Token::Close => depth -= 1,
                Token::Open(_) => depth += 1,
                Token::Sign(",") => is_first = depth == 0,
                Token::Name("self" | "cls") => is_first = false,
                Token::Name(name) if std::mem::take(&mut is_first) => {
                    names.push((*name).to_owned())
                }
                _ => {}
            }
        }
        if !is_named
            && !matches!(
                self.peek(length),
                Some(Token::Sign("=>") | Token::Open('{'))
            )
        {
            return None;
        }
        self.at += length;
        for parameter in &names {
            let passed = self
                .scope
                .passed
                .get(&(name.to_owned(), parameter.clone()))
                .cloned();
            let value =
                passed.unwrap_or_else(|| self.machine.unknown(parameter, Default::default()));
            self.scope.aliases.remove(parameter);
            self.bind(parameter, value);
        }
        self.scope.function = name.to_owned();
        self.scope.parameters.insert(name.to_owned(), names);
        Some(Item::default())
    }

    /// Python's and JavaScript's imports, which give names to modules and to their functions.
    fn import(&mut self) -> Option<Item> {
        if !matches!(
            (self.peek(0)?, self.peek(1)?),
            (
                Token::Name("import" | "from"),
                Token::Name(_) | Token::Open('{') | Token::Sign("*")
            )
        ) {
            return None;
        }
        let (mut names, mut module, mut depth) = (Vec::<(String, String)>::new(), None, 0);
        let mut previous = Token::Close;
        while let Some(token) = self.peek(0).cloned() {
            match (&previous, &token) {
                (_, Token::Newline(_) | Token::Sign(";")) if depth <= 0 => break,
                (_, Token::Open(_)) => depth += 1,
                (_, Token::Close) => depth -= 1,
                (_, Token::Text(name)) => {
                    module = Some(name.trim_start_matches("node:").to_owned())
                }
                (Token::Name(_), Token::Name("import")) => {
                    module = names.pop().map(|(name, _)| name)
                }
                (_, Token::Name("import" | "from" | "as")) => {}
                (Token::Name("as"), Token::Name(alias)) => match names.last_mut() {
                    Some(last) => last.1 = (*alias).to_owned(),
                    None => names.push((String::new(), (*alias).to_owned())),
                },
                (Token::Sign("."), Token::Name(part)) => names
                    .last_mut()
                    .into_iter()
                    .for_each(|last| *last = (format!("{}.{part}", last.0), String::new())),
                (_, Token::Name(name)) => names.push(((*name).to_owned(), (*name).to_owned())),
                _ => {}
            }
            previous = token;
            self.at += 1;
        }
        for (name, alias) in names {
            let origin = match &module {
                Some(module) if name.is_empty() || *module == name => module.clone(),
                Some(module) => format!("{module}.{name}"),
                None => name,
            };
            self.alias(&alias, origin);
        }
        Some(Item::default())
    }

    /// Reads on to the end of an item, or to the sign after its key.
    fn expression(&mut self, open: char) -> String {
        let mut value = String::new();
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
                Token::Name("as") => {
                    if let Some(&Token::Name(name)) = self.peek(1) {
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

    /// `for a, b in values` or `for (const a of values)`.
    fn each(&mut self, open: char) -> String {
        self.at += 1;
        let has_brackets = self.peek(0) == Some(&Token::Open('('));
        let head = self
            .tokens
            .iter()
            .skip(self.at)
            .take(12)
            .map(|(token, _)| token);
        let Some(length) = head
            .clone()
            .position(|token| matches!(token, Token::Name("in" | "of")))
            .filter(|_| self.depth < super::machine::MAX_DEPTH)
        else {
            return String::new();
        };
        let is_open = has_brackets && self.peek(length.saturating_sub(1)) != Some(&Token::Close)
            || self.peek(1) == Some(&Token::Name("const"));
        let names: Vec<_> = head
            .take(length)
            .filter_map(|token| {
                if let Token::Name(name) = token {
                    Some(*name)
                } else {
                    None
                }
            })
            .collect();
        self.at += length + 1;
        self.depth += 1;
        let values = self.expression(open);
        self.depth -= 1;
        self.at += usize::from(is_open && self.peek(0) == Some(&Token::Close));
        let value = self.one_of(&values);
        names
            .into_iter()
            .for_each(|name| self.bind(name, value.clone()));
        // In a comprehension, the values are part of the result.
        if open == '{' && (self.depth == 1 || is_open) {
            String::new()
        } else {
            self.machine.derived(&values)
        }
    }

    /// A value with all that follows it: fields, indices and calls.
    fn operand(&mut self) -> String {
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
                    if self.is_environment(&name) && self.peek(0) != Some(&Token::Open('(')) {
                        self.locate(start);
                        (value, name) = (self.machine.variable(field), String::new());
                    } else if name.len() < 128 {
                        name = format!("{name}.{field}");
                    }
                    is_called = false;
                }
                (Some(Token::Open(open)), _) if open != '{' || (name == "ENV" && !is_called) => {
                    self.at += 1;
                    self.callback(&name, &value);
                    if let (Some(Token::Sign(":" | "-")), Some(Token::Name(count)), '[') =
                        (self.peek(0), self.peek(1), open)
                        && calls::is_glimpse(count)
                        && (self.peek(0) == Some(&Token::Sign(":"))
                            || self.peek(2) == Some(&Token::Sign(":")))
                        && self.machine.data(&value).files.is_empty()
                    {
                        value = self.machine.derived("");
                    }
                    let items = self.items(open);
                    self.locate(start);
                    if open == '(' {
                        value = self.call(&mut name, variable, value, &items);
                    } else if let Some(found) = self.index(&name, &items) {
                        (value, name) = (found, String::new());
                    } else {
                        value = self.one_of(&value);
                    }
                    is_called = true;
                }
                // Perl, Ruby and AppleScript call without brackets.
                (Some(Token::Text(_) | Token::Template(_)), _)
                    if !is_called && calls::function(&name).is_some() =>
                {
                    let items = [Item {
                        key: String::new(),
                        value: self.operand(),
                    }];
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

    /// Gives the value before `.then(x => …)` or `.on("data", x => …)` to the callback's parameter.
    fn callback(&mut self, name: &str, receiver: &str) {
        let head: Vec<_> = self
            .tokens
            .iter()
            .skip(self.at)
            .take(10)
            .map(|(token, _)| token)
            .collect();
        if name.ends_with(".then") && head.first() == Some(&&Token::Name("eval")) {
            self.machine.run_foreign(receiver);
        }
        let arrow = head
            .iter()
            .position(|token| **token == Token::Sign("=>"))
            .filter(|_| name.contains('.'));
        let parameter = arrow.and_then(|at| {
            head[..at].iter().rev().find_map(|token| {
                if let Token::Name(name) = token {
                    Some(*name)
                } else {
                    None
                }
            })
        });
        if let Some(parameter) = parameter {
            let value = match calls::function(name) {
                Some(Function::Request) => self.machine.response(
                    head.iter()
                        .find_map(|token| {
                            if let Token::Text(url) = token {
                                super::Address::parse(url)
                            } else {
                                None
                            }
                        })
                        .map_or(super::Target::Unknown, super::Target::Address),
                ),
                _ if name.contains("stdin") => self.scope.stdin.clone(),
                _ => self.one_of(receiver),
            };
            self.bind(parameter, value);
        }
    }

    fn locate(&mut self, start: usize) {
        let end = self.tokens.get(self.at.min(self.tokens.len()) - 1);
        if let (Some((_, first)), Some((_, last)), true) =
            (self.tokens.get(start), end, self.has_spans)
        {
            self.machine
                .set_span(&(first.start..last.end.max(first.end)));
        }
    }

    /// A list keeps its items apart with NUL, and an object also keeps its keys.
    fn collection(&mut self, open: char, items: &[Item]) -> String {
        let parts = items.iter().filter(|item| !item.value.is_empty());
        let parts = parts.map(|item| match open == '{' && !item.key.is_empty() {
            true => format!("{}\u{1}{}", item.key, item.value),
            false => item.value.clone(),
        });
        self.bounded(parts.collect::<Vec<_>>().join("\0"))
    }

    fn template(&mut self, text: &str) -> String {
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
            value += &match reader.depth < super::machine::MAX_DEPTH {
                true => reader.expression('('),
                false => String::new(),
            };
            rest = after;
        }
        super::shell::unescape(&(value + rest))
    }
}
