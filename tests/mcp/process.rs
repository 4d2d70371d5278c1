//! What is clean passes byte for byte, and the proxy lives and dies as its server does.

use std::os::unix::process::ExitStatusExt;

use predicates::str::contains;
use serde_json::json;

use crate::common::Sandbox;
use crate::{Proxy, records};

#[test]
fn clean_and_unknown_messages_pass_byte_for_byte() {
    let lines: &[&[u8]] = &[
        br#"{ "id": 1.0, "result": {"content": [{"text": "Soup \u00e9\ud83d", "type": "text"}]} }"#,
        b"{\"method\":\"vendor/ping\",\"params\":[1e400]}\r",
        b"{\"id\":2,\"result\":{\"a\":\"caf\xe9\"}}",
        br#"[{"id":3,"error":{"code":-32601,"message":"Method not found"}},{"method":"a"}]"#,
        br#"{"id":4,"result":{"tools":[{"name":"a"}, 7],"ttlMs":0,"instructions":null}}"#,
        b"",
        br#"{"method":"the/last/line/has/no/end"}"#,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut input = Vec::new();
    for id in 0..200 {
        let text = "Simmer the soup. ".repeat(random.usize(..40) * random.usize(..40));
        input.extend(format!("{}\n", json!({"id": id, "result": {"a": text}})).bytes());
    }
    input.extend(lines.join(&b'\n'));
    for sandbox in [Sandbox::new(), Sandbox::blocking()] {
        let mut proxy = sandbox.fencepost(&["mcp", "--", "cat"]);
        let output = proxy.write_stdin(input.clone()).output().unwrap();
        assert!(output.status.success() && output.stdout == input);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert!(records(&sandbox).is_empty());
    }
}

#[test]
fn stderr_and_the_exit_code_pass() {
    let script = "echo '{}'; printf 'oh\\033' >&2; exit 7";
    let run = Sandbox::new()
        .fencepost(&["mcp", "--", "sh", "-c", script])
        .assert();
    run.code(7).stdout("{}\n").stderr("oh\x1b");
}

#[test]
fn a_server_that_cannot_start_is_named() {
    let run = Sandbox::new()
        .fencepost(&["mcp", "--", "no-such-server"])
        .assert();
    run.code(2).stdout("").stderr(contains("no-such-server"));
}

#[test]
fn a_signal_reaches_the_server_and_its_death_is_the_proxys() {
    for (trap, code, signal) in [
        ("trap 'exit 9' TERM", Some(9), None),
        (":", None, Some(libc::SIGTERM)),
    ] {
        let sandbox = Sandbox::new();
        let mut proxy = Proxy::start(&sandbox);
        proxy.send(format_args!(
            "RUN {trap}; echo '{{}}'; while :; do sleep 0.1; done"
        ));
        proxy.receive();
        let kill = ["-c", "kill $0", &proxy.child.id().to_string()];
        assert!(sandbox.process("sh").args(kill).status().unwrap().success());
        let status = proxy.child.wait().unwrap();
        assert_eq!((status.code(), status.signal()), (code, signal));
    }
}

#[test]
fn the_proxy_ends_with_the_server_although_the_client_and_a_grandchild_go_on() {
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    let _open = {
        // The grandchild holds both pipes until the proxy has gone.
        proxy.send("RUN exec 3<&0; cat <&3 & echo '{}'; exit 3");
        proxy.child.stdin.take()
    };
    assert_eq!(proxy.receive(), json!({}));
    assert_eq!(proxy.child.wait().unwrap().code(), Some(3));
}

#[test]
fn the_client_sees_the_end_of_a_server_that_closes_its_output() {
    let sandbox = Sandbox::new();
    let mut proxy = Proxy::start(&sandbox);
    proxy.send("RUN exec >&-");
    assert!(proxy.lines.recv().is_err());
}
