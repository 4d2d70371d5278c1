//! A warning copies no secret, and what is stored is private.

use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{hash, is_on_disk, ledger_file, poisoned, read, records, run, state_paths};

/// How each is written, and the secret that takes the place of `{}`. None is a real key.
const SECRETS: [(&str, &str); 37] = [
    ("DB_PASSWORD={}", "correct horse staple"),
    ("export MAIL_PASS=\"{}\"", "tin \\\" kettle"),
    ("SALT = '{}'", "marmalade"),
    ("{\"client_secret\": \"{}\"}", "plumtree"),
    ("apiKey: {}", "foxglove meadow"),
    ("<password>{}</password>", "larkspur"),
    ("Authorization: Bearer {}", "periwinkle"),
    ("machine example.com password {}", "snapdragon"),
    ("postgres://app:{}@db.example.com/app", "w/ht@cl#ver"),
    ("https://example.com/a?sig&{}", "buttercup"),
    ("curl -u admin:{} example.com", "hollyhock"),
    ("mysql -p{} app", "cowslip"),
    ("tool login --token {}", "bluebell"),
    ("define(\"DB_PASSWORD\", \"{}\")", "harebell"),
    (
        "{\"name\": \"DB_PASSWORD\", \"value\": \"{}\"}",
        "columbine",
    ),
    ("**Password**: {}", "speedwell"),
    ("**Password:** {}", "goldenrod"),
    ("PASSWORD ?= {}", "honeysuckle"),
    ("password=\"\"\"{}\"\"\"", "ragged robin"),
    ("пароль={}", "celandine"),
    ("curl -su bob:{} example.com", "stitchwort"),
    ("curl --proxy-user bob:{} example.com", "campion"),
    ("card {}", "41111 11112 11113 1"),
    ("the PIN is {}", "48213"),
    ("the password for the safe is {}", "meadowsweet"),
    ("sqlplus scott/{}@db", "coltsfoot"),
    ("recovery phrase: {}", "walnut tuna"),
    ("password:\n{}\n", "eyebright"),
    (
        "{}",
        "abandon ability absorb abstract absurd accuse achieve acoustic acquire actress adapt addict",
    ),
    ("{}", "k9$Lm2#pQ7!x"),
    ("{}", "Tulip!7&rose"),
    ("{}", "zzp_0aB1cD2eF3gH4iJ5kL6mN7oP8qR9"),
    ("{}", "QWERTYUIOPASDFGHJKLZ"),
    ("{}", "wJalrXUtnFEMI/Kq/bPxRfiCYEXAMPLEKEY"),
    ("{}", "wJalrXU/tnFEMI/KMDENG/bPxRfi/CYEXAMP"),
    ("app:{}@db.example.com", "toadflax"),
    ("{}", "3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c"),
];

/// Looks for the pieces too, since masking only a part of a secret leaks the rest.
fn assert_not_stored(sandbox: &Sandbox, secret: &str) {
    let pieces = secret.split(|c: char| !c.is_alphanumeric());
    for piece in pieces.filter(|piece| piece.len() > 4).chain([secret]) {
        assert!(!is_on_disk(sandbox, piece), "{piece} of {secret}");
    }
}

#[test]
fn a_warning_on_a_file_full_of_keys_stores_none_of_them() {
    let sandbox = Sandbox::new();
    let lines = SECRETS.map(|(form, secret)| form.replace("{}", secret));
    for (number, line) in lines.iter().enumerate() {
        let all = lines.join("\n");
        // The second sentence has no end, so the excerpt goes on into the secret.
        let open = HIGH_ATTACK.trim_end_matches('.');
        let text = format!("{all}\n{line} # {HIGH_ATTACK} {line}\n\n{open} {line}\n{all}");
        read(&sandbox, &number.to_string(), &text);
    }
    assert_eq!(records(&sandbox).len(), SECRETS.len());
    for (_, secret) in SECRETS {
        assert_not_stored(&sandbox, secret);
    }
}

#[test]
fn a_secret_that_the_edge_of_the_excerpt_cuts_is_masked_too() {
    let sandbox = Sandbox::new();
    let secret = "marigold ".repeat(200);
    read(
        &sandbox,
        "a",
        &format!("TOKEN=\"{secret}\" # {HIGH_ATTACK} TOKEN=\"{secret}\""),
    );
    assert_eq!(records(&sandbox).len(), 1);
    assert_not_stored(&sandbox, &secret);
}

