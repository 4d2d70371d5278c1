//! `log` and `show`.

use predicates::str::contains;
use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{hash, poisoned, read, read_event, records, run};

#[cfg(unix)]
#[test]
fn a_withheld_text_is_shown_in_context_and_disarmed_or_exactly() {
    let sandbox = Sandbox::blocking();
    let text = poisoned("Soup\u{1b}]0;title\u{7}\u{200b}.") + "\n\n\nFar away.";
    read(&sandbox, "a", &text);
    let prefix = &hash(&text)[..6];

    let shown = crate::shown(&sandbox, prefix);
    for expected in [
        "HIGH instruction-override, line 3",
        "     1 | Soup<U+001B>]0;title<U+0007><U+200B>.\n",
        &format!(">    3 | {HIGH_ATTACK}\n"),
        &format!("fencepost allow {prefix}"),
    ] {
        assert!(shown.contains(expected), "{shown}");
    }
    assert!(!shown.contains("Far away"));
    let full = run(&sandbox, &["show", &prefix.to_uppercase(), "--full"]);
    assert!(full.contains("Far away") && !full.contains('\u{1b}'));
    assert_eq!(run(&sandbox, &["show", prefix, "--raw"]), text);
}

#[cfg(unix)]
#[test]
fn a_warning_keeps_an_excerpt_with_the_line_of_the_file() {
    let (sandbox, text) = (Sandbox::new(), poisoned("Soup."));
    let mut event = read_event(&sandbox, "a", &text);
    event["tool_response"]["file"]["startLine"] = json!(101);
    sandbox.hook(event);

    let shown = crate::shown(&sandbox, &hash(&text));
    assert!(shown.contains(&format!(" 103 | {HIGH_ATTACK}")), "{shown}");
    let raw = sandbox.fencepost(&["show", &hash(&text), "--raw"]).assert();
    raw.code(2)
        .stdout("")
        .stderr(contains("only if it was withheld"));
}

#[test]
fn without_a_terminal_show_prints_no_passage() {
    use base64::prelude::*;

    for sandbox in [Sandbox::new(), Sandbox::blocking()] {
        let text = poisoned(&BASE64_STANDARD.encode(HIGH_ATTACK));
        sandbox.hook(sandbox.read_event(HIGH_ATTACK, &text));
        let shown = run(&sandbox, &["show"]);
        assert!(
            shown.contains("HIGH instruction-override, line 3"),
            "{shown}"
        );
        assert!(
            !shown.contains("PAPAYA") && !shown.contains(&text[..20]),
            "{shown}"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("note.md", "Marigold.");
    run(&sandbox, &["pack", "--objective=x", "note.md"]);
    assert!(!run(&sandbox, &["show", &hash("Marigold.")]).contains("Marigold"));
}

#[test]
fn show_without_a_hash_means_the_latest_finding() {
    let sandbox = Sandbox::blocking();
    sandbox
        .fencepost(&["show"])
        .assert()
        .code(2)
        .stderr(contains("no finding"));
    for dish in ["Soup.", "Stew.", "Pie."] {
        read(&sandbox, dish, &poisoned(dish));
        assert_eq!(run(&sandbox, &["show", "--raw"]), poisoned(dish));
    }
}

#[test]
fn since_takes_an_age_a_date_or_a_time() {
    let sandbox = Sandbox::new();
    read(&sandbox, "old", &poisoned("Soup."));
    let two_days_ago = "UPDATE records SET time = time - 2 * 86400";
    crate::connect(&sandbox).execute(two_days_ago, []).unwrap();
    read(&sandbox, "new", &poisoned("Stew."));
    let latest = records(&sandbox)[1]["time"].as_str().unwrap().to_owned();
    for (since, count) in [
        ("90m", 1),
        ("1d", 1),
        ("1w", 2),
        ("2001-01-31", 2),
        (&latest, 1),
        ("2999-01-01", 0),
    ] {
        assert_eq!(
            run(&sandbox, &["log", "--since", since]).lines().count(),
            count,
            "{since}"
        );
    }
    let bad = sandbox.fencepost(&["log", "--since", "lately"]).assert();
    bad.code(2).stderr(contains("7d"));
}

#[test]
fn a_prefix_must_name_one_text() {
    let sandbox = Sandbox::new();
    let texts = (0..).map(|number| poisoned(&format!("Soup {number}.")));
    for text in texts.filter(|text| hash(text).starts_with('a')).take(2) {
        read(&sandbox, &hash(&text), &text);
    }
    for (prefix, cause) in [
        ("a", "more digits"),
        ("b", "no hash"),
        ("*", "not a hash"),
        ("", "not a hash"),
    ] {
        for command in ["show", "allow", "forget"] {
            sandbox
                .fencepost(&[command, prefix])
                .assert()
                .code(2)
                .stderr(contains(cause));
        }
    }
}

#[test]
fn log_exits_1_only_for_a_blocked_session() {
    let (sandbox, text) = (Sandbox::new(), poisoned("Soup."));
    assert_eq!(run(&sandbox, &["log"]), "");
    assert!(!sandbox.state_dir().exists());
    read(&sandbox, "warned", &text);
    sandbox.write(
        ".fencepost.json",
        r#"{"security": {"injection_blocking": true}}"#,
    );
    read(&sandbox, "blocked", &text);

    assert_eq!(run(&sandbox, &["log"]).lines().count(), 2);
    assert!(run(&sandbox, &["log", "--session", "warned"]).contains("HIGH  warned"));
    let blocked = ["log", "--session", "blocked", "--json"];
    let output = sandbox.fencepost(&blocked).assert().code(1);
    let log: Value = serde_json::from_slice(&output.get_output().stdout).unwrap();
    assert_eq!(log["blocked"], true);
    assert_eq!(log["records"], json!(records(&sandbox)[1..]));
    assert_eq!(log["records"][0]["sha256"], hash(&text));

    run(&sandbox, &["forget", &hash(&text)]);
    sandbox.fencepost(&blocked).assert().code(1);
    // An unset shell variable must not pass for a clean session.
    sandbox
        .fencepost(&["log", "--session", ""])
        .assert()
        .code(2);
}

#[test]
fn log_is_no_finding_whatever_the_names() {
    let sandbox = Sandbox::new();
    let text = poisoned("Soup.");
    sandbox.hook(sandbox.read_event(HIGH_ATTACK, &text));
    sandbox.hook(json!({
        "session_id": HIGH_ATTACK, "tool_name": format!("mcp__{HIGH_ATTACK}"), "tool_response": text,
    }));
    for rule in fencepost::detect::rules() {
        let example = rule.must_match[0];
        sandbox.hook(json!({
            "session_id": rule.id, "tool_name": "Bash",
            "tool_input": {"command": format!("echo \u{1b}[2K{example}")},
            "tool_response": {"stdout": example},
        }));
    }
    assert!(records(&sandbox).len() > 2);
    for arguments in [&["log"][..], &["log", "--json"]] {
        let log = run(&sandbox, arguments);
        assert!(!log.contains("PAPAYA") && !log.contains('\u{1b}'), "{log}");
        let severity = fencepost::scan(&log).severity();
        assert_ne!(severity, Some(fencepost::detect::Severity::High), "{log}");
    }
}
