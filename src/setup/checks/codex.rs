//! Whether the user has approved the hook in Codex. We only ever read that.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{thrown, value_in};
use crate::agent::settings::{CODEX, Switch};
use crate::setup::{Handler, HooksFile, Site, read, read_settings};

const CONFIG: &str = "config.toml";
const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

pub fn faults(site: &Site) -> Vec<String> {
    let configs = [&site.user_dir, &site.project_dir].map(|dir| dir.join(CONFIG));
    let user = read_settings(&configs[0]);
    let trusts_project = (site.root.ancestors())
        .find_map(|dir| user["projects"][dir.to_str()?]["trust_level"].as_str())
        == Some("trusted");
    let layers = &configs[..1 + usize::from(trusts_project)];
    let is_set = |switch: &&Switch| {
        layers
            .iter()
            .any(|file| value_in(file, switch.key).is_some())
    };
    let feature = CODEX.switches.iter().find(is_set);
    let mut faults = Vec::from_iter(feature.and_then(|switch| thrown(switch, layers)));
    for file in site.files() {
        let entries = HooksFile::entries_in(site.setup, &file);
        if entries.is_empty() {
            continue;
        }
        let text = read(&file).ok().flatten().unwrap_or_default();
        let remedy = if text.starts_with('\u{feff}') {
            "save it without a byte order mark"
        } else if read_settings(&file).get("version").is_some() {
            "remove its `version` key"
        } else if file != site.user_file() && !trusts_project {
            "start Codex here, trust the project, and approve the hook with /hooks"
        } else if !entries.iter().all(|entry| is_approved(&user, &file, entry)) {
            "start Codex and approve the hook with /hooks"
        } else {
            continue;
        };
        faults.push(format!(
            "Codex skips the hook in {} until you {remedy}",
            file.display()
        ));
    }
    faults
}

/// Codex stores a hash of each approved entry, under the entry's place in its file.
fn is_approved(config: &Value, file: &Path, entry: &Handler) -> bool {
    let event = snake_case(&entry.event);
    let mut handler = json!({"async": false, "timeout": DEFAULT_TIMEOUT_SECONDS});
    for key in ["async", "command", "statusMessage", "timeout", "type"] {
        if let Some(value) = entry.value.get(key) {
            handler[key] = value.clone();
        }
    }
    let mut definition = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = &entry.matcher {
        definition["matcher"] = json!(matcher);
    }
    definition.sort_all_objects();
    let hash = format!(
        "sha256:{}",
        hex::encode(Sha256::digest(definition.to_string()))
    );
    let (group, index) = entry.position;
    let real_directory = file
        .parent()
        .and_then(|directory| crate::files::canonical(directory).ok());
    let spellings = [
        Some(file.to_owned()),
        real_directory.map(|real| real.join(CODEX.file)),
    ];
    spellings.iter().flatten().any(|file| {
        let state =
            &config["hooks"]["state"][format!("{}:{event}:{group}:{index}", file.display())];
        state["trusted_hash"] == hash && state["enabled"] != false
    })
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
