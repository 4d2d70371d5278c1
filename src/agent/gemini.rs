//! Gemini CLI.

mod compaction;
mod tools;

use std::env;
use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};

use super::content;
use super::instructions::Setting;
use super::settings::{self, Setup};
use super::skills::{self, Skills};
use super::{Agent, Instructions, Mark, decision, event_name, with_halt, with_messages};
use crate::event::{Abilities, Event, Json, Kind, Prompt, Response, Verdict};

/// The client's words around the files that a prompt names with `@`.
const ATTACHED_START: &str = "\n--- Content from referenced files ---";
const ATTACHED_END: &str = "\n--- End of content ---";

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
            "BeforeTool" => Kind::BeforeTool(tools::call(payload)),
            "AfterTool" => {
                let call = tools::call(payload);
                let output = tools::output(&call, payload.get("tool_response"));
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
