//! The `hooks` table of a JSON settings file, edited so that all else stays byte for byte.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value, json};

use super::BOM;
use super::command::{Command, is_notice};
use super::empties::Empties;
use super::tree::{extend, has_node, member, objects, push, update, without};
use crate::agent::settings::{Form, Setup};
use crate::config;

/// `text` with `command` on each of the agent's events, or with `None`, on none.
/// `empties` is what was noted at the last edit, and becomes what to note now.
pub fn edit(
    setup: &Setup,
    text: Option<&str>,
    command: Option<&Command>,
    empties: &mut Empties,
) -> Result<Option<String>> {
    let original = text.unwrap_or_default();
    let file = HooksFile::parse(setup, original)?;
    let bom = if original.starts_with(BOM) { BOM } else { "" };
    let entries = file.entries();
    if entries.is_empty() {
        *empties = text.map(|_| file.empties()).unwrap_or_default();
    }
    match command {
        Some(command) => file.install(command)?,
        None if entries.is_empty() => return Ok(text.map(str::to_owned)),
        None => {}
    }
    let kept = if command.is_some() {
        &[][..]
    } else {
        &empties[..]
    };
    let mut body = file.root.to_string();
    loop {
        let file = HooksFile::parse(setup, &body)
            .context("the edit would break it, so edit it by hand")?;
        let Some(surplus) = file.surplus(command) else {
            break;
        };
        body = without(&file.root, surplus.node, kept);
    }
    let edited = format!("{bom}{body}");
    let bare: String = edited.split_whitespace().collect();
    let is_ours = matches!(&*bare, "{}" | r#"{"version":1}"#) && empties.is_empty();
    empties.retain(|_| command.is_some());
    Ok((!is_ours).then_some(edited))
}

pub struct HooksFile<'a> {
    root: CstRootNode,
    setup: &'a Setup,
}

/// One of our entries in a file.
pub struct Handler {
    pub event: String,
    pub matcher: Option<String>,
    /// The index of its group under the event, and its own in the group.
    pub position: (usize, usize),
    pub value: Value,
    node: CstObject,
}

impl Handler {
    /// Whether the agent runs this entry at every such event, and waits for its answer.
    pub fn serves(&self, event: &str) -> bool {
        let matcher = self
            .matcher
            .as_deref()
            .filter(|matcher| !matches!(*matcher, "" | "*" | ".*"));
        let is_narrowed = ["async", "asyncRewake", "once", "if"]
            .iter()
            .any(|key| self.value.get(key).is_some_and(|value| value != false));
        self.event == event && matcher.is_none() && !is_narrowed
    }

    fn fits(&self, event: &str, wanted: &Value) -> bool {
        self.serves(event)
            && is_notice(&self.value) == is_notice(wanted)
            && self.value.get("args").is_some() == wanted.get("args").is_some()
    }
}

impl<'a> HooksFile<'a> {
    /// Accepts only what the agent does, since it ignores the hooks in any other file.
    pub fn parse(setup: &'a Setup, text: &str) -> Result<Self> {
        let syntax = ParseOptions {
            allow_comments: setup.comments,
            allow_trailing_commas: false,
            ..config::file::SYNTAX
        };
        let root = CstRootNode::parse(text.trim_start_matches(BOM), &syntax).map_err(|error| {
            let (line, cause, title) = (error.line_display(), error.kind(), setup.title);
            anyhow!("line {line} is not JSON that {title} reads ({cause}); fix that and try again")
        })?;
        // Our parser takes any Unicode space for a blank, and would read the first of two keys.
        let is_odd = |node: &CstNode| node.is_whitespace() && !node.to_string().is_ascii();
        ensure!(
            !has_node(&root.clone().into(), &is_odd),
            "it has a blank that JSON does not allow, such as U+00A0; fix that and try again"
        );
        if let Some(top) = root.object_value() {
            member(&top, "hooks", |_| Some(()), "a value")?;
        }
        Ok(Self { root, setup })
    }

