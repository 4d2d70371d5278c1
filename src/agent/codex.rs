//! Codex CLI. It can neither halt nor ask, and one field that it does not know voids a reply.

mod setup;

use serde_json::{Value, json};

use super::skills::{self, Skills};
use super::{Agent, Instructions, event_name, mcp_name, patch, required, with_messages};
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
                skills: skills::invoked(payload.get("prompt").str(), '$'),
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
            transcript: payload.get("transcript_path").as_str(),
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
            skills: Skills {
                shared: &[".agents/skills", ".codex/skills"],
                users: &["skills"],
                plugins: |user_dir| {
                    let marketplaces = crate::files::children(&user_dir.join("plugins/cache"));
                    marketplaces
                        .flat_map(|it| skills::by_directory(&it))
                        .collect()
                },
            },
        }
    }
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let command = input.get("command").str();
    let action = match (name, mcp_name(name)) {
        (_, Some((_, tool))) => Action::Mcp { tool },
        ("Bash", _) => Action::Shell { command },
        ("apply_patch", _) => patch::action(command),
        ("spawn_agent", _) => Action::Subagent { id: None },
        (tool, _) if tool.contains("_mcp_resource") => Action::Mcp { tool },
        _ => Action::Other,
    };
    let server = match mcp_name(name) {
        Some((server, _)) => server,
        None => input
            .get("server")
            .as_str()
            .filter(|_| action.is_external()),
    };
    let id = payload.get("tool_use_id").as_str();
    ToolCall {
        id,
        name,
        server,
        action,
        input,
    }
}
