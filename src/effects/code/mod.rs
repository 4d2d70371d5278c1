//! A coarse reading of Python, JavaScript and their kin.
//!
//! It knows strings, names, brackets, assignments and calls, and no control flow or scopes. The
//! value of an expression is its parts put together. A listed function has its effect, and any
//! other passes on the data that it is given. The text is read more than once, so that values
//! reach the parameters of functions that stand above their callers.

mod acts;
mod calls;
mod expressions;
mod function;
mod io;
mod modules;
mod pure;
mod statements;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub use function::Function;
pub use io::Sink;
use tokens::{Token, tokens};

use super::machine::{MAX_TEXT_BYTES, Machine, STEP};

const PASSES: usize = 3;
/// A longer value keeps its data and loses its text.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// One of the comma-separated items between brackets.
#[derive(Clone, Default)]
pub struct Item {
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
    /// The local modules that are read along with the text.
    modules: BTreeSet<String>,
    /// A callback or a comprehension may use what is only assigned after it.
    needs_rereading: bool,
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
        let modules = self.local_modules(&tokens);
        let mut scope = Scope {
            stdin: stdin.to_owned(),
            modules: modules.iter().map(|module| module.name.clone()).collect(),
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
            for module in &modules {
                let outer = (
                    self.script.replace(module.path.clone()),
                    self.span.clone(),
                    std::mem::take(&mut self.is_inline),
                );
                self.read_tokens(&tokens::tokens(&module.text), &mut scope);
                (self.script, self.span, self.is_inline) = outer;
            }
            self.read_tokens(&tokens, &mut scope);
            if scope.parameters.is_empty() && !scope.needs_rereading {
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

    fn read_tokens(&mut self, tokens: &[(Token, Range<usize>)], scope: &mut Scope) {
        let mut reader = Reader {
            machine: self,
            scope,
            tokens,
            at: 0,
            depth: 0,
            has_spans: true,
        };
        while reader.at < tokens.len() {
            reader.items('{');
        }
    }
}

impl<'r, 't> Reader<'r, '_, 't> {
    fn peek(&self, ahead: usize) -> Option<&Token<'t>> {
        self.tokens.get(self.at + ahead).map(|(token, _)| token)
    }

    fn take(&mut self, token: &Token) -> bool {
        let is_next = self.peek(0) == Some(token);
        self.at += usize::from(is_next);
        is_next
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

    /// The tokens from `start` up to the next one.
    fn since(&self, start: usize) -> &'r [(Token<'t>, Range<usize>)] {
        self.tokens
            .get(start..self.at.min(self.tokens.len()))
            .unwrap_or_default()
    }

    /// The tokens from the next one on.
    fn ahead(&self) -> impl Iterator<Item = &'r Token<'t>> + Clone + use<'r, 't> {
        self.tokens
            .get(self.at..)
            .unwrap_or_default()
            .iter()
            .map(|(token, _)| token)
    }

    /// One item of a list, which remembers the texts that it may be.
    fn one_of(&mut self, list: &str) -> String {
        if !list.contains('\0') {
            return list.to_owned();
        }
        let items = list.split('\0').filter(|item| !item.is_empty());
        let items = items.map(|item| item.rsplit('\u{1}').next().unwrap_or(item).to_owned());
        self.machine.either("…", &Vec::from_iter(items))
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
}
