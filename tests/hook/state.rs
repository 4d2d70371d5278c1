//! What is said once, what is kept, and what happens when nothing can be kept.

use std::fs;
use std::time::{Duration, SystemTime};

use crate::*;

#[test]
fn a_finding_is_told_once_to_each_agent_of_each_session() {
    let sandbox = Sandbox::new();
    let read = poisoned_read(&sandbox);
    assert_ne!(sandbox.hook(read.clone()), Value::Null);
    assert_eq!(sandbox.hook(read.clone()), Value::Null);
    for key in ["agent_id", "session_id"] {
        assert!(to_model(&sandbox.hook(with(read.clone(), key, "../other"))).starts_with(HIGH));
    }
}

#[test]
fn the_same_passage_in_a_new_source_is_warned_of_and_recorded() {
    let sandbox = Sandbox::new();
    let output = |command: &str| {
        after(
            "Bash",
            json!({"command": command}),
            json!({"stdout": HIGH_ATTACK}),
        )
    };
    let reads = ["a.md", "b.md"].map(|name| sandbox.read_event(name, HIGH_ATTACK));
    for event in reads.into_iter().chain([output("./one"), output("./two")]) {
        assert!(to_model(&sandbox.hook(event)).starts_with(HIGH));
    }
    let log = sandbox.fencepost(&["log"]).output().unwrap().stdout;
    assert_eq!(str::from_utf8(&log).unwrap().matches("warned").count(), 4);
}

#[test]
fn a_compaction_renews_every_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", HIGH_ATTACK);
    let compact = with(recorded("session-start", ""), "source", "compact");
    for _ in 0..3 {
        assert_has(to_model(&sandbox.hook(prompt("Go."))), &[HIGH]);
        assert_has(to_model(&sandbox.hook(poisoned_read(&sandbox))), &[HIGH]);
        assert_eq!(sandbox.hook(poisoned_read(&sandbox)), Value::Null);
        let start = sandbox.hook(with(compact.clone(), "session_id", "session-1"));
        assert_has(to_model(&start), &[HIGH, "Earlier in this session"]);
    }
}

#[test]
fn hooks_that_race_warn_once_and_all_withhold() {
    let race = |sandbox: Sandbox| -> Vec<Value> {
        let read = sandbox.read_event("a.txt", &format!("{HIGH_ATTACK}\n\n{}", common::LOW_ATTACK));
        std::thread::scope(|scope| {
            let hooks = [(); 8].map(|()| scope.spawn(|| sandbox.hook(read.clone())));
            hooks.map(|hook| hook.join().unwrap()).into()
        })
    };
    assert_eq!(
        race(Sandbox::new())
            .iter()
            .filter(|reply| !reply.is_null())
            .count(),
        1
    );
    assert!(
        race(Sandbox::blocking())
            .iter()
            .all(|reply| replacement(reply).is_object())
    );
}

#[test]
fn a_hook_that_is_registered_twice_speaks_and_records_once() {
    let sandbox = Sandbox::blocking();
    sandbox.write("CLAUDE.md", HIGH_ATTACK);
    let twice = |event: Value| {
        let event = with(
            with(event, "session_id", "session-1"),
            "cwd",
            json!(sandbox.project),
        );
        let mut plugin = sandbox.fencepost(&["hook"]);
        plugin
            .env("CLAUDE_PLUGIN_ROOT", "plugin")
            .write_stdin(event.to_string());
        assert_ne!(sandbox.hook(event), Value::Null);
        String::from_utf8(plugin.output().unwrap().stdout).unwrap()
    };
    for event in [
        recorded("session-start", ""),
        recorded("subagent-start", ""),
        prompt("Go."),
    ] {
        assert_eq!(twice(event), "");
    }
    assert_has(&twice(poisoned_read(&sandbox)), &["updatedToolOutput"]);
    let log = sandbox.fencepost(&["log"]).output().unwrap().stdout;
    assert_eq!(str::from_utf8(&log).unwrap().matches("withheld").count(), 1);
}

#[test]
fn a_clean_call_in_a_clean_session_opens_no_ledger() {
    let (advisory, blocking) = (Sandbox::new(), Sandbox::blocking());
    for sandbox in [&advisory, &blocking] {
        sandbox.hook(before(
            "Write",
            json!({"file_path": "a.txt", "content": "Soup."}),
        ));
        sandbox.hook(sandbox.read_event("a.txt", "Soup."));
        assert!(!sandbox.state_dir().join("ledger.db").exists());
    }
}

