//! GitHub Copilot CLI. It cannot halt, so the latch stands in.
//!
//! Its own hooks get fields in camel case and no event name. Claude Code's get snake case, and that
//! client's names for the tools.

use std::path::Path;

use serde_json::{Value, json};

use super::settings::{self, Setup};
use super::skills::{self, Skills};
use super::{Agent, Instructions, Mark, content, either, notes, patch, required};
use crate::event::{
    Abilities, Action, Event, Json, Kind, Output, Prompt, Report, Response, ToolCall, Verdict,
};

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::COPILOT)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        let has = |key| payload.get(key).exists();
        let is_own = has("sessionId") && !has("session_id") && !has("hook_event_name");
        Mark::of(
            is_own || has("tool_result") && !has("tool_response"),
            has("timestamp"),
        )
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let subagent = either(payload, "agentId", "agent_id").as_str();
        let kind = match event_name(payload) {
            "SessionStart" => Kind::SessionStart,
            "SubagentStart" => Kind::SubagentStart,
            "PreCompact" => Kind::Compaction,
            // A subagent's prompt comes from its parent, and must not pass for the user's word.
            "UserPromptSubmit" if subagent.is_none() => prompt(payload.get("prompt").str()),
            "PreToolUse" => Kind::BeforeTool(call(payload)),
            "PostToolUse" => {
                let call = call(payload);
                let output = output(&call, either(payload, "toolResult", "tool_result"));
                Kind::AfterTool(call, output)
            }
            "PostToolUseFailure" => {
                let error = Output {
                    failed: true,
                    ..required(payload.get("error"))
                };
                Kind::AfterTool(call(payload), error)
            }
            _ => Kind::Other,
        };
        let transcript = either(payload, "transcriptPath", "transcript_path").as_str();
        let parent = either(payload, "parentAgentId", "parent_agent_id").as_str();
        let session = match subagent.zip(parent) {
            Some((subagent, parent)) => Some(top_session(subagent, parent, transcript)),
            None => either(payload, "sessionId", "session_id").as_str(),
        };
        Event {
            session,
            subagent,
            cwd: payload.get("cwd").as_str(),
            transcript,
            kind,
        }
    }

    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let listens = !matches!(event.kind, Kind::Compaction | Kind::Other);
        let is_before = matches!(event.kind, Kind::BeforeTool(_));
        let (replaces, deny) = match &event.kind {
            Kind::AfterTool(_, output) => (!output.failed, output.failed),
            kind => (
                false,
                is_before || matches!(kind, Kind::Prompt(_) | Kind::Report(_)),
            ),
        };
        Abilities {
            tell_model: listens,
            tell_user: listens,
            withhold: replaces,
            fence: replaces,
            halt: false,
            ask: is_before,
            deny,
            latch: true,
        }
    }

    fn render(&self, _payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        let permission = |decision, reason| json!({"permissionDecision": decision, "permissionDecisionReason": reason});
        let result =
            |text| json!({"modifiedResult": {"resultType": "success", "textResultForLlm": text}});
        let mut context = Vec::new();
        let mut reply = match (&response.verdict, &event.kind) {
            (Verdict::Pass, _) => Value::Null,
            (Verdict::Fence(text) | Verdict::Withhold(text), _) => result(text),
            (Verdict::Redact { output, notice }, _) => {
                context.push(notice.as_str());
                result(output)
            }
            (Verdict::Ask(reason), _) => permission("ask", reason),
            (Verdict::Deny(reason), Kind::BeforeTool(_)) => permission("deny", reason),
            // A failed call's error reaches the model whatever we answer.
            (Verdict::Deny(reason), Kind::AfterTool(..)) => {
                context.push(reason.as_str());
                Value::Null
            }
            (Verdict::Deny(reason), _) => json!({"decision": "block", "reason": reason}),
        };
        context.extend(response.to_model.as_deref());
        if !context.is_empty() {
            reply["additionalContext"] = json!(context.join("\n\n"));
        }
        let progress = (response.to_user.iter())
            .map(|message| json!({"type": "progress", "message": message}));
        let lines = progress.chain([reply]).filter(|line| !line.is_null());
        Vec::from_iter(lines.map(|line| line.to_string())).join("\n")
    }

    fn instructions(&self) -> Instructions {
        INSTRUCTIONS
    }
}

/// VS Code reads the same files.
pub(super) const INSTRUCTIONS: Instructions = Instructions {
    files: &[
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
    ],
    directories: &[
        ".github/instructions",
        ".github/agents",
        ".github/skills",
        ".claude/rules",
        ".claude/skills",
        ".agents/skills",
    ],
    named_by: &[],
    users_own: Some(".copilot"),
    foreign: &["session-state", "installed-plugins"],
    memory: None,
    commits: 0,
    skills: Skills {
        shared: &[".github/skills", ".claude/skills", ".agents/skills"],
        users: &["skills"],
        plugins: |user_dir| skills::by_marketplace(&user_dir.join("installed-plugins")),
    },
};

