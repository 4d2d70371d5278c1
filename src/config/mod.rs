//! Settings: the key registry, the layers and trust.

pub mod edit;
pub mod file;
pub mod keys;
pub mod layers;
pub mod trust;
mod trusted;

use std::fmt;
use std::path::{Path, PathBuf};

use crate::display;
use file::{Layer, strings};
use keys::Key;
pub use keys::schema;
use layers::Layers;
pub use trusted::Trusted;

/// The settings in force in and below `directories`, and what the user should hear about them.
/// A layer that cannot be used is a problem, and the other layers still count.
pub fn load(directories: &[&Path]) -> (Settings, Vec<Problem>) {
    load_on_visit(directories, &[])
}

/// The same for an agent that has left `project` for `visited`, which cannot loosen them.
pub fn load_on_visit(project: &[&Path], visited: &[&Path]) -> (Settings, Vec<Problem>) {
    let layers = Layers::on_visit(project, visited);
    (Settings::from(&layers), layers.problems)
}

/// Every key of the registry, typed. Paths are absolute.
#[derive(Clone, Debug)]
pub struct Settings {
    pub injection_blocking: bool,
    pub halt: bool,
    pub taint: TaintMode,
    /// `security.unattended`, with `auto` resolved.
    pub unattended: bool,
    pub trusted: Trusted,
    pub boundary_prompt: bool,
    pub fence_output: bool,
    pub disabled_rules: Vec<String>,
    pub extra_rules: Vec<PathBuf>,
    pub ignore: Vec<Ignore>,
    pub baseline: Option<PathBuf>,
    pub retention_days: u32,
}

/// `security.taint`, with `auto` resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaintMode {
    Off,
    /// Warn of each call that [`Strict`](Self::Strict) would ask about.
    Warn,
    /// Ask about the gravest calls only.
    Gravest,
    Strict,
}

/// One entry of `scan.ignore`.
#[derive(Clone, Debug)]
pub struct Ignore {
    pub glob: String,
    /// Where a relative glob starts. The user's own file has none: its globs hold in every project.
    pub base: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::from(&Layers::default())
    }
}

impl From<&Layers> for Settings {
    fn from(layers: &Layers) -> Self {
        let names = |key| {
            strings(&layers.get(key).0)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let paths = |key| match layers.get(key) {
            (value, Some(file)) => strings(&value).map(|name| file.resolve(name)).collect(),
            (_, None) => Vec::new(),
        };
        let injection_blocking = layers.is_on(&keys::BLOCKING);
        let ignore_file = layers.get(&keys::IGNORE).1;
        let base = ignore_file.filter(|file| !file.layer.is_global());
        let days = match layers.get(&keys::RETENTION_DAYS) {
            // The fault may hide a longer time, and what expires cannot be brought back.
            (_, file)
                if layers.global_file_is_faulty
                    && file.is_none_or(|file| file.layer != Layer::User) =>
            {
                None
            }
            (days, _) => days.as_u64(),
        };
        Self {
            injection_blocking,
            halt: layers.is_on(&keys::HALT),
            taint: match layers.get(&keys::TAINT).0.as_str() {
                Some("off") => TaintMode::Off,
                Some("warn") => TaintMode::Warn,
                Some("auto") if !injection_blocking => TaintMode::Gravest,
                _ => TaintMode::Strict,
            },
            unattended: (layers.get(&keys::UNATTENDED).0.as_bool()).unwrap_or_else(is_ci),
            trusted: Trusted {
                hosts: names(&keys::TRUSTED_HOSTS),
                packages: names(&keys::TRUSTED_PACKAGES),
                mcp_servers: names(&keys::TRUSTED_MCP_SERVERS),
            },
            boundary_prompt: layers.is_on(&keys::BOUNDARY_PROMPT),
            fence_output: layers.is_on(&keys::FENCE_OUTPUT),
            disabled_rules: names(&keys::DISABLED_RULES),
            extra_rules: paths(&keys::EXTRA_RULES),
            ignore: (names(&keys::IGNORE).into_iter())
                .map(|glob| Ignore {
                    glob,
                    base: base.map(|file| file.directory().to_owned()),
                })
                .collect(),
            baseline: paths(&keys::BASELINE).pop(),
            retention_days: days.unwrap_or(keys::MAX_DAYS) as u32,
        }
    }
}

/// Every common CI service sets `CI`. People set it to `false` or `0` to say the opposite.
fn is_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| {
        !(value.is_empty() || value == "0" || value.eq_ignore_ascii_case("false"))
    })
}

/// Why part of a settings file does not count. It prints as one safe line, for the user only.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Problem {
    place: String,
    cause: String,
    /// The file is sound, but asks for more than it may: it is not trusted, or it is overruled.
    pub needs_trust: bool,
}

impl Problem {
    fn new(path: &Path, line: Option<usize>, cause: String) -> Self {
        let mut place = display::one_line(&path.to_string_lossy(), 300);
        place.extend(line.map(|line| format!(":{line}")));
        Self {
            place,
            cause,
            needs_trust: false,
        }
    }

    fn unusable(path: &Path, line: Option<usize>, cause: impl fmt::Display) -> Self {
        let cause = format!("{cause}; none of its settings count until that is fixed");
        Self::new(path, line, cause)
    }

    fn overruled(path: &Path, key: &Key, administrators: &Path) -> Self {
        let administrators = display::one_line(&administrators.to_string_lossy(), 300);
        let cause = format!(
            "its `{key}` is looser than your administrator's {administrators} allows, so that part is ignored"
        );
        Self {
            needs_trust: true,
            ..Self::new(path, None, cause)
        }
    }

    fn untrusted(path: &Path, keys: &[&Key], changed: bool) -> Self {
        let standing = match changed {
            true => "it or a file that it names has changed since you trusted it",
            false => "it is not trusted",
        };
        let keys: Vec<_> = keys.iter().map(|key| format!("`{key}`")).collect();
        let cause = format!(
            "{standing}, so fencepost ignores its {}; to review it, run `fencepost trust` in its directory",
            keys.join(", ")
        );
        Self {
            needs_trust: true,
            ..Self::new(path, None, cause)
        }
    }
}
