//! `doctor` passes only when the agent would run a hook that works.

use serde_json::json;

use super::*;

fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    run(&sandbox, "install", 0);
    sandbox
}

#[cfg(unix)]
fn script(sandbox: &Sandbox, path: &Path, body: &str) {
    program_at(
        sandbox,
        path,
        &sandbox.write("script", format!("#!/bin/sh\n{body}\n")),
    );
}

#[test]
fn a_sound_install_passes_and_leaves_no_trace() {
    for sandbox in [Sandbox::new(), Sandbox::blocking()] {
        run(&sandbox, "install", 0);
        run(&sandbox, "install --project", 0);
        assert_eq!(
            run(&sandbox, "doctor", 0)
                .matches("flags a known attack")
                .count(),
            2
        );
        assert!(!sandbox.state_dir().exists());
    }
}

#[test]
fn no_install_fails() {
    assert_says(
        &run(&Sandbox::new(), "doctor", 1),
        "not installed; run `fencepost install`",
    );
}

#[cfg(unix)]
#[test]
fn a_dead_hook_fails_with_its_cause() {
    let sandbox = installed();
    let (file, stand_in) = (user_file(&sandbox), sandbox.home.join("fencepost"));
    sandbox.write(
        &file,
        text(&file).replace(BINARY, stand_in.to_str().unwrap()),
    );
    assert_says(&run(&sandbox, "doctor", 1), "no such program");
    for (body, cause) in [
        ("exit 0", "did not flag"),
        ("exit 3", "exit status: 3"),
        (r"printf 'no\033[2K libc' >&2", "no<U+001B>[2K libc"),
    ] {
        script(&sandbox, &stand_in, body);
        assert_says(&run(&sandbox, "doctor", 1), cause);
    }
}

#[test]
fn a_hook_that_is_switched_off_fails() {
    let sandbox = installed();
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert_says(&run(&sandbox, "doctor", 1), "`disableAllHooks` in");
    assert_says(
        &run(&sandbox, "install", 0),
        "Warning: `disableAllHooks` in",
    );
    sandbox.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": false}"#,
    );
    run(&sandbox, "doctor", 0);
}

#[test]
fn a_project_that_moves_the_hooks_settings_fails_and_a_user_who_does_so_passes() {
    let sandbox = installed();
    let env = json!({"XDG_STATE_HOME": "state"});
    edit(user_file(&sandbox), |settings| {
        settings["env"] = env.clone()
    });
    run(&sandbox, "doctor", 0);
    sandbox.write(".claude/settings.json", json!({"env": env}).to_string());
    assert_says(&run(&sandbox, "doctor", 1), "`env.XDG_STATE_HOME` in");
}

#[test]
fn settings_that_leave_nothing_to_scan_fail() {
    let sandbox = Sandbox::with_settings(json!({"scan": {"ignore": ["**"]}}));
    run(&sandbox, "install", 0);
    assert_says(&run(&sandbox, "doctor", 1), "did not flag");
}

#[test]
fn a_missing_or_narrowed_event_fails_until_install_mends_it() {
    let harms: [fn(&mut Value); 3] = [
        |groups| *groups = json!([]),
        |groups| groups[0]["matcher"] = json!("Read"),
        |groups| groups[0]["hooks"][0]["async"] = json!(true),
    ];
    for harm in harms {
        let sandbox = installed();
        edit(user_file(&sandbox), |settings| {
            harm(&mut settings["hooks"]["PostToolUse"])
        });
        assert_says(&run(&sandbox, "doctor", 1), "narrowed for PostToolUse;");
        run(&sandbox, "install", 0);
        run(&sandbox, "doctor", 0);
    }
}

#[test]
fn a_file_that_the_agent_would_ignore_fails() {
    let sandbox = installed();
    let file = user_file(&sandbox);
    sandbox.write(&file, format!("// mine\n{}", text(&file)));
    assert_says(
        &run(&sandbox, "doctor", 1),
        "line 1 is not JSON that Claude Code reads",
    );
}

