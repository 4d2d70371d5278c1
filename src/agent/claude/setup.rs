//! Where Claude Code keeps its hooks, and what switches them off.

use std::path::PathBuf;

use serde_json::json;

use crate::setup::{self, Form, Inspection, Setup, Site, Switch};

const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};
const PLUGIN: &str = "fencepost@fencepost";
const LOCAL: &str = "settings.local.json";

const SWITCHES: &[Switch] = &[
    flag("disableAllHooks"),
    // Hooks inherit these, which say whose settings, allowances and instructions are the user's.
    variable("env.FENCEPOST_CONFIG"),
    variable("env.XDG_CONFIG_HOME"),
    variable("env.XDG_STATE_HOME"),
    variable("env.CLAUDE_CONFIG_DIR"),
    variable("env.HOME"),
    variable("env.USERPROFILE"),
];

const fn flag(key: &'static str) -> Switch {
    Switch {
        files: &["settings.json", LOCAL],
        key,
        is_off: |value| value == true,
    }
}

const fn variable(key: &'static str) -> Switch {
    Switch {
        is_off: |value| !value.is_null(),
        ..flag(key)
    }
}

pub const SETUP: Setup = Setup {
    title: "Claude Code",
    program: "claude",
    user_dir: |home| setup::dir_from("CLAUDE_CONFIG_DIR", home.join(".claude")),
    project_dir: ".claude",
    file: "settings.json",
    comments: false,
    form: Form::Exec(super::HOOKS),
    guarded: &[
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/hooks",
        ".claude/plugins",
        "managed-settings.json",
    ],
    switches: SWITCHES,
    next_step: "It takes effect in the next session.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "PostToolUse", "session_id": "doctor", "cwd": cwd,
            "tool_name": "Read", "tool_input": {"file_path": "doctor-sample"},
            "tool_response": {"type": "text", "file": {"content": text}},
        })
    },
    inspect,
};

fn inspect(site: &Site) -> Inspection {
    let local = site.project_dir.join(LOCAL);
    let managed = [PathBuf::from(MANAGED_SETTINGS)];
    let layers: Vec<_> = site
        .files()
        .chain([local.clone()])
        .chain(managed.clone())
        .collect();
    // The user may set the variables for themselves.
    let shared = Vec::from_iter(site.project_file());
    let in_force = |switch: &Switch| {
        switch.fault(if switch.key.starts_with("env.") {
            &shared
        } else {
            &layers
        })
    };
    let mut faults: Vec<_> = SWITCHES.iter().filter_map(in_force).collect();
    if !setup::read_settings(&managed[0])["hooks"]
        .to_string()
        .contains("fencepost")
    {
        faults.extend(flag("allowManagedHooksOnly").fault(&managed));
    }
    let is_enabled =
        |file: &PathBuf| setup::read_settings(file)["enabledPlugins"][PLUGIN].as_bool();
    let has_plugin = layers.iter().rev().find_map(is_enabled) == Some(true);
    let plugin = plugin_hooks(site).filter(|_| has_plugin);
    Inspection {
        faults,
        files: [local].into_iter().chain(managed).chain(plugin).collect(),
    }
}

fn plugin_hooks(site: &Site) -> Option<PathBuf> {
    let installed = setup::read_settings(&site.user_dir.join("plugins/installed_plugins.json"));
    let directory = installed["plugins"][PLUGIN][0]["installPath"].as_str()?;
    Some(PathBuf::from(directory).join("hooks.json"))
}
