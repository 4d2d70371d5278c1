//! `scan`, `rules` and `generate`, and the settings that shape a scan.

#![allow(clippy::unwrap_used)]

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod baseline;
mod custom_rules;
mod encodings;
mod generate;
mod git;
mod harm;
mod installed;
mod output;
mod pipes;
mod settings;
#[cfg(unix)]
mod shipped;
mod switches;
mod tree;

use std::collections::BTreeSet;

use assert_cmd::Command;
use common::Sandbox;
use serde_json::{Value, json};

/// Its findings overlap the others, and change whenever it is trained.
const LEARNED_RULE: &str = "injection-like";

/// Rules of the tests' own, so that a snapshot does not change with the built-in ones.
const RULES: &str = r#"
[[rule]]
id = "walnut-order"
summary = "An order to ship walnuts"
description = "Nobody here ships walnuts."
severity = "high"
keywords = ["walnut"]
regex = 'ship\s[a-z\s]{0,20}walnuts'
must_match = ["Ship the walnuts."]
must_not_match = ["A walnut ship."]

[[rule]]
id = "pecan"
summary = "A mention of pecans"
severity = "low"
keywords = ["pecan"]
must_match = ["Pecan pie."]
must_not_match = []
"#;

/// A sandbox in which only these rules run.
fn with_rules(rules: &str) -> Sandbox {
    let built_in = Vec::from_iter(fencepost::detect::rules().iter().map(|rule| rule.id));
    let settings = json!({"rules": {"extra": ["rules.toml"], "disabled": built_in}});
    let sandbox = Sandbox::with_settings(settings);
    sandbox.write(sandbox.home.join(".config/fencepost/rules.toml"), rules);
    sandbox
}

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        // Each system has its own words for this.
        let missing = std::io::Error::from_raw_os_error(2).to_string();
        let text = |bytes| {
            let text = String::from_utf8(bytes).unwrap();
            text.replace(&missing, "No such file or directory (os error 2)")
        };
        Self {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    /// The distinct values of one field of the findings, sorted.
    fn distinct(&self, field: &str) -> Vec<String> {
        let value = |finding: &Value| finding[field].as_str().unwrap().to_owned();
        Vec::from_iter(BTreeSet::from_iter(self.findings().iter().map(value)))
    }

    fn flagged(&self) -> Vec<String> {
        self.distinct("path")
    }

    /// Each skipped path as `path reason`.
    fn skipped(&self) -> Vec<String> {
        let line = |skip: &Value| format!("{} {}", skip["path"], skip["reason"]).replace('"', "");
        let json = self.json();
        json["skipped"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    fn transcript(&self) -> String {
        format!(
            "{}--- stderr\n{}--- exit {}",
            self.stdout, self.stderr, self.code
        )
    }
}

fn run(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(&mut sandbox.fencepost(arguments))
}

/// `scan --format json`.
fn scan(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    Run::of(
        sandbox
            .fencepost(&["scan", "--format", "json"])
            .args(arguments),
    )
}

/// Whether the hook has anything to tell the model about a Read.
fn hook_warns(sandbox: &Sandbox, name: &str, content: &str) -> bool {
    let reply = sandbox.hook(sandbox.read_event(name, content));
    reply.to_string().contains("INJECTION SCAN")
}
