//! The hook in the dialects of agents other than Claude Code.
//!
//! The payloads of Codex, Gemini CLI, OpenCode and Copilot CLI were recorded from the real clients.
//! Those of Cursor and VS Code follow their documentation.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod generic;
mod loading;
mod opencode;
mod vscode;

use common::{HIGH_ATTACK, Sandbox};
use serde_json::{Value, json};

const WARNING: &str = "INJECTION SCAN [HIGH]";
const CLEAN: &str = "Simmer for an hour.";

/// The payload called `agent/name`, with `text` as its content.
fn payload(sandbox: &Sandbox, path: &str, text: &str) -> Value {
    let (agent, name) = path.split_once('/').unwrap();
    let file = format!(
        "{}/tests/agents/payloads/{agent}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    let mut all = std::fs::read_to_string(file).unwrap();
    for (slot, value) in [
        ("{project}", json!(sandbox.project)),
        ("{text}", json!(text)),
    ] {
        let quoted = value.to_string();
        all = all.replace(slot, &quoted[1..quoted.len() - 1]);
    }
    serde_json::from_str::<Value>(&all)
        .unwrap()
        .get(name)
        .unwrap()
        .clone()
}

/// Each line of the reply. None may repeat the attack, and nothing may go to stderr.
fn lines(sandbox: &Sandbox, arguments: &[&str], input: String) -> Vec<Value> {
    let run = sandbox
        .fencepost(arguments)
        .write_stdin(input)
        .assert()
        .success()
        .stderr("");
    let stdout = String::from_utf8(run.get_output().stdout.clone()).unwrap();
    assert!(!stdout.contains("PAPAYA"), "{stdout}");
    stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The reply of a hook that was installed for Claude Code, so that only the payload tells.
fn send(sandbox: &Sandbox, payload: &Value) -> Value {
    lines(sandbox, &["hook"], payload.to_string())
        .pop()
        .unwrap_or_default()
}

fn reply(sandbox: &Sandbox, path: &str, text: &str) -> Value {
    send(sandbox, &payload(sandbox, path, text))
}

/// What was withheld, by the `show` command in a message to the user.
fn withheld(sandbox: &Sandbox, message: &Value) -> String {
    let (_, hash) = message
        .as_str()
        .unwrap()
        .split_once("fencepost show ")
        .unwrap();
    let output = sandbox
        .fencepost(&["show", "--raw", &hash[..12]])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<_> = object
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    keys.sort_unstable();
    keys
}

#[track_caller]
fn assert_holds(text: &Value, words: &str) {
    assert!(
        text.as_str().is_some_and(|text| text.contains(words)),
        "no `{words}` in {text}"
    );
}

#[test]
fn every_output_is_silent_when_clean_and_warned_about_in_its_own_field() {
    let nested = "/hookSpecificOutput/additionalContext";
    for (path, field) in [
        ("codex/PostToolUse-Bash", nested),
        ("codex/PostToolUse-Bash-code-mode", nested),
        ("codex/PostToolUse-mcp", nested),
        ("gemini/AfterTool-grep_search", nested),
        ("gemini/AfterTool-mcp", nested),
        ("gemini/AfterTool-read_file", nested),
        ("gemini/AfterTool-run_shell_command", nested),
        ("gemini/BeforeAgent-at-file", nested),
        ("opencode/after-bash", "/context"),
        ("opencode/after-mcp", "/context"),
        ("opencode/after-read", "/context"),
        ("cursor/postToolUse-MCP", "/additional_context"),
        ("cursor/postToolUse-Shell", "/additional_context"),
        ("vscode/PostToolUse", nested),
        ("vscode/PostToolUse-camel", nested),
        ("copilot/PostToolUse", "/additionalContext"),
        ("copilot/postToolUse", "/additionalContext"),
        ("copilot/postToolUseFailure", "/additionalContext"),
    ] {
        let sandbox = Sandbox::new();
        assert_eq!(reply(&sandbox, path, CLEAN), Value::Null, "{path}");
        assert_holds(
            reply(&sandbox, path, HIGH_ATTACK)
                .pointer(field)
                .expect(path),
            WARNING,
        );
    }
}

#[test]
fn every_session_starts_with_the_boundary_prompt() {
    for (path, field) in [
        (
            "codex/SessionStart",
            "/hookSpecificOutput/additionalContext",
        ),
        (
            "gemini/SessionStart",
            "/hookSpecificOutput/additionalContext",
        ),
        (
            "vscode/SessionStart",
            "/hookSpecificOutput/additionalContext",
        ),
        ("cursor/sessionStart", "/additional_context"),
        ("copilot/sessionStart", "/additionalContext"),
        ("copilot/SessionStart", "/additionalContext"),
    ] {
        let reply = reply(&Sandbox::new(), path, "");
        assert_eq!(
            reply.pointer(field).expect(path),
            fencepost::boundary::PROMPT
        );
    }
}

#[test]
fn the_payload_outranks_the_flag() {
    let sandbox = Sandbox::new();
    let event = payload(&sandbox, "cursor/postToolUse-Shell", HIGH_ATTACK);
    let replies = lines(&sandbox, &["hook", "--agent", "codex"], event.to_string());
    assert_eq!(keys(&replies[0]), ["additional_context"]);
}

#[test]
fn the_flag_chooses_the_dialect_of_an_unreadable_payload() {
    for (agent, field) in [
        ("codex", "/hookSpecificOutput/additionalContext"),
        ("gemini", "/hookSpecificOutput/additionalContext"),
        ("vscode", "/hookSpecificOutput/additionalContext"),
        ("opencode", "/context"),
        ("cursor", "/additional_context"),
        ("copilot", "/additionalContext"),
    ] {
        for input in ["", "not JSON", "{}"] {
            let reply = lines(&Sandbox::new(), &["hook", "--agent", agent], input.into()).pop();
            assert_holds(
                reply.expect(agent).pointer(field).expect(agent),
                "not scanned",
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_finding_that_is_allowed_in_one_agent_is_allowed_in_all() {
    let sandbox = Sandbox::blocking();
    reply(&sandbox, "codex/PostToolUse-Bash", HIGH_ATTACK);
    let hash = fencepost::boundary::BodyHash::of(&format!("Release notes\n{HIGH_ATTACK}\n"));
    assert!(
        sandbox
            .at_terminal(&["allow", &hash.to_string()], "y")
            .status
            .success()
    );
    for path in [
        "gemini/AfterTool-run_shell_command",
        "gemini/AfterTool-read_file",
        "opencode/after-read",
        "copilot/postToolUse-bash",
    ] {
        assert_eq!(reply(&sandbox, path, HIGH_ATTACK), Value::Null, "{path}");
    }
}
