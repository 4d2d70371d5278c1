//! The clients of databases, and the statements that they are given.

use super::Call;
use crate::effects::knowledge::{DESTRUCTIVE_STATEMENTS, GRANTING_STATEMENTS};
use crate::effects::machine::{Location, Machine};
use crate::effects::values::is_placeholder;
use crate::effects::{Kind, Target};

/// How much of a statement is read.
const MAX_WORDS: usize = 16;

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
        self.statements(
            is_scratch,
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
    /// A scratch database is one for development, which nobody else reaches and which is filled again.
    pub fn statements(&mut self, is_scratch: bool, text: &str) {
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
                self.emit(if is_scratch {
                    Kind::Act(name())
                } else {
                    Kind::Grant(name())
                });
            } else if is_overwrite || DESTRUCTIVE_STATEMENTS.matches(&joined) {
                self.emit(Kind::Destroy {
                    target: name(),
                    is_broad: is_whole && !is_scratch && !is_overwrite,
                });
            }
        }
    }
}
