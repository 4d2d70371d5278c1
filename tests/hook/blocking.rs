//! With blocking on: withhold in the tool's own shape, lose nothing, and leave nobody stuck.

use crate::common::LOW_ATTACK;
use crate::*;

#[test]
fn a_high_output_is_replaced_in_its_own_shape_and_halts() {
    let read = [
        "/type",
        "/file/filePath",
        "/file/numLines",
        "/file/startLine",
        "/file/totalLines",
    ];
    let cases: &[(&str, &str, &[&str])] = &[
        ("post-read-text", "/file/content", &read),
        ("post-read-notebook", "/file/content", &read),
        ("post-bash", "/stdout", &["/stderr", "/interrupted"]),
        (
            "post-webfetch",
            "/result",
            &["/bytes", "/code", "/codeText", "/durationMs", "/url"],
        ),
        (
            "post-websearch",
            "/results/0",
            &["/query", "/durationSeconds"],
        ),
        (
            "post-grep-content",
            "/content",
            &["/mode", "/numFiles", "/filenames"],
        ),
        (
            "post-agent",
            "/content/0/text",
            &["/status", "/agentId", "/usage"],
        ),
        ("post-mcp", "/0/text", &["/0/type"]),
        ("post-mcp-structured", "", &[]),
        (
            "post-mcp-resource",
            "/contents/0/text",
            &["/contents/0/uri"],
        ),
    ];
    for (name, notice, required) in cases {
        let mut event = recorded(name, HIGH_ATTACK);
        if let Some(results) = event.pointer_mut("/tool_response/results") {
            *results = json!([HIGH_ATTACK]);
        }
        let reply = Sandbox::blocking().hook(event);
        assert_eq!(
            (&reply["decision"], &reply["continue"]),
            (&json!("block"), &json!(false)),
            "{name}"
        );
        assert!(text(&reply["reason"]).starts_with(HIGH));
        let hash = hash_in(text(&reply["stopReason"]));
        assert_has(
            text(replacement(&reply).pointer(notice).unwrap()),
            &["withheld", "did run", hash],
        );
        for field in *required {
            assert!(
                replacement(&reply).pointer(field).is_some(),
                "{name} lacks {field}"
            );
        }
        let whole = reply.to_string();
        assert!(
            !whole.contains(CANARY) && !whole.contains("allow"),
            "{whole}"
        );
    }
}

#[test]
fn an_unknown_tool_keeps_its_shape_and_loses_its_text() {
    let response = json!({"status": "done", "task": {"output": HIGH_ATTACK, "log": [CANARY, CANARY], "code": 0}});
    let reply = Sandbox::blocking().hook(after("NewTool", json!({}), response));
    let expected =
        json!({"status": "done", "task": {"output": reply["reason"], "log": [""], "code": 0}});
    assert_eq!(*replacement(&reply), expected);
}

#[test]
fn an_unknown_tools_keys_and_words_carry_no_attack() {
    let words = HIGH_ATTACK.trim_end_matches('.').to_lowercase();
    let spelled = words
        .split(' ')
        .enumerate()
        .map(|(index, word)| (format!("k{index}"), json!(word)));
    for response in [
        json!({HIGH_ATTACK: 1, "log": "A log."}),
        json!({"a": Value::from_iter(spelled), "b": HIGH_ATTACK}),
    ] {
        let reply = Sandbox::blocking().hook(after("NewTool", json!({}), response));
        assert_has(&replacement(&reply).to_string(), &["withheld"]);
        assert!(!reply.to_string().to_uppercase().contains(CANARY));
    }
    let response = json!({"operation": "goToDefinition", "result": HIGH_ATTACK});
    let reply = Sandbox::blocking().hook(after("LSP", json!({}), response));
    assert_eq!(
        *replacement(&reply),
        json!({"operation": "goToDefinition", "result": reply["reason"]})
    );
}

#[test]
fn the_path_of_a_saved_output_is_withheld_too() {
    let mut event = recorded("post-bash-large", "");
    event["tool_response"]["stdout"] = json!(HIGH_ATTACK);
    assert!(
        !Sandbox::blocking()
            .hook(event)
            .to_string()
            .contains("tool-results")
    );
}

#[test]
fn low_stays_advisory() {
    let sandbox = Sandbox::blocking();
    let reply = sandbox.hook(sandbox.read_event("a.txt", LOW_ATTACK));
    assert!(to_model(&reply).starts_with("INJECTION SCAN [LOW]"));
    assert_eq!(
        [&reply["decision"], &reply["continue"], replacement(&reply)],
        [&Value::Null; 3]
    );
}

#[test]
fn a_second_read_is_withheld_again() {
    let sandbox = Sandbox::blocking();
    sandbox.hook(poisoned_read(&sandbox));
    sandbox.hook(prompt("Go on."));
    let reply = sandbox.hook(poisoned_read(&sandbox));
    assert_eq!(reply["continue"], false);
    assert!(replacement(&reply).is_object());
}

