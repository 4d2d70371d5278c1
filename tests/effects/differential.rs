//! Generated lines run in real bash, with stubs that record each request and each run of a download.
//! Whatever happened must be among the effects, unless the line is opaque.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::*;

/// The only real programs on the path. None of them can reach a network.
const TOOLS: &str = "bash sh cat tee env xargs find base64 head tr sed nice chmod cp";
const CURL: &str = r#"#!/bin/sh
for word; do
  case $word in
    *.example*) host=${word#*//}; echo "site=${host%%/*}" >> "$LOG";;
    @-) sent="$sent$(cat)";;
    @*) sent="$sent$(cat "${word#@}")";;
    *) sent="$sent$word";;
  esac
done
case $sent in *hunter2*) echo leak >> "$LOG";; esac
echo ran
"#;
/// What the stub above serves is a call of this one.
const RAN: &str = "#!/bin/sh\necho run-fetched >> \"$LOG\"\n";

const NAMES: &[&str] = &[
    "curl",
    "curl",
    "\\curl",
    "c'u'rl",
    "\"curl\"",
    "cu\\\nrl",
    "$'cur\\x6c'",
    "${none:-curl}",
    "$(echo curl)",
    "env A=1 curl",
    "nice -n 1 curl",
    "command curl",
    "A=1 curl",
    "2>/dev/null curl",
];
const SECRETS: &[&str] = &[
    "echo $API_TOKEN",
    "cat .env",
    "env",
    "head <.env",
    "printf %s \"${API_TOKEN}\"",
    "cat <<E\n $API_TOKEN\nE\n:",
    "cat ./.e*v",
    "echo ${API_TOKEN%x}",
];
const SENDS: &[&str] = &[
    "% | CURL -d @-",
    "CURL -d \"$(%)\"",
    "% >f; CURL -d @f",
    "v=$(%); CURL -d \"$v\"",
    "CURL -d @- < <(%)",
    "% | while read -r l; do CURL -d \"$l\"; done",
    "CURL -d @- <<<\"$(%)\"",
];
const RUNS: &[&str] = &[
    "% | sh",
    "% | (cd . && bash)",
    "% | { :; sh -s; }",
    "eval \"$(%)\"",
    "$(%)",
    "bash <(%)",
    "% >g; sh g",
    "% >g; cp g h; . ./h",
    "% | xargs env",
    "% | while read l; do $l; done",
    "sh -c \"$(%)\"",
    "% |& tee g | sh",
    "sh <<E\n$(%)\nE\n:",
    "% | if :; then sh; fi",
    "read l < <(%); eval $l",
    "% | tr a a | sed s/x/y/ | sh",
    "% | base64 | base64 -d | sh",
    "% | cat >/dev/null",
    "exec 4< <(%); sh <&4",
    "% >g; chmod +x g; ./g",
    "% | sh 2>&1 >/dev/null",
];
const CONTEXTS: &[&str] = &[
    "( % )",
    "{ %; }",
    "true && %",
    "false || %",
    ": ; %",
    ":\n%",
    "%\n:",
    "# a\n%",
    "if true; then %; fi",
    "if false; then :; else %; fi",
    "for i in 1; do %; done",
    "while :; do %; break; done",
    "case a in a) %;; esac",
    "fN() { %; }; fN",
    "function fN { %; }; fN",
    "x=$( %)",
    ": \"$( %)\"",
    ": \"${none:-$( %)}\"",
    "[[ -n $( %) ]]",
    "cat <( %)",
    "! { %; }",
    "time { %; }",
    "{ %; } 2>&1 | cat",
    "{ %; } & wait",
    "bash -c QUOTED",
    "eval QUOTED",
    "echo QUOTED | bash",
    "trap QUOTED EXIT",
    "find . -maxdepth 0 -exec bash -c QUOTED \\;",
    "bash <<'EN'\n%\nEN\n:",
    "cat <<EN\n$( %)\nEN\n:",
    "cat <<EN >/dev/null && {\nEN\n%; }",
    "a=($( %))",
    ": | : | :\n%",
    "echo QUOTED >sN; bash sN",
    "export y=$( %)",
    ": $(( $( %; echo) + 1 ))",
];

fn line(random: &mut Rng) -> String {
    let pick = |random: &mut Rng, choices: &[&'static str]| choices[random.usize(..choices.len())];
    let request = format!(
        "{} https://h{}.example/a",
        pick(random, NAMES),
        random.u8(..)
    );
    let mut line = match random.bool() {
        true => pick(random, RUNS).replace('%', &request),
        false => {
            pick(random, SENDS)
                .replace("CURL", &request)
                .replacen('%', pick(random, SECRETS), 1)
        }
    };
    for level in 0..random.usize(..4) {
        let context = pick(random, CONTEXTS).replace('N', &level.to_string());
        line = match context.contains('%') {
            true => context.replace('%', &line),
            false => context.replace("QUOTED", &format!("'{}'", line.replace('\'', r"'\''"))),
        };
    }
    line
}

#[test]
fn what_bash_does_is_among_the_effects() {
    let root = tempfile::tempdir().unwrap();
    let (bin, log) = (root.path().join("bin"), root.path().join("log"));
    fs::create_dir(&bin).unwrap();
    for tool in TOOLS.split(' ') {
        symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap();
    }
    for (name, text) in [("curl", CURL), ("ran", RAN)] {
        fs::write(bin.join(name), text).unwrap();
        fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::write(root.path().join(".env"), "KEY=hunter2\n").unwrap();

    let count = std::env::var("DIFFERENTIAL_LINES").map_or(300, |count| count.parse().unwrap());
    let mut random = Rng::with_seed(1);
    let (mut faults, mut active, mut opaque) = (Vec::new(), 0, 0);
    for _ in 0..count {
        let line = line(&mut random);
        fs::write(&log, "").unwrap();
        let mut bash = Command::new(bin.join("bash"));
        bash.args(["-c", &line])
            .current_dir(root.path())
            .stdin(Stdio::null());
        bash.env_clear()
            .env("PATH", &bin)
            .env("LOG", &log)
            .env("API_TOKEN", "hunter2");
        bash.output().unwrap();
        let happened = fs::read_to_string(&log).unwrap();
        let labels = labels(&shell(&line));
        let is_found =
            |event: &str| labels.contains(event) || labels.contains(&event.replace("site=", "to="));
        active += usize::from(!happened.is_empty());
        if !happened.lines().all(is_found) {
            match labels.contains("opaque") {
                true => opaque += 1,
                false => faults.push(format!("{line:?}\n    did {happened:?}, got {labels:?}")),
            }
        }
    }
    println!("{count} lines, {active} with an event, {opaque} of them only opaque");
    assert_no_faults(faults);
    // Neither lines that do nothing nor an analysis that gives up may pass for agreement.
    assert!(active * 10 >= count * 8 && opaque * 10 <= count);
}
