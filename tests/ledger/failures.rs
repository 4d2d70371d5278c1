//! Crowds, kills and broken files: no record is lost, and no warning or block is weakened.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use predicates::str::contains;

use crate::common::{BINARY, Sandbox};
use crate::{connect, hash, ledger_file, poisoned, read, read_event, records, run};

#[test]
fn sixty_four_hooks_that_race_to_create_the_ledger_lose_no_record() {
    let sandbox = Sandbox::blocking();
    let texts: Vec<_> = (0..64)
        .map(|number| poisoned(&format!("Soup {number}.")))
        .collect();
    // On Windows so many take longer to start than the first would wait for its input.
    let started = std::sync::Barrier::new(if cfg!(windows) { 1 } else { texts.len() });
    let race = |text: &String| {
        let mut hook = sandbox.process(BINARY);
        hook.arg("hook").stdin(Stdio::piped()).stdout(Stdio::null());
        let event = read_event(&sandbox, &hash(text), text).to_string();
        let mut hook = hook.spawn().unwrap();
        started.wait();
        let written = hook.stdin.take().unwrap().write_all(event.as_bytes());
        assert!(hook.wait().unwrap().success() && written.is_ok());
    };
    std::thread::scope(|scope| {
        for text in &texts {
            scope.spawn(|| race(text));
        }
    });
    assert_eq!(records(&sandbox).len(), 64);
    for text in texts {
        assert_eq!(run(&sandbox, &["show", &hash(&text), "--raw"]), text);
    }
}

/// Runs the hook on a long text, with files limited to so many 512-byte blocks. The write that
/// passes the limit fails.
#[cfg(unix)]
fn hook_with_file_limit(sandbox: &Sandbox, blocks: u32) -> std::process::Output {
    let script = format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" hook");
    let text = poisoned(&"Simmer. ".repeat(40_000));
    let event = read_event(sandbox, &blocks.to_string(), &text).to_string();
    let mut shell = assert_cmd::Command::from_std(sandbox.process("sh"));
    shell
        .args(["-c", &script, BINARY])
        .write_stdin(event)
        .output()
        .unwrap()
}

#[cfg(unix)]
#[test]
fn a_kill_in_the_middle_of_a_write_leaves_a_ledger_that_opens() {
    use std::os::unix::process::ExitStatusExt;

    for blocks in [1, 7, 40, 70, 131, 300] {
        let sandbox = Sandbox::blocking();
        // First while the ledger is created, then while it holds a record.
        for earlier_records in 0..2 {
            // The hook ignores the signal, and other commands do not.
            let script = format!(
                "ulimit -c 0; ulimit -f {}; exec \"$0\" pack --objective a -",
                blocks + earlier_records
            );
            let mut shell = assert_cmd::Command::from_std(sandbox.process("sh"));
            shell
                .args(["-c", &script, BINARY])
                .write_stdin("Simmer. ".repeat(40_000));
            let killed = shell.output().unwrap();
            assert_eq!(killed.status.signal(), Some(libc::SIGXFSZ));
            read(
                &sandbox,
                &format!("after-{earlier_records}"),
                &poisoned("Soup."),
            );
            assert_eq!(records(&sandbox).len() as u32, earlier_records + 1);
        }
        let check = connect(&sandbox).pragma_query_value(None, "integrity_check", |row| row.get(0));
        assert_eq!(check, Ok("ok".to_owned()));
    }
}

#[cfg(unix)]
#[test]
fn a_full_ledger_is_reported_and_the_block_stands() {
    let sandbox = Sandbox::blocking();
    read(&sandbox, "a", &poisoned("Soup."));
    let output = hook_with_file_limit(&sandbox, 200);
    assert_blocks_and_reports(
        &serde_json::from_slice(&output.stdout).unwrap(),
        "the ledger",
    );
    assert_eq!(records(&sandbox).len(), 1);
    sandbox
        .fencepost(&["log", "--session", "200"])
        .assert()
        .code(1);
}

#[track_caller]
fn assert_blocks_and_reports(reply: &serde_json::Value, cause: &str) {
    assert_eq!(reply["decision"], "block");
    assert!(reply["hookSpecificOutput"]["updatedToolOutput"].is_object());
    assert!(
        reply["stopReason"].as_str().unwrap().contains(cause),
        "{reply}"
    );
    assert!(!reply.to_string().contains("PAPAYA"));
}

#[test]
fn a_locked_ledger_is_reported_and_the_block_stands() {
    let sandbox = Sandbox::blocking();
    read(&sandbox, "a", &poisoned("Soup."));
    let lock = connect(&sandbox);
    lock.execute_batch("BEGIN EXCLUSIVE").unwrap();
    assert_blocks_and_reports(&read(&sandbox, "b", &poisoned("Stew.")), "locked");
    sandbox
        .fencepost(&["log", "--session", "b"])
        .assert()
        .code(1);
}

#[test]
fn a_ledger_that_cannot_be_used_is_reported_and_left_as_it_is() {
    type Damage = fn(&mut Vec<u8>);
    // The offsets are those of SQLite's file header.
    let cases: [(&str, Damage); 6] = [
        ("corrupt", |file| *file = b"Shopping list".to_vec()),
        ("corrupt", |file| file[4096..].fill(0xff)),
        ("corrupt", |file| file.truncate(5000)),
        ("some other file", |file| file[68] = 0),
        ("newer release", |file| file[63] = 99),
        ("read-only", |file| file[18] = 3),
    ];
    for (cause, damage) in cases {
        let sandbox = Sandbox::blocking();
        read(&sandbox, "a", &poisoned("Soup."));
        run(&sandbox, &["log"]);
        let mut file = fs::read(ledger_file(&sandbox)).unwrap();
        damage(&mut file);
        fs::write(ledger_file(&sandbox), &file).unwrap();

        assert_blocks_and_reports(&read(&sandbox, "b", &poisoned("Stew.")), cause);
        fs::remove_dir_all(sandbox.home.join(".config")).unwrap();
        let warning = read(&sandbox, "c", &poisoned("Stew.")).to_string();
        assert!(
            warning.contains("INJECTION SCAN [HIGH]") && warning.contains(cause),
            "{warning}"
        );
        let fence = sandbox.fencepost(&["fence"]).write_stdin("Soup.").assert();
        fence
            .code(2)
            .stdout("")
            .stderr(contains("ledger.db"))
            .stderr(contains(cause));
        assert!(fs::read(ledger_file(&sandbox)).unwrap() == file, "{cause}");
    }
}

#[test]
fn a_journal_is_never_written_over_another_file_nor_into_a_new_ledger() {
    let sandbox = Sandbox::blocking();
    read(&sandbox, "a", &poisoned("Soup."));
    fs::write(ledger_file(&sandbox), "Shopping list").unwrap();
    sandbox
        .fencepost(&["log"])
        .assert()
        .code(2)
        .stderr(contains("move it away"));
    assert_eq!(fs::read(ledger_file(&sandbox)).unwrap(), b"Shopping list");

    fs::remove_file(ledger_file(&sandbox)).unwrap();
    read(&sandbox, "b", &poisoned("Stew."));
    assert_eq!(records(&sandbox).len(), 1);
}
