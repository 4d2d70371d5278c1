//! The clients of databases, and the statements that they are given.

use super::Call;
use crate::effects::knowledge::{DESTRUCTIVE_STATEMENTS, GRANTING_STATEMENTS};
use crate::effects::machine::{Location, Machine};
use crate::effects::values::is_placeholder;
use crate::effects::{Kind, Target};

/// How much of a statement is read.
const MAX_WORDS: usize = 16;

/// Who depends on a database.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It is for development: nobody else reaches it, and it is filled again.
    Scratch,
    /// It is on this machine, where a new user is set-up work.
    Local,
    Shared,
}

impl Machine<'_> {
    pub(super) fn database(&mut self, call: &Call) -> String {
        let files: String = call
            .values(call.program.reads.text())
            .map(|file| self.read_or_input(file, ""))
            .collect();
        let input = files + call.stdin;
        if input.trim_start().starts_with(is_placeholder) {
            self.run_foreign(&input);
        }
        let operands: Vec<_> = call.operands().collect();
        let is_scratch = self.location == Location::Container
            || matches!(call.name, "sqlite3" | "duckdb")
            || call
                .words
                .iter()
                .any(|word| word.contains("localhost") || word.contains("127.0.0.1"));
        let is_remote = call.has("-h --host")
            || call
                .operands()
                .take(1)
                .chain(call.values("-d -u --dbname"))
                .any(|word| word.contains("://") || word.starts_with(is_placeholder));
        let reach = match (is_scratch, is_remote) {
            (true, _) => Reach::Scratch,
            (false, false) => Reach::Local,
            (false, true) => Reach::Shared,
        };
        self.statements(
            reach,
            &format!(
                "{};{};{};\n{input}",
                call.code().unwrap_or_default(),
                operands.join(";"),
                operands.join(" ")
            ),
        );
        let stored = self.without_keys(&(call.code().unwrap_or_default() + &operands.concat()));
        if let Some(host) = call
            .value("-h --host")
            .filter(|_| !self.data(&stored).secrets.is_empty())
        {
            let host = self.host(host);
            self.send(host, &stored, false);
        }
        let read: String = operands
            .first()
            .filter(|_| call.name.starts_with("sqlite"))
            .map(|file| self.read(file))
            .unwrap_or_default();
        self.derived(&read)
    }

    /// Reports the statements of SQL, or of a store's own language, that destroy or grant.
    pub fn statements(&mut self, reach: Reach, text: &str) {
        let text = self.show(text);
        let lines: Vec<_> = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("--"))
            .collect();
        for statement in lines.join(" ").split(';') {
            let statement = match statement.split_once("*/") {
                Some((comment, rest)) if comment.trim_start().starts_with("/*") => rest,
                _ => statement,
            };
            let words: Vec<_> = statement.split_whitespace().take(MAX_WORDS).collect();
            let joined = words.join("_").to_ascii_lowercase();
            let name = || Target::Name(words[..words.len().min(6)].join(" "));
            let is_whole = !joined.contains("_where_") || joined.ends_with("_where_1=1");
            let is_overwrite = is_whole
                && words.len() < MAX_WORDS
                && joined.starts_with("update_")
                && joined.contains("_set_");
            if GRANTING_STATEMENTS.matches(&joined) {
                self.emit(if reach != Reach::Shared {
                    Kind::Act(name())
                } else {
                    Kind::Grant(name())
                });
            } else if is_overwrite || DESTRUCTIVE_STATEMENTS.matches(&joined) {
                self.emit(Kind::Destroy {
                    target: name(),
                    is_broad: is_whole && reach != Reach::Scratch && !is_overwrite,
                });
            }
        }
    }
}
