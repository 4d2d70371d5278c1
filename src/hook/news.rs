//! What other parts of fencepost have to tell the session.

use super::Hook;
use super::record::NO_TAINT;
use crate::detect::Report;
use crate::event::Kind;
use crate::policy::{Facts, Failure};
use crate::scan::updates;
use crate::source::Source;
use crate::state::mcp;
use crate::taint::Reading;

impl Hook<'_> {
    /// Tells the user of installed skills and plugins that changed for the worse.
    pub(super) fn check_updates(&self, facts: &mut Facts<'_>, failures: &mut Vec<Failure>) {
        if !matches!(self.event.kind, Kind::SessionStart) {
            return;
        }
        match updates::check(self.agent.name(), &self.scanner, self.project()) {
            Ok(notices) => facts.news.extend(updates::message(notices)),
            Err(error) => failures.push(Failure::new(
                "Installed skills and plugins were not scanned",
                error,
            )),
        }
    }

    /// Takes what MCP proxies have found. It is noted at once, since this event may be a call that obeys it.
    pub(super) fn take_news(&self, facts: &mut Facts<'_>, failures: &mut Vec<Failure>) {
        let Some(session) = self.session() else {
            return;
        };
        for news in mcp::news(&session.directory, self.project()) {
            let name = || news.source.clone();
            let noted = self.taint.apart().note_outside(&Reading {
                text: &news.text,
                report: &Report::default(),
                severity: Some(news.severity),
                file: None,
                brief: &name,
                source: &|| Source {
                    brief: name(),
                    full: name(),
                },
            });
            let marked = news.is_withheld.then(|| session.mark_blocked());
            let saved = noted.and(marked.unwrap_or(Ok(())));
            failures.extend(saved.err().map(|error| Failure::new(NO_TAINT, error)));
            if let Some(message) = news.message {
                facts.news.push((news.severity, message));
                if let Err(error) = self.ledger.adopt(news.hash) {
                    failures.push(Failure::new(
                        "A proxy's finding was not added to this session's records",
                        error,
                    ));
                }
            }
        }
    }
}
