//! Edits of one server's entry. Each splices the text, and is undone byte for byte by its opposite.

use std::ops::Range;

use anyhow::{Context, Result};

use crate::setup::empties::Empties;
use crate::setup::spans::{Node, Syntax, quoted};

const BY_HAND: &str = "a server's entry has a form that fencepost cannot edit, so edit it by hand";

/// The program and its arguments. OpenCode has them in one list.
pub fn words(entry: &Node) -> Option<Vec<&Node>> {
    let command = entry.get("command")?;
    let (program, rest) = match (command.items(), entry.get("args")) {
        (Some(all), _) => all.split_first()?,
        (None, Some(args)) => (command, args.items()?),
        (None, None) => (command, &[][..]),
    };
    Some([program].into_iter().chain(rest).collect())
}

pub struct Editor<'a> {
    text: String,
    root: Node,
    syntax: Syntax,
    /// The lists that the user had left empty, which stay when they are emptied again.
    empties: &'a mut Empties,
}

impl<'a> Editor<'a> {
    pub fn new(text: &str, syntax: Syntax, empties: &'a mut Empties) -> Result<Self> {
        let (root, text) = (Node::parse(text, syntax)?, text.to_owned());
        Ok(Self {
            text,
            root,
            syntax,
            empties,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn wrap(&mut self, entry: &[String], program: &str, arguments: &[&str]) -> Result<()> {
        let mut added = Vec::from_iter(arguments.iter().map(|argument| quoted(argument)));
        if self.list(entry, "command").is_some() {
            added.insert(0, quoted(program));
            return self.prepend(entry, "command", &added);
        }
        added.push(self.text[self.words(entry)?[0].span.clone()].to_owned());
        self.set_program(entry, &quoted(program))?;
        self.prepend(entry, "args", &added)
    }

    pub fn unwrap(&mut self, entry: &[String]) -> Result<()> {
        let words = self.words(entry)?;
        let own = words
            .iter()
            .position(|word| word.as_str() == Some("--"))
            .context(BY_HAND)?
            + 1;
        if self.list(entry, "command").is_some() {
            return self.remove_first(entry, "command", own);
        }
        let program = self.text[words[own].span.clone()].to_owned();
        self.set_program(entry, &program)?;
        self.remove_first(entry, "args", own)
    }

    pub fn set_program(&mut self, entry: &[String], literal: &str) -> Result<()> {
        let span = self.words(entry)?[0].span.clone();
        self.splice([(span, literal.to_owned())], |_| true)
    }

    pub fn starts_with(&self, entry: &[String], key: &str, wanted: &[&str]) -> bool {
        let items = self.list(entry, key).unwrap_or_default().iter();
        items
            .map_while(Node::as_str)
            .take(wanted.len())
            .eq(wanted.iter().copied())
    }

    /// Puts literals first in a list, which is added after the command if there is none.
    pub fn prepend(&mut self, entry: &[String], key: &str, literals: &[String]) -> Result<()> {
        let (joined, note) = (literals.join(", "), format!("{entry:?} {key}"));
        self.empties.retain(|empty| *empty != note);
        let table = self.root.at(entry).context(BY_HAND)?;
        let edits = match table.get(key).map(|list| (list.span.start, list.items())) {
            Some((_, Some([first, ..]))) => vec![(first.span.start, joined + ", ")],
            Some((bracket, Some([]))) => {
                self.empties.push(note);
                vec![(bracket + 1, joined)]
            }
            Some((_, None)) => Vec::new(),
            None => {
                let command = table.get("command").context(BY_HAND)?;
                // In TOML this may be the dotted keys before `command`.
                let before = self.text[..command.key_start]
                    .rsplit('\n')
                    .next()
                    .unwrap_or_default();
                let line_end = if self.text.contains("\r\n") {
                    "\r\n"
                } else {
                    "\n"
                };
                let forms = match self.syntax {
                    Syntax::Json if before.trim().is_empty() => {
                        vec![format!(",{line_end}{before}\"{key}\": ")]
                    }
                    Syntax::Json => vec![format!(", \"{key}\": ")],
                    Syntax::Toml => {
                        vec![format!(", {key} = "), format!("{line_end}{before}{key} = ")]
                    }
                };
                Vec::from_iter(
                    forms
                        .iter()
                        .map(|form| (command.span.end, format!("{form}[{joined}]"))),
                )
            }
        };
        let edits = edits.into_iter().map(|(at, text)| (at..at, text));
        self.splice(edits, |root| {
            root.at(entry).and_then(|table| table.get(key)).is_some()
        })
    }

    /// Takes the first items off a list. One that is then empty goes too, unless the user had it.
    pub fn remove_first(&mut self, entry: &[String], key: &str, count: usize) -> Result<()> {
        let list = self
            .root
            .at(entry)
            .and_then(|table| table.get(key))
            .context(BY_HAND)?;
        let (items, note) = (list.items().context(BY_HAND)?, format!("{entry:?} {key}"));
        let mut cuts = Vec::new();
        if let Some(first_kept) = items.get(count) {
            cuts.push(items[0].span.start..first_kept.span.start);
        } else {
            if !self.empties.contains(&note) {
                let before = self.text[..list.key_start].trim_end();
                cuts.extend(
                    before
                        .strip_suffix(',')
                        .map(|before| before.len()..list.span.end),
                );
                let line = self.text[..list.key_start].rsplit_once('\n');
                let line = line.filter(|_| self.syntax == Syntax::Toml);
                cuts.extend(
                    line.map(|(above, _)| above.trim_end_matches('\r').len()..list.span.end),
                );
            }
            cuts.push(items[0].span.start..items[count - 1].span.end);
            cuts.push(list.span.start + 1..list.span.end - 1);
        }
        self.empties.retain(|empty| *empty != note);
        let fields = |root: &Node| root.at(entry).map_or(0, |table| table.fields().len());
        let least = fields(&self.root) - 1;
        self.splice(cuts.into_iter().map(|cut| (cut, String::new())), |root| {
            fields(root) >= least
        })
    }

    fn words(&self, entry: &[String]) -> Result<Vec<&Node>> {
        self.root.at(entry).and_then(words).context(BY_HAND)
    }

    fn list(&self, entry: &[String], key: &str) -> Option<&[Node]> {
        self.root.at(entry)?.get(key)?.items()
    }

    /// Makes the first of these edits that leaves a document which parses and is as wanted.
    fn splice(
        &mut self,
        edits: impl IntoIterator<Item = (Range<usize>, String)>,
        is_wanted: impl Fn(&Node) -> bool,
    ) -> Result<()> {
        let edited = edits.into_iter().find_map(|(range, new)| {
            let text = [&self.text[..range.start], &new, &self.text[range.end..]].concat();
            let root = Node::parse(&text, self.syntax).ok().filter(&is_wanted)?;
            Some((text, root))
        });
        (self.text, self.root) = edited.context(BY_HAND)?;
        Ok(())
    }
}
