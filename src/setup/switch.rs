//! Settings of an agent that switch the hook off, or lead it away from the user's own settings.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::read_settings;

/// `doctor` looks for these in the settings that are in force, and `scan` in any repository.
pub struct Switch {
    /// The names that its file can have in the agent's directory.
    pub files: &'static [&'static str],
    /// A dotted key. In TOML it has to be a boolean in a table.
    pub key: &'static str,
    pub is_off: fn(&Value) -> bool,
}

impl Switch {
    pub fn value_in(&self, file: &Path) -> Option<Value> {
        let pointer = format!("/{}", self.key.replace('.', "/"));
        Some(read_settings(file).pointer_mut(&pointer)?.take())
    }

    /// What is wrong, if the last of `layers` that sets the key throws the switch.
    pub fn fault(&self, layers: &[PathBuf]) -> Option<String> {
        let mut values = layers
            .iter()
            .rev()
            .filter_map(|file| Some((self.value_in(file)?, file)));
        let (_, file) = values.next().filter(|(value, _)| (self.is_off)(value))?;
        Some(format!(
            "`{}` in {} can switch the hook off; remove it",
            self.key,
            file.display()
        ))
    }
}