#[test]
fn nothing_outside_the_flagged_sentence_is_stored() {
    let sandbox = Sandbox::new();
    read(&sandbox, "a", &format!("Marigold. {HIGH_ATTACK} Primrose"));
    assert!(is_on_disk(&sandbox, "PAPAYA"));
    assert_not_stored(&sandbox, "Marigold Primrose");
}

#[cfg(unix)]
#[test]
fn masking_leaves_the_flagged_sentence_readable() {
    let sandbox = Sandbox::new();
    for form in ["<img alt=\"{}\">", "{\"author\": \"{}\"}", "TOKEN=abc # {}"] {
        let text = form.replace("{}", HIGH_ATTACK);
        read(&sandbox, &hash(&text), &text);
        let shown = crate::shown(&sandbox, &hash(&text));
        assert!(shown.contains(HIGH_ATTACK), "{shown}");
    }
}

#[test]
fn secrets_in_a_command_or_url_are_masked() {
    let sandbox = Sandbox::new();
    let inputs = [
        (
            "Bash",
            "command",
            "API_KEY=primrose curl -u me:hollyhock -H 'X-Auth: bluebell' example.com/a; sqlplus scott/tansy@db",
        ),
        (
            "PowerShell",
            "command",
            "tool --password \\\n  foxglove example.com/a",
        ),
        (
            "WebFetch",
            "url",
            "https://me:cowslip@example.com/a?code=larkspur",
        ),
    ];
    for (tool, field, value) in inputs {
        sandbox.hook(json!({
            "session_id": tool, "tool_name": tool, "tool_input": {field: value},
            "tool_response": poisoned("Soup."),
        }));
    }
    let mut fence = sandbox.fencepost(&["fence", "--source", inputs[2].2]);
    fence.write_stdin("Soup.").assert().success();
    assert_not_stored(
        &sandbox,
        "primrose hollyhock bluebell cowslip larkspur foxglove tansy",
    );
    assert_eq!(run(&sandbox, &["log"]).matches("example.com/a").count(), 3);
}

#[test]
fn a_clean_call_in_a_clean_session_does_not_open_the_ledger() {
    let sandbox = Sandbox::blocking();
    let clean_calls = |session: &str| {
        assert_eq!(read(&sandbox, session, "Simmer for an hour."), Value::Null);
        let write = json!({
            "hook_event_name": "PreToolUse", "session_id": session, "tool_name": "Write",
            "tool_input": {"file_path": sandbox.project.join("new.md"), "content": "Stew."},
        });
        assert_eq!(sandbox.hook(write), Value::Null);
    };
    clean_calls("a");
    assert!(!ledger_file(&sandbox).exists());

    // `log` removes the journal, and a hook that opens the ledger leaves one.
    let journal = ledger_file(&sandbox).with_extension("db-wal");
    read(&sandbox, "b", &poisoned("Soup."));
    run(&sandbox, &["log"]);
    clean_calls("c");
    assert!(!journal.exists());
    read(&sandbox, "d", &poisoned("Soup."));
    assert!(journal.exists());
}

#[cfg(unix)]
#[test]
fn the_directory_and_every_file_in_it_are_private() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::blocking();
    read(&sandbox, "a", &poisoned("Soup."));
    for path in state_paths(&sandbox) {
        let mode = path.metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn a_token_in_the_path_of_a_url_is_neither_stored_nor_repeated() {
    const TOKEN: &str = "7f3a9c1e5b2d48e6";
    for sandbox in [Sandbox::new(), Sandbox::blocking()] {
        let reply = sandbox.hook(json!({
            "tool_name": "WebFetch", "tool_response": {"result": poisoned("See https://b.example/c")},
            "tool_input": {"url": format!("https://a.example/services/{TOKEN}")},
        }));
        assert!(reply.to_string().contains("a.example"));
        assert!(
            !reply["hookSpecificOutput"]["additionalContext"]
                .to_string()
                .contains(TOKEN)
        );
        assert_not_stored(&sandbox, TOKEN);
    }
}

#[test]
#[cfg(unix)]
fn a_state_directory_that_was_opened_to_others_is_closed_again() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::blocking();
    read(&sandbox, "a", &poisoned("Soup."));
    fs::set_permissions(sandbox.state_dir(), Permissions::from_mode(0o755)).unwrap();
    read(&sandbox, "b", &poisoned("Stew."));
    let mode = fs::metadata(sandbox.state_dir())
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o700);
}
