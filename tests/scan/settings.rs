use serde_json::json;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{Run, hook_warns, run, scan};

#[test]
fn a_disabled_rule_is_silent_and_listed_as_such() {
    let disabled = ["instruction-override", "hooks-disabled", "no-such-rule"];
    let sandbox = Sandbox::with_settings(json!({"rules": {"disabled": disabled}}));
    sandbox.write("a.md", HIGH_ATTACK);
    sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    let rules = scan(&sandbox, &["."]).distinct("rule");
    assert!(!rules.iter().any(|rule| disabled.contains(&&**rule)));

    let list = run(&sandbox, &["rules", "list"]);
    assert_eq!(list.stdout.matches("(disabled)").count(), 2);
    assert!(list.stderr.contains("`no-such-rule`, which is no rule"));
}

#[test]
fn an_ignore_glob_starts_at_the_file_that_names_it() {
    let sandbox = Sandbox::new();
    let settings = json!({"scan": {"ignore": ["tests/attacks", "*.snap"]}});
    let settings = sandbox.write("app/ci.json", settings.to_string());
    for path in [
        "app/tests/attacks/a",
        "app/x/tests/attacks/a",
        "app/x/b.snap",
        "c.snap",
    ] {
        sandbox.write(path, HIGH_ATTACK);
    }
    let mut command = sandbox.fencepost(&["scan", "--format", "json"]);
    let run = Run::of(command.env("FENCEPOST_CONFIG", settings));
    assert_eq!(run.flagged(), ["app/x/tests/attacks/a", "c.snap"]);
    assert_eq!(
        run.skipped(),
        ["app/tests/attacks scan-ignore", "app/x/b.snap scan-ignore"]
    );
}

#[test]
fn the_hook_ignores_a_path_but_not_one_that_climbs_out_of_it() {
    let sandbox = Sandbox::with_settings(json!({"scan": {"ignore": ["fixtures"]}}));
    sandbox.write("fixtures/a.md", HIGH_ATTACK);
    sandbox.write("b.md", HIGH_ATTACK);
    assert!(!hook_warns(&sandbox, "fixtures/a.md", HIGH_ATTACK));
    assert!(hook_warns(&sandbox, "fixtures/../b.md", HIGH_ATTACK));
}

#[test]
fn the_hook_ignores_a_url_but_not_one_that_imitates_it() {
    let globs = [
        "https://*.example.com/docs",
        "https://*.example.net",
        "fixtures",
    ];
    let warns = |url: &str| {
        let sandbox = Sandbox::with_settings(json!({"scan": {"ignore": globs}}));
        let reply = sandbox.hook(json!({
            "hook_event_name": "PostToolUse", "tool_name": "WebFetch",
            "tool_input": {"url": url}, "tool_response": {"url": url, "result": HIGH_ATTACK},
        }));
        reply.to_string().contains("INJECTION SCAN")
    };
    assert!(!warns("https://www.example.com/docs/a/b?page=2"));
    for url in [
        "https://example.org/www.example.com/docs",
        "https://example.org?.example.net",
        "https://example.org#.example.net",
        "https://example.org\\.example.net",
        "https://www.example.net@example.org",
        "https://www.example.com/docs/../forum",
        "https://www.example.com/docs/%2E%2e/forum",
        "https://example.org/fixtures/a",
    ] {
        assert!(warns(url), "{url}");
    }
}

#[test]
fn settings_that_cannot_be_read_make_the_scan_incomplete() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", HIGH_ATTACK);
    let mut command = sandbox.fencepost(&["scan", "--format", "json"]);
    let run = Run::of(command.env("FENCEPOST_CONFIG", "gone.json"));
    assert_eq!((run.code, run.flagged()), (2, vec!["a.md".into()]));
}

/// Its rules, samples and tests are full of attacks, and two pages quote the guard's own messages.
#[test]
fn our_own_repository_is_clean_under_its_settings() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let sandbox = Sandbox::new();
    let mut command = sandbox.fencepost(&["scan", "--exclude", "target"]);
    command.env("FENCEPOST_CONFIG", root.join(".fencepost.json"));
    let run = crate::Run::of(command.current_dir(root));
    assert_eq!(run.code, 0, "{}", run.transcript());
}
