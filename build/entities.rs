//! HTML's named character references, as a sorted table without pointers.

use std::collections::BTreeMap;

use crate::table;

pub fn tables() -> String {
    let named = htmlize::ENTITIES.entries().filter_map(|(name, value)| {
        let name = str::from_utf8(name).ok()?.strip_prefix('&')?;
        let first = str::from_utf8(value).ok()?.chars().next()?;
        Some((name.strip_suffix(';')?, first))
    });
    let (mut names, mut rows) = (String::new(), Vec::new());
    for (name, character) in BTreeMap::from_iter(named) {
        rows.push((names.len(), names.len() + name.len(), character));
        names += name;
    }
    format!("const ENTITY_NAMES: &str = {names:?};\n")
        + &table("ENTITIES", "(u16, u16, char)", &rows)
}
