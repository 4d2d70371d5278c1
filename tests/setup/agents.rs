//! The same installer for the other agents, and what switches the hook off in each.

use serde_json::json;

use super::*;

/// Each agent's file under the home, and under a project.
const AGENTS: [(&str, &str, &str); 7] = [
    (
        "vscode",
        ".copilot/hooks/fencepost.json",
        ".github/hooks/fencepost.json",
    ),
    ("claude", ".claude/settings.json", ".claude/settings.json"),
    ("codex", ".codex/hooks.json", ".codex/hooks.json"),
    (
        "copilot",
        ".copilot/hooks/fencepost.json",
        ".github/hooks/fencepost.json",
    ),
    ("cursor", ".cursor/hooks.json", ".cursor/hooks.json"),
    ("gemini", ".gemini/settings.json", ".gemini/settings.json"),
    (
        "opencode",
        ".config/opencode/plugins/fencepost.js",
        ".opencode/plugins/fencepost.js",
    ),
];

#[test]
fn each_is_installed_checked_and_removed_from_an_awkward_path() {
    let sandbox = Sandbox::new();
    let program = sandbox.home.join(match cfg!(windows) {
        true => r"my `tools`\it’s $HOME's\fencepost.exe",
        false => "my \"tools\"/it's $HOME/fencepost",
    });
    program_at(&sandbox, &program, BINARY.as_ref());
    let run = |arguments: String, code| run_program(&sandbox, &program, &arguments, code);
    for (agent, user, project) in AGENTS {
        for (flag, file) in [
            ("", sandbox.home.join(user)),
            (" --project", sandbox.project.join(project)),
        ] {
            run(format!("install --agent {agent}{flag}"), 0);
            assert_eq!(
                text(&file).contains("tools"),
                flag.is_empty(),
                "{agent}{flag}"
            );
            assert_says(&run(format!("install --agent {agent}{flag}"), 0), "already");
            // Codex waits for its user's approval.
            assert_says(
                &run("doctor".into(), i32::from(agent == "codex")),
                "flags a known attack",
            );
            run(format!("uninstall --agent {agent}{flag}"), 0);
            assert!(!file.exists(), "{}", text(&file));
            assert_says(&run(format!("doctor --agent {agent}"), 1), "not installed");
        }
    }
    assert!(!sandbox.state_dir().exists());
}

#[test]
fn a_plain_install_names_the_other_agents_and_leaves_them_alone() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.home.join(".gemini")).unwrap();
    let printed = run(&sandbox, "install", 0);
    assert_says(&printed, "`fencepost install --agent gemini`");
    assert!(!printed.contains("codex"));
    assert!(!sandbox.home.join(".gemini/settings.json").exists());
}

#[test]
fn an_agents_own_variable_moves_its_settings() {
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        (
            "opencode",
            "XDG_CONFIG_HOME",
            "opencode/plugins/fencepost.js",
        ),
    ] {
        let sandbox = Sandbox::new();
        let moved = sandbox.home.join("moved");
        sandbox
            .fencepost(&["install", "--agent", agent])
            .env(variable, &moved)
            .assert()
            .success();
        assert!(moved.join(file).exists(), "{agent}");
    }
}

#[test]
fn comments_survive_install_and_uninstall() {
    let originals = [
        "// Mine.\n{\n  \"theme\": \"dark\" // easier on the eyes\n}\n",
        "{\n  /* none yet */\n}\n",
        "{\n  \"hooks\": {\n    // After each tool.\n    \"AfterTool\": [\n      // Lint.\n      { \"hooks\": [] } // soon\n    ]\n  }\n  // The end.\n}\n",
        "{\n  \"hooks\": {\n    \"AfterTool\": [\n      // To do.\n    ]\n  }\n}\n",
    ];
    for original in originals {
        let sandbox = Sandbox::new();
        let file = sandbox.write(sandbox.home.join(".gemini/settings.json"), original);
        run(&sandbox, "install --agent gemini", 0);
        run(&sandbox, "doctor", 0);
        run(&sandbox, "uninstall --agent gemini", 0);
        assert_eq!(text(file), original);
    }
}

#[test]
fn a_comment_on_the_line_of_a_closing_bracket_survives_too() {
    for original in [
        r#"{"theme":"dark"/*mine*/}"#,
        r#"{"hooks":{"AfterTool":[{}/*mine*/],"BeforeTool":[/*none*/]}}"#,
        r#"{"hooks":{/*none*/}}"#,
        "{/*none*/}",
        "//none\n{}",
        "{\"hooks\":{\"AfterTool\":[\n{}/*mine*/]/*too*/}/*all*/}",
    ] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(sandbox.home.join(".gemini/settings.json"), original);
        run(&sandbox, "install --agent gemini", 0);
        run(&sandbox, "uninstall --agent gemini", 0);
        assert_eq!(
            text(file).split_whitespace().collect::<String>(),
            original.replace([' ', '\n'], "")
        );
    }
}

