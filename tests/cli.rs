//! What every command has in common.

mod common;

use common::Sandbox;
use predicates::str::contains;

#[test]
fn an_unknown_command_is_exit_2_with_usage() {
    Sandbox::new()
        .fencepost(&["sacn"])
        .assert()
        .code(2)
        .stderr(contains("scan"));
}

#[test]
fn the_hook_has_help_although_it_skips_the_argument_parser() {
    Sandbox::new()
        .fencepost(&["hook", "--help"])
        .assert()
        .success()
        .stdout(contains("Usage"));
}