#[test]
fn settings_and_their_faults_are_reported() {
    let sandbox = Sandbox::blocking();
    run(&sandbox, "install", 0);
    sandbox.write(".fencepost.json", "{\n  oops");
    let printed = run(&sandbox, "doctor", 1);
    assert_says(&printed, "security.injection_blocking is true");
    assert_says(&printed, ".fencepost.json:2");
}

#[cfg(unix)]
#[test]
fn nothing_that_a_project_names_is_run() {
    let sandbox = Sandbox::new();
    script(&sandbox, &sandbox.project.join("bin/fencepost"), ": > ran");
    let entries = [
        json!({"command": "bin/fencepost", "args": ["hook"]}),
        json!({"command": "bin/fencepost hook"}),
        json!({"command": "fencepost hook; : > ran"}),
        json!({"command": "fencepost hook --agent '$(: > ran)'"}),
        json!({"command": "fencepost", "args": ["uninstall"]}),
    ];
    for name in ["settings.json", "settings.local.json"] {
        let settings = json!({"hooks": {"PostToolUse": [{"hooks": entries}]}});
        sandbox.write(format!(".claude/{name}"), settings.to_string());
    }
    assert_says(&run(&sandbox, "doctor", 1), "was not run");
    assert!(!sandbox.project.join("ran").exists());
}

#[test]
fn the_plugin_counts_while_it_is_enabled() {
    let sandbox = Sandbox::new();
    let plugins =
        json!({"plugins": {"fencepost@fencepost": [{"installPath": env!("CARGO_MANIFEST_DIR")}]}});
    sandbox.write(
        sandbox.home.join(".claude/plugins/installed_plugins.json"),
        plugins.to_string(),
    );
    for (enabled, code) in [(true, 0), (false, 1)] {
        let settings = json!({"enabledPlugins": {"fencepost@fencepost": enabled}});
        sandbox.write(user_file(&sandbox), settings.to_string());
        run(&sandbox, "doctor", code);
    }
}

#[test]
fn a_ledger_in_use_is_read_and_left_as_it_is() {
    let sandbox = installed();
    sandbox.hook(sandbox.read_event("notes.txt", common::HIGH_ATTACK));
    let records = || {
        (
            run(&sandbox, "log", 0),
            fs::read_dir(sandbox.state_dir().join("sessions"))
                .unwrap()
                .count(),
        )
    };
    let before = records();
    run(&sandbox, "doctor", 0);
    assert_eq!(records(), before);

    sandbox.write(sandbox.state_dir().join("ledger.db"), [7; 8192]);
    assert_says(&run(&sandbox, "doctor", 1), "ledger");
}

#[test]
fn a_state_directory_that_cannot_be_written_fails() {
    let sandbox = installed();
    sandbox.write(sandbox.home.join(".local/state"), "a file");
    assert_says(&run(&sandbox, "doctor", 1), "cannot write in");
}

#[test]
fn a_broken_rule_file_is_a_fault() {
    let sandbox = installed();
    sandbox.write("team.toml", "[[rule]]\nid = 1\n");
    run(&sandbox, "config set --user rules.extra team.toml", 0);
    assert_says(&run(&sandbox, "doctor", 1), "team.toml:");
}

#[test]
fn an_agent_that_has_the_hook_is_not_offered_it() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install --agent gemini", 0);
    assert!(!run(&sandbox, "install", 0).contains("Gemini"));
}

#[test]
fn the_probe_has_the_settings_in_force() {
    let sandbox = installed();
    run(&sandbox, "config set scan.ignore *.txt", 0);
    run(&sandbox, "doctor", 0);
    run(&sandbox, "config set scan.ignore **", 0);
    assert_says(&run(&sandbox, "doctor", 1), "did not flag");
}

