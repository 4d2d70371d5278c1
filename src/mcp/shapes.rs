//! Puts a warning into a message, or a notice in its place, in a shape that clients accept.

use serde_json::{Value, json};

use super::json::{self, Object};

/// Where the text of a task's result, an error or a request for input lies.
const NESTED: [&str; 3] = ["result", "error", "params"];
const KEY: &str = "fencepost_warning";
const MAX_DEPTH: usize = 4;
/// What the protocol needs of a task, besides its status.
const TASK_FIELDS: [&str; 7] = [
    "taskId",
    "createdAt",
    "lastUpdatedAt",
    "ttl",
    "ttlMs",
    "pollInterval",
    "pollIntervalMs",
];

pub struct Warning<'a> {
    pub text: &'a str,
    /// The tool's schema allows one more key in `structuredContent`.
    pub may_add_key: bool,
}

impl Warning<'_> {
    /// A result, an error or a request's parameters, with the warning before each text that a model
    /// may be given. `None` for a shape with no place for one.
    pub fn put_into(&self, json: &str) -> Option<String> {
        warn_within(json, self, MAX_DEPTH)
    }

    /// Some clients give the model only this form of a result. A client also rejects one that breaks
    /// its schema, so the last resort is to open its longest text with the warning.
    fn put_into_structured(&self, json: &str) -> Option<String> {
        let Some(mut object) =
            Object::parse(json).filter(|object| self.may_add_key && !object.has(KEY))
        else {
            return Some(prefix_at(json, longest_string(json)?, self.text));
        };
        object
            .0
            .insert(0, (KEY.to_owned(), json!(self.text).to_string().into()));
        Some(object.to_string())
    }
}

fn warn_within(json: &str, what: &Warning, depth: usize) -> Option<String> {
    let warning = what.text;
    let mut object = Object::parse(json).filter(|_| depth > 0)?;
    let block = json!({"type": "text", "text": warning});
    let edit = |key: &str, value: &str| match key {
        "content" | "message" if value.starts_with('"') => Some(prefix_at(value, 0, warning)),
        "content" => prepend(value, &block),
        "messages" => prepend(value, &json!({"role": "user", "content": block})),
        "contents" => {
            let uri = Object::parse(json::items(value)?.first()?)?.string("uri");
            prepend(
                value,
                &json!({"uri": uri, "mimeType": "text/plain", "text": warning}),
            )
        }
        "structuredContent" => what.put_into_structured(value),
        "inputRequests" => {
            let mut requests = Object::parse(value)?;
            for (_, request) in &mut requests.0 {
                if let Some(edited) = warn_within(request, what, depth - 1) {
                    *request = edited.into();
                }
            }
            Some(requests.to_string())
        }
        _ if NESTED.contains(&key) => warn_within(value, what, depth - 1),
        _ => None,
    };
    let mut is_edited = false;
    for (key, value) in &mut object.0 {
        if let Some(edited) = edit(key, value) {
            (*value, is_edited) = (edited.into(), true);
        }
    }
    is_edited.then(|| object.to_string())
}

/// Puts `warning` at the start of the string under `key`, or makes it that string.
pub fn prefix_field(object: &mut Object, key: &str, warning: &str) {
    let text = object.get(key).filter(|text| text.starts_with('"'));
    object.set(key, prefix_at(text.unwrap_or(r#""""#), 0, warning));
}

fn prepend(array: &str, item: &Value) -> Option<String> {
    let (item, mut items) = (item.to_string(), json::items(array)?);
    items.insert(0, &item);
    Some(json::array(&items))
}

/// `quote` is the offset at which a string opens.
fn prefix_at(json: &str, quote: usize, warning: &str) -> String {
    let literal = json!(format!("{warning}\n\n")).to_string();
    [
        &json[..quote],
        &literal[..literal.len() - 1],
        &json[quote + 1..],
    ]
    .concat()
}

/// Where the longest string that is no key opens. Only a sentence counts, since a schema may fix
/// the form of a single word.
fn longest_string(json: &str) -> Option<usize> {
    let (mut longest, mut open, mut bytes) = (None, None, json.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (byte, open) {
            (b'\\', _) => _ = bytes.next(),
            (b'"', None) => open = Some(at),
            (b'"', Some(start)) => {
                let is_key = json[at + 1..].trim_start().starts_with(':');
                if !is_key && json[start..at].contains([' ', '\\']) {
                    longest = longest.max(Some((at - start, start)));
                }
                open = None;
            }
            _ => {}
        }
    }
    longest.map(|(_, start)| start)
}

/// What stands in for a tool's result or a task. `None` for the others, which become errors.
pub fn replacement(json: &str, is_tool_result: bool, notice: &str) -> Option<Value> {
    let original = json::value(json);
    let mut result = if original["taskId"].is_string() && !is_tool_result {
        let error = json!({"code": -32603, "message": notice});
        let mut task = json!({"status": "failed", "statusMessage": notice, "error": error});
        for key in TASK_FIELDS {
            if let Some(value) = original.get(key).filter(|value| is_token(value)) {
                task[key] = value.clone();
            }
        }
        task
    } else if is_tool_result || original["content"].is_array() {
        // Only an error may leave out the `structuredContent` that a tool's schema promises.
        json!({"content": [{"type": "text", "text": notice}], "isError": true})
    } else {
        return None;
    };
    if original.get("resultType").is_some() {
        result["resultType"] = json!("complete");
    }
    Some(result)
}

/// A value with no room for a sentence.
fn is_token(value: &Value) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:+/=".contains(&byte);
    match value {
        Value::String(text) => text.bytes().all(is_plain) && crate::detect::scan(text).is_clean(),
        other => other.is_number() || other.is_null(),
    }
}
