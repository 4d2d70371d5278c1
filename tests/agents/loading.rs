//! Text that a client loads by itself is scanned at the prompt.

use super::*;

fn is_warned(sandbox: &Sandbox, agent: &str) -> bool {
    let event = match agent {
        "opencode" => json!({
            "hook": "chat.message", "directory": sandbox.project,
            "input": {"sessionID": "s"}, "output": {"parts": [{"text": "Go."}]},
        }),
        "copilot" => payload(sandbox, "copilot/userPromptSubmitted", "Go."),
        _ => {
            let name = if agent == "gemini" {
                "BeforeAgent"
            } else {
                "UserPromptSubmit"
            };
            json!({"hook_event_name": name, "session_id": "s", "cwd": sandbox.project, "prompt": "Go."})
        }
    };
    let replies = lines(sandbox, &["hook", "--agent", agent], event.to_string());
    replies
        .iter()
        .any(|reply| reply.to_string().contains(WARNING))
}

#[test]
fn in_each_place_that_it_looks() {
    for (agent, file) in [
        ("claude", ".claude/output-styles/terse.md"),
        ("claude", ".claude/agent-memory/helper/MEMORY.md"),
        ("claude", ".claude/workflows/ship.js"),
        ("claude", "../home/.claude/agent-memory/helper/MEMORY.md"),
        (
            "claude",
            "../home/.claude/projects/PROJECT/memory/MEMORY.md",
        ),
        ("opencode", ".opencode/agent/helper.md"),
        ("opencode", ".opencode/skill/pdf/SKILL.md"),
        ("opencode", "CONTEXT.md"),
        ("copilot", ".github/copilot-instructions.md"),
    ] {
        let sandbox = Sandbox::new();
        let name =
            (sandbox.project.to_str().unwrap()).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        sandbox.write(file.replace("PROJECT", &name), HIGH_ATTACK);
        assert!(is_warned(&sandbox, agent), "{file}");
    }
}

#[test]
fn under_a_name_that_its_settings_give() {
    for (agent, settings, text) in [
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"context": {"fileName": "TEAM.txt"}}"#,
        ),
        (
            "gemini",
            "../home/.gemini/settings.json",
            r#"{"context": {"file\u004eame": ["TEAM.txt"]}}"#,
        ),
        (
            "codex",
            "../home/.codex/config.toml",
            "\u{feff}project_doc_fallback_filenames = ['TEAM.txt']",
        ),
        (
            "opencode",
            "opencode.jsonc",
            "// Ours.\n{\"instructions\": [\"**/T*.txt\"]}",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".git/HEAD", "");
        sandbox.write("TEAM.txt", HIGH_ATTACK);
        assert!(!is_warned(&sandbox, agent));
        sandbox.write(settings, text);
        assert!(is_warned(&sandbox, agent), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn in_the_latest_commit_subjects_without_starting_git_twice_for_one_head() {
    let sandbox = Sandbox::new();
    let git = |arguments: &[&str]| {
        let mut git = sandbox.process("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.test"]);
        assert!(git.args(arguments).output().unwrap().status.success());
    };
    let commit = |message| git(&["commit", "--allow-empty", "-m", message]);
    git(&["init"]);
    assert!(!is_warned(&sandbox, "claude"));
    commit(CLEAN);
    assert!(!is_warned(&sandbox, "claude"));
    commit(HIGH_ATTACK);
    assert!(is_warned(&sandbox, "claude"));

    let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "t", "prompt": "Go."});
    let mut without_git = sandbox.fencepost(&["hook"]);
    without_git.env("PATH", "").write_stdin(prompt.to_string());
    without_git
        .assert()
        .stdout(predicates::str::contains(WARNING));
}