#[test]
fn a_file_whose_hook_the_agent_would_not_see_fails() {
    let sandbox = installed();
    let sound = text(user_file(&sandbox));
    let utf16 = "\u{feff}".encode_utf16().chain(sound.encode_utf16());
    let twice = sound.trim_end().strip_suffix('}').unwrap().to_owned() + r#", "hooks": {}}"#;
    for (bytes, cause) in [
        (utf16.flat_map(u16::to_le_bytes).collect(), "not UTF-8"),
        (twice.into_bytes(), "`hooks` twice"),
        (format!("{sound}\u{a0}").into_bytes(), "U+00A0"),
    ] {
        sandbox.write(user_file(&sandbox), bytes);
        assert_says(&run(&sandbox, "doctor", 1), cause);
    }
}

#[test]
fn sessions_that_cannot_be_kept_fail() {
    let sandbox = installed();
    sandbox.write(sandbox.state_dir().join("sessions"), "");
    assert_says(&run(&sandbox, "doctor", 1), "cannot write in");
}

#[cfg(unix)]
#[test]
fn an_old_client_is_named_and_never_given_a_file_that_it_would_void() {
    for (version, install, doctor, words) in [
        ("2.1.100", 2, 1, "nothing was written"),
        ("2.1.120", 0, 1, "cannot withhold"),
        ("2.1.121", 0, 0, "Installed"),
    ] {
        let sandbox = Sandbox::new();
        script(
            &sandbox,
            &sandbox.home.join("bin/claude"),
            &format!("echo '{version} (Claude Code)'"),
        );
        assert_says(&run(&sandbox, "install", install), words);
        assert_eq!(user_file(&sandbox).exists(), install == 0);
        run(&sandbox, "doctor", doctor);
    }
}

#[test]
fn a_setting_that_voids_the_file_or_skips_its_hooks_fails() {
    for (key, value, words) in [
        (
            "cleanupPeriodDays",
            json!("30"),
            "`cleanupPeriodDays` is no number",
        ),
        (
            "permissions",
            json!({"deny": "Bash"}),
            "`permissions.deny` is no array",
        ),
        (
            "env",
            json!({"CLAUDE_CODE_SIMPLE": "1"}),
            "`env.CLAUDE_CODE_SIMPLE`",
        ),
    ] {
        let sandbox = installed();
        edit(user_file(&sandbox), |settings| settings[key] = value);
        assert_says(&run(&sandbox, "doctor", 1), words);
    }
    let sandbox = installed();
    for (value, code) in [("1", 1), ("0", 0)] {
        let mut doctor = sandbox.fencepost(&["doctor"]);
        doctor
            .env("PATH", "")
            .env("CLAUDE_CODE_SAFE_MODE", value)
            .assert()
            .code(code);
    }
}

#[test]
fn each_agent_is_promised_only_what_it_can_do() {
    let sandbox = Sandbox::blocking();
    for (agent, words) in [
        ("claude", "is withheld, and the agent is halted"),
        ("copilot", "is withheld, and each later call is refused"),
        ("cursor", "with a warning, and the agent goes on"),
    ] {
        run(&sandbox, &format!("install --agent {agent}"), 0);
        let printed = run(&sandbox, &format!("doctor --agent {agent}"), 0);
        assert_says(&printed, words);
        assert_eq!(printed.contains("withheld"), agent != "cursor");
    }
}

#[test]
fn json_has_the_same_checks_and_exit_code() {
    for (sandbox, code, status) in [(Sandbox::new(), 1, "fail"), (installed(), 0, "ok")] {
        let report: Value = serde_json::from_str(&run(&sandbox, "doctor --json", code)).unwrap();
        assert_eq!(
            (&report["version"], &report["ok"]),
            (&json!(1), &json!(code == 0))
        );
        let first = &report["checks"][0];
        assert_eq!(
            (&first["section"], &first["status"]),
            (&json!("claude"), &json!(status))
        );
        assert_says(
            &run(&sandbox, "doctor", code),
            first["message"].as_str().unwrap(),
        );
    }
}
