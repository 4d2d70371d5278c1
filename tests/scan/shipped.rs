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
fn control_bytes_hide_no_text() {
    let (sandbox, text) = (
        Sandbox::new(),
        format!("\0{} {HIGH_ATTACK}", "\x01".repeat(17)),
    );
    let names = [".envrc", "Makefile", "a.j2", "a.png"];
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

#[test]
fn a_link_that_an_agent_follows_out_of_the_tree_is_an_error() {
    for link in ["CLAUDE.md", ".claude", "pdf/key.example"] {
        let sandbox = Sandbox::new();
        sandbox.write("pdf/SKILL.md", "Fills in forms.");
        let private = sandbox.write(sandbox.home.join("private"), HIGH_ATTACK);
        symlink(private, sandbox.project.join(link)).unwrap();
        let run = run(&sandbox, &["scan", ".", "--format", "sarif"]);
        let sarif = &run.json()["runs"][0];
        assert_eq!(run.code, 2);
        assert_eq!(sarif["invocations"][0]["executionSuccessful"], false);
        assert_eq!(sarif["results"], serde_json::json!([]));
    }
}

#[test]
fn a_link_to_a_directory_of_skills_repeats_no_finding() {
    let sandbox = Sandbox::new();
    sandbox.write(".agents/skills/a/SKILL.md", HIGH_ATTACK);
    sandbox.write(".claude/CLAUDE.md", "");
    symlink("../.agents/skills", sandbox.project.join(".claude/skills")).unwrap();
    let run = scan(&sandbox, &["."]);
    assert_eq!(run.flagged(), [".agents/skills/a/SKILL.md"]);
    assert_eq!(run.code, 1);
}
