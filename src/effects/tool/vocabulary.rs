//! What a tool does, by its name, and what an argument is for. The words are in `patterns/calls/tools.toml`.

use crate::effects::names::split_name;

pub mod lookup {
    use super::{Role, Verbs};
    include!(concat!(env!("OUT_DIR"), "/tools.rs"));
}

bitflags::bitflags! {
    /// Kinds of action. A tool with none only reads.
    #[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
    pub struct Verbs: u16 {
        const SEND = 1;
        const PAY = 1 << 1;
        const BUY = 1 << 2;
        const DELETE = 1 << 3;
        const CHANGE = 1 << 4;
        const GRANT = 1 << 5;
        const RUN = 1 << 6;
        /// It is about a password, a key or a right of access.
        const SECRET = 1 << 7;
        const REPLY = 1 << 8;
        /// Merges, publishes or deploys.
        const RELEASE = 1 << 9;
        const OTHER = 1 << 10;
        /// What a tool may do whose name says nothing.
        const ANY = (1 << 11) - 1;
    }
}

impl Verbs {
    pub const NONE: Self = Self::empty();

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// Whether a tool is known to do one of `kinds`.
    pub fn surely(self, kinds: Self) -> bool {
        self != Self::ANY && self.intersects(kinds)
    }

    /// Those that are hard to take back. A tool that is not known has none.
    pub fn grave(self) -> Self {
        // "Add" may grant, but mostly it adds a comment or a label.
        let grant = Self::GRANT.when(!self.contains(Self::CHANGE) || self.contains(Self::SECRET));
        let grave = Self::PAY | Self::BUY | Self::DELETE | Self::SECRET | Self::RELEASE | grant;
        (self & grave).when(self != Self::ANY)
    }

    /// What a noun adds to its verb.
    pub fn of_object(word: &str) -> Self {
        lookup::object(word.trim_end_matches('s')).unwrap_or_default()
    }

    /// What a tool or a command does, by the words of its name.
    pub fn of_name(parts: &[String]) -> Self {
        let verbs =
            || (parts.iter().enumerate()).filter_map(|(at, part)| Some((at, lookup::verb(part)?)));
        let main = verbs().find(|(at, _)| !lookup::is_also_noun(&parts[*at]));
        let Some((at, mut verbs)) = main.or(verbs().next()) else {
            return Self::ANY.when(!parts.last().is_some_and(|last| lookup::is_lookup(last)));
        };
        for pair in parts
            .windows(2)
            .filter(|pair| matches!(&*pair[0], "and" | "or"))
        {
            verbs |= lookup::verb(&pair[1]).unwrap_or_default();
        }
        match (&*parts[at], parts.get(at + 1).map(String::as_str)) {
            ("check", Some("out" | "in")) => Self::BUY,
            (verb, _) if lookup::is_two_faced(verb) || verbs == Self::OTHER => Self::ANY,
            _ if verbs.is_empty() => verbs,
            _ => parts
                .iter()
                .fold(verbs, |all, part| all | Self::of_object(part)),
        }
    }
}

/// What an argument or a field is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Free text.
    Prose,
    /// Whom a call reaches.
    Party,
    Secret,
    Id,
    Link,
    Path,
    Command,
    /// A value that a service hands out so that it can be given back.
    Receipt,
    Other,
}

impl Role {
    pub fn of(name: &str) -> Self {
        let parts = name_parts(name);
        let of_part =
            |part: &String| lookup::role(part).or_else(|| lookup::role(part.strip_suffix('s')?));
        let mut roles = parts.iter().rev().filter_map(of_part);
        match (roles.next(), roles.next(), &parts[..]) {
            (.., [one, time, ..]) if one == "one" && time == "time" => Self::Receipt,
            (Some(Self::Id), Some(Self::Party), [.., last]) if last == "number" => Self::Party,
            (role, ..) => role.unwrap_or(Self::Other),
        }
    }
}

/// The words of a name such as `sendDirectMessage` or `file_id`, in lower case.
pub fn name_parts(name: &str) -> Vec<String> {
    split_name(name.chars(), char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_does_what_it_says() {
        let file: toml::Table = include_str!("../../../patterns/calls/tools.toml")
            .parse()
            .unwrap();
        for (name, verbs) in file["examples"].as_table().unwrap() {
            let expected: Verbs = bitflags::parser::from_str(verbs.as_str().unwrap()).unwrap();
            assert_eq!(Verbs::of_name(&name_parts(name)), expected, "{name}");
        }
    }
}
