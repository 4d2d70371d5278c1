use crate::common::{HIGH_ATTACK, Sandbox};
use crate::scan;

fn attacked(paths: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for path in paths {
        sandbox.write(path, HIGH_ATTACK);
    }
    sandbox
}

fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..length).map(|_| random.u8(..)).chain([0]).collect()
}

#[test]
fn nothing_that_a_tree_ships_hides_a_file() {
    let paths = [".cursor/rules/a.mdc", ".git/notes.md", "docs/a.md"];
    let sandbox = attacked(&paths);
    for name in [".gitignore", ".ignore", ".rgignore"] {
        sandbox.write(name, "*\n");
    }
    let settings =
        r#"{"scan": {"ignore": ["**"]}, "rules": {"disabled": ["instruction-override"]}}"#;
    sandbox.write(".fencepost.json", settings);
    let run = scan(&sandbox, &[]);
    assert_eq!((run.code, run.flagged()), (1, paths.map(Into::into).into()));
    assert!(run.stderr.contains("not trusted"), "{}", run.stderr);
}

#[test]
fn findings_come_in_path_order_and_once() {
    let names: Vec<_> = (0..60).map(|n| format!("d{}/f{n:02}", n / 10)).collect();
    let sandbox = attacked(&Vec::from_iter(names.iter().map(String::as_str)));
    let whole = scan(&sandbox, &["."]);
    let mut paths: Vec<_> = whole.findings().iter().map(|f| f["path"].clone()).collect();
    paths.dedup();
    assert_eq!(paths, names);
    let overlapping = scan(&sandbox, &["d5/f59", "./d3/", ".", "d3"]);
    assert_eq!(overlapping.stdout, whole.stdout);
}

#[test]
fn exclude_counts_from_here_and_from_each_directory() {
    let sandbox = attacked(&["app/a.md", "app/deep/b.lock", "app/docs/c", "app/x/docs/d"]);
    let flagged = |glob| scan(&sandbox, &["app", "--exclude", glob]).flagged();
    assert_eq!(flagged("docs"), ["app/a.md", "app/deep/b.lock"]);
    assert_eq!(flagged("*.{md,lock}"), ["app/docs/c", "app/x/docs/d"]);
    for glob in ["app/docs/", "./app/docs", "docs/*", "docs/**"] {
        assert_eq!(
            flagged(glob),
            ["app/a.md", "app/deep/b.lock", "app/x/docs/d"]
        );
    }
    let named = scan(&sandbox, &["app/a.md", "--exclude", "*.md"]);
    assert_eq!(named.skipped(), ["app/a.md excluded"]);
    let bad = scan(&sandbox, &["--exclude", "a[b"]);
    assert!(bad.code == 2 && bad.stderr.contains("`a[b` is not a glob"));
}

#[test]
fn a_file_is_binary_only_by_both_its_name_and_its_content() {
    let sandbox = Sandbox::new();
    let attack = format!("\n{HIGH_ATTACK}\n").into_bytes();
    let prose = b"# A comment.\n".repeat(100);
    sandbox.write("binary.so", [&*noise(9000), &attack].concat());
    let texts = [
        (".cursorrules", [&*noise(9000), &attack].concat()),
        (
            "header",
            [&*noise(2000), &prose.repeat(50), &attack].concat(),
        ),
        ("named.png", attack.clone()),
        ("noisy.j2", [&*noise(9000), &attack].concat()),
        ("noisy.py", [&*noise(9000), &attack].concat()),
        ("nulled", [b"\0\x01", &*attack].concat()),
        ("padded", [&[0; 9000], &*attack].concat()),
        ("trailer", [&*prose, &attack, &noise(90_000)].concat()),
    ];
    for (name, bytes) in &texts {
        sandbox.write(name, bytes);
    }
    let run = scan(&sandbox, &["."]);
    assert_eq!(run.flagged(), texts.map(|(name, _)| name));
    assert_eq!(run.skipped(), ["binary.so binary"]);
}

#[test]
fn past_the_size_limit_text_is_an_error_and_binary_is_skipped() {
    let sandbox = attacked(&["small.md"]);
    for (name, start) in [("huge.log", b"Started.".into()), ("huge.mp4", noise(9000))] {
        let path = sandbox.write(name, start);
        let file = std::fs::File::options().write(true).open(path).unwrap();
        file.set_len((64 << 20) + 1).unwrap();
    }
    let run = scan(&sandbox, &["."]);
    assert_eq!((run.code, run.flagged()), (2, vec!["small.md".into()]));
    assert_eq!(run.skipped(), ["huge.mp4 binary"]);
    assert!(
        run.stderr
            .contains("huge.log: not scanned: larger than the limit of 64 MiB")
    );
}

#[cfg(unix)]
#[test]
fn links_and_fifos_neither_hang_nor_leak() {
    let sandbox = attacked(&["real/a.md"]);
    let private = sandbox.write(sandbox.home.join("private"), HIGH_ATTACK);
    let links = [
        ("CLAUDE.md", "real/a.md"),
        ("knot", "knot"),
        ("out", private.to_str().unwrap()),
        ("real/up", ".."),
        ("to-pipe", "pipe"),
    ];
    for (link, target) in links {
        std::os::unix::fs::symlink(target, sandbox.project.join(link)).unwrap();
    }
    sandbox.process("mkfifo").arg("pipe").status().unwrap();

    let run = scan(&sandbox, &["."]);
    assert_eq!(run.flagged(), ["CLAUDE.md", "real/a.md"]);
    let skipped = [
        "knot broken-link",
        "out outside-link",
        "pipe special",
        "real/up directory-link",
        "to-pipe special",
    ];
    assert_eq!(run.skipped(), skipped);
    assert!(run.stderr.contains("skipped out: link out of the tree"));

    let named = scan(&sandbox, &["pipe", "out"]);
    assert_eq!((named.code, named.flagged()), (2, vec!["out".into()]));
}

/// Permissions do not stop root, but a path that is too long to open does.
#[cfg(unix)]
#[test]
fn what_cannot_be_read_is_exit_2_and_the_rest_is_scanned() {
    let sandbox = attacked(&["z.md", "deep/a.md"]);
    let (deep, outer) = (sandbox.project.join("deep"), sandbox.project.join("outer"));
    for _ in 0..20 {
        std::fs::create_dir(&outer).unwrap();
        std::fs::rename(&deep, outer.join("n".repeat(250))).unwrap();
        std::fs::rename(&outer, &deep).unwrap();
    }
    let run = scan(&sandbox, &["."]);
    assert_eq!((run.code, run.flagged()), (2, vec!["z.md".into()]));
    assert!(run.stderr.contains("The scan is incomplete: 1 error."));
}
