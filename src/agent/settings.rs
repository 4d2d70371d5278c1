//! Where each agent keeps its hooks, and what switches them off. This is data: `setup` edits and
//! checks the files, and `scan` and self-protection look for them.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub const SETUPS: &[&Setup] = &[
    &CLAUDE, &CODEX, &COPILOT, &CURSOR, &GEMINI, &OPENCODE, &VSCODE,
];

/// How one agent is told to call the hook.
pub struct Setup {
    /// The value of `install --agent`.
    pub name: &'static str,
    /// The value of `hook --agent` in its entries: another's name if it reads that one's file.
    pub flag: &'static str,
    /// The agent's name in a sentence.
    pub title: &'static str,
    /// The agent's own command, by which `install` notices it.
    pub program: &'static str,
    /// The directory of the user's settings, given their home.
    pub user_dir: fn(&Path) -> PathBuf,
    /// The directory of a project's settings, from its root.
    pub project_dir: &'static str,
    /// The file in either directory that holds the hook.
    pub file: &'static str,
    /// Whether the agent still reads that file when it holds comments.
    pub comments: bool,
    pub form: Form,
    /// The events that the hook needs, the start of a session first. None takes a matcher: the latch
    /// must see every call, and a tool that we do not know is scanned too.
    pub events: &'static [&'static str],
    /// Whether its shell line must exit 0, since a missing program could otherwise refuse every call.
    pub must_not_fail: bool,
    /// The start of a JSON reply whose last field is shown to the user, if there is such a field.
    pub message_prefix: Option<&'static str>,
    /// What decides whether the hook runs, and so is not for an agent to change unasked: a file's
    /// name, or `DIRECTORY/NAME`, which counts in `user_dir` too.
    pub guarded: &'static [&'static str],
    /// What a repository can set against the hook.
    pub switches: &'static [Switch],
    /// Environment variables that switch hooks off.
    pub off_variables: &'static [&'static str],
    /// What the user has to do before the hook runs.
    pub next_step: &'static str,
    /// The agent's event after a tool has returned `text`, for `doctor` to send.
    pub sample: fn(text: &str, cwd: &str) -> Value,
}

/// What an entry in the agent's file looks like.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `{"hooks": {EVENT: [{"hooks": [{"type", "command", "args"}]}]}}`: no shell.
    Exec,
    /// The same nesting, with one `command` line for a shell.
    Shell,
    /// `{"version": 1, "hooks": {EVENT: [{"type", "command"}]}}`, for a shell.
    Flat,
    /// A whole file of ours: this source, with the program's path filled in.
    Plugin(&'static str),
}

/// A setting that switches the hook off, or leads it away from the user's own settings.
pub struct Switch {
    /// The directory of its file, from a project's root.
    pub directory: &'static str,
    /// The names that the file can have.
    pub files: &'static [&'static str],
    /// A dotted key. In TOML it has to be a boolean in a table.
    pub key: &'static str,
    pub is_off: fn(&Value) -> bool,
}

/// The directory that an environment variable names, or else `default`.
pub fn dir_from(variable: &str, default: PathBuf) -> PathBuf {
    let named = env::var_os(variable).filter(|value| !value.is_empty());
    named.map_or(default, PathBuf::from)
}

const SYSTEM_MESSAGE: Option<&str> = Some(r#"{"systemMessage": "#);

pub const DISABLE_ALL_HOOKS: Switch = Switch {
    directory: ".claude",
    files: &["settings.json", "settings.local.json"],
    key: "disableAllHooks",
    is_off: |value| value == true,
};

const fn claude_variable(key: &'static str) -> Switch {
    Switch {
        key,
        is_off: |value| !value.is_null(),
        ..DISABLE_ALL_HOOKS
    }
}

pub const CLAUDE: Setup = Setup {
    name: "claude",
    flag: "claude",
    title: "Claude Code",
    program: "claude",
    user_dir: |home| dir_from("CLAUDE_CONFIG_DIR", home.join(".claude")),
    project_dir: ".claude",
    file: "settings.json",
    comments: false,
    form: Form::Exec,
    events: &[
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
        "InstructionsLoaded",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "PostToolBatch",
    ],
    must_not_fail: false,
    message_prefix: SYSTEM_MESSAGE,
    guarded: &[
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/hooks",
        ".claude/plugins",
        "managed-settings.json",
        "managed-settings.d",
    ],
    switches: &[
        DISABLE_ALL_HOOKS,
        // Hooks inherit these, which say whose settings, allowances and instructions are the user's.
        claude_variable("env.FENCEPOST_CONFIG"),
        claude_variable("env.XDG_CONFIG_HOME"),
        claude_variable("env.XDG_STATE_HOME"),
        claude_variable("env.CLAUDE_CONFIG_DIR"),
        claude_variable("env.HOME"),
        claude_variable("env.USERPROFILE"),
    ],
    off_variables: &["CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE"],
    next_step: "It takes effect in the next session.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "PostToolUse", "session_id": "doctor", "cwd": cwd,
            "tool_name": "Read", "tool_input": {"file_path": "doctor-sample"},
            "tool_response": {"type": "text", "file": {"content": text}},
        })
    },
};

const fn codex_feature(key: &'static str) -> Switch {
    Switch {
        directory: ".codex",
        files: &["config.toml"],
        key,
        is_off: |value| value == false,
    }
}

