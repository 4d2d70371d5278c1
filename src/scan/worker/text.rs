//! Scans one text, follows the scripts that it calls, and puts the findings into the report.

use std::collections::HashSet;
use std::mem::take;

use super::{Purpose, Worker};
use crate::detect::{Finding, LineCounter, Report, Source};
use crate::harm::{Assessment, Trigger};
use crate::mask;
use crate::report::{Excerpt, FlaggedText, LocatedFinding};
use crate::scan::decoded::Decoded;
use crate::scan::file_type::{self, FileType};
use crate::scan::settings::document::SyntaxError;
use crate::scan::tree::{Tree, TreeFile};
use crate::scan::{ScanPath, inspect, path};

impl Worker<'_> {
    pub(super) fn scan_text(&mut self, tree: &Tree, file: &TreeFile, bytes: &[u8]) {
        let (name, path) = (file.path.name(), file.path.absolute.to_string_lossy());
        self.report.scanned += 1;
        let decoded = Decoded::new(bytes);
        // This file also holds the user's history of prompts.
        let found = match file.path.absolute.ends_with(".claude.json") {
            true => Report::default(),
            false => self.find(&decoded.text, Source::File(&path)),
        };
        let harm =
            inspect::file(tree, file, &decoded.text).unwrap_or_else(|SyntaxError(offset)| {
                let line = LineCounter::new(&decoded.text).line_at(offset);
                let message =
                    format!("a syntax error on line {line} hides what it starts or switches off");
                self.report.fail(name, message);
                Assessment::default()
            });
        self.keep_harm(tree, file, &decoded, found, harm);

        if let Some(decoded) = decoded.as_utf8() {
            let mut found = self.find(&decoded.text, Source::File(&path));
            // A match that is full of NULs is true UTF-16, and was found above.
            found.findings.retain(|finding| {
                let matched = &decoded.text[finding.span.clone()];
                matched.matches('\0').count() * 4 < matched.len()
            });
            self.keep(&file.path, &decoded, found);
        }
    }

    fn find(&self, text: &str, source: Source) -> Report {
        (self.ledger).scan_as_read(text, None, |view| {
            self.job.scanner.find_injections(view, source)
        })
    }

    /// Keeps what was found in a file, and goes on to the local scripts that it calls.
    fn keep_harm(
        &mut self,
        tree: &Tree,
        file: &TreeFile,
        decoded: &Decoded,
        mut found: Report,
        mut harm: Assessment,
    ) {
        let disabled = self.job.scanner.disabled();
        let mut capabilities = take(&mut harm.capabilities);
        let calls = take(&mut harm.calls).into_iter();
        let mut calls = Vec::from_iter(calls.map(|call| (file.path.clone(), call)));
        harm.add_to(&mut found, disabled);
        self.keep(&file.path, decoded, found);

        let mut followed = HashSet::new();
        while let Some((caller, (called, trigger))) = calls.pop() {
            // A skill's own scripts are read as such anyway.
            let is_covered = trigger <= Trigger::Script && tree.is_in_skill(&caller);
            let trigger = trigger.max(Trigger::Script);
            if !is_covered
                && let Some((path, bytes)) = tree.script(&caller, &called)
                && followed.insert((path.absolute.clone(), trigger))
                && file_type::of(&bytes, &path.absolute, false) == FileType::Text
            {
                let (decoded, mut found) = (Decoded::new(&bytes), Report::default());
                let mut harm = inspect::called_script(&path, &decoded.text, trigger);
                capabilities.append(&mut harm.capabilities);
                calls.extend(
                    take(&mut harm.calls)
                        .into_iter()
                        .map(|call| (path.clone(), call)),
                );
                harm.add_to(&mut found, disabled);
                self.keep(&path, &decoded, found);
            }
        }
        if let Some((top, kind)) = inspect::component(tree, file) {
            self.report
                .add_component(path::display(top), kind, capabilities);
        }
    }

    /// Puts what was found in one text into the report.
    pub(super) fn keep(&mut self, path: &ScanPath, decoded: &Decoded, mut found: Report) {
        if found.is_clean() {
            return;
        }
        let (text, count) = (&*decoded.text, found.findings.len());
        match self.job.purpose {
            Purpose::Report => {
                let is_new = |finding: &Finding| {
                    !(self.job.scanner).accepts(finding, text, Some(&path.absolute))
                };
                found.findings.retain(is_new);
                self.ledger.drop_allowed(&mut found, text);
                self.report.accepted += count - found.findings.len();
            }
            Purpose::Baseline => {
                // A baseline cannot hold what was not scanned, so that still needs an allowance.
                let findings = take(&mut found.findings);
                self.ledger.drop_allowed(&mut found, text);
                found.findings = findings;
            }
            Purpose::Allow(wanted) => {
                let flagged = || -> FlaggedText { (path.name(), text.to_owned(), found) };
                (self.report.texts).extend(path.absolute.starts_with(wanted).then(flagged));
                return;
            }
        }
        if let Some(limit) = found.incomplete {
            (self.report).fail(path.name(), format!("not fully scanned: {limit}"));
        }
        let ends = found
            .findings
            .iter()
            .flat_map(|f| [f.span.start, f.span.end]);
        let positions = decoded.positions(ends.collect());
        for mut finding in found.findings {
            let masked = |plain: String| mask::passage(&plain, &(0..plain.len())).text;
            finding.decoded = finding.decoded.map(masked);
            self.report.findings.push(LocatedFinding {
                path: path.name(),
                start: positions[&finding.span.start],
                end: positions[&finding.span.end],
                excerpt: Excerpt::new(text, finding.span.clone()),
                finding,
            });
        }
    }
}
