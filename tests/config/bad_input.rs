//! Settings files that are broken, hostile or saved in another way.

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{BLOCKING, BLOCKING_ON, get, printed};

#[test]
fn a_fault_is_named_with_its_line_and_the_other_layers_count() {
    for (text, message) in [
        ("{\n\n  \"security\": {,\n}", ":3: invalid JSON"),
        ("\n[true]", ":2: not a JSON object"),
        (r#"{"security": true}"#, ":1: `security` must be an object"),
        (
            "{\"security\": {\n\"injection_blocking\": \"true\"}}",
            ":2: `security.injection_blocking` is ignored: it must be true or false",
        ),
        (
            r#"{"security": {"injection_blocking": 1}}"#,
            "must be true or false",
        ),
        (
            r#"{"security": {"injection_blocking": null}}"#,
            "must be true or false",
        ),
        (
            r#"{"security": {"injectionBlocking": true}}"#,
            r#"did you mean {"security": {"injection_blocking""#,
        ),
        (
            r#"{"security.halt": true}"#,
            r#"did you mean {"security": {"halt""#,
        ),
        (
            r#"{"security": {"halt": true, "halt": true}}"#,
            "is set twice",
        ),
        (r#"{"version": 2}"#, "reads version 1"),
        (&"[".repeat(100_000), "nesting"),
        (&" ".repeat(2 << 20), "limit of 1 MiB"),
    ] {
        let sandbox = Sandbox::blocking();
        sandbox.write(".fencepost.json", text);
        let (value, notes) = get(&sandbox, BLOCKING);
        assert_eq!(value, "true");
        assert!(
            notes.contains(".fencepost.json") && notes.contains(message),
            "{notes}"
        );
    }
}

#[test]
fn a_bad_key_leaves_its_neighbours_in_force() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".fencepost.json",
        r#"{"security": {"halt": 0, "injection_blocking": true}}"#,
    );
    assert_eq!(get(&sandbox, BLOCKING).0, "true");
}

#[test]
fn no_message_quotes_the_file() {
    for text in [
        format!(r#"{{"{HIGH_ATTACK}": 1}}"#),
        format!(r#"{{"security": {{"{HIGH_ATTACK}": 1, "taint": "{HIGH_ATTACK}"}}}}"#),
        format!(r#"{{"scan": {{"ignore": ["{HIGH_ATTACK}"]}}}}"#),
        "PAPAYA".to_owned(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".fencepost.json", text);
        let reply = sandbox.hook(sandbox.read_event("notes.md", "Simmer for an hour."));
        assert!(
            reply["systemMessage"]
                .as_str()
                .unwrap()
                .contains(".fencepost.json")
        );
        assert!(!reply.to_string().contains("PAPAYA"), "{reply}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let commented = "// ours\r\n{\"security\": {/* on */ \"injection_blocking\": true,},}\r\n";
    let utf16 = "\u{feff}".encode_utf16().chain(BLOCKING_ON.encode_utf16());
    for bytes in [
        commented.into(),
        format!("\u{feff}{BLOCKING_ON}").into_bytes(),
        utf16.flat_map(u16::to_le_bytes).collect(),
        [b"// caf\xe9\n", BLOCKING_ON.as_bytes()].concat(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".fencepost.json", bytes);
        assert_eq!(get(&sandbox, BLOCKING), ("true".into(), String::new()));
    }
}

#[cfg(unix)]
#[test]
fn a_fifo_or_a_directory_is_reported_at_once() {
    for program in ["mkfifo", "mkdir"] {
        let sandbox = Sandbox::blocking();
        assert!(
            sandbox
                .process(program)
                .arg(".fencepost.json")
                .status()
                .unwrap()
                .success()
        );
        let reply = sandbox.hook(sandbox.read_event("notes.md", HIGH_ATTACK));
        assert_eq!(reply["decision"], "block");
        assert!(get(&sandbox, BLOCKING).1.contains("not a regular file"));
    }
}

#[test]
fn a_missing_file_that_the_environment_names_is_reported() {
    let sandbox = Sandbox::new();
    let mut get = sandbox.fencepost(&["config", "get", BLOCKING]);
    let notes = printed(get.env("FENCEPOST_CONFIG", "gone.json")).1;
    assert!(
        notes.contains("gone.json: FENCEPOST_CONFIG names it"),
        "{notes}"
    );
}
