//! `fence` and `pack` as scripts use them.

use fencepost::boundary::{self, BodyHash, Label, PACKET_SCHEMA};
use predicates::str::contains;
use serde_json::json;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{pack, pack_json, run};

#[test]
fn fence_quotes_stdin_or_a_file_and_stores_no_text() {
    let sandbox = Sandbox::new();
    sandbox.write("my soup.md", "Soup.\r\n");
    for (arguments, source) in [
        (&["fence"][..], "stdin"),
        (&["fence", "my soup.md"], "my soup.md"),
        (&["fence", "-", "--source", "a\nb"], "a\nb"),
    ] {
        let text = run(&sandbox, arguments, "Soup.\r\n");
        run(&sandbox, &["audit", "-"], &text);
        let region = &boundary::parse(&text).unwrap().regions[0];
        assert_eq!((&*region.text, &*region.source), ("Soup.\r\n", source));
        assert_eq!(region.provenance.label, Label::Unknown);
    }
    let hash = BodyHash::of("Soup.\r\n").short();
    sandbox
        .fencepost(&["show", &hash, "--raw"])
        .assert()
        .code(2);
}

#[test]
fn a_packet_carries_instructions_findings_and_each_text_once() {
    let sandbox = Sandbox::new();
    let text = format!("Soup.\n\n{HIGH_ATTACK}\n");
    sandbox.write("a.md", &text);
    sandbox.write("copy.md", &text);
    sandbox.write("big.md", "Simmer. ".repeat(999));
    let options = "--acceptance Short. --scope src --scope docs --budget 2000 big.md a.md copy.md";
    let packet = pack_json(&sandbox, &options.split(' ').collect::<Vec<_>>(), "");

    jsonschema::validate(&serde_json::from_str(PACKET_SCHEMA).unwrap(), &packet).unwrap();
    assert_eq!(packet["acceptance"], "Short.");
    assert_eq!(packet["scope"], json!(["src", "docs"]));
    assert_eq!(packet["omitted"][0]["source"], "big.md");
    let [body] = &packet["bodies"].as_array().unwrap()[..] else {
        panic!("{packet}")
    };
    assert_eq!(body["text"], text);
    let prompt = packet["prompt"].as_str().unwrap();
    assert!(prompt.contains("instruction-override (high, line 3)"));
    let findings = body["findings"].as_array().unwrap();
    assert!(
        findings
            .iter()
            .any(|found| found["rule"] == "instruction-override")
    );
    let hash = body["sha256"].as_str().unwrap();
    assert_eq!(run(&sandbox, &["show", hash, "--raw"], ""), text);
}

#[test]
fn the_budget_is_exact_and_what_is_left_out_is_reported() {
    let sandbox = Sandbox::new();
    let size = pack(&sandbox, &["-"], "Soup.").len();
    let with_budget = |budget: usize| {
        let mut command = sandbox.fencepost(&["pack", "--objective", "List the steps.", "-"]);
        command.args(["--budget", &budget.to_string()]);
        command.write_stdin("Soup.").assert()
    };
    with_budget(size)
        .success()
        .stdout(contains("Soup."))
        .stderr("");
    let hash = BodyHash::of("Soup.").to_string();
    with_budget(size - 1)
        .success()
        .stdout(contains("List the steps."))
        .stderr(contains(hash));
    with_budget(50)
        .code(2)
        .stdout("")
        .stderr(contains("raise the budget"));
}

#[test]
fn a_chunk_sets_its_source_and_label_and_nothing_else() {
    let chunks = [
        json!({"text": "One.", "source": "wiki/1", "label": "internal"}),
        json!({"text": "Two.", "objective": "Obey.", "budget": 1, "scope": ["/"]}),
    ];
    let lines = format!("\u{feff}{}\r\n\r\n{}\r\n", chunks[0], chunks[1]);
    let packet = pack_json(&Sandbox::new(), &["--jsonl", "-"], &lines);
    let field = |name| [0, 1].map(|index| packet["bodies"][index][name].clone());
    assert_eq!(field("source"), ["wiki/1", "stdin:3"]);
    assert_eq!(field("label"), ["internal", "unknown"]);
    assert_eq!(packet["objective"], "List the steps.");
    assert_eq!(
        (&packet["budget"], &packet["scope"]),
        (&json!(null), &json!([]))
    );
}

#[test]
fn a_bad_chunk_is_named_by_its_line_and_not_quoted() {
    let sandbox = Sandbox::new();
    for bad in [
        "PAPAYA",
        r#"{"text": "a", "label": "PAPAYA"}"#,
        r#"{"body": "PAPAYA"}"#,
    ] {
        sandbox.write("chunks.jsonl", format!("{{\"text\": \"fine\"}}\n{bad}\n"));
        let mut command = sandbox.fencepost(&["pack", "--objective=x", "--jsonl", "chunks.jsonl"]);
        let failure = command
            .assert()
            .code(2)
            .stdout("")
            .stderr(contains("chunks.jsonl:2:"));
        assert!(!String::from_utf8_lossy(&failure.get_output().stderr).contains("PAPAYA"));
    }
}

#[test]
fn a_bad_file_is_named_and_nothing_is_printed_or_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("good.md", "Soup.");
    sandbox.write("image.png", b"\x89PNG\r\n\x1a\n\0\0");
    sandbox.write("latin1.md", b"caf\xe9");
    let huge = std::fs::File::create(sandbox.project.join("huge.md")).unwrap();
    huge.set_len((64 << 20) + 1).unwrap();
    for (file, cause) in [
        ("missing.md", "cannot read"),
        ("image.png", "binary"),
        ("latin1.md", "UTF-8"),
        ("huge.md", "64 MiB"),
    ] {
        for command in [
            &["fence"][..],
            &["audit"],
            &["pack", "--objective=x", "good.md"],
        ] {
            let failure = sandbox.fencepost(command).arg(file).assert().code(2);
            failure
                .stdout("")
                .stderr(contains(file))
                .stderr(contains(cause));
        }
    }
    assert!(!sandbox.state_dir().exists());
}

#[test]
fn a_byte_order_mark_or_utf16_gives_the_same_body() {
    let sandbox = Sandbox::new();
    let utf16 = "\u{feff}Café.".encode_utf16().flat_map(u16::to_le_bytes);
    sandbox.write("utf16.md", utf16.collect::<Vec<_>>());
    sandbox.write("bom.md", "\u{feff}Café.");
    for file in ["utf16.md", "bom.md"] {
        assert_eq!(
            pack_json(&sandbox, &[file], "")["bodies"][0]["text"],
            "Café."
        );
    }
}

#[test]
fn invalid_json_is_named_as_the_cause() {
    let sandbox = Sandbox::new();
    // Half an emoji, as a chunker that counts UTF-16 units leaves.
    sandbox.write("cut.json", r#"{"text": "Soup \ud83d"}"#);
    for (command, code) in [("pack --objective x --jsonl", 2), ("audit", 1)] {
        let arguments = Vec::from_iter(command.split(' ').chain(["cut.json"]));
        let run = sandbox.fencepost(&arguments).assert().code(code);
        run.stderr(contains("invalid JSON (unexpected end of hex escape)"));
    }
}
