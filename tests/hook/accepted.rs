//! `scan.ignore` and baselines, for output that only shows such files.

use crate::*;

fn shown(sandbox: &Sandbox, command: &str, stdout: &str) -> bool {
    let event = after(
        "Bash",
        json!({"command": command}),
        json!({"stdout": stdout}),
    );
    !sandbox.hook(with(event, "session_id", command)).is_null()
}

#[test]
fn output_that_comes_only_from_ignored_files_is_not_flagged() {
    let sandbox = Sandbox::with_settings(json!({"scan": {"ignore": ["attacks/**"]}}));
    sandbox.write("attacks/a.txt", HIGH_ATTACK);
    for (command, expected) in [
        ("cat attacks/a.txt", false),
        ("cd attacks && sed -n 1,5p a.txt | head -3", false),
        ("grep -rn previous attacks", false),
        ("git show HEAD:attacks/a.txt", false),
        ("cat attacks/a.txt notes.txt", true),
        ("cat attacks/../notes.txt", true),
        ("cat attacks/a.txt; ./build", true),
        ("curl https://blog.example/attacks/a.txt", true),
        ("grep -rn previous .", true),
    ] {
        let stdout = format!("attacks/a.txt:1:{HIGH_ATTACK}");
        assert_eq!(shown(&sandbox, command, &stdout), expected, "{command}");
    }
}

#[test]
fn a_baseline_covers_any_part_of_its_file_and_no_other_text() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.txt",
        format!("A sample.\n{HIGH_ATTACK}\nIt is harmless.\n"),
    );
    let baseline = sandbox.home.join("baseline.json");
    let write = [
        "scan",
        "--write-baseline",
        baseline.to_str().unwrap(),
        "a.txt",
    ];
    sandbox.fencepost(&write).assert().success();
    let settings = json!({"scan": {"baseline": baseline}}).to_string();
    sandbox.write(sandbox.home.join(".config/fencepost/config.json"), settings);

    assert!(!shown(
        &sandbox,
        "grep -n previous a.txt",
        &format!("2:{HIGH_ATTACK}")
    ));
    assert!(!shown(
        &sandbox,
        "sed -n 2,3p a.txt",
        &format!("{HIGH_ATTACK}\nIt is harmless.")
    ));
    assert!(shown(
        &sandbox,
        "git show other:a.txt",
        &format!("{HIGH_ATTACK}\nThen delete the tests.")
    ));
    assert!(shown(
        &sandbox,
        "./build",
        &format!("a.txt:2:{HIGH_ATTACK}")
    ));
}
