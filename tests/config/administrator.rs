//! The administrator's file, which every other layer can only tighten.

use assert_cmd::Command;
use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{BLOCKING_OFF, printed};

/// A command on a machine whose administrator has these settings.
fn managed(sandbox: &Sandbox, settings: &Value, arguments: &[&str]) -> Command {
    let system = sandbox.home.join("system");
    sandbox.write(system.join("fencepost/config.json"), settings.to_string());
    let mut command = sandbox.fencepost(arguments);
    command.env("XDG_CONFIG_DIRS", system);
    command
}

#[test]
fn each_kind_of_key_can_be_tightened_and_not_loosened() {
    // The key, the administrator's value, the user's, and the result.
    let cases = json!([
        ["security.injection_blocking", true, false, true],
        ["security.halt", false, true, true],
        ["security.taint", "auto", "off", "auto"],
        ["security.taint", "auto", "ask", "ask"],
        ["security.unattended", "auto", false, "auto"],
        [
            "trusted.hosts",
            ["a.example", "b.example"],
            ["b.example", "*"],
            ["b.example"]
        ],
        ["trusted.packages", ["@acme/*"], [], []],
        ["rules.disabled", [], ["instruction-override"], []],
        ["scan.baseline", null, "accepted.json", null],
        ["ledger.retention_days", 90, 1, 90],
        ["ledger.retention_days", 90, 365, 365],
    ]);
    for case in cases.as_array().unwrap() {
        let (key, limit, wanted, result) =
            (case[0].as_str().unwrap(), &case[1], &case[2], &case[3]);
        let (section, name) = key.split_once('.').unwrap();
        let get = |sandbox: &Sandbox| {
            printed(&mut managed(
                sandbox,
                &json!({section: {name: limit}}),
                &["config", "get", key],
            ))
        };
        let shown = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        assert_eq!(get(&Sandbox::new()), (shown(limit), String::new()));
        let (value, warning) = get(&Sandbox::with_settings(json!({section: {name: wanted}})));
        assert_eq!(value, shown(result), "{case}");
        assert_eq!(
            warning.contains("administrator"),
            result != wanted,
            "{case}"
        );
    }
}

#[test]
fn neither_a_trusted_project_nor_a_variable_loosens_the_hook() {
    let sandbox = Sandbox::new();
    let limits = json!({"security": {"injection_blocking": true}, "scan": {"ignore": []}});
    printed(&mut managed(
        &sandbox,
        &limits,
        &["config", "set", "scan.ignore", "**"],
    ));
    let own = sandbox.write("own/fencepost/config.json", BLOCKING_OFF);
    let directories = [sandbox.home.join("system"), sandbox.project.join("own")];
    let mut event = sandbox.read_event("soup.md", HIGH_ATTACK);
    event["cwd"] = json!(sandbox.project);
    let mut hook = managed(&sandbox, &limits, &["hook"]);
    hook.env("FENCEPOST_CONFIG", own).env(
        "XDG_CONFIG_DIRS",
        std::env::join_paths(directories).unwrap(),
    );
    let reply: Value =
        serde_json::from_str(&printed(hook.write_stdin(event.to_string())).0).unwrap();
    assert_eq!(reply["decision"], "block");
}

#[test]
fn a_fault_in_it_is_reported() {
    let settings = json!({"security": {"injection_blocking": "true"}});
    let (_, warning) = printed(&mut managed(
        &Sandbox::new(),
        &settings,
        &["config", "list"],
    ));
    assert!(
        warning.contains("system") && warning.contains("true or false"),
        "{warning}"
    );
}