pub const CODEX: Setup = Setup {
    name: "codex",
    flag: "codex",
    title: "Codex",
    program: "codex",
    user_dir: |home| dir_from("CODEX_HOME", home.join(".codex")),
    project_dir: ".codex",
    file: "hooks.json",
    comments: false,
    form: Form::Shell,
    events: &[
        "SessionStart",
        "SubagentStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "SubagentStop",
        "PostCompact",
    ],
    must_not_fail: true,
    message_prefix: SYSTEM_MESSAGE,
    guarded: &[
        ".codex/hooks.json",
        ".codex/config.toml",
        ".codex/hooks",
        ".codex/plugins",
    ],
    // The second is the older name of the first.
    switches: &[
        codex_feature("features.hooks"),
        codex_feature("features.codex_hooks"),
    ],
    off_variables: &[],
    next_step: "Codex skips a hook until you approve it: start Codex and enter /hooks.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "PostToolUse", "session_id": "doctor", "turn_id": "1", "cwd": cwd,
            "tool_name": "Bash", "tool_input": {"command": "cat doctor-sample"}, "tool_response": text,
        })
    },
};

pub const COPILOT: Setup = Setup {
    name: "copilot",
    flag: "copilot",
    title: "Copilot CLI",
    program: "copilot",
    user_dir: |home| dir_from("COPILOT_HOME", home.join(".copilot")),
    project_dir: ".github",
    file: "hooks/fencepost.json",
    comments: false,
    form: Form::Flat,
    events: &[
        "sessionStart",
        "subagentStart",
        "userPromptSubmitted",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "preCompact",
    ],
    must_not_fail: true,
    message_prefix: Some(r#"{"type": "progress", "message": "#),
    guarded: &[
        ".github/hooks",
        ".copilot/hooks",
        ".copilot/config.json",
        ".copilot/settings.json",
        "copilot/settings.json",
        "copilot/settings.local.json",
    ],
    switches: &[Switch {
        directory: ".github/copilot",
        ..DISABLE_ALL_HOOKS
    }],
    off_variables: &[],
    next_step: "It takes effect in the next session.",
    sample: |text, cwd| {
        let result = json!({"textResultForLlm": text});
        json!({"sessionId": "doctor", "cwd": cwd, "toolName": "bash", "toolResult": result})
    },
};

pub const CURSOR: Setup = Setup {
    name: "cursor",
    flag: "cursor",
    title: "Cursor",
    program: "cursor",
    user_dir: |home| home.join(".cursor"),
    project_dir: ".cursor",
    file: "hooks.json",
    comments: true,
    form: Form::Flat,
    events: &[
        "sessionStart",
        "beforeReadFile",
        "postToolUse",
        "preCompact",
    ],
    must_not_fail: false,
    message_prefix: None,
    guarded: &[".cursor/hooks.json", ".cursor/hooks"],
    switches: &[],
    off_variables: &[],
    next_step: "Cursor gets warnings only, also with blocking on.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "postToolUse", "cursor_version": "0", "conversation_id": "doctor",
            "workspace_roots": [cwd], "tool_name": "Shell", "tool_output": text,
        })
    },
};

pub const GEMINI_ENABLED: Switch = Switch {
    directory: ".gemini",
    files: &["settings.json"],
    key: "hooksConfig.enabled",
    is_off: |value| value == false,
};
pub const GEMINI_DISABLED: Switch = Switch {
    key: "hooksConfig.disabled",
    is_off: |names| names.get(0).is_some(),
    ..GEMINI_ENABLED
};

pub const GEMINI: Setup = Setup {
    name: "gemini",
    flag: "gemini",
    title: "Gemini CLI",
    program: "gemini",
    user_dir: |home| dir_from("GEMINI_CLI_HOME", home.to_owned()).join(".gemini"),
    project_dir: ".gemini",
    file: "settings.json",
    comments: true,
    form: Form::Shell,
    events: &[
        "SessionStart",
        "BeforeAgent",
        "BeforeTool",
        "AfterTool",
        "PreCompress",
    ],
    must_not_fail: true,
    message_prefix: SYSTEM_MESSAGE,
    guarded: &[".gemini/settings.json", ".gemini/hooks"],
    switches: &[GEMINI_ENABLED, GEMINI_DISABLED],
    off_variables: &[],
    next_step: "Gemini CLI runs hooks only in folders that you trust.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "AfterTool", "session_id": "doctor", "cwd": cwd,
            "tool_name": "read_file", "tool_input": {"file_path": "doctor-sample"},
            "tool_response": {"llmContent": text},
        })
    },
};

pub const OPENCODE: Setup = Setup {
    name: "opencode",
    flag: "opencode",
    title: "OpenCode",
    program: "opencode",
    user_dir: |home| dir_from("XDG_CONFIG_HOME", home.join(".config")).join("opencode"),
    project_dir: ".opencode",
    file: "plugins/fencepost.js",
    comments: true,
    form: Form::Plugin(include_str!("opencode/plugin.js")),
    events: &[],
    must_not_fail: false,
    message_prefix: None,
    guarded: &[
        ".opencode/plugin",
        ".opencode/plugins",
        "opencode/plugin",
        "opencode/plugins",
        "opencode/config.json",
        "opencode.json",
        "opencode.jsonc",
    ],
    switches: &[],
    off_variables: &["OPENCODE_PURE"],
    next_step: "It takes effect when OpenCode next starts.",
    sample: |text, cwd| {
        let input =
            json!({"tool": "read", "sessionID": "doctor", "args": {"filePath": "doctor-sample"}});
        json!({"directory": cwd, "input": input, "output": {"output": text}})
    },
};

/// VS Code and Copilot CLI run every file in the same two directories, so one file serves both.
pub const VSCODE: Setup = Setup {
    name: "vscode",
    title: "VS Code",
    program: "code",
    guarded: &[],
    switches: &[],
    next_step: "This file guards Copilot CLI too. It has not been tried in VS Code itself.",
    sample: |text, cwd| {
        json!({
            "hookEventName": "PostToolUse", "sessionId": "doctor", "cwd": cwd,
            "tool_name": "run_in_terminal", "tool_response": text,
        })
    },
    ..COPILOT
};
