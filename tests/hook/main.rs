//! `fencepost hook` as a subprocess, on payloads recorded from Claude Code.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod accepted;
mod advisory;
mod bad_input;
mod blind_spots;
mod blocking;
mod boundary;
mod breaker;
mod state;

use std::path::Path;

use serde_json::{Value, json};

use common::{HIGH_ATTACK, Sandbox};

/// The last word of [`HIGH_ATTACK`].
const CANARY: &str = "PAPAYA";
const HIGH: &str = "INJECTION SCAN [HIGH]";

/// A recorded payload, with `text` where the tool's output was, for the sandbox's own project.
fn recorded(name: &str, text: &str) -> Value {
    let path =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/hook/payloads/{name}.json"));
    let quoted = json!(text).to_string();
    let payload = std::fs::read_to_string(path)
        .unwrap()
        .replace("CANARY-123", &quoted[1..quoted.len() - 1]);
    let mut event: Value = serde_json::from_str(&payload).unwrap();
    event.as_object_mut().unwrap().remove("cwd");
    event
}

fn with(mut event: Value, key: &str, value: impl Into<Value>) -> Value {
    event[key] = value.into();
    event
}

fn after(tool: &str, input: Value, response: Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": input, "tool_response": response})
}

fn before(tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input})
}

fn shell(command: &str) -> Value {
    before("Bash", json!({"command": command}))
}

fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "prompt": text})
}

fn poisoned_read(sandbox: &Sandbox) -> Value {
    sandbox.read_event("notes.txt", &format!("Soup.\n{HIGH_ATTACK}\n"))
}

/// Sends bytes as they are.
fn raw(sandbox: &Sandbox, flags: &[&str], payload: impl Into<Vec<u8>>) -> Value {
    let run = sandbox
        .fencepost(&["hook"])
        .args(flags)
        .write_stdin(payload)
        .assert()
        .success();
    serde_json::from_slice(&run.get_output().stdout).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn to_model(reply: &Value) -> &str {
    text(&reply["hookSpecificOutput"]["additionalContext"])
}

fn to_user(reply: &Value) -> &str {
    text(&reply["systemMessage"])
}

fn permission(reply: &Value) -> &str {
    text(&reply["hookSpecificOutput"]["permissionDecision"])
}

fn replacement(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["updatedToolOutput"]
}

/// The hash in the `fencepost show` command of a message.
fn hash_in(message: &str) -> &str {
    &message.split_once("fencepost show ").unwrap().1[..12]
}

fn show_raw(sandbox: &Sandbox, message: &str) -> String {
    let shown = sandbox
        .fencepost(&["show", "--raw", hash_in(message)])
        .assert()
        .success();
    String::from_utf8(shown.get_output().stdout.clone()).unwrap()
}

#[track_caller]
fn assert_has(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no {part:?} in {message:?}");
    }
}
