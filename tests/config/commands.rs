//! `config set`, `unset` and `list`, and the schema.

use std::fs;

use predicates::str::contains;
use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::{BLOCKING, get, printed, set_in};

#[test]
fn set_and_unset_keep_comments_and_other_keys() {
    let sandbox = Sandbox::new();
    let original = "{\r\n  // Ours.\r\n  \"security\": {\r\n    \"halt\": true\r\n  }\r\n}\r\n";
    let path = sandbox.write(".fencepost.json", original);
    set_in(&sandbox, "", &[BLOCKING, "true"]);
    let expected = original.replace("true", "true,\r\n    \"injection_blocking\": true");
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
    sandbox
        .fencepost(&["config", "unset", BLOCKING])
        .assert()
        .success();
    assert_eq!(fs::read_to_string(&path).unwrap(), original);
}

#[test]
fn add_keeps_the_list_and_never_writes_over_a_faulty_one() {
    let sandbox = Sandbox::new();
    let add = |key, item| sandbox.fencepost(&["config", "add", key, item]).assert();
    for host in ["a.example", "b.example", "a.example"] {
        add("trusted.hosts", host).success();
    }
    let hosts = r#"["a.example","b.example"]"#;
    assert_eq!(get(&sandbox, "trusted.hosts").0, hosts);
    add(BLOCKING, "true").code(2).stderr(contains("no list"));

    let faulty = r#"{"trusted": {"hosts": ["a.example", 7]}}"#;
    let path = sandbox.write(".fencepost.json", faulty);
    add("trusted.hosts", "b.example").code(2);
    assert_eq!(fs::read_to_string(path).unwrap(), faulty);
}

#[test]
fn remove_takes_back_one_entry() {
    let sandbox = Sandbox::new();
    let config = |words: &[&str]| {
        sandbox
            .fencepost(&[&["config", "--user"], words].concat())
            .assert()
    };
    config(&["add", "trusted.hosts", "a.example", "b.example"]).success();
    config(&["remove", "trusted.hosts", "a.example"]).success();
    config(&["remove", "trusted.hosts", "c.example"]).code(2);
    config(&["get", "trusted.hosts"]).stdout("[\"b.example\"]\n");
}

#[test]
fn set_replaces_every_copy_of_a_key() {
    let sandbox = Sandbox::new();
    let twice =
        r#"{"security": {"injection_blocking": false}, "security": {"injection_blocking": false}}"#;
    sandbox.write(".fencepost.json", twice);
    set_in(&sandbox, "", &[BLOCKING, "true"]);
    assert_eq!(get(&sandbox, BLOCKING), ("true".into(), String::new()));
}

#[test]
fn from_a_subdirectory_set_writes_at_the_root_and_paths_still_lead_there() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write("tools/a.toml", "");
    set_in(&sandbox, "tools", &["rules.extra", "a.toml", "b.toml"]);
    assert_eq!(
        get(&sandbox, "rules.extra").0,
        r#"["tools/a.toml","tools/b.toml"]"#
    );
}

#[test]
fn a_wrong_key_or_value_is_refused_and_nothing_is_written() {
    for (key, value, message) in [
        ("security", "true", "unknown key `security`"),
        (
            "security.blocking",
            "true",
            "did you mean `security.injection_blocking`",
        ),
        (BLOCKING, "yes", "true or false"),
        ("security.taint", "always", r#""warn" or "ask""#),
        ("scan.ignore", "a[", "unclosed"),
        ("ledger.retention_days", "7", "add --user"),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .fencepost(&["config", "set", key, value])
            .assert()
            .code(2)
            .stderr(contains(message));
        assert!(!sandbox.project.join(".fencepost.json").exists());
    }
}

#[test]
fn a_file_that_does_not_parse_is_left_alone() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(".fencepost.json", "{\n\"security\": ");
    sandbox
        .fencepost(&["config", "set", BLOCKING, "true"])
        .assert()
        .code(2)
        .stderr(contains(".fencepost.json:2"));
    assert_eq!(fs::read_to_string(path).unwrap(), "{\n\"security\": ");
}

#[test]
fn set_says_when_another_file_overrules_it() {
    let sandbox = Sandbox::new();
    set_in(&sandbox, "", &[BLOCKING, "true"]);
    let notes = printed(&mut sandbox.fencepost(&["config", "set", "--user", BLOCKING, "false"])).1;
    assert!(notes.contains("Here it is true"), "{notes}");
}

