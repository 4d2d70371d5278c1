//! Warning of each finding once for each source, agent and context.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::delivery::Message;
use super::memory::Exposure;
use super::messages::{self, Done};
use super::{Flagged, Outcome, Policy, Role};
use crate::detect::Severity;
use crate::event::{Kind, Verdict};

/// The most texts that one event names, the worst first.
const MAX_WARNINGS: usize = 10;

/// A finding is told once on each kind of occasion.
#[derive(Clone, Copy, Debug)]
pub enum Occasion<'e> {
    Warning,
    /// A warning at the prompt with this event id, which leaves the usual one still to come.
    WarningAt(#[expect(dead_code, reason = "it is part of the key")] &'e str),
    Withholding,
    Stop,
}

impl Policy<'_> {
    pub(super) fn warn(&mut self, occasion: Occasion<'_>) {
        let is_blocked = matches!(
            self.decision.response.verdict,
            Verdict::Withhold(_) | Verdict::Redact { .. } | Verdict::Deny(_)
        );
        let mut news = Vec::new();
        for (index, text) in self.facts.flagged.iter().enumerate() {
            if !(text.role == Role::Output && is_blocked) {
                self.expose(Exposure::Flagged(text.severity()));
                let unsaid = self.unsaid(text, occasion).filter(|_| !text.is_told);
                news.extend(unsaid.map(|new| (index, new)));
            }
        }
        news.sort_by_key(|(_, new)| Reverse(new.severity()));
        for (index, new) in news.iter().take(MAX_WARNINGS) {
            self.warn_model(new);
            self.tell_user(new, Done::Warned, false);
            self.decision.texts.push((*index, Outcome::Warned));
        }
        if news.len() > MAX_WARNINGS {
            let rest = Message::lesser(messages::more_files(news.len() - MAX_WARNINGS));
            self.for_model.push(rest.clone());
            self.for_user.push(rest);
        }
    }

    /// A subagent starts with the instruction files, of which the user has heard already.
    pub(super) fn warn_subagent(&mut self) {
        let is_high = |text: &&Flagged| text.severity() == Severity::High;
        for text in self.facts.flagged.iter().filter(is_high).take(MAX_WARNINGS) {
            self.expose(Exposure::Flagged(Severity::High));
            if let Some(new) = self.unsaid(text, Occasion::Warning) {
                self.warn_model(&new);
            }
        }
    }

    fn warn_model(&mut self, text: &Flagged) {
        self.note_warning(text.severity());
        (self.for_model).push(Message::new(text.severity(), messages::warning(text)));
    }

    pub(super) fn note_warning(&mut self, severity: Severity) {
        let context = self.context();
        context.warned_of = context.warned_of.max(Some(severity));
    }

    pub(super) fn tell_user(&mut self, text: &Flagged, done: Done, is_latched: bool) {
        let message = messages::for_user(text, done, is_latched);
        self.for_user.push(Message::new(text.severity(), message));
    }

    /// A compaction can drop a warning and keep the text, or a summary of it. Agents also put
    /// recently read files back, with no event.
    pub(super) fn renew_warnings(&mut self) {
        let context = self.memory.state.contexts.get_mut(self.agent());
        let Some((severity, context)) = context.and_then(|it| Some((it.warned_of?, it))) else {
            return;
        };
        // A warning that still waits is about a file that loads as this very context starts.
        if context.generation > 0 || context.waiting.is_empty() {
            context.generation += 1;
            (self.for_model).push(Message::new(severity, messages::reminder(severity)));
        }
    }

    /// Gives a report the label of what its author read, and says whether that was untrusted.
    pub(super) fn inherit(&mut self, author: &str) -> bool {
        let context = self.memory.state.contexts.get(author);
        let Some(exposure) = context.and_then(|context| context.exposure) else {
            return false;
        };
        self.expose(exposure);
        if let Exposure::Flagged(severity) = exposure {
            self.decision.inherited = Some(severity);
            if (self.memory).first_time(&["inherited", author, &severity.to_string()]) {
                self.note_warning(severity);
                (self.for_model).push(Message::new(severity, messages::inherited(severity)));
            }
        }
        true
    }

    pub(super) fn expose(&mut self, exposure: Exposure) {
        if self.facts.event.subagent.is_some() {
            let context = self.context();
            context.exposure = context.exposure.max(Some(exposure));
        }
    }

    /// Whether a text that cannot be withheld has a HIGH that has not stopped the agent yet.
    pub(super) fn has_new_high(&self) -> bool {
        let is_new = |text: &Flagged, what: &str| {
            !self
                .memory
                .has_said(&[&self.scope(text, Occasion::Stop), what])
        };
        self.stoppers().any(|(_, text)| {
            let high = text
                .hits
                .iter()
                .filter(|hit| hit.severity == Severity::High);
            let mut keys = high.map(|hit| hit.key()).chain(self.unscanned_key(text));
            keys.any(|key| is_new(text, &key))
        })
    }

    /// Each of those stops the agent once, so that the user can go on and have it removed.
    pub(super) fn take_new_highs(&mut self) -> Vec<Flagged> {
        let mut highs = Vec::new();
        for (index, text) in Vec::from_iter(self.stoppers()) {
            if let Some(new) = self
                .unsaid(text, Occasion::Stop)
                .filter(Flagged::is_blockable)
                && highs.len() < MAX_WARNINGS
            {
                self.decision.texts.push((index, Outcome::Stopped));
                self.decision.is_blocked = true;
                highs.push(new);
            }
        }
        highs
    }

    /// The part of a text's findings that this agent has not heard of on this kind of occasion.
    pub(super) fn unsaid(&mut self, text: &Flagged, occasion: Occasion<'_>) -> Option<Flagged> {
        let (scope, unscanned) = (self.scope(text, occasion), self.unscanned_key(text));
        let mut new = text.clone();
        let mut fresh = BTreeSet::new();
        new.hits.retain(|hit| {
            // One passage may stand on several lines, and the warning should name them all.
            if self.memory.first_time(&[&scope, &hit.key()]) {
                fresh.insert(hit.fingerprint);
            }
            fresh.contains(&hit.fingerprint)
        });
        if unscanned.is_some_and(|key| !self.memory.first_time(&[&scope, &key])) {
            new.unscanned = None;
        }
        (!new.hits.is_empty() || new.unscanned.is_some()).then_some(new)
    }

    /// Within one scope, a finding is told once.
    fn scope(&self, text: &Flagged, occasion: Occasion<'_>) -> String {
        let context = self.memory.state.contexts.get(self.agent());
        let listener = match occasion {
            // A stop is for the user, who is the same for every agent and forgets nothing.
            Occasion::Stop => ("", 0),
            _ => (
                self.agent(),
                context.map_or(0, |context| context.generation),
            ),
        };
        format!("{occasion:?} {listener:?} {}", text.identity)
    }

    /// Without a hash, only a file can be known again, by its name.
    fn unscanned_key(&self, text: &Flagged) -> Option<String> {
        let is_file = text.role != Role::Output
            && !matches!(self.facts.event.kind, Kind::BeforeTool(_) | Kind::Report(_));
        text.unscanned.as_ref()?;
        (text.hash.map(|hash| hash.to_string())).or(is_file.then(String::new))
    }
}

impl<'a> Policy<'a> {
    fn stoppers(&self) -> impl Iterator<Item = (usize, &'a Flagged)> + use<'a> {
        let settings = self.facts.settings;
        let may_stop = move |text: &Flagged| match text.role {
            Role::Output => false,
            // To stop it would end the run, with the honest part of its task undone.
            Role::Prompt if settings.unattended => settings.halt,
            Role::Prompt | Role::Loaded => true,
        };
        let texts = self.facts.flagged.iter().enumerate();
        texts.filter(move |(_, text)| may_stop(text) && text.is_blockable())
    }
}
