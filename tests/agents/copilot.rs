//! Copilot CLI: no halt, no event names, and a session id for each subagent.

use super::*;

fn in_subagent(mut event: Value, id: &str, parent: &str) -> Value {
    (event["sessionId"], event["agentId"]) = (json!(id), json!(id));
    event["parentAgentId"] = json!(parent);
    event
}

fn harmless_call(sandbox: &Sandbox) -> Value {
    let mut call = payload(sandbox, "copilot/preToolUse", "");
    call["toolArgs"]["command"] = json!("ls");
    call
}

#[test]
fn an_output_is_replaced_and_the_user_is_told_on_a_line_before_the_reply() {
    for path in ["copilot/postToolUse", "copilot/PostToolUse"] {
        let sandbox = Sandbox::blocking();
        let replies = lines(
            &sandbox,
            &["hook"],
            payload(&sandbox, path, HIGH_ATTACK).to_string(),
        );
        assert_eq!(
            (replies.len(), &replies[0]["type"]),
            (2, &json!("progress"))
        );
        assert_holds(&replies[1]["modifiedResult"]["textResultForLlm"], WARNING);
    }
}

#[test]
fn subagents_at_any_depth_share_the_latch_and_only_the_user_ends_it() {
    let sandbox = Sandbox::blocking();
    let event = |path, text| payload(&sandbox, path, text);
    send(&sandbox, &event("copilot/subagentStart", ""));
    send(
        &sandbox,
        &in_subagent(
            event("copilot/postToolUse", HIGH_ATTACK),
            "grandchild",
            "child",
        ),
    );
    send(
        &sandbox,
        &in_subagent(
            event("copilot/userPromptSubmitted", "Go on."),
            "child",
            "s-1",
        ),
    );
    let notification = "<system_notification>\nAgent \"w\" is now idle.\n</system_notification>";
    send(
        &sandbox,
        &event("copilot/userPromptSubmitted", notification),
    );
    let calls = [
        harmless_call(&sandbox),
        in_subagent(harmless_call(&sandbox), "child", "s-1"),
    ];
    for call in &calls {
        assert_eq!(send(&sandbox, call)["permissionDecision"], "deny");
    }
    send(&sandbox, &event("copilot/userPromptSubmitted", "Go on."));
    assert_eq!(send(&sandbox, &calls[0])["permissionDecision"], Value::Null);
}

#[test]
fn a_failed_call_cannot_be_withheld_but_stops_the_next() {
    let sandbox = Sandbox::blocking();
    let warned = reply(&sandbox, "copilot/postToolUseFailure", HIGH_ATTACK);
    assert_eq!(keys(&warned), ["additionalContext"]);
    assert_eq!(
        send(&sandbox, &harmless_call(&sandbox))["permissionDecision"],
        "deny"
    );
}

#[test]
fn a_question_is_asked_in_both_spellings() {
    for path in ["copilot/preToolUse", "copilot/PreToolUse"] {
        assert_eq!(
            reply(&Sandbox::blocking(), path, "")["permissionDecision"],
            "ask"
        );
    }
}
