//! Untrusted text with its provenance, and the ways to make one body from others (gate 2).

use std::collections::HashMap;

use serde::Serialize;

use super::{BodyHash, Label, Provenance};

/// One untrusted text. No method can make its label more trusted.
///
/// A body is not a string, so it cannot end up among the instructions by accident:
///
/// ```compile_fail,E0277
/// use fencepost::boundary::{Body, Instructions, Label};
///
/// let body = Body::new("Simmer for an hour.", "soup.md", Label::External);
/// Instructions::new(body);
/// ```
///
/// ```compile_fail,E0277
/// use fencepost::boundary::{Body, Instructions, Label};
///
/// let body = Body::new("Simmer for an hour.", "soup.md", Label::External);
/// Instructions::new(format!("List the steps of {body}"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    text: String,
    source: String,
    provenance: Provenance,
    flags: Vec<Flag>,
}

/// A scanner's finding, as it travels with a body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Flag {
    /// The id of the rule.
    pub rule: String,
    /// `low` or `high`.
    pub severity: String,
    /// The line on which the finding starts, from 1.
    pub line: usize,
    /// The offset of its first byte in the body.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
}

impl Body {
    /// A text as it came from `source`, with the label that the caller gives it.
    pub fn new(text: impl Into<String>, source: impl Into<String>, label: Label) -> Self {
        let text = text.into();
        Self {
            provenance: Provenance {
                hash: BodyHash::of(&text),
                label,
                parents: Vec::new(),
            },
            text,
            source: source.into(),
            flags: Vec::new(),
        }
    }

    /// A text made from others, such as a summary. It gets the least trusted of their labels, or
    /// [`Label::Unknown`] when there are none.
    pub fn derive<'p>(
        text: impl Into<String>,
        source: impl Into<String>,
        parents: impl IntoIterator<Item = &'p Provenance>,
    ) -> Self {
        let mut parents = parents.into_iter().peekable();
        let label = parents.peek().map_or(Label::Unknown, |first| first.label);
        parents.fold(Self::new(text, source, label), Self::inheriting)
    }

    /// Adds what is known of this same text, or of one that it was made from.
    #[must_use]
    pub fn inheriting(mut self, known: &Provenance) -> Self {
        self.provenance.inherit(known);
        self
    }

    /// Attaches a scanner's findings.
    #[must_use]
    pub fn with_flags(mut self, flags: impl IntoIterator<Item = Flag>) -> Self {
        self.flags.extend(flags);
        self
    }

    /// At most the first `max_bytes`, cut between characters, with the findings that start there.
    #[must_use]
    pub fn truncate(&self, max_bytes: usize) -> Self {
        let mut end = max_bytes.min(self.text.len());
        while !self.text.is_char_boundary(end) {
            end -= 1;
        }
        let kept = self.flags.iter().filter(|flag| flag.start < end);
        let kept = kept.map(|flag| Flag {
            end: flag.end.min(end),
            ..flag.clone()
        });
        Self::derive(&self.text[..end], &self.source, [&self.provenance]).with_flags(kept)
    }

    /// The parts in order, with a line feed between each two, and all their findings.
    pub fn merge(parts: &[Self], source: impl Into<String>) -> Self {
        let (mut flags, mut offset, mut lines) = (Vec::new(), 0, 0);
        for part in parts {
            flags.extend(part.flags.iter().map(|flag| Flag {
                line: flag.line + lines,
                start: flag.start + offset,
                end: flag.end + offset,
                ..flag.clone()
            }));
            offset += part.text.len() + 1;
            lines += part.text.split('\n').count();
        }
        let texts: Vec<_> = parts.iter().map(Self::expose_untrusted).collect();
        Self::derive(texts.join("\n"), source, parts.iter().map(Self::provenance)).with_flags(flags)
    }

    /// The text itself, to scan, store or summarise. Never put it in [`Instructions`].
    ///
    /// [`Instructions`]: super::Instructions
    pub fn expose_untrusted(&self) -> &str {
        &self.text
    }

    /// Where the text came from. Its author may have chosen this name too.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The text's hash, label and parents.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The findings that travel with the text.
    pub fn flags(&self) -> &[Flag] {
        &self.flags
    }
}

/// Keeps one body of each text, at its first place, with the label and source of its least trusted
/// copy, and the parents and findings of all.
pub fn dedupe(bodies: impl IntoIterator<Item = Body>) -> Vec<Body> {
    let mut places = HashMap::new();
    let mut unique: Vec<Body> = Vec::new();
    for mut body in bodies {
        let place = *places.entry(body.provenance.hash).or_insert(unique.len());
        let Some(first) = unique.get_mut(place) else {
            unique.push(body);
            continue;
        };
        if body.provenance.label > first.provenance.label {
            first.source = body.source;
        }
        first.provenance.inherit(&body.provenance);
        body.flags.retain(|flag| !first.flags.contains(flag));
        first.flags.append(&mut body.flags);
    }
    unique
}
