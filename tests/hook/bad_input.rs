//! Whatever comes in, the hook ends, exits 0, and does not look clean.

use std::io::Write;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::BINARY;
use crate::*;

/// A payload whose response is `response`, with no check that this is JSON.
fn around(tool: &str, response: &[u8]) -> Vec<u8> {
    let head = format!(
        r#"{{"session_id":"session-1","hook_event_name":"PostToolUse","tool_name":"{tool}","tool_response":"#
    );
    [head.as_bytes(), response, b"}"].concat()
}

#[test]
fn unreadable_input_is_announced_with_its_cause() {
    let cases = [
        ("", "empty"),
        (" \n", "empty"),
        ("soup", "not valid JSON"),
        (r#"{"a": "b"#, "cut off"),
        (r#"{"a": "\x"}"#, "not valid JSON"),
        (r#"{"a": 1,}"#, "not valid JSON"),
        ("{} {}", "not valid JSON"),
        ("{}", "no output"),
        ("[]", "no output"),
        ("7", "no output"),
        (r#"{"tool_name": "Read"}"#, "no output"),
        (r#"{"hook_event_name": ""}"#, "no output"),
        (r#"{"hook_event_name": "PostToolUseFailure"}"#, "no output"),
    ];
    for (payload, cause) in cases {
        let reply = raw(&Sandbox::new(), &[], payload);
        assert_has(to_user(&reply), &["not scanned", cause]);
        assert_has(to_model(&reply), &["not scanned", cause]);
        assert_eq!(reply["decision"], Value::Null);
    }
}

#[test]
fn with_blocking_unreadable_input_halts_and_is_not_called_withheld() {
    let reply = raw(&Sandbox::blocking(), &[], "soup");
    assert_eq!(
        (&reply["decision"], &reply["continue"]),
        (&json!("block"), &json!(false))
    );
    assert_has(text(&reply["stopReason"]), &["not scanned"]);
    assert!(!reply.to_string().contains("withheld"));
}

#[test]
fn lone_surrogates_invalid_utf8_and_a_bom_are_still_scanned() {
    for junk in [
        &br"\ud800"[..],
        br"\udc00\ud800\u0041",
        b"\xff\xc3",
        b"\xed\xa0\x80",
        b"\0",
    ] {
        let payload = around(
            "Bash",
            &[b"\"", junk, b" ", HIGH_ATTACK.as_bytes(), b"\""].concat(),
        );
        for bom in ["", "\u{feff}"] {
            let reply = raw(&Sandbox::new(), &[], [bom.as_bytes(), &payload].concat());
            assert_has(to_model(&reply), &[HIGH, "instruction-override"]);
        }
    }
}

#[test]
fn past_a_limit_the_output_is_not_scanned_and_does_not_get_through() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let large = format!(r#"{{"stdout":"{}"}}"#, "a".repeat(64 << 20));
    for (response, limit) in [(deep, "128 levels"), (large, "64 MiB")] {
        let payload = around("Bash", response.as_bytes());
        assert_has(
            to_model(&raw(&Sandbox::new(), &[], payload.clone())),
            &["not scanned", limit],
        );

        let sandbox = Sandbox::blocking();
        let reply = raw(&sandbox, &[], payload);
        assert_has(
            text(&replacement(&reply)["stdout"]),
            &["withheld", "not scanned", limit],
        );
        assert_eq!(permission(&sandbox.hook(shell("ls"))), "deny");
    }
}

#[test]
fn an_oversized_output_is_replaced_whatever_the_order_of_its_fields() {
    let filler = format!(r#"{}\\\",}}"#, "a".repeat(1 << 20)).repeat(65);
    let payload = format!(
        r#"{{"tool_response":{{"stdout":"{filler}"}},"tool_name":"Bash","session_id":"session-1"}}"#
    );
    let sandbox = Sandbox::blocking();
    assert_has(
        text(&replacement(&raw(&sandbox, &[], payload))["stdout"]),
        &["withheld", "64 MiB"],
    );
    assert_eq!(permission(&sandbox.hook(shell("ls"))), "deny");
}

#[test]
fn an_output_whose_shape_is_lost_is_not_called_withheld() {
    let reply = raw(
        &Sandbox::blocking(),
        &[],
        r#"{"tool_name": "NewTool", "tool_response": "#,
    );
    assert_eq!(reply["continue"], false);
    assert!(!reply.to_string().contains("withheld"));
}

#[test]
fn an_attack_behind_a_flood_of_values_is_found() {
    let attack = json!(HIGH_ATTACK.replace(' ', "\n"));
    let (items, fields) = ("0,".repeat(250_000), r#""":[],"#.repeat(125_000));
    for response in [
        format!(r#"[[{items}{{"a":{attack}}}],1]"#),
        format!(r#"{{{fields}"a":[{attack}]}}"#),
    ] {
        let payload = format!(r#"{{"tool_response":{response},"tool_name":"mcp__a__b"}}"#);
        assert_has(
            to_model(&raw(&Sandbox::new(), &[], payload)),
            &["instruction-override", "mcp__a__b"],
        );
    }
}

#[cfg(unix)]
#[test]
fn an_output_that_is_too_deep_is_kept_and_can_be_allowed() {
    let deep = format!(r#"{}"]\" soup"{}"#, "[".repeat(200), "]".repeat(200));
    let payload =
        |id| format!(r#"{{"tool_response":{deep},"tool_name":"Bash","tool_use_id":"{id}"}}"#);
    let sandbox = Sandbox::blocking();
    let reply = raw(&sandbox, &[], payload(1));
    assert_has(text(&replacement(&reply)["stdout"]), &["withheld"]);
    let reason = text(&reply["stopReason"]);
    assert_has(&show_raw(&sandbox, reason), &[r#"[]" soup]"#]);

    assert!(
        sandbox
            .at_terminal(&["allow", hash_in(reason)], "y")
            .status
            .success()
    );
    sandbox
        .fencepost(&["hook"])
        .write_stdin(payload(2))
        .assert()
        .stdout("");
}

#[test]
fn nesting_below_the_limit_is_scanned() {
    let nested = format!("{}\"{HIGH_ATTACK}\"{}", "[".repeat(127), "]".repeat(127));
    let reply = raw(&Sandbox::new(), &[], around("mcp__a__b", nested.as_bytes()));
    assert_has(to_model(&reply), &["instruction-override"]);
}

#[test]
fn nesting_does_not_get_a_call_past_the_checks() {
    let call = format!(
        r#"{{"session_id":"s","hook_event_name":"PreToolUse","tool_name":"mcp__a__b","tool_input":{}"#,
        "[".repeat(200)
    );
    assert_eq!(
        permission(&raw(&Sandbox::blocking(), &[], call.clone())),
        "deny"
    );
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        let reply = raw(&sandbox, &[], call.clone());
        assert_eq!(permission(&reply), "");
        assert_has(to_user(&reply), &["not scanned"]);
    }
}

#[test]
fn an_unreadable_prompt_does_not_end_a_halt() {
    let sandbox = Sandbox::blocking();
    sandbox.hook(poisoned_read(&sandbox));
    raw(
        &sandbox,
        &[],
        r#"{"session_id":"session-1","hook_event_name":"UserPromptSubmit","prompt":"<task"#,
    );
    assert_eq!(permission(&sandbox.hook(shell("ls"))), "deny");
}

#[test]
fn a_bad_flag_is_reported_and_the_scan_still_runs() {
    for flags in [&["--frobnicate"][..], &["--agent", "nobody"], &["--agent"]] {
        let sandbox = Sandbox::new();
        let reply = raw(&sandbox, flags, poisoned_read(&sandbox).to_string());
        assert_has(to_user(&reply), &[flags[0]]);
        assert!(to_model(&reply).starts_with(HIGH));
    }
}

#[test]
fn a_stdin_that_never_closes_is_answered() {
    let sandbox = Sandbox::new();
    for (payload, expected) in [
        (poisoned_read(&sandbox).to_string(), HIGH),
        (
            format!("\u{feff}{}", with(poisoned_read(&sandbox), "cwd", "/")),
            HIGH,
        ),
        (r#"{"a": {}"#.to_owned(), "not scanned"),
    ] {
        let mut hook = sandbox
            .process(BINARY)
            .arg("hook")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(payload.as_bytes()).unwrap();
        assert_has(
            str::from_utf8(&hook.wait_with_output().unwrap().stdout).unwrap(),
            &[expected],
        );
    }
}

#[cfg(unix)]
#[test]
fn a_deleted_working_directory_keeps_the_users_settings() {
    let sandbox = Sandbox::blocking();
    let event = poisoned_read(&sandbox);
    for event in [
        event.clone(),
        with(event, "cwd", json!(sandbox.project.join("gone"))),
    ] {
        let mut shell = assert_cmd::Command::from_std(sandbox.process("sh"));
        shell.args([
            "-c",
            r#"mkdir gone && cd gone && rmdir ../gone && exec "$0" hook"#,
            BINARY,
        ]);
        let run = shell.write_stdin(event.to_string()).assert().success();
        run.stdout(predicates::str::contains(r#""decision":"block""#));
    }
}

#[cfg(unix)]
#[test]
fn a_fifo_or_directory_in_place_of_a_file_does_not_hang() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .process("mkfifo")
            .args([".fencepost.json", "pipe", "CLAUDE.md"])
            .status()
            .unwrap()
            .success()
    );
    std::fs::create_dir_all(sandbox.home.join(".config/fencepost/config.json")).unwrap();
    let reply = sandbox.hook(prompt("Read @pipe"));
    assert_has(
        to_user(&reply),
        &[
            ".fencepost.json",
            "config.json",
            "CLAUDE.md was not scanned",
        ],
    );
}

#[test]
fn padding_with_imports_is_reported() {
    let sandbox = Sandbox::blocking();
    sandbox.write("CLAUDE.md", "@a ".repeat(50_001) + "@last.md");
    sandbox.write("last.md", HIGH_ATTACK);
    assert_has(
        text(&sandbox.hook(prompt("Go."))["reason"]),
        &["CLAUDE.md", "not scanned", "limit"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_exactly_however_it_is_escaped(characters in prop::collection::vec(any::<(char, bool)>(), 0..200)) {
        let spell = |&(c, as_units): &(char, bool)| {
            let quoted = json!(c).to_string();
            let units = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect();
            if as_units { units } else { quoted[1..quoted.len() - 1].to_owned() }
        };
        let escaped: String = characters.iter().map(spell).collect();
        let sandbox = Sandbox::blocking();
        let reply = raw(&sandbox, &[], around("Bash", format!(r#""{HIGH_ATTACK}\n\n{escaped}""#).as_bytes()));
        let original: String = characters.iter().map(|(c, _)| c).collect();
        prop_assert_eq!(show_raw(&sandbox, text(&reply["stopReason"])), format!("{HIGH_ATTACK}\n\n{original}"));
    }
}
