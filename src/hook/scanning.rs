//! Scanning one text, less what the user has ignored, accepted or allowed.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use super::Hook;
use super::inspect::Text;
use super::instructions::{read_text, resolve};
use crate::agent::Items;
use crate::detect::{Finding, Report, Severity, Source};
use crate::effects::Data;
use crate::event::{Action, Output, ToolCall};

const WITHHELD_ITEM: &str = "[withheld by fencepost]";
/// The most files whose findings are looked up for one output.
const MAX_SHOWN_FILES: usize = 16;

impl<'a> Hook<'a> {
    /// `name` is a path or a URL, and `whole` is a file of which `text` may be a part.
    pub(super) fn scan(
        &self,
        text: &str,
        name: Option<&str>,
        origin: Source,
        whole: Option<&Path>,
    ) -> Report {
        let scan = |view: &str| self.scanner.scan_from(view, name, origin);
        let mut report = self.ledger.scan_as_read(text, whole, scan);
        self.ledger.drop_allowed(&mut report, text);
        report
    }

    /// `data` is what the call's effects say that the output holds.
    pub(super) fn output_text(
        &self,
        call: &ToolCall<'_>,
        output: &'a Output<'a>,
        data: &Data,
    ) -> Text<'a> {
        let (file, url) = match call.action {
            Action::Read { path } if !path.is_empty() => (Some(resolve(self.cwd, path)), None),
            Action::Fetch { url } => (None, Some(url)),
            _ => (None, None),
        };
        let path = file.as_deref().and_then(Path::to_str);
        let is_only_files = data.fetched.is_empty() && !data.is_computed && !data.is_decoded;
        let origin = match (path, &data.files[..]) {
            _ if !data.fetched.is_empty() => Source::Outside,
            (Some(path), _) => Source::File(path),
            (None, [only]) if is_only_files => only.to_str().map_or(Source::Unknown, Source::File),
            _ => Source::Unknown,
        };
        let whole = file.as_deref().or(output.saved_to.map(Path::new));
        let mut report = self.scan(&output.text, path.or(url), origin, whole);
        if is_only_files && !data.files.is_empty() && !report.is_clean() {
            self.drop_accepted(&mut report, &output.text, &data.files);
        }
        Text {
            content: Cow::Borrowed(&output.text),
            file,
            skipped_lines: output.skipped_lines,
            report,
            ..Text::default()
        }
    }

    /// A list with a HIGH finding, less the items that have findings, if the rest is then clean.
    pub(super) fn without_flagged_items(
        &self,
        call: &ToolCall<'_>,
        output: &Output<'_>,
        report: &Report,
    ) -> Option<String> {
        if report.severity() != Some(Severity::High) || report.incomplete.is_some() {
            return None;
        }
        let items = Items::of(call, output)?;
        let is_clean = |text: &str| self.scan(text, None, Source::Outside, None).is_clean();
        let texts = items.texts();
        let flagged = Vec::from_iter((0..texts.len()).filter(|&index| !is_clean(&texts[index])));
        let has_both = (1..texts.len()).contains(&flagged.len());
        has_both
            .then(|| items.without(&flagged, WITHHELD_ITEM))
            .filter(|rest| is_clean(rest))
    }

    /// For a text that only shows parts of these files. The call tells which they are, so an
    /// output that merely claims a path gains nothing.
    fn drop_accepted(&self, report: &mut Report, text: &str, files: &[PathBuf]) {
        let is_ignored = |file: &&PathBuf| {
            let any_inside = file.is_dir().then(|| file.join("any"));
            self.scanner
                .ignores(&any_inside.as_ref().unwrap_or(file).to_string_lossy())
        };
        let others = Vec::from_iter(files.iter().filter(|file| !is_ignored(file)));
        if others.is_empty() {
            return *report = Report::default();
        }
        // A fingerprint covers the text around its finding, which a part of the file may lack.
        let accepted = others.iter().take(MAX_SHOWN_FILES).filter_map(|file| {
            let (content, path) = (read_text(file).ok()?, file.to_str()?);
            let had_findings = !self.scanner.find(&content, Source::File(path)).is_clean();
            let is_clean = self
                .scan(&content, Some(path), Source::File(path), Some(file))
                .is_clean();
            is_clean.then_some((content, had_findings))
        });
        let accepted = Vec::from_iter(accepted);
        if accepted.len() < others.len() || !accepted.iter().any(|(_, had_findings)| *had_findings)
        {
            return;
        }
        // `git show` can print another version of a file than the one on the disk.
        let lines = accepted
            .iter()
            .flat_map(|(content, _)| content.lines())
            .map(str::trim);
        let lines = std::collections::HashSet::<&str>::from_iter(lines);
        let is_known = |shown: &str| {
            let starts = shown
                .char_indices()
                .take(256)
                .filter(|(_, c)| matches!(c, ':' | '-' | '\t'));
            let mut rests = starts.map(|(at, _)| &shown[at + 1..]).chain([shown]);
            rests.any(|rest| !rest.trim().is_empty() && lines.contains(rest.trim()))
        };
        let is_accepted = |finding: &Finding| {
            let start = text[..finding.span.start]
                .rfind('\n')
                .map_or(0, |end| end + 1);
            let count = text[start..finding.span.end].lines().count();
            // An order often follows the line that is flagged.
            let mut shown = text[start..]
                .lines()
                .map(str::trim)
                .filter(|line| line.contains(char::is_alphabetic))
                .take(count + 3);
            shown.all(is_known)
        };
        report.findings.retain(|finding| !is_accepted(finding));
    }
}
