//! The registry: every key with its type, default and help, and the schema made from it.

use serde_json::{Value, json};

/// The version of the file format. A file that names none has this one.
pub const VERSION: u64 = 1;

/// From the loosest to the strictest.
const TAINT_MODES: [&str; 4] = ["off", "warn", AUTO, "ask"];
const AUTO: &str = "auto";
pub const MAX_DAYS: u64 = 36_500;

#[derive(PartialEq, Eq)]
pub struct Key {
    pub section: &'static str,
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
}

/// A key's type, which also says which of two values is stricter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A protection, on or off.
    Switch {
        default: bool,
    },
    TaintMode,
    /// A protection that is on, off, or left to the environment.
    AutoSwitch,
    /// Things that the guard leaves out.
    Exemptions,
    RuleFiles,
    BaselineFile,
    /// Counts in the user's file only.
    Days {
        default: u64,
    },
}

pub const BLOCKING: Key = Key {
    section: "security",
    name: "injection_blocking",
    kind: Kind::Switch { default: false },
    help: "Withhold an output that has a HIGH finding",
};
pub const HALT: Key = Key {
    section: "security",
    name: "halt",
    kind: Kind::Switch { default: true },
    help: "With blocking on, also stop the agent until you speak",
};
pub const TAINT: Key = Key {
    section: "security",
    name: "taint",
    kind: Kind::TaintMode,
    help: "What to do about a risky call that you did not ask for",
};
pub const UNATTENDED: Key = Key {
    section: "security",
    name: "unattended",
    kind: Kind::AutoSwitch,
    help: "Nobody is watching: distrust the prompt and the checkout, and refuse in place of asking",
};
pub const TRUSTED_HOSTS: Key = Key {
    section: "trusted",
    name: "hosts",
    kind: Kind::Exemptions,
    help: "Globs of hosts that calls may send to and run code from, unasked",
};
pub const TRUSTED_PACKAGES: Key = Key {
    section: "trusted",
    name: "packages",
    kind: Kind::Exemptions,
    help: "Globs of packages that calls may install, unasked",
};
pub const TRUSTED_MCP_SERVERS: Key = Key {
    section: "trusted",
    name: "mcp_servers",
    kind: Kind::Exemptions,
    help: "Globs of MCP servers whose clean output may choose what a call acts on",
};
pub const BOUNDARY_PROMPT: Key = Key {
    section: "security",
    name: "boundary_prompt",
    kind: Kind::Switch { default: true },
    help: "Give the model the boundary prompt",
};
pub const FENCE_OUTPUT: Key = Key {
    section: "security",
    name: "fence_output",
    kind: Kind::Switch { default: false },
    help: "Wrap web and MCP output in the boundary",
};
pub const DISABLED_RULES: Key = Key {
    section: "rules",
    name: "disabled",
    kind: Kind::Exemptions,
    help: "Ids of rules that do not run",
};
pub const EXTRA_RULES: Key = Key {
    section: "rules",
    name: "extra",
    kind: Kind::RuleFiles,
    help: "Rule files to run beside the built-in rules",
};
pub const IGNORE: Key = Key {
    section: "scan",
    name: "ignore",
    kind: Kind::Exemptions,
    help: "Path and URL globs whose findings are not reported",
};
pub const BASELINE: Key = Key {
    section: "scan",
    name: "baseline",
    kind: Kind::BaselineFile,
    help: "A file of accepted findings",
};
pub const RETENTION_DAYS: Key = Key {
    section: "ledger",
    name: "retention_days",
    kind: Kind::Days { default: 30 },
    help: "How many days the hook's records are kept (your own settings file only)",
};

pub const KEYS: [&Key; 14] = [
    &BLOCKING,
    &HALT,
    &TAINT,
    &UNATTENDED,
    &BOUNDARY_PROMPT,
    &FENCE_OUTPUT,
    &TRUSTED_HOSTS,
    &TRUSTED_PACKAGES,
    &TRUSTED_MCP_SERVERS,
    &DISABLED_RULES,
    &EXTRA_RULES,
    &IGNORE,
    &BASELINE,
    &RETENTION_DAYS,
];

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{}.{}", self.section, self.name))
    }
}

