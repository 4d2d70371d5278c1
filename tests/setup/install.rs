//! The care that `install` and `uninstall` take of the user's files.

#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::json;

use super::*;

const OWN: &str = r#"{
  "model": "opus",
  "hooks": {
    "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }],
    "PostToolUse": [
      {
        "matcher": "Edit",
        "hooks": [{ "type": "command", "command": "fencepost scan . && echo fencepost hook" }]
      }
    ]
  },
  "big": 12345678901234567890123,
  "env": { "Z": "\u00e9", "A": "1.50" }
}
"#;

#[test]
fn every_event_gets_this_program_in_the_exec_form() {
    let sandbox = Sandbox::new();
    assert_says(
        &run(&sandbox, "install", 0),
        "Installed the hook for Claude Code",
    );
    let settings = json(user_file(&sandbox));
    let entry = json!([{"hooks": [{"type": "command", "command": binary(), "args": ["hook"]}]}]);
    assert_eq!(settings["hooks"]["PostToolUse"], entry);
    assert!(
        settings["hooks"]
            .as_object()
            .unwrap()
            .values()
            .all(|groups| *groups == entry)
    );
}

#[test]
fn other_settings_and_hooks_keep_their_order() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(user_file(&sandbox), OWN);
    run(&sandbox, "install", 0);
    let installed = text(&file);
    let mut rest = installed.lines().map(|line| line.trim_end_matches(','));
    for line in OWN.lines() {
        assert!(
            rest.any(|kept| kept == line.trim_end_matches(',')),
            "lost {line}"
        );
    }
    assert_eq!(
        json(&file)["hooks"]["PostToolUse"][1]["hooks"][0]["command"],
        binary()
    );
}

#[test]
fn uninstall_gives_back_the_same_bytes() {
    let compact = serde_json::from_str::<Value>(OWN).unwrap().to_string();
    let layouts = [
        OWN.to_owned(),
        OWN.replace('\n', "\r\n"),
        OWN.replace("  ", "\t"),
        OWN.trim_end().to_owned(),
        format!("\u{feff}{OWN}"),
        OWN.replace('\n', ""),
        compact,
        r#"{"model": "opus"}"#.to_owned(),
        "{}".to_owned(),
        "{}\n".to_owned(),
        r#"{"hooks": {}}"#.to_owned(),
        "{\n  \"hooks\": {},\n  \"model\": \"opus\"\n}\n".to_owned(),
        "{\n  \"hooks\": {\n    \"PreToolUse\": []\n  }\n}\n".to_owned(),
        "{\n    \"model\": \"opus\"\n}\n".to_owned(),
    ];
    for original in layouts {
        let sandbox = Sandbox::new();
        let file = sandbox.write(user_file(&sandbox), &original);
        run(&sandbox, "install", 0);
        let installed = text(&file);
        assert_ne!(installed, original);
        assert_eq!(installed.contains("\r\n"), original.contains("\r\n"));
        assert!(!(original.contains('\r') && installed.replace("\r\n", "").contains('\n')));
        run(&sandbox, "uninstall", 0);
        assert_eq!(text(&file), original);
    }
}

#[test]
fn uninstall_removes_a_file_that_held_only_the_hook() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install", 0);
    run(&sandbox, "uninstall", 0);
    assert!(!user_file(&sandbox).exists());
    assert_says(&run(&sandbox, "uninstall", 0), "not installed");
}

#[test]
fn uninstall_leaves_a_hook_that_shares_our_group() {
    let sandbox = Sandbox::new();
    let (theirs, ours) = (
        json!({"command": "fencepost.sh hook"}),
        json!({"command": "~/bin/fencepost hook"}),
    );
    let settings = |hooks| json!({"hooks": {"PostToolUse": [{"matcher": "*", "hooks": hooks}]}});
    let file = sandbox.write(
        user_file(&sandbox),
        settings(json!([ours, theirs])).to_string(),
    );
    run(&sandbox, "uninstall", 0);
    assert_eq!(json(file), settings(json!([theirs])));
}

#[test]
fn a_second_install_writes_nothing() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install", 0);
    let changed = || user_file(&sandbox).metadata().unwrap().modified().unwrap();
    let first = changed();
    assert_says(&run(&sandbox, "install", 0), "already installed");
    assert_eq!(changed(), first);
}

