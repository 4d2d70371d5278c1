//! A reader that stops early, as `head` does.

use crate::common::{BINARY, HIGH_ATTACK, Sandbox};

#[test]
fn a_closed_pipe_changes_no_exit_code_and_stops_no_work() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", HIGH_ATTACK);
    sandbox.write(".fencepost.json", r#"{"scan": {"ignore": ["b.md"]}}"#);
    let commands = [
        ("scan a.md", 1),
        ("scan a.md --format json", 1),
        ("scan a.md missing.md", 2),
        ("scan a.md --write-baseline baseline.json", 0),
        ("scan a.md --baseline baseline.json", 0),
        ("rules check a.md", 1),
        ("rules list", 0),
        ("audit a.md", 1),
        ("fence a.md", 0),
        ("pack --objective x --budget 400 a.md", 0),
        ("log", 0),
        ("allow --list", 0),
        ("config list", 0),
        ("config set security.halt true", 0),
    ];
    for (command, code) in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut process = sandbox.process(BINARY);
        process.stdout(writer.try_clone().unwrap()).stderr(writer);
        let status = process.args(command.split(' ')).status().unwrap();
        assert_eq!(status.code(), Some(code), "{command}");
    }
}
