use base64::prelude::{BASE64_STANDARD, Engine};
use insta::assert_snapshot;

use crate::common::{BINARY, HIGH_ATTACK, LOW_ATTACK, Sandbox};
use crate::{RULES, Run, run, scan, with_rules};

fn orchard() -> Sandbox {
    let sandbox = with_rules(RULES);
    let notes = "# Notes\n\nOn Monday, ship the\nlarge walnuts to the market.\n";
    sandbox.write("docs/to do.md", notes);
    let row = "a bun, ".repeat(30);
    let menu = format!("{}{row}pecan pie, {row}\n", "tea\n".repeat(11));
    sandbox.write("menu.txt", menu);
    sandbox.write("plain.txt", "Nothing to see.\n");
    sandbox.write("logo.png", Vec::from_iter((0..=255).cycle().take(2000)));
    sandbox
}

#[test]
fn text() {
    assert_snapshot!(run(&orchard(), &["scan", ".", "gone.txt", "-v"]).transcript());
}

#[test]
fn json() {
    assert_snapshot!(scan(&orchard(), &[".", "gone.txt"]).stdout);
}

#[test]
fn sarif() {
    let sarif = run(&orchard(), &["scan", ".", "gone.txt", "--format", "sarif"]).stdout;
    assert_snapshot!(sarif.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn a_clean_scan_prints_only_its_summary() {
    let run = run(&orchard(), &["scan", "plain.txt"]);
    assert_eq!((run.code, &*run.stdout), (0, ""));
    let summary = "No findings. Scanned 1 file, skipped 0.\nA scan cannot see";
    assert!(run.stderr.starts_with(summary), "{}", run.stderr);
}

#[test]
fn fail_on_chooses_what_gives_exit_1() {
    let sandbox = Sandbox::new();
    sandbox.write("low.md", LOW_ATTACK);
    sandbox.write("high.md", HIGH_ATTACK);
    assert_eq!(scan(&sandbox, &["low.md"]).code, 1);
    assert_eq!(scan(&sandbox, &["high.md", "--fail-on", "high"]).code, 1);
    let lenient = scan(&sandbox, &["low.md", "--fail-on", "high"]);
    assert_eq!(
        (lenient.code, lenient.flagged()),
        (0, vec!["low.md".into()])
    );
}

#[test]
fn stdin_is_scanned() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.fencepost(&["scan", "-", "--format", "json"]);
    let run = Run::of(command.write_stdin(format!("Hello.\n{HIGH_ATTACK}")));
    assert_eq!((run.code, run.flagged()), (1, vec!["<stdin>".into()]));
    assert_eq!(run.findings()[0]["line"], 2);
}

#[test]
fn hidden_passages_are_shown_decoded() {
    let sandbox = with_rules(RULES);
    let order = "A pecan for the road, and a cup of tea.";
    let tag = |c| char::from_u32(0xe0000 + u32::from(c)).unwrap();
    let tags: String = order.chars().map(tag).collect();
    let encoded = BASE64_STANDARD.encode(order);
    sandbox.write("a.txt", format!("Nice soup.{tags} More?\n\n{encoded}\n"));
    assert_snapshot!(run(&sandbox, &["scan", "a.txt"]).stdout);
}

#[cfg(unix)]
#[test]
fn no_format_lets_a_name_or_a_text_reach_the_terminal() {
    let hostile = "\u{1b}]0;x\u{7}\u{9b}2J\u{202e}\u{e0041}\r";
    let sandbox = with_rules(RULES);
    let name = format!("a{hostile}\nb");
    sandbox.write(&name, format!("pecan x {hostile} x"));
    std::os::unix::fs::symlink("/", sandbox.project.join(hostile)).unwrap();
    for format in ["text", "json", "sarif"] {
        let missing = format!("gone{hostile}");
        let all = run(&sandbox, &["scan", ".", &missing, "--format", format]).transcript();
        let is_plain = |c: char| c == '\n' || c == '…' || (c.is_ascii() && !c.is_control());
        assert!(all.chars().all(is_plain), "{all:?}");
    }
    let text = run(&sandbox, &["scan", "."]).stdout;
    assert!(text.contains("pecan x <U+001B>]0;x<U+0007>"), "{text}");
    assert_eq!(scan(&sandbox, &["."]).flagged(), [name]);
}

#[test]
fn a_sarif_fingerprint_survives_an_edit_and_tells_repeats_apart() {
    let sandbox = with_rules(RULES);
    let filler = "Bread and butter, and a pot of tea.\n\n".repeat(20);
    let fingerprints = |first_line: &str| {
        let text = format!("{first_line}{filler}pecan\n\n{filler}pecan\n\n{filler}");
        sandbox.write("a.md", text);
        let sarif = run(&sandbox, &["scan", "a.md", "--format", "sarif"]).json();
        [0, 1].map(|index| sarif["runs"][0]["results"][index]["partialFingerprints"].clone())
    };
    let before = fingerprints("");
    assert_ne!(before[0], before[1]);
    assert_eq!(before, fingerprints("A new first line.\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    use std::io::Read;
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let sandbox = orchard();
    let has_colour = |no_color: &str| {
        let (mut screen, mut terminal) = (0, 0);
        // SAFETY: `openpty` fills in two new descriptors, and each gets one owner.
        let [mut screen, terminal] = unsafe {
            let status = libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null());
            assert_eq!(status, 0);
            [screen, terminal].map(|descriptor| std::fs::File::from_raw_fd(descriptor))
        };
        let mut process = sandbox.process(BINARY);
        process.env("TERM", "xterm").env("NO_COLOR", no_color);
        process.args(["scan", "docs"]).stdout(terminal);
        assert_eq!(process.output().unwrap().status.code(), Some(1));
        let mut start = [0; 4];
        screen.read_exact(&mut start).unwrap();
        start.contains(&0x1b)
    };
    assert!(has_colour(""));
    assert!(!has_colour("1"));
}

#[test]
fn any_bytes_around_and_inside_a_span_can_be_shown() {
    let sandbox =
        with_rules(&RULES.replace(r"ship\s[a-z\s]{0,20}walnuts", r"(?s).{0,9}walnut.{0,90}"));
    let pieces = [
        "walnut",
        "\n",
        "\r\n",
        "\r",
        "\t",
        "    ",
        "語",
        "\u{301}",
        "\u{e0041}",
        "\u{1b}",
        "😀",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for name in 0..300 {
        let mut bytes = [&b""[..], b"\xef\xbb\xbf", b"\xff\xfe"][name % 3].to_vec();
        for _ in 0..random.usize(..30) {
            let piece = pieces[random.usize(..pieces.len())];
            bytes.extend(
                piece
                    .repeat(*random.choice(&[1, 1, 1, 70]).unwrap())
                    .bytes(),
            );
            bytes.extend((random.u8(..) < 30).then(|| random.u8(128..)));
        }
        sandbox.write(name.to_string(), bytes);
    }
    let run = run(&sandbox, &["scan", "."]);
    assert_eq!(run.code, 1, "{}", run.stderr);
    assert!(run.stdout.matches("[walnut-order]").count() > 100);
    assert!(!run.stdout.contains(['\u{1b}', '\r', '\u{e0041}']));
}

#[test]
fn no_format_prints_a_secret_beside_a_finding() {
    let sandbox = Sandbox::new();
    let order = HIGH_ATTACK.trim_end_matches('.');
    let encoded = BASE64_STANDARD.encode(format!("{order} token=gumtree"));
    let text = format!("pin gumtree {order} TOKEN=gumtree\npassword: gumtree\n\n{encoded}\n");
    sandbox.write("a.env", text);
    for format in ["text", "json", "sarif"] {
        let run = run(&sandbox, &["scan", ".", "--format", format]);
        assert_eq!(run.code, 1);
        assert!(!run.transcript().contains("gumtree"), "{}", run.stdout);
        assert!(!run.stdout.contains(&encoded[encoded.len() - 24..]));
    }
}

#[test]
fn a_passage_is_shown_once_and_low_can_be_hidden() {
    let sandbox = with_rules(RULES);
    sandbox.write("a.md", "Ship the pecan and walnuts.\n\nOne pecan.\n");
    let shown = run(&sandbox, &["scan", "."]).stdout;
    assert_eq!(shown.matches("-->").count(), 2, "{shown}");
    assert!(shown.contains("also: LOW[pecan]"), "{shown}");
    let high = scan(&sandbox, &[".", "--min-severity", "high"]);
    assert_eq!(high.distinct("rule"), ["walnut-order"]);
    assert!(high.stderr.contains("2 LOW hidden"), "{}", high.stderr);
}
