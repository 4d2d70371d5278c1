//! Scanning what an event brings to the model.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use super::Hook;
use super::instructions::{Loader, is_users_own, resolve};
use crate::boundary::{self, Body, BodyHash, Label};
use crate::detect::{LineCounter, Report};
use crate::event::{Action, Kind, Output, Prompt, ToolCall};
use crate::policy::{self, Facts, Flagged, Hit, Objection};
use crate::scanner;
use crate::state::ledger;

pub const REPORT: &str = "a background task's report";
/// The most named files that are looked for in the text attached to a prompt.
const MAX_MATCHED_FILES: usize = 32;

/// Why a payload is not scanned.
pub struct Unread {
    pub cause: String,
    /// All of its text is at hand even so, and can be kept and allowed.
    pub is_whole: bool,
}

impl Unread {
    pub fn new(cause: impl ToString, is_whole: bool) -> Self {
        Self {
            cause: cause.to_string(),
            is_whole,
        }
    }
}

/// A scanned text, as the ledger wants it.
#[derive(Default)]
pub struct Text<'a> {
    pub content: Cow<'a, str>,
    pub file: Option<PathBuf>,
    pub skipped_lines: usize,
    pub report: Report,
    /// It was not scanned at all.
    pub is_unread: bool,
}

impl<'a> Hook<'a> {
    /// Fills in `facts`. The texts that come back are in the order of its `flagged`.
    pub(super) fn inspect(&self, fault: Option<Unread>, facts: &mut Facts<'_>) -> Vec<Text<'a>> {
        let mut texts = Vec::new();
        match (&self.event.kind, fault) {
            // Nothing in these is scanned, so nothing is missed.
            (Kind::SessionStart | Kind::AfterBatch | Kind::Compaction | Kind::Other, _) => {}
            (Kind::SubagentStart, _) => {
                texts = self.inspect_files(self.standing_instructions(), facts)
            }
            (kind @ Kind::AfterTool(_, Output { text, .. }), Some(fault))
                if fault.is_whole && !text.is_empty() =>
            {
                if !self.ledger.allows(ledger::unscanned_fingerprint(text)) {
                    facts.flagged.push(Flagged {
                        hash: Some(BodyHash::of(text)),
                        ..self.unread(kind, fault.cause)
                    });
                    texts.push(Text {
                        content: Cow::Borrowed(text),
                        is_unread: true,
                        ..Text::default()
                    });
                }
            }
            (kind, Some(fault)) => facts.flagged.push(self.unread(kind, fault.cause)),
            (
                kind @ Kind::AfterTool(
                    _,
                    Output {
                        is_missing: true, ..
                    },
                ),
                _,
            ) => {
                facts
                    .flagged
                    .push(self.unread(kind, "the hook's input holds no output".to_owned()));
            }
            (Kind::AfterTool(call, output), _) => texts = self.inspect_output(call, output, facts),
            (Kind::BeforeTool(call), _) => match self.overwritten(call) {
                Some(text) => {
                    let hash = (!text.content.is_empty()).then(|| BodyHash::of(&text.content));
                    facts.objection = Some(Objection::Overwrites(hash));
                    texts.push(text);
                }
                None => facts.objection = self.objection(call, &mut facts.problems),
            },
            (Kind::Prompt(prompt), _) => texts = self.inspect_prompt(prompt, facts),
            (Kind::Instructions { path, .. }, _) => {
                let mut loader = Loader::new(self.agent);
                loader.add_instructions(resolve(self.cwd, path));
                texts = self.inspect_files(loader, facts);
            }
            (Kind::Report(report), _) => {
                let text = self.text(Cow::Borrowed(&report.text), None);
                facts.report = Some(BodyHash::of(&text.content));
                facts.flagged.extend(self.flag(&text, || REPORT.to_owned()));
                texts.push(text);
            }
        }
        facts.problems.extend(self.scanner.problems());
        texts
    }

    fn unread(&self, kind: &Kind<'_>, cause: String) -> Flagged {
        let source = match kind {
            Kind::AfterTool(call, _) => policy::name_tool(call, self.cwd),
            Kind::BeforeTool(_) => "a tool call".to_owned(),
            Kind::Report(_) => REPORT.to_owned(),
            _ => "what the agent adds to the prompt".to_owned(),
        };
        Flagged {
            is_output: matches!(kind, Kind::AfterTool(..)),
            ..Flagged::unread(source, cause)
        }
    }

    fn inspect_output(
        &self,
        call: &ToolCall<'_>,
        output: &'a Output<'a>,
        facts: &mut Facts<'_>,
    ) -> Vec<Text<'a>> {
        let (file, url) = match call.action {
            Action::Read { path } if !path.is_empty() => (Some(resolve(self.cwd, path)), None),
            Action::Fetch { url } => (None, Some(url)),
            _ => (None, None),
        };
        let mut loader = Loader::new(self.agent);
        if let Action::Read { path } | Action::Write { path, .. } = call.action {
            loader.add_nested(&resolve(self.cwd, path), self.cwd);
        }
        let name = file.as_deref().and_then(Path::to_str).or(url);
        let report = self.scan(
            &output.text,
            name,
            file.as_deref().or(output.saved_to.map(Path::new)),
        );
        let text = Text {
            content: Cow::Borrowed(&output.text),
            file,
            skipped_lines: output.skipped_lines,
            report,
            is_unread: false,
        };
        let mut texts = Vec::new();
        if let Some(flagged) = self.flag(&text, || policy::name_tool(call, self.cwd)) {
            facts.flagged.push(Flagged {
                is_output: true,
                ..flagged
            });
            texts.push(text);
        }
        facts.has_media = output.has_media;
        if self.settings.fence_output && facts.can.fence {
            self.fence(call, &output.text, facts);
        }
        texts.extend(self.inspect_files(loader, facts));
        texts
    }

