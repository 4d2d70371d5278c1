//! OpenCode, through our plugin. A payload holds the name and the two arguments of a callback.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::content::{self, Content};
use super::instructions::Setting;
use super::settings::{self, Setup};
use super::skills::Skills;
use super::{Agent, Instructions, Mark, patch, required};
use crate::event::{
    Abilities, Action, Event, Json, Kind, Output, Prompt, Report, Response, ToolCall, Verdict,
};

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::OPENCODE)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        let is_own = payload.get("input").get("sessionID").exists();
        Mark::of(is_own && !payload.get("hook_event_name").exists(), false)
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let (input, result) = (payload.get("input"), payload.get("output"));
        let own = input.get("sessionID").as_str();
        let session = payload.get("top").as_str().or(own);
        let subagent = own.filter(|_| own != session);
        let kind = match payload.get("hook").str() {
            "start" if subagent.is_some() => Kind::SubagentStart,
            "start" => Kind::SessionStart,
            "compacting" => Kind::Compaction,
            // A subagent's prompt comes from its parent, and must not pass for the user's word.
            "chat.message" if subagent.is_some() => Kind::Other,
            "chat.message" => message(result.get("parts")),
            hook if hook == "tool.execute.before"
                || (hook.is_empty() && result.get("args").exists()) =>
            {
                Kind::BeforeTool(call(input, result.get("args"), result))
            }
            _ => {
                let call = call(input, input.get("args"), result);
                let output = output(call.name, result);
                Kind::AfterTool(call, output)
            }
        };
        let cwd = payload.get("directory").as_str();
        Event {
            session,
            subagent,
            cwd,
            transcript: None,
            kind,
        }
    }

    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let is_before = matches!(event.kind, Kind::BeforeTool(_));
        let is_after = matches!(event.kind, Kind::AfterTool(..));
        Abilities {
            tell_model: !is_before && !matches!(event.kind, Kind::Compaction | Kind::Other),
            tell_user: true,
            withhold: is_after,
            fence: is_after,
            halt: is_before || is_after,
            ask: false,
            deny: is_before || matches!(event.kind, Kind::Prompt(_) | Kind::Report(_)),
            latch: true,
        }
    }

    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        let result = payload.get("output");
        let mut reply = match &response.verdict {
            Verdict::Pass => Value::Null,
            Verdict::Fence(text) => json!({"output": replaced(result, text, true)}),
            Verdict::Withhold(notice) => json!({"output": replaced(result, notice, false)}),
            Verdict::Redact { output, notice } => {
                json!({"output": replaced(result, &format!("{notice}\n\n{output}"), false)})
            }
            Verdict::Ask(reason) | Verdict::Deny(reason) => json!({"deny": reason}),
        };
        if response.halt.is_some() {
            reply["halt"] = json!(true);
        }
        if let Some(message) = &response.to_model {
            reply["context"] = json!(message);
        }
        let refusal = match (&response.verdict, &event.kind) {
            (Verdict::Deny(reason), Kind::Prompt(_) | Kind::Report(_)) => Some(reason.as_str()),
            _ => None,
        };
        let messages = [
            refusal,
            response.halt.as_deref(),
            response.to_user.as_deref(),
        ];
        let messages: Vec<_> = messages.into_iter().flatten().collect();
        if !messages.is_empty() {
            reply["toast"] = json!(messages.join("\n"));
        }
        super::printed(&reply)
    }

    fn instructions(&self) -> Instructions {
        Instructions {
            files: &["AGENTS.md", "CLAUDE.md", "CONTEXT.md"],
            directories: &[
                ".opencode/skill",
                ".opencode/skills",
                ".opencode/agent",
                ".opencode/agents",
                ".opencode/mode",
                ".opencode/modes",
                ".opencode/command",
                ".opencode/commands",
                ".claude/skills",
                ".agents/skills",
            ],
            named_by: &[
                Setting {
                    file: "opencode.json",
                    key: &["instructions"],
                },
                Setting {
                    file: "opencode.jsonc",
                    key: &["instructions"],
                },
            ],
            memory: None,
            commits: 0,
            users_own: Some(".config/opencode"),
            foreign: &["node_modules"],
            skills: Skills {
                shared: &[
                    ".opencode/skill",
                    ".opencode/skills",
                    ".claude/skills",
                    ".agents/skills",
                ],
                users: &["skill", "skills"],
                ..Skills::default()
            },
        }
    }
}

