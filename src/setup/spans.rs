//! A JSON or TOML document with the place of each value, for edits that leave every other byte alone.

use std::ops::Range;

use anyhow::{Result, anyhow};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Json,
    Toml,
}

pub struct Node {
    pub span: Range<usize>,
    /// Where its key starts, for a field of a table.
    pub key_start: usize,
    pub content: Content,
}

pub enum Content {
    String(String),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
    Other,
}

impl Node {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self> {
        let line = |offset: usize| {
            text.as_bytes()[..offset]
                .split(|&byte| byte == b'\n')
                .count()
        };
        let broken = |offset| {
            anyhow!(
                "line {} cannot be read; fix that and try again",
                line(offset)
            )
        };
        let content = match syntax {
            Syntax::Json => {
                let parsed = jsonc_parser::parse_to_ast(
                    text,
                    &Default::default(),
                    &crate::config::file::SYNTAX,
                );
                let root = parsed.map_err(|error| broken(error.range().start))?.value;
                root.map_or(Content::Other, |root| from_json(root, 0).content)
            }
            Syntax::Toml => {
                let parsed = DeTable::parse(text);
                let root =
                    parsed.map_err(|error| broken(error.span().unwrap_or_default().start))?;
                toml_table(root.get_ref())
            }
        };
        Ok(Self {
            span: 0..text.len(),
            key_start: 0,
            content,
        })
    }

    pub fn fields(&self) -> &[(String, Self)] {
        match &self.content {
            Content::Table(fields) => fields,
            _ => &[],
        }
    }

    /// Of two equal keys the last counts, as in JavaScript.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let field = self.fields().iter().rfind(|(name, _)| name == key);
        field.map(|(_, node)| node)
    }

    pub fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn items(&self) -> Option<&[Self]> {
        match &self.content {
            Content::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.content {
            Content::String(text) => Some(text),
            _ => None,
        }
    }
}

/// A string as both syntaxes write it.
pub fn quoted(text: &str) -> String {
    Value::to_string(&json!(text)).replace('\x7f', "\\u007f")
}

fn from_json(value: ast::Value<'_>, key_start: usize) -> Node {
    let span = value.start()..value.end();
    let content = match value {
        ast::Value::StringLit(text) => Content::String(text.value.into_owned()),
        ast::Value::Array(list) => Content::List(
            list.elements
                .into_iter()
                .map(|item| from_json(item, 0))
                .collect(),
        ),
        ast::Value::Object(table) => {
            let field = |field: ast::ObjectProp<'_>| {
                let start = field.start();
                (field.name.into_string(), from_json(field.value, start))
            };
            Content::Table(table.properties.into_iter().map(field).collect())
        }
        _ => Content::Other,
    };
    Node {
        span,
        key_start,
        content,
    }
}

fn from_toml(value: &Spanned<DeValue<'_>>, key_start: usize) -> Node {
    let content = match value.get_ref() {
        DeValue::String(text) => Content::String(text.to_string()),
        DeValue::Array(list) => Content::List(list.iter().map(|item| from_toml(item, 0)).collect()),
        DeValue::Table(table) => toml_table(table),
        _ => Content::Other,
    };
    Node {
        span: value.span(),
        key_start,
        content,
    }
}

fn toml_table(table: &DeTable<'_>) -> Content {
    let fields = table.iter().map(|(key, value)| {
        (
            key.get_ref().to_string(),
            from_toml(value, key.span().start),
        )
    });
    Content::Table(fields.collect())
}