/// A payload in camel case shows its event only by its fields.
fn event_name(payload: Json<'_>) -> &str {
    const EVENTS: [(&str, &str); 8] = [
        ("toolResult", "PostToolUse"),
        ("error", "PostToolUseFailure"),
        ("toolName", "PreToolUse"),
        ("prompt", "UserPromptSubmit"),
        ("source", "SessionStart"),
        ("trigger", "PreCompact"),
        ("stopReason", "Stop"),
        ("agentName", "SubagentStart"),
    ];
    let by_field = EVENTS
        .iter()
        .find(|(key, _)| !payload.get(key).is_missing());
    let unnamed = by_field.map_or("PostToolUse", |(_, event)| event);
    super::event_name(payload, unnamed)
}

/// The session whose latch and taint a subagent shares. Its events name only its parent, but its
/// start comes with a transcript, which lies in the top session's directory.
fn top_session<'a>(subagent: &str, parent: &'a str, transcript: Option<&'a str>) -> &'a str {
    match transcript.and_then(|path| Path::new(path).parent()?.file_name()?.to_str()) {
        Some(top) => {
            notes::put(&["top session", subagent], top);
            top
        }
        // An event borrows its text, and this process handles one event.
        None => notes::get(&["top session", parent]).map_or(parent, |top| top.leak()),
    }
}

/// The client submits the end of background work as if it were a prompt.
fn prompt(text: &str) -> Kind<'_> {
    match text.trim().strip_prefix("<system_notification>") {
        Some(rest) => Kind::Report(Report {
            text: rest.trim_end_matches("</system_notification>").into(),
            ..Report::default()
        }),
        None => Kind::Prompt(Prompt {
            typed: text,
            mentions: content::mentions(text).collect(),
            attached: "",
            skills: skills::invoked(text, '/'),
        }),
    }
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let name = either(payload, "toolName", "tool_name").str();
    let input = either(payload, "toolArgs", "tool_input");
    let argument = |key| input.get(key).str();
    let (path, command) = (argument("path"), argument("command"));
    // An MCP tool is `server-tool`, and either name may hold a hyphen itself.
    let mcp = name.split_once('-');
    let action = match name {
        "view" | "Read" => Action::Read { path },
        "create" | "Write" => Action::Write {
            path,
            text: argument("file_text"),
        },
        "apply_patch" | "Edit" if path.is_empty() => {
            patch::action(input.as_str().unwrap_or(argument("input")))
        }
        "edit" | "Edit" => Action::edit(path, argument("old_str"), argument("new_str")),
        "grep" | "rg" | "glob" | "Grep" | "Glob" => Action::Search,
        "powershell" => Action::PowerShell { command },
        "bash" => Action::Shell { command },
        "Bash" => Action::system_shell(command),
        "web_fetch" | "WebFetch" => Action::Fetch {
            url: argument("url"),
        },
        "web_search" | "WebSearch" => Action::WebSearch,
        "skill" | "Skill" => Action::Skill {
            name: argument("skill"),
        },
        "task" | "Task" | "Agent" => Action::Subagent { id: None },
        "read_agent" => Action::Subagent {
            id: input.get("agent_id").as_str(),
        },
        _ => mcp.map_or(Action::Other, |(_, tool)| Action::Mcp { tool }),
    };
    ToolCall {
        id: None,
        name,
        server: mcp.map(|(server, _)| server),
        action,
        input,
    }
}

fn output<'a>(call: &ToolCall<'a>, result: Json<'a>) -> Output<'a> {
    let text = either(result, "textResultForLlm", "text_result_for_llm");
    let Some(text) = text.as_str() else {
        return required(result);
    };
    let first_line = call.input.get("view_range").items().next();
    let first_line = first_line.and_then(|line| line.as_number()?.parse::<usize>().ok());
    let (text, skipped_lines) = match call.action {
        Action::Read { .. } => (text, first_line.unwrap_or(1).saturating_sub(1)),
        Action::Shell { .. } | Action::PowerShell { .. } => (without_exit_line(text), 0),
        _ => (text, 0),
    };
    Output {
        text: text.into(),
        skipped_lines,
        ..Output::default()
    }
}

/// The shell's id differs from run to run, and would keep an allowed finding from being known again.
fn without_exit_line(text: &str) -> &str {
    let output = || {
        let (output, line) = text.rsplit_once("<shellId: ")?;
        let (id, code) = line
            .strip_suffix('>')?
            .split_once(" completed with exit code ")?;
        (id.parse::<u32>().is_ok() && code.parse::<i32>().is_ok()).then_some(output)
    };
    output().unwrap_or(text)
}
