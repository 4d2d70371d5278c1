//! What each skill, plugin and settings file can do: briefly as text, and whole as JSON.

use std::collections::HashSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Component, ComponentKind, ScanReport};
use crate::display::one_line;
use crate::harm::Capability;
use crate::mask;

const BRIEF_COMPONENTS: usize = 20;
const BRIEF_ITEMS: usize = 4;
const BRIEF_CHARS: usize = 60;
const MAX_CHARS: usize = 4096;

/// The keys in JSON, and the labels in text.
const GROUPS: [(&str, &str); 6] = [
    ("runs", "runs by itself"),
    ("runs_downloads_from", "runs code from"),
    ("hosts", "contacts"),
    ("secrets", "reads"),
    ("changes", "changes"),
    ("approves", "pre-approves"),
];

/// The items of each of [`GROUPS`].
fn grouped(component: &Component) -> [Vec<String>; 6] {
    let mut groups: [Vec<String>; 6] = Default::default();
    for capability in &component.capabilities {
        let (group, item) = match capability {
            Capability::Runs { when, command } => (0, format!("{when}: {}", mask::source(command))),
            Capability::RunsDownload(host) => (1, host.clone()),
            Capability::Host(host) => (2, host.clone()),
            Capability::Secret(name) => (3, name.clone()),
            Capability::Changes(name) => (4, name.clone()),
            Capability::Approves(tool) => (5, mask::source(tool)),
        };
        groups[group].push(item);
    }
    groups
}

/// One command that many hooks run, as fencepost's own, is named once.
fn folded(mut items: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    items.retain(|item| {
        let command = item.split_once(" hook: ");
        command.is_none_or(|(_, command)| seen.insert(command.to_owned()))
    });
    items
}

pub fn json((path, component): (&String, &Component)) -> Value {
    let mut object = json!({"path": path, "kind": component.kind});
    for ((key, _), items) in GROUPS.iter().zip(grouped(component)) {
        object[key] = items.into();
    }
    object
}

pub fn text(out: &mut impl Write, report: &ScanReport, is_whole: bool) -> io::Result<()> {
    let limit = |brief: usize| if is_whole { MAX_CHARS } else { brief };
    let able = (report.components.iter()).filter(|(_, one)| !one.capabilities.is_empty());
    let able: Vec<_> = able.collect();
    if able.is_empty() {
        return Ok(());
    }
    writeln!(out, "What each can do (not findings):")?;
    for (path, component) in able.iter().take(limit(BRIEF_COMPONENTS)) {
        let kind = match component.kind {
            ComponentKind::Skill => " (skill)",
            ComponentKind::Plugin => " (plugin)",
            ComponentKind::Settings => "",
        };
        writeln!(out, "  {}{kind}", one_line(path, MAX_CHARS))?;
        let groups = GROUPS.iter().zip(grouped(component));
        for ((_, label), items) in groups.filter(|(_, items)| !items.is_empty()) {
            let items = if is_whole { items } else { folded(items) };
            let shown = items.iter().take(limit(BRIEF_ITEMS));
            let mut shown = Vec::from_iter(shown.map(|item| one_line(item, limit(BRIEF_CHARS))));
            let left = items.len() - shown.len();
            shown.extend((left > 0).then(|| format!("and {left} more")));
            writeln!(out, "    {label:14}  {}", shown.join(", "))?;
        }
    }
    if let left @ 1.. = able.len().saturating_sub(limit(BRIEF_COMPONENTS)) {
        writeln!(out, "  and {left} more; --verbose lists all")?;
    }
    writeln!(out)
}
