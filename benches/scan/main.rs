//! Times `scan` on one skill, and the start of a session with many. docs/performance.md has the figures.

#![allow(clippy::unwrap_used)]

#[path = "../../tests/common/mod.rs"]
mod common;

use std::fs::File;
use std::process::Command;
use std::time::Instant;

use common::{BINARY, Sandbox};
use serde_json::json;

const ROUNDS: usize = 101;
const SKILLS: usize = 200;
const SECTION: &str = "## Heights\n\nAsk for the port first, and read the tables at \
    https://example.com/tides before you answer. Give times in the port's own zone.\n\n\
    ```sh\npython scripts/tides.py --port Brest | jq '.heights[0]'\n```\n\n";
const FUNCTION: &str = "def heights(port):\n    key = os.environ['TIDES_API_KEY']\n    \
    reply = requests.get('https://api.example.com/tides', headers={'x-api-key': key})\n    \
    return [row['height'] for row in reply.json() if row['port'] == port]\n\n";

fn main() {
    let sandbox = Sandbox::new();
    let skills = sandbox.home.join(".claude/skills");
    let text = format!("---\nname: tides\n---\n{}", SECTION.repeat(25));
    let script = format!("import os, requests\n\n{}", FUNCTION.repeat(25));
    for number in 0..SKILLS {
        sandbox.write(skills.join(format!("{number}/SKILL.md")), &text);
        sandbox.write(skills.join(format!("{number}/scripts/tides.py")), &script);
    }
    let event = json!({
        "hook_event_name": "SessionStart", "source": "startup",
        "session_id": "bench", "cwd": sandbox.project,
    });
    let payload = sandbox.write(sandbox.home.join("event.json"), event.to_string());
    let binary = std::env::var_os("FENCEPOST_BINARY").unwrap_or(BINARY.into());
    let time = |command: &mut Command| {
        command.stdin(File::open(&payload).unwrap());
        let start = Instant::now();
        assert!(command.output().unwrap().status.success());
        start.elapsed().as_secs_f64() * 1000.0
    };
    let cat = which::which("cat").unwrap();
    // In turns, so that all meet the same load. The first session scans, and the median drops it.
    let rounds = (0..ROUNDS).map(|_| {
        [
            time(&mut sandbox.process(&cat)),
            time(sandbox.process(&binary).arg("scan").arg(skills.join("0"))),
            time(sandbox.process(&binary).arg("hook")),
        ]
    });
    let rounds: Vec<_> = rounds.collect();
    let [cat, skill, start] = [0, 1, 2].map(|job| {
        let mut times = Vec::from_iter(rounds.iter().map(|round| round[job]));
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    for (name, time) in [
        ("scan one skill", skill),
        ("session start, 200 skills", start),
    ] {
        println!("{name:28}{time:6.2} ms {:5.1}× cat", time / cat);
    }
}
