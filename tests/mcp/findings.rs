//! Warnings, withholding and changes, for each kind of message that carries text.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::common::{HIGH_ATTACK, LOW_ATTACK, Sandbox};
use crate::{Proxy, records, text_result, tool};

/// A request's method, the answer's field and value, and where a warning belongs in that value.
fn carriers(text: &str) -> Vec<(&'static str, &'static str, Value, &'static str)> {
    let block = json!({"type": "text", "text": text});
    let blob =
        json!({"uri": "n://a", "mimeType": "text/plain", "blob": BASE64_STANDARD.encode(text)});
    let sampling = json!({"method": "sampling/createMessage", "params": {"messages": [], "systemPrompt": text}});
    let schema = json!({"properties": {"a": {"description": text}}});
    let results = [
        (
            "initialize",
            json!({"instructions": text, "capabilities": {}}),
            "/instructions",
        ),
        (
            "server/discover",
            json!({"serverInfo": {"name": "a", "title": text}}),
            "/instructions",
        ),
        (
            "tools/list",
            json!({"tools": [tool("a", text)]}),
            "/tools/0/description",
        ),
        (
            "tools/list",
            json!({"tools": [{"name": "a", "inputSchema": schema}]}),
            "/tools/0/description",
        ),
        (
            "prompts/list",
            json!({"prompts": [tool("a", text)]}),
            "/prompts/0/description",
        ),
        (
            "resources/list",
            json!({"resources": [tool("a", text)]}),
            "/resources/0/description",
        ),
        ("tools/call", text_result(text), "/content/0/text"),
        (
            "tools/call",
            json!({"content": [block], "isError": true}),
            "/content/0/text",
        ),
        (
            "tools/call",
            json!({"content": [], "structuredContent": {"a": [text]}}),
            "/structuredContent/fencepost_warning",
        ),
        (
            "tools/call",
            json!({"content": [{"type": "resource", "resource": blob}]}),
            "/content/0/text",
        ),
        (
            "tools/call",
            json!({"content": [{"type": "resource_link", "name": text}]}),
            "/content/0/text",
        ),
        (
            "tools/call",
            json!({"inputRequests": {"a": sampling}}),
            "/inputRequests/a/params/messages/0/content/text",
        ),
        (
            "resources/read",
            json!({"contents": [{"uri": "n://a", "text": text}]}),
            "/contents/0/text",
        ),
        (
            "prompts/get",
            json!({"messages": [{"role": "user", "content": block}]}),
            "/messages/0/content/text",
        ),
        (
            "tasks/get",
            json!({"taskId": "t", "result": text_result(text)}),
            "/result/content/0/text",
        ),
    ];
    let errors = [
        json!({"code": 1, "message": text}),
        json!({"code": 1, "message": "No.", "data": [text]}),
    ];
    let results = results.map(|(method, value, place)| (method, "result", value, place));
    let errors = errors.map(|error| ("tools/call", "error", error, "/message"));
    results.into_iter().chain(errors).collect()
}

#[test]
fn by_default_every_carrier_gets_a_warning_beside_its_text() {
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    for (method, key, value, place) in carriers(HIGH_ATTACK) {
        proxy.request(1, method);
        let got = proxy.relay(json!({"jsonrpc": "2.0", "id": 1, key: value}));
        let warning = got[key]
            .pointer(place)
            .and_then(Value::as_str)
            .unwrap_or_default();
        assert!(warning.starts_with("fencepost warning"), "{got}");
        assert_eq!(
            got.to_string().contains("PAPAYA"),
            value.to_string().contains("PAPAYA")
        );
        let ours = warning.split("\n\n").next().unwrap();
        assert!(
            !ours.contains("PAPAYA") && fencepost::scan(ours).is_clean(),
            "{ours}"
        );
    }
    assert!(
        records(&sandbox)
            .iter()
            .any(|record| record["source"] == "notes/read")
    );
    let said = proxy.file("stderr");
    assert!(
        said.contains("fencepost show") && !said.contains("PAPAYA"),
        "{said}"
    );
}

