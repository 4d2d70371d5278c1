//! Our own dialect, for an agent that its author wires up. `schemas/generic.schema.json` defines it.

use serde_json::json;

use super::{Agent, Mark, Setup, required};
use crate::event::{
    Abilities, Action, Event, Json, Kind, Output, Prompt, Report, Response, ToolCall, Verdict,
};

const VERSION: u32 = 1;

pub struct Generic;

impl Agent for Generic {
    fn name(&self) -> &'static str {
        "generic"
    }

    fn setup(&self) -> Option<&'static Setup> {
        None
    }

    fn mark(&self, _payload: Json<'_>) -> Mark {
        Mark::None
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        Event {
            session: payload.get("session").as_str(),
            subagent: payload.get("subagent").as_str(),
            cwd: payload.get("cwd").as_str(),
            transcript: None,
            kind: kind(payload).unwrap_or(Kind::Other),
        }
    }

    fn abilities(&self, payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let listens = !matches!(event.kind, Kind::Other);
        let is_call = matches!(event.kind, Kind::BeforeTool(_));
        let is_result = matches!(event.kind, Kind::AfterTool(..));
        Abilities {
            tell_model: listens,
            tell_user: listens,
            withhold: is_result,
            fence: is_result,
            halt: is_call || is_result,
            ask: is_call && payload.get("can_ask").is_true(),
            deny: is_call || matches!(event.kind, Kind::Prompt(_) | Kind::Report(_)),
            latch: true,
        }
    }

    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        if let Err(fault) = kind(payload) {
            let reason = format!("fencepost: this event was not scanned, because {fault}.");
            return json!({"version": VERSION, "action": "halt", "reason": reason}).to_string();
        }
        let is_start = matches!(event.kind, Kind::SessionStart | Kind::SubagentStart);
        let (action, reason, output) = match &response.verdict {
            Verdict::Pass if response.to_model.is_some() && !is_start => ("warn", None, None),
            Verdict::Pass => ("pass", None, None),
            Verdict::Fence(text) | Verdict::Withhold(text) => ("replace", None, Some(text.clone())),
            Verdict::Redact { output, notice } => {
                ("replace", None, Some(format!("{notice}\n\n{output}")))
            }
            Verdict::Ask(reason) => ("ask", Some(reason), None),
            Verdict::Deny(reason) => ("deny", Some(reason), None),
        };
        let action = response.halt.as_ref().map_or(action, |_| "halt");
        let mut reply = json!({"version": VERSION, "action": action});
        for (key, text) in [
            ("reason", response.halt.as_ref().or(reason)),
            ("output", output.as_ref()),
            ("to_model", response.to_model.as_ref()),
            ("to_user", response.to_user.as_ref()),
        ] {
            if let Some(text) = text {
                reply[key] = json!(text);
            }
        }
        reply.to_string()
    }
}

/// The error completes "this event was not scanned, because …".
fn kind(payload: Json<'_>) -> Result<Kind<'_>, String> {
    if payload.get("version").as_number() != Some(&VERSION.to_string()) {
        return Err(format!(
            "it is not a JSON object whose `version` is {VERSION}"
        ));
    }
    string(payload, "session")?;
    let is_subagent = payload.get("subagent").exists();
    Ok(match string(payload, "event")? {
        "start" if is_subagent => Kind::SubagentStart,
        "start" => Kind::SessionStart,
        "prompt" if !is_subagent => Kind::Prompt(Prompt {
            typed: string(payload, "text")?,
            ..Prompt::default()
        }),
        // A subagent's prompt comes from its parent, and must not pass for the user's word.
        "prompt" | "message" => Kind::Report(Report {
            author: None,
            text: string(payload, "text")?.into(),
            is_message: true,
        }),
        "call" => Kind::BeforeTool(call(payload.get("tool"))?),
        "result" => {
            let output = Output {
                failed: payload.get("failed").is_true(),
                ..required(payload.get("output"))
            };
            Kind::AfterTool(call(payload.get("tool"))?, output)
        }
        _ => return Err("its `event` is unknown".to_owned()),
    })
}

fn call(tool: Json<'_>) -> Result<ToolCall<'_>, String> {
    let (name, input) = (string(tool, "name")?, tool.get("input"));
    let argument = |key| string(input, key);
    let action = match tool.get("kind").as_str().unwrap_or("service") {
        "service" => Action::Mcp { tool: name },
        "shell" => Action::Shell {
            command: argument("command")?,
        },
        "powershell" => Action::PowerShell {
            command: argument("command")?,
        },
        "read" => Action::Read {
            path: argument("path")?,
        },
        "write" => Action::Write {
            path: argument("path")?,
            text: argument("content")?,
        },
        "edit" => Action::edit(argument("path")?, argument("old")?, argument("new")?),
        "search" => Action::Search,
        "fetch" => Action::Fetch {
            url: argument("url")?,
        },
        "web_search" => Action::WebSearch,
        _ => return Err("its tool's `kind` is unknown".to_owned()),
    };
    Ok(ToolCall {
        id: tool.get("id").as_str(),
        name,
        server: tool.get("server").as_str(),
        action,
        input,
    })
}

fn string<'a>(object: Json<'a>, key: &str) -> Result<&'a str, String> {
    let value = object.get(key).as_str();
    value.ok_or_else(|| format!("it lacks the string `{key}`"))
}
