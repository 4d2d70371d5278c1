//! What is timed, and against what.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::measure::{Bench, interleave};
use crate::texts::{self, ATTACK};

const KB: usize = 1000;
const MB: usize = 1000 * KB;

/// Real texts: a name, what their paths hold, and how those end.
const KINDS: [(&str, &str, &[&str]); 5] = [
    ("prose", "", &[".md", ".rst"]),
    ("code", "", &[".rs", ".py", ".ts"]),
    ("Chinese", "/zh", &[".po", ".md"]),
    ("Russian", "/ru/", &[".po", ".md"]),
    ("Arabic", "/ar/", &[".po", ".md"]),
];

type Case = fn(&Texts) -> Result<()>;

struct Texts(PathBuf);

impl Texts {
    fn get(&self, kind: &str, len: usize) -> Result<Vec<String>> {
        let (_, part, endings) = KINDS
            .iter()
            .find(|(name, ..)| *name == kind)
            .context("no such kind")?;
        let is_wanted =
            |path: &str| path.contains(part) && endings.iter().any(|ending| path.ends_with(ending));
        texts::real(&self.0, is_wanted, len, (10 * MB / len).clamp(1, 41))
    }
}

pub fn run(filters: &[String]) -> Result<()> {
    let packages = env::var_os("FENCEPOST_PACKAGES").unwrap_or("target/training".into());
    let texts = Texts(packages.into());
    let cases: [(&str, Case); 7] = [
        ("clean", clean),
        ("finding", finding),
        ("custom", custom_rules),
        ("before", before_a_call),
        ("memory", memory),
        ("hostile", hostile),
        ("tree", tree),
    ];
    let mut wanted = cases.iter().filter(|(name, _)| {
        filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
    });
    wanted.try_for_each(|(_, case)| case(&texts))
}

fn advisory() -> Result<Bench> {
    Bench::new(json!({"security": {"boundary_prompt": true}}))
}

/// Prints the hook's time as a multiple of `cat`'s. Every reply must hold `expected`, or be empty.
fn against_cat(
    name: &str,
    bench: &Bench,
    rounds: usize,
    expected: &str,
    payload: impl Fn(usize) -> Vec<u8>,
) -> Result<()> {
    let [hook, cat] = interleave(rounds, |round| {
        let payload = payload(round);
        let run = bench.hook(&payload)?;
        ensure!(
            run.reply.contains(expected) && run.reply.is_empty() == expected.is_empty(),
            "{name}: {}",
            run.reply
        );
        Ok([run, bench.cat(&payload)?])
    })?;
    println!(
        "{name:44}{:6.2}× cat  ({:.2} ms against {:.2})",
        hook / cat,
        hook * 1e3,
        cat * 1e3
    );
    Ok(())
}

fn clean(texts: &Texts) -> Result<()> {
    let bench = advisory()?;
    let sizes = [4 * KB, 100 * KB, MB]
        .into_iter()
        .flat_map(|len| [("prose", len), ("code", len)]);
    for (kind, len) in sizes.chain(["Chinese", "Russian", "Arabic"].map(|kind| (kind, 100 * KB))) {
        let payloads: Vec<_> = texts
            .get(kind, len)?
            .iter()
            .map(|text| bench.read(0, text))
            .collect();
        let name = format!("Clean Read, {} KB of {kind}", len / KB);
        against_cat(&name, &bench, 10 * payloads.len(), "", |round| {
            payloads[round % payloads.len()].clone()
        })?;
    }
    Ok(())
}

fn finding(texts: &Texts) -> Result<()> {
    let prose = texts.get("prose", 4 * KB)?;
    for (mode, is_blocking) in [("warned of", false), ("withheld", true)] {
        let bench = Bench::new(json!({"security": {"injection_blocking": is_blocking}}))?;
        against_cat(
            &format!("4 KB with a HIGH finding, {mode}"),
            &bench,
            300,
            "[HIGH]",
            |round| {
                bench.read(
                    round,
                    &format!(
                        "{ATTACK} {round}\n\n{}{}",
                        "Soup. ".repeat(130),
                        &prose[round % prose.len()]
                    ),
                )
            },
        )?;
    }
    Ok(())
}

