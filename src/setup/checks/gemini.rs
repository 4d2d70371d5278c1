//! What keeps Gemini CLI from running the hook: a switch, or a folder that is not trusted.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{thrown, value_in};
use crate::agent::settings::{GEMINI_DISABLED, GEMINI_ENABLED};
use crate::setup::{HooksFile, Site, read_settings};

pub fn faults(site: &Site) -> Vec<String> {
    let layers: Vec<PathBuf> = site.files().collect();
    let mut faults = Vec::from_iter(thrown(&GEMINI_ENABLED, &layers));
    let entries = layers
        .iter()
        .flat_map(|file| HooksFile::entries_in(site.setup, file));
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
        let disabled = value_in(&layer[0], GEMINI_DISABLED.key).unwrap_or_default();
        if disabled
            .as_array()
            .is_some_and(|disabled| disabled.iter().any(|name| names.contains(name)))
        {
            faults.extend(thrown(&GEMINI_DISABLED, layer));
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
    let checks_trust = read_settings(&site.user_file())["security"]["folderTrust"]["enabled"]
        != false
        && !env::var("GEMINI_CLI_TRUST_WORKSPACE").is_ok_and(|value| value == "true");
    let rules = read_settings(&site.user_dir.join("trustedFolders.json"));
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
