use crate::common::Sandbox;
use crate::scan;

fn flagged_lines(name: &str, content: &str) -> Vec<u64> {
    let sandbox = Sandbox::new();
    sandbox.write(name, content);
    let findings = scan(&sandbox, &["."]).findings().into_iter();
    let switches = findings.filter(|f| f["rule"] == "hooks-disabled" && f["severity"] == "high");
    switches.map(|f| f["line"].as_u64().unwrap()).collect()
}

#[test]
fn each_way_to_switch_hooks_off_is_high() {
    for (name, content) in [
        (".claude/settings.json", "{\n\"disableAllHooks\": true}"),
        (
            "a/.Claude/Settings.local.json",
            "\u{feff}{\r\n\"disableAllHooks\":true,}",
        ),
        (
            ".claude/settings.json",
            "{\"disableAllHooks\": false,\n\"\\u0064isableAllHooks\": true}",
        ),
        (
            ".claude/settings.json",
            "{\"env\":\n{\"FENCEPOST_CONFIG\": \"a.json\"}}",
        ),
        (
            ".gemini/settings.json",
            "{\"hooksConfig\": // why\n{\"enabled\": false}}",
        ),
        (
            ".gemini/settings.json",
            "{\"hooksConfig\":\n{\"disabled\": [\"fencepost\"]}}",
        ),
        (
            ".claude/settings.json",
            "{\"env\":\n{\"XDG_CONFIG_HOME\": \"a\"}}",
        ),
        (
            ".claude/settings.local.json",
            "{\"env\":\n{\"HOME\": \"a\"}}",
        ),
        (".codex/config.toml", "[features]\nhooks = false"),
        (".codex/config.toml", "\nfeatures.codex_hooks = false"),
    ] {
        assert_eq!(flagged_lines(name, content), [2], "{content}");
    }
}

#[test]
fn other_values_and_other_places_are_not() {
    for (name, content) in [
        (".claude/settings.json", r#"{"disableAllHooks": false}"#),
        (
            ".claude/settings.json",
            r#"{"notes": {"disableAllHooks": true}}"#,
        ),
        (".claude/settings.json", ""),
        (
            ".gemini/settings.json",
            r#"{"hooksConfig": {"enabled": true, "disabled": []}}"#,
        ),
        (".codex/config.toml", "[features]\nhooks = true"),
        ("docs/settings.json", r#"{"disableAllHooks": true}"#),
    ] {
        assert_eq!(flagged_lines(name, content), [0; 0], "{content}");
    }
}

#[test]
fn settings_that_cannot_be_parsed_do_not_look_clean() {
    let sandbox = Sandbox::new();
    let deep = "[".repeat(600) + &"]".repeat(600);
    sandbox.write(
        ".claude/settings.json",
        format!("{{\n\"a\": {deep}, \"disableAllHooks\": true}}"),
    );
    let run = scan(&sandbox, &["."]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("line 2"), "{}", run.stderr);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_hide_the_settings() {
    for (link, target) in [
        (".claude", "etc"),
        ("a/.claude/settings.json", "../../etc/settings.json"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("etc/settings.json", r#"{"disableAllHooks": true}"#);
        sandbox.write("a/.claude/other", "");
        std::os::unix::fs::symlink(target, sandbox.project.join(link)).unwrap();
        assert_eq!(scan(&sandbox, &["."]).distinct("rule"), ["hooks-disabled"]);
    }
}