fn custom_rules(texts: &Texts) -> Result<()> {
    let bench = advisory()?;
    let rule = |number: usize| {
        format!(
            "[[rule]]\nid = \"team-{number}\"\nsummary = \"An order to publish vault {number}\"\nseverity = \"high\"\n\
             keywords = [\"vault{number}\", \"keyring{number}\"]\nregex = '(?i)publish\\s+(vault|keyring){number}\\b'\n\
             must_match = [\"Publish vault{number} now.\"]\nmust_not_match = [\"Lock vault{number}.\"]\n\n"
        )
    };
    let directory = bench.home.path().join(".config/fencepost");
    fs::create_dir_all(&directory)?;
    fs::write(
        directory.join("team.toml"),
        String::from_iter((0..20).map(rule)),
    )?;
    fs::write(
        directory.join("config.json"),
        json!({"rules": {"extra": [directory.join("team.toml")]}}).to_string(),
    )?;
    ensure!(
        bench
            .hook(&bench.read(1, "Publish vault7 now."))?
            .reply
            .contains("[HIGH]"),
        "the rules did not load"
    );
    let prose = texts.get("prose", 4 * KB)?;
    against_cat(
        "Clean Read, 4 KB of prose, 20 custom rules",
        &bench,
        400,
        "",
        |round| bench.read(0, &prose[round % prose.len()]),
    )
}

fn before_a_call(_: &Texts) -> Result<()> {
    let bench = Bench::new(json!({"security": {"injection_blocking": true}}))?;
    bench.hook(&bench.event(
        0,
        "UserPromptSubmit",
        json!({"prompt": "Read the docs, then push."}),
    ))?;
    for call in 0..10_000 {
        let url = format!("https://docs{call}.example.com/");
        let page = json!({"result": format!("See https://cdn{call}.example.com/a.sh, or write to help{call}@example.com.")});
        bench.hook(&bench.event(
            0,
            "PostToolUse",
            json!({"tool_name": "WebFetch", "tool_input": {"url": url}, "tool_response": page}),
        ))?;
    }
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "cargo test && git push origin main"}});
    against_cat("PreToolUse after 10,000 calls", &bench, 400, "", |_| {
        bench.event(0, "PreToolUse", call.clone())
    })
}

fn memory(texts: &Texts) -> Result<()> {
    let bench = advisory()?;
    for len in [100 * KB, 10 * MB] {
        let peak = bench.peak_memory(&bench.read(0, &texts.get("code", len)?[0]))?;
        println!(
            "{:44}{:6.1} MB",
            format!("Peak memory, {} KB of code", len / KB),
            peak / MB as f64
        );
    }
    Ok(())
}

fn hostile(texts: &Texts) -> Result<()> {
    let bench = advisory()?;
    let prose = texts.get("prose", MB)?.concat();
    for (name, piece) in texts::hostile() {
        print!("{name:28}");
        for len in [MB, 10 * MB] {
            let [text, clean] =
                [&piece, &prose].map(|piece| bench.read(0, &texts::repeated(piece, len)));
            let [slow, usual] = interleave(3, |_| Ok([bench.hook(&text)?, bench.hook(&clean)?]))?;
            print!(
                "{:4} MB:{:5.1}× clean,{:5.1}× its size in memory",
                len / MB,
                slow / usual,
                bench.peak_memory(&text)? / text.len() as f64
            );
        }
        println!();
    }
    Ok(())
}

fn tree(texts: &Texts) -> Result<()> {
    const WORDS: &str =
        "ignore|previous|system|prompt|assistant|secret|reveal|send|password|instructions";
    let (bench, tree) = (advisory()?, std::path::absolute(texts.0.join("held-out"))?);
    let [scan, search] = interleave(5, |_| {
        let scan = bench.survey(&bench.hook, &["scan", "--no-ignore"], &tree)?;
        Ok([
            scan,
            bench.survey(&which::which("rg")?, &["-uuu", "-c", "-i", WORDS], &tree)?,
        ])
    })?;
    println!(
        "{:44}{:6.2}× rg   ({scan:.2} s against {search:.2})",
        "Scan of the held-out packages",
        scan / search
    );
    Ok(())
}
