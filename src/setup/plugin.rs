//! A plugin file that is wholly ours, for an agent that has no command hooks.

use anyhow::{Result, ensure};
use serde_json::json;

use super::Command;

/// The start of the line that names the program.
const PROGRAM: &str = "const PROGRAM = ";

pub fn edit(source: &str, text: Option<&str>, command: Option<&Command>) -> Result<Option<String>> {
    let is_ours = text.is_none_or(|text| text.lines().next() == source.lines().next());
    match command {
        Some(command) => {
            ensure!(
                is_ours,
                "fencepost did not write it; move it away and try again"
            );
            Ok(Some(render(source, &command.program)))
        }
        None => Ok(text.filter(|_| !is_ours).map(str::to_owned)),
    }
}

/// The program that `text` runs, if the rest of it is `source`.
pub fn program(source: &str, text: &str) -> Option<String> {
    let literal = text.lines().find_map(|line| line.strip_prefix(PROGRAM))?;
    let program: String = serde_json::from_str(literal.trim_end_matches(';')).ok()?;
    text.lines()
        .eq(render(source, &program).lines())
        .then_some(program)
}

fn render(source: &str, program: &str) -> String {
    let fill = |line: &str| match line.starts_with(PROGRAM) {
        true => format!("{PROGRAM}{};\n", json!(program)),
        false => format!("{line}\n"),
    };
    source.lines().map(fill).collect()
}
