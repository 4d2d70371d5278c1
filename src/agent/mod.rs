//! One adapter per agent: its JSON in and out, and a description of its settings.
//!
//! Nothing outside this module knows an agent's field or tool names.

mod claude;
mod codex;
pub mod content;
mod copilot;
mod cursor;
mod gemini;
mod generic;
mod instructions;
mod items;
pub mod layout;
mod notes;
mod opencode;
mod patch;
pub mod servers;
pub mod settings;
pub mod skills;
mod vscode;

use std::ffi::OsString;
use std::path::PathBuf;

use serde_json::{Value, json};

pub use claude::version::Version as ClaudeVersion;
pub use content::mentions;
pub use instructions::{Instructions, Places, Setting, parse_settings};
pub use items::Items;
pub use settings::{SETUPS, Setup};

use crate::event::{Abilities, Action, Event, Json, Kind, Output, Response, Verdict};

/// Every agent. Of two whose marks on a payload are equally strong, the first counts.
pub const AGENTS: &[&dyn Agent] = &[
    DEFAULT,
    &cursor::Cursor,
    &opencode::OpenCode,
    &gemini::Gemini,
    &vscode::VsCode,
    &copilot::Copilot,
    &codex::Codex,
    &generic::Generic,
];

/// Other agents copy Claude Code's payload, so it is the one that needs no mark of its own.
pub const DEFAULT: &dyn Agent = &claude::Claude;

/// How surely a payload comes from one agent.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    None,
    /// It has a field that another agent could add with its next update.
    Likely,
    Certain,
}

impl Mark {
    fn of(is_certain: bool, is_likely: bool) -> Self {
        match (is_certain, is_likely) {
            (true, _) => Self::Certain,
            (_, true) => Self::Likely,
            _ => Self::None,
        }
    }
}

pub trait Agent: Sync {
    /// The value of `--agent`.
    fn name(&self) -> &'static str;

    fn setup(&self) -> Option<&'static Setup>;

    fn mark(&self, payload: Json<'_>) -> Mark;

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

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}

/// Some agents run hooks that were installed for another, so a certain mark outranks `--agent`.
/// A likely one only chooses among the agents that share the flag, or when there is none.
pub fn caller(payload: Json<'_>, flag: Option<&'static dyn Agent>) -> &'static dyn Agent {
    if let Some(own) = flag.filter(|agent| agent.setup().is_none()) {
        return own;
    }
    let marked = |mark| {
        AGENTS
            .iter()
            .copied()
            .filter(move |agent| agent.mark(payload) == mark)
    };
    let fits = |agent: &&dyn Agent| {
        flag.is_none_or(|flag| agent.setup().is_some_and(|setup| setup.flag == flag.name()))
    };
    let found = marked(Mark::Certain)
        .next()
        .or_else(|| marked(Mark::Likely).find(fits));
    found.or(flag).unwrap_or(DEFAULT)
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

/// The server of an MCP tool. The agents' own tools for resources take it as an argument.
fn mcp_server<'a>(name: &'a str, action: &Action<'_>, input: Json<'a>) -> Option<&'a str> {
    match mcp_name(name) {
        Some((server, _)) => server,
        None => input
            .get("server")
            .as_str()
            .filter(|_| matches!(action, Action::Mcp { .. })),
    }
}

/// A field that an agent spells in two ways.
fn either<'a>(object: Json<'a>, camel: &str, snake: &str) -> Json<'a> {
    Some(object.get(camel))
        .filter(|value| value.exists())
        .unwrap_or(object.get(snake))
}

/// A question or a refusal in Claude Code's form, which other agents share.
fn decision(verdict: &Verdict, kind: &Kind<'_>) -> Value {
    let permission = |decision, reason| json!({"hookSpecificOutput": {"permissionDecision": decision, "permissionDecisionReason": reason}});
    match (verdict, kind) {
        (Verdict::Pass | Verdict::Fence(_), _) => Value::Null,
        (Verdict::Ask(reason), _) => permission("ask", reason),
        (Verdict::Deny(reason), Kind::BeforeTool(_)) => permission("deny", reason),
        (Verdict::Deny(reason) | Verdict::Withhold(reason), _) => {
            json!({"decision": "block", "reason": reason})
        }
        // For an agent that puts the reason in place of the output.
        (Verdict::Redact { output, notice }, _) => {
            json!({"decision": "block", "reason": format!("{notice}\n\n{output}")})
        }
    }
}

fn with_halt(mut reply: Value, response: &Response) -> Value {
    if let Some(reason) = &response.halt {
        reply["continue"] = json!(false);
        reply["stopReason"] = json!(reason);
    }
    reply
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
    use crate::event::{Document, Outline};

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
