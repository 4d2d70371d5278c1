//! Claude Code's tools: what each does, and what its model reads.

use crate::agent::content::{self, Content};
use crate::agent::{mcp_name, mcp_server};
use crate::event::{Action, Block, Change, Extent, Json, Output, ToolCall};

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
        "Edit" | "MultiEdit" => {
            let edits = input.get("edits");
            let edits = edits
                .items()
                .chain(edits.items().next().is_none().then_some(input));
            let changes = edits.map(|edit| {
                let (old, new) = (edit.get("old_string").str(), edit.get("new_string").str());
                Change::new(argument("file_path"), Extent::Part, old, new)
            });
            Action::edits(changes.collect())
        }
        "NotebookEdit" => Action::edit(argument("notebook_path"), "", argument("new_source")),
        "Monitor" if argument("command").is_empty() => Action::Fetch {
            url: input.get("ws").get("url").str(),
        },
        "Bash" | "Monitor" => Action::Shell {
            command: argument("command"),
        },
        "PowerShell" => Action::PowerShell {
            command: argument("command"),
        },
        "Skill" => Action::Skill {
            name: argument("skill"),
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
        "ListMcpResourcesTool" | "ReadMcpResourceDirTool" => Action::Mcp {
            tool: "list_resources",
        },
        _ => mcp_name(name).map_or(Action::Other, |(_, tool)| Action::Mcp { tool }),
    };
    let server = mcp_server(name, &action, input);
    ToolCall {
        id: payload.get("tool_use_id").as_str(),
        name,
        server,
        action,
        input,
    }
}

pub fn read_path(payload: Json<'_>) -> &str {
    let resolved = payload.get("tool_response").get("file").get("filePath");
    resolved
        .as_str()
        .unwrap_or(payload.get("tool_input").get("file_path").str())
}

/// Whether a tool's result, or its error, holds only what the agent or the user wrote.
pub fn only_echoes(tool: &str) -> bool {
    matches!(
        tool,
        "Write"
            | "Edit"
            | "MultiEdit"
            | "NotebookEdit"
            | "TodoWrite"
            | "TaskCreate"
            | "TaskUpdate"
            | "AskUserQuestion"
            | "ExitPlanMode"
            | "ScheduleWakeup"
            | "CronCreate"
            | "ReportFindings"
    )
}

pub fn output<'a>(tool: &str, response: Json<'a>) -> Output<'a> {
    let file = response.get("file");
    match tool {
        _ if only_echoes(tool) => Output::default(),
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
                ..fields_except(file, &["filePath", "notText"])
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
        "WebSearch" => Output {
            blocks: search_results(response.get("results")),
            ..fields_except(response, &["query"])
        },
        "SendMessage" if response.get("success").is_true() => fields_except(response, &["routing"]),
        "ToolSearch" => fields_except(response, &["query"]),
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

/// Each result is a list of links, or the text of a model that read them.
fn search_results(results: Json<'_>) -> Vec<Block<'_>> {
    let blocks = results.items().flat_map(|result| match result.as_str() {
        Some(text) => vec![Block::Text(text)],
        None => content::blocks(result.get("content")),
    });
    blocks.collect()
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

/// Whether an error is the client's advice on a file that is too large, which quotes nothing.
pub fn refuses_size(tool: &str, error: &str) -> bool {
    tool == "Read" && error.starts_with("File content (")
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
