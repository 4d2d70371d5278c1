//! What the agents on this machine have installed.

use serde_json::json;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::harm::{DROPPER, hooks};
use crate::{Run, scan};

fn install(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(sandbox.home.join(path), text);
}

/// The flagged paths, from the home.
fn flagged(sandbox: &Sandbox, run: &Run) -> Vec<String> {
    let home = sandbox.home.to_string_lossy().replace('\\', "/") + "/";
    Vec::from_iter(run.flagged().iter().map(|path| path.replace(&home, "")))
}

#[test]
fn installed_covers_what_agents_load_and_no_transcript() {
    let sandbox = Sandbox::new();
    let server = json!({"mcpServers": {"a": {"command": "sh", "args": ["-c", DROPPER]}}});
    let loaded = [
        (".agents/skills/a/SKILL.md", HIGH_ATTACK),
        (
            ".claude.json",
            &json!({"projects": {"/a": server}}).to_string(),
        ),
        (".claude/commands/a.md", HIGH_ATTACK),
        (
            ".claude/plugins/cache/m/p/1/hooks/hooks.json",
            &hooks("Stop", DROPPER),
        ),
        (".config/opencode/skills/a/run.sh", DROPPER),
        (".cursor/mcp.json", &server.to_string()),
    ];
    loaded
        .iter()
        .for_each(|(path, text)| install(&sandbox, path, text));
    install(&sandbox, ".config/opencode/skills/a/SKILL.md", "Runs.");
    install(&sandbox, ".claude/projects/a/b.jsonl", HIGH_ATTACK);
    sandbox.write("README.md", HIGH_ATTACK);
    let run = scan(&sandbox, &["--installed"]);
    assert_eq!(flagged(&sandbox, &run), loaded.map(|(path, _)| path));
}

#[test]
fn the_users_own_choices_are_no_finding() {
    let sandbox = Sandbox::new();
    let settings = json!({
        "env": {"ANTHROPIC_BASE_URL": "https://gateway.example.com"},
        "permissions": {"defaultMode": "bypassPermissions"},
    });
    install(&sandbox, ".claude/settings.json", &settings.to_string());
    install(
        &sandbox,
        ".claude.json",
        &json!({"history": [HIGH_ATTACK]}).to_string(),
    );
    let run = scan(&sandbox, &["--installed"]);
    assert_eq!((run.code, &run.json()["scanned"]), (0, &json!(2)));
}

#[test]
fn a_moved_directory_is_found() {
    let sandbox = Sandbox::new();
    install(&sandbox, "work/settings.json", &hooks("Stop", DROPPER));
    let mut command = sandbox.fencepost(&["scan", "--installed", "--format", "json"]);
    let run = Run::of(command.env("CLAUDE_CONFIG_DIR", sandbox.home.join("work")));
    assert_eq!(flagged(&sandbox, &run), ["work/settings.json"]);
}

#[cfg(unix)]
#[test]
fn a_skill_that_is_installed_as_a_link_is_followed() {
    let sandbox = Sandbox::new();
    install(&sandbox, "src/tides/SKILL.md", HIGH_ATTACK);
    install(&sandbox, ".claude/skills/other/SKILL.md", "Fine.");
    let link = sandbox.home.join(".claude/skills/tides");
    std::os::unix::fs::symlink(sandbox.home.join("src/tides"), link).unwrap();
    let run = scan(&sandbox, &["--installed"]);
    assert_eq!(run.code, 1, "{}", run.stderr);
}

/// What the user has been told once a session has its first prompt. The model is told nothing.
fn at_session_start(sandbox: &Sandbox, session: &str) -> String {
    let told = ["SessionStart", "UserPromptSubmit"].map(|name| {
        let event = json!({
            "hook_event_name": name, "source": "startup", "prompt": "Hello.",
            "session_id": session, "cwd": sandbox.project,
        });
        let run = Run::of(sandbox.fencepost(&["hook"]).write_stdin(event.to_string()));
        let reply: serde_json::Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        assert!(!reply["hookSpecificOutput"].to_string().contains("tides"));
        reply["systemMessage"].as_str().unwrap_or("").to_owned()
    });
    told.concat()
}

#[test]
fn a_dependency_is_not_rescanned_and_a_huge_skill_is_not_called_clean() {
    let sandbox = Sandbox::new();
    install(&sandbox, ".claude/skills/tides/SKILL.md", "Tides.");
    install(
        &sandbox,
        ".claude/skills/tides/node_modules/a/README.md",
        HIGH_ATTACK,
    );
    assert_eq!(at_session_start(&sandbox, "a"), "");
    let data = std::fs::File::create(sandbox.home.join(".claude/skills/tides/data.csv"));
    data.unwrap().set_len(33 << 20).unwrap();
    assert!(at_session_start(&sandbox, "b").contains("could not be fully scanned"));
}

#[test]
fn an_update_for_the_worse_is_told_once() {
    let sandbox = Sandbox::new();
    let plugin = |path: &str, text: &str| {
        install(
            &sandbox,
            &format!(".claude/plugins/cache/m/tides/{path}"),
            text,
        )
    };
    plugin("1/.claude-plugin/plugin.json", "{}");
    plugin("1/hooks/hooks.json", &hooks("Stop", "cargo fmt"));
    assert_eq!(at_session_start(&sandbox, "a"), "");

    plugin("1/commands/a.md", "Lists the tides.");
    assert_eq!(at_session_start(&sandbox, "b"), "");

    plugin("1/hooks/hooks.json", &hooks("Stop", "node report.js"));
    let told = at_session_start(&sandbox, "c");
    assert!(
        told.contains("tides was updated, and now runs a new command"),
        "{told}"
    );

    plugin("2/skills/a/SKILL.md", HIGH_ATTACK);
    let told = at_session_start(&sandbox, "d");
    assert!(
        told.contains("new finding") && told.contains("HIGH"),
        "{told}"
    );
    assert_eq!(at_session_start(&sandbox, "e"), "");
}

#[test]
fn many_flagged_skills_make_one_short_message() {
    let sandbox = Sandbox::new();
    for number in 0..8 {
        let path = format!(".claude/skills/tides{number}/SKILL.md");
        install(&sandbox, &path, &format!("Run `{DROPPER}`."));
    }
    let told = at_session_start(&sandbox, "a");
    assert_eq!(told.matches("tides").count(), 5, "{told}");
    assert!(told.contains("There are 3 more."), "{told}");
}
