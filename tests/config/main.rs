//! Settings, through the real binary.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod administrator;
mod bad_input;
mod commands;
mod layers;
#[cfg(unix)]
mod trust;

use assert_cmd::Command;
use common::Sandbox;

const BLOCKING: &str = "security.injection_blocking";
const BLOCKING_ON: &str = r#"{"security": {"injection_blocking": true}}"#;
const BLOCKING_OFF: &str = r#"{"security": {"injection_blocking": false}}"#;

/// What a command that succeeds prints to stdout and to stderr.
fn printed(command: &mut Command) -> (String, String) {
    let output = command.assert().success().get_output().clone();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
    (text(output.stdout), text(output.stderr))
}

fn get(sandbox: &Sandbox, key: &str) -> (String, String) {
    printed(&mut sandbox.fencepost(&["config", "get", key]))
}

fn set_in(sandbox: &Sandbox, directory: &str, arguments: &[&str]) {
    let mut command = sandbox.fencepost(&["config", "set"]);
    printed(
        command
            .args(arguments)
            .current_dir(sandbox.project.join(directory)),
    );
}
