//! Codex CLI. It can neither halt nor ask, and one field that it does not know voids a reply.

mod setup;

use serde_json::{Value, json};

use super::{Agent, Instructions, event_name, required, with_messages};
use crate::event::{Abilities, Action, Event, Json, Kind, Prompt, Response, ToolCall, Verdict};
use crate::setup::Setup;

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn setup(&self) -> &'static Setup {
        &setup::SETUP
    }

    fn recognises(&self, payload: Json<'_>) -> bool {
        // The start of a session has no turn yet.
        let transcript = payload
            .get("transcript_path")
            .str()
            .rsplit(['/', '\\'])
            .next();
        payload.get("turn_id").exists()
            || transcript.is_some_and(|name| name.starts_with("rollout-"))
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let subagent = payload.get("agent_id").as_str();
        let kind = match event_name(payload, "PostToolUse") {
            "SessionStart" => Kind::SessionStart,
            "SubagentStart" => Kind::SubagentStart,
            // A subagent's prompt comes from its parent, and must not pass for the user's word.
            "UserPromptSubmit" if subagent.is_none() => Kind::Prompt(Prompt {
                typed: payload.get("prompt").str(),
                ..Prompt::default()
            }),
            "PreToolUse" => Kind::BeforeTool(call(payload)),
            "PostToolUse" => Kind::AfterTool(call(payload), required(payload.get("tool_response"))),
            _ => Kind::Other,
        };
        Event {
            kind,
            subagent,
            session: payload.get("session_id").as_str(),
            cwd: payload.get("cwd").as_str(),
        }
    }

    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let listens = !matches!(event.kind, Kind::Other);
        Abilities {
            tell_model: listens,
            tell_user: listens && event.subagent.is_none(),
            withhold: matches!(event.kind, Kind::AfterTool(..)),
            deny: matches!(event.kind, Kind::BeforeTool(_) | Kind::Prompt(_)),
            latch: true,
            ..Abilities::default()
        }
    }

    /// Never `continue: false`: it stops nothing, and in code mode it lets a blocked output through.
    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        let reply = match (&response.verdict, &event.kind) {
            (Verdict::Deny(reason), Kind::BeforeTool(_)) => {
                let denial =
                    json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
                json!({"hookSpecificOutput": denial})
            }
            (Verdict::Withhold(reason) | Verdict::Deny(reason), _) => {
                json!({"decision": "block", "reason": reason})
            }
            _ => Value::Null,
        };
        with_messages(reply, event_name(payload, "PostToolUse"), response)
    }

    fn instructions(&self) -> Instructions {
        Instructions {
            files: &["AGENTS.md", "AGENTS.override.md"],
            directories: &[".agents/skills", ".codex/skills"],
            users_own: Some(".codex"),
            foreign: &["sessions", "plugins", "worktrees"],
        }
    }
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let command = input.get("command").str();
    let action = match (name, name.strip_prefix("mcp__")) {
        (_, Some(rest)) => Action::Mcp {
            tool: rest.split_once("__").map_or(rest, |(_, tool)| tool),
        },
        ("Bash", _) => Action::Shell { command },
        ("apply_patch", _) => patch(command),
        ("spawn_agent", _) => Action::Subagent { id: None },
        (tool, _) if tool.contains("_mcp_resource") => Action::Mcp { tool },
        _ => Action::Other,
    };
    let id = payload.get("tool_use_id").as_str();
    ToolCall {
        id,
        name,
        action,
        input,
    }
}

/// The edit that a patch in Codex's format makes. OpenCode takes the same format.
pub(super) fn patch(text: &str) -> Action<'_> {
    const HEADINGS: [&str; 4] = [
        "*** Add File:",
        "*** Update File:",
        "*** Delete File:",
        "*** Move to:",
    ];
    let paths = text.lines().filter_map(|line| {
        HEADINGS
            .iter()
            .find_map(|heading| line.trim_start().strip_prefix(heading))
    });
    let added = text
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix(HEADINGS[0]));
    Action::Edit {
        paths: paths.map(str::trim).collect(),
        replaced: added.map(str::trim).collect(),
    }
}
