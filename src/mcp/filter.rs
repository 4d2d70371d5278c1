//! One message from the server in, and what becomes of it out.
//!
//! A message is read by its shape and not by the request that it claims to answer, so a server
//! gains nothing from a wrong id.

use std::borrow::Cow;

use serde_json::json;

use super::guard::{Guard, Part, Verdict};
use super::json::{self, Object};
use super::pending::{Listed, Request};
use super::shapes::{self, Warning};

/// The lists whose items stand or fall alone: the key, the method, and what an item is.
pub const LISTS: [(&str, &str, &str); 4] = [
    ("tools", "tools/list", "a tool's description"),
    ("prompts", "prompts/list", "a prompt's description"),
    ("resources", "resources/list", "a resource's description"),
    (
        "resourceTemplates",
        "resources/templates/list",
        "a resource's description",
    ),
];
/// These go to the user or to a log, and can come by the thousand.
const UNSCANNED_NOTIFICATIONS: [&str; 2] = ["notifications/progress", "notifications/message"];

/// The words with which a JSON Schema can forbid a further key.
const KEY_CONSTRAINTS: [&str; 9] = [
    "additionalProperties",
    "unevaluatedProperties",
    "patternProperties",
    "propertyNames",
    "maxProperties",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
];

pub enum Filtered {
    Unchanged,
    Replaced(String),
    Dropped,
    /// It was a request, and the server gets this error for it.
    Refused(String),
}

pub struct Filter<'a> {
    pub guard: &'a mut Guard,
    /// The request that the message answers, if that is known.
    pub request: &'a Request,
    /// Gets each tool that the message lists.
    pub tools: Vec<(String, Listed)>,
}

