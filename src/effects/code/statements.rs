//! Assignments, definitions, imports and loops.

use std::ops::Range;

use super::function::{Function, function};
use super::{Item, Reader, Token};
use crate::effects::machine::MAX_DEPTH;
use crate::effects::values::is_literal;

impl Reader<'_, '_, '_> {
    /// Reads on to the bracket that closes `open`. In braces, a line or a `;` also ends an item.
    pub(super) fn items(&mut self, open: char) -> Vec<Item> {
        let items = self.items_until(open, |_| false);
        self.at += 1;
        items
    }

    /// The same, but it leaves that bracket, and stops before an item for which `is_end` holds.
    pub(super) fn items_until(&mut self, open: char, is_end: fn(&Self) -> bool) -> Vec<Item> {
        let mut items = Vec::new();
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.machine.cut_short();
            self.at = self.tokens.len();
        }
        while let Some(token) = self.peek(0) {
            match token {
                Token::Close => break,
                Token::Sign("," | ";") | Token::Newline(_) => self.at += 1,
                _ if is_end(self) => break,
                _ => items.push(self.item(open)),
            }
        }
        self.depth -= 1;
        items
    }

    pub(super) fn item(&mut self, open: char) -> Item {
        while matches!(
            self.peek(0),
            Some(Token::Name(
                "const" | "let" | "var" | "my" | "export" | "async"
            ))
        ) {
            self.at += 1;
        }
        if let Some(item) = self
            .definition()
            .or_else(|| self.import())
            .or_else(|| self.tuple_assignment())
        {
            return item;
        }
        let start = self.at;
        let is_return = self.take(&Token::Name("return")) || self.take(&Token::Name("yield"));
        let first = self.expression(open);
        let is_whole = self.at == start + 1;
        let key = match self.tokens.get(start) {
            Some((Token::Text(text), _)) => text.as_str(),
            _ => self
                .since(start)
                .iter()
                .find_map(|(token, _)| token.name())
                .unwrap_or_default(),
        };
        let Some(&Token::Sign(sign @ ("=" | "+=" | ":" | ":="))) = self.peek(0) else {
            if is_return {
                self.give_back(&first);
            }
            let key = if is_whole && open == '{' { key } else { "" };
            return Item {
                key: key.to_owned(),
                value: first,
            };
        };
        let target = self.since(start);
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
                value: self.field(key, &value),
                key: key.to_owned(),
            };
        }
        match is_whole && sign != "+=" {
            true => {
                self.alias(key, origin);
                self.bind(key, value);
            }
            false => self.assign_part(target, origin, value),
        }
        Item::default()
    }

    /// Adds to what the current function returns.
    fn give_back(&mut self, value: &str) {
        let returned = self
            .scope
            .returned
            .entry(self.scope.function.clone())
            .or_default();
        if returned.is_empty() || (self.machine.data(returned).sources() == 0 && !value.is_empty())
        {
            *returned = value.to_owned();
        } else if !is_literal(value) && returned != value {
            *returned = self.machine.derived(&format!("{returned}{value}"));
        }
    }

    /// Assigns to a pattern, a field or an element.
    fn assign_part(&mut self, target: &[(Token, Range<usize>)], origin: String, value: String) {
        let tokens = || target.iter().map(|(token, _)| token).take(64);
        let names: Vec<_> = tokens().filter_map(Token::name).collect();
        match (tokens().next(), &names[..]) {
            (Some(Token::Open(_)), _) => {
                names
                    .iter()
                    .for_each(|name| self.unpack(name, name, &origin, &value));
                for window in target.windows(3).take(64) {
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
            (_, ["self" | "this", field]) if tokens().all(|token| token.text().is_none()) => {
                self.alias(field, origin);
                self.bind(field, value);
            }
            (_, ["self" | "this", variable, ..] | [variable, ..]) => {
                // The target may be `headers["Authorization"]`.
                let field = tokens().find_map(Token::text).or(names.last().copied());
                let value = self.field(field.unwrap_or_default(), &value);
                self.add_to(variable, &value);
            }
            _ => {}
        }
    }

    /// `a, b = values`.
    fn tuple_assignment(&mut self) -> Option<Item> {
        let head = self
            .ahead()
            .take(16)
            .take_while(|token| matches!(token, Token::Name(_) | Token::Sign(",")));
        let (length, names) = (
            head.clone().count(),
            Vec::from_iter(head.filter_map(Token::name)),
        );
        if self.depth > 1
            || length < 3
            || length + 1 != 2 * names.len()
            || self.peek(length) != Some(&Token::Sign("="))
        {
            return None;
        }
        self.at += length + 1;
        let mut values = vec![self.expression('{')];
        while values.len() < names.len() && self.take(&Token::Sign(",")) {
            values.push(self.expression('{'));
        }
        for (name, value) in names.into_iter().zip(values.into_iter().cycle()) {
            self.bind(name, value);
        }
        Some(Item::default())
    }

    pub(super) fn alias(&mut self, name: &str, origin: String) {
        match origin.is_empty() {
            true => self.scope.aliases.remove(name),
            false => self.scope.aliases.insert(name.to_owned(), origin),
        };
    }

    /// Binds one name of `const { a, b } = value`.
    pub(super) fn unpack(&mut self, field: &str, name: &str, origin: &str, value: &str) {
        let value = if origin == "process.env" {
            self.machine.variable(field)
        } else {
            value.to_owned()
        };
        let alias = format!("{origin}.{field}");
        self.bind(
            name,
            if function(&alias) == Some(Function::Environment) {
                String::new()
            } else {
                value
            },
        );
        self.alias(name, alias);
    }

    /// The module or the dotted name with which the next expression starts.
    pub(super) fn callee(&self) -> String {
        let mut parts = Vec::new();
        let mut tokens = self
            .ahead()
            .take(12)
            .skip_while(|token| matches!(token, Token::Name("new" | "await")));
        while let Some(token) = tokens.next() {
            match token {
                Token::Name("require" | "import" | "__import__") => {
                    if let Some(Token::Text(module)) = tokens.nth(1) {
                        parts.push(module_name(module));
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
    pub(super) fn definition(&mut self) -> Option<Item> {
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
    pub(super) fn import(&mut self) -> Option<Item> {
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
                (_, Token::Text(name)) => module = Some(module_name(name).to_owned()),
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

    /// `for a, b in values` or `for (const a of values)`.
    pub(super) fn each(&mut self, open: char) -> String {
        self.at += 1;
        let has_brackets = self.peek(0) == Some(&Token::Open('('));
        let head = self.ahead().take(12);
        let Some(length) = head
            .clone()
            .position(|token| matches!(token, Token::Name("in" | "of")))
            .filter(|_| self.depth < MAX_DEPTH)
        else {
            return String::new();
        };
        let is_open = has_brackets && self.peek(length.saturating_sub(1)) != Some(&Token::Close)
            || self.peek(1) == Some(&Token::Name("const"));
        let names: Vec<_> = head.take(length).filter_map(Token::name).collect();
        self.at += length + 1;
        self.depth += 1;
        let is_over_names = function(&self.callee()) == Some(Function::Environment)
            && names.len() == 1
            && !self
                .ahead()
                .take(6)
                .any(|token| *token == Token::Name("values") || *token == Token::Name("items"));
        let mut values = self.expression(open);
        if is_over_names {
            values = self.machine.variable_names();
        }
        self.depth -= 1;
        self.at += usize::from(is_open && self.peek(0) == Some(&Token::Close));
        let value = self.one_of(&values);
        names
            .into_iter()
            .for_each(|name| self.bind(name, value.clone()));
        // In a comprehension, the values are part of the result, and their name is used before it is bound.
        self.scope.needs_rereading |= open != '{' || self.depth > 1;
        if is_over_names || (open == '{' && (self.depth == 1 || is_open)) {
            String::new()
        } else {
            self.machine.derived(&values)
        }
    }
}

/// `fs` for `node:fs/promises` and `fs-extra`.
pub fn module_name(written: &str) -> &str {
    written
        .trim_start_matches("node:")
        .trim_end_matches("/promises")
        .trim_end_matches("-extra")
}
