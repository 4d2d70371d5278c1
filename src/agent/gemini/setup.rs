//! Where Gemini CLI keeps its hooks, and what switches them off.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::setup::{self, Form, HooksFile, Inspection, Setup, Site, Switch};

const ENABLED: Switch = Switch {
    files: &["settings.json"],
    key: "hooksConfig.enabled",
    is_off: |value| value == false,
};
const DISABLED: Switch = Switch {
    key: "hooksConfig.disabled",
    is_off: |names| names.get(0).is_some(),
    ..ENABLED
};

pub const SETUP: Setup = Setup {
    title: "Gemini CLI",
    program: "gemini",
    user_dir: |home| setup::dir_from("GEMINI_CLI_HOME", home.to_owned()).join(".gemini"),
    project_dir: ".gemini",
    file: "settings.json",
    comments: true,
    form: Form::Shell(&["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"]),
    guarded: &[".gemini/settings.json", ".gemini/hooks"],
    switches: &[ENABLED, DISABLED],
    next_step: "Gemini CLI runs hooks only in folders that you trust.",
    sample: |text, cwd| {
        json!({
            "hook_event_name": "AfterTool", "session_id": "doctor", "cwd": cwd,
            "tool_name": "read_file", "tool_input": {"file_path": "doctor-sample"},
            "tool_response": {"llmContent": text},
        })
    },
    inspect: |site| Inspection {
        faults: faults(site),
        files: Vec::new(),
    },
};

fn faults(site: &Site) -> Vec<String> {
    let layers: Vec<PathBuf> = site.files().collect();
    let mut faults = Vec::from_iter(ENABLED.fault(&layers));
    let entries = layers
        .iter()
        .flat_map(|file| HooksFile::entries_in(&SETUP, file));
    let names: Vec<_> = entries
        .map(|entry| {
            entry
                .value
                .get("name")
                .unwrap_or(&entry.value["command"])
                .clone()
        })
        .collect();
    // The lists of all layers count.
    for layer in layers.chunks(1) {
        let disabled = DISABLED.value_in(&layer[0]).unwrap_or_default();
        if disabled
            .as_array()
            .is_some_and(|disabled| disabled.iter().any(|name| names.contains(name)))
        {
            faults.extend(DISABLED.fault(layer));
        }
    }
    if is_distrusted(site) {
        let root = site.root.display();
        faults.push(format!(
            "Gemini CLI runs no hook in {root}, which you have marked as untrusted"
        ));
    }
    faults
}

/// The client asks about a folder that has no rule, so only a refusal counts. The longest rule wins.
fn is_distrusted(site: &Site) -> bool {
    let checks_trust = setup::read_settings(&site.user_file())["security"]["folderTrust"]["enabled"]
        != false
        && !env::var("GEMINI_CLI_TRUST_WORKSPACE").is_ok_and(|value| value == "true");
    let rules = setup::read_settings(&site.user_dir.join("trustedFolders.json"));
    let covers = |(path, level): &(&String, &Value)| {
        let folder = Path::new(path)
            .ancestors()
            .nth(usize::from(*level == "TRUST_PARENT"));
        folder.is_some_and(|folder| site.root.starts_with(folder))
    };
    let rule = rules
        .as_object()
        .into_iter()
        .flatten()
        .filter(covers)
        .max_by_key(|(path, _)| path.len());
    checks_trust && rule.is_some_and(|(_, level)| level == "DO_NOT_TRUST")
}
