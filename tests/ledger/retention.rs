//! What expires, what stays, and what `forget` leaves on the disk.

use predicates::str::contains;
use serde_json::json;

use crate::common::Sandbox;
use crate::{connect, hash, is_on_disk, poisoned, read, records, run};

fn let_days_pass(sandbox: &Sandbox, days: u32) {
    let sql = "UPDATE records SET time = time - ? * 86400";
    connect(sandbox).execute(sql, [days]).unwrap();
}

#[test]
fn records_and_withheld_texts_expire_but_packed_ones_stay() {
    let sandbox = Sandbox::blocking();
    let [old, packed, again] = ["Marigold.", "Primrose.", "Bluebell."].map(poisoned);
    for text in [&old, &packed, &again] {
        read(&sandbox, &hash(text), text);
    }
    sandbox.write("packed.md", &packed);
    run(&sandbox, &["pack", "--objective=x", "packed.md"]);
    let_days_pass(&sandbox, 29);
    read(&sandbox, "later", &again);
    assert_eq!(records(&sandbox).len(), 4);

    let_days_pass(&sandbox, 2);
    read(&sandbox, "last", &poisoned("Soup."));
    assert!(!is_on_disk(&sandbox, "Marigold"));
    assert_eq!(records(&sandbox).len(), 2);
    for text in [packed, again] {
        assert_eq!(run(&sandbox, &["show", &hash(&text), "--raw"]), text);
    }
}

#[test]
fn packed_texts_are_listed_and_pruned_and_their_packets_still_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("old.md", "Marigold.");
    sandbox.write("new.md", "Primrose.");
    sandbox.write(
        "packet",
        run(&sandbox, &["pack", "--objective=x", "old.md"]),
    );
    let sql = "UPDATE bodies SET time = time - 40 * 86400";
    connect(&sandbox).execute(sql, []).unwrap();
    run(&sandbox, &["pack", "--objective=x", "new.md"]);
    let listed = run(&sandbox, &["log", "--packed"]);
    assert!(listed.contains("9 bytes  old.md") && listed.contains("new.md"));

    let forgot = run(&sandbox, &["forget", "--packed", "--before", "30d"]);
    assert_eq!(forgot, "Forgot 1 packed text.\n");
    assert!(!is_on_disk(&sandbox, "Marigold") && is_on_disk(&sandbox, "Primrose"));
    run(&sandbox, &["audit", "packet"]);
    run(&sandbox, &["forget", "--packed"]);
    assert!(!is_on_disk(&sandbox, "Primrose"));
    assert_eq!(run(&sandbox, &["log", "--packed"]), "");
}

#[test]
fn the_users_retention_applies_when_a_session_starts() {
    let settings =
        json!({"security": {"injection_blocking": true}, "ledger": {"retention_days": 1}});
    let sandbox = Sandbox::with_settings(settings);
    read(&sandbox, "a", &poisoned("Marigold."));
    let_days_pass(&sandbox, 2);
    assert!(is_on_disk(&sandbox, "Marigold"));
    sandbox.hook(json!({"hook_event_name": "SessionStart", "source": "startup"}));
    assert!(!is_on_disk(&sandbox, "Marigold"));
}

#[test]
fn nothing_expires_while_a_fault_may_hide_the_users_retention() {
    let sandbox = Sandbox::blocking();
    read(&sandbox, "a", &poisoned("Marigold."));
    let_days_pass(&sandbox, 100);
    for faulty in [
        r#"{"ledger": {"retention_days": 365}"#,
        r#"{"ledger": {"retention_days": "365"}}"#,
        r#"{"ledger": {"retention": 365}}"#,
    ] {
        sandbox.write(sandbox.home.join(".config/fencepost/config.json"), faulty);
        sandbox.hook(json!({"hook_event_name": "SessionStart", "source": "startup"}));
        let log = sandbox.fencepost(&["log"]).assert();
        log.stdout(contains("withheld"))
            .stderr(contains("config.json:1"));
    }
}

#[test]
fn a_forgotten_text_is_gone_from_the_file_and_its_journal() {
    let sandbox = Sandbox::blocking();
    let (text, other) = (poisoned(&"Marigold. ".repeat(2000)), poisoned("Soup."));
    sandbox.write("flowers.md", &text);
    run(&sandbox, &["pack", "--objective=x", "flowers.md"]);
    read(&sandbox, "a", &text);
    read(&sandbox, "b", &other);
    // Another process that has the ledger open keeps the journal from being deleted.
    let idle = connect(&sandbox);
    idle.execute_batch("PRAGMA schema_version").unwrap();

    run(&sandbox, &["forget", &hash(&text)]);
    assert!(!is_on_disk(&sandbox, "Marigold") && !is_on_disk(&sandbox, "flowers.md"));
    sandbox.fencepost(&["show", &hash(&text)]).assert().code(2);
    assert_eq!(run(&sandbox, &["show", &hash(&other), "--raw"]), other);
}

#[test]
fn forget_says_so_when_a_reader_keeps_the_bytes_on_the_disk() {
    let (sandbox, text) = (Sandbox::blocking(), poisoned("Marigold."));
    read(&sandbox, "a", &text);
    let reader = connect(&sandbox);
    reader
        .execute_batch("BEGIN; PRAGMA schema_version")
        .unwrap();
    let forget = sandbox.fencepost(&["forget", &hash(&text)]).assert();
    forget.code(2).stderr(contains("still on the disk"));

    drop(reader);
    run(&sandbox, &["log"]);
    assert!(!is_on_disk(&sandbox, "Marigold"));
}
