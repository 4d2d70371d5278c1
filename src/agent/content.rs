//! The text that a model reads in a tool's response, whatever its shape.

use std::borrow::Cow;

use crate::event::{Block, Json, Output};

const MAX_LABEL_BYTES: usize = "application/pdf".len();

/// Reads a string, a list of content blocks or any other JSON.
pub fn output(response: Json<'_>) -> Output<'_> {
    let mut content = Content::default();
    content.add(response);
    Output {
        blocks: blocks(response),
        ..content.finish()
    }
}

/// Each of MCP's content blocks but media, or any other JSON as one block.
pub fn blocks(response: Json<'_>) -> Vec<Block<'_>> {
    let list = Some(response.get("content"))
        .filter(|list| list.is_array())
        .unwrap_or(response);
    if !list.items().any(|block| block.get("type").str() == "text") {
        let is_json = response.is_array() || response.is_object();
        return Vec::from_iter(is_json.then_some(Block::Json(response)));
    }
    let blocks = list.items().filter(|&block| !is_media(block));
    let text = |block| match Json::get(block, "text").as_str() {
        Some(text) if block.get("type").str() == "text" => Block::Text(text),
        _ => Block::Json(block),
    };
    blocks.map(text).collect()
}

/// Joins texts by line feeds, so that an attack split over neighbours is scanned whole.
#[derive(Default)]
pub struct Content<'a> {
    output: Output<'a>,
    /// Kept for the end, where they part no neighbours.
    keys: String,
}

impl<'a> Content<'a> {
    pub fn add_text(&mut self, text: &'a str) {
        if self.output.text.is_empty() {
            self.output.text = Cow::Borrowed(text);
        } else if !text.is_empty() {
            self.output.text.to_mut().extend(["\n", text]);
        }
    }

    /// Adds every string, number and key, except the bytes of media and the names of block types.
    pub fn add(&mut self, value: Json<'a>) {
        if let Some(leaf) = value.as_str().or(value.as_number()) {
            return self.add_text(leaf);
        }
        value.items().for_each(|item| self.add(item));
        let is_media = is_media(value);
        for (key, field) in value.entries() {
            match (key, field.str()) {
                ("type", "text") => {}
                ("type" | "mimeType" | "media_type", label)
                    if is_media
                        && label.len() <= MAX_LABEL_BYTES
                        && !field.is_object()
                        && !field.is_array() => {}
                ("text" | "content" | "source", _) => self.add(field),
                ("data" | "base64" | "blob" | "image_data", bytes)
                    if is_media && is_base64(bytes) =>
                {
                    self.output.has_media = true;
                }
                _ => {
                    self.keys.extend(["\n", key]);
                    self.add(field);
                }
            }
        }
    }

    /// For a response that the agent puts into words of its own.
    pub fn drop_keys(&mut self) {
        self.keys.clear();
    }

    pub fn finish(mut self) -> Output<'a> {
        if !self.keys.is_empty() {
            self.output.text.to_mut().push_str(&self.keys);
        }
        self.output
    }
}

pub fn is_media(object: Json<'_>) -> bool {
    object.entries().any(|(key, value)| {
        matches!(key, "type" | "mimeType" | "media_type")
            && ["image", "audio", "video", "application/pdf"]
                .iter()
                .any(|kind| value.str().starts_with(kind))
    })
}

/// A label alone must not keep words from being scanned.
pub fn is_base64(text: &str) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'=');
    !text.is_empty() && text.bytes().fold(true, |all, byte| all & is_digit(byte))
}

/// The paths that a text names with `@path` or `@"a path"`, with and without what may trail them.
pub fn mentions(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let mut read_up_to = 0;
    let written = text.match_indices('@').filter_map(move |(at, _)| {
        if at < read_up_to || text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let rest = &text[at + 1..];
        if let Some(quoted) = rest.strip_prefix('"') {
            return quoted.split('"').next();
        }
        let is_end = |&(at, space): &(usize, &str)| space != " " || !rest[..at].ends_with('\\');
        let end = rest
            .match_indices(char::is_whitespace)
            .find(is_end)
            .map_or(rest.len(), |(end, _)| end);
        read_up_to = at + 1 + end;
        Some(&rest[..end])
    });
    written.flat_map(readings)
}

fn readings(written: &str) -> Vec<Cow<'_, str>> {
    let without_lines = written.split('#').next().unwrap_or_default();
    let bare = without_lines.trim_end_matches(|c: char| !c.is_alphanumeric());
    // Claude Code ends a path at its last ASCII letter or digit.
    let ascii = without_lines.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut paths = vec![written, without_lines, bare, ascii];
    paths.retain(|path| !path.is_empty());
    paths.dedup();
    paths
        .into_iter()
        .map(|path| path.replace(r"\ ", " ").into())
        .collect()
}
