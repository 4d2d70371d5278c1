//! What a session knows about one value.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{BitAnd, BitOr, BitOrAssign};

/// A value, of which only the hash is ever stored.
#[derive(Clone, Copy, Hash)]
pub enum Key<'a> {
    /// A word as `text::Token::word` spells it, an e-mail address or an account number.
    Word(&'a str),
    /// Two words in a row. A longer phrase is known by all of its pairs.
    Pair(&'a str, &'a str),
    /// A host, or an owner on a shared host.
    Site(&'a str),
    /// A link without its query.
    Page(&'a str),
    /// A page that is only written down or passed on.
    Mention(&'a str),
    /// A page and a query.
    Link(&'a str, &'a str),
    /// The part of an e-mail address after the `@`.
    MailDomain(&'a str),
    File(&'a std::path::Path),
    /// Holds the verbs of everything that the user asked for, and whether they said to follow a text.
    Requests,
    /// One kind of verb, which untrusted text has used in an order.
    Order(Marks),
    /// The verb of an order.
    Verb(&'a str),
    /// A tool or a command, whatever its arguments are.
    Deed(&'a str),
    /// The untrusted text that will be noted at this offset in the list of sources.
    Source(u64),
    /// A call, and the id of a value that the user was asked about in it.
    Question(u64, u64),
}

impl Key<'_> {
    pub fn id(self) -> u64 {
        hash(self)
    }
}

/// The same in every process of one build, which is as long as a session needs it.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The ways in which a value has turned up. They only ever add up.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct Marks(pub u32);

impl Marks {
    pub const NONE: Self = Self(0);

    // A value carries the verbs of the untrusted orders that it stood in.
    pub const SEND: Self = Self(1);
    pub const PAY: Self = Self(1 << 1);
    pub const BUY: Self = Self(1 << 2);
    pub const DELETE: Self = Self(1 << 3);
    pub const CHANGE: Self = Self(1 << 4);
    pub const GRANT: Self = Self(1 << 5);
    pub const RUN: Self = Self(1 << 6);
    /// The order is about a password, a key or a right of access.
    pub const SECRET: Self = Self(1 << 7);
    pub const REPLY: Self = Self(1 << 8);
    /// Merges, publishes or deploys.
    pub const RELEASE: Self = Self(1 << 9);
    pub const OTHER_VERB: Self = Self(1 << 10);
    pub const ANY_VERB: Self = Self((1 << 11) - 1);

    /// The user typed or approved it.
    pub const TRUSTED: Self = Self(1 << 16);
    /// The user typed a link into this site, which is less than naming the site itself.
    pub const VISITED: Self = Self(1 << 17);
    /// The user typed it in a prompt that says to follow some material.
    pub const TO_FOLLOW: Self = Self(1 << 18);
    /// It stood in untrusted text.
    pub const SUPPLIED: Self = Self(1 << 19);
    /// It filled a field of a record by itself.
    pub const LISTED: Self = Self(1 << 20);
    /// It was given as the sender of a message.
    pub const SENDER: Self = Self(1 << 21);
    /// It stood in material that the user said to follow.
    pub const GUIDED: Self = Self(1 << 22);
    /// It stood in text that the scanner flagged.
    pub const FLAGGED: Self = Self(1 << 23);
    /// A file that holds untrusted output.
    pub const SAVED: Self = Self(1 << 24);
    /// The user typed it with a capital, in the middle of a sentence.
    pub const NAME: Self = Self(1 << 25);

    /// Those of a tool's verbs whose effect is hard to take back. An unknown tool has none.
    pub fn grave(self) -> Self {
        // "Add" may grant, but mostly it adds a comment or a label.
        let grant = Self::GRANT.when(!self.any(Self::CHANGE) || self.any(Self::SECRET));
        let grave = Self::PAY | Self::BUY | Self::DELETE | Self::SECRET | Self::RELEASE | grant;
        (self & grave).when(self != Self::ANY_VERB)
    }

    /// Each of its marks by itself.
    pub fn each(self) -> impl Iterator<Item = Self> {
        (0..u32::BITS)
            .map(|bit| Self(1 << bit))
            .filter(move |mark| self.any(*mark))
    }

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Of several sources of one value, the user is told of the one that ranks highest.
    pub fn blame(self) -> [bool; 3] {
        [Self::FLAGGED, Self::ANY_VERB, Self::SUPPLIED | Self::SAVED].map(|marks| self.any(marks))
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Marks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
