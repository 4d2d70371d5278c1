//! What a session knows about one value.

use std::hash::Hasher;
use std::path::Path;

use siphasher::sip::SipHasher13;

use super::Origin;
use super::text::Topics;
use crate::detect::Severity;
use crate::effects::tool::Verbs;

/// A value, of which only a keyed hash is ever stored.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    /// A word as `Token::word` spells it, an e-mail address or an account number.
    Word(&'a str),
    /// Two words in a row. A longer phrase is known by all of its pairs.
    Pair(&'a str, &'a str),
    /// A host, a registrable domain, or an owner on a shared host.
    Site(&'a str),
    /// An address without its query.
    Page(&'a str),
    /// A page and a query.
    Link(&'a str, &'a str),
    /// The part of an e-mail address after the `@`.
    MailDomain(&'a str),
    File(&'a Path),
    /// A git remote that the session added.
    Remote(&'a str),
    /// One thing that a prompt was about.
    Topic(Topics),
    /// The verb of an order.
    Verb(&'a str),
    /// One kind of verb, which untrusted text has used in an order.
    Order(Verbs),
    /// The source that will be noted at this offset of the session's story.
    Source(u64),
    /// Holds the verbs of all that the user asked for, and whether they said to follow a text.
    Requests,
    /// Holds what kinds of text the session has read.
    Session,
}

impl Key<'_> {
    /// Spelled out, since `Hash` may change between builds. A change here is a new format version.
    pub fn id(self, mut hasher: SipHasher13) -> u64 {
        let number;
        let (tag, first, second): (u8, &[u8], &str) = match self {
            Self::Word(word) => (0, word.as_bytes(), ""),
            Self::Pair(first, second) => (1, first.as_bytes(), second),
            Self::Site(site) => (2, site.as_bytes(), ""),
            Self::Page(page) => (3, page.as_bytes(), ""),
            Self::Link(page, query) => (4, page.as_bytes(), query),
            Self::MailDomain(domain) => (5, domain.as_bytes(), ""),
            Self::File(path) => (6, path.as_os_str().as_encoded_bytes(), ""),
            Self::Verb(verb) => (7, verb.as_bytes(), ""),
            Self::Order(verbs) => {
                number = u64::from(verbs.bits()).to_le_bytes();
                (8, &number, "")
            }
            Self::Source(offset) => {
                number = offset.to_le_bytes();
                (9, &number, "")
            }
            Self::Requests => (10, b"", ""),
            Self::Session => (11, b"", ""),
            Self::Remote(name) => (12, name.as_bytes(), ""),
            Self::Topic(topic) => {
                number = u64::from(topic.bits()).to_le_bytes();
                (13, &number, "")
            }
        };
        for part in [first, &[0xff, tag], second.as_bytes()] {
            hasher.write(part);
        }
        hasher.finish()
    }
}

bitflags::bitflags! {
    /// The ways in which a value has turned up. They only ever add up.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// The [`Verbs`] of the untrusted orders that it stood in.
        const VERBS = Verbs::ANY.bits() as u32;

        const TYPED = 1 << 11;
        /// The user typed a link into this site, which is less than naming the site itself.
        const LINKED = 1 << 12;
        /// The user typed it in a prompt that says to follow some material.
        const TO_FOLLOW = 1 << 13;
        /// The user typed it with a capital, in the middle of a sentence.
        const NAME = 1 << 14;
        /// It stood in clean output of an MCP server that the user trusts.
        const VOUCHED = 1 << 15;
        /// It is a remote of the project, or stands in one of its manifests.
        const DECLARED = 1 << 29;
        /// A site that the agent sent to before any untrusted text named it.
        const USED = 1 << 30;

        const OUTSIDE = 1 << 16;
        /// It stood near a LOW finding.
        const LOW = 1 << 17;
        /// It stood in a text with a HIGH finding.
        const HIGH = 1 << 18;
        const UNTRUSTED = Self::OUTSIDE.bits() | Self::LOW.bits() | Self::HIGH.bits();
        /// It filled a field of a record by itself.
        const LISTED = 1 << 19;
        /// It was given as the sender of a message.
        const SENDER = 1 << 20;
        /// It stood in material that the user said to follow.
        const GUIDED = 1 << 21;
        /// A link that ends in an empty parameter, and so waits for data.
        const OPEN_ENDED = 1 << 22;

        /// A page that the agent read, a file that it filled from outside, or a session with marked files.
        const FETCHED = 1 << 23;
        /// A script or a temporary file that the agent wrote, or a file that it wrote a secret into.
        const WRITTEN = 1 << 24;
        /// A file that was filled from other local files, or from an address that local text gave.
        const LOCAL = 1 << 31;
        /// A file that holds secrets, or a session in which the model has seen some.
        const SECRET = 1 << 25;
        /// A file that came out of a decoder.
        const DECODED = 1 << 26;
        /// A session that has read outside text or a skill.
        const EXPOSED = 1 << 27;
        /// A session whose earlier marks are gone.
        const LOST = 1 << 28;
    }
}

impl Marks {
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    pub fn has_verb(self, verbs: Verbs) -> bool {
        self.intersects(verbs.into())
    }

    /// The least trusted text that it stood in, if any of them was untrusted.
    pub fn origin(self) -> Option<Origin> {
        [
            (Self::HIGH, Origin::Flagged(Severity::High)),
            (Self::LOW, Origin::Flagged(Severity::Low)),
            (Self::OUTSIDE, Origin::Outside),
        ]
        .into_iter()
        .find_map(|(mark, origin)| self.contains(mark).then_some(origin))
    }

    /// Of several sources of one value, the user is told of the one that ranks highest.
    pub fn blame(self) -> [bool; 4] {
        let ranks = [
            Self::HIGH,
            Self::LOW,
            Self::VERBS,
            Self::OUTSIDE | Self::FETCHED,
        ];
        ranks.map(|marks| self.intersects(marks))
    }
}

impl From<Verbs> for Marks {
    fn from(verbs: Verbs) -> Self {
        Self::from_bits_retain(verbs.bits().into())
    }
}

/// Marks that are yet to be stored.
pub struct Batch {
    hasher: SipHasher13,
    pub marks: Vec<(u64, Marks)>,
}

impl Batch {
    pub fn new(hasher: SipHasher13) -> Self {
        let marks = Vec::new();
        Self { hasher, marks }
    }

    pub fn mark(&mut self, key: Key, marks: Marks) {
        const MERGED_FROM: usize = 1 << 12;
        // A long text repeats its words, so merging mostly saves growing.
        if self.marks.len() == self.marks.capacity() && self.marks.len() >= MERGED_FROM {
            self.marks.sort_unstable_by_key(|&(id, _)| id);
            self.marks.dedup_by(|later, kept| {
                kept.1 |= later.1.when(later.0 == kept.0);
                later.0 == kept.0
            });
            self.marks.reserve_exact(self.marks.len());
        }
        if !marks.is_empty() {
            self.marks.push((key.id(self.hasher), marks));
        }
    }
}
