//! Cursor, from its documentation. It only gets warnings: a reply that it does not expect can
//! block every call, and nothing here has been run against the real client.

use std::path::PathBuf;

use serde_json::json;

use super::settings::{self, Setup};
use super::{Agent, Mark, content, event_name, required};
use crate::event::{Abilities, Action, Document, Event, Json, Kind, Output, Response, ToolCall};

/// The only event that has a file's text. It wants a verdict, and takes no message.
const BEFORE_READ: &str = "beforeReadFile";

pub struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::CURSOR)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        Mark::of(payload.get("cursor_version").exists(), false)
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let kind = match event_name(payload, "postToolUse") {
            "sessionStart" | "SessionStart" => Kind::SessionStart,
            "postToolUse" | "PostToolUse" => after_tool(payload),
            "preCompact" | "PreCompact" => Kind::Compaction,
            BEFORE_READ => {
                let action = Action::Read {
                    path: payload.get("file_path").str(),
                };
                let call = ToolCall {
                    id: None,
                    name: "Read",
                    server: None,
                    action,
                    input: Json::default(),
                };
                Kind::AfterTool(call, required(payload.get("content")))
            }
            "postToolUseFailure" | "PostToolUseFailure" => {
                let error = content::output(payload.get("error_message"));
                Kind::AfterTool(
                    call(payload),
                    Output {
                        failed: true,
                        ..error
                    },
                )
            }
            _ => Kind::Other,
        };
        let session = payload.get("conversation_id").as_str();
        let cwd = payload.get("cwd").as_str().filter(|cwd| !cwd.is_empty());
        Event {
            session: session.or(payload.get("session_id").as_str()),
            subagent: None,
            cwd: cwd.or(workspace(payload)),
            transcript: payload.get("transcript_path").as_str(),
            kind,
        }
    }

    fn abilities(&self, payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let tell_model = match &event.kind {
            Kind::AfterTool(_, output) => {
                !output.failed && event_name(payload, "postToolUse") != BEFORE_READ
            }
            kind => matches!(kind, Kind::SessionStart),
        };
        Abilities {
            tell_model,
            ..Abilities::default()
        }
    }

    fn render(&self, payload: Json<'_>, _event: &Event<'_>, response: &Response) -> String {
        match &response.to_model {
            _ if event_name(payload, "postToolUse") == BEFORE_READ => {
                json!({"permission": "allow"}).to_string()
            }
            Some(message) => json!({"additional_context": message}).to_string(),
            None => String::new(),
        }
    }

    fn project_dir(&self, payload: Json<'_>) -> Option<PathBuf> {
        workspace(payload).map(PathBuf::from)
    }
}

fn workspace(payload: Json<'_>) -> Option<&str> {
    payload.get("workspace_roots").items().next()?.as_str()
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let action = match (name, input.get("file_path").as_str()) {
        ("Read", Some(path)) => Action::Read { path },
        ("Shell", _) => Action::system_shell(input.get("command").str()),
        ("Grep", _) => Action::Search,
        _ => name
            .strip_prefix("MCP:")
            .map_or(Action::Other, |tool| Action::Mcp { tool }),
    };
    ToolCall {
        id: payload.get("tool_use_id").as_str(),
        name,
        server: None,
        action,
        input,
    }
}

/// The output is JSON inside a string.
fn after_tool(payload: Json<'_>) -> Kind<'_> {
    let (call, given) = (call(payload), payload.get("tool_output"));
    let inner = Document::parse(given.str().into());
    let output = match inner.fault {
        _ if call.name == "Write" => Output::default(),
        Some(_) => required(given),
        None => {
            let Output {
                text, has_media, ..
            } = content::output(inner.root());
            Output {
                text: text.into_owned().into(),
                has_media,
                ..Output::default()
            }
        }
    };
    Kind::AfterTool(call, output)
}
