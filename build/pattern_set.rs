//! Reads `patterns/`: word classes, named phrases and rules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::Result;
use crate::rule_file::{EXAMPLE_END, FIELD_END, RuleSource};

/// A phrase, and a text that it matches.
pub type PhraseSource = (String, String);

/// Any file may hold any of these tables. Classes of one name are merged.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PatternFile {
    words: BTreeMap<String, String>,
    sets: BTreeMap<String, String>,
    lists: BTreeMap<String, String>,
    phrases: BTreeMap<String, String>,
    rule: Vec<RuleSource<PhraseSource>>,
}

#[derive(Default)]
pub struct PatternSet {
    /// Word classes, which phrases name and the learned scorer uses as features.
    pub classes: BTreeMap<String, BTreeSet<String>>,
    /// Like classes, but for phrases alone, so that they can change without new weights.
    pub sets: BTreeMap<String, BTreeSet<String>>,
    /// The words of `english.toml`. `@class/foreign` is a class without them.
    pub english: BTreeSet<String>,
    /// Words that the build itself treats specially.
    pub lists: BTreeMap<String, BTreeSet<String>>,
    pub phrases: BTreeMap<String, String>,
    pub rules: Vec<RuleSource<PhraseSource>>,
}

pub fn read(directory: &Path) -> Result<PatternSet> {
    let mut set = PatternSet::default();
    set.add_directory(directory)?;
    set.add_directory(&directory.join("words"))?;
    if set.classes.len() > 128 {
        return Err("there are more than 128 word classes".into());
    }
    Ok(set)
}

impl PatternSet {
    fn add_directory(&mut self, directory: &Path) -> Result<()> {
        let entries = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
        for path in entries.collect::<Result<BTreeSet<_>>>()? {
            if path
                .extension()
                .is_some_and(|extension| extension == "toml")
            {
                let file = toml::from_str(&fs::read_to_string(&path)?);
                let file: PatternFile =
                    file.map_err(|error| format!("{}: {error}", path.display()))?;
                if path.ends_with("english.toml") {
                    self.english = file
                        .words
                        .values()
                        .flat_map(|words| expand_all(words))
                        .collect();
                }
                self.add(file);
            }
        }
        Ok(())
    }

    fn add(&mut self, file: PatternFile) {
        for (tables, new) in [
            (&mut self.classes, file.words),
            (&mut self.sets, file.sets),
            (&mut self.lists, file.lists),
        ] {
            for (name, words) in new {
                tables.entry(name).or_default().extend(expand_all(&words));
            }
        }
        self.phrases.extend(file.phrases);
        self.rules.extend(file.rule);
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &String> {
        self.lists.get(name).into_iter().flatten()
    }

    /// The rules as `src/detect/rules.rs` unpacks them.
    pub fn packed_rules(&self) -> String {
        let examples = |list: &[String]| {
            String::from_iter(list.iter().map(|text| format!("{text}{EXAMPLE_END}")))
        };
        let fields = self.rules.iter().flat_map(|rule| {
            [
                rule.id.clone(),
                rule.summary.clone(),
                Vec::from_iter(rule.description.split_whitespace()).join(" "),
                format!("{:?}", rule.severity),
                examples(&rule.must_match),
                examples(&rule.must_not_match),
            ]
        });
        fields.map(|field| format!("{field}{FIELD_END}")).collect()
    }
}

fn expand_all(words: &str) -> impl Iterator<Item = String> {
    words.split_whitespace().flat_map(expand)
}

/// `repl{y,ies}` stands for `reply` and `replies`.
pub fn expand(word: &str) -> Vec<String> {
    let Some((head, (endings, tail))) = word
        .split_once('{')
        .and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
    else {
        return vec![word.to_owned()];
    };
    endings
        .split(',')
        .flat_map(|ending| expand(&format!("{head}{ending}{tail}")))
        .collect()
}
