//! The top-level modules import only downwards, so there is no cycle among them.

#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// From the bottom up. A module may import those of earlier layers, and no other.
const LAYERS: [&str; 10] = [
    "boundary detect effects dirs event files mask",
    "display harm",
    "agent config source",
    "protection scanner state",
    "report setup taint",
    "policy scan",
    "hook mcp",
    "cli",
    "lib",
    "main",
];

fn layer(module: &str) -> usize {
    let holds = |layer: &&str| layer.split(' ').any(|name| name == module);
    let found = LAYERS.iter().position(holds);
    found.unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = Regex::new(r"\bcrate::(?:\{([^;]*)\}|(\w+))").unwrap();
    let (inner_path, comment) = (r"::(\{[^}]*\}|[\w:]+)", r"(?m)^\s*//.*");
    let [inner_path, comment] = [inner_path, comment].map(|text| Regex::new(text).unwrap());
    let files = WalkDir::new(&source).into_iter();
    let files = files.map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "rs")) {
        let top = Path::new(file.strip_prefix(&source).unwrap().iter().next().unwrap());
        let module = top.file_stem().unwrap().to_str().unwrap();
        let code = fs::read_to_string(&file).unwrap();
        for found in import.captures_iter(&comment.replace_all(&code, "")) {
            let names = inner_path.replace_all(found.get(1).or(found.get(2)).unwrap().as_str(), "");
            for name in names.split(',').map(str::trim) {
                let is_allowed = name.is_empty() || name == module || layer(name) < layer(module);
                assert!(is_allowed, "{} imports `{name}`", file.display());
            }
        }
    }
}
