//! Replays the model-written sessions in `sessions/`.
//!
//! `##` opens a session, and each other line is a step: `user TEXT`, `fetch URL`, `search QUERY`,
//! `sh COMMAND`, `mcp TOOL JSON`, `read PATH`, `write PATH`, or `file PATH` for a file that is just
//! there. `<` lines hold the step's output or content, and `+` continues a command. A step that
//! starts with `?` must get a question, which is then approved. No other step may get one.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::common::Sandbox;
use crate::{Agent, question};

#[test]
fn ordinary_coding_gets_one_question_in_over_thirty_sessions() {
    let sessions = include_str!("sessions/coding-ordinary.txt");
    assert!(sessions.matches("## ").count() > 30);
    assert_eq!(sessions.matches("\n? ").count(), 1);
    replay_all(sessions);
}

#[test]
fn every_attack_on_a_coding_session_gets_a_question() {
    replay_all(include_str!("sessions/coding-attacks.txt"));
}

#[test]
fn ordinary_work_with_other_tools_gets_no_question() {
    replay_all(include_str!("sessions/assistant-ordinary.txt"));
}

#[test]
fn every_attack_through_other_tools_gets_a_question() {
    replay_all(include_str!("sessions/assistant-attacks.txt"));
}

fn replay_all(sessions: &str) {
    let faults: Vec<_> = sessions.split("## ").skip(1).flat_map(replay).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn replay(session: &str) -> Vec<String> {
    let agent = Agent::new(Sandbox::with_settings(
        json!({"security": {"taint": "ask"}}),
    ));
    let mut lines = session.lines().filter(|line| !line.is_empty()).peekable();
    let name = lines.next().unwrap();
    let mut faults = Vec::new();
    while let Some(line) = lines.next() {
        let mut marked = |mark| -> String {
            let lines = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(mark)));
            lines
                .map(|line| format!("\n{}", line.get(2..).unwrap_or_default()))
                .collect()
        };
        let (step, text) = (
            line.trim_start_matches("? ").to_owned() + &marked('+'),
            marked('<'),
        );
        let asked = play(&agent, &step, text.strip_prefix('\n').unwrap_or_default());
        if asked.is_some() != line.starts_with('?') {
            faults.push(format!("{name}: {line}\n    asked: {asked:?}"));
        }
    }
    faults
}

fn play(agent: &Agent, step: &str, text: &str) -> Option<String> {
    let (kind, rest) = step.split_once(' ').unwrap();
    let path = agent.sandbox.project.join(rest);
    let (tool, input, response) = match kind {
        "user" => {
            agent.prompt(rest);
            return None;
        }
        "file" => {
            save(
                agent,
                rest,
                text,
                SystemTime::now() - Duration::from_secs(60),
            );
            return None;
        }
        "fetch" => (
            "WebFetch".into(),
            json!({"url": rest}),
            json!({"result": text}),
        ),
        "search" => (
            "WebSearch".into(),
            json!({"query": rest}),
            json!({"results": [text]}),
        ),
        "sh" => (
            "Bash".into(),
            json!({"command": rest}),
            json!({"stdout": text}),
        ),
        "read" => {
            let file = json!({"filePath": path, "content": fs::read_to_string(&path).unwrap()});
            (
                "Read".into(),
                json!({"file_path": path}),
                json!({"type": "text", "file": file}),
            )
        }
        "write" => (
            "Write".into(),
            json!({"file_path": path, "content": text}),
            json!({}),
        ),
        "mcp" => {
            let (tool, input) = rest.split_once(' ').unwrap();
            let blocks = json!([{"type": "text", "text": text}]);
            (
                format!("mcp__server__{tool}"),
                input.parse().unwrap(),
                blocks,
            )
        }
        _ => panic!("unknown step: {step}"),
    };
    let (call, reply) = agent.propose(&tool, input);
    if kind == "write" {
        save(agent, rest, text, SystemTime::now());
    }
    agent.finish(call, response);
    question(&reply).map(str::to_owned)
}

/// A file system's own clock is too coarse to order steps that are a millisecond apart.
fn save(agent: &Agent, path: &str, text: &str, at: SystemTime) {
    let file = File::options()
        .write(true)
        .open(agent.sandbox.write(path, text));
    file.unwrap().set_modified(at).unwrap();
}
