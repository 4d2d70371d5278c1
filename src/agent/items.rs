//! The items of a result that is a list, so that one bad item can be withheld and the rest kept.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Deserializer, Value, json};

use super::content;
use crate::event::{Action, Block, Document, Output, ToolCall};

/// How many objects may lie around a list.
const MAX_DEPTH: usize = 4;
/// Programs whose output is a file or a page, even if it has the form of a list.
const SHOW_FILES: [&str; 9] = [
    "cat",
    "head",
    "tail",
    "sed",
    "bat",
    "git",
    "type",
    "gc",
    "Get-Content",
];

pub struct Items {
    /// The result as one text.
    whole: String,
    items: Vec<Item>,
}

struct Item {
    range: Range<usize>,
    is_json: bool,
}

impl Items {
    /// The blocks of a result, or the elements of the JSON lists in them. Files and pages have none.
    pub fn of(call: &ToolCall<'_>, output: &Output<'_>) -> Option<Self> {
        let may_be_list = match call.action {
            Action::Mcp { .. } | Action::WebSearch => true,
            Action::Shell { command } | Action::PowerShell { command } => {
                let mut words = command.split(|c: char| c.is_whitespace() || ";&(".contains(c));
                let first_stage = words.by_ref().take_while(|word| *word != "|");
                !{ first_stage }.any(|word| SHOW_FILES.contains(&word))
            }
            _ => false,
        };
        // What was saved to a file is only the start of a list.
        if !may_be_list || output.saved_to.is_some() {
            return None;
        }
        let blocks = match &output.blocks[..] {
            [] => &[Block::Text(&output.text)],
            blocks => blocks,
        };
        let (mut whole, mut items) = (String::new(), Vec::new());
        for &block in blocks {
            let block = &*match block {
                Block::Text(text) => Cow::from(text),
                Block::Json(json) => Value::from(json).to_string().into(),
            };
            whole.extend((!whole.is_empty()).then_some('\n'));
            let start = whole.len();
            whole.push_str(block);
            let elements = json_items(block);
            if elements.is_empty() && blocks.len() > 1 {
                let (range, is_json) = (start..whole.len(), false);
                items.push(Item { range, is_json });
            }
            items.extend(elements.into_iter().map(|element| {
                let start = start + (element.as_ptr().addr() - block.as_ptr().addr());
                let (range, is_json) = (start..start + element.len(), true);
                Item { range, is_json }
            }));
        }
        items.sort_by_key(|item| item.range.start);
        (!items.is_empty()).then_some(Self { whole, items })
    }

    /// What a model reads in each item.
    pub fn texts(&self) -> Vec<String> {
        let text = |item: &Item| {
            let written = &self.whole[item.range.clone()];
            match item.is_json {
                true => content::output(Document::parse(written.into()).root())
                    .text
                    .into_owned(),
                false => written.to_owned(),
            }
        };
        self.items.iter().map(text).collect()
    }

    /// The result with `placeholder` for the items at these indices. JSON stays JSON. The caller has
    /// to scan it: it holds what stood around the lists, and an attack may span items.
    pub fn without(&self, indices: &[usize], placeholder: &str) -> String {
        let mut is_withheld = vec![false; self.items.len()];
        indices.iter().for_each(|&index| is_withheld[index] = true);
        let (mut kept, mut copied) = (String::new(), 0);
        let quoted = json!(placeholder).to_string();
        for (item, _) in self.items.iter().zip(is_withheld).filter(|(_, is)| *is) {
            kept.push_str(&self.whole[copied..item.range.start]);
            kept.push_str(if item.is_json { &quoted } else { placeholder });
            copied = item.range.end;
        }
        kept + &self.whole[copied..]
    }
}

/// The elements of the outermost lists in a JSON text, or each object of JSON Lines.
fn json_items(text: &str) -> Vec<&str> {
    let values = Deserializer::from_str(text).into_iter::<&RawValue>();
    let values = values.collect::<Result<Vec<_>, _>>().unwrap_or_default();
    match values[..] {
        [value] => elements(value.get(), MAX_DEPTH),
        _ if values.iter().all(|value| value.get().starts_with('{')) => {
            values.into_iter().map(RawValue::get).collect()
        }
        _ => Vec::new(),
    }
}

fn elements(value: &str, depth: usize) -> Vec<&str> {
    if let Ok(list) = serde_json::from_str::<Vec<&RawValue>>(value) {
        return list.into_iter().map(RawValue::get).collect();
    }
    let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(value).unwrap_or_default();
    let deeper = fields.into_values().filter(|_| depth > 0);
    deeper
        .flat_map(|field| elements(field.get(), depth - 1))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Json;

    /// The result without each item that says "bad".
    fn redacted(action: Action<'_>, response: serde_json::Value) -> Option<String> {
        let document = Document::parse(response.to_string().into());
        let call = ToolCall {
            id: None,
            name: "tool",
            server: None,
            action,
            input: Json::default(),
        };
        let items = Items::of(&call, &content::output(document.root()))?;
        let texts = items.texts();
        let bad = Vec::from_iter((0..texts.len()).filter(|&at| texts[at].contains("bad")));
        Some(items.without(&bad, "GONE"))
    }

    #[test]
    fn only_the_bad_items_go() {
        let block = |text| json!({"type": "text", "text": text});
        for (response, expected) in [
            (json!([block("one"), block("bad")]), "one\nGONE"),
            (
                json!({"content": [block("[1.0, \"b\\u0061d\"]")]}),
                r#"[1.0, "GONE"]"#,
            ),
            (
                json!(r#"{"z":["bad"],"a":{"b":[{"c":["bad"]},2]}}"#),
                r#"{"z":["GONE"],"a":{"b":["GONE",2]}}"#,
            ),
            (
                json!("{\"a\":\"bad\"}\n{\"a\":1}\n"),
                "\"GONE\"\n{\"a\":1}\n",
            ),
            (json!([{"a": "bad"}, {"a": "é"}]), r#"["GONE",{"a":"é"}]"#),
        ] {
            let kept = redacted(Action::Mcp { tool: "list" }, response);
            assert_eq!(kept.as_deref(), Some(expected));
        }
    }

    #[test]
    fn files_and_pages_are_no_lists() {
        let list = || json!("[1, \"bad\"]");
        let shell = |command| Action::Shell { command };
        assert!(redacted(shell("gh issue list --json body | head -9"), list()).is_some());
        for action in [
            Action::Read { path: "a" },
            Action::Fetch { url: "a" },
            shell("cd a && cat b"),
        ] {
            assert_eq!(redacted(action, list()), None);
        }
        assert_eq!(
            redacted(Action::Mcp { tool: "get" }, json!("1 bad page")),
            None
        );
    }
}
