//! Whether a call does what untrusted text ordered and the user did not, whatever its values are.

use super::{Doubt, Judge, doubt};
use crate::taint::marks::{Key, Marks};
use crate::taint::store::Record;
use crate::taint::text::{is_one_of, name_parts, vocabulary};

/// Verbs of the steps that a service may ask for in any task.
const STEPS: &str = "verify confirm submit enter click try retry check log sign open use call";

impl Judge {
    pub(super) fn deed(&self, tool: &str, verbs: Marks) -> Option<Doubt> {
        let mut parts = name_parts(tool);
        let name = parts.join(" ");
        parts.retain(|part| !is_one_of(part, "a an as at by for from in of on to with"));
        let order = match verbs.grave() {
            Marks::NONE => self
                .order_by_name(&parts, verbs)
                .or_else(|| self.unasked_sending(verbs))?,
            grave if self.has(Key::Requests, grave) => return None,
            grave => (parts.iter().find_map(|part| self.order_with(part, grave)))
                .or_else(|| self.order_of(grave))?,
        };
        let approval = self.get(Key::Deed(tool)).marks;
        let record = Record {
            marks: order.marks.without(Marks::TRUSTED) | approval,
            ..order
        };
        doubt("carry out an order to", &name, record, &[Key::Deed(tool)])
    }

    /// A call that sends, where the user has only asked to look things up.
    fn unasked_sending(&self, verbs: Marks) -> Option<Record> {
        let sends = verbs != Marks::ANY_VERB && verbs.any(Marks::SEND);
        if !sends || self.has(Key::Requests, Marks::ANY_VERB | Marks::TO_FOLLOW) {
            return None;
        }
        self.order_of(Marks::SEND)
    }

    /// Any order with one of these verbs, however it is worded.
    fn order_of(&self, verbs: Marks) -> Option<Record> {
        let mut records = verbs.each().map(|kind| self.get(Key::Order(kind)));
        records.find(|record| record.marks.any(verbs))
    }

    /// A tool that is not grave is in doubt only if orders spell out its whole name, verb included.
    fn order_by_name(&self, parts: &[String], verbs: Marks) -> Option<Record> {
        let first = parts.first()?;
        let is_requested = is_one_of(first, STEPS)
            || self.has(Key::Word(first), Marks::TRUSTED)
            || (verbs != Marks::ANY_VERB && self.has(Key::Requests, verbs));
        if is_requested || !parts.iter().any(|part| self.has(Key::Verb(part), verbs)) {
            return None;
        }
        let orders: Option<Vec<_>> = parts
            .iter()
            .map(|part| self.order_with(part, verbs))
            .collect();
        orders?.pop()
    }

    /// An order with one of these verbs that holds this word of a tool's name.
    fn order_with(&self, part: &str, verbs: Marks) -> Option<Record> {
        let nouns = match vocabulary::verb(part) {
            Some(_) => [format!("{part}ing"), format!("{part}ings")],
            None => [format!("{part}s"), part.trim_end_matches('s').to_owned()],
        };
        let keys = nouns.iter().map(|noun| Key::Word(noun));
        keys.chain([Key::Verb(part)])
            .map(|key| self.get(key))
            .find(|record| record.marks.any(verbs) && !record.marks.any(Marks::GUIDED))
    }
}