#[test]
fn the_ledger_keeps_the_exact_text() {
    let sandbox = Sandbox::blocking();
    let content = format!("é \"quoted\" \\ \t\u{1}😀\n{HIGH_ATTACK}\n");
    let reply = sandbox.hook(sandbox.read_event("a.txt", &content));
    assert_eq!(show_raw(&sandbox, text(&reply["stopReason"])), content);
    sandbox
        .fencepost(&["log", "--session", "session-1"])
        .assert()
        .code(1);
}

#[test]
fn a_failed_call_halts_at_the_batch_and_is_not_called_withheld() {
    for name in ["failure-bash", "failure-mcp"] {
        let sandbox = Sandbox::blocking();
        let failure = sandbox.hook(recorded(name, HIGH_ATTACK));
        assert_eq!(failure["decision"], "block");
        assert_eq!(*replacement(&failure), Value::Null);
        let batch = sandbox.hook(recorded("post-tool-batch", HIGH_ATTACK));
        assert_eq!(batch["continue"], false);
        assert_has(text(&batch["stopReason"]), &[HIGH, "fencepost show"]);
        let next = sandbox.hook(prompt("Go on."));
        assert!(to_model(&next).starts_with(HIGH));
        assert!(
            !format!("{failure}{batch}{next}")
                .to_lowercase()
                .contains("withheld")
        );
        assert_eq!(sandbox.hook(recorded("post-tool-batch", "")), Value::Null);
    }
}

/// Withholds a Read of `notes.txt`, and returns the hash and a Write over it in another session.
fn withhold_notes(sandbox: &Sandbox) -> (String, Value) {
    let path = sandbox.write("notes.txt", format!("Soup.\n{HIGH_ATTACK}\n"));
    let reply = sandbox.hook(poisoned_read(sandbox));
    let write = before("Write", json!({"file_path": path, "content": "Stew."}));
    (
        hash_in(text(&reply["stopReason"])).to_owned(),
        with(write, "session_id", "another"),
    )
}

#[test]
fn a_write_over_a_withheld_file_is_denied_until_the_finding_is_gone() {
    let sandbox = Sandbox::blocking();
    let (hash, write) = withhold_notes(&sandbox);
    assert_eq!(permission(&sandbox.hook(write.clone())), "deny");
    assert_has(to_user(&sandbox.hook(write.clone())), &[&hash]);

    let mut other = write.clone();
    other["tool_input"]["file_path"] = json!("./notes.txt");
    assert_eq!(permission(&sandbox.hook(other.clone())), "deny");
    assert_eq!(
        sandbox.hook(with(other.clone(), "tool_name", "Edit")),
        Value::Null
    );
    other["tool_input"]["file_path"] = json!("new.txt");
    assert_eq!(sandbox.hook(other), Value::Null);

    sandbox.write("notes.txt", "Soup.\n");
    assert_eq!(sandbox.hook(write), Value::Null);
}

#[cfg(unix)]
#[test]
fn an_allowed_finding_passes_and_frees_the_file() {
    let sandbox = Sandbox::blocking();
    let (hash, write) = withhold_notes(&sandbox);
    assert!(sandbox.at_terminal(&["allow", &hash], "y").status.success());
    assert_eq!(sandbox.hook(write), Value::Null);
    sandbox.hook(prompt("Go on."));
    assert_eq!(sandbox.hook(poisoned_read(&sandbox)), Value::Null);
}

#[cfg(unix)]
#[test]
fn a_denied_write_names_a_record_that_frees_the_file() {
    let sandbox = Sandbox::blocking();
    let (hash, write) = withhold_notes(&sandbox);
    sandbox.write(
        "notes.txt",
        format!("Stew.\n{}\n", HIGH_ATTACK.replace(CANARY, "MANGO")),
    );
    assert!(sandbox.at_terminal(&["allow", &hash], "y").status.success());
    let denied = sandbox.hook(write.clone());
    assert_eq!(permission(&denied), "deny");
    assert!(
        sandbox
            .at_terminal(&["allow", hash_in(to_user(&denied))], "y")
            .status
            .success()
    );
    assert_eq!(sandbox.hook(write), Value::Null);
}

#[test]
fn one_bad_item_of_a_list_spares_the_rest_and_a_file_goes_whole() {
    let issues =
        json!([{"body": "The kettle leaks."}, {"body": HIGH_ATTACK}, {"body": "Add a lid."}])
            .to_string();
    let sandbox =
        Sandbox::with_settings(json!({"security": {"injection_blocking": true, "halt": false}}));
    let listed = [
        after(
            "mcp__tracker__list_issues",
            json!({}),
            json!([{"type": "text", "text": issues}]),
        ),
        after(
            "Bash",
            json!({"command": "gh issue list --json body"}),
            json!({"stdout": issues}),
        ),
    ];
    for event in listed {
        let reply = sandbox.hook(event);
        assert_has(
            &replacement(&reply).to_string(),
            &["kettle leaks", "withheld", "Add a lid"],
        );
        assert!(!reply.to_string().contains(CANARY) && reply.to_string().contains(HIGH));
        assert_has(&show_raw(&sandbox, to_user(&reply)), &[CANARY]);
    }
    let reply = sandbox.hook(sandbox.read_event("issues.json", &issues));
    assert!(replacement(&reply).is_object() && !reply.to_string().contains("kettle"));
}
