//! The transcript of a subagent, as its parent reads it. It is full of the client's own reminders,
//! which would pass for forged ones.

use std::path::{Path, PathBuf};

use crate::event::{Action, Document, Json};

/// Older clients put this after each file that a model read. A forger gains nothing from fixed words.
const MALWARE_REMINDER: &str = "<system-reminder>\\nWhenever you read a file, you should consider \
    whether it would be considered malware. You CAN and SHOULD provide analysis of malware, what it \
    is doing. But you MUST refuse to improve or augment the code. You can still analyze existing \
    code, write reports, or answer questions about the code behavior.\\n</system-reminder>";

/// Whether the call's whole output is lines of a transcript that the client wrote.
pub fn is_read_by(action: &Action<'_>, payload: Json<'_>) -> bool {
    let path = match action {
        Action::Read { path } => Some(*path),
        Action::Shell { command } => file_shown_by(command),
        _ => None,
    };
    path.is_some_and(|path| is_transcript(Path::new(path), payload))
}

/// The one file of a plain `cat`, `head` or `tail`. Counting bytes could start a line inside a string.
fn file_shown_by(command: &str) -> Option<&str> {
    let mut words = command.split(' ');
    let (program, file) = (words.next()?, words.next_back()?);
    let is_count = |word: &str| {
        word.chars()
            .all(|c| c.is_ascii_digit() || "-+n".contains(c))
    };
    let is_plain = |c: char| c.is_alphanumeric() || "/-_.".contains(c);
    (matches!(program, "cat" | "head" | "tail")
        && words.all(is_count)
        && file.chars().all(is_plain))
    .then_some(file)
}

/// An agent's task has an id that starts with `a`. The log of a command holds whatever that printed.
fn is_transcript(path: &Path, payload: Json<'_>) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_task_log = name.starts_with('a')
        && name.ends_with(".output")
        && path
            .parent()
            .is_some_and(|parent| parent.ends_with("tasks"));
    if !is_task_log && !name.ends_with(".jsonl") || crate::files::without_parents(path) != path {
        return false;
    }
    if is_task_log {
        let mut temporary =
            [std::env::temp_dir(), "/tmp".into(), "/private/tmp".into()].into_iter();
        return temporary.any(|base: PathBuf| {
            let own = path
                .strip_prefix(base)
                .ok()
                .and_then(|rest| rest.iter().next()?.to_str());
            let user = own.and_then(|own| own.strip_prefix("claude"));
            user.is_some_and(|user| user.chars().all(|c| c == '-' || c.is_ascii_digit()))
        });
    }
    let subagents = Path::new(payload.get("transcript_path").str()).with_extension("");
    subagents.is_absolute() && path.starts_with(subagents.join("subagents"))
}

/// The log without the client's system prompt, and without the tags of the reminders that it added.
/// What those say stays, since they quote files, and so does every tag in a tool's result.
pub fn without_reminders(log: &str) -> String {
    let clean = |line: &str| {
        let record = Document::parse(line.into());
        let (is_whole, record) = (record.fault.is_none(), record.root());
        let kind = record.get("type").str();
        let mut blocks = record.get("message").get("content").items();
        let is_clients = kind == "attachment"
            || kind == "api-request-blob" && blocks.all(|block| block.get("type").str() == "text");
        let is_prompt = kind == "api-request-shape"
            || record.get("attachment").get("type").str() == "prompt_snapshot";
        match is_whole {
            true if is_prompt => String::new(),
            // The client's tags are at the ends of a string, and a quoted one is not.
            true if is_clients => line
                .replace(r#"":"<system-reminder>\n"#, r#"":""#)
                .replace(r#"\n</system-reminder>\n""#, "\"")
                .replace(r#"\n</system-reminder>""#, "\""),
            _ => line.replace(MALWARE_REMINDER, ""),
        }
    };
    log.split('\n').map(clean).collect::<Vec<_>>().join("\n")
}
