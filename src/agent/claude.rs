//! Claude Code.

mod prompt;
mod replace;
mod task_log;
mod tools;
pub mod version;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::instructions::Setting;
use super::settings::{self, Setup};
use super::skills::Skills;
use super::{
    Agent, Instructions, Mark, Places, decision, event_name, required, with_halt, with_messages,
};

use crate::event::{Abilities, Document, Event, Json, Kind, Output, Response, Verdict};
use crate::files;

pub struct Claude;

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&settings::CLAUDE)
    }

    fn mark(&self, payload: Json<'_>) -> Mark {
        let transcript = Path::new(payload.get("transcript_path").str());
        let is_likely = payload.get("prompt_id").exists()
            || transcript
                .ancestors()
                .nth(2)
                .is_some_and(|above| above.ends_with("projects"))
            || payload.get("tool_response").is_object()
                && payload
                    .get("tool_name")
                    .str()
                    .starts_with(char::is_uppercase);
        Mark::of(false, is_likely)
    }

    fn parse<'a>(&self, payload: Json<'a>) -> Event<'a> {
        let kind = match event_name(payload, "PostToolUse") {
            "SessionStart" => Kind::SessionStart,
            "SubagentStart" => Kind::SubagentStart,
            "UserPromptSubmit" => prompt::parse(payload),
            "InstructionsLoaded" => Kind::Instructions {
                path: payload.get("file_path").str(),
                is_mid_turn: matches!(
                    payload.get("load_reason").str(),
                    "nested_traversal" | "path_glob_match"
                ),
            },
            "PreToolUse" => {
                prompt::note_timer(payload);
                Kind::BeforeTool(tools::call(payload))
            }
            "PostToolUse" => {
                let call = tools::call(payload);
                let mut output = tools::output(call.name, payload.get("tool_response"));
                if task_log::is_read_by(&call.action, payload) {
                    output.text = task_log::without_reminders(&output.text).into();
                }
                Kind::AfterTool(call, output)
            }
            "PostToolUseFailure" => {
                let call = tools::call(payload);
                let is_own = tools::only_echoes(call.name)
                    || tools::refuses_size(call.name, payload.get("error").str());
                let mut error = match is_own {
                    true => Output::default(),
                    false => required(payload.get("error")),
                };
                error.failed = true;
                Kind::AfterTool(call, error)
            }
            "PostToolBatch" => Kind::AfterBatch,
            _ => Kind::Other,
        };
        Event {
            session: payload.get("session_id").as_str(),
            subagent: payload.get("agent_id").as_str(),
            cwd: payload.get("cwd").as_str(),
            transcript: payload.get("transcript_path").as_str(),
            kind,
        }
    }

    fn abilities(&self, payload: Json<'_>, event: &Event<'_>) -> Abilities {
        let tell = Abilities {
            tell_model: true,
            // A background subagent's messages never reach the screen.
            tell_user: event.subagent.is_none(),
            latch: true,
            ..Abilities::default()
        };
        match &event.kind {
            // A headless client shows no message from these, so the first prompt carries it.
            Kind::SessionStart | Kind::SubagentStart => Abilities {
                tell_user: false,
                ..tell
            },
            Kind::Prompt(_) | Kind::Report(_) => Abilities { deny: true, ..tell },
            Kind::BeforeTool(_) => Abilities {
                halt: true,
                ask: true,
                deny: true,
                ..tell
            },
            Kind::AfterTool(_, output) if output.failed => Abilities { deny: true, ..tell },
            Kind::AfterTool(..)
                if !replace::knows_shape(payload) || version::caller_ignores_replacements() =>
            {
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
            Kind::Instructions { .. } | Kind::Compaction | Kind::Other => Abilities {
                latch: true,
                ..Abilities::default()
            },
        }
    }

    fn render(&self, payload: Json<'_>, event: &Event<'_>, response: &Response) -> String {
        let mut reply = match &response.verdict {
            // A reason reaches the model as the system's word, so it must not hold the output.
            Verdict::Redact { notice, .. } => json!({"decision": "block", "reason": notice}),
            verdict => decision(verdict, &event.kind),
        };
        let replacement = match &response.verdict {
            Verdict::Fence(text) => Some(replace::fenced(payload, text)),
            Verdict::Withhold(text) | Verdict::Redact { output: text, .. } => {
                Some(replace::replaced(payload, text))
            }
            _ => None,
        };
        if let Some(output) = replacement {
            reply["hookSpecificOutput"]["updatedToolOutput"] = output;
        }
        with_messages(
            with_halt(reply, response),
            event_name(payload, "PostToolUse"),
            response,
        )
    }

    fn plugin(&self) -> Option<OsString> {
        std::env::var_os("CLAUDE_PLUGIN_ROOT")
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
                ".claude/workflows/*",
            ],
            directories: &[
                ".claude/rules",
                ".claude/commands",
                ".claude/agents",
                ".claude/output-styles",
                ".claude/agent-memory",
                ".claude/agent-memory-local",
            ],
            named_by: &[],
            users_own: Some(".claude"),
            // Saved tool output, copies of a project's files, other people's plugins, and agents' notes.
            foreign: &["projects", "file-history", "plugins", "agent-memory"],
            memory: Some(memory),
            commits: 5,
            skills: Skills {
                shared: &[".claude/skills", ".claude/commands"],
                users: &["skills", "commands"],
                plugins: installed_plugins,
            },
        }
    }
}

fn installed_plugins(user_dir: &Path) -> Vec<(String, PathBuf)> {
    let list = user_dir.join("plugins/installed_plugins.json");
    let list = Document::parse(files::read(&list, files::MAX_INPUT_BYTES).unwrap_or_default());
    let mut plugins = Vec::new();
    for (id, installations) in list.root().get("plugins").entries() {
        let name = id.split('@').next().unwrap_or(id);
        installations.for_each_leaf(&mut |key, path| {
            if key == "installPath" {
                plugins.push((name.to_owned(), path.into()));
            }
        });
    }
    plugins
}

/// A project's notes lie beside its transcripts, under its path with a hyphen for each odd character.
fn memory(places: &Places<'_>) -> Vec<PathBuf> {
    const MOVED: [Setting; 2] = [
        Setting {
            file: ".claude/settings.json",
            key: &["autoMemoryDirectory"],
        },
        Setting {
            file: ".claude/settings.local.json",
            key: &["autoMemoryDirectory"],
        },
    ];
    let of_projects = places.projects.iter().map(|project| {
        let name = project
            .to_string_lossy()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        places.user_dir.join("projects").join(name).join("memory")
    });
    let moved = MOVED
        .iter()
        .flat_map(|it| it.values(places.user_dir, places.projects));
    of_projects
        .chain(places.transcript.map(|file| file.with_file_name("memory")))
        .chain([places.user_dir.join("agent-memory")])
        .chain(moved.map(PathBuf::from))
        .collect()
}
