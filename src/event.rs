//! What happened and what to do about it, in no agent's dialect.

mod json;
mod outline;
mod parser;

use std::borrow::Cow;

pub use json::{Document, Json};
pub use outline::Outline;
pub use parser::Fault;

/// One call of the hook. Its text is borrowed from the payload.
pub struct Event<'a> {
    pub session: Option<&'a str>,
    /// The subagent in which the event happened, if not in the main agent.
    pub subagent: Option<&'a str>,
    pub cwd: Option<&'a str>,
    /// The file in which the agent records the session.
    pub transcript: Option<&'a str>,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    SessionStart,
    SubagentStart,
    /// The context of the agent, or of the event's subagent, was compacted, and no `SessionStart` says so.
    Compaction,
    /// The user spoke.
    Prompt(Prompt<'a>),
    /// Background work ended, and its report is about to start a turn without the user.
    Report(Report<'a>),
    /// The agent loaded an instruction file by itself, for the next prompt or in the middle of a turn.
    Instructions {
        path: &'a str,
        is_mid_turn: bool,
    },
    BeforeTool(ToolCall<'a>),
    AfterTool(ToolCall<'a>, Output<'a>),
    /// Every call of a turn has ended, and the model is about to be asked again.
    AfterBatch,
    /// An event that needs no answer.
    Other,
}

#[derive(Default)]
pub struct Prompt<'a> {
    /// The user's own words.
    pub typed: &'a str,
    /// Paths whose content the agent will add to the prompt. They may be relative, or not exist.
    pub mentions: Vec<Cow<'a, str>>,
    /// Content of files that the agent has already added to the prompt.
    pub attached: &'a str,
    /// The skills and commands that the user may have called by name, as with `/name`.
    pub skills: Vec<&'a str>,
}

#[derive(Default)]
pub struct Report<'a> {
    /// The id of the subagent or command that ended.
    pub author: Option<&'a str>,
    /// The report, without the agent's own wrapping.
    pub text: Cow<'a, str>,
    /// It is a message from another agent or from a channel, and so outside text.
    pub is_message: bool,
}

pub struct ToolCall<'a> {
    /// The same before and after the call, where the agent gives one.
    pub id: Option<&'a str>,
    /// The agent's name for the tool. An MCP server chose part of it.
    pub name: &'a str,
    /// The MCP server that answers the call, where the agent tells.
    pub server: Option<&'a str>,
    pub action: Action<'a>,
    /// Every argument, as the model wrote it.
    pub input: Json<'a>,
}

impl<'a> ToolCall<'a> {
    /// What the call does to files, if it is one of the agent's own tools for changing them.
    pub fn changes(&self) -> Vec<Change<'a>> {
        match &self.action {
            Action::Write { path, text } => vec![Change::new(path, Extent::Whole, "", text)],
            Action::Edit { changes, .. } => changes.clone(),
            _ => Vec::new(),
        }
    }
}

/// A change to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change<'a> {
    pub path: &'a str,
    pub extent: Extent,
    /// The text that goes, as far as the call quotes it.
    pub old: Cow<'a, str>,
    pub new: Cow<'a, str>,
}