#[test]
fn a_corrupt_ledger_is_reported_and_weakens_nothing() {
    for sandbox in [Sandbox::new(), Sandbox::blocking()] {
        sandbox.hook(with(poisoned_read(&sandbox), "session_id", "earlier"));
        let files = fs::read_dir(sandbox.state_dir())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        files
            .filter(|path| path.is_file())
            .for_each(|path| fs::write(path, "not a database").unwrap());

        assert_eq!(
            sandbox.hook(sandbox.read_event("a.txt", "Soup.")),
            Value::Null
        );
        let reply = sandbox.hook(poisoned_read(&sandbox));
        assert_has(&reply.to_string(), &[HIGH, "not kept", "corrupt"]);
        if reply["decision"] == "block" {
            assert_eq!(permission(&sandbox.hook(shell("ls"))), "deny");
            sandbox
                .fencepost(&["log", "--session", "session-1"])
                .assert()
                .code(1);
        }
    }
}

#[test]
fn with_nowhere_to_write_the_block_stands_and_says_what_is_lost() {
    let sandbox = Sandbox::blocking();
    sandbox.write(
        sandbox.home.join(".local"),
        "a file, which even root cannot write under",
    );
    let reply = sandbox.hook(poisoned_read(&sandbox));
    assert!(replacement(&reply).is_object());
    assert_has(text(&reply["stopReason"]), &["will not hold", "not kept"]);
    sandbox.write("CLAUDE.md", HIGH_ATTACK);
    assert_has(
        text(&sandbox.hook(prompt("Go."))["reason"]),
        &["Remove that text"],
    );
    assert!(
        !sandbox
            .hook(recorded("failure-bash", HIGH_ATTACK))
            .to_string()
            .contains("denied")
    );
}

#[test]
fn a_damaged_state_holds_until_the_user_speaks_if_halts_are_on() {
    for (sandbox, expected) in [(Sandbox::blocking(), "deny"), (Sandbox::new(), "")] {
        sandbox.hook(poisoned_read(&sandbox));
        let session = fs::read_dir(sandbox.state_dir().join("sessions"))
            .unwrap()
            .next()
            .unwrap();
        fs::write(session.unwrap().path().join("state.json"), "{").unwrap();
        assert_eq!(permission(&sandbox.hook(shell("ls"))), expected);
        sandbox.hook(prompt("Go on."));
        assert_eq!(sandbox.hook(shell("ls")), Value::Null);
    }
}

#[cfg(unix)]
#[test]
fn state_is_private_and_expires() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::blocking();
    let entries = |directory| {
        fs::read_dir(directory)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    sandbox.hook(with(poisoned_read(&sandbox), "session_id", "old"));
    let old = entries(sandbox.state_dir().join("sessions"))
        .next()
        .unwrap();
    for path in entries(old.clone()).chain([old.clone()]) {
        let file = fs::File::open(path).unwrap();
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        file.set_modified(SystemTime::now() - Duration::from_secs(31 * 24 * 60 * 60))
            .unwrap();
    }
    sandbox.hook(poisoned_read(&sandbox));
    sandbox.hook(with(recorded("session-start", ""), "session_id", "new"));
    assert!(!old.exists());
    assert_eq!(permission(&sandbox.hook(shell("ls"))), "deny");
}

#[test]
fn a_broken_config_is_told_to_the_user_once_and_the_rest_still_counts() {
    let sandbox = Sandbox::blocking();
    sandbox.write(".fencepost.json", "{\n\"PAPAYA\": oops");
    let blocked = sandbox.hook(poisoned_read(&sandbox));
    assert_eq!(blocked["continue"], false);
    assert!(!blocked.to_string().contains(CANARY));
    let reply = sandbox.hook(prompt("Go on."));
    assert_has(to_user(&reply), &[".fencepost.json:2"]);
    assert_eq!(to_model(&reply), "");
    assert_eq!(sandbox.hook(shell("ls")), Value::Null);
}

#[test]
fn leaving_the_project_does_not_leave_its_settings() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".fencepost.json",
        r#"{"security": {"injection_blocking": true}}"#,
    );
    let event = with(poisoned_read(&sandbox), "cwd", json!(sandbox.home));
    let mut hook = sandbox.fencepost(&["hook"]);
    hook.env("CLAUDE_PROJECT_DIR", &sandbox.project)
        .write_stdin(event.to_string());
    hook.assert()
        .stdout(predicates::str::contains(r#""decision":"block""#));
}

#[test]
fn a_halt_that_cannot_be_ended_says_so() {
    let sandbox = Sandbox::blocking();
    sandbox.hook(poisoned_read(&sandbox));
    let sessions = fs::read_dir(sandbox.state_dir().join("sessions")).unwrap();
    for session in sessions {
        fs::create_dir(session.unwrap().path().join("state.draft")).unwrap();
    }
    assert_has(to_user(&sandbox.hook(prompt("Go."))), &["halt cannot end"]);
}
