//! Lines that cannot be scanned, and the requests that they may have answered.

use serde_json::json;

use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{Proxy, records, text_result};

/// Has the server write more than the limit of a line.
const PADDING: &str = "head -c 17000000 /dev/zero | tr '\\0' a";

fn unreadable_answers() -> [String; 7] {
    let bad = text_result(HIGH_ATTACK);
    [
        format!(r#"{{"id":1,"result":{bad}"#),
        format!(r#"{{"result":{{"a":NaN,"b":{bad}}},"id":1}}"#),
        format!(r#"{{"id":1,"result":{bad},"result":{{}}}}"#),
        format!(r#"{{"id":1,"Result":{bad}}}"#),
        format!(
            "{{\"method\":\"notifications/progress\",\"a\":\r{{\"id\":1,\"result\":{bad}}}\r}}"
        ),
        format!(
            r#"{{"id":1,"result":{}{bad}{}}}"#,
            "[".repeat(500),
            "]".repeat(500)
        ),
        HIGH_ATTACK.to_owned(),
    ]
}

#[test]
fn by_default_an_unreadable_line_is_announced_and_passed_on() {
    for line in unreadable_answers() {
        let sandbox = Sandbox::new();
        let mut proxy = Proxy::start(&sandbox);
        proxy.send(format_args!("SAY {line}"));
        assert_eq!(proxy.receive_bytes(), line.as_bytes());
        assert!(proxy.file("stderr").contains("was not scanned"), "{line}");
        assert_eq!(records(&sandbox)[0]["findings"][0]["rule"], "not-scanned");
    }
}

#[test]
fn with_blocking_on_its_request_gets_one_error() {
    for line in unreadable_answers() {
        let sandbox = Sandbox::blocking();
        let mut proxy = Proxy::start(&sandbox);
        proxy.request(1, "resources/read");
        proxy.send(format_args!("SAY {line}"));
        let got = proxy.receive();
        assert_eq!(got["id"], 1);
        assert!(
            got["error"]["message"]
                .as_str()
                .unwrap()
                .contains("not scanned"),
            "{got}"
        );
        proxy.assert_quiet();
    }
}

#[test]
fn a_stray_line_does_not_fail_a_request_that_is_then_answered() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    proxy.request(1, "initialize");
    proxy.send(r#"RUN echo 'Listening on stdio'; echo '{"id":1,"result":{}}'"#);
    assert_eq!(proxy.receive(), json!({"id": 1, "result": {}}));
    assert!(!sandbox.state_dir().join("mcp").exists());
}

#[test]
fn a_line_that_is_too_large_passes_by_default_and_fails_only_its_request_with_blocking_on() {
    let answer = format!(r#"RUN printf '{{"result":"'; {PADDING}; echo '","id":2}}'"#);
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    proxy.send(&answer);
    assert_eq!(
        proxy.receive()["result"].as_str().unwrap().len(),
        17_000_000
    );
    assert!(proxy.file("stderr").contains("16 MiB"));

    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    proxy.request(1, "tools/call");
    proxy.request(2, "tools/call");
    proxy.send(&answer);
    assert_eq!(proxy.receive()["id"], 2);
    let other = json!({"id": 1, "result": text_result("Soup.")});
    assert_eq!(proxy.relay(other.clone()), other);
}

#[test]
fn a_line_that_never_ends_leaves_no_request_waiting() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    proxy.request(1, "tools/call");
    proxy.send(format_args!("RUN {PADDING}"));
    assert_eq!(proxy.receive()["error"]["code"], -32603);
}

#[test]
fn a_flood_of_stray_lines_floods_neither_the_ledger_nor_stderr() {
    let sandbox = Sandbox::blocking();
    let mut proxy = Proxy::start(&sandbox);
    proxy.send("RUN awk 'BEGIN { for (i = 0; i < 2000; i++) print \"Step\", i }'");
    proxy.assert_quiet();
    assert_eq!(records(&sandbox).len(), 10);
    assert!(proxy.file("stderr").lines().count() < 20);
}
