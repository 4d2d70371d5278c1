//! The `hooks` table of a JSON settings file, edited so that all else stays byte for byte.

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{
    CstArray, CstContainerNode, CstInputValue, CstNode, CstObject, CstRootNode,
};
use serde_json::{Value, json};

use super::command::{Command, is_notice};
use super::{Form, Hook, Setup};
use crate::config;

const BOM: &str = "\u{feff}";

/// `text` with `command` on each of the agent's events, or with `None`, on none.
pub fn edit(
    setup: &Setup,
    text: Option<&str>,
    command: Option<&Command>,
) -> Result<Option<String>> {
    let original = text.unwrap_or_default();
    let file = HooksFile::parse(setup, original)?;
    let bom = if original.starts_with(BOM) { BOM } else { "" };
    let mut stale = file.entries();
    if let Some(command) = command {
        file.install(command, &mut stale)?;
    } else if stale.is_empty() {
        return Ok(text.map(str::to_owned));
    }
    stale.into_iter().for_each(|entry| remove(entry.node));
    let edited = format!("{bom}{}", file.root);
    let bare: String = edited.split_whitespace().collect();
    Ok((bare != "{}" && bare != r#"{"version":1}"#).then_some(edited))
}

pub struct HooksFile {
    root: CstRootNode,
    form: Form,
}

/// One of our entries in a file.
pub struct Entry {
    pub event: String,
    pub matcher: Option<String>,
    /// The index of its group under the event, and its own in the group.
    pub position: (usize, usize),
    pub value: Value,
    node: CstObject,
}

impl Entry {
    /// Whether the agent runs this entry wherever `hook` is needed, and waits for its answer.
    pub fn serves(&self, hook: &Hook) -> bool {
        let matcher = self
            .matcher
            .as_deref()
            .filter(|matcher| !matches!(*matcher, "" | "*" | ".*"));
        let is_hobbled = ["async", "asyncRewake", "once", "if"]
            .iter()
            .any(|key| self.value.get(key).is_some_and(|value| value != false));
        self.event == hook.event && (matcher.is_none() || matcher == hook.matcher) && !is_hobbled
    }
}

impl HooksFile {
    /// Accepts only what the agent does, since it ignores the hooks in any other file.
    pub fn parse(setup: &Setup, text: &str) -> Result<Self> {
        let syntax = ParseOptions {
            allow_comments: setup.comments,
            allow_trailing_commas: false,
            ..config::file::SYNTAX
        };
        let root = CstRootNode::parse(text.trim_start_matches(BOM), &syntax).map_err(|error| {
            let (line, cause, title) = (error.line_display(), error.kind(), setup.title);
            anyhow!("line {line} is not JSON that {title} reads ({cause}); fix that and try again")
        })?;
        Ok(Self {
            root,
            form: setup.form,
        })
    }

    pub fn entries(&self) -> Vec<Entry> {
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
                let handlers = match self.form {
                    Form::Flat(_) => vec![(0, group)],
                    _ => objects(group.array_value("hooks")),
                };
                entries.extend(handlers.into_iter().map(|(index, node)| Entry {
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

    /// An entry of `stale` that serves is kept in its place, with whatever the user added to it.
    fn install(&self, command: &Command, stale: &mut Vec<Entry>) -> Result<()> {
        for hook in self.form.hooks() {
            let notice = command
                .notice(self.form)
                .filter(|_| hook.event == "SessionStart");
            for wanted in [command.entry(self.form)].into_iter().chain(notice) {
                let fits = |entry: &Entry| {
                    entry.serves(hook)
                        && is_notice(&entry.value) == is_notice(&wanted)
                        && entry.value.get("args").is_some() <= wanted.get("args").is_some()
                };
                match stale.iter().position(fits) {
                    Some(index) => update(&stale.remove(index), &wanted),
                    None => self.append(hook, wanted)?,
                }
            }
        }
        Ok(())
    }

    fn append(&self, hook: &Hook, entry: Value) -> Result<()> {
        let is_flat = matches!(self.form, Form::Flat(_));
        let mut group = if is_flat {
            entry
        } else {
            json!({"hooks": [entry]})
        };
        if let Some(matcher) = hook.matcher {
            group["matcher"] = json!(matcher);
        }
        let top = self.root.object_value_or_create();
        let top = top.context("it is not a JSON object; fix that and try again")?;
        if is_flat && top.get("version").is_none() {
            put(&top, "version", &json!(1));
        }
        let Some(table) = member(&top, "hooks", CstNode::as_object, "an object")? else {
            put(&top, "hooks", &json!({hook.event: [group]}));
            return Ok(());
        };
        match member(&table, hook.event, CstNode::as_array, "an array")? {
            Some(groups) => fill(&groups.clone().into(), &group, |value| {
                Some(groups.append(value))
            }),
            None => put(&table, hook.event, &json!([group])),
        }
        Ok(())
    }
}

fn objects(array: Option<CstArray>) -> Vec<(usize, CstObject)> {
    let elements = array.iter().flat_map(CstArray::elements).enumerate();
    elements
        .filter_map(|(index, element)| Some((index, element.as_object()?)))
        .collect()
}

/// The value of `key`, if there is one, as the `kind` that it has to be.
fn member<T>(
    object: &CstObject,
    key: &str,
    cast: fn(&CstNode) -> Option<T>,
    kind: &str,
) -> Result<Option<T>> {
    let mut named = object.properties();
    named.retain(|property| property.decoded_name().as_deref() == Some(key));
    ensure!(
        named.len() <= 1,
        "it has `{key}` twice; merge the two and try again"
    );
    let value = named.pop().and_then(|property| property.value());
    let wrong = || format!("its `{key}` is not {kind}; fix that and try again");
    value
        .map(|value| cast(&value).with_context(wrong))
        .transpose()
}

fn update(entry: &Entry, wanted: &Value) {
    for (key, value) in wanted.as_object().into_iter().flatten() {
        match entry.node.get(key) {
            Some(_) if entry.value[key] == *value => {}
            Some(property) => property.set_value(input(value)),
            None => put(&entry.node, key, value),
        }
    }
}

fn put(object: &CstObject, key: &str, value: &Value) {
    fill(&object.clone().into(), value, |value| {
        object.append(key, value).value()
    });
}

/// Adds `value` through `append`. A container on one line stays on one line.
fn fill(
    container: &CstContainerNode,
    value: &Value,
    append: impl Fn(CstInputValue) -> Option<CstNode>,
) {
    let is_empty = container.children_exclude_trivia_and_tokens().is_empty();
    if is_empty || container.to_string().contains('\n') {
        append(input(value));
    } else if let Some(slot) = append("".into()).and_then(|slot| slot.as_string_lit()) {
        slot.set_raw_value(value.to_string());
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::String(text) => text.into(),
        number => CstInputValue::Number(number.to_string()),
    }
}

/// Removes an entry, and each container around it that then holds nothing of the user's.
fn remove(entry: CstObject) {
    let mut node = CstContainerNode::from(entry);
    while let Some(parent) = node.parent().filter(|parent| !parent.is_root()) {
        let is_spare = |sibling: &CstNode| {
            let key = sibling
                .as_object_prop()
                .and_then(|property| property.decoded_name());
            !sibling.is_comment()
                && (sibling.is_trivia() || sibling.is_token() || key.as_deref() == Some("matcher"))
        };
        let is_alone = node
            .previous_siblings()
            .chain(node.next_siblings())
            .all(|sibling| is_spare(&sibling));
        let is_top = parent.parent().is_some_and(|above| above.is_root());
        if !parent.is_object_prop() && (is_top || !is_alone) {
            break;
        }
        node = parent;
    }
    node.remove();
}