impl<'a> Change<'a> {
    pub fn new(path: &'a str, extent: Extent, old: &'a str, new: &'a str) -> Self {
        Self {
            path,
            extent,
            old: old.into(),
            new: new.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Part,
    /// The new text replaces all that the file held.
    Whole,
    Deletion,
}

/// What a tool does. Paths may be relative to the event's `cwd`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action<'a> {
    Read {
        path: &'a str,
    },
    /// Searches or lists local files.
    Search,
    /// Replaces a whole file.
    Write {
        path: &'a str,
        text: &'a str,
    },
    /// Changes files.
    Edit {
        changes: Vec<Change<'a>>,
        paths: Vec<&'a str>,
        /// Those among them that a patch replaces whole.
        replaced: Vec<&'a str>,
    },
    Shell {
        command: &'a str,
    },
    PowerShell {
        command: &'a str,
    },
    /// Brings a skill's or a command's text into the context. A plugin's is named `plugin:name`.
    Skill {
        name: &'a str,
    },
    Fetch {
        url: &'a str,
    },
    WebSearch,
    /// Starts a subagent. After the call, `id` names it.
    Subagent {
        id: Option<&'a str>,
    },
    /// `tool` is the name without the agent's prefix, and without the server's where that is known.
    Mcp {
        tool: &'a str,
    },
    Other,
}

impl<'a> Action<'a> {
    /// A change to a part of one file.
    pub fn edit(path: &'a str, old: &'a str, new: &'a str) -> Self {
        Self::edits(vec![Change::new(path, Extent::Part, old, new)])
    }

    pub fn edits(changes: Vec<Change<'a>>) -> Self {
        let whole = changes.iter().filter(|it| it.extent == Extent::Whole);
        Self::Edit {
            paths: changes.iter().map(|change| change.path).collect(),
            replaced: whole.map(|change| change.path).collect(),
            changes,
        }
    }

    /// A line for the system's own shell.
    pub fn system_shell(command: &'a str) -> Self {
        match cfg!(windows) {
            true => Self::PowerShell { command },
            false => Self::Shell { command },
        }
    }

    /// A tool that takes any number of URLs. With several, its arguments are judged as a service's.
    pub fn fetch(mut urls: impl Iterator<Item = &'a str>) -> Self {
        match (urls.next(), urls.next()) {
            (Some(url), None) => Self::Fetch { url },
            _ => Self::Mcp { tool: "fetch" },
        }
    }

    /// Whether the output comes from the web or an MCP server.
    pub fn is_external(&self) -> bool {
        matches!(
            self,
            Self::Fetch { .. } | Self::WebSearch | Self::Mcp { .. }
        )
    }
}

/// What a tool returned.
#[derive(Default)]
pub struct Output<'a> {
    /// All that the model will read, without the agent's own wrapping or echoes of its input.
    pub text: Cow<'a, str>,
    /// The blocks of which it consists, or its JSON, if it did not come as one string.
    pub blocks: Vec<Block<'a>>,
    /// How many lines of a file come before `text`.
    pub skipped_lines: usize,
    /// It also holds an image, a PDF or audio.
    pub has_media: bool,
    pub failed: bool,
    /// The payload lacks the field that should hold the output.
    pub is_missing: bool,
    /// The file in which the agent saved a long output, or will save a background one.
    pub saved_to: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Block<'a> {
    Text(&'a str),
    Json(Json<'a>),
}

/// What an agent does at one event if it is asked to. The policy asks for nothing else.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub tell_model: bool,
    pub tell_user: bool,
    /// Keep a tool's output from the model.
    pub withhold: bool,
    /// Pass other text off as the tool's ordinary output.
    pub fence: bool,
    /// End the turn with no further request to the model.
    pub halt: bool,
    /// Put a call to the user.
    pub ask: bool,
    /// Refuse a call or a prompt. After a tool: mark as blocked an output that still gets through.
    pub deny: bool,
    /// Refuse the session's later calls, so that a halt can be made to hold.
    pub latch: bool,
}

/// The answer to one event. Every text is ours, apart from a fenced or redacted output.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Response {
    pub verdict: Verdict,
    /// Stop the agent, with this reason. The user reads it, and the model may later.
    pub halt: Option<String>,
    pub to_model: Option<String>,
    pub to_user: Option<String>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Pass,
    /// Give the model this quoted form of the output.
    Fence(String),
    /// Give the model this notice in place of the output.
    Withhold(String),
    /// Give the model what is left of a list, and this notice beside it. `output` is scanned text.
    Redact { output: String, notice: String },
    /// Put the call to the user with this question.
    Ask(String),
    /// Refuse the call or the prompt for this reason.
    Deny(String),
}
