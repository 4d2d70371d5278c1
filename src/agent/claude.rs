//! Claude Code.

mod setup;
mod tools;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Agent, Instructions, content};
use crate::event::{Abilities, Event, Json, Kind, Output, Prompt, Report, Response, Verdict};
use crate::setup::Setup;

const HOOKS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "UserPromptSubmit",
    "InstructionsLoaded",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
];

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn setup(&self) -> &'static Setup {
        &setup::SETUP
    }

    fn recognises(&self, _payload: Json<'_>) -> bool {
        false
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let kind = match event_name(payload) {
            "SessionStart" => Kind::SessionStart,
            "SubagentStart" => Kind::SubagentStart,
            "UserPromptSubmit" => match prompt(payload.get("prompt").str()) {
                // Only the main agent hears from the user.
                Kind::Prompt(_) if payload.get("agent_id").exists() => Kind::Other,
                kind => kind,
            },
            "InstructionsLoaded" => Kind::Instructions {
                path: payload.get("file_path").str(),
                is_mid_turn: matches!(
                    payload.get("load_reason").str(),
                    "nested_traversal" | "path_glob_match"
                ),
            },
            "PreToolUse" => Kind::BeforeTool(tools::call(payload)),
            "PostToolUse" => {
                let call = tools::call(payload);
                let output = tools::output(call.name, payload.get("tool_response"));
                Kind::AfterTool(call, output)
            }
            "PostToolUseFailure" => {
                let error = content::output(payload.get("error"));
                Kind::AfterTool(
                    tools::call(payload),
                    Output {
                        failed: true,
                        ..error
                    },
                )
            }
            "PostToolBatch" => Kind::AfterBatch,
            _ => Kind::Other,
        };
        Event {
            session: payload.get("session_id").as_str(),
            subagent: payload.get("agent_id").as_str(),
            cwd: payload.get("cwd").as_str(),
            kind,
        }
    }

    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let tell = Abilities {
            tell_model: true,
            // A background subagent's messages never reach the screen.
            tell_user: event.subagent.is_none(),
            latch: true,
            ..Abilities::default()
        };
        match &event.kind {
            Kind::SessionStart | Kind::SubagentStart => tell,
            Kind::Prompt(_) | Kind::Report(_) => Abilities { deny: true, ..tell },
            Kind::BeforeTool(_) => Abilities {
                halt: true,
                ask: true,
                deny: true,
                ..tell
            },
            Kind::AfterTool(_, output) if output.failed => Abilities { deny: true, ..tell },
            // Without the tool's name, no replacement is sure to have the right shape.
            Kind::AfterTool(call, output) if call.name.is_empty() && output.is_missing => {
                Abilities {
                    deny: true,
                    halt: true,
                    ..tell
                }
            }
            Kind::AfterTool(..) => Abilities {
                withhold: true,
                fence: true,
                halt: true,
                ..tell
            },
            Kind::AfterBatch => Abilities { halt: true, ..tell },
            Kind::Instructions { .. } | Kind::Other => Abilities {
                latch: true,
                ..Abilities::default()
            },
        }
    }

    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        if *response == Response::default() {
            return String::new();
        }
        let mut reply = json!({});
        let mut specific = Value::Null;
        match (&response.verdict, &event.kind) {
            (Verdict::Pass, _) => {}
            (Verdict::Fence(text), _) => {
                specific["updatedToolOutput"] = tools::fenced(payload, text)
            }
            (Verdict::Withhold(notice), _) => {
                reply = json!({"decision": "block", "reason": notice});
                specific["updatedToolOutput"] = tools::replaced(payload, notice);
            }
            (Verdict::Ask(reason), _) => {
                specific = json!({"permissionDecision": "ask", "permissionDecisionReason": reason});
            }
            (Verdict::Deny(reason), Kind::BeforeTool(_)) => {
                specific =
                    json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
            }
            (Verdict::Deny(reason), _) => reply = json!({"decision": "block", "reason": reason}),
        }
        if let Some(reason) = &response.halt {
            reply["continue"] = json!(false);
            reply["stopReason"] = json!(reason);
        }
        if let Some(message) = &response.to_user {
            reply["systemMessage"] = json!(message);
        }
        if let Some(message) = &response.to_model {
            specific["additionalContext"] = json!(message);
        }
        if !specific.is_null() {
            specific["hookEventName"] = json!(event_name(payload));
            reply["hookSpecificOutput"] = specific;
        }
        reply.to_string()
    }

    fn project_dir(&self, _payload: Json<'_>) -> Option<PathBuf> {
        std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from)
    }

    fn instructions(&self) -> Instructions {
        Instructions {
            files: &[
                "CLAUDE.md",
                "CLAUDE.local.md",
                "AGENTS.md",
                ".claude/CLAUDE.md",
                ".claude/skills/*/SKILL.md",
            ],
            directories: &[".claude/rules", ".claude/commands", ".claude/agents"],
            users_own: Some(".claude"),
        }
    }

    fn foreign_dirs(&self) -> &'static [&'static str] {
        // Saved tool output, copies of a project's files, and other people's plugins.
        &["projects", "file-history", "plugins"]
    }
}

fn event_name(payload: Json<'_>) -> &str {
    payload
        .get("hook_event_name")
        .as_str()
        .unwrap_or("PostToolUse")
}

/// The client submits the end of background work as if it were a prompt.
fn prompt(text: &str) -> Kind<'_> {
    let Some(notification) = text.trim_start().strip_prefix("<task-notification>") else {
        let mentions = content::mentions(text).collect();
        return Kind::Prompt(Prompt {
            typed: text,
            mentions,
            attached: "",
        });
    };
    let author = notification
        .split_once("<task-id>")
        .and_then(|(_, rest)| rest.split('<').next());
    let result = notification
        .split_once("<result>")
        .and_then(|(_, rest)| rest.rsplit_once("</result>"));
    let text = result.map_or(
        notification
            .trim_end()
            .trim_end_matches("</task-notification>"),
        |(text, _)| text,
    );
    Kind::Report(Report {
        author,
        text: text.into(),
    })
}
