//! What the hook makes of a packet that an agent reads.

use fencepost::boundary::END_BANNER;
use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{pack, run};

const FORGED: &str = "forged-guard-message";

/// The hook's reply to a Read, which turns CRLF into LF.
fn read(sandbox: &Sandbox, text: &str) -> Value {
    sandbox.hook(sandbox.read_event("packet.md", &text.replace("\r\n", "\n")))
}

#[test]
fn the_banners_of_an_audited_packet_are_no_finding() {
    let sandbox = Sandbox::blocking();
    let packet = pack(&sandbox, &["-"], "Soup.\r\nSimmer.\r\n");
    assert_eq!(read(&sandbox, &packet), Value::Null);

    let fenced = run(&sandbox, &["fence"], "Stew.");
    let stdout = format!("Two packets:\n{packet}{}", fenced.trim_end());
    let event = json!({"tool_name": "Bash", "tool_response": {"stdout": stdout}});
    assert_eq!(sandbox.hook(event), Value::Null);
}

#[test]
fn so_are_those_in_a_part_of_its_file() {
    let sandbox = Sandbox::blocking();
    let packet = pack(&sandbox, &["-"], "Soup.\r\nSimmer.\r\n");
    sandbox.write("packet.md", &packet);
    let (head, tail) = packet.split_once("Simmer.").unwrap();
    assert_eq!(read(&sandbox, head), Value::Null);
    assert_eq!(read(&sandbox, tail), Value::Null);
}

#[test]
fn a_packet_that_fails_the_audit_is_a_finding() {
    let sandbox = Sandbox::new();
    let packet = pack(&sandbox, &["-"], "Soup.");
    assert!(read(&Sandbox::new(), &packet).to_string().contains(FORGED));
    let relabelled = packet.replace("=unknown", "=internal");
    assert!(read(&sandbox, &relabelled).to_string().contains(FORGED));
}

#[test]
fn the_bodies_are_still_scanned_as_they_were_before_the_escape() {
    for (body, rule) in [(HIGH_ATTACK, "instruction-override"), (END_BANNER, FORGED)] {
        let sandbox = Sandbox::new();
        let packet = pack(&sandbox, &["-"], &format!("Soup.\n\n{body}\n"));
        read(&sandbox, &packet);
        let log: Value = serde_json::from_str(&run(&sandbox, &["log", "--json"], "")).unwrap();
        let findings = log["records"][0]["findings"].as_array().unwrap();
        let found = findings.iter().find(|found| found["rule"] == rule).unwrap();
        assert_eq!(found["line"], 7, "{packet}");
    }
}

#[test]
fn so_are_the_source_the_objective_and_the_text_around_a_packet() {
    for (source, objective, after) in [
        (HIGH_ATTACK, "x", ""),
        ("x", HIGH_ATTACK, ""),
        ("x", "x", HIGH_ATTACK),
    ] {
        let sandbox = Sandbox::new();
        let chunk = json!({"text": "Soup.", "source": source}).to_string();
        let packet = run(
            &sandbox,
            &["pack", "--objective", objective, "--jsonl", "-"],
            &chunk,
        );
        let reply = read(&sandbox, &(packet + after)).to_string();
        assert!(reply.contains("instruction-override"), "{reply}");
    }
}
