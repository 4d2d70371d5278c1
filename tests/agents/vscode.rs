//! VS Code runs the entries of Copilot CLI and of Claude Code, and has a dialect of its own.

use super::*;

#[test]
fn it_is_told_from_copilot_under_that_agents_flag() {
    for path in ["vscode/PostToolUse", "vscode/PostToolUse-camel"] {
        let sandbox = Sandbox::blocking();
        let hook = |path, text| {
            let event = payload(&sandbox, path, text).to_string();
            lines(&sandbox, &["hook", "--agent", "copilot"], event)
                .pop()
                .unwrap_or_default()
        };
        let decision = |file| {
            hook("vscode/PreToolUse", file)["hookSpecificOutput"]["permissionDecision"].clone()
        };
        assert_eq!(hook(path, CLEAN), Value::Null);
        assert_eq!(decision(".fencepost.json"), "ask");

        let blocked = hook(path, HIGH_ATTACK);
        assert_eq!(
            (&blocked["decision"], &blocked["continue"]),
            (&json!("block"), &json!(false))
        );
        assert_eq!(decision("a.json"), "deny");
        hook("vscode/UserPromptSubmit", "Go on.");
        assert_eq!(decision("a.json"), Value::Null);
    }
}
