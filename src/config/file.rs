//! One settings file, read and checked. No message quotes it, since an attacker may have written it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jsonc_parser::ast::{self, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::cst::CstInputValue;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::Value;

use super::Problem;
use super::keys::{BLOCKING, KEYS, Key, Kind, VERSION};
use crate::detect::LineCounter;
use crate::{dirs, files};

const MAX_BYTES: u64 = 1 << 20;
const MAX_FAULTS: usize = 5;

/// JSON with comments and trailing commas, and no other liberty.
pub const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    /// The other layers can only tighten what it sets.
    Administrator,
    User,
    Project,
    /// Another tool's file in the project, of which one key is ours.
    Planning,
    Environment,
}

impl Layer {
    /// Whether its file holds in every project.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Administrator | Self::User)
    }
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub layer: Layer,
    pub text: String,
    /// The keys that hold a valid value.
    pub values: Vec<(&'static Key, Value)>,
    /// What is wrong with the rest.
    pub faults: Vec<Problem>,
}

impl SettingsFile {
    /// `Ok(None)` when there is no such file, and `Err` when nothing in it can be used.
    pub fn read(path: &Path, layer: Layer) -> Result<Option<Self>, Problem> {
        match files::read(path, MAX_BYTES) {
            Ok(bytes) => Self::parse(path, layer, files::decode(&bytes).into_owned()).map(Some),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(Problem::unusable(path, None, error)),
        }
    }

    pub fn parse(path: &Path, layer: Layer, text: String) -> Result<Self, Problem> {
        let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &SYNTAX)
            .map_err(|error| {
                let cause = format!("invalid JSON ({})", error.kind());
                Problem::unusable(path, Some(error.line_display()), cause)
            })?;
        let mut reader = Reader {
            path,
            layer,
            lines: LineCounter::new(&text),
            values: Vec::new(),
            faults: Vec::new(),
        };
        match parsed.value {
            Some(ast::Value::Object(root)) => {
                for property in root.properties {
                    reader.section(property);
                }
            }
            Some(other) => {
                let line = reader.lines.line_at(other.start());
                return Err(Problem::unusable(path, Some(line), "not a JSON object"));
            }
            None => {}
        }
        let Reader { values, faults, .. } = reader;
        Ok(Self {
            path: path.to_owned(),
            layer,
            text,
            values,
            faults,
        })
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        let entry = self.values.iter().find(|(held, _)| *held == key);
        entry.map(|(_, value)| value)
    }

    /// The rule files and the baseline that this file brings in.
    pub fn named_files(&self) -> Vec<PathBuf> {
        let named = self.values.iter();
        named
            .filter(|(key, _)| matches!(key.kind, Kind::RuleFiles | Kind::BaselineFile))
            .flat_map(|(_, value)| strings(value))
            .map(|name| self.resolve(name))
            .collect()
    }

    pub fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// A path as the file wrote it, made absolute.
    pub fn resolve(&self, name: &str) -> PathBuf {
        let in_home = name.strip_prefix("~/");
        in_home
            .and_then(|rest| Some(dirs::home().ok()?.join(rest)))
            .unwrap_or_else(|| self.directory().join(name))
    }
}

/// A value in the form that an edit of a syntax tree takes.
pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)));
            CstInputValue::Object(fields.collect())
        }
    }
}

/// The items of a list, or one string by itself.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().map(Vec::as_slice);
    let items = items.unwrap_or(std::slice::from_ref(value));
    items.iter().filter_map(Value::as_str)
}

struct Reader<'f> {
    path: &'f Path,
    layer: Layer,
    lines: LineCounter<'f>,
    values: Vec<(&'static Key, Value)>,
    faults: Vec<Problem>,
}

impl Reader<'_> {
    fn section(&mut self, property: ObjectProp) {
        let (name, at) = (property.name.as_str(), property.start());
        let known = KEYS.into_iter().find(|key| key.section == name);
        match (known, property.value) {
            (Some(key), ast::Value::Object(section)) => {
                for property in section.properties {
                    self.key(key.section, property);
                }
            }
            _ if self.layer == Layer::Planning || name == "$schema" => {}
            (Some(key), _) => {
                let cause = format!("`{}` must be an object, as in {}", key.section, nested(key));
                self.fault(at, cause);
            }
            (None, version) if name == "version" => {
                if Value::from(version) != VERSION {
                    let cause = format!("this fencepost reads version {VERSION}; upgrade it");
                    self.fault(at, cause);
                }
            }
            (None, _) => self.unknown(at, name),
        }
    }

    fn key(&mut self, section: &str, property: ObjectProp) {
        let (name, at) = (property.name.as_str(), property.start());
        let mut keys = KEYS.into_iter();
        let key = keys.find(|key| key.section == section && key.name == name);
        if self.layer == Layer::Planning && key != Some(&BLOCKING) {
            return;
        }
        let Some(key) = key else {
            return self.unknown(at, name);
        };
        let value = Value::from(property.value);
        let cause = if !key.kind.accepts(&value) {
            format!("is ignored: it must be {}", key.kind.expected())
        } else if key.is_user_only() && !self.layer.is_global() {
            "is ignored here: set it with `fencepost config set --user`".into()
        } else if let Some(earlier) = self.values.iter_mut().find(|(held, _)| *held == key) {
            earlier.1 = value;
            "is set twice, and the last one counts: remove the other".into()
        } else {
            return self.values.push((key, value));
        };
        self.fault(at, format!("`{key}` {cause}"));
    }

    fn unknown(&mut self, at: usize, name: &str) {
        let section = KEYS
            .into_iter()
            .find(|key| key.section.eq_ignore_ascii_case(name));
        let advice = match section.or_else(|| Key::resembling(name)) {
            Some(key) => format!("did you mean {}?", nested(key)),
            None => "`fencepost config list` shows the keys".into(),
        };
        self.fault(at, format!("an unknown key is ignored; {advice}"));
    }

    fn fault(&mut self, at: usize, cause: String) {
        if self.faults.len() < MAX_FAULTS {
            let line = self.lines.line_at(at);
            self.faults.push(Problem::new(self.path, Some(line), cause));
        }
    }
}

fn nested(key: &Key) -> String {
    format!(r#"{{"{}": {{"{}": …}}}}"#, key.section, key.name)
}
