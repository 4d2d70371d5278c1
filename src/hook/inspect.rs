//! Scanning what an event brings to the model, and checking a call before it runs.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Hook;
use super::instructions::{Loader, is_users_own, read_text, resolve};
use crate::boundary::{self, Body, BodyHash, Label};
use crate::config::TaintMode;
use crate::detect::{LineCounter, Report, Severity};
use crate::event::{Action, Json, Kind, Output, Prompt, ToolCall};
use crate::policy::{self, Facts, Flagged, Hit, Objection};
use crate::{agent, dirs, display, ledger, screen, taint};

pub const REPORT: &str = "a background task's report";

/// A scanned text, as the ledger wants it.
#[derive(Default)]
pub struct Text<'a> {
    pub content: Cow<'a, str>,
    pub file: Option<PathBuf>,
    pub skipped_lines: usize,
    pub report: Report,
}

impl<'a> Hook<'a> {
    /// Fills in `facts`. The texts that come back are in the order of its `flagged`.
    pub(super) fn inspect(
        &self,
        payload: Json<'_>,
        fault: Option<String>,
        facts: &mut Facts<'_>,
    ) -> Vec<Text<'a>> {
        let mut texts = Vec::new();
        match (&self.event.kind, fault) {
            // Nothing in these is scanned, so nothing is missed.
            (Kind::SessionStart | Kind::SubagentStart | Kind::AfterBatch | Kind::Other, _) => {}
            (kind, Some(cause)) => facts.flagged.push(self.unread(kind, cause)),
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
            (Kind::AfterTool(call, output), _) => {
                texts.extend(self.inspect_output(call, output, facts))
            }
            (Kind::BeforeTool(call), _) => {
                facts.objection = self.objection(call, &mut facts.problems)
            }
            (Kind::Prompt(prompt), _) => {
                texts = self.inspect_prompt(prompt, facts);
                if !facts.flagged.is_empty() {
                    facts.event_id = BodyHash::of(&Value::from(payload).to_string()).to_string();
                }
            }
            (Kind::Instructions { path }, _) => {
                let mut loader = Loader::new(self.agent);
                loader.add_instructions(resolve(self.cwd, path));
                texts = self.inspect_files(loader, facts);
            }
            (Kind::Report(report), _) => {
                let text = self.scan(Cow::Borrowed(&report.text), None, None);
                facts.report = Some(BodyHash::of(&text.content));
                facts.flagged.extend(self.flag(&text, || REPORT.to_owned()));
                texts.push(text);
            }
        }
        facts.problems.extend(self.screen.problems());
        texts
    }

    fn unread(&self, kind: &Kind<'_>, cause: String) -> Flagged {
        let source = match kind {
            Kind::AfterTool(call, _) => policy::name_tool(call, self.cwd),
            Kind::BeforeTool(_) => "a tool call".to_owned(),
            Kind::Report(_) => REPORT.to_owned(),
            _ => "what the agent adds to the prompt".to_owned(),
        };
        Flagged::unread(source, cause)
    }

    fn inspect_output(
        &self,
        call: &ToolCall<'_>,
        output: &'a Output<'a>,
        facts: &mut Facts<'_>,
    ) -> Option<Text<'a>> {
        let (file, url) = match call.action {
            Action::Read { path } if !path.is_empty() => (Some(resolve(self.cwd, path)), None),
            Action::Fetch { url } => (None, Some(url)),
            _ => (None, None),
        };
        let source = || policy::name_tool(call, self.cwd);
        let text = Text {
            skipped_lines: output.skipped_lines,
            ..self.scan(Cow::Borrowed(&output.text), file, url)
        };
        facts.has_media = output.has_media;
        facts.flagged.extend(self.flag(&text, source));

        let may_be_external =
            call.action.is_external() || matches!(call.action, Action::Subagent { .. });
        if self.settings.fence_output
            && facts.can.fence
            && may_be_external
            && !output.text.is_empty()
        {
            match boundary::fence(Body::new(&*output.text, source(), Label::External)) {
                Ok(packet) => facts.fenced = Some(packet.text().to_owned()),
                Err(error) => facts
                    .problems
                    .push(format!("{} was not fenced: {error}", source())),
            }
        }
        (!facts.flagged.is_empty()).then_some(text)
    }

    fn inspect_prompt(&self, prompt: &'a Prompt<'a>, facts: &mut Facts<'_>) -> Vec<Text<'a>> {
        let mut loader = Loader::new(self.agent);
        self.roots.iter().for_each(|root| loader.add_project(root));
        for name in &prompt.mentions {
            loader.add_mention(&resolve(self.cwd, name));
        }
        let mut texts = self.inspect_files(loader, facts);
        let attached = self.scan(prompt.attached.into(), None, None);
        if let Some(flagged) =
            self.flag(&attached, || "the files attached to the prompt".to_owned())
        {
            facts.flagged.push(flagged);
            texts.push(attached);
        }
        texts
    }

    fn inspect_files(&self, loader: Loader<'_>, facts: &mut Facts<'_>) -> Vec<Text<'a>> {
        facts.has_media = loader.has_media;
        let inspect = |(path, content): (PathBuf, io::Result<String>)| {
            let source = || policy::name_file(&path, self.cwd);
            let file = Some(path.clone());
            match content {
                Ok(content) => {
                    let text = self.scan(content.into(), file, None);
                    Some((self.flag(&text, source)?, text))
                }
                Err(error) => {
                    let cause = format!("it could not be read: {error}");
                    let is_users_own = is_users_own(self.agent, &path);
                    Some((
                        Flagged {
                            is_users_own,
                            ..Flagged::unread(source(), cause)
                        },
                        Text {
                            file,
                            ..Text::default()
                        },
                    ))
                }
            }
        };
        let (flagged, texts) = loader.files.into_iter().filter_map(inspect).unzip();
        facts.flagged = flagged;
        texts
    }

    /// Leaves out what the user has allowed. A ledger that fails allows nothing.
    fn scan(&self, content: Cow<'a, str>, file: Option<PathBuf>, url: Option<&str>) -> Text<'a> {
        let source = file.as_deref().and_then(Path::to_str).or(url);
        let mut report = self.ledger.scan_as_read(&content, file.as_deref(), |view| {
            self.screen.scan(view, source)
        });
        let is_allowed = |fingerprint| self.ledger.is_allowed(fingerprint).unwrap_or(false);
        report
            .findings
            .retain(|finding| !is_allowed(finding.fingerprint));
        report
            .incomplete
            .take_if(|_| is_allowed(ledger::unscanned_fingerprint(&content)));
        Text {
            content,
            file,
            skipped_lines: 0,
            report,
        }
    }

    fn flag(&self, text: &Text<'_>, source: impl FnOnce() -> String) -> Option<Flagged> {
        if text.report.is_clean() {
            return None;
        }
        let mut lines = LineCounter::new(&text.content);
        let hits = text.report.findings.iter().map(|finding| Hit {
            rule: screen::model_safe_name(&finding.rule),
            severity: finding.severity,
            line: text.skipped_lines + lines.line_at(finding.span.start),
            fingerprint: finding.fingerprint,
        });
        Some(Flagged {
            source: source(),
            hash: Some(BodyHash::of(&text.content)),
            hits: hits.collect(),
            unscanned: text.report.incomplete.map(|limit| limit.to_string()),
            is_users_own: text
                .file
                .as_ref()
                .is_some_and(|file| is_users_own(self.agent, file)),
        })
    }

    fn objection(&self, call: &ToolCall<'_>, problems: &mut Vec<String>) -> Option<Objection> {
        if let Action::Write { path, .. } = call.action
            && let Some(hash) = self.still_withheld(resolve(self.cwd, path))
        {
            return Some(Objection::Overwrites(hash));
        }
        let asks = self.settings.taint == TaintMode::Ask;
        if (self.settings.injection_blocking || asks)
            && let Some(effect) = taint::tampering(call, self.cwd, &agent_dirs)
        {
            return Some(Objection::Tampers(effect));
        }
        match self.taint.as_ref()?.before_call(call, self.cwd) {
            Ok(concern) => concern.map(|concern| Objection::Tainted {
                question: concern.question(),
                warning: concern.warning(),
            }),
            Err(error) => {
                problems.push(display::one_line(
                    &format!("taint cannot be checked: {error}"),
                    300,
                ));
                asks.then_some(Objection::Unchecked)
            }
        }
    }

    /// The record of a file's withheld content, until its finding is allowed or gone.
    fn still_withheld(&self, file: PathBuf) -> Option<BodyHash> {
        let hash = ledger::withheld::lookup(&file)?;
        let is_flagged = match read_text(&file) {
            Ok(content) => {
                let report = self.scan(content.into(), Some(file.clone()), None).report;
                report.severity() == Some(Severity::High) || report.incomplete.is_some()
            }
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        };
        if !is_flagged {
            ledger::withheld::clear(&file);
        }
        is_flagged.then_some(hash)
    }
}

fn agent_dirs() -> Vec<PathBuf> {
    let home = dirs::home().unwrap_or_default();
    agent::AGENTS
        .iter()
        .map(|agent| (agent.setup().user_dir)(&home))
        .collect()
}
