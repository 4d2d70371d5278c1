//! `install`, `uninstall` and `doctor`, and the plugin's manifests.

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
        #[cfg(windows)]
        Path::new(&std::env::var("SystemRoot").unwrap()).join(r"System32\WindowsPowerShell\v1.0"),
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
    if cfg!(windows) {
        fs::copy(source, path).unwrap();
        return;
    }
    assert!(
        sandbox
            .process("install")
            .args([source, path])
            .status()
            .unwrap()
            .success()
    );
}

/// A program's name on this platform.
fn exe(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
}

/// A cross-build's `BINARY` is spelled as the building system has it.
fn binary() -> String {
    std::path::absolute(BINARY).unwrap().display().to_string()
}

/// A path may have either separator, and JSON's escapes.
fn slashed(text: &str) -> String {
    text.replace(r"\\", "/").replace('\\', "/")
}

#[track_caller]
fn assert_says(printed: &str, words: &str) {
    let is_said = slashed(printed).contains(&slashed(words));
    assert!(is_said, "no `{words}` in:\n{printed}");
}