#[test]
fn a_moved_program_is_updated_in_place_and_a_duplicate_dropped() {
    let sandbox = Sandbox::new();
    let entry = |program: &str| json!({"hooks": [{"type": "command", "command": program, "args": ["hook"], "timeout": 9}]});
    let theirs = json!({"hooks": [{"type": "command", "command": "lint"}]});
    let groups = [
        entry("/old/fencepost"),
        theirs.clone(),
        entry("/older/fencepost"),
    ];
    let file = sandbox.write(
        user_file(&sandbox),
        json!({"hooks": {"PostToolUse": groups}}).to_string(),
    );
    run(&sandbox, "install", 0);
    assert_eq!(
        json(file)["hooks"]["PostToolUse"],
        json!([entry(&binary()), theirs])
    );
}

#[cfg(unix)]
#[test]
fn the_file_is_replaced_in_one_step_through_its_link_with_its_mode() {
    let sandbox = Sandbox::new();
    let target = sandbox.write(sandbox.home.join("dotfiles/claude.json"), OWN);
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", user_file(&sandbox)).unwrap();
    let reader = fs::File::open(&target).unwrap();
    run(&sandbox, "install", 0);
    assert!(user_file(&sandbox).is_symlink());
    assert_says(&text(&target), BINARY);
    assert_eq!(fs::metadata(&target).unwrap().mode() & 0o777, 0o640);
    assert_eq!(std::io::read_to_string(reader).unwrap(), OWN);
    assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn uninstall_keeps_a_link_to_a_file_that_it_empties() {
    let sandbox = Sandbox::new();
    let target = sandbox.write(sandbox.home.join(".claude/real.json"), "{}\n");
    symlink(&target, user_file(&sandbox)).unwrap();
    run(&sandbox, "install", 0);
    run(&sandbox, "uninstall", 0);
    assert_eq!(text(user_file(&sandbox)), "{}\n");
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    let cases: [(&[u8], &str); 9] = [
        (b"{\n\"model\": ", "line 2"),
        (b"{\"a\": 1,\n}", "not JSON that Claude Code reads"),
        (b"// mine\n{}", "line 1"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "`hooks` is not an object"),
        (
            b"{\"hooks\": {\"PostToolUse\": {}}}",
            "`PostToolUse` is not an array",
        ),
        (b"{\"hooks\": {}, \"hooks\": {}}", "`hooks` twice"),
        (b"\xff\xfe{\0}\0", "not UTF-8"),
        (&[b'['; 100_000], "line 1"),
    ];
    for (content, cause) in cases {
        let sandbox = Sandbox::new();
        let file = sandbox.write(user_file(&sandbox), content);
        let printed = run(&sandbox, "install", 2);
        assert_says(&printed, "settings.json was left as it is");
        assert_says(&printed, cause);
        assert_eq!(fs::read(file).unwrap(), content);
    }
}

#[test]
fn an_empty_file_counts_as_no_settings() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(user_file(&sandbox), "");
    run(&sandbox, "install", 0);
    assert!(json(file)["hooks"]["PostToolUse"].is_array());
}

#[test]
fn a_dry_run_prints_what_would_be_written() {
    let sandbox = Sandbox::new();
    let planned = run(&sandbox, "install --dry-run", 0);
    assert_eq!(fs::read_dir(&sandbox.home).unwrap().count(), 0);
    run(&sandbox, "install", 0);
    let installed = text(user_file(&sandbox));
    assert!(planned.starts_with(&installed));
    assert_says(&run(&sandbox, "uninstall --dry-run", 0), "Would remove");
    assert_eq!(text(user_file(&sandbox)), installed);
}

#[test]
fn a_project_install_goes_to_the_root_and_names_no_path() {
    let mut sandbox = Sandbox::new();
    let root = sandbox.project.clone();
    sandbox.write(".git/HEAD", "");
    sandbox.project = sandbox.write("src/lib.rs", "").parent().unwrap().to_owned();
    run(&sandbox, "install --project", 0);
    assert!(
        !text(root.join(".claude/settings.json"))
            .replace("/dev/null", "")
            .contains('/')
    );
    assert!(!user_file(&sandbox).exists());
    assert_says(
        &run(&sandbox, "uninstall", 0),
        "`fencepost uninstall --project` removes",
    );
    run(&sandbox, "uninstall --project", 0);
    assert!(!root.join(".claude/settings.json").exists());
}

