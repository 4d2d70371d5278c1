//! A tool's response with other text in it. Given a wrong shape, the client sends the original.

use serde_json::{Value, json};

use super::tools::read_path;
use crate::agent::content;
use crate::detect;
use crate::event::Json;

const MAX_WORD_BYTES: usize = 32;

/// Whether a replacement can have the right shape, though the payload may be cut short.
pub fn knows_shape(payload: Json<'_>) -> bool {
    !payload.get("tool_response").is_missing() || fixed_shape(payload, "").is_some()
}

/// A response that holds only `text`.
pub fn replaced(payload: Json<'_>, text: &str) -> Value {
    fixed_shape(payload, text).unwrap_or_else(|| {
        let mut kept = [Vec::new(), Vec::new()];
        let shape = emptied(payload.get("tool_response"), &mut Some(text), &mut kept);
        // Words that spell out an attack are no shape of the client's.
        let words = kept.map(|words| words.join(" ")).join("\n\n");
        if detect::scan(&words).is_clean() {
            shape
        } else {
            json!(text)
        }
    })
}

fn fixed_shape(payload: Json<'_>, text: &str) -> Option<Value> {
    let (input, response) = (payload.get("tool_input"), payload.get("tool_response"));
    let or = |key, default: Value| match response.get(key) {
        value if value.exists() => value.into(),
        _ => default,
    };
    let blocks = json!([{"type": "text", "text": text}]);
    Some(match payload.get("tool_name").str() {
        "Read" => {
            let lines = text.lines().count();
            json!({"type": "text", "file": {
                "filePath": read_path(payload), "content": text,
                "numLines": lines, "startLine": 1, "totalLines": lines,
            }})
        }
        "Bash" | "PowerShell" => {
            json!({"stdout": text, "stderr": "", "interrupted": response.get("interrupted").is_true()})
        }
        "WebFetch" => json!({
            "result": text, "bytes": text.len(), "code": or("code", json!(200)), "codeText": "",
            "durationMs": or("durationMs", json!(0)), "url": input.get("url").str(),
        }),
        "WebSearch" => json!({
            "query": input.get("query").str(), "results": [text],
            "durationSeconds": or("durationSeconds", json!(0)),
        }),
        "Grep" => json!({"mode": "content", "content": text, "numFiles": 0, "filenames": []}),
        "Glob" => json!({"filenames": [text], "numFiles": 1, "durationMs": 0, "truncated": false}),
        "Agent" | "Task" if response.get("content").is_array() => {
            let mut report = Value::from(response);
            report["content"] = blocks;
            report
        }
        "ReadMcpResourceTool" => {
            json!({"contents": [{"uri": input.get("uri").str(), "text": text}]})
        }
        "ListMcpResourcesTool" => json!([{"uri": "", "name": text, "server": ""}]),
        _ if response.as_str().is_some() => json!(text),
        tool if tool.starts_with("mcp__") => blocks,
        _ => return None,
    })
}

/// As [`replaced`], and the images among an MCP tool's blocks stay.
pub fn fenced(payload: Json<'_>, text: &str) -> Value {
    let mut response = replaced(payload, text);
    if let Some(blocks) = response.as_array_mut() {
        let media = payload
            .get("tool_response")
            .items()
            .filter(|&block| content::is_media(block));
        blocks.extend(media.map(Value::from));
    }
    response
}

/// The response of a tool that we do not know, with `text` in its first free string and nothing in
/// the others. Keys and single words stay, since the shape may depend on them.
fn emptied<'a>(value: Json<'a>, text: &mut Option<&str>, kept: &mut [Vec<&'a str>; 2]) -> Value {
    if value.is_object() {
        let fields = value.entries().filter(|(key, _)| is_word(key));
        let field = |(key, field): (&'a str, Json<'a>)| {
            kept[0].push(key);
            match field.as_str().filter(|word| is_word(word)) {
                Some(word) => {
                    kept[1].push(word);
                    (key, json!(word))
                }
                None => (key, emptied(field, text, kept)),
            }
        };
        fields.map(field).collect()
    } else if value.is_array() {
        value
            .items()
            .take(1)
            .map(|item| emptied(item, text, kept))
            .collect()
    } else if value.as_str().is_some() {
        json!(text.take().unwrap_or_default())
    } else {
        value.into()
    }
}

/// Such as `in_progress` or `goToDefinition`.
fn is_word(text: &str) -> bool {
    text.len() <= MAX_WORD_BYTES
        && !text.starts_with(|c: char| !c.is_ascii_lowercase())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