/// The client marks the parts that it wrote itself. A message of those alone is a subagent's report.
fn message(parts: Json<'_>) -> Kind<'_> {
    let texts = |synthetic| {
        let is_wanted = move |part: &Json<'_>| part.get("synthetic").is_true() == synthetic;
        parts
            .items()
            .filter(is_wanted)
            .filter_map(|part| part.get("text").as_str())
    };
    let file = |part: Json<'_>| {
        url::Url::parse(part.get("url").str())
            .ok()
            .filter(|url| url.scheme() == "file")?
            .to_file_path()
            .ok()
    };
    let files = parts.items().filter_map(file);
    let mentions: Vec<Cow<'_, str>> = files
        .map(|path| path.to_string_lossy().into_owned().into())
        .collect();
    match (texts(false).next(), texts(true).next()) {
        (None, Some(_)) if mentions.is_empty() => Kind::Report(Report {
            author: None,
            is_message: false,
            text: texts(true)
                .map(task_result)
                .collect::<Vec<_>>()
                .join("\n")
                .into(),
        }),
        (typed, _) => Kind::Prompt(Prompt {
            typed: typed.unwrap_or_default(),
            mentions,
            ..Prompt::default()
        }),
    }
}

fn call<'a>(input: Json<'a>, args: Json<'a>, result: Json<'a>) -> ToolCall<'a> {
    let (name, path) = (input.get("tool").str(), args.get("filePath").str());
    let action = match name {
        "read" => Action::Read { path },
        "write" => Action::Write {
            path,
            text: args.get("content").str(),
        },
        "edit" => Action::edit(
            path,
            args.get("oldString").str(),
            args.get("newString").str(),
        ),
        "skill" => Action::Skill {
            name: args.get("name").str(),
        },
        "apply_patch" => patch::action(args.get("patchText").str()),
        "grep" | "glob" | "list" => Action::Search,
        "bash" => Action::Shell {
            command: args.get("command").str(),
        },
        "webfetch" => Action::Fetch {
            url: args.get("url").str(),
        },
        "websearch" => Action::WebSearch,
        "task" => Action::Subagent {
            id: result.get("metadata").get("sessionId").as_str(),
        },
        "plan_enter" | "plan_exit" => Action::Other,
        _ if name.contains("_mcp_resource") => Action::Mcp { tool: name },
        _ => name
            .split_once('_')
            .map_or(Action::Other, |(_, tool)| Action::Mcp { tool }),
    };
    let server = match action {
        Action::Mcp { tool } if tool == name => args.get("server").as_str(),
        Action::Mcp { .. } => name.split('_').next(),
        _ => None,
    };
    ToolCall {
        id: input.get("callID").as_str(),
        name,
        server,
        action,
        input: args,
    }
}

fn output<'a>(tool: &str, result: Json<'a>) -> Output<'a> {
    // An MCP server chooses the keys of its result, so it could add those of a built-in tool.
    let is_built_in = !result.get("content").exists();
    let Some(text) = result.get("output").as_str().filter(|_| is_built_in) else {
        return required(result);
    };
    let (metadata, mut content) = (result.get("metadata"), Content::default());
    let file = metadata.get("display");
    match (tool, file.get("text").as_str()) {
        ("todowrite" | "question", _) => {}
        ("task", _) => content.add_text(task_result(text)),
        ("read", Some(lines)) => {
            content.add_text(lines);
            // Instruction files from nearby. Each line of the file has a number, so it cannot forge this.
            let (_, nearby) = text
                .split_once("\n</content>\n\n<system-reminder>\n")
                .unwrap_or_default();
            content.add_text(
                nearby
                    .strip_suffix("\n</system-reminder>")
                    .unwrap_or(nearby),
            );
        }
        _ => content.add_text(text),
    }
    let first_line = file
        .get("lineStart")
        .as_number()
        .and_then(|line| line.parse::<u32>().ok());
    Output {
        skipped_lines: first_line.map_or(0, |line| line.saturating_sub(1) as usize),
        has_media: result.get("attachments").items().next().is_some(),
        saved_to: metadata.get("outputPath").as_str(),
        ..content.finish()
    }
}

/// A subagent's report without the client's tags around it.
fn task_result(text: &str) -> &str {
    let inside = || {
        let (_, rest) = text
            .strip_prefix("<task id=")?
            .split_once("\n<task_result>\n")?;
        rest.strip_suffix("\n</task_result>\n</task>")
    };
    inside().unwrap_or(text)
}

/// The fields to overwrite in a tool's result, so that it holds only `text` and perhaps its media.
fn replaced(result: Json<'_>, text: &str, keep_media: bool) -> Value {
    let blocks = result.get("content");
    if blocks.exists() {
        let media = blocks
            .items()
            .filter(|&block| keep_media && content::is_media(block));
        let text = json!({"type": "text", "text": text});
        let blocks: Value = [text].into_iter().chain(media.map(Value::from)).collect();
        json!({"content": blocks})
    } else if keep_media {
        json!({"output": text})
    } else {
        json!({"output": text, "attachments": []})
    }
}
