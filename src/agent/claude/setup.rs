//! Where Claude Code keeps its hooks, and what switches them off.

use std::path::PathBuf;

use serde_json::json;

use crate::setup::{self, Form, Inspection, Setup, Site};

const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};
const PLUGIN: &str = "fencepost@fencepost";

pub const SETUP: Setup = Setup {
    title: "Claude Code",
    program: "claude",
    user_dir: |home| setup::dir_from("CLAUDE_CONFIG_DIR", home.join(".claude")),
    project_dir: ".claude",
    file: "settings.json",
    comments: false,
    form: Form::Exec(super::HOOKS),
    next_step: "It takes effect in the next session.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "PostToolUse", "session_id": "doctor", "cwd": cwd,
            "tool_name": "Read", "tool_input": {"file_path": "notes.txt"},
            "tool_response": {"type": "text", "file": {"content": text}},
        })
    },
    inspect,
};

fn inspect(site: &Site) -> Inspection {
    let local = site.project_dir.join("settings.local.json");
    let managed = [PathBuf::from(MANAGED_SETTINGS)];
    let layers: Vec<_> = site
        .files()
        .chain([local.clone()])
        .chain(managed.clone())
        .collect();
    let is_on = |layers, key: &str| {
        let (value, file) = setup::setting(layers, &format!("/{key}"))?;
        (value == true).then_some(file)
    };
    let switch = |layers, key| {
        let file = is_on(layers, key)?.display();
        Some(format!(
            "`{key}` in {file} switches the hook off; remove it"
        ))
    };
    let is_managed = setup::read_json(&managed[0])["hooks"]
        .to_string()
        .contains("fencepost");
    let faults = [
        switch(&layers, "disableAllHooks"),
        switch(&managed, "allowManagedHooksOnly").filter(|_| !is_managed),
    ];
    let plugin =
        is_on(&layers, &format!("enabledPlugins/{PLUGIN}")).and_then(|_| plugin_hooks(site));
    Inspection {
        faults: faults.into_iter().flatten().collect(),
        files: [local].into_iter().chain(managed).chain(plugin).collect(),
    }
}

fn plugin_hooks(site: &Site) -> Option<PathBuf> {
    let installed = setup::read_json(&site.user_dir.join("plugins/installed_plugins.json"));
    let directory = installed["plugins"][PLUGIN][0]["installPath"].as_str()?;
    Some(PathBuf::from(directory).join("hooks.json"))
}