    /// The policy uses a subagent's fence only if the subagent read untrusted text.
    fn fence(&self, call: &ToolCall<'_>, text: &str, facts: &mut Facts<'_>) {
        if !text.is_empty()
            && (call.action.is_external() || matches!(call.action, Action::Subagent { .. }))
        {
            let source = policy::name_tool(call, self.cwd);
            match boundary::fence(Body::new(text, &source, Label::External)) {
                Ok(packet) => facts.fenced = Some(packet.text().to_owned()),
                Err(error) => facts
                    .problems
                    .push(format!("{source} was not fenced: {error}")),
            }
        }
    }

    /// The files that every agent of the session starts with.
    fn standing_instructions(&self) -> Loader<'a> {
        let mut loader = Loader::new(self.agent);
        loader.add_standing(self.roots, self.event.transcript);
        loader
    }

    fn inspect_prompt(&self, prompt: &'a Prompt<'a>, facts: &mut Facts<'_>) -> Vec<Text<'a>> {
        let mut loader = self.standing_instructions();
        let first_named = loader.files.len();
        for name in &prompt.mentions {
            loader.add_mention(&resolve(self.cwd, name), self.cwd);
        }
        // A file that is judged under its own name is not judged again without one.
        let named = loader.files[first_named..].iter().take(MAX_MATCHED_FILES);
        let attached = (named.filter_map(|(_, text)| text.as_deref().ok()))
            .filter(|text| text.trim().contains(' '))
            .fold(prompt.attached.to_owned(), |rest, text| {
                rest.replacen(text, "", 1)
            });
        let mut texts = self.inspect_files(loader, facts);
        let attached = self.text(attached.into(), None);
        if let Some(flagged) =
            self.flag(&attached, || "the files attached to the prompt".to_owned())
        {
            facts.flagged.push(flagged);
            texts.push(attached);
        }
        texts
    }

    fn inspect_files(&self, loader: Loader<'_>, facts: &mut Facts<'_>) -> Vec<Text<'a>> {
        facts.has_media |= loader.has_media;
        let inspect = |(path, content): (PathBuf, io::Result<String>)| {
            let source = || policy::name_file(&path, self.cwd);
            let cause = content
                .as_ref()
                .err()
                .map(|error| format!("it could not be read: {error}"));
            let text = Text {
                is_unread: cause.is_some(),
                ..self.text(content.unwrap_or_default().into(), Some(path.clone()))
            };
            facts.flagged.push(match cause {
                None => self.flag(&text, source)?,
                Some(cause) => Flagged {
                    is_users_own: is_users_own(self.agent, &path),
                    ..Flagged::unread(source(), cause)
                },
            });
            Some(text)
        };
        loader.files.into_iter().filter_map(inspect).collect()
    }

    pub(super) fn text(&self, content: Cow<'a, str>, file: Option<PathBuf>) -> Text<'a> {
        let report = self.scan(
            &content,
            file.as_deref().and_then(Path::to_str),
            file.as_deref(),
        );
        Text {
            content,
            file,
            report,
            ..Text::default()
        }
    }

    /// Leaves out what the user has allowed.
    /// `name` is a path or a URL, and `whole` is a file of which `text` may be a part.
    fn scan(&self, text: &str, name: Option<&str>, whole: Option<&Path>) -> Report {
        let mut report = self
            .ledger
            .scan_as_read(text, whole, |view| self.scanner.scan(view, name));

        report
            .findings
            .retain(|finding| !self.ledger.allows(finding.fingerprint));
        report
            .incomplete
            .take_if(|_| self.ledger.allows(ledger::unscanned_fingerprint(text)));
        report
    }

    fn flag(&self, text: &Text<'_>, source: impl FnOnce() -> String) -> Option<Flagged> {
        if text.report.is_clean() {
            return None;
        }
        let mut lines = LineCounter::new(&text.content);
        let hits = text.report.findings.iter().map(|finding| Hit {
            rule: scanner::model_safe_name(&finding.rule),
            severity: finding.severity,
            line: text.skipped_lines + lines.line_at(finding.span.start),
            fingerprint: finding.fingerprint,
        });
        Some(Flagged {
            source: source(),
            hash: Some(BodyHash::of(&text.content)),
            hits: hits.collect(),
            is_output: false,
            unscanned: text.report.incomplete.map(|limit| limit.to_string()),
            is_users_own: text
                .file
                .as_ref()
                .is_some_and(|file| is_users_own(self.agent, file)),
        })
    }
}
