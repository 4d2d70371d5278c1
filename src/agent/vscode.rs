//! The agent built into VS Code, from its documentation: nothing here has been run against it.
//!
//! It runs the hooks of Copilot CLI and of Claude Code, and takes replies in the latter's form. Its
//! documentation has spelled the common fields in both camel and snake case.

use serde_json::json;

use super::settings::{self, Setup};
use super::{Agent, Instructions, Mark, copilot, decision, either, patch, required, skills};
use super::{with_halt, with_messages};
use crate::event::{
    Abilities, Action, Change, Event, Extent, Json, Kind, Prompt, Response, ToolCall, Verdict,
};

pub struct VsCode;

impl Agent for VsCode {
    fn name(&self) -> &'static str {
        "vscode"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::VSCODE)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        let has = |key| payload.get(key).exists();
        let mut transcript = payload.get("transcript_path").str().split(['/', '\\']);
        // Copilot CLI sends no call id.
        let has_own_tool = payload.get("tool_name").str().contains('_');
        Mark::of(
            has("hookEventName") && !has("hook_event_name")
                || transcript.any(|name| name.eq_ignore_ascii_case("github.copilot-chat")),
            has("timestamp")
                && (has("tool_response")
                    || has("transcript_path")
                    || has_own_tool && has("tool_use_id")),
        )
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let subagent = payload.get("agent_id").as_str();
        let kind = match event_name(payload) {
            "SessionStart" => Kind::SessionStart,
            "SubagentStart" => Kind::SubagentStart,
            "PreCompact" => Kind::Compaction,
            "UserPromptSubmit" if subagent.is_none() => Kind::Prompt(Prompt {
                typed: payload.get("prompt").str(),
                skills: skills::invoked(payload.get("prompt").str(), '/'),
                ..Prompt::default()
            }),
            "PreToolUse" => Kind::BeforeTool(call(payload)),
            "PostToolUse" => Kind::AfterTool(call(payload), required(payload.get("tool_response"))),
            _ => Kind::Other,
        };
        Event {
            session: either(payload, "sessionId", "session_id").as_str(),
            subagent,
            cwd: payload.get("cwd").as_str(),
            transcript: payload.get("transcript_path").as_str(),
            kind,
        }
    }

    /// No reply is documented to keep an output from the model.
    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let listens = !matches!(event.kind, Kind::Compaction | Kind::Other);
        let is_prompt = matches!(event.kind, Kind::Prompt(_));
        let is_tool = matches!(event.kind, Kind::BeforeTool(_) | Kind::AfterTool(..));
        Abilities {
            tell_model: listens && !is_prompt,
            tell_user: listens,
            halt: is_tool,
            ask: matches!(event.kind, Kind::BeforeTool(_)),
            deny: is_tool || is_prompt,
            latch: true,
            ..Abilities::default()
        }
    }

    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        let reply = match (&response.verdict, &event.kind) {
            (Verdict::Deny(reason), Kind::Prompt(_)) => {
                json!({"continue": false, "stopReason": reason})
            }
            (verdict, kind) => decision(verdict, kind),
        };
        with_messages(with_halt(reply, response), event_name(payload), response)
    }

    fn instructions(&self) -> Instructions {
        copilot::INSTRUCTIONS
    }
}

fn event_name(payload: Json<'_>) -> &str {
    let name = either(payload, "hookEventName", "hook_event_name");
    name.as_str().unwrap_or("PostToolUse")
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let argument = |key| input.get(key).str();
    let (path, command) = (argument("filePath"), argument("command"));
    // An MCP tool is `mcp_server_tool`, and either name may hold an underscore itself.
    let mcp = name
        .strip_prefix("mcp_")
        .and_then(|rest| rest.split_once('_'));
    let action = match name {
        "read_file" => Action::Read { path },
        "create_file" => Action::Write {
            path,
            text: argument("content"),
        },
        "replace_string_in_file" => Action::edits(vec![replacement(input)]),
        "multi_replace_string_in_file" => {
            Action::edits(input.get("replacements").items().map(replacement).collect())
        }
        "insert_edit_into_file" => Action::edit(path, "", argument("code")),
        "edit_notebook_file" => Action::edit(path, "", argument("newCode")),
        "editFiles" => {
            let change = |file| Change::new(Json::str(file), Extent::Part, "", "");
            Action::edits(input.get("files").items().map(change).collect())
        }
        "apply_patch" => patch::action(argument("input")),
        "grep_search" | "file_search" | "semantic_search" | "list_dir" => Action::Search,
        "run_in_terminal" | "send_to_terminal" => Action::system_shell(command),
        "fetch_webpage" => Action::fetch(input.get("urls").items().map(Json::str)),
        "github_repo" | "github_text_search" => Action::WebSearch,
        "runSubagent" => Action::Subagent { id: None },
        _ => mcp.map_or(Action::Other, |(_, tool)| Action::Mcp { tool }),
    };
    ToolCall {
        id: payload.get("tool_use_id").as_str(),
        name,
        server: mcp.map(|(server, _)| server),
        action,
        input,
    }
}

fn replacement(input: Json<'_>) -> Change<'_> {
    let [path, old, new] = ["filePath", "oldString", "newString"].map(|key| input.get(key).str());
    Change::new(path, Extent::Part, old, new)
}
