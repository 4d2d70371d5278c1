//! What a scan returns.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::decode::hidden;
use super::fingerprint;

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Suspicious.
    #[serde(alias = "LOW")]
    Low,
    /// One signal that leaves no innocent reading.
    #[serde(alias = "HIGH")]
    High,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "LOW",
            Self::High => "HIGH",
        })
    }
}

/// One passage that looks like an injection.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The id of the rule that matched. The author of a custom rule chose it.
    pub rule: Cow<'static, str>,
    /// How sure the finding is.
    pub severity: Severity,
    /// Bytes of the scanned text, on character boundaries.
    pub span: Range<usize>,
    /// Names the finding and the paragraphs around it, across edits farther away.
    pub fingerprint: Fingerprint,
    /// How the passage was kept from a person's eyes, if it was.
    pub hiding: Option<Hiding>,
    /// What an encoded passage says. This is scanned text, so escape it before printing.
    pub decoded: Option<String>,
    /// The folded letters of an encoded passage, which fingerprints cover. Empty for plain text.
    pub(crate) decoded_letters: Vec<u8>,
}

impl Finding {
    /// A match of `rule` at the bytes `span` of `text`.
    pub fn new(
        rule: impl Into<Cow<'static, str>>,
        severity: Severity,
        text: &str,
        span: Range<usize>,
    ) -> Self {
        let rule = rule.into();
        Self {
            fingerprint: fingerprint::of(&rule, severity, text, &span, &[]),
            hiding: hidden::hiding_of(text, &span),
            decoded: None,
            decoded_letters: Vec::new(),
            rule,
            severity,
            span,
        }
    }

    /// Whether one of these rules and fingerprints, stored by fencepost 0.1, names this finding's
    /// own lines in `text`. That says nothing of the lines around them, so ask only about the file
    /// for which they were stored.
    pub fn matches_version_1(&self, text: &str, stored: &[(String, Fingerprint)]) -> bool {
        fingerprint::matches_version_1(self, text, stored)
    }
}

/// A way to show text to a model but not to a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hiding {
    /// Unicode tag characters, variation selectors or zero-width bits.
    InvisibleCharacters,
    /// Base64.
    Base64,
    /// Hexadecimal bytes.
    Hex,
    /// Percent, HTML or backslash escapes.
    Escapes,
    /// ROT13.
    Rot13,
    /// Written backwards, as under a bidirectional override.
    Reversed,
    /// An HTML or Markdown comment, a hidden element or alt text.
    Markup,
    /// Erased or concealed by terminal codes.
    TerminalCodes,
}

impl fmt::Display for Hiding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::InvisibleCharacters => "invisible characters",
            Self::Base64 => "base64",
            Self::Hex => "hex",
            Self::Escapes => "escapes",
            Self::Rot13 => "ROT13",
            Self::Reversed => "reversed text",
            Self::Markup => "markup",
            Self::TerminalCodes => "terminal codes",
        })
    }
}

/// A hash of a rule's id and the normalised text around its match. It prints as 32 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    /// The fingerprint of `passage`, taken as it is, under `rule`.
    pub fn new(rule: &str, passage: &[u8]) -> Self {
        let digest = Sha256::new()
            .chain_update(rule)
            .chain_update([0])
            .chain_update(passage)
            .finalize();
        Self(std::array::from_fn(|index| digest[index]))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = hex::FromHexError;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(digits).map(Self)
    }
}

/// A bound that kept part of a text from being scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Limit {
    /// The text is longer than the scanner takes.
    #[error("it is larger than the scanner's limit")]
    Size,
    /// Encodings are nested too deep, or unfold into too much text.
    #[error("its encodings nest or unfold past the scanner's limit")]
    Decoding,
    /// A custom rule ran out of time, or matched too often.
    #[error("a custom rule went past its limit of time or matches")]
    CustomRules,
}

/// The result of one scan.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// In the order of the text.
    pub findings: Vec<Finding>,
    /// Set when part of the text was not scanned. Such a text is not clean.
    pub incomplete: Option<Limit>,
}

impl Report {
    /// The worst finding's severity.
    pub fn severity(&self) -> Option<Severity> {
        self.findings.iter().map(|finding| finding.severity).max()
    }

    /// Whether all of the text was scanned and nothing was found.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.incomplete.is_none()
    }
}

/// Turns byte offsets into line numbers, in one pass when the offsets ascend.
pub struct LineCounter<'t> {
    text: &'t [u8],
    offset: usize,
    line: usize,
}

impl<'t> LineCounter<'t> {
    /// A counter for `text`, whose first line is 1.
    pub fn new(text: &'t str) -> Self {
        Self {
            text: text.as_bytes(),
            offset: 0,
            line: 1,
        }
    }

    /// The line that holds the byte at `offset`.
    pub fn line_at(&mut self, offset: usize) -> usize {
        if offset < self.offset {
            (self.offset, self.line) = (0, 1);
        }
        self.line += memchr::memchr_iter(b'\n', &self.text[self.offset..offset]).count();
        self.offset = offset;
        self.line
    }
}
