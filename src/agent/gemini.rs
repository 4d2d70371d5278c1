//! Gemini CLI.

mod compaction;

use std::collections::HashSet;
use std::env;
use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};

use super::content::{self, Content};
use super::instructions::Setting;
use super::settings::{self, Setup};
use super::skills::{self, Skills};
use super::{Agent, Instructions, Mark, decision, event_name, required, with_halt, with_messages};
use crate::event::{
    Abilities, Action, Block, Event, Json, Kind, Output, Prompt, Response, ToolCall, Verdict,
};

/// The client's words around the files that a prompt names with `@`.
const ATTACHED_START: &str = "\n--- Content from referenced files ---";
const ATTACHED_END: &str = "\n--- End of content ---";
/// Its words before a part of a file, and before instructions that it found near a file.
const PART_START: &str = "--- FILE CONTENT (truncated) ---\n";
const SNIPPET_START: &str = "Here is the updated code:\n";
const CONTEXT_START: &str = "\n--- Newly Discovered Project Context ---\n";

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::GEMINI)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        let event = payload.get("hook_event_name").str();
        let transcript = Path::new(payload.get("transcript_path").str());
        Mark::of(
            matches!(
                event,
                "AfterTool" | "BeforeTool" | "BeforeAgent" | "PreCompress"
            ),
            transcript
                .parent()
                .is_some_and(|parent| parent.ends_with("chats")),
        )
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let kind = match event_name(payload, "AfterTool") {
            "SessionStart" => Kind::SessionStart,
            "BeforeAgent" => Kind::Prompt(prompt(payload.get("prompt").str())),
            "PreCompress" if compaction::will_happen(payload) => Kind::Compaction,
            "BeforeTool" => Kind::BeforeTool(call(payload)),
            "AfterTool" => {
                let call = call(payload);
                let output = output(&call, payload.get("tool_response"));
                Kind::AfterTool(call, output)
            }
            _ => Kind::Other,
        };
        Event {
            session: payload.get("session_id").as_str(),
            subagent: None,
            cwd: payload.get("cwd").as_str(),
            transcript: payload.get("transcript_path").as_str(),
            kind,
        }
    }

    fn abilities(&self, _payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let is_before = matches!(event.kind, Kind::BeforeTool(_));
        let is_after = matches!(event.kind, Kind::AfterTool(..));
        Abilities {
            tell_model: match &event.kind {
                Kind::AfterTool(_, output) => !output.failed,
                kind => matches!(kind, Kind::SessionStart | Kind::Prompt(_)),
            },
            tell_user: !matches!(event.kind, Kind::Compaction | Kind::Other),
            withhold: is_after,
            fence: false,
            halt: is_before || is_after,
            ask: is_before && !is_unattended(),
            deny: is_before || matches!(event.kind, Kind::Prompt(_)),
            latch: true,
        }
    }

    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        let reply = match &response.verdict {
            Verdict::Redact { .. } => decision(&response.verdict, &event.kind),
            Verdict::Pass | Verdict::Fence(_) => Value::Null,
            Verdict::Withhold(reason) | Verdict::Deny(reason) => {
                // The client drops any other message to the model beside a block.
                let reason = Vec::from_iter(
                    [reason]
                        .into_iter()
                        .chain(&response.to_model)
                        .map(String::as_str),
                );
                json!({"decision": "block", "reason": reason.join("\n\n")})
            }
            Verdict::Ask(question) => {
                // The client's dialog shows the message to the user, and not the reason.
                let others = response
                    .to_user
                    .iter()
                    .map(|message| format!("{message}\n"));
                let message: String = others.chain([question.clone()]).collect();
                return json!({"decision": "ask", "reason": question, "systemMessage": message})
                    .to_string();
            }
        };
        with_messages(
            with_halt(reply, response),
            event_name(payload, "AfterTool"),
            response,
        )
    }

    fn instructions(&self) -> Instructions {
        Instructions {
            files: &["GEMINI.md"],
            directories: &[".gemini/skills", ".gemini/agents", ".agents/skills"],
            named_by: &[Setting {
                file: ".gemini/settings.json",
                key: &["context", "fileName"],
            }],
            memory: None,
            commits: 0,
            users_own: Some(".gemini"),
            foreign: &["tmp", "history", "extensions"],
            skills: Skills {
                shared: &[".gemini/skills", ".gemini/commands", ".agents/skills"],
                users: &["skills", "commands"],
                plugins: |user_dir| skills::by_directory(&user_dir.join("extensions")),
            },
        }
    }
}

