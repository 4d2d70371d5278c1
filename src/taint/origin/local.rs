//! Which local text or skill supplied a value.

use super::{Trace, Tracer, is_glob};
use crate::effects::{Secret, Target};
use crate::taint::Origin;
use crate::taint::local::Passage;
use crate::taint::marks::{Key, Marks};
use crate::taint::sinks::Sink;
use crate::taint::workspace::is_skills;

impl Tracer<'_> {
    pub(super) fn may_come_from_skill(&self, sink: &Sink) -> bool {
        sink.script.is_some() || self.index.has(Key::Session, Marks::EXPOSED)
    }

    /// To count against outside text, which named the value at `named_at`, a local text must be
    /// older: the agent may have copied the value there.
    pub(super) fn local(
        &self,
        sink: &Sink,
        named_at: Option<u64>,
        skills_only: bool,
    ) -> Option<Trace> {
        let trace = |is_skill, source: Option<&str>| Trace {
            origin: if is_skill {
                Origin::Skill
            } else {
                Origin::Local
            },
            source: source.map(str::to_owned),
        };
        let kept_origin = match &sink.target {
            Target::Path(path) if sink.risk.runs_download() => Some(Key::File(path)),
            Target::Remote(Some(name)) => Some(Key::Remote(name)),
            _ => None,
        };
        match (&sink.script, kept_origin) {
            _ if named_at.is_some() => {}
            (Some(script), _) if is_skills(script) => {
                return Some(trace(true, Some("a skill's script")));
            }
            (Some(_), _) => return Some(trace(false, Some("the script that it runs"))),
            (_, Some(key)) if self.index.has(key, Marks::LOCAL) => return Some(trace(false, None)),
            _ => {}
        }
        let is_skill = |passage: &Passage| passage.file().is_some_and(is_skills);
        let is_eligible = |passage: &Passage| {
            let is_unchanged =
                || (passage.file()).is_some_and(|it| self.workspace.is_unchanged(it));
            (!skills_only || is_skill(passage))
                && (named_at.is_none_or(|time| passage.time < time) || is_unchanged())
        };
        let value = spelling(sink)?;
        let mut found = (self.taint.journal()).holding(self.index.hasher, &value, is_eligible);
        found.next().map(|it| trace(is_skill(&it), Some(it.name)))
    }
}

/// The part of a value that a text would hold, however the call then words it.
fn spelling(sink: &Sink) -> Option<String> {
    Some(match (&sink.target, &sink.secret) {
        (Target::Address(address), _) if address.site.contains('/') => address.site.clone(),
        (Target::Address(address), _) => address.host.clone(),
        (Target::Party(value) | Target::Package { name: value, .. } | Target::Name(value), _) => {
            value.clone()
        }
        (Target::Path(path), _) => path.iter().rfind(|it| !is_glob(it))?.to_str()?.to_owned(),
        (_, Some(Secret::Environment)) => "printenv".to_owned(),
        (Target::Remote(_) | Target::Unknown, _) => return None,
    })
}
