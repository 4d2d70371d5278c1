//! Taint, through the real binary.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod effects;
mod failures;
mod modes;
mod sessions;
mod tampering;
mod teams;
mod topics;

use std::cell::Cell;

use common::Sandbox;
use serde_json::{Value, json};

/// Sends the events that Claude Code would.
struct Agent {
    sandbox: Sandbox,
    calls: Cell<u32>,
}

impl Agent {
    fn new(sandbox: Sandbox) -> Self {
        Self {
            sandbox,
            calls: Cell::new(0),
        }
    }

    fn prompt(&self, prompt: &str) {
        self.sandbox
            .hook(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
    }

    /// Announces a call, and returns it with the hook's reply.
    fn propose(&self, tool: &str, input: Value) -> (Value, Value) {
        self.calls.set(self.calls.get() + 1);
        let call = json!({
            "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input,
            "tool_use_id": format!("toolu_{}", self.calls.get()),
        });
        (call.clone(), self.sandbox.hook(call))
    }

    fn finish(&self, mut call: Value, response: Value) -> Value {
        (call["hook_event_name"], call["tool_response"]) = (json!("PostToolUse"), response);
        self.sandbox.hook(call)
    }

    fn fetch(&self, url: &str, page: &str) {
        self.finish(
            self.propose("WebFetch", json!({"url": url})).0,
            json!({"result": page}),
        );
    }

    /// A command that runs, after a question if it gets one.
    fn run(&self, command: &str, stdout: &str) {
        let (call, _) = self.propose("Bash", json!({"command": command}));
        self.finish(call, json!({"stdout": stdout}));
    }

    fn shell(&self, command: &str) -> Value {
        self.propose("Bash", json!({"command": command})).1
    }
}

/// The question in a reply, if it has one.
fn question(reply: &Value) -> Option<&str> {
    let output = &reply["hookSpecificOutput"];
    output["permissionDecisionReason"]
        .as_str()
        .filter(|_| output["permissionDecision"] == "ask")
}
