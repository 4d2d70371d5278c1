//! `fencepost mcp`, between a test that plays the client and a shell script that plays the server.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod check;
mod findings;
mod process;
mod with_hook;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{fs, thread};

use common::{BINARY, Sandbox};
use serde_json::{Value, json};

/// Says what follows `SAY `, runs what follows `RUN `, and writes any other line to `seen`.
const PUPPET: &str = r#"while IFS= read -r line; do case $line in
    "SAY "*) printf '%s\n' "${line#SAY }";;
    "RUN "*) eval "${line#RUN }";;
    *) printf '%s\n' "$line" >> seen;;
esac; done"#;

struct Proxy<'a> {
    sandbox: &'a Sandbox,
    child: Child,
    lines: Receiver<Vec<u8>>,
}

impl<'a> Proxy<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let stderr = fs::File::create(sandbox.project.join("stderr")).unwrap();
        let mut child = (sandbox.process(BINARY))
            .args(["mcp", "--name", "notes", "--", "sh", "-c", PUPPET])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .unwrap();
        let (stdout, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        let mut split = BufReader::new(stdout).split(b'\n');
        thread::spawn(move || split.try_for_each(|line| sender.send(line.unwrap())));
        Self {
            sandbox,
            child,
            lines,
        }
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, id: u32, method: &str) {
        self.send(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": {"name": "read"}}),
        );
    }

    fn receive_bytes(&self) -> Vec<u8> {
        self.lines.recv_timeout(Duration::from_secs(120)).unwrap()
    }

    fn receive(&self) -> Value {
        serde_json::from_slice(&self.receive_bytes()).unwrap()
    }

    /// What the client gets when the server says `message`.
    fn relay(&mut self, message: Value) -> Value {
        self.send(format_args!("SAY {message}"));
        self.receive()
    }

    /// What the client gets when the server answers a request with `result`.
    fn answer(&mut self, method: &str, result: Value) -> Value {
        self.request(1, method);
        self.relay(json!({"jsonrpc": "2.0", "id": 1, "result": result}))
    }

    /// Shows that nothing is waiting for the client, and that the server has read all.
    fn assert_quiet(&mut self) {
        let ping = json!({"jsonrpc": "2.0", "id": "ping", "method": "ping"});
        assert_eq!(self.relay(ping.clone()), ping);
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.sandbox.project.join(name)).unwrap()
    }
}

impl Drop for Proxy<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn records(sandbox: &Sandbox) -> Vec<Value> {
    let output = sandbox.fencepost(&["log", "--json"]).output().unwrap();
    let log: Value = serde_json::from_slice(&output.stdout).unwrap();
    log["records"].as_array().unwrap().clone()
}

fn text_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}
