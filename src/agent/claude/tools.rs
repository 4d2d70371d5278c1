//! Claude Code's tools: what each does, what its model reads, and the shape of its response.

use serde_json::{Value, json};

use crate::agent::content::{self, Content};
use crate::event::{Action, Json, Output, ToolCall};

pub fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let argument = |key| input.get(key).str();
    let action = match name {
        "Read" => Action::Read {
            path: read_path(payload),
        },
        "Grep" | "Glob" => Action::Search,
        "Write" => Action::Write {
            path: argument("file_path"),
            text: argument("content"),
        },
        "Edit" | "MultiEdit" => Action::Edit {
            paths: vec![argument("file_path")],
        },
        "NotebookEdit" => Action::Edit {
            paths: vec![argument("notebook_path")],
        },
        "Bash" | "PowerShell" | "Monitor" => Action::Shell {
            command: argument("command"),
        },
        "WebFetch" => Action::Fetch {
            url: argument("url"),
        },
        "WebSearch" => Action::WebSearch,
        "Agent" | "Task" => Action::Subagent {
            id: payload.get("tool_response").get("agentId").as_str(),
        },
        "ReadMcpResourceTool" => Action::Mcp {
            tool: "read_resource",
        },
        "ListMcpResourcesTool" => Action::Mcp {
            tool: "list_resources",
        },
        _ => match name.strip_prefix("mcp__") {
            Some(rest) => Action::Mcp {
                tool: rest.split_once("__").map_or(rest, |(_, tool)| tool),
            },
            None => Action::Other,
        },
    };
    ToolCall {
        id: payload.get("tool_use_id").as_str(),
        name,
        action,
        input,
    }
}

fn read_path(payload: Json<'_>) -> &str {
    let resolved = payload.get("tool_response").get("file").get("filePath");
    resolved
        .as_str()
        .unwrap_or(payload.get("tool_input").get("file_path").str())
}

pub fn output<'a>(tool: &str, response: Json<'a>) -> Output<'a> {
    let file = response.get("file");
    match tool {
        // These only echo what the agent or the user wrote.
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" | "TodoWrite" | "TaskCreate"
        | "TaskUpdate" | "AskUserQuestion" | "ExitPlanMode" | "ScheduleWakeup" | "CronCreate"
        | "ReportFindings" => Output::default(),
        _ if response.is_missing() => Output {
            is_missing: true,
            ..Output::default()
        },
        _ if !response.is_object() => Output {
            saved_to: saved_to(response.str()),
            ..content::output(response)
        },
        "Read" if matches!(response.get("type").str(), "image" | "pdf" | "parts") => media(),
        "Read" if file.is_object() => {
            let first_line = file
                .get("startLine")
                .as_number()
                .and_then(|line| line.parse().ok());
            let skipped_lines = first_line.map_or(0, |line: u32| line.saturating_sub(1) as usize);
            Output {
                skipped_lines,
                ..fields_except(file, &["filePath"])
            }
        }
        "Bash"
            if response.get("isImage").is_true() && is_image_url(response.get("stdout").str()) =>
        {
            Output {
                has_media: true,
                ..fields_except(response, &["stdout"])
            }
        }
        "Bash" | "PowerShell" => Output {
            saved_to: response
                .get("persistedOutputPath")
                .as_str()
                .or(response.get("backgroundOutputPath").as_str()),
            ..fields_except(
                response,
                &[
                    "persistedOutputPath",
                    "backgroundOutputPath",
                    "backgroundTaskId",
                ],
            )
        },
        "WebFetch" if response.get("codeText").str() == "OK" => {
            fields_except(response, &["url", "codeText"])
        }
        "WebFetch" => fields_except(response, &["url"]),
        "WebSearch" | "ToolSearch" => fields_except(response, &["query"]),
        "Grep" | "Glob" => fields_except(response, &["mode"]),
        "Agent" | "Task" if response.get("content").is_array() => report(response),
        "Agent" | "Task" => Output {
            saved_to: response.get("outputFile").as_str(),
            ..fields_except(
                response,
                &[
                    "prompt",
                    "description",
                    "status",
                    "agentId",
                    "resolvedModel",
                    "outputFile",
                ],
            )
        },
        _ => content::output(response),
    }
}

/// A subagent's blocks, less the notes that the client itself puts before them.
fn report(response: Json<'_>) -> Output<'_> {
    let notes = response
        .get("harnessNoteCount")
        .as_number()
        .and_then(|count| count.parse().ok());
    let mut content = Content::default();
    response
        .get("content")
        .items()
        .skip(notes.unwrap_or(0))
        .for_each(|block| content.add(block));
    content.finish()
}

/// In place of a long MCP result, the client gives a notice that names a file.
fn saved_to(notice: &str) -> Option<&str> {
    let first_line = notice.strip_prefix("Error: result (")?.lines().next()?;
    first_line
        .split_once("has been saved to ")?
        .1
        .strip_suffix('.')
}

fn media<'a>() -> Output<'a> {
    Output {
        has_media: true,
        ..Output::default()
    }
}

fn is_image_url(text: &str) -> bool {
    let parts = text
        .trim_end()
        .strip_prefix("data:image/")
        .and_then(|url| url.split_once(";base64,"));
    parts.is_some_and(|(format, bytes)| format.len() < 16 && content::is_base64(bytes))
}

/// Naming what to leave out keeps a field that a later client adds from going unscanned.
fn fields_except<'a>(object: Json<'a>, unread: &[&str]) -> Output<'a> {
    let mut content = Content::default();
    for (key, value) in object.entries() {
        if !unread.contains(&key) && value.as_number().is_none() {
            content.add(value);
        }
    }
    content.drop_keys();
    content.finish()
}

/// A response that holds only `text`. Given a wrong shape, the client sends the original.
pub fn replaced(payload: Json<'_>, text: &str) -> Value {
    let (input, response) = (payload.get("tool_input"), payload.get("tool_response"));
    let or = |key, default: Value| match response.get(key) {
        value if value.exists() => value.into(),
        _ => default,
    };
    let blocks = json!([{"type": "text", "text": text}]);
    match payload.get("tool_name").str() {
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
        "Agent" | "Task" if response.get("agentId").exists() => {
            let mut report = Value::from(response);
            report["content"] = blocks;
            report
        }
        "ReadMcpResourceTool" => {
            json!({"contents": [{"uri": input.get("uri").str(), "text": text}]})
        }
        _ if response.as_str().is_some() => json!(text),
        tool if tool.starts_with("mcp__") || !response.exists() => blocks,
        _ => emptied(response, &mut Some(text)),
    }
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

/// The response of a tool that we do not know, with `text` in its first string and nothing in the
/// others. A field that holds one short word stays, since the shape may depend on it.
fn emptied(value: Json<'_>, text: &mut Option<&str>) -> Value {
    let is_tag = |word: &str| {
        word.len() <= 20
            && word
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    };
    if value.is_object() {
        let field = |(key, field): (&str, Json<'_>)| match field.as_str() {
            Some(word) if is_tag(word) => (key.to_owned(), json!(word)),
            _ => (key.to_owned(), emptied(field, text)),
        };
        value.entries().map(field).collect()
    } else if value.is_array() {
        value
            .items()
            .take(1)
            .map(|item| emptied(item, text))
            .collect()
    } else if value.as_str().is_some() {
        json!(text.take().unwrap_or_default())
    } else {
        value.into()
    }
}
