//! Gathering the texts that an event brings to the model.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use super::Hook;
use super::instructions::{Loader, is_users_own, resolve};
use crate::boundary::{self, Body, BodyHash, Label};
use crate::detect::{self, LineCounter, Report, Severity};
use crate::effects::Analysis;
use crate::event::{Action, Kind, Output, Prompt, ToolCall};
use crate::policy::{Facts, Flagged, Hit, Role};
use crate::scanner;
use crate::source::Source;
use crate::state::{ledger, mcp};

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

/// A text of the event, with what the scan found in it.
#[derive(Default)]
pub struct Text<'a> {
    pub name: Name,
    pub content: Cow<'a, str>,
    pub file: Option<PathBuf>,
    pub skipped_lines: usize,
    pub report: Report,
    /// Why it was not scanned at all.
    pub unread: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Name {
    #[default]
    Output,
    Call,
    File,
    /// The file of a skill that the agent is about to follow.
    Skill,
    Attached,
    /// The part of a prompt that the user did not write.
    Quoted,
    Report,
    Message,
}

impl Text<'_> {
    /// What was not scanned counts as HIGH.
    pub fn severity(&self) -> Option<Severity> {
        match self.unread.is_some() || self.report.incomplete.is_some() {
            true => Some(Severity::High),
            false => self.report.severity(),
        }
    }
}

/// What an event brings.
#[derive(Default)]
pub struct Inspection<'a> {
    /// Those that are not clean come first, in the order of [`Facts::flagged`].
    pub texts: Vec<Text<'a>>,
    /// The user's own words.
    pub typed: Cow<'a, str>,
    /// What the call did, after it ran.
    pub analysis: Analysis,
}

impl<'a> Hook<'a> {
    pub(super) fn inspect(&self, fault: Option<Unread>, facts: &mut Facts<'_>) -> Inspection<'a> {
        let mut found = Inspection::default();
        let mut loader = Loader::new(self.agent);
        let (mut skills, mut overwritten) = (Vec::new(), None);
        match (&self.event.kind, fault) {
            // Nothing in these is scanned, so nothing is missed.
            (Kind::SessionStart | Kind::AfterBatch | Kind::Compaction | Kind::Other, _) => {}
            (Kind::SubagentStart, _) => loader.add_standing(self.roots, self.event.transcript),
            (_, Some(fault)) => found.texts.extend(self.unread(fault)),
            (Kind::AfterTool(_, output), _) if output.is_missing => found
                .texts
                .extend(self.unread(Unread::new("the hook's input holds no output", false))),
            (Kind::AfterTool(call, output), _) => {
                found.analysis = self.analyse(call);
                let text = self.output_text(call, output, &found.analysis.output);
                if self.settings.injection_blocking && facts.can.withhold {
                    facts.redacted = self.without_flagged_items(call, output, &text.report);
                }
                found.texts.push(text);
                self.describe_output(call, output, facts);
                match call.action {
                    Action::Read { path } | Action::Write { path, .. } => {
                        loader.add_nested(&resolve(self.cwd, path), self.cwd)
                    }
                    Action::Skill { name } => skills = loader.add_skill(name, self.roots),
                    _ => {}
                }
            }
            (Kind::BeforeTool(call), _) => overwritten = self.check_call(call, facts),
            (Kind::Prompt(prompt), _) => {
                found = self.inspect_prompt(prompt, &mut loader);
                facts.is_untyped = found.typed.trim().is_empty() && !prompt.typed.trim().is_empty();
                skills.extend(
                    prompt
                        .skills
                        .iter()
                        .flat_map(|name| loader.add_skill(name, self.roots)),
                );
            }
            (Kind::Instructions { path, .. }, _) => {
                loader.add_instructions(resolve(self.cwd, path))
            }
            (Kind::Report(report), _) => {
                facts.report = Some(BodyHash::of(&report.text));
                let name = if report.is_message {
                    Name::Message
                } else {
                    Name::Report
                };
                found
                    .texts
                    .push(self.loose_text(Cow::Borrowed(&report.text), name));
            }
        }
        facts.has_media |= loader.has_media;
        found
            .texts
            .extend(loader.files.into_iter().map(|(path, content)| {
                let name = if skills.contains(&path) {
                    Name::Skill
                } else {
                    Name::File
                };
                self.file_text(path, content, name)
            }));
        found.texts.sort_by_key(|text| text.severity().is_none());
        facts.flagged = found
            .texts
            .iter()
            .map_while(|text| self.flag(text))
            .collect();
        found.texts.extend(overwritten);
        facts.problems.extend(self.scanner.problems());
        found
    }

    fn unread(&self, fault: Unread) -> Option<Text<'a>> {
        let (name, content) = match &self.event.kind {
            Kind::AfterTool(_, output) if fault.is_whole => (Name::Output, &*output.text),
            Kind::AfterTool(..) => (Name::Output, ""),
            Kind::BeforeTool(_) => (Name::Call, ""),
            Kind::Report(_) => (Name::Report, ""),
            _ => (Name::Attached, ""),
        };
        let is_allowed =
            !content.is_empty() && self.ledger.allows(ledger::unscanned_fingerprint(content));
        (!is_allowed).then(|| Text {
            name,
            content: content.into(),
            unread: Some(fault.cause),
            ..Text::default()
        })
    }

