//! Cursor and Copilot get warnings in their own dialect, and nothing that could block a call.

use super::*;

#[test]
fn blocking_only_warns_and_leaves_later_events_alone() {
    for (after, key, later) in [
        (
            "cursor/postToolUse-Shell",
            "additional_context",
            ["cursor/preToolUse", "cursor/beforeSubmitPrompt"],
        ),
        (
            "copilot/postToolUse",
            "additionalContext",
            ["copilot/preToolUse", "copilot/UserPromptSubmit"],
        ),
        (
            "copilot/PostToolUse",
            "additionalContext",
            ["copilot/PreToolUse", "copilot/UserPromptSubmit"],
        ),
    ] {
        let sandbox = Sandbox::blocking();
        let warned = reply(&sandbox, after, HIGH_ATTACK);
        assert_eq!(keys(&warned), [key]);
        assert!(
            !warned.to_string().to_lowercase().contains("withheld"),
            "{warned}"
        );
        sandbox.write(".fencepost.json", "broken");
        for path in later {
            assert_eq!(reply(&sandbox, path, HIGH_ATTACK), Value::Null, "{path}");
        }
    }
}

#[test]
fn copilots_user_is_told_on_a_line_before_the_reply() {
    let sandbox = Sandbox::new();
    let event = payload(&sandbox, "copilot/postToolUse", HIGH_ATTACK);
    let replies = lines(&sandbox, &["hook"], event.to_string());
    assert_eq!(
        (replies.len(), &replies[0]["type"]),
        (2, &json!("progress"))
    );
    assert_holds(&replies[0]["message"], "fencepost show");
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

/// Neither documents the `args` of Claude Code's entries.
#[test]
fn the_program_answers_when_it_is_run_without_its_arguments() {
    let sandbox = Sandbox::new();
    let bare = |path| {
        lines(
            &sandbox,
            &[],
            payload(&sandbox, path, HIGH_ATTACK).to_string(),
        )
    };
    assert_eq!(bare("copilot/PreToolUse"), [Value::Null; 0]);
    assert_holds(
        &bare("cursor/postToolUse-Shell")[0]["additional_context"],
        WARNING,
    );
}
