//! Agent settings that switch hooks off. The hook never runs under them, so only `scan` can tell.

use std::path::Path;

use super::document::Node;
use crate::agent::SETUPS;
use crate::detect::{Finding, Fingerprint, Severity};
use crate::harm::{Assessment, Rule};

/// `paths` are the names that the file goes by.
pub fn check(paths: [&Path; 2], text: &str, root: &Node, found: &mut Assessment) {
    let rule = Rule::HooksDisabled.id();
    for switch in SETUPS.iter().flat_map(|setup| setup.switches) {
        let mut files = (switch.files.iter()).map(|name| format!("{}/{name}", switch.directory));
        let Some(file) = files.find(|file| paths.iter().any(|path| ends_with(path, file))) else {
            continue;
        };
        for (_, node) in root.select(switch.key.split('.')) {
            let value = node.to_json();
            if (switch.is_off)(&value) {
                let mut finding = Finding::new(rule, Severity::High, text, node.span.clone());
                // Baselines hold this fingerprint, so its wording is fixed.
                let passage = format!("{file} {} {value}", switch.key);
                finding.fingerprint = Fingerprint::new(rule, passage.as_bytes());
                found.insert(finding);
            }
        }
    }
}

/// Letter case does not count, as it does not on macOS and Windows.
fn ends_with(path: &Path, end: &str) -> bool {
    let mut names = path.iter().rev();
    (end.rsplit('/')).all(|wanted| {
        names
            .next()
            .is_some_and(|name| name.eq_ignore_ascii_case(wanted))
    })
}
