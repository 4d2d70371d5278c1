//! Changes one key of a settings file, and keeps its comments, its layout and its trust.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonc_parser::cst::{CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::file::{Layer, SYNTAX, SettingsFile, input, strings};
use super::keys::{Key, VERSION};
use super::layers::PROJECT_FILE;
use super::trust::{self, Snapshot, Standing};
use crate::files;

/// The project file for `cwd`: the nearest one inside its repository, or else a new one at the root.
pub fn project_file(cwd: &Path) -> PathBuf {
    let is_root = |directory: &&Path| {
        let has = |name| directory.join(name).symlink_metadata().is_ok();
        has(PROJECT_FILE) || has(".git")
    };
    cwd.ancestors()
        .find(is_root)
        .unwrap_or(cwd)
        .join(PROJECT_FILE)
}

/// A value as it is typed on a command line: JSON, or plain words where that is clear.
pub fn parse_value(key: &Key, words: &[String]) -> Result<Value> {
    let value = match words {
        [word] => match serde_json::from_str::<Value>(word) {
            Ok(value) if key.kind.accepts(&value) || value.is_array() => value,
            _ if key.kind.is_list() => words.into(),
            _ => word.as_str().into(),
        },
        _ => words.into(),
    };
    ensure!(
        key.kind.accepts(&value),
        "`{key}` must be {}",
        key.kind.expected()
    );
    Ok(value)
}

pub enum Edit {
    Set(Value),
    /// Items for the end of a list.
    Add(Value),
    /// Items to take out of a list.
    Remove(Value),
    Unset,
}

/// Returns the value that the key then has in this file.
pub fn change(path: &Path, layer: Layer, key: &Key, edit: Edit) -> Result<Option<Value>> {
    let directory = path.parent().unwrap_or(path);
    if !matches!(edit, Edit::Unset) {
        // The write names the cause if this fails.
        let _ = fs::create_dir_all(directory);
    }
    let _turn = lock(directory);
    let old = SettingsFile::read(path, layer)?;
    let value = match edit {
        Edit::Set(value) => Some(value),
        Edit::Add(items) => Some(extended(old.as_ref(), key, &items)?),
        Edit::Remove(items) => Some(reduced(old.as_ref(), key, &items)?),
        Edit::Unset => None,
    };
    if old.is_none() && value.is_none() {
        return Ok(None);
    }
    let is_trusted = layer == Layer::Project
        && old
            .as_ref()
            .is_none_or(|file| trust::standing(file) == Standing::Trusted);
    if layer == Layer::Project
        && !(is_trusted && old.is_some())
        && files::leads_outside(path, directory)
    {
        bail!(
            "{} is a link that leads out of its directory; remove it, or review it with `fencepost trust`",
            path.display()
        );
    }
    let text = old.map_or_else(
        || format!("{{\n  \"version\": {VERSION}\n}}\n"),
        |file| file.text,
    );
    let text = edited(&text, key, value.as_ref())
        .map_err(|error| anyhow!("{} was left as it is: {error}", path.display()))?;
    let new = SettingsFile::parse(path, layer, text)?;
    files::write_atomic(path, new.text.as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))?;
    if is_trusted {
        Snapshot::of(&new)
            .approve()
            .context("the file was changed, but its trust could not be recorded")?;
    }
    Ok(value)
}

/// The list that `file` has for `key`, with those of `items` that it lacks.
fn extended(file: Option<&SettingsFile>, key: &Key, items: &Value) -> Result<Value> {
    // A list with a fault reads as none, and would be written over.
    if let Some(fault) = file.and_then(|file| file.faults.first()) {
        bail!("nothing was added; fix this first: {fault}");
    }
    let held = file.and_then(|file| file.get(key));
    let mut seen = HashSet::new();
    let all = held.into_iter().chain([items]).flat_map(strings);
    Ok(all.filter(|item| seen.insert(*item)).collect())
}

/// The list that `file` has for `key`, without `items`.
fn reduced(file: Option<&SettingsFile>, key: &Key, items: &Value) -> Result<Value> {
    let held = Vec::from_iter(
        file.and_then(|file| file.get(key))
            .into_iter()
            .flat_map(strings),
    );
    let unwanted = Vec::from_iter(strings(items));
    if let Some(item) = unwanted.iter().find(|item| !held.contains(item)) {
        bail!("`{key}` does not hold `{item}` in this file");
    }
    Ok(held
        .into_iter()
        .filter(|item| !unwanted.contains(item))
        .collect())
}

/// Makes edits in one directory take turns, where the system can lock one.
fn lock(directory: &Path) -> Option<File> {
    let held = File::open(directory).ok()?;
    held.lock().ok().map(|()| held)
}

fn edited(text: &str, key: &Key, value: Option<&Value>) -> Result<String> {
    ensure!(
        !text.contains(char::REPLACEMENT_CHARACTER),
        "it is not UTF-8; save it as UTF-8 and try again"
    );
    let document = CstRootNode::parse(text, &SYNTAX)?;
    let root = document.object_value_or_set();
    let sections = named(&root, key.section).filter_map(|section| section.object_value());
    // A key may stand twice, and no stale copy may be left to win.
    let mut copies: Vec<_> = sections
        .flat_map(|section| named(&section, key.name))
        .collect();
    if let Some(value) = value {
        match copies.pop() {
            Some(last) => replace(&last, value),
            None => {
                let section = root.object_value_or_create(key.section).with_context(|| {
                    format!(
                        "its `{}` is not an object; fix that and try again",
                        key.section
                    )
                })?;
                section.append(key.name, input(value));
            }
        }
    }
    copies.into_iter().for_each(CstObjectProp::remove);
    Ok(document.to_string())
}

/// In a list with comments, the items that stay keep their place, and so their comments.
fn replace(property: &CstObjectProp, value: &Value) {
    let commented =
        (property.array_value()).filter(|list| list.children().iter().any(CstNode::is_comment));
    let Some((list, wanted)) = commented.zip(value.as_array()) else {
        return property.set_value(input(value));
    };
    let mut missing = wanted.clone();
    for item in list.elements() {
        match missing
            .iter()
            .position(|new| Some(new) == item.to_serde_value().as_ref())
        {
            Some(index) => drop(missing.remove(index)),
            None => item.remove(),
        }
    }
    missing
        .iter()
        .for_each(|item| drop(list.append(input(item))));
}

fn named(object: &CstObject, name: &'static str) -> impl Iterator<Item = CstObjectProp> + use<> {
    let properties = object.properties().into_iter();
    properties.filter(move |property| property.decoded_name().as_deref() == Some(name))
}
