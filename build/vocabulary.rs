//! Compiles a file of `patterns/calls/` into functions that look a word up.

use std::collections::BTreeMap;
use std::fs;

use crate::Result;

#[derive(serde::Deserialize)]
struct Vocabulary {
    /// Each becomes `fn NAME(word) -> Option<TYPE>`.
    #[serde(default)]
    tables: BTreeMap<String, Table>,
    /// Each becomes `fn is_NAME(word) -> bool`.
    #[serde(default)]
    lists: BTreeMap<String, String>,
}

#[derive(serde::Deserialize)]
struct Table {
    r#type: String,
    /// By the type's constants, of which a key may name several flags.
    words: BTreeMap<String, String>,
}

pub fn functions(path: &str) -> Result<String> {
    let Vocabulary { tables, lists } = toml::from_str(&fs::read_to_string(path)?)?;
    let mut source = String::new();
    for (name, Table { r#type, words }) in tables {
        source += &format!("pub fn {name}(word: &str) -> Option<{type}> {{ Some(match word {{\n");
        for (constants, words) in words {
            let value = constants.split(' ').map(|name| format!("{type}::{name}"));
            source += &format!(
                "{} => {},\n",
                pattern(&words),
                Vec::from_iter(value).join(" | ")
            );
        }
        source += "_ => return None }) }\n";
    }
    for (name, words) in lists {
        let words = pattern(&words);
        source += &format!("pub fn is_{name}(word: &str) -> bool {{ matches!(word, {words}) }}\n");
    }
    Ok(source)
}

fn pattern(words: &str) -> String {
    Vec::from_iter(words.split_whitespace().map(|word| format!("{word:?}"))).join(" | ")
}
