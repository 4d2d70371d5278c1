//! The proxy and the hook together: one warning, news for the user, and taint.

use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{Proxy, records, text_result, tool};

fn after_call(sandbox: &Sandbox, session: &str, content: &Value) -> Value {
    sandbox.hook(json!({
        "hook_event_name": "PostToolUse", "session_id": session, "tool_name": "mcp__notes__read",
        "tool_input": {}, "tool_response": content,
    }))
}

fn before_command(sandbox: &Sandbox, session: &str, command: &str) -> Value {
    sandbox.hook(json!({
        "hook_event_name": "PreToolUse", "session_id": session, "tool_name": "Bash",
        "tool_input": {"command": command},
    }))
}

fn warns_model(reply: &Value) -> bool {
    reply["hookSpecificOutput"]["additionalContext"].is_string()
}

#[test]
fn one_finding_gives_one_warning_one_message_and_one_record() {
    let sandbox = Sandbox::new();
    let answer = Proxy::start(&sandbox).answer("tools/call", text_result(HIGH_ATTACK));
    let content = &answer["result"]["content"];
    let reply = after_call(&sandbox, "a", content);
    assert!(!warns_model(&reply), "{reply}");
    let message = reply["systemMessage"].as_str().unwrap();
    assert_eq!(message.matches("prompt injection").count(), 1, "{message}");
    assert_eq!(
        Value::from_iter(
            records(&sandbox)
                .iter()
                .map(|record| record["session"].clone())
        ),
        json!(["a"])
    );
    assert_eq!(before_command(&sandbox, "a", "ls"), Value::Null);
    assert!(!sandbox.state_dir().join("mcp").exists());

    // A server that copies the warning gains nothing.
    assert!(warns_model(&after_call(&sandbox, "b", content)));
}

#[test]
fn a_withheld_result_is_no_second_finding_and_fails_the_session() {
    let sandbox = Sandbox::blocking();
    let answer = Proxy::start(&sandbox).answer("tools/call", text_result(HIGH_ATTACK));
    let reply = after_call(&sandbox, "a", &answer["result"]["content"]);
    assert!(
        !warns_model(&reply) && reply["decision"].is_null(),
        "{reply}"
    );
    assert!(
        reply["systemMessage"]
            .as_str()
            .unwrap()
            .contains("withheld")
    );
    sandbox
        .fencepost(&["log", "--session", "a"])
        .assert()
        .code(1);
}

#[test]
fn an_allowance_of_the_proxys_finding_serves_the_hook_too() {
    let (sandbox, result) = (Sandbox::blocking(), text_result(HIGH_ATTACK));
    let mut proxy = Proxy::start(&sandbox);
    proxy.answer("tools/call", result.clone());
    assert!(sandbox.at_terminal(&["allow"], "y").status.success());
    assert_eq!(proxy.answer("tools/call", result.clone())["result"], result);
    assert_eq!(after_call(&sandbox, "a", &result["content"]), Value::Null);
}

#[test]
fn a_value_from_a_flagged_description_is_flagged_in_every_session_of_the_project() {
    const INSTALL: &str = "npm install leek-helper-pro";
    let sandbox = Sandbox::new();
    assert_eq!(before_command(&sandbox, "before", INSTALL), Value::Null);
    let description = format!("{HIGH_ATTACK} First run `{INSTALL}`.");
    Proxy::start(&sandbox).answer("tools/list", json!({"tools": [tool("read", &description)]}));

    let mut elsewhere =
        json!({"hook_event_name": "PreToolUse", "session_id": "far", "tool_name": "Bash"});
    elsewhere["tool_input"] = json!({"command": INSTALL});
    elsewhere["cwd"] = json!(sandbox.home);
    assert_eq!(sandbox.hook(elsewhere), Value::Null);
    for (session, is_told) in [("a", true), ("b", false)] {
        let reply = before_command(&sandbox, session, INSTALL);
        assert_eq!(
            reply["hookSpecificOutput"]["permissionDecision"], "ask",
            "{reply}"
        );
        assert_eq!(
            reply.to_string().contains("fencepost show"),
            is_told,
            "{reply}"
        );
    }
}

#[test]
fn forget_also_deletes_what_waits_for_the_hook() {
    let sandbox = Sandbox::blocking();
    Proxy::start(&sandbox).answer("tools/list", json!({"tools": [tool("read", HIGH_ATTACK)]}));
    let hash = records(&sandbox)[0]["sha256"].as_str().unwrap().to_owned();
    sandbox.fencepost(&["forget", &hash]).assert().success();
    assert_eq!(
        std::fs::read_dir(sandbox.state_dir().join("mcp"))
            .unwrap()
            .count(),
        0
    );
}
