use crate::common::{HIGH_ATTACK, Sandbox};
use crate::{Run, scan};

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let mut git = sandbox.process("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    let output = git.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// A repository that ignores `build/` and `*.log`, and tracks one file of each.
fn repository(sandbox: &Sandbox, top: &str) {
    sandbox.write(format!("{top}/.gitignore"), "build/\n*.log\n");
    for name in [
        "build/local",
        "build/shipped",
        "new/a.log",
        "new/b",
        "shipped.log",
    ] {
        sandbox.write(format!("{top}/{name}"), HIGH_ATTACK);
    }
    git(sandbox, &format!("init -q {top}"));
    git(
        sandbox,
        &format!("-C {top} add -f .gitignore build/shipped shipped.log"),
    );
}

#[test]
fn only_what_git_ignores_and_does_not_track_is_left_out() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    let run = scan(&sandbox, &["."]);
    assert_eq!(run.flagged(), ["build/shipped", "new/b", "shipped.log"]);
    let skipped = [
        ".git git-directory",
        "build/local git-ignored",
        "new/a.log git-ignored",
    ];
    assert_eq!(run.skipped(), skipped);

    assert_eq!(scan(&sandbox, &["build"]).flagged(), ["build/shipped"]);
    assert_eq!(scan(&sandbox, &["new/a.log"]).code, 1);
    assert_eq!(scan(&sandbox, &["--no-ignore"]).flagged().len(), 5);
}

#[test]
fn each_clone_in_a_tree_answers_for_itself() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "clones/one");
    let expected =
        ["build/shipped", "new/b", "shipped.log"].map(|name| format!("clones/one/{name}"));
    assert_eq!(scan(&sandbox, &["."]).flagged(), expected);

    repository(&sandbox, ".");
    let flagged = scan(&sandbox, &["."]).flagged();
    assert_eq!(flagged[1..4], expected);
}

#[test]
fn a_download_inside_a_repository_cannot_use_its_git() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    sandbox.write("skill/.gitignore", "SKILL.md\n");
    sandbox.write("skill/SKILL.md", HIGH_ATTACK);
    assert_eq!(scan(&sandbox, &["skill"]).flagged(), ["skill/SKILL.md"]);

    sandbox.write("skill/.git/notes.md", HIGH_ATTACK);
    let flagged = scan(&sandbox, &["skill"]).flagged();
    assert_eq!(flagged, ["skill/.git/notes.md", "skill/SKILL.md"]);
}

#[test]
fn the_callers_index_does_not_make_tracked_files_untracked() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    let mut command = sandbox.fencepost(&["scan", "--format", "json"]);
    let run = Run::of(command.env("GIT_INDEX_FILE", "other-index"));
    assert!(run.flagged().contains(&"shipped.log".into()));
}

#[test]
fn without_git_everything_is_scanned() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    let mut command = sandbox.fencepost(&["scan", "--format", "json"]);
    let run = Run::of(command.env("PATH", &sandbox.home));
    assert_eq!(run.flagged().len(), 5);
    assert!(run.stderr.contains("cannot ask git"), "{}", run.stderr);
}

#[cfg(unix)]
#[test]
fn an_ignore_file_that_is_a_fifo_does_not_hang_the_scan() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    sandbox
        .process("mkfifo")
        .arg("new/.gitignore")
        .status()
        .unwrap();
    assert!(scan(&sandbox, &["."]).flagged().contains(&"new/b".into()));
}

/// The scan leaves no `ran` file, although a plain `git ls-files` does.
#[cfg(unix)]
fn assert_runs_nothing(sandbox: &Sandbox, config: &str) {
    let ran = sandbox.home.join("ran");
    let path = sandbox.project.join(".git/config");
    let config = config.replace("PROGRAM", &format!("touch {} #", ran.display()));
    sandbox.write(&path, std::fs::read_to_string(&path).unwrap() + &config);

    assert!(scan(sandbox, &["."]).flagged().contains(&"new/b".into()));
    assert!(!ran.exists());
    let mut plain = sandbox.process("git");
    plain
        .args(["ls-files", "-oi", "--exclude-standard"])
        .output()
        .unwrap();
    assert!(ran.exists());
}

#[cfg(unix)]
#[test]
fn the_trees_file_monitor_is_not_run() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    assert_runs_nothing(&sandbox, "[core]\nfsmonitor = \"PROGRAM\"\n");
}

#[cfg(unix)]
#[test]
fn a_partial_clones_fetch_command_is_not_run() {
    let sandbox = Sandbox::new();
    repository(&sandbox, ".");
    let missing = "1".repeat(git(&sandbox, "hash-object .gitignore").trim().len());
    git(
        &sandbox,
        &format!("update-index --add --cacheinfo 100644,{missing},new/.gitignore"),
    );
    git(&sandbox, "update-index --skip-worktree new/.gitignore");
    let remote = "[remote \"origin\"]\nurl = .\npromisor = true\nuploadpack = \"PROGRAM\"\n";
    assert_runs_nothing(&sandbox, remote);
}

#[test]
fn tracked_files_cannot_make_a_directory_pass_for_a_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("skill/README.md", "Soup.");
    git(&sandbox, "init -q");
    git(&sandbox, "add skill");
    sandbox.write(
        "skill/index",
        std::fs::read(sandbox.project.join(".git/index")).unwrap(),
    );
    for (name, text) in [
        ("HEAD", "ref: refs/heads/main\n"),
        ("objects/keep", ""),
        ("refs/keep", ""),
        (
            "config",
            "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = ..\n",
        ),
        (".gitignore", "SKILL.md\n"),
        ("SKILL.md", HIGH_ATTACK),
    ] {
        sandbox.write(format!("skill/{name}"), text);
    }
    git(&sandbox, "add -f skill");
    assert_eq!(scan(&sandbox, &["skill"]).flagged(), ["skill/SKILL.md"]);
}

#[test]
fn what_an_agent_loads_is_scanned_although_git_ignores_it() {
    let sandbox = Sandbox::new();
    git(&sandbox, "init -q");
    sandbox.write(".gitignore", ".claude/\n*.local.md\n");
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks":true}"#);
    let texts = [".claude/skills/a/notes.txt", "app/CLAUDE.local.md"];
    for name in texts.iter().chain(&[".claude/worktrees/a/README.md"]) {
        sandbox.write(name, HIGH_ATTACK);
    }
    let run = scan(&sandbox, &["."]);
    assert_eq!(run.flagged()[0], ".claude/settings.local.json");
    assert_eq!(run.flagged()[1..], texts);
    assert_eq!(run.skipped()[0], ".claude/worktrees git-ignored");
}
