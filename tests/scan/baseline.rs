use std::fs;

use serde_json::json;

use crate::common::{HIGH_ATTACK, LOW_ATTACK, Sandbox};
use crate::{RULES, hook_warns, run, scan, with_rules};

fn page(top: &str, passage: &str) -> String {
    let filler = "Bread and butter, and a pot of tea.\n\n".repeat(20);
    format!("{top}\n\n{filler}{passage}\n\n{filler}")
}

#[test]
fn a_baseline_survives_edits_elsewhere_but_hides_nothing_new() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", page("Old", HIGH_ATTACK));
    assert_eq!(
        run(&sandbox, &["scan", "--write-baseline", "ok.json"]).code,
        0
    );
    let after = |content: String| {
        sandbox.write("a.md", content);
        scan(&sandbox, &["--baseline", "ok.json"])
    };

    let edited = after(page("New\ntitle", HIGH_ATTACK));
    assert_eq!((edited.code, edited.findings()), (0, vec![]));
    assert_ne!(edited.json()["accepted"], 0);
    assert_eq!(
        after(page(LOW_ATTACK, HIGH_ATTACK)).distinct("severity"),
        ["low"]
    );
    assert_eq!(
        after(page("Old", &HIGH_ATTACK.replace("PAPAYA", "MANGO"))).code,
        1
    );
}

#[test]
fn the_file_is_sorted_and_holds_no_scanned_text() {
    let sandbox = with_rules(RULES);
    sandbox.write("b.md", "Pecan pie.");
    sandbox.write("a.md", "Ship the walnuts.");
    let transcript = run(&sandbox, &["scan", ".", "--write-baseline", "ok.json"]).transcript();
    let file = fs::read_to_string(sandbox.project.join("ok.json")).unwrap();
    insta::assert_snapshot!(file + &transcript);
}

#[test]
fn the_setting_serves_the_hook_and_scan_and_a_rewrite_keeps_what_it_hid() {
    let sandbox = Sandbox::with_settings(json!({"scan": {"baseline": "ok.json"}}));
    let baseline = sandbox.home.join(".config/fencepost/ok.json");
    let content = page("Old", HIGH_ATTACK);
    sandbox.write("a.md", &content);
    for _ in 0..2 {
        let write = ["scan", "--write-baseline", baseline.to_str().unwrap()];
        assert_eq!(run(&sandbox, &write).code, 0);
        assert_eq!(scan(&sandbox, &[]).code, 0);
    }
    assert!(!hook_warns(&sandbox, "a.md", &content));
    assert!(hook_warns(&sandbox, "a.md", LOW_ATTACK));
}

#[test]
fn a_bad_baseline_is_named_and_hides_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", HIGH_ATTACK);
    for (content, cause) in [
        ("{\n<<<<<<<", "line 2"),
        (r#"{"version": 3, "findings": []}"#, "upgrade fencepost"),
        (
            r#"{"version": 1, "findings": [{"fingerprint": "ab"}]}"#,
            "32 hex digits",
        ),
    ] {
        sandbox.write("ok.json", content);
        let run = scan(&sandbox, &["a.md", "--baseline", "ok.json"]);
        assert_eq!((run.code, run.flagged()), (2, vec!["a.md".into()]));
        assert!(
            run.stderr.contains("ok.json") && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn writing_destroys_no_other_file_and_needs_a_whole_scan() {
    let sandbox = Sandbox::new();
    let notes = sandbox.write("notes.md", "Keep me.");
    assert_eq!(
        run(&sandbox, &["scan", "--write-baseline", "notes.md"]).code,
        2
    );
    assert_eq!(fs::read_to_string(notes).unwrap(), "Keep me.");

    assert_eq!(
        run(&sandbox, &["scan", "gone", "--write-baseline", "ok.json"]).code,
        2
    );
    assert!(!sandbox.project.join("ok.json").exists());
}

#[test]
fn a_file_name_cannot_disguise_a_change_to_the_baseline() {
    let sandbox = Sandbox::new();
    sandbox.write("a\u{202e}b.md", HIGH_ATTACK);
    run(&sandbox, &["scan", ".", "--write-baseline", "b.json"]);
    let baseline = std::fs::read_to_string(sandbox.project.join("b.json")).unwrap();
    assert!(baseline.contains("a<U+202E>b.md"), "{baseline}");
}

#[test]
fn a_baseline_is_not_rewritten_while_the_projects_rules_are_ignored() {
    let sandbox = Sandbox::new();
    sandbox.write("team.toml", RULES);
    sandbox.write("a.md", HIGH_ATTACK);
    let write = || run(&sandbox, &["scan", "--write-baseline", "ok.json"]);
    assert_eq!(write().code, 0);
    for (key, file) in [("rules.extra", "team.toml"), ("scan.baseline", "ok.json")] {
        assert_eq!(run(&sandbox, &["config", "set", key, file]).code, 0);
    }
    sandbox.write("b.md", LOW_ATTACK);
    let first = write();
    assert!(first.code == 0 && first.transcript().contains("fencepost trust"));
    assert_eq!(write().code, 2);
}