    pub fn entries(&self) -> Vec<Handler> {
        let table = self
            .root
            .object_value()
            .and_then(|top| top.object_value("hooks"));
        let mut entries = Vec::new();
        for property in table.iter().flat_map(CstObject::properties) {
            for (group_index, group) in objects(property.array_value()) {
                let matcher = group
                    .get("matcher")
                    .and_then(|matcher| matcher.to_serde_value());
                let handlers = match self.setup.form {
                    Form::Flat => vec![(0, group)],
                    _ => objects(group.array_value("hooks")),
                };
                entries.extend(handlers.into_iter().map(|(index, node)| Handler {
                    event: property.decoded_name().unwrap_or_default(),
                    matcher: matcher.as_ref().and_then(Value::as_str).map(str::to_owned),
                    position: (group_index, index),
                    value: node.to_serde_value().unwrap_or_default(),
                    node,
                }));
            }
        }
        entries.retain(|entry| is_notice(&entry.value) || Command::of(&entry.value).is_some());
        entries
    }

    /// The containers that `uninstall` would take for ours.
    fn empties(&self) -> Empties {
        let mut top = self.root.to_serde_value().unwrap_or(json!({}));
        top.as_object_mut().and_then(|top| top.remove("version"));
        let events = self
            .setup
            .events
            .iter()
            .map(|event| format!("/hooks/{event}"));
        let is_empty = |pointer: &String| {
            top.pointer(pointer)
                .is_some_and(|value| *value == json!({}) || *value == json!([]))
        };
        ["", "/hooks"]
            .map(str::to_owned)
            .into_iter()
            .chain(events)
            .filter(is_empty)
            .collect()
    }

    /// Our entries in a file, if it can be read.
    pub fn entries_in(setup: &'a Setup, path: &Path) -> Vec<Handler> {
        let text = super::read(path).ok().flatten().unwrap_or_default();
        Self::parse(setup, &text).map_or(Vec::new(), |file| file.entries())
    }

    /// The entries that an event should have.
    fn wanted(&self, command: &Command, event: &str) -> Vec<Value> {
        let notice = command
            .notice(self.setup)
            .filter(|_| event == self.setup.events[0]);
        [command.entry(self.setup)]
            .into_iter()
            .chain(notice)
            .collect()
    }

    /// An entry of ours that `command` does not need. With `None`, none is needed.
    fn surplus(&self, command: Option<&Command>) -> Option<Handler> {
        let mut entries = self.entries();
        for (command, event) in self
            .setup
            .events
            .iter()
            .filter_map(|event| Some((command?, event)))
        {
            for wanted in self.wanted(command, event) {
                if let Some(index) = entries.iter().position(|entry| entry.fits(event, &wanted)) {
                    entries.remove(index);
                }
            }
        }
        entries.pop()
    }

    /// An entry that serves is kept in its place, with whatever the user added to it.
    fn install(&self, command: &Command) -> Result<()> {
        let (entries, mut missing) = (self.entries(), Map::new());
        for &event in self.setup.events {
            let mut groups = Vec::new();
            for wanted in self.wanted(command, event) {
                match entries.iter().find(|entry| entry.fits(event, &wanted)) {
                    Some(entry) => update(&entry.node, &wanted),
                    None if self.setup.form == Form::Flat => groups.push(wanted),
                    None => groups.push(json!({"hooks": [wanted]})),
                }
            }
            match self.groups_of(event)? {
                Some(array) => groups.iter().for_each(|group| push(&array, group)),
                None => drop(missing.insert(event.to_owned(), groups.into())),
            }
        }

        let (top, mut additions) = (self.top()?, Map::new());
        if matches!(self.setup.form, Form::Flat) && top.get("version").is_none() {
            additions.insert("version".to_owned(), json!(1));
        }
        match top.object_value("hooks") {
            Some(table) => extend(&table, &missing),
            None => drop(additions.insert("hooks".to_owned(), missing.into())),
        }
        extend(&top, &additions);
        Ok(())
    }

    fn top(&self) -> Result<CstObject> {
        let top = self.root.object_value_or_create();
        top.context("it is not a JSON object; fix that and try again")
    }

    fn groups_of(&self, event: &str) -> Result<Option<CstArray>> {
        match member(&self.top()?, "hooks", CstNode::as_object, "an object")? {
            Some(table) => member(&table, event, CstNode::as_array, "an array"),
            None => Ok(None),
        }
    }
}
