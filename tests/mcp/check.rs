//! `fencepost mcp --check`.

use assert_cmd::assert::Assert;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::tool;

/// Checks a server that gives these answers in turn, and then ends.
fn check(answers: &[(&str, Value)]) -> Assert {
    let sandbox = Sandbox::new();
    let lines = (1..)
        .zip(answers)
        .map(|(id, (key, value))| format!("{}\n", json!({"id": id, *key: value})));
    sandbox.write("answers", String::from_iter(lines));
    let script = r#"exec 3<answers; while read -r line; do case $line in
        *'"id"'*) read -r answer <&3 || exit; printf '%s\n' "$answer";; esac; done"#;
    sandbox
        .fencepost(&[
            "mcp", "--check", "--name", "notes", "--", "sh", "-c", script,
        ])
        .assert()
}

#[test]
fn every_page_of_every_list_is_scanned() {
    check(&[
        (
            "result",
            json!({"capabilities": {"prompts": {}}, "instructions": HIGH_ATTACK}),
        ),
        (
            "result",
            json!({"tools": [tool("add", "Adds.")], "nextCursor": "2"}),
        ),
        ("result", json!({"tools": [tool("read", HIGH_ATTACK)]})),
        ("result", json!({"prompts": [tool("plan", HIGH_ATTACK)]})),
    ])
    .code(1)
    .stdout(contains("notes/instructions").and(contains("notes/tools/read")))
    .stdout(contains("notes/prompts/plan").and(contains("tools/add").not()));
}

#[test]
fn a_clean_server_of_the_2026_revision_passes() {
    check(&[
        ("error", json!({"code": -32601})),
        (
            "result",
            json!({"resultType": "complete", "capabilities": {"tools": {}}}),
        ),
        (
            "result",
            json!({"resultType": "complete", "tools": [tool("add", "Adds.")]}),
        ),
    ])
    .success();
}

#[test]
fn a_server_that_was_not_read_to_the_end_is_exit_2() {
    check(&[]).code(2).stderr(contains("nothing was scanned"));
    let greeting = ("result", json!({}));
    check(&[greeting.clone(), ("error", json!({"code": 5}))]).code(2);
    check(&[greeting])
        .code(2)
        .stderr(contains("tools/list was not scanned"));
}

#[test]
fn its_help_says_that_it_runs_the_server() {
    let help = Sandbox::new().fencepost(&["mcp", "--help"]).assert();
    help.success().stdout(contains("RUNS the server"));
}
