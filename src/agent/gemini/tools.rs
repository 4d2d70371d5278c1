//! Gemini CLI's tools: what each does, and what its model reads without the client's wrapping.

use std::collections::HashSet;

use crate::agent::content::{self, Content};
use crate::agent::required;
use crate::event::{Action, Block, Json, Output, ToolCall};

/// The client's words before a part of a file, and before instructions that it found near a file.
const PART_START: &str = "--- FILE CONTENT (truncated) ---\n";
const SNIPPET_START: &str = "Here is the updated code:\n";
const CONTEXT_START: &str = "\n--- Newly Discovered Project Context ---\n";

pub fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let path = input.get("file_path").str();
    let action = match name {
        "read_file" => Action::Read { path },
        "write_file" => Action::Write {
            path,
            text: input.get("content").str(),
        },
        "replace" => Action::edit(
            path,
            input.get("old_string").str(),
            input.get("new_string").str(),
        ),
        "activate_skill" => Action::Skill {
            name: input.get("name").str(),
        },
        "read_many_files" | "grep_search" | "glob" | "list_directory" => Action::Search,
        "run_shell_command" => Action::system_shell(input.get("command").str()),
        "web_fetch" => fetch(input),
        "google_web_search" => Action::WebSearch,
        "invoke_agent" => Action::Subagent { id: None },
        _ if name.starts_with("mcp_") || name.contains("_mcp_resource") => Action::Mcp {
            tool: payload
                .get("mcp_context")
                .get("tool_name")
                .as_str()
                .unwrap_or(name),
        },
        _ => Action::Other,
    };
    ToolCall {
        id: None,
        name,
        server: payload.get("mcp_context").get("server_name").as_str(),
        action,
        input,
    }
}

/// The tool takes a sentence with any number of URLs in it.
fn fetch(input: Json<'_>) -> Action<'_> {
    let words = ["url", "prompt"]
        .into_iter()
        .flat_map(|key| input.get(key).str().split_whitespace());
    Action::fetch(words.filter(|word| word.contains("://")))
}

pub fn output<'a>(call: &ToolCall<'a>, response: Json<'a>) -> Output<'a> {
    let (error, result) = (response.get("error"), response.get("llmContent"));
    if error.exists() {
        return Output {
            failed: true,
            ..content::output(error.get("message"))
        };
    }
    let Some(text) = result.as_str() else {
        return if result.exists() {
            parts(result)
        } else {
            required(response)
        };
    };
    let (text, skipped_lines) = match call.action {
        Action::Read { .. } => {
            file_part(text, response.get("returnDisplay").str()).unwrap_or((text, 0))
        }
        // The client leaves these unwrapped, so a wrapper here is the content's own.
        Action::Search => (text, 0),
        Action::Write { .. } | Action::Edit { .. } => {
            let text = not_echoed(text, call.input).into();
            return Output {
                text,
                ..Output::default()
            };
        }
        Action::Shell { .. } | Action::PowerShell { .. } => (shell_output(unwrapped(text)), 0),
        Action::WebSearch => (
            search_results(text, call.input.get("query").str()).unwrap_or(text),
            0,
        ),
        _ if call.name == "ask_user" || call.name == "write_todos" => ("", 0),
        _ => (unwrapped(text), 0),
    };
    Output {
        text: text.into(),
        skipped_lines,
        ..Output::default()
    }
}

/// What a change's result adds to the agent's own text: the lines around it, and instruction files.
fn not_echoed(result: &str, input: Json<'_>) -> String {
    let (result, instructions) = result.split_once(CONTEXT_START).unwrap_or((result, ""));
    let snippet = result.split_once(SNIPPET_START).unwrap_or_default().1;
    let own = input
        .get("new_string")
        .as_str()
        .unwrap_or(input.get("content").str());
    let own_lines: HashSet<_> = own.lines().map(str::trim).collect();
    // It may stand inside a line. A single word could be cut out of the wrong place.
    let snippet = snippet.replacen(own, "", usize::from(own.trim().contains(' ')));
    let lines = snippet
        .lines()
        .filter(|line| !own_lines.contains(line.trim()));
    lines
        .flat_map(|line| [line, "\n"])
        .chain([instructions])
        .collect()
}

fn parts(result: Json<'_>) -> Output<'_> {
    let mut content = Content::default();
    for part in result.items().chain((!result.is_array()).then_some(result)) {
        match part.get("text").as_str() {
            Some(text) => content.add_text(unwrapped(text)),
            None => content.add(part),
        }
    }
    let texts = result.items().filter_map(|part| part.get("text").as_str());
    Output {
        blocks: texts.map(|text| Block::Text(unwrapped(text))).collect(),
        ..content.finish()
    }
}

/// Takes off the client's own `<untrusted_context>` tags, once.
fn unwrapped(text: &str) -> &str {
    let inside = || {
        let (attribute, rest) = text.strip_prefix("<untrusted_context")?.split_once(">\n")?;
        let source = attribute
            .strip_prefix(" source=\"")
            .and_then(|source| source.strip_suffix('"'));
        let is_word = |word: &str| {
            word.len() < 40
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        (attribute.is_empty() || source.is_some_and(is_word)).then_some(())?;
        rest.strip_suffix("\n</untrusted_context>")
    };
    inside().unwrap_or(text)
}

/// The process id differs from run to run, and would keep an allowed finding from being known again.
fn shell_output(text: &str) -> &str {
    let text = text.strip_prefix("Output: ").unwrap_or(text);
    match text.rsplit_once("\nProcess Group PGID: ") {
        Some((output, id)) if id.parse::<u32>().is_ok() => output,
        _ => text,
    }
}

fn search_results<'a>(text: &'a str, query: &str) -> Option<&'a str> {
    let rest = text
        .strip_prefix("Web search results for \"")?
        .strip_prefix(query)?;
    Some(unwrapped(rest.strip_prefix("\":")?.trim_start()))
}

/// The lines of a partial read, and how many come before them. A file cannot forge `display`.
fn file_part<'a>(text: &'a str, display: &str) -> Option<(&'a str, usize)> {
    let (first, _) = display.strip_prefix("Read lines ")?.split_once('-')?;
    Some((
        text.split_once(PART_START)?.1,
        first.parse::<usize>().ok()?.saturating_sub(1),
    ))
}
