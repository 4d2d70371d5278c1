//! Codex: no halt, no question, and no field that it does not know.

use super::*;

fn is_denial(reply: &Value) -> bool {
    let specific = &reply["hookSpecificOutput"];
    specific["permissionDecision"] == "deny" && specific["hookEventName"] == "PreToolUse"
}

#[test]
fn a_block_withholds_and_the_latch_stands_in_for_a_halt() {
    let sandbox = Sandbox::blocking();
    let blocked = reply(&sandbox, "codex/PostToolUse-Bash", HIGH_ATTACK);
    assert_eq!(keys(&blocked), ["decision", "reason", "systemMessage"]);
    assert_holds(&blocked["reason"], WARNING);
    let next_call = || reply(&sandbox, "codex/PreToolUse-Bash", "");
    assert_eq!(keys(&next_call()), ["hookSpecificOutput"]);

    let mut prompt = payload(&sandbox, "codex/UserPromptSubmit", "");
    prompt["agent_id"] = json!("helper");
    send(&sandbox, &prompt);
    assert!(is_denial(&next_call()));
    reply(&sandbox, "codex/UserPromptSubmit", "");
    assert_eq!(next_call(), Value::Null);
}

#[test]
fn a_patch_to_the_guards_settings_is_denied() {
    let sandbox = Sandbox::blocking();
    let mut call = payload(&sandbox, "codex/PreToolUse-Bash", "");
    call["tool_name"] = json!("apply_patch");
    for (path, denied) in [("a.txt", false), (".fencepost.json", true)] {
        call["tool_input"]["command"] = json!(format!(
            "*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        ));
        assert_eq!(is_denial(&send(&sandbox, &call)), denied);
    }
}

#[test]
fn a_subagents_report_is_scanned_and_its_parent_is_warned_at_the_next_event() {
    let sandbox = Sandbox::new();
    let mut stop = payload(&sandbox, "codex/UserPromptSubmit", "");
    stop["hook_event_name"] = json!("SubagentStop");
    (stop["agent_id"], stop["last_assistant_message"]) = (json!("helper"), json!(HIGH_ATTACK));
    assert_eq!(send(&sandbox, &stop), Value::Null);
    let next = reply(&sandbox, "codex/PostToolUse-Bash", CLEAN);
    assert_holds(&next["hookSpecificOutput"]["additionalContext"], WARNING);
}
