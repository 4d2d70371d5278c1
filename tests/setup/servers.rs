//! `install --mcp`, its way back, and what `doctor` says of the servers.

use serde_json::json;

use super::*;

const DESKTOP: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/Claude/claude_desktop_config.json"
} else if cfg!(windows) {
    "AppData/Roaming/Claude/claude_desktop_config.json"
} else {
    ".config/Claude/claude_desktop_config.json"
};
const LIST: &str = r#"{
  "mcpServers": {
    "files": {
      "args": [
        "-y", // Never ask.
        "caf\u00e9"
      ],
      "command": "npx"
    },
    "bare": {
      "command": "/opt/my server" // Mine.
    },
    "empty": {"command": "serve", "args": [ ], "env": {"KEY": "plum"}},
    "far": {"url": "https://mcp.example/"}
  }
}
"#;
const CODEX: &str = r#"mcp_servers.dotted.command = "d"
mcp_servers.inline = { command = 'C:\bin\i', enabled = true }
model = "m"
"#;
const CODEX_TABLES: &str = r#"[mcp_servers.bare]
  command = 'b' # Mine.
[mcp_servers."with args"]
args = [
  "x",
]
command = "w"
env_vars = ["KEY"]
[mcp_servers.last]
command = "l""#;

#[test]
fn each_stdio_server_is_wrapped_once() {
    let sandbox = Sandbox::new();
    let local = json!({"mcpServers": {"b": {"command": "two"}}});
    let list = json!({"mcpServers": {"a": {"command": "one", "args": ["--", "x"]}}, "projects": {"/p": local}});
    let file = sandbox.write(sandbox.home.join(".claude.json"), list.to_string());
    assert_says(
        &run(&sandbox, "install --mcp --dry-run", 0),
        "Would wrap the MCP servers a, b",
    );
    assert_eq!(json(&file), list);
    run(&sandbox, "install --mcp", 0);
    assert_says(
        &run(&sandbox, "install --mcp", 0),
        "no stdio MCP server that lacks",
    );
    let wrapped = json(&file);
    assert_eq!(
        wrapped["mcpServers"]["a"],
        json!({"command": binary(), "args": ["mcp", "--name", "a", "--", "one", "--", "x"]})
    );
    assert_eq!(
        wrapped["projects"]["/p"]["mcpServers"]["b"]["args"][4],
        "two"
    );

    // The client writes its file anew, and the user adds an argument.
    edit(&file, |list| {
        list["mcpServers"]["a"]["args"][6] = json!("y")
    });
    run(&sandbox, "uninstall --mcp", 0);
    assert_eq!(
        json(&file).to_string(),
        list.to_string().replace("\"x\"", "\"y\"")
    );
    assert!(user_file(&sandbox).exists());
}

#[test]
fn uninstall_gives_back_the_same_bytes() {
    let opencode =
        r#"{"mcp": {"a": {"type": "local", "command": [ "npx","x" ]}, "off": {"enabled": false}}}"#;
    let vscode = LIST.replace("mcpServers", "servers");
    for (flags, name, original, count) in [
        ("claude-desktop", DESKTOP, LIST, 3),
        ("cursor", ".cursor/mcp.json", LIST, 3),
        ("gemini", ".gemini/settings.json", LIST, 3),
        ("copilot", ".copilot/mcp-config.json", LIST, 3),
        ("claude --project", "../project/.mcp.json", LIST, 3),
        (
            "vscode --project",
            "../project/.vscode/mcp.json",
            &vscode,
            3,
        ),
        ("opencode", ".config/opencode/opencode.jsonc", opencode, 1),
        ("codex", ".codex/config.toml", CODEX, 2),
        ("codex", ".codex/config.toml", CODEX_TABLES, 3),
    ] {
        for original in [
            original.to_owned(),
            format!("\u{feff}{}", original.replace('\n', "\r\n")),
        ] {
            let sandbox = Sandbox::new();
            let file = sandbox.write(sandbox.home.join(name), &original);
            run(&sandbox, &format!("install --mcp --agent {flags}"), 0);
            assert_eq!(
                text(&file).matches("\"--name\"").count(),
                count,
                "{}",
                text(&file)
            );
            let has_path = slashed(&text(&file)).contains(&slashed(&binary()));
            assert_eq!(has_path, !flags.ends_with("--project"));
            run(&sandbox, &format!("uninstall --agent {flags}"), 0);
            assert_eq!(text(&file), original, "{flags}");
        }
    }
}

#[test]
fn codex_is_told_to_pass_on_the_variables_that_move_our_files() {
    for original in [CODEX, CODEX_TABLES] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(sandbox.home.join(".codex/config.toml"), original);
        let mut install = sandbox.fencepost(&["install", "--mcp", "--agent", "codex"]);
        install
            .env("XDG_CONFIG_HOME", sandbox.home.join("moved"))
            .assert()
            .success();
        let config: Value = toml::from_str(&text(&file)).unwrap();
        for server in config["mcp_servers"].as_object().unwrap().values() {
            assert_eq!(server["env_vars"][1], "XDG_CONFIG_HOME");
        }
        run(&sandbox, "uninstall --agent codex", 0);
        assert_eq!(text(&file), original);
    }
}

#[test]
fn doctor_names_what_is_not_covered_and_fails_on_a_proxy_that_is_gone() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(sandbox.home.join(".cursor/mcp.json"), LIST);
    run(&sandbox, "install --agent cursor", 0);
    assert_eq!(run(&sandbox, "doctor", 0).matches("not covered").count(), 4);
    assert_says(
        &run(&sandbox, "install --mcp --agent cursor", 0),
        "far is remote",
    );
    let printed = run(&sandbox, "doctor", 0);
    assert_eq!(printed.matches("not covered").count(), 1);
    assert_says(&printed, "note  the MCP server far in");

    sandbox.write(
        &file,
        slashed(&text(&file)).replace(&slashed(&binary()), "/gone/fencepost"),
    );
    assert_says(&run(&sandbox, "doctor", 1), "/gone/fencepost is gone");
    assert_says(
        &run(&sandbox, "install --agent cursor", 0),
        "Updated the MCP servers",
    );
    run(&sandbox, "doctor", 0);
}

#[test]
fn a_client_without_hooks_needs_the_proxy() {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(DESKTOP), LIST);
    assert_says(
        &run(&sandbox, "install --agent claude-desktop", 2),
        "add --mcp",
    );
    run(&sandbox, "doctor --agent claude-desktop", 1);
    assert!(!run(&sandbox, "install --agent all --mcp --dry-run", 0).contains("plum"));
    run(&sandbox, "install --agent all --mcp", 0);
    assert_says(&run(&sandbox, "doctor", 0), "is behind the proxy");
}

#[cfg(unix)]
#[test]
fn a_broken_list_or_one_that_a_link_leads_to_is_left_alone() {
    let sandbox = Sandbox::new();
    let broken = sandbox.write(sandbox.home.join(".claude.json"), "{\n\"mcpServers\": ");
    assert_says(&run(&sandbox, "install --mcp", 2), "line 2");
    run(&sandbox, "uninstall", 0);
    sandbox.write(&broken, LIST);
    std::os::unix::fs::symlink(&broken, sandbox.project.join(".mcp.json")).unwrap();
    assert_says(
        &run(&sandbox, "install --mcp --project", 2),
        "out of the project",
    );
    assert_eq!(text(broken), LIST);
}