impl Key {
    pub fn named(dotted: &str) -> Option<&'static Self> {
        let (section, name) = dotted.split_once('.')?;
        KEYS.into_iter()
            .find(|key| key.section == section && key.name == name)
    }

    /// The key that a wrong name was probably meant to be.
    pub fn resembling(name: &str) -> Option<&'static Self> {
        let letters = |text: &str| -> String {
            let letters = text.chars().filter(char::is_ascii_alphabetic);
            letters.map(|c| c.to_ascii_lowercase()).collect()
        };
        let wrong = letters(name.rsplit('.').next()?);
        KEYS.into_iter().find(|key| {
            let right = letters(key.name);
            wrong.len() >= 4 && (right.contains(&wrong) || right.starts_with(&wrong[..4]))
        })
    }

    pub fn is_user_only(&self) -> bool {
        matches!(self.kind, Kind::Days { .. })
    }
}

impl Kind {
    pub fn default(self) -> Value {
        match self {
            Self::Switch { default } => default.into(),
            Self::TaintMode | Self::AutoSwitch => AUTO.into(),
            Self::Exemptions | Self::RuleFiles => json!([]),
            Self::BaselineFile => Value::Null,
            Self::Days { default } => default.into(),
        }
    }

    pub fn is_list(self) -> bool {
        matches!(self, Self::Exemptions | Self::RuleFiles)
    }

    pub fn accepts(self, value: &Value) -> bool {
        let is_name = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        match self {
            Self::Switch { .. } => value.is_boolean(),
            Self::AutoSwitch => value.is_boolean() || value == AUTO,
            Self::TaintMode => TAINT_MODES.iter().any(|mode| value == mode),
            Self::Exemptions | Self::RuleFiles => value
                .as_array()
                .is_some_and(|items| items.iter().all(is_name)),
            Self::BaselineFile => value.is_null() || is_name(value),
            Self::Days { .. } => value
                .as_u64()
                .is_some_and(|days| (1..=MAX_DAYS).contains(&days)),
        }
    }

    /// Orders the values of a key that has a few, from the loosest up. Other values have no rank.
    pub fn strictness(self, value: &Value) -> Option<usize> {
        match self {
            Self::TaintMode => TAINT_MODES.iter().position(|mode| value == mode),
            Self::Switch { .. } | Self::AutoSwitch => {
                Some(value.as_bool().map_or(1, |is_on| 2 * usize::from(is_on)))
            }
            _ => None,
        }
    }

    /// Completes "it must be …".
    pub fn expected(self) -> &'static str {
        match self {
            Self::Switch { .. } => "true or false, without quotes",
            Self::TaintMode => r#""auto", "off", "warn" or "ask""#,
            Self::AutoSwitch => r#""auto", true or false"#,
            Self::Exemptions => "a list of strings",
            Self::RuleFiles => "a list of paths",
            Self::BaselineFile => "one path",
            Self::Days { .. } => "a whole number from 1 to 36500",
        }
    }

    fn schema(self) -> Value {
        match self {
            Self::Switch { .. } => json!({"type": "boolean"}),
            Self::AutoSwitch => json!({"enum": [AUTO, true, false]}),
            Self::TaintMode => json!({"enum": TAINT_MODES}),
            Self::Exemptions | Self::RuleFiles => {
                json!({"type": "array", "items": {"type": "string", "minLength": 1}})
            }
            Self::BaselineFile => json!({"type": ["string", "null"], "minLength": 1}),
            Self::Days { .. } => json!({"type": "integer", "minimum": 1, "maximum": MAX_DAYS}),
        }
    }
}

/// The JSON Schema of a settings file.
pub fn schema() -> Value {
    let mut properties = json!({
        "$schema": {"type": "string"},
        "version": {"const": VERSION, "description": "The version of this file's format"},
    });
    for key in KEYS {
        let mut property = key.kind.schema();
        property["description"] = key.help.into();
        property["default"] = key.kind.default();
        let section = &mut properties[key.section];
        section["type"] = "object".into();
        section["additionalProperties"] = false.into();
        section["properties"][key.name] = property;
    }
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "fencepost settings",
        "type": "object",
        "additionalProperties": false,
        "allowComments": true,
        "allowTrailingCommas": true,
        "properties": properties,
    })
}