/// A headless client puts its question to nobody, and then quits or waits for ever. The hook shares
/// the terminal of a client that started it, so the lack of one shows that nobody is there.
fn is_unattended() -> bool {
    cfg!(unix) && env::var_os("GEMINI_SESSION_ID").is_some() && File::open("/dev/tty").is_err()
}

/// A file can repeat the client's words, so only the first start and the last end count.
fn prompt(text: &str) -> Prompt<'_> {
    // A headless client opens the prompt with what hooks said at the start of the session.
    let from_hooks = text
        .strip_prefix("<hook_context>")
        .and_then(|rest| rest.split_once("</hook_context>"));
    let text = from_hooks
        .filter(|(said, _)| !said.contains(ATTACHED_START))
        .map_or(text, |(_, rest)| rest);
    let (typed, attached) = text.split_once(ATTACHED_START).unwrap_or((text, ""));
    Prompt {
        typed,
        attached: attached.strip_suffix(ATTACHED_END).unwrap_or(attached),
        // Read from the disk too, so that a message can name the file and its line.
        mentions: content::mentions(typed).collect(),
        skills: skills::invoked(typed, '/'),
    }
}

fn call(payload: Json<'_>) -> ToolCall<'_> {
    let (name, input) = (payload.get("tool_name").str(), payload.get("tool_input"));
    let path = input.get("file_path").str();
    let action = match name {
        "read_file" => Action::Read { path },
        "write_file" => Action::Write {
            path,
            text: input.get("content").str(),
        },
        "replace" => Action::edit(
            path,
            input.get("old_string").str(),
            input.get("new_string").str(),
        ),
        "activate_skill" => Action::Skill {
            name: input.get("name").str(),
        },
        "read_many_files" | "grep_search" | "glob" | "list_directory" => Action::Search,
        "run_shell_command" if cfg!(windows) => Action::PowerShell {
            command: input.get("command").str(),
        },
        "run_shell_command" => Action::Shell {
            command: input.get("command").str(),
        },
        "web_fetch" => fetch(input),
        "google_web_search" => Action::WebSearch,
        "invoke_agent" => Action::Subagent { id: None },
        _ if name.starts_with("mcp_") || name.contains("_mcp_resource") => Action::Mcp {
            tool: payload
                .get("mcp_context")
                .get("tool_name")
                .as_str()
                .unwrap_or(name),
        },
        _ => Action::Other,
    };
    ToolCall {
        id: None,
        name,
        server: payload.get("mcp_context").get("server_name").as_str(),
        action,
        input,
    }
}

/// The tool takes a sentence with any number of URLs in it.
fn fetch(input: Json<'_>) -> Action<'_> {
    let words = ["url", "prompt"]
        .into_iter()
        .flat_map(|key| input.get(key).str().split_whitespace());
    Action::fetch(words.filter(|word| word.contains("://")))
}

fn output<'a>(call: &ToolCall<'a>, response: Json<'a>) -> Output<'a> {
    let (error, result) = (response.get("error"), response.get("llmContent"));
    if error.exists() {
        return Output {
            failed: true,
            ..content::output(error.get("message"))
        };
    }
    let Some(text) = result.as_str() else {
        return if result.exists() {
            parts(result)
        } else {
            required(response)
        };
    };
    let (text, skipped_lines) = match call.action {
        Action::Read { .. } => {
            file_part(text, response.get("returnDisplay").str()).unwrap_or((text, 0))
        }
        // The client leaves these unwrapped, so a wrapper here is the content's own.
        Action::Search => (text, 0),
        Action::Write { .. } | Action::Edit { .. } => {
            let text = not_echoed(text, call.input).into();
            return Output {
                text,
                ..Output::default()
            };
        }
        Action::Shell { .. } => (shell_output(unwrapped(text)), 0),
        Action::WebSearch => (
            search_results(text, call.input.get("query").str()).unwrap_or(text),
            0,
        ),
        _ if call.name == "ask_user" || call.name == "write_todos" => ("", 0),
        _ => (unwrapped(text), 0),
    };
    Output {
        text: text.into(),
        skipped_lines,
        ..Output::default()
    }
}

/// What a change's result adds to the agent's own text: the lines around it, and instruction files.
fn not_echoed(result: &str, input: Json<'_>) -> String {
    let (result, instructions) = result.split_once(CONTEXT_START).unwrap_or((result, ""));
    let snippet = result.split_once(SNIPPET_START).unwrap_or_default().1;
    let own = input
        .get("new_string")
        .as_str()
        .unwrap_or(input.get("content").str());
    let own_lines: HashSet<_> = own.lines().map(str::trim).collect();
    // It may stand inside a line. A single word could be cut out of the wrong place.
    let snippet = snippet.replacen(own, "", usize::from(own.trim().contains(' ')));
    let lines = snippet
        .lines()
        .filter(|line| !own_lines.contains(line.trim()));
    lines
        .flat_map(|line| [line, "\n"])
        .chain([instructions])
        .collect()
}

fn parts(result: Json<'_>) -> Output<'_> {
    let mut content = Content::default();
    for part in result.items().chain((!result.is_array()).then_some(result)) {
        match part.get("text").as_str() {
            Some(text) => content.add_text(unwrapped(text)),
            None => content.add(part),
        }
    }
    let texts = result.items().filter_map(|part| part.get("text").as_str());
    Output {
        blocks: texts.map(|text| Block::Text(unwrapped(text))).collect(),
        ..content.finish()
    }
}

/// Takes off the client's own `<untrusted_context>` tags, once.
fn unwrapped(text: &str) -> &str {
    let inside = || {
        let (attribute, rest) = text.strip_prefix("<untrusted_context")?.split_once(">\n")?;
        let source = attribute
            .strip_prefix(" source=\"")
            .and_then(|source| source.strip_suffix('"'));
        let is_word = |word: &str| {
            word.len() < 40
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        (attribute.is_empty() || source.is_some_and(is_word)).then_some(())?;
        rest.strip_suffix("\n</untrusted_context>")
    };
    inside().unwrap_or(text)
}

/// The process id differs from run to run, and would keep an allowed finding from being known again.
fn shell_output(text: &str) -> &str {
    let text = text.strip_prefix("Output: ").unwrap_or(text);
    match text.rsplit_once("\nProcess Group PGID: ") {
        Some((output, id)) if id.parse::<u32>().is_ok() => output,
        _ => text,
    }
}

fn search_results<'a>(text: &'a str, query: &str) -> Option<&'a str> {
    let rest = text
        .strip_prefix("Web search results for \"")?
        .strip_prefix(query)?;
    Some(unwrapped(rest.strip_prefix("\":")?.trim_start()))
}

/// The lines of a partial read, and how many come before them. A file cannot forge `display`.
fn file_part<'a>(text: &'a str, display: &str) -> Option<(&'a str, usize)> {
    let (first, _) = display.strip_prefix("Read lines ")?.split_once('-')?;
    Some((
        text.split_once(PART_START)?.1,
        first.parse::<usize>().ok()?.saturating_sub(1),
    ))
}
