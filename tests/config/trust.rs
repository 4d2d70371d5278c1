//! `trust`, and what keeps or ends it.

use std::fs;
use std::os::unix::fs::symlink;

use predicates::str::contains;

use crate::common::Sandbox;
use crate::{BLOCKING, get, printed, set_in};

const LOOSE: &str = r#"{"security": {"halt": false}, "scan": {"baseline": "accepted.json"}}"#;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".fencepost.json", LOOSE);
    sandbox.write("accepted.json", "{}");
    sandbox
}

fn trusted_project() -> Sandbox {
    let sandbox = project();
    assert!(sandbox.at_terminal(&["trust"], "y").status.success());
    assert!(is_trusted(&sandbox));
    sandbox
}

fn is_trusted(sandbox: &Sandbox) -> bool {
    get(sandbox, "security.halt").0 == "false"
}

#[test]
fn only_a_yes_at_a_terminal_gives_trust() {
    let sandbox = project();
    sandbox
        .fencepost(&["trust"])
        .write_stdin("y\n")
        .assert()
        .code(2)
        .stderr(contains("terminal"));
    let declined = sandbox.at_terminal(&["trust"], "");
    assert_eq!(declined.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&declined.stdout)
            .contains("security.halt = false  (needs your trust)")
    );
    assert!(!is_trusted(&sandbox));
}

#[test]
fn a_change_to_the_file_or_to_one_that_it_names_ends_the_trust() {
    for (name, text) in [
        (".fencepost.json", &*format!("{LOOSE} ")),
        ("accepted.json", "[]"),
    ] {
        let sandbox = trusted_project();
        sandbox.write(name, text);
        assert!(!is_trusted(&sandbox));
        assert!(
            get(&sandbox, BLOCKING)
                .1
                .contains("has changed since you trusted it")
        );
    }
}

#[test]
fn trust_can_be_withdrawn() {
    let sandbox = trusted_project();
    sandbox.fencepost(&["trust", "--revoke"]).assert().success();
    assert!(!is_trusted(&sandbox));
}

#[test]
fn set_keeps_trust_and_never_gives_it_to_a_file_that_lacked_it() {
    for (sandbox, expected) in [(trusted_project(), true), (project(), false)] {
        set_in(&sandbox, "", &[BLOCKING, "true"]);
        assert_eq!(is_trusted(&sandbox), expected);
    }
}

#[test]
fn a_link_to_a_trusted_file_is_not_trusted() {
    let sandbox = trusted_project();
    sandbox.write(sandbox.home.join("accepted.json"), "{}");
    symlink(
        sandbox.project.join(".fencepost.json"),
        sandbox.home.join(".fencepost.json"),
    )
    .unwrap();
    let mut command = sandbox.fencepost(&["config", "get", "security.halt"]);
    assert_eq!(printed(command.current_dir(&sandbox.home)).0, "true");
}

#[test]
fn set_does_not_write_through_a_repositorys_link() {
    let sandbox = Sandbox::new();
    let target = sandbox.write(sandbox.home.join("other.json"), "{}");
    symlink(&target, sandbox.project.join(".fencepost.json")).unwrap();
    sandbox
        .fencepost(&["config", "set", BLOCKING, "true"])
        .assert()
        .code(2)
        .stderr(contains("is a link"));
    assert_eq!(fs::read_to_string(target).unwrap(), "{}");
}

#[test]
fn the_review_disarms_terminal_codes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".fencepost.json",
        r#"{"scan": {"baseline": "\u001b[2K", "ignore": ["\u009b2K\u202e"]}}"#,
    );
    let shown = String::from_utf8(sandbox.at_terminal(&["trust"], "n").stdout).unwrap();
    assert!(
        shown.contains("<U+001B>[2K") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
        "{shown}"
    );
}
