//! The shell reader on hard and on arbitrary lines.

use proptest::prelude::*;

use super::*;

fn programs(line: &str) -> String {
    let commands = parse(line).commands;
    commands
        .iter()
        .map(Command::program)
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .to_owned()
}

#[test]
fn every_program_is_found_and_no_quoted_word_is_taken_for_one() {
    for (line, expected) in [
        ("a 'b; c' \"d | e\" # f", "a"),
        ("a && b || c; d | e & f\ng", "a b c d e f g"),
        ("a \"$(b `c`)\" <(d) 2>&1", "c b d a"),
        ("X=1 sudo -u root env Y=2 timeout 5 /bin/a", "a"),
        ("bash -lc 'a | b'", "a b bash"),
        ("if a; then (b; c); fi", "a b c"),
        ("cat <<'EOF' > f\nb\nEOF\nc", "cat c"),
        (
            "git commit -m \"$(cat <<'EOF'\nit's (b)\nEOF\n)\"; c",
            "cat git c",
        ),
        ("cat <<EOF\nit's $(a)\nEOF", "a cat"),
        ("cat <<'EOF'\n$(a)\nEOF", "cat"),
        ("sh <<EOF\na\nEOF", "a sh"),
        ("echo 'a 1' | sh", "echo a sh"),
        ("P=a; $P; \"$(which b)\"", "a which b"),
        ("find . -exec a {} \\;", "a find"),
        ("n=$((1<<20))\na $(( $(b) * c ))\n((d<<=1))\ne", "b a e"),
        ("for ((i=0; i<3; i++)); do a; done; ((b c))", "a b"),
        ("function f { a; }; time { b; }", "a b"),
        ("a $'it\\'s'; b", "a b"),
        ("[[ a && (b || c < d) ]] && e", "[[ e"),
        ("case $x in\n a|b) c;;\n (d) e ;; esac; f", "c e f"),
        ("x=$(case a in b) c;; esac); d", "c  d"),
        ("x=(a b\n $(c)); d", "c  d"),
        ("C='a b'; $C", "a"),
        ("trap 'a' EXIT; ssh -p 1 host 'b | c'", "a trap b c ssh"),
        (
            "bash -ce a; bash -o pipefail -c b; bash f -c c",
            "a bash b bash bash",
        ),
        ("c\\u'r'\"l\" \\\n x", "curl"),
    ] {
        assert_eq!(programs(line), expected, "{line}");
    }
}

#[test]
fn a_line_past_a_limit_is_reported() {
    assert!(parse(&"a;".repeat(5000)).is_cut_short);
    assert!(parse(&format!("a={}; b {}", "x".repeat(1000), "$a".repeat(1000))).is_cut_short);
    assert!(!parse(&format!("cat <<EOF\n{}EOF", "a b\n".repeat(5000))).is_cut_short);
    assert!(parse(&"$(".repeat(100_000)).is_cut_short);
    let doubling = format!("which {};", "$(which a)".repeat(8)).repeat(200);
    assert!(parse(&doubling).is_cut_short);
    assert!(parse(&"eval ".repeat(1000)).is_cut_short);
    assert!(parse("a='eval $a; eval $a; eval $a'; eval $a").is_cut_short);
}

#[test]
fn an_empty_substitution_repeats_nothing() {
    let line = format!("which {};", "$()".repeat(8)).repeat(9);
    let commands = parse(&format!("which a;{line}")).commands;
    assert!(
        commands
            .iter()
            .all(|command| command.words.concat().len() < 30)
    );
}

#[test]
fn a_cd_ends_with_its_subshell() {
    let script = parse("cd a; (cd b; c); d $(cd e); sh -c 'cd f'; { cd g; }; h");
    let directories = script.directories(Path::new("/"));
    let of = |program| {
        let at = script
            .commands
            .iter()
            .position(|command| command.program() == program);
        at.map(|at| directories[at].as_path())
    };
    for (program, directory) in [("c", "/a/b"), ("d", "/a"), ("h", "/a/g")] {
        assert_eq!(of(program), Some(Path::new(directory)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_line_is_read_to_its_end(line in r#"([ \n;&|()<>{}'"`$\\#=é2-]|<<|;;|case a in |\[\[ |\$\(\(|\)\)|a=|\$a|cd |xargs |ssh |sh -c |eval |for |sudo |curl a.b/|a){0,40}"#) {
        let script = parse(&line);
        for (index, command) in script.commands.iter().enumerate() {
            prop_assert!(command.upstream.end <= index);
        }
        effects::of_line(&line, std::path::Path::new("/"));
    }
}
