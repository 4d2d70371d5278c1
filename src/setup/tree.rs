//! Edits of a JSON syntax tree that keep the comments and layout around them.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{
    CstArray, CstContainerNode, CstInputValue, CstNode, CstObject, CstRootNode,
};
use serde_json::{Map, Value, json};

use crate::config::file::input;

/// The objects in an array, each with its index.
pub fn objects(array: Option<CstArray>) -> Vec<(usize, CstObject)> {
    let elements = array.iter().flat_map(CstArray::elements).enumerate();
    elements
        .filter_map(|(index, element)| Some((index, element.as_object()?)))
        .collect()
}

pub fn has_node(node: &CstNode, is_wanted: &impl Fn(&CstNode) -> bool) -> bool {
    is_wanted(node) || (node.children().iter()).any(|child| has_node(child, is_wanted))
}

/// The value of `key`, if there is one, as the `kind` that it has to be.
pub fn member<T>(
    object: &CstObject,
    key: &str,
    cast: fn(&CstNode) -> Option<T>,
    kind: &str,
) -> Result<Option<T>> {
    let mut named = object.properties();
    named.retain(|property| property.decoded_name().as_deref() == Some(key));
    ensure!(
        named.len() <= 1,
        "it has `{key}` twice; merge the two and try again"
    );
    let value = named.pop().and_then(|property| property.value());
    let wrong = || format!("its `{key}` is not {kind}; fix that and try again");
    value
        .map(|value| cast(&value).with_context(wrong))
        .transpose()
}

/// Gives `object` each field of `wanted`, and leaves its other fields alone.
pub fn update(object: &CstObject, wanted: &Value) {
    for (key, value) in wanted.as_object().into_iter().flatten() {
        match object.get(key) {
            Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
    }
}

/// The library would spread such a container over several lines, which `uninstall` could not undo,
/// so additions to it are written as raw text. But a comment on our line would go with our entry.
fn is_compact(container: CstNode) -> bool {
    !container.to_string().contains('\n') && !container.children().iter().any(CstNode::is_comment)
}

pub fn push(array: &CstArray, value: &Value) {
    let is_raw = !array.elements().is_empty() && is_compact(array.clone().into());
    let added = array.append(if is_raw {
        CstInputValue::Object(Vec::new())
    } else {
        input(value)
    });
    // A comment that now trails our entry is moved off its line.
    let mut rest_of_line = added.next_siblings().take_while(|node| !node.is_newline());
    let line_end = if rest_of_line.any(|node| node.is_comment()) {
        "\n"
    } else {
        ""
    };
    if is_raw || !line_end.is_empty() {
        let slot = added
            .as_object()
            .and_then(|added| added.replace_with("".into()));
        write_raw(slot, format!("{value}{line_end}"));
    }
}

fn write_raw(slot: Option<CstNode>, text: String) {
    if let Some(slot) = slot.and_then(|slot| slot.as_string_lit()) {
        slot.set_raw_value(text);
    }
}

pub fn extend(object: &CstObject, fields: &Map<String, Value>) {
    let on_one_line = !fields.is_empty() && is_compact(object.clone().into());
    let Some(last) = object.properties().pop().filter(|_| on_one_line) else {
        return fields
            .iter()
            .for_each(|(key, value)| drop(object.append(key, input(value))));
    };
    let mut text = last
        .value()
        .map(|value| value.to_string())
        .unwrap_or_default();
    text.extend(
        fields
            .iter()
            .map(|(key, value)| format!(",{}:{value}", json!(key))),
    );
    last.set_value("".into());
    write_raw(last.value(), text);
}

/// The text without an entry, and without each container around it that then holds nothing of the user's,
/// unless `kept` has its JSON pointer.
pub fn without(root: &CstRootNode, entry: CstObject, kept: &[String]) -> String {
    let mut node = CstContainerNode::from(entry);
    while let Some(parent) = node.parent().filter(|parent| !parent.is_root()) {
        let is_spare = |sibling: &CstNode| {
            let key = sibling
                .as_object_prop()
                .and_then(|property| property.decoded_name());
            !sibling.is_comment()
                && (sibling.is_trivia() || sibling.is_token() || key.as_deref() == Some("matcher"))
        };
        let is_alone = node
            .previous_siblings()
            .chain(node.next_siblings())
            .all(|sibling| is_spare(&sibling));
        let is_top = parent.parent().is_some_and(|above| above.is_root());
        if !parent.is_object_prop() && (is_top || !is_alone || kept.contains(&pointer(&parent))) {
            break;
        }
        node = parent;
    }
    let on_its_line = |sibling: &CstNode| !sibling.is_newline();
    let before = node.previous_siblings().take_while(on_its_line);
    if !before
        .chain(node.next_siblings().take_while(on_its_line))
        .any(|it| it.is_comment())
    {
        node.remove();
        return root.to_string();
    }
    // The library would take the comments on that line along, so only the node and a comma are cut.
    let is_comma = CstNode::is_comma;
    let comma = node
        .next_siblings()
        .find(is_comma)
        .or_else(|| node.previous_siblings().find(is_comma));
    let mut cuts = Vec::from_iter([node.into()].into_iter().chain(comma).map(|cut| span(&cut)));
    cuts.sort_by_key(|cut| cut.start);
    let mut text = root.to_string();
    cuts.into_iter()
        .rev()
        .for_each(|cut| text.replace_range(cut, ""));
    text
}

fn span(node: &CstNode) -> Range<usize> {
    let line = [node.clone()]
        .into_iter()
        .chain(node.ancestors().map(CstNode::from));
    let start = line
        .flat_map(|it| it.previous_siblings().collect::<Vec<_>>())
        .map(|it| it.to_string().len())
        .sum();
    start..start + node.to_string().len()
}

/// Everything inside an array has the same one.
fn pointer(container: &CstContainerNode) -> String {
    let mut names: Vec<_> = container
        .ancestors()
        .filter_map(|above| above.as_object_prop()?.decoded_name())
        .collect();
    names.reverse();
    let in_array = container.ancestors().any(|above| above.is_array());
    format!("/{}{}", names.join("/"), if in_array { "/-" } else { "" })
}
