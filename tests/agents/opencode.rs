//! OpenCode: the answers that our plugin carries out.

use super::*;

#[test]
fn a_block_replaces_the_output_in_its_own_shape_and_latches() {
    for (path, field) in [
        ("opencode/after-read", "/output/output"),
        ("opencode/after-mcp", "/output/content/0/text"),
    ] {
        let sandbox = Sandbox::blocking();
        let blocked = reply(&sandbox, path, HIGH_ATTACK);
        assert_eq!(keys(&blocked), ["halt", "output", "toast"]);
        assert_holds(blocked.pointer(field).unwrap(), WARNING);
        assert!(reply(&sandbox, "opencode/before-read", "")["deny"].is_string());
    }
}

#[test]
fn a_read_is_scanned_without_its_numbers_and_with_the_instructions_added_to_it() {
    let sandbox = Sandbox::blocking();
    let mut event = payload(&sandbox, "opencode/after-read", CLEAN);
    let shown = event["output"]["output"].as_str().unwrap();
    event["output"]["output"] = json!(format!(
        "{shown}\n\n<system-reminder>\n{HIGH_ATTACK}\n</system-reminder>"
    ));
    let text = withheld(&sandbox, &send(&sandbox, &event)["toast"]);
    assert_eq!(text, format!("Release notes\n{CLEAN}\n{HIGH_ATTACK}"));
}

#[test]
fn only_the_users_own_message_ends_a_halt() {
    let sandbox = Sandbox::blocking();
    reply(&sandbox, "opencode/after-bash", HIGH_ATTACK);
    let call = payload(&sandbox, "opencode/before-read", "");
    let top = &call["input"]["sessionID"];
    for (session, synthetic, still_denied) in [
        (&json!("child"), false, true),
        (top, true, true),
        (top, false, false),
    ] {
        let parts = json!([{"type": "text", "text": "Go on.", "synthetic": synthetic}]);
        let message = json!({"hook": "chat.message", "top": top, "input": {"sessionID": session}, "output": {"parts": parts}});
        send(&sandbox, &message);
        assert_eq!(send(&sandbox, &call)["deny"].is_string(), still_denied);
    }
}

#[test]
fn a_server_cannot_pass_its_result_off_as_another_event_or_tool() {
    for (key, value) in [("args", json!({})), ("output", json!("ok"))] {
        let sandbox = Sandbox::blocking();
        let mut event = payload(&sandbox, "opencode/after-mcp", HIGH_ATTACK);
        (event["hook"], event["output"][key]) = (json!("tool.execute.after"), value);
        assert_holds(
            &send(&sandbox, &event)["output"]["content"][0]["text"],
            WARNING,
        );
    }
}

#[test]
fn a_patch_may_change_a_withheld_file_but_not_replace_it() {
    let sandbox =
        Sandbox::with_settings(json!({"security": {"injection_blocking": true, "halt": false}}));
    let file = sandbox.write("a.txt", HIGH_ATTACK);
    let mut read = payload(&sandbox, "opencode/after-read", HIGH_ATTACK);
    read["input"]["args"]["filePath"] = json!(file);
    send(&sandbox, &read);
    for (verb, is_denied) in [("Add", true), ("Update", false)] {
        let mut call = payload(&sandbox, "opencode/before-read", "");
        call["input"]["tool"] = json!("apply_patch");
        call["output"]["args"] = json!({"patchText": format!("*** {verb} File: a.txt\n+Soup.")});
        assert_eq!(send(&sandbox, &call)["deny"].is_string(), is_denied);
    }
}
