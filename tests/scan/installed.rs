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
