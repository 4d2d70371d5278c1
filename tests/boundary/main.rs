//! The boundary: the library's gates, and `fence`, `pack`, `audit`, `derive` and `prompt`.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod audit;
mod commands;
mod drift;
mod labels;
mod own_output;
mod properties;

use common::Sandbox;

/// The stdout of a command that must succeed.
fn run(sandbox: &Sandbox, arguments: &[&str], stdin: &str) -> String {
    let run = sandbox.fencepost(arguments).write_stdin(stdin).assert();
    String::from_utf8(run.success().get_output().stdout.clone()).unwrap()
}

fn pack(sandbox: &Sandbox, arguments: &[&str], stdin: &str) -> String {
    let command = ["pack", "--objective", "List the steps."];
    run(sandbox, &[&command, arguments].concat(), stdin)
}

fn pack_json(sandbox: &Sandbox, arguments: &[&str], stdin: &str) -> serde_json::Value {
    let json = pack(sandbox, &[&["--format", "json"], arguments].concat(), stdin);
    serde_json::from_str(&json).unwrap()
}
