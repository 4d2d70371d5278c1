use std::fs;

use fencepost::detect::Severity;
use serde_json::json;

use crate::common::Sandbox;
use crate::run;

fn generate(arguments: &[&str]) -> String {
    let run = run(&Sandbox::new(), &[&["generate"], arguments].concat());
    assert_eq!((run.code, &*run.stderr), (0, ""));
    run.stdout
}

#[test]
fn the_rule_reference_is_current_and_raises_no_high() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
    let reference = generate(&["rules"]);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(path, &reference).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == reference,
        "docs/rules.md is stale: run `INSTA_UPDATE=always cargo test --test scan reference`"
    );
    assert_ne!(fencepost::scan(&reference).severity(), Some(Severity::High));
}

#[test]
fn completions_know_the_flags_in_every_shell() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            generate(&["completions", shell]).contains("write-baseline"),
            "{shell}"
        );
    }
}

#[test]
fn the_man_page_has_each_command_with_its_flags() {
    let page = generate(&["man"]);
    for part in [
        ".TH fencepost 1",
        ".SS fencepost rules check",
        r"\-\-fail\-on",
        "Exit code",
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn the_schemas_tell_good_from_bad() {
    let validator = |name| {
        let schema = serde_json::from_str(&generate(&[name])).unwrap();
        jsonschema::validator_for(&schema).unwrap()
    };
    let config = validator("config-schema");
    assert!(config.is_valid(&json!({"security": {"injection_blocking": true}})));
    assert!(!config.is_valid(&json!({"security": {"injection_blocking": "yes"}})));
    assert!(!validator("packet-schema").is_valid(&json!({})));
}
