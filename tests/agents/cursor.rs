//! Cursor gets warnings in its own dialect, and nothing that could block a call.

use super::*;

#[test]
fn blocking_only_warns_and_leaves_later_events_alone() {
    let sandbox = Sandbox::blocking();
    let warned = reply(&sandbox, "cursor/postToolUse-Shell", HIGH_ATTACK);
    assert_eq!(keys(&warned), ["additional_context"]);
    assert!(
        !warned.to_string().to_lowercase().contains("withheld"),
        "{warned}"
    );
    sandbox.write(".fencepost.json", "broken");
    for path in ["cursor/preToolUse", "cursor/beforeSubmitPrompt"] {
        assert_eq!(reply(&sandbox, path, HIGH_ATTACK), Value::Null, "{path}");
    }
}

#[test]
fn cursors_model_is_warned_at_the_next_event_that_takes_a_message() {
    for (path, answer) in [
        ("cursor/beforeReadFile", json!({"permission": "allow"})),
        ("cursor/postToolUseFailure", Value::Null),
    ] {
        let sandbox = Sandbox::blocking();
        assert_eq!(reply(&sandbox, path, HIGH_ATTACK), answer);
        assert_holds(
            &reply(&sandbox, "cursor/postToolUse-Read", "")["additional_context"],
            WARNING,
        );
    }
}

/// Several agents drop the `args` of Claude Code's entries.
#[test]
fn the_program_answers_when_it_is_run_without_its_arguments() {
    let sandbox = Sandbox::new();
    let event = payload(&sandbox, "cursor/postToolUse-Shell", HIGH_ATTACK);
    assert_holds(
        &lines(&sandbox, &[], event.to_string())[0]["additional_context"],
        WARNING,
    );
}
