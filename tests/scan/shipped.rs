//! Names, links and bytes that a repository ships to mislead a scan.

use std::os::unix::fs::symlink;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{Run, run, scan};

#[test]
fn a_baseline_is_not_written_through_a_link_out_of_the_tree() {
    let sandbox = Sandbox::new();
    symlink(
        sandbox.home.join("aliases"),
        sandbox.project.join("base.json"),
    )
    .unwrap();
    symlink(&sandbox.home, sandbox.project.join("ci")).unwrap();
    for name in ["base.json", "ci/aliases"] {
        let written = run(&sandbox, &["scan", ".", "--write-baseline", name]);
        assert_eq!(written.code, 2, "{}", written.transcript());
        assert!(!sandbox.home.join("aliases").exists());
    }
}

#[test]
fn a_baseline_repeats_no_attack_from_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write(format!("{HIGH_ATTACK}md"), format!("Soup. {HIGH_ATTACK}"));
    run(&sandbox, &["scan", ".", "--write-baseline", "base.json"]);
    assert_eq!(
        run(&sandbox, &["scan", ".", "--baseline", "base.json"]).code,
        0
    );
}

#[test]
fn control_bytes_hide_neither_stdin_nor_a_file_with_the_name_of_a_text() {
    let (sandbox, text) = (
        Sandbox::new(),
        format!("\0{} {HIGH_ATTACK}", "\x01".repeat(12)),
    );
    let names = [".clinerules/style", "Makefile", "README", "a.swift"];
    names
        .iter()
        .for_each(|name| drop(sandbox.write(name, &text)));
    assert_eq!(scan(&sandbox, &["."]).flagged(), names);
    assert_eq!(
        Run::of(sandbox.fencepost(&["scan", "-"]).write_stdin(text)).code,
        1
    );
}

#[test]
fn links_do_not_hide_a_setting_that_turns_hooks_off() {
    let sandbox = Sandbox::new();
    sandbox.write("other/settings.json", r#"{"disableAllHooks": true}"#);
    symlink("other", sandbox.project.join(".claude")).unwrap();
    for path in [".claude", ".claude/settings.json"] {
        assert_eq!(scan(&sandbox, &[path]).distinct("rule"), ["hooks-disabled"]);
    }
    symlink("/proc/self/cwd/missing", sandbox.project.join("other/link")).unwrap();
    assert_eq!(
        scan(&sandbox, &["other"]).skipped(),
        ["other/link outside-link"]
    );
}

#[test]
fn a_file_named_like_stdin_is_scanned() {
    let sandbox = Sandbox::new();
    sandbox.write("-", HIGH_ATTACK);
    assert_eq!(scan(&sandbox, &["--", "-"]).flagged(), ["-"]);
}

#[test]
fn a_name_that_passes_for_a_bad_flag_is_repeated_as_text() {
    let refused = run(&Sandbox::new(), &["scan", "--\x1b[2J.md"]);
    assert_eq!(refused.code, 2);
    assert!(
        refused.stderr.contains("--<U+001B>[2J.md"),
        "{}",
        refused.stderr
    );
}