#[test]
fn the_list_the_schema_and_the_manual_have_the_same_keys() {
    let schema: Value =
        serde_json::from_str(include_str!("../../schemas/config.schema.json")).unwrap();
    let manual = include_str!("../../docs/configuration.md");
    let list = printed(&mut Sandbox::new().fencepost(&["config", "list"])).0;
    let entries: Vec<_> = list
        .lines()
        .filter_map(|line| line.split_once(" = "))
        .collect();
    assert_eq!(entries.len(), 14);
    for (key, value) in entries {
        let (section, name) = key.split_once('.').unwrap();
        let default = schema["properties"][section]["properties"][name]["default"].to_string();
        assert_eq!(value, format!("{}  (default)", default.trim_matches('"')));
        assert!(
            manual.contains(&format!("| `{key}` | `{default}` |")),
            "{key}"
        );
    }
}

#[test]
fn the_published_schema_is_current_and_agrees_with_the_reader() {
    let sandbox = Sandbox::new();
    let generated = printed(&mut sandbox.fencepost(&["generate", "config-schema"])).0;
    assert_eq!(
        generated,
        include_str!("../../schemas/config.schema.json").trim_end()
    );
    let schema = jsonschema::validator_for(&serde_json::from_str(&generated).unwrap()).unwrap();
    for settings in [
        json!({"$schema": "x", "version": 1, "security": {"taint": "warn"}, "scan": {"baseline": null}}),
        json!({"ledger": {"retention_days": 7}, "rules": {"disabled": ["a"]}}),
        json!({"ledger": {"retention_days": 0}}),
        json!({"security": {"halt": "no"}}),
        json!({"security": {"extra": []}}),
        json!({"rules": {"extra": "a.toml"}}),
    ] {
        let notes = get(&Sandbox::with_settings(settings.clone()), BLOCKING).1;
        assert_eq!(schema.is_valid(&settings), notes.is_empty(), "{settings}");
    }
}

#[test]
fn set_warns_of_a_value_that_names_nothing() {
    for (key, value, warning) in [
        ("rules.disabled", "instruction-overide", "which is no rule"),
        ("rules.extra", "team.toml", "cannot read the rule file"),
        ("scan.baseline", "accepted.json", "cannot use the baseline"),
    ] {
        let sandbox = Sandbox::new();
        let set = sandbox.fencepost(&["config", "set", key, value]).assert();
        set.success().stderr(predicates::str::contains(warning));
    }
}

#[test]
fn set_keeps_the_comments_of_the_items_that_stay() {
    let sandbox = Sandbox::new();
    let list = "{\"scan\": {\"ignore\": [\n  \"a\", // fixtures\n  \"b\" // vendored\n]}}";
    let file = sandbox.write(sandbox.home.join(".config/fencepost/config.json"), list);
    set_in(&sandbox, "", &["--user", "scan.ignore", "a", "c"]);
    assert_eq!(get(&sandbox, "scan.ignore").0, r#"["a","c"]"#);
    assert!(fs::read_to_string(file).unwrap().contains("// fixtures"));
}

#[test]
fn set_refuses_an_edit_that_would_lose_text() {
    for (bytes, cause) in [
        (&b"// caf\xe9\n{}"[..], "not UTF-8"),
        (br#"{"rules": ["mine.toml"]}"#, "not an object"),
    ] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(".fencepost.json", bytes);
        let mut set = sandbox.fencepost(&["config", "set", "rules.disabled", "[]"]);
        set.assert().code(2).stderr(contains(cause));
        assert_eq!(fs::read(file).unwrap(), bytes);
    }
}

#[test]
#[cfg(unix)]
fn sets_that_run_at_once_all_count() {
    let sandbox = Sandbox::new();
    let settings = [
        (BLOCKING, "true"),
        ("security.halt", "false"),
        ("security.taint", "ask"),
        ("security.fence_output", "true"),
    ];
    std::thread::scope(|scope| {
        for (key, value) in settings {
            let sandbox = &sandbox;
            scope.spawn(move || set_in(sandbox, "", &["--user", key, value]));
        }
    });
    for (key, value) in settings {
        assert_eq!(get(&sandbox, key).0, value);
    }
}
