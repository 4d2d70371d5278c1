//! JSON that is opened one level at a time.
//!
//! What is not edited keeps its text. So a rewritten message loses no digit of a long number, and
//! may hold the lone surrogates that JavaScript servers write.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// An object's keys, each with the JSON text of its value.
#[derive(Clone, Default)]
pub struct Object<'a>(pub Vec<(String, Cow<'a, str>)>);

impl<'a> Object<'a> {
    /// `None` also when a key stands twice, because clients differ in which one they read.
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(name, _)| name == key)?;
        Some(value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn string(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.get(key)?).ok()
    }

    pub fn set(&mut self, key: &str, json: impl ToString) {
        let json = Cow::Owned(json.to_string());
        match self.0.iter_mut().find(|(name, _)| name == key) {
            Some((_, value)) => *value = json,
            None => self.0.push((key.to_owned(), json)),
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| name != key);
    }
}

impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (index, (key, value)) in self.0.iter().enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(f, "{comma}{}:{value}", json!(key))?;
        }
        f.write_str("}")
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object::default())
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            self.0.push((key, value.get().into()));
        }
        let distinct = HashSet::<&String>::from_iter(self.0.iter().map(|(key, _)| key)).len();
        match distinct == self.0.len() {
            true => Ok(self),
            false => Err(M::Error::custom("a key stands twice")),
        }
    }
}

/// The JSON text of each element of an array.
pub fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

pub fn array<T: std::borrow::Borrow<str>>(items: &[T]) -> String {
    format!("[{}]", items.join(","))
}

/// The messages of a line: one, or those of a batch.
pub fn messages(line: &str) -> Option<Vec<(&str, Object<'_>)>> {
    let texts = match is_batch(line) {
        true => items(line)?,
        false => vec![line.trim()],
    };
    let parse = |text| Some((text, Object::parse(text)?));
    texts.into_iter().map(parse).collect()
}

pub fn is_batch(line: &str) -> bool {
    line.trim_start().starts_with('[')
}

/// A JSON-RPC error for the request whose id is the JSON text `id`.
pub fn error(id: &str, message: &str) -> String {
    const INTERNAL_ERROR: i32 = -32603;
    let error = json!({"code": INTERNAL_ERROR, "message": message});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

/// Any JSON text as a value, with U+FFFD for what is not Unicode.
pub fn value(json: &str) -> Value {
    crate::event::Document::parse(json.into()).root().into()
}

/// An object that [`Object::parse`] refuses, written anew so that it can be edited.
pub fn without_repeated_keys(json: &str) -> Option<String> {
    Object::parse(json).is_none().then(|| rewritten(json))?
}

/// An object or an array as a lenient client reads it, in plain JSON.
pub fn rewritten(text: &str) -> Option<String> {
    let document = crate::event::Document::parse(text.into());
    let value = document
        .fault
        .is_none()
        .then(|| Value::from(document.root()))?;
    (value.is_object() || value.is_array()).then(|| value.to_string())
}

/// One line for these messages, or none for none.
pub fn line<T: std::borrow::Borrow<str>>(messages: &[T], is_batch: bool) -> String {
    match messages {
        [] => String::new(),
        [message] if !is_batch => format!("{}\n", message.borrow()),
        _ => array(messages) + "\n",
    }
}
