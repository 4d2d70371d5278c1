//! `install`, `uninstall` and `doctor`, and the plugin's manifests.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod agents;
mod doctor;
mod install;
mod manifest;
mod servers;

use std::fs;
use std::path::{Path, PathBuf};

use common::{BINARY, Sandbox};
use serde_json::Value;

fn user_file(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".claude/settings.json")
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_str(&text(path)).unwrap()
}

fn edit(path: impl AsRef<Path>, change: impl FnOnce(&mut Value)) {
    let mut settings = json(&path);
    change(&mut settings);
    fs::write(path, settings.to_string()).unwrap();
}

/// Runs fencepost with itself, and no agent but those in `~/bin`, on `PATH`. Returns stdout and stderr.
#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str, code: i32) -> String {
    run_program(sandbox, BINARY.as_ref(), arguments, code)
}

#[track_caller]
fn run_program(sandbox: &Sandbox, program: &Path, arguments: &str, code: i32) -> String {
    let path = [
        Path::new(BINARY).with_file_name(""),
        sandbox.home.join("bin"),
    ];
    let mut process = sandbox.process(program);
    process
        .args(arguments.split(' '))
        .env("PATH", std::env::join_paths(path).unwrap());
    let output = process.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{printed}");
    printed
}

/// Another process makes the file. One that we held open could be inherited by a parallel test's
/// child, and would then be too busy to run.
fn program_at(sandbox: &Sandbox, path: &Path, source: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    assert!(
        sandbox
            .process("install")
            .args([source, path])
            .status()
            .unwrap()
            .success()
    );
}

#[track_caller]
fn assert_says(printed: &str, words: &str) {
    assert!(printed.contains(words), "no `{words}` in:\n{printed}");
}
