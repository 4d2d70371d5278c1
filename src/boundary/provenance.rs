//! Which text a body is, how far it is trusted, and what it was made from.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

/// How far a text is trusted. The greater label is the less trusted, so `max` combines two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    /// The caller vouches for the text. It is still quoted.
    Internal,
    /// Nobody said where the text came from. Handle it as external.
    Unknown,
    /// The text came from outside.
    External,
}

impl Label {
    /// The label as a packet spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Internal => "internal",
            Self::Unknown => "unknown",
            Self::External => "external",
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Label {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Internal, Self::Unknown, Self::External]
            .into_iter()
            .find(|label| label.name() == name)
            .ok_or("a label is internal, external or unknown")
    }
}

/// The SHA-256 of a text. It prints as 64 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyHash([u8; 32]);

impl BodyHash {
    /// The hash of `text`, as UTF-8.
    pub fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    /// The first 12 digits, for people to type.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl fmt::Display for BodyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.0))
    }
}

impl FromStr for BodyHash {
    type Err = &'static str;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        let bytes = hex::FromHex::from_hex(digits);
        bytes.map(Self).or(Err("a SHA-256 is 64 hex digits"))
    }
}

impl Serialize for BodyHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for BodyHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = String::deserialize(deserializer)?;
        digits.parse().map_err(serde::de::Error::custom)
    }
}

/// What is known of a text, without the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Provenance {
    /// Names the text.
    #[serde(rename = "sha256")]
    pub hash: BodyHash,
    /// How far the text is trusted.
    pub label: Label,
    /// The texts that it was made from, in order of hash.
    pub parents: Vec<BodyHash>,
}

impl Provenance {
    /// Takes on what `other` knows of the same text, or of one that this text was made from.
    pub(super) fn inherit(&mut self, other: &Self) {
        self.label = self.label.max(other.label);
        let parents = match other.hash == self.hash {
            true => other.parents.as_slice(),
            false => &[other.hash],
        };
        for parent in parents {
            if let Err(place) = self.parents.binary_search(parent) {
                self.parents.insert(place, *parent);
            }
        }
    }
}
