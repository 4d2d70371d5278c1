//! GitHub Copilot CLI, from its documentation. Like Cursor, it only gets warnings.
//!
//! Its own hooks get fields in camel case and no event name. Claude Code's get snake case.

use serde_json::json;

use super::{Agent, content, required};
use crate::event::{Abilities, Action, Event, Json, Kind, Output, Response, ToolCall};
use crate::setup::{self, Form, Inspection, Setup};

const SETUP: Setup = Setup {
    title: "Copilot CLI",
    program: "copilot",
    user_dir: |home| setup::dir_from("COPILOT_HOME", home.join(".copilot")),
    project_dir: ".github",
    file: "hooks/fencepost.json",
    comments: false,
    form: Form::Flat(&["sessionStart", "postToolUse", "postToolUseFailure"]),
    guarded: &[
        ".github/hooks",
        ".copilot/hooks",
        ".copilot/config.json",
        ".copilot/settings.json",
    ],
    switches: &[],
    next_step: "Copilot CLI gets warnings only, also with blocking on.",
    sample: |text, cwd| {
        let result = json!({"textResultForLlm": text});
        json!({"sessionId": "doctor", "cwd": cwd, "toolName": "bash", "toolResult": result})
    },
    inspect: |_| Inspection::default(),
};

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn setup(&self) -> &'static Setup {
        &SETUP
    }

    /// Gemini CLI sends a `timestamp` too, and is asked first.
    fn recognises(&self, payload: Json<'_>) -> bool {
        payload
            .entries()
            .any(|(key, _)| matches!(key, "sessionId" | "tool_result" | "timestamp"))
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let (result, error) = (
            either(payload, "toolResult", "tool_result"),
            payload.get("error"),
        );
        let call = call(payload);
        let kind = if matches!(call.name, "create" | "edit" | "Write" | "Edit") && !error.exists() {
            Kind::Other
        } else if result.exists()
            || !self.recognises(payload)
            || payload.get("hook_event_name").str() == "PostToolUse"
        {
            let text = either(result, "textResultForLlm", "text_result_for_llm");
            Kind::AfterTool(call, required(if text.exists() { text } else { result }))
        } else if error.exists() && !call.name.is_empty() {
            Kind::AfterTool(
                call,
                Output {
                    failed: true,
                    ..content::output(error)
                },
            )
        } else if payload.get("source").exists() {
            Kind::SessionStart
        } else {
            Kind::Other
        };
        Event {
            session: either(payload, "sessionId", "session_id").as_str(),
            subagent: None,
            cwd: payload.get("cwd").as_str(),
            transcript: payload.get("transcript_path").as_str(),
            kind,
        }
    }

    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let listens = !matches!(event.kind, Kind::Other);
        Abilities {
            tell_model: listens,
            tell_user: listens,
            ..Abilities::default()
        }
    }

    fn render(&self, _payload: Json<'_>, _event: &Event<'_>, response: &Response) -> String {
        let progress = response
            .to_user
            .iter()
            .map(|message| json!({"type": "progress", "message": message}));
        let reply = response
            .to_model
            .iter()
            .map(|message| json!({"additionalContext": message}));
        let lines: Vec<_> = progress.chain(reply).map(|line| line.to_string()).collect();
        lines.join("\n")
    }
}

fn either<'a>(object: Json<'a>, camel: &str, snake: &str) -> Json<'a> {
    Some(object.get(camel))
        .filter(|value| value.exists())
        .unwrap_or(object.get(snake))
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let name = either(payload, "toolName", "tool_name").str();
    let input = either(payload, "toolArgs", "tool_input");
    let action = match name {
        "view" | "Read" => either(input, "path", "file_path")
            .as_str()
            .map(|path| Action::Read { path }),
        "powershell" => input
            .get("command")
            .as_str()
            .map(|command| Action::PowerShell { command }),
        "skill" => input
            .get("skill")
            .as_str()
            .map(|name| Action::Skill { name }),
        "bash" | "Bash" => input
            .get("command")
            .as_str()
            .map(|command| Action::Shell { command }),
        "web_fetch" | "WebFetch" => input.get("url").as_str().map(|url| Action::Fetch { url }),
        "web_search" | "WebSearch" => Some(Action::WebSearch),
        _ => None,
    };
    ToolCall {
        id: None,
        name,
        server: None,
        action: action.unwrap_or(Action::Other),
        input,
    }
}