    /// The policy uses a subagent's fence only if the subagent read untrusted text.
    fn describe_output(&self, call: &ToolCall<'_>, output: &Output<'_>, facts: &mut Facts<'_>) {
        facts.has_media = output.has_media;
        let is_foreign =
            call.action.is_external() || matches!(call.action, Action::Subagent { .. });
        if self.settings.fence_output && facts.can.fence && is_foreign && !output.text.is_empty() {
            let source = Source::brief_output(call, self.cwd);
            match boundary::fence(Body::new(&*output.text, &source, Label::External)) {
                Ok(packet) => facts.fenced = Some(packet.text().to_owned()),
                Err(error) => facts
                    .problems
                    .push(format!("{source} was not fenced: {error}")),
            }
        }
    }

    fn inspect_prompt(&self, prompt: &'a Prompt<'a>, loader: &mut Loader<'_>) -> Inspection<'a> {
        loader.add_standing(self.roots, self.event.transcript);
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
        let split = super::prompt::split(prompt.typed, self.settings.unattended);
        let texts = [(split.quoted, Name::Quoted), (attached, Name::Attached)].into_iter();
        let texts = texts.filter(|(text, _)| !text.is_empty());
        Inspection {
            texts: texts
                .map(|(text, name)| self.loose_text(text.into(), name))
                .collect(),
            typed: split.typed,
            analysis: Analysis::default(),
        }
    }

    pub(super) fn file_text(
        &self,
        path: PathBuf,
        content: io::Result<String>,
        name: Name,
    ) -> Text<'a> {
        let unread = content
            .as_ref()
            .err()
            .map(|error| format!("it could not be read: {error}"));
        let content = content.unwrap_or_default();
        let origin = path
            .to_str()
            .map_or(detect::Source::Unknown, detect::Source::File);
        Text {
            name,
            report: self.scan(&content, path.to_str(), origin, Some(&path)),
            content: content.into(),
            file: Some(path),
            unread,
            ..Text::default()
        }
    }

    fn loose_text(&self, content: Cow<'a, str>, name: Name) -> Text<'a> {
        let origin = match name {
            Name::Quoted | Name::Message => detect::Source::Outside,
            _ => detect::Source::Unknown,
        };
        Text {
            name,
            report: self.scan(&content, None, origin, None),
            content,
            ..Text::default()
        }
    }

    pub(super) fn source(&self, text: &Text<'_>) -> Source {
        match (text.name, &text.file, &self.event.kind) {
            (Name::Output, _, Kind::AfterTool(call, _)) => Source::output(call, self.cwd),
            (_, Some(file), _) if file.ends_with(".git") => {
                Source::fixed("the recent commit messages")
            }
            (_, Some(file), _) => Source::file(file, self.cwd),
            (Name::Call, ..) => Source::fixed("a tool call"),
            (Name::Quoted, ..) if self.settings.unattended => {
                Source::fixed("the prompt of this unattended run")
            }
            (Name::Quoted, ..) => Source::fixed("the text that the prompt quotes"),
            (Name::Report, ..) => Source::fixed("a background task's report"),
            (Name::Message, ..) => Source::fixed("another agent's message"),
            _ => Source::fixed("the files attached to the prompt"),
        }
    }

    fn flag(&self, text: &Text<'_>) -> Option<Flagged> {
        let severity = text.severity()?;
        let mut lines = LineCounter::new(&text.content);
        let hits = text.report.findings.iter().map(|finding| Hit {
            rule: scanner::model_safe_name(&finding.rule),
            summary: scanner::model_safe_summary(&finding.rule),
            severity: finding.severity,
            line: text.skipped_lines + lines.line_at(finding.span.start),
            fingerprint: finding.fingerprint,
        });
        let hash = (!text.content.is_empty()).then(|| BodyHash::of(&text.content));
        let identity = match (&text.file, &self.event.kind) {
            (Some(file), _) => file.to_string_lossy().into_owned(),
            (_, Kind::AfterTool(call, _)) => call.identity(),
            _ => format!("{hash:?}"),
        };
        let is_own = |file: &PathBuf| is_users_own(self.agent, file);
        Some(Flagged {
            source: self.source(text),
            identity,
            role: match text.name {
                Name::Output => Role::Output,
                Name::Quoted => Role::Prompt,
                _ => Role::Loaded,
            },
            // Whoever published a skill wrote it, wherever it is installed.
            is_users_own: text.name != Name::Skill && text.file.as_ref().is_some_and(is_own),
            is_told: matches!(&self.event.kind, Kind::AfterTool(call, _) if matches!(call.action, Action::Mcp { .. }))
                && mcp::was_warned_of(&text.content, severity),
            hash,
            hits: hits.collect(),
            unscanned: (text.unread.clone())
                .or(text.report.incomplete.map(|limit| limit.to_string())),
        })
    }
}