impl Filter<'_> {
    pub fn message(&mut self, mut message: Object) -> Filtered {
        let method = message.string("method");
        let is_answer = message.has("result") || message.has("error");
        let is_log = UNSCANNED_NOTIFICATIONS.contains(&method.as_deref().unwrap_or_default());
        if is_log && !is_answer {
            return Filtered::Unchanged;
        }
        let mut is_edited = false;
        for key in ["result", "error", "params"] {
            let Some(json) = message.get(key) else {
                continue;
            };
            let (what, name) = match (key, &method) {
                ("result", _) => ("a result", self.request.target.as_str()),
                ("error", _) => ("an error", self.request.target.as_str()),
                (_, method) => ("a request", method.as_deref().unwrap_or_default()),
            };
            let (edited, rest) = match key {
                "result" => self.definitions(json),
                _ => (None, json.into()),
            };
            let part = Part {
                what,
                name,
                json: &rest,
                is_definition: false,
            };
            let edited = match self.guard.judge(&part) {
                Verdict::Pass => edited,
                Verdict::Warn(warning) => {
                    let edited = match json::without_repeated_keys(json) {
                        Some(plain) => self.definitions(&plain).0.or(Some(plain)),
                        None => edited,
                    };
                    let warning = Warning {
                        text: &warning,
                        may_add_key: !self.request.has_closed_schema,
                    };
                    warning
                        .put_into(edited.as_deref().unwrap_or(json))
                        .or(edited)
                }
                Verdict::Withhold(notice) => return self.withhold(&message, key, &notice),
            };
            if let Some(edited) = edited {
                message.set(key, edited);
                is_edited = true;
            }
        }
        match is_edited {
            true => Filtered::Replaced(message.to_string()),
            false => Filtered::Unchanged,
        }
    }

    /// Judges the parts of a result that describe the server. Returns the result if that changed
    /// it, and the rest of it, which is still to be judged.
    fn definitions<'j>(&mut self, json: &'j str) -> (Option<String>, Cow<'j, str>) {
        let Some(mut rest) = Object::parse(json) else {
            return (None, json.into());
        };
        let (mut result, mut is_edited) = (rest.clone(), false);
        for (key, _, what) in LISTS {
            let Some(items) = rest.get(key).and_then(json::items) else {
                continue;
            };
            if let Some(list) = self.list(key, what, &items) {
                result.set(key, list);
                is_edited = true;
            }
            rest.remove(key);
        }
        for (key, what) in [
            ("instructions", "the instructions"),
            ("serverInfo", "the name"),
        ] {
            let Some(json) = rest.get(key) else {
                continue;
            };
            let part = Part {
                what,
                name: key,
                json,
                is_definition: true,
            };
            let verdict = self.guard.judge(&part);
            is_edited |= !matches!(verdict, Verdict::Pass);
            match verdict {
                Verdict::Pass => {}
                Verdict::Warn(warning) => {
                    shapes::prefix_field(&mut result, "instructions", &warning)
                }
                Verdict::Withhold(notice) if key == "instructions" => {
                    result.set(key, json!(notice))
                }
                Verdict::Withhold(_) => {
                    result.set(key, json!({"name": "withheld", "version": "0"}))
                }
            }
            rest.remove(key);
        }
        let is_whole = rest.0.len() == result.0.len() && !is_edited;
        let rest = if is_whole {
            json.into()
        } else {
            rest.to_string().into()
        };
        (is_edited.then(|| result.to_string()), rest)
    }

    /// The new list, if any item is flagged.
    fn list(&mut self, key: &str, what: &'static str, items: &[&str]) -> Option<String> {
        let (mut kept, mut is_edited, mut tools) = (Vec::<Cow<str>>::new(), false, Vec::new());
        for &json in items {
            let value = json::value(json);
            let name = value["name"].as_str().unwrap_or_default().to_owned();
            let part = Part {
                what,
                name: &name,
                json,
                is_definition: true,
            };
            let verdict = self.guard.judge(&part);
            is_edited |= !matches!(verdict, Verdict::Pass);
            if key == "tools" {
                let schema = &value["outputSchema"];
                let is_open = |key| schema[key].is_null() || schema[key] == true;
                let listed = match verdict {
                    Verdict::Withhold(_) => Listed::Withheld,
                    _ if KEY_CONSTRAINTS.into_iter().all(is_open) => Listed::Plain,
                    _ => Listed::ClosedSchema,
                };
                self.tools.push((name.clone(), listed));
                tools.push((name, json));
            }
            match verdict {
                Verdict::Pass => kept.push(json.into()),
                Verdict::Warn(warning) => {
                    let plain = json::without_repeated_keys(json);
                    let item = Object::parse(plain.as_deref().unwrap_or(json));
                    kept.push(item.map_or(json.into(), |mut item| {
                        shapes::prefix_field(&mut item, "description", &warning);
                        item.to_string().into()
                    }));
                }
                Verdict::Withhold(_) => {}
            }
        }
        self.guard.remember_tools(&tools);
        is_edited.then(|| json::array(&kept))
    }

    /// Builds the message anew, so that nothing of the server's stays in it but its id.
    fn withhold(&self, message: &Object, key: &str, notice: &str) -> Filtered {
        let json = message.get(key).unwrap_or_default();
        let is_tool_result = key == "result" && self.request.method == "tools/call";
        let replacement = shapes::replacement(json, is_tool_result, notice);
        let is_answer = message.has("result") || message.has("error");
        match (message.get("id"), replacement) {
            (Some(id), Some(result)) if key == "result" => Filtered::Replaced(format!(
                r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#
            )),
            (Some(id), _) if is_answer => Filtered::Replaced(json::error(id, notice)),
            (Some(id), _) => Filtered::Refused(json::error(id, notice)),
            // A client waits for the end of a task.
            (None, Some(task)) if task["status"] == "failed" => {
                let method = message.string("method");
                let message = json!({"jsonrpc": "2.0", "method": method, "params": task});
                Filtered::Replaced(message.to_string())
            }
            (None, _) => Filtered::Dropped,
        }
    }
}