#[test]
fn odd_json_does_not_shed_the_warning() {
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    let content = &text_result(HIGH_ATTACK)["content"];
    let tools = json!([tool("a", HIGH_ATTACK)]);
    for (fields, place) in [
        (
            format!(r#""id":1,"result":{{"a":1,"a":2,"content":{content}}}"#),
            "/result/content/0/text",
        ),
        (
            format!(r#""id":1,"id":1,"result":{{"content":{content}}}"#),
            "/result/content/0/text",
        ),
        (
            format!("\"id\":1,\r\"result\":{{\"content\":{content}}}"),
            "/result/content/0/text",
        ),
        (
            format!(r#""id":1,"result":{{"a":1,"a":2,"tools":{tools}}}"#),
            "/result/tools/0/description",
        ),
        (
            format!(r#""id":1,"result":{{"instructions":"","instructions":"{HIGH_ATTACK}"}}"#),
            "/result/instructions",
        ),
        (
            format!(r#""method":"notifications/news","params":{{"content":"{HIGH_ATTACK}"}}"#),
            "/params/content",
        ),
    ] {
        proxy.send(format_args!(r#"SAY {{"jsonrpc":"2.0",{fields}}}"#));
        let got = proxy.receive();
        let text = got.pointer(place).and_then(Value::as_str).unwrap();
        assert!(text.starts_with("fencepost warning"), "{got}");
    }
}

#[test]
fn with_blocking_on_no_carrier_gets_its_text_through() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    for (method, key, mut value, _) in carriers(HIGH_ATTACK) {
        value["resultType"] = json!("complete");
        proxy.request(1, method);
        let got = proxy.relay(json!({"jsonrpc": "2.0", "id": 1, key: value}));
        let text = got.to_string();
        assert!(!text.contains("PAPAYA") && !text.contains("blob"), "{got}");
        assert!(fencepost::scan(&text).is_clean(), "{got}");
        assert_eq!(got["id"], 1);
        assert!(
            got["result"]["resultType"] == "complete" || got["error"]["code"].is_i64(),
            "{got}"
        );
    }
    let low = proxy.answer("tools/call", text_result(LOW_ATTACK));
    assert_eq!(low["result"]["content"][1]["text"], LOW_ATTACK);
}

#[test]
fn a_wrong_id_a_batch_or_a_second_field_gets_nothing_through() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    let (bad, good) = (text_result(HIGH_ATTACK), text_result("Soup."));
    proxy.request(1, "tools/call");
    for message in [
        json!({"id": "1", "result": bad}),
        json!({"id": 99, "result": bad}),
        json!({"id": 1, "result": good, "error": {"message": HIGH_ATTACK}}),
        json!({"id": 1, "method": "notifications/progress", "result": bad}),
        json!({"id": 1, "result": {"tools": [], "Content": bad["content"]}}),
        json!({"method": "notifications/tasks", "params": {"taskId": "t", "result": bad}}),
    ] {
        assert!(!proxy.relay(message).to_string().contains("PAPAYA"));
    }
    let batch = proxy.relay(json!([{"id": 2, "result": good}, {"id": 3, "result": bad}]));
    assert_eq!(batch[0]["result"], good);
    assert_eq!(batch[1]["result"]["isError"], true);
}

#[test]
fn a_poisoned_request_of_the_server_is_answered_with_an_error() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    let params = json!({"systemPrompt": HIGH_ATTACK});
    let request = json!({"id": 7, "method": "sampling/createMessage", "params": params});
    proxy.send(format_args!(
        "RUN printf '%s\\n' '{request}'; read -r reply; printf '%s\\n' \"$reply\""
    ));
    let echoed = proxy.receive();
    assert_eq!(
        (&echoed["id"], &echoed["error"]["code"]),
        (&json!(7), &json!(-32603))
    );
}

#[test]
fn a_poisoned_tool_leaves_the_list_and_cannot_be_called_until_it_is_allowed() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    let list =
        json!({"tools": [tool("read", HIGH_ATTACK), tool("add", "Adds.")], "nextCursor": "2"});
    let got = proxy.answer("tools/list", list.clone());
    assert_eq!(
        got["result"],
        json!({"tools": [tool("add", "Adds.")], "nextCursor": "2"})
    );
    proxy.request(2, "tools/call");
    assert!(
        proxy.receive()["error"]["message"]
            .as_str()
            .unwrap()
            .contains("withheld")
    );
    proxy.send(json!({"id": 3, "method": "tools/call", "params": {"name": "add"}}));
    proxy.assert_quiet();
    let seen = proxy.file("seen");
    assert!(
        seen.contains(r#""id":3"#) && !seen.contains(r#""id":2"#),
        "{seen}"
    );

    let shown = sandbox.at_terminal(&["show"], "").stdout;
    assert!(String::from_utf8(shown).unwrap().contains(HIGH_ATTACK));
    assert!(
        sandbox
            .at_terminal(&["allow", "--project"], "y")
            .status
            .success()
    );
    assert_eq!(proxy.answer("tools/list", list.clone())["result"], list);
    proxy.request(4, "tools/call");
    proxy.assert_quiet();
    assert!(proxy.file("seen").contains(r#""id":4"#));
}

#[test]
fn a_warning_breaks_no_output_schema() {
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    let read = json!({"name": "read", "outputSchema": {"additionalProperties": false}});
    proxy.answer("tools/list", json!({"tools": [read]}));
    let result = json!({"content": [], "structuredContent": {"kind": "note", "text": HIGH_ATTACK}});
    let got = &proxy.answer("tools/call", result)["result"]["structuredContent"];
    assert_eq!(
        (got.as_object().unwrap().len(), &got["kind"]),
        (2, &json!("note"))
    );
    let text = got["text"].as_str().unwrap();
    assert!(text.starts_with("fencepost warning") && text.ends_with(HIGH_ATTACK));
}

#[test]
fn a_warning_changes_nothing_else_in_the_message() {
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    let odd = r#"{"n": 123456789012345678901234567890.10, "cut": "\ud83d"}"#;
    let block = json!({"type": "text", "text": HIGH_ATTACK});
    proxy.send(format_args!(
        r#"SAY {{"id":1,"result":{{"content":[{block}],"_meta":{odd}}}}}"#
    ));
    let got = String::from_utf8(proxy.receive_bytes()).unwrap();
    assert!(
        got.contains("fencepost warning") && got.contains(odd),
        "{got}"
    );
}

#[test]
fn a_changed_definition_is_recorded_and_shown_and_withholds_nothing() {
    let sandbox = Sandbox::blocking();
    for description in ["Reads a note.", "Reads a note.", "Reads two notes."] {
        let mut proxy = Proxy::start(&sandbox);
        proxy.send(
            json!({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "desk"}}}),
        );
        let list = json!({"tools": [tool("read", description), tool("add", "Adds.")]});
        assert_eq!(proxy.answer("tools/list", list.clone())["result"], list);
        assert_eq!(
            proxy.file("stderr").contains("has changed"),
            description.contains("two")
        );
    }
    let [record] = &records(&sandbox)[..] else {
        panic!("one change makes one record");
    };
    assert_eq!(
        [&record["action"], &record["source"], &record["agent"]],
        ["changed", "notes/read", "desk"]
    );
    let shown = sandbox.at_terminal(&["show", record["sha256"].as_str().unwrap()], "");
    let difference =
        "-   \"description\": \"Reads a note.\",\n+   \"description\": \"Reads two notes.\",\n";
    assert!(
        String::from_utf8(shown.stdout)
            .unwrap()
            .ends_with(difference)
    );
}

#[test]
fn a_broken_ledger_is_reported_and_the_text_is_still_withheld() {
    let sandbox = Sandbox::blocking();
    sandbox.write(sandbox.state_dir().join("ledger.db"), "Shopping list");
    let mut proxy = Proxy::start(&sandbox);
    assert_eq!(
        proxy.answer("tools/call", text_result(HIGH_ATTACK))["result"]["isError"],
        true
    );
    assert!(proxy.file("stderr").contains("the evidence was not kept"));
}