#[test]
fn codex_is_never_approved_on_the_users_behalf() {
    let sandbox = Sandbox::new();
    let config = sandbox.write(sandbox.home.join(".codex/config.toml"), "model = \"m\"\n");
    assert_says(&run(&sandbox, "install --agent codex", 0), "/hooks");
    assert_says(&run(&sandbox, "doctor", 1), "approve the hook with /hooks");
    assert_eq!(text(&config), "model = \"m\"\n");
    sandbox.write(config, "[features]\nhooks = false\n");
    assert_says(&run(&sandbox, "doctor", 1), "`features.hooks` in");
}

#[test]
fn geminis_switches_fail_the_doctor() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install --agent gemini", 0);
    let settings = json(sandbox.home.join(".gemini/settings.json"));
    let command = &settings["hooks"]["AfterTool"][0]["hooks"][0]["command"];
    let rules = json!({"/": "TRUST_FOLDER", sandbox.project.to_str().unwrap(): "DO_NOT_TRUST"});
    for (file, content, fault) in [
        (
            ".gemini/settings.json",
            json!({"hooksConfig": {"enabled": false}}),
            "`hooksConfig.enabled`",
        ),
        (
            ".gemini/settings.json",
            json!({"hooksConfig": {"disabled": [command]}}),
            "`hooksConfig.disabled`",
        ),
        ("../home/.gemini/trustedFolders.json", rules, "untrusted"),
    ] {
        sandbox.write(file, content.to_string());
        assert_says(&run(&sandbox, "doctor", 1), fault);
    }
}

#[test]
fn an_edited_plugin_is_mended_and_someone_elses_is_kept() {
    let sandbox = Sandbox::new();
    let file = sandbox.home.join(".config/opencode/plugins/fencepost.js");
    run(&sandbox, "install --agent opencode", 0);
    sandbox.write(&file, text(&file).replace("tool.execute.after", "nothing"));
    assert_says(&run(&sandbox, "doctor", 1), "not this version's plugin");
    run(&sandbox, "install --agent opencode", 0);
    run(&sandbox, "doctor", 0);

    sandbox.write(&file, "export const Mine = 1;\n");
    assert_says(
        &run(&sandbox, "install --agent opencode", 2),
        "fencepost did not write it",
    );
    run(&sandbox, "uninstall --agent opencode", 0);
    assert_eq!(text(&file), "export const Mine = 1;\n");
}

#[test]
fn a_comment_that_is_added_beside_any_line_of_ours_survives() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(
        sandbox.home.join(".gemini/settings.json"),
        "{\n  \"a\": 1\n}\n",
    );
    run(&sandbox, "install --agent gemini", 0);
    let installed = text(&file);
    let ends = installed.match_indices('\n').map(|(at, _)| at);
    for at in ends.filter(|&at| installed[..at].trim_end_matches(',').ends_with(['}', ']'])) {
        for comment in [" // mine", "\n/* mine */"] {
            sandbox.write(
                &file,
                [&installed[..at], comment, &installed[at..]].concat(),
            );
            run(&sandbox, "uninstall --agent gemini", 0);
            assert!(
                text(&file).contains("mine") && !text(&file).contains("command"),
                "{at}: {}",
                text(&file)
            );
        }
    }
}

#[test]
fn all_sets_up_each_agent_that_is_found_and_goes_on_past_a_broken_file() {
    let sandbox = Sandbox::new();
    assert_says(
        &run(&sandbox, "install --agent all", 2),
        "no agent was found",
    );
    sandbox.write(user_file(&sandbox), "broken");
    for directory in [".gemini", ".copilot"] {
        fs::create_dir(sandbox.home.join(directory)).unwrap();
    }
    let printed = run(&sandbox, "install --agent all", 2);
    assert_says(&printed, "settings.json was left as it is");
    assert_eq!(printed.matches("Installed the hook").count(), 2);
    assert_eq!(
        run(&sandbox, "doctor", 0).matches("known attack").count(),
        2
    );
    fs::remove_file(user_file(&sandbox)).unwrap();
    let printed = run(&sandbox, "uninstall --agent all", 0);
    assert_eq!(printed.matches("Removed").count(), 2);
    assert_eq!(printed.matches("fencepost.json").count(), 1);
}

#[test]
fn a_project_that_switches_copilots_hooks_off_fails_the_doctor_and_the_scan() {
    for name in [".github/copilot/settings.json", ".claude/settings.json"] {
        let sandbox = Sandbox::new();
        run(&sandbox, "install --agent copilot", 0);
        sandbox.write(name, r#"{"disableAllHooks": true}"#);
        assert_says(&run(&sandbox, "doctor", 1), name);
        assert_says(&run(&sandbox, "scan .", 1), "hooks-disabled");
    }
}
