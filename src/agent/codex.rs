//! Codex CLI. It can neither halt nor ask, and one field that it does not know voids a reply.

use super::instructions::Setting;
use super::settings::{self, Setup};
use super::skills::{self, Skills};
use super::{
    Agent, Instructions, Mark, decision, event_name, mcp_name, mcp_server, patch, required,
    with_messages,
};
use crate::event::{Abilities, Action, Event, Json, Kind, Prompt, Report, Response, ToolCall};

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::CODEX)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        let transcript = payload
            .get("transcript_path")
            .str()
            .rsplit(['/', '\\'])
            .next();
        Mark::of(
            transcript.is_some_and(|name| name.starts_with("rollout-")),
            payload.get("turn_id").exists(),
        )
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let mut subagent = payload.get("agent_id").as_str();
        let kind = match event_name(payload, "PostToolUse") {
            "SessionStart" => Kind::SessionStart,
            "SubagentStart" => Kind::SubagentStart,
            // A subagent's prompt comes from its parent, and must not pass for the user's word.
            "UserPromptSubmit" if subagent.is_none() => Kind::Prompt(Prompt {
                typed: payload.get("prompt").str(),
                skills: skills::invoked(payload.get("prompt").str(), '$'),
                ..Prompt::default()
            }),
            // The report goes to the parent with no further event.
            "SubagentStop" => Kind::Report(Report {
                author: subagent.take(),
                text: payload.get("last_assistant_message").str().into(),
                is_message: false,
            }),
            "PostCompact" => Kind::Compaction,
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
        let listens = !matches!(event.kind, Kind::Report(_) | Kind::Compaction | Kind::Other);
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
        let reply = decision(&response.verdict, &event.kind);
        with_messages(reply, event_name(payload, "PostToolUse"), response)
    }

    fn instructions(&self) -> Instructions {
        Instructions {
            files: &["AGENTS.md", "AGENTS.override.md"],
            directories: &[".agents/skills", ".codex/skills"],
            named_by: &[Setting {
                file: ".codex/config.toml",
                key: &["project_doc_fallback_filenames"],
            }],
            memory: None,
            commits: 0,
            users_own: Some(".codex"),
            foreign: &["sessions", "plugins", "worktrees"],
            skills: Skills {
                shared: &[".agents/skills", ".codex/skills"],
                users: &["skills"],
                plugins: |user_dir| skills::by_marketplace(&user_dir.join("plugins/cache")),
            },
        }
    }
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let command = input.get("command").str();
    let action = match (name, mcp_name(name)) {
        (_, Some((_, tool))) => Action::Mcp { tool },
        ("Bash", _) => Action::system_shell(command),
        ("apply_patch", _) => patch::action(command),
        ("spawn_agent", _) => Action::Subagent { id: None },
        (tool, _) if tool.contains("_mcp_resource") => Action::Mcp { tool },
        _ => Action::Other,
    };
    let server = mcp_server(name, &action, input);
    let id = payload.get("tool_use_id").as_str();
    ToolCall {
        id,
        name,
        server,
        action,
        input,
    }
}
