//! One adapter per agent: its JSON in and out, and its settings file.
//!
//! Nothing outside this module knows an agent's field or tool names.

mod claude;
mod codex;
pub mod content;
mod copilot;
mod cursor;
mod gemini;
pub mod layout;
mod opencode;
mod patch;
pub mod skills;

use std::ffi::OsString;
use std::path::PathBuf;

use serde_json::{Value, json};

pub use content::mentions;

use crate::event::{Abilities, Event, Json, Output, Response};
use crate::setup::Setup;

/// Every agent, in the order in which they are asked whether a payload is theirs.
pub const AGENTS: &[&dyn Agent] = &[
    &cursor::Cursor,
    &opencode::OpenCode,
    &gemini::Gemini,
    &copilot::Copilot,
    &codex::Codex,
    DEFAULT,
];

/// Other agents copy Claude Code's payload, so it is the one that bears no mark of its own.
pub const DEFAULT: &dyn Agent = &claude::Claude;

pub trait Agent: Sync {
    /// The value of `--agent`.
    fn name(&self) -> &'static str;

    fn setup(&self) -> &'static Setup;

    /// Whether the payload bears this agent's mark.
    fn recognises(&self, payload: Json<'_>) -> bool;

    /// The payload may be empty or cut short. Without an event name it is a tool's result.
    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a>;

    fn abilities(&self, payload: Json<'_>, event: &Event<'_>) -> Abilities;

    /// What to print, for a response that asks only for declared abilities. It is also called for
    /// the empty response, which most agents want answered with `""`.
    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String;

    /// The project's root, if the agent names one apart from the event's `cwd`.
    fn project_dir(&self, _payload: Json<'_>) -> Option<PathBuf> {
        None
    }

    /// The plugin whose entry started this process, if one did.
    fn plugin(&self) -> Option<OsString> {
        None
    }

    fn instructions(&self) -> Instructions {
        Instructions::default()
    }
}

/// What an agent loads by itself, from the working directory and those above it.
#[derive(Clone, Copy, Default)]
pub struct Instructions {
    /// Files, which may import others with `@path`. One directory in a path may be `*`.
    pub files: &'static [&'static str],
    /// Directories whose Markdown files count, at any depth.
    pub directories: &'static [&'static str],
    /// The directory under the home that holds the user's own instructions.
    pub users_own: Option<&'static str>,
    /// The directories under that one which hold what others wrote.
    pub foreign: &'static [&'static str],
    pub skills: skills::Skills,
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}

/// Some agents run hooks that were installed for another, so the payload outranks `--agent`.
pub fn caller(payload: Json<'_>, flag: Option<&'static dyn Agent>) -> &'static dyn Agent {
    let marked = AGENTS
        .iter()
        .copied()
        .find(|agent| agent.recognises(payload));
    marked.or(flag).unwrap_or(DEFAULT)
}

/// The reply when no adapter could give one. Most agents show this field to the user.
pub fn last_resort(cause: &str) -> String {
    let message = format!("fencepost: this event was not scanned, because {cause}.");
    json!({"systemMessage": message}).to_string()
}

/// The output in a field that the payload has to have.
fn required(field: Json<'_>) -> Output<'_> {
    Output {
        is_missing: field.is_missing(),
        ..content::output(field)
    }
}

/// The server and the tool in a name of the form `mcp__server__tool`.
fn mcp_name(name: &str) -> Option<(Option<&str>, &str)> {
    let rest = name.strip_prefix("mcp__")?;
    Some(match rest.split_once("__") {
        Some((server, tool)) => (Some(server), tool),
        None => (None, rest),
    })
}

/// A payload with no event name is a tool's result.
fn event_name<'a>(payload: Json<'a>, after_tool: &'a str) -> &'a str {
    match payload.get("hook_event_name").str() {
        "" => after_tool,
        name => name,
    }
}

/// Completes a reply, which may be `Null`, with the messages. Several agents share these fields.
fn with_messages(mut reply: Value, event: &str, response: &Response) -> String {
    if let Some(message) = &response.to_model {
        reply["hookSpecificOutput"]["additionalContext"] = json!(message);
    }
    if let Some(specific) = reply.get_mut("hookSpecificOutput") {
        specific["hookEventName"] = json!(event);
    }
    if let Some(message) = &response.to_user {
        reply["systemMessage"] = json!(message);
    }
    printed(&reply)
}

/// A reply as text, in which `Null` is silence.
fn printed(reply: &Value) -> String {
    match reply.is_null() {
        true => String::new(),
        false => reply.to_string(),
    }
}

/// Parses any bytes as each agent's payload, and renders every answer.
#[cfg(fuzzing)]
pub fn fuzz_payload(bytes: &[u8]) {
    use crate::event::{Document, Outline, Verdict};

    let mut outline = Outline::default();
    bytes.chunks(7).for_each(|piece| outline.add(piece));
    Document::parse(outline.finish());
    let document = Document::parse(bytes.to_vec());
    let payload = document.root();
    if let Ok(Value::String(text)) = serde_json::from_slice(bytes) {
        assert_eq!(payload.as_str(), Some(text.as_str()));
    }
    payload.for_each_leaf(&mut |key, leaf| {
        assert!(str::from_utf8(key.as_bytes()).is_ok() && str::from_utf8(leaf.as_bytes()).is_ok());
    });
    for agent in AGENTS.iter().copied().chain([caller(payload, None)]) {
        let event = agent.parse(payload);
        agent.abilities(payload, &event);
        for verdict in [
            Verdict::Fence,
            Verdict::Withhold,
            Verdict::Ask,
            Verdict::Deny,
        ] {
            let response = Response {
                verdict: verdict("text".into()),
                ..Response::default()
            };
            agent.render(payload, &event, &response);
        }
    }
}
