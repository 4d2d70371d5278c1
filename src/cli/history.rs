//! The ledger's records as `log` and `session` print them. Agents read these commands too, so
//! nothing here quotes scanned text.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use crate::detect::Severity;
use crate::report::warn;
use crate::state::ledger::{Action, Answer, CallRecord, Filter, Ledger, Stamp, TextRecord, Time};
use crate::{config, detect, display};

const MAX_NAME_CHARS: usize = 200;
const MAX_PATH_CHARS: usize = 4096;

pub struct History {
    pub texts: Vec<TextRecord>,
    pub calls: Vec<CallRecord>,
}

impl History {
    /// Lets old records expire first.
    pub fn read(filter: Filter) -> Result<Self> {
        let ledger = Ledger::default();
        let (settings, problems) = config::load(&[]);
        problems.iter().for_each(warn);
        let expired = ledger.expire(settings.retention_days);
        let (texts, calls) = (ledger.records(filter)?, ledger.calls(filter)?);
        expired.unwrap_or_else(warn);
        ledger.fold_journal_on_close();
        Ok(Self { texts, calls })
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.calls.is_empty()
    }

    /// Whether a text was withheld, the agent stopped or a call refused.
    pub fn has_block(&self) -> bool {
        let blocks = |text: &TextRecord| matches!(text.action, Action::Stopped | Action::Withheld);
        self.texts.iter().any(blocks)
            || self.calls.iter().any(|call| call.answer == Answer::Refused)
    }

    /// One line for each record, without its time, oldest first.
    pub fn lines(&self) -> Vec<(Time, String)> {
        let texts = (self.texts.iter()).map(|text| (text.stamp.time, text_line(text)));
        let calls = (self.calls.iter()).map(|call| (call.stamp.time, call_line(call)));
        let mut lines: Vec<_> = texts.chain(calls).collect();
        lines.sort_by_key(|(time, _)| *time);
        lines
    }
}

fn text_line(record: &TextRecord) -> String {
    let (hash, action) = (record.hash.short(), record.action);
    let (tool, source) = (name(&record.tool), name(&record.source));
    let Some(severity) = severity(record) else {
        return format!("{hash}        {action:8}  {tool} {source}");
    };
    let rules: BTreeSet<_> = record.evidence.iter().map(|found| &found.rule).collect();
    let rules = Vec::from_iter(rules.into_iter().map(|rule| name(rule))).join(", ");
    format!("{hash}  {severity:4}  {action:8}  {tool} {source}  [{rules}]")
}

fn call_line(call: &CallRecord) -> String {
    let [tool, target, effect, origin] =
        [&call.tool, &call.target, &call.effect, &call.origin].map(|text| name(text));
    let answer = call.answer;
    format!(
        "{:12}        {answer:8}  {tool} {target}  [{effect}, origin: {origin}]",
        "call"
    )
}

pub fn text_json(record: &TextRecord) -> Value {
    let findings = record.evidence.iter().map(|found| {
        json!({
            "rule": name(&found.rule),
            "severity": found.severity,
            "line": found.line,
            "fingerprint": found.fingerprint,
        })
    });
    let mut json = stamp_json(&record.stamp);
    json["tool"] = json!(name(&record.tool));
    json["source"] = json!(name(&record.source));
    json["sha256"] = json!(record.hash);
    json["severity"] = json!(severity(record).unwrap_or(Severity::Low));
    json["action"] = json!(record.action.to_string());
    json["findings"] = findings.collect();
    json
}

pub fn call_json(call: &CallRecord) -> Value {
    let mut json = stamp_json(&call.stamp);
    json["tool"] = json!(name(&call.tool));
    json["call"] = json!(name(&call.id));
    json["effect"] = json!(name(&call.effect));
    json["origin"] = json!(name(&call.origin));
    json["target"] = json!(name(&call.target));
    json["answer"] = json!(call.answer.to_string());
    json
}

fn stamp_json(stamp: &Stamp) -> Value {
    let known = |text: &str| (!text.is_empty()).then(|| name(text));
    json!({
        "time": stamp.time.to_string(),
        "agent": known(&stamp.agent),
        "session": name(&stamp.session),
        "project": known(&stamp.project),
        "machine": known(&stamp.machine),
    })
}

fn severity(record: &TextRecord) -> Option<Severity> {
    record.evidence.iter().map(|found| found.severity).max()
}

/// A name that someone else chose, unless it is itself an injection. `show` has it in full.
pub fn name(untrusted: &str) -> String {
    unless_flagged(untrusted, MAX_NAME_CHARS)
}

/// The same for a path that has to stay whole, so that it can be opened.
pub fn path(untrusted: &str) -> String {
    unless_flagged(untrusted, MAX_PATH_CHARS)
}

fn unless_flagged(untrusted: &str, max_chars: usize) -> String {
    let shown = display::one_line(untrusted, max_chars);
    match detect::scan(untrusted).is_clean() && detect::scan(&shown).is_clean() {
        true => shown,
        false => "(flagged name)".to_owned(),
    }
}
