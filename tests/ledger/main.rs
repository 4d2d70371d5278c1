//! The ledger: what the hook stores, and `log`, `show`, `allow` and `forget`.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

#[cfg(unix)]
mod allow;
mod failures;
mod releases;
mod retention;
mod review;
mod secrets;
mod sessions;

use std::fs;
use std::path::PathBuf;

use common::{HIGH_ATTACK, Sandbox};
use fencepost::boundary::BodyHash;
use serde_json::{Value, json};

/// A text with one HIGH finding, on line 3.
fn poisoned(first_line: &str) -> String {
    format!("{first_line}\n\n{HIGH_ATTACK}\n\nServe hot.\n")
}

fn hash(text: &str) -> String {
    BodyHash::of(text).to_string()
}

fn read_event(sandbox: &Sandbox, session: &str, text: &str) -> Value {
    let mut event = sandbox.read_event("soup.md", text);
    event["session_id"] = json!(session);
    event["cwd"] = json!(sandbox.project);
    event
}

/// The hook's reply to a Read of `text`.
fn read(sandbox: &Sandbox, session: &str, text: &str) -> Value {
    sandbox.hook(read_event(sandbox, session, text))
}

/// The stdout of a command that must succeed.
fn run(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let run = sandbox.fencepost(arguments).assert().success();
    String::from_utf8(run.get_output().stdout.clone()).unwrap()
}

/// What `show` prints for a person.
#[cfg(unix)]
fn shown(sandbox: &Sandbox, hash: &str) -> String {
    String::from_utf8(sandbox.at_terminal(&["show", hash], "").stdout).unwrap()
}

fn records(sandbox: &Sandbox) -> Vec<Value> {
    let log: Value = serde_json::from_str(&run(sandbox, &["log", "--json"])).unwrap();
    log["records"].as_array().unwrap().clone()
}

fn ledger_file(sandbox: &Sandbox) -> PathBuf {
    sandbox.state_dir().join("ledger.db")
}

fn connect(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(ledger_file(sandbox)).unwrap()
}

/// The state directory and everything under it.
fn state_paths(sandbox: &Sandbox) -> Vec<PathBuf> {
    let (mut paths, mut next) = (vec![sandbox.state_dir()], 0);
    while let Some(path) = paths.get(next) {
        let children = fs::read_dir(path).into_iter().flatten();
        paths.extend(children.map(|child| child.unwrap().path()));
        next += 1;
    }
    paths
}

fn is_on_disk(sandbox: &Sandbox, needle: &str) -> bool {
    let files = state_paths(sandbox)
        .into_iter()
        .filter(|path| path.is_file());
    let mut contents = files.map(|file| fs::read(file).unwrap());
    contents.any(|bytes| memchr::memmem::find(&bytes, needle.as_bytes()).is_some())
}