#[test]
fn the_home_is_no_project() {
    let mut sandbox = Sandbox::new();
    sandbox.project = sandbox.home.clone();
    assert_says(
        &run(&sandbox, "install --project", 2),
        "leave out --project",
    );
}

#[cfg(unix)]
#[test]
fn a_teammate_without_the_program_is_told_at_session_start() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install --project", 0);
    let settings = json(sandbox.project.join(".claude/settings.json"));
    let line = settings["hooks"]["SessionStart"][1]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let with_path = |path: &Path| {
        let output = sandbox
            .process("/bin/sh")
            .args(["-c", line])
            .env("PATH", path)
            .output()
            .unwrap();
        assert!(output.status.success());
        output.stdout
    };
    assert_eq!(with_path(Path::new(BINARY).parent().unwrap()), b"");
    let reply: Value = serde_json::from_slice(&with_path(&sandbox.home)).unwrap();
    assert_says(
        reply["systemMessage"].as_str().unwrap(),
        "fencepost is not installed",
    );
}

#[cfg(unix)]
#[test]
fn a_link_on_the_path_is_preferred_to_its_target() {
    let sandbox = Sandbox::new();
    let link = sandbox.home.join("fencepost");
    symlink(BINARY, &link).unwrap();
    sandbox
        .fencepost(&["install"])
        .env("PATH", &sandbox.home)
        .assert()
        .success();
    assert_says(&text(user_file(&sandbox)), link.to_str().unwrap());
}

#[cfg(unix)]
#[test]
fn a_projects_link_cannot_aim_an_edit_outside_it() {
    for (link, target) in [
        (".claude", "other"),
        (".claude", "missing"),
        (".claude/settings.json", "other/settings.json"),
        (".claude/settings.json", "other/missing.json"),
    ] {
        let sandbox = Sandbox::new();
        let other = sandbox.write(
            sandbox.home.join("other/settings.json"),
            r#"{"key": "plum"}"#,
        );
        let link = sandbox.project.join(link);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.home.join(target), link).unwrap();
        for command in [
            "install --project",
            "install --project --dry-run",
            "uninstall --project",
        ] {
            assert_says(&run(&sandbox, command, 2), "out of the project");
        }
        assert_eq!(text(other), r#"{"key": "plum"}"#);
    }
}

#[test]
fn a_program_under_another_name_is_found_again_after_it_moves() {
    let sandbox = Sandbox::new();
    let [old, new] = ["fencepost-0.1", "fencepost-0.2"].map(|name| sandbox.home.join(exe(name)));
    program_at(&sandbox, &old, BINARY.as_ref());
    run_program(&sandbox, &old, "install", 0);
    fs::rename(old, &new).unwrap();
    run_program(&sandbox, &new, "install", 0);
    assert!(!text(user_file(&sandbox)).contains("fencepost-0.1"));
}

#[test]
fn uninstall_names_a_local_file_that_still_has_the_hook() {
    let sandbox = Sandbox::new();
    run(&sandbox, "install", 0);
    sandbox.write(".claude/settings.local.json", text(user_file(&sandbox)));
    assert_says(&run(&sandbox, "uninstall", 0), "settings.local.json");
}

#[cfg(unix)]
#[test]
fn a_hard_link_stays_one_file() {
    let sandbox = Sandbox::new();
    let twin = sandbox.write(sandbox.home.join(".claude/twin.json"), OWN);
    fs::hard_link(&twin, user_file(&sandbox)).unwrap();
    run(&sandbox, "install", 0);
    assert_says(&text(&twin), BINARY);
    run(&sandbox, "uninstall", 0);
    assert_eq!(text(&twin), OWN);
    assert_eq!(fs::metadata(twin).unwrap().nlink(), 2);
}

#[test]
fn a_program_in_a_runners_cache_is_copied_out_of_it() {
    let sandbox = Sandbox::new();
    let cached = sandbox.home.join(exe(".npm/_npx/1f/fencepost"));
    program_at(&sandbox, &cached, BINARY.as_ref());
    run_program(&sandbox, &cached, "install --dry-run", 0);
    assert!(!sandbox.home.join(".local").exists());
    assert_says(&run_program(&sandbox, &cached, "install", 0), "Copied");
    fs::remove_file(cached).unwrap();
    assert_says(
        &run(&sandbox, "doctor", 0),
        &(exe(".local/share/fencepost/bin/fencepost") + " flags"),
    );
}
