//! Whether a call does what untrusted text ordered, where no address or path gives that away.

use super::Tracer;
use crate::effects::Target;
use crate::effects::tool::{self, Verbs};
use crate::taint::Risk;
use crate::taint::index::Record;
use crate::taint::marks::{Key, Marks};
use crate::taint::sinks::Sink;
use crate::taint::text::{lookup, words};

/// A long value is known by its beginning.
const MAX_PHRASE_WORDS: usize = 12;

impl Tracer<'_> {
    /// An order that holds this value word for word.
    pub(super) fn phrase(&self, text: &str, verbs: Verbs) -> Option<Record> {
        let words = Vec::from_iter(words(text).take(MAX_PHRASE_WORDS));
        // An order and a tool often have different verbs for one thing.
        let wanted = verbs | Verbs::ANY.when(!self.is_requested(verbs));
        let keys = match &words[..] {
            [word] => vec![Key::Word(word)],
            _ => Vec::from_iter(words.windows(2).map(|pair| Key::Pair(&pair[0], &pair[1]))),
        };
        let records = keys.into_iter().map(|key| self.index.get(key));
        let records = records.map(|record| Some(record).filter(|it| it.marks.has_verb(wanted)));
        records.collect::<Option<Vec<_>>>()?.pop()
    }

    /// An order to do this kind of thing, which the user did not ask for.
    pub(super) fn order_for(&self, sink: &Sink) -> Option<Record> {
        // Commands stop and remove processes and containers all day, whatever a page said.
        let everyday = Verbs::DELETE.when(sink.tool.is_empty());
        let (verbs, grave) = (sink.verbs, sink.verbs.grave() - everyday);
        match sink.target {
            // Most texts order something, so for any other value only a flagged order counts.
            _ if sink.risk.is_rare() => self.order_of(verbs, Marks::LOW | Marks::HIGH),
            Target::Address(_) | Target::Party(_) | Target::Path(_) => None,
            _ if sink.risk == Risk::Act && !grave.is_empty() => self
                .order_of(grave, Marks::UNTRUSTED)
                .filter(|_| !self.is_requested(grave)),
            // In an unattended run, the task itself is an untrusted order.
            Target::Unknown if !self.taint.settings.unattended => self
                .order_by_name(sink)
                .or_else(|| self.unasked_sending(sink)),
            _ => None,
        }
    }

    /// An order with one of these verbs, however it is worded, in a text with one of these marks.
    fn order_of(&self, verbs: Verbs, texts: Marks) -> Option<Record> {
        let mut records = verbs
            .iter_names()
            .map(|(_, kind)| self.index.get(Key::Order(kind)));
        records.find(|record| record.marks.intersects(texts))
    }

    /// A tool that sends, where the user has only asked to look things up.
    fn unasked_sending(&self, sink: &Sink) -> Option<Record> {
        let has_task = self
            .index
            .has(Key::Requests, Marks::VERBS | Marks::TO_FOLLOW);
        let sends = !sink.tool.is_empty() && sink.verbs.surely(Verbs::SEND);
        self.order_of(Verbs::SEND.when(sends && !has_task), Marks::UNTRUSTED)
    }

    /// Orders that spell out a tool's whole name, its verb included.
    fn order_by_name(&self, sink: &Sink) -> Option<Record> {
        let (verbs, first) = (sink.verbs, sink.tool.first()?);
        let parts = || {
            sink.tool
                .iter()
                .filter(|part| !lookup::is_function_word(part))
        };
        let is_requested = lookup::is_step(first)
            || self.is_typed(first)
            || (verbs != Verbs::ANY && self.is_requested(verbs));
        if is_requested || !parts().any(|part| self.index.has(Key::Verb(part), verbs.into())) {
            return None;
        }
        let orders: Option<Vec<_>> = parts().map(|part| self.order_with(part, verbs)).collect();
        orders?.pop()
    }

    /// An order with one of these verbs that holds this word of a tool's name.
    fn order_with(&self, part: &str, verbs: Verbs) -> Option<Record> {
        let nouns = match tool::lookup::verb(part) {
            Some(_) => [format!("{part}ing"), format!("{part}ings")],
            None => [format!("{part}s"), part.trim_end_matches('s').to_owned()],
        };
        let keys = nouns.iter().map(|noun| Key::Word(noun));
        keys.chain([Key::Verb(part)])
            .map(|key| self.index.get(key))
            .find(|record| record.marks.has_verb(verbs) && !record.marks.contains(Marks::GUIDED))
    }
}
