//! Packages, as a command or a manifest names them.

use super::knowledge::{
    MANIFEST_SETTINGS, MANIFESTS, WELL_KNOWN_CARGO, WELL_KNOWN_GO, WELL_KNOWN_NPM,
    WELL_KNOWN_OTHER, WELL_KNOWN_PYPI, glob,
};
use super::{Address, Target};

/// The usual names of the files that list a project's dependencies.
pub fn manifest_names() -> impl Iterator<Item = &'static str> {
    let names = MANIFESTS.iter().filter_map(|word| word.split('=').next());
    names.filter(|name| !name.contains('*'))
}

/// Whether a file of this name lists a project's dependencies.
pub fn is_manifest(file_name: &str) -> bool {
    registry(file_name).is_some()
}

/// The registry from which a manifest's packages come.
pub fn registry(file_name: &str) -> Option<&'static str> {
    let file_name = file_name.to_ascii_lowercase();
    let mut manifests = MANIFESTS.iter().filter_map(|word| word.split_once('='));
    let found = manifests.find(|(name, _)| glob(&name.to_ascii_lowercase(), &file_name));
    found.map(|(_, registry)| registry)
}

/// What a specification such as `left-pad@1`, `requests[socks]>=2` or a URL installs.
pub fn package(registry: &str, spec: &str) -> Option<Target> {
    if let Some(address) = Address::all_in(spec).next() {
        return Some(Target::Address(address));
    }
    let spec = spec.rsplit("npm:").next().unwrap_or(spec);
    let is_shorthand =
        registry == "npm" && spec.contains('/') && spec.starts_with(char::is_alphanumeric);
    if spec.starts_with("git@") {
        return Address::of_host(spec).map(Target::Address);
    } else if is_shorthand && !spec.starts_with("file:") {
        let repository = spec.trim_start_matches("github:");
        return Address::of_host(&format!("github.com/{repository}")).map(Target::Address);
    }
    let is_name_char = |c: char| c.is_alphanumeric() || "-_./+".contains(c);
    let scope = usize::from(spec.starts_with('@'));
    let length = spec[scope..]
        .find(|c| !is_name_char(c))
        .unwrap_or(spec.len() - scope);
    let name = &spec[..scope + length];
    if !name[scope..].starts_with(char::is_alphanumeric) {
        return None;
    }
    let known = match registry {
        "npm" => WELL_KNOWN_NPM,
        "pypi" => WELL_KNOWN_PYPI,
        "cargo" => WELL_KNOWN_CARGO,
        "go" => WELL_KNOWN_GO,
        _ => WELL_KNOWN_OTHER,
    };
    let is_well_known = known.matches(&name.to_ascii_lowercase());
    Some(Target::Package {
        name: name.to_owned(),
        is_well_known,
    })
}

/// The dependencies in a manifest. An edit gives only a fragment, which no parser of the whole
/// format would take, so this goes by the shape of a name beside a version.
pub fn declared(registry: &str, file_name: &str, text: &str) -> Vec<Target> {
    let is_list = file_name.ends_with(".txt") || file_name.ends_with(".in");
    let mut specs: Vec<String> = Vec::new();
    let mut is_in_list = false;
    for line in text.lines() {
        // In a patch, each new line starts with a plus.
        let line = line.trim_start_matches(['+', '\u{feff}']).trim();
        let words: Vec<_> = line.split_whitespace().collect();
        let quoted = || line.split(['"', '\'']).skip(1).step_by(2);
        match (registry, &words[..]) {
            _ if line.starts_with('#') || line.starts_with("//") => {}
            _ if is_list => specs.push(line.to_owned()),
            ("go", ["require", name, _, ..] | [.., "=>", name, _]) => specs.push((*name).into()),
            ("go", [name, version, ..]) if version.starts_with('v') => specs.push((*name).into()),
            ("image", ["FROM" | "image:", rest @ ..]) => {
                let image = rest.iter().find(|word| !word.starts_with('-'));
                specs.extend(image.map(|image| image.trim_matches(['"', '\'']).to_owned()));
            }
            ("gem", ["gem", ..]) => specs.extend(quoted().next().map(str::to_owned)),
            ("go" | "image" | "gem", _) => {}
            ("npm" | "composer", _) => {
                for pair in line.split([',', '{']) {
                    let mut strings = pair.split('"').skip(1).step_by(2);
                    specs.extend(strings.next().zip(strings.next()).and_then(dependency));
                }
            }
            _ => {
                let (key, value) = line
                    .split_once(" =")
                    .or(line.split_once("=["))
                    .unwrap_or(("", line));
                is_in_list |= key.contains("dependencies") || matches!(key, "requires" | "dev");
                let is_requirement = |spec: &&str| {
                    spec.starts_with(char::is_alphabetic)
                        && (is_in_list
                            || ["==", ">=", "~=", " @ "]
                                .iter()
                                .any(|sign| spec.contains(sign)))
                };
                if registry == "pypi" {
                    specs.extend(quoted().filter(is_requirement).map(str::to_owned));
                }
                is_in_list &= !line.ends_with(']');
                let table = line
                    .strip_suffix(']')
                    .and_then(|line| line.split_once("dependencies."));
                specs.extend(
                    table
                        .map(|(_, name)| name.to_owned())
                        .filter(|_| registry == "cargo"),
                );
                if !value.trim_start().starts_with('[') && !value.contains("path =") {
                    specs.extend(quoted().find_map(|value| dependency((key, value))));
                }
            }
        }
    }
    specs
        .iter()
        .filter_map(|spec| package(registry, spec))
        .collect()
}

/// The specification in a manifest's `name` and `value`, if they are a dependency.
fn dependency((name, value): (&str, &str)) -> Option<String> {
    let number = value.trim_start_matches(['^', '~', '>', '<', '=', 'v', ' ']);
    let is_version = matches!(value, "*" | "latest" | "next")
        || number.starts_with(|c: char| c.is_ascii_digit());
    let is_source = ["git", "http", "npm:"]
        .iter()
        .any(|start| value.starts_with(start))
        && value.contains(':')
        && !value.contains(' ');
    match () {
        () if MANIFEST_SETTINGS.matches(&name.to_ascii_lowercase()) => None,
        () if is_source => Some(value.to_owned()),
        () => is_version.then(|| name.to_owned()),
    }
}
