//! What a call would do, and what speaks against it.

use std::io;
use std::path::Path;

use super::Hook;
use super::inspect::{Name, Text};
use super::instructions::{Loader, read_text, resolve};
use crate::boundary::BodyHash;
use crate::config::TaintMode;
use crate::detect::Severity;
use crate::effects::tool::{self, Role};
use crate::effects::{self, Analysis};
use crate::event::{Action, Change, Extent, ToolCall};
use crate::policy::{Concern, Facts, Objection};
use crate::state::ledger::{self, Filter};
use crate::taint::Workspace;
use crate::{dirs, protection};

impl<'a> Hook<'a> {
    pub(super) fn analyse(&self, call: &ToolCall<'_>) -> Analysis {
        let env = &Workspace::new(&self.taint);
        let mut arguments = Vec::new();
        if matches!(call.action, Action::Search | Action::Mcp { .. }) {
            (call.input).for_each_leaf(&mut |key, value| arguments.push((key, value)));
        }
        match call.action {
            Action::Shell { command } => effects::of_shell(command, env),
            Action::PowerShell { command } => effects::of_powershell(command, env),
            Action::Read { path } => effects::of_read(Path::new(path), env),
            Action::Fetch { url } => tool::of_fetch(url),
            Action::WebSearch => tool::of_fetch(""),
            Action::Mcp { tool } => tool::of_tool(tool, &arguments, env),
            Action::Search => {
                let paths = arguments
                    .iter()
                    .filter(|(key, _)| Role::of(key) == Role::Path);
                paths
                    .map(|(_, path)| effects::of_read(Path::new(path), env))
                    .collect()
            }
            Action::Write { .. } | Action::Edit { .. } => {
                (call.changes().iter().map(|change| of_change(change, env))).collect()
            }
            Action::Skill { .. } | Action::Subagent { .. } | Action::Other => Analysis::default(),
        }
    }

    /// Fills in what speaks against a call. Returns the withheld file that it would replace, if any.
    pub(super) fn check_call(
        &self,
        call: &ToolCall<'_>,
        facts: &mut Facts<'_>,
    ) -> Option<Text<'a>> {
        let changes = call.changes();
        let mut replaced = changes
            .iter()
            .filter(|change| change.extent == Extent::Whole);
        if let Some(text) = replaced.find_map(|change| self.still_withheld(change.path)) {
            let hash = (!text.content.is_empty()).then(|| BodyHash::of(&text.content));
            facts.objection = Some(Objection::Overwrites(hash));
            return Some(text);
        }
        let analysis = match call.action {
            Action::Skill { name } => self.inline_commands(name),
            _ => self.analyse(call),
        };
        let tamperings = match self.settings.taint {
            mode if self.settings.injection_blocking || mode == TaintMode::Strict => {
                protection::tampering(&analysis)
            }
            TaintMode::Gravest => Some(protection::switching_off(&analysis))
                .filter(|found| !found.is_empty() && self.taint.may_be_anothers_idea(dirs::NAME))
                .unwrap_or_default(),
            _ => Vec::new(),
        };
        let tamperings = tamperings.into_iter().map(Concern::Tampering);
        let flows = self.taint.check(call, &analysis).into_iter();
        let concerns =
            Vec::from_iter(tamperings.chain(flows.map(|flow| Concern::Flow(flow.into()))));
        if let Some(first) = concerns.first() {
            facts.is_repeated_question =
                first.asks() && self.has_asked_about(&first.target(), call);
            facts.objection = Some(Objection::Concerns(concerns));
        }
        None
    }

    /// A skill runs its !`commands` as it loads, with no call of their own.
    fn inline_commands(&self, skill: &str) -> Analysis {
        let mut loader = Loader::new(self.agent);
        loader.add_skill(skill, self.roots);
        let env = &Workspace::new(&self.taint);
        let texts = loader
            .files
            .iter()
            .filter_map(|(_, text)| text.as_deref().ok());
        let starts = texts.flat_map(|text| {
            text.match_indices("!`")
                .map(move |(at, _)| text.split_at(at))
        });
        let starts =
            starts.filter(|(before, _)| before.is_empty() || before.ends_with(char::is_whitespace));
        let commands = starts.filter_map(|(_, rest)| Some(rest[2..].split_once('`')?.0));
        commands
            .map(|command| effects::of_shell(command, env))
            .collect()
    }

    fn has_asked_about(&self, target: &str, call: &ToolCall<'_>) -> bool {
        let calls = || self.ledger.calls(Filter::default()).unwrap_or_default();
        let is_earlier =
            |record: &ledger::CallRecord| record.target == target && Some(&*record.id) != call.id;
        !target.is_empty() && calls().iter().any(is_earlier)
    }

    /// A file as it is now, if it was withheld and is still flagged. What was withheld may since
    /// have been allowed or have expired, or was only a part of it.
    fn still_withheld(&self, path: &str) -> Option<Text<'a>> {
        let file = resolve(self.cwd, path);
        ledger::withheld::lookup(&file)?;
        let content = match read_text(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            content => content,
        };
        let text = self.file_text(file.clone(), content, Name::File);
        if text.severity() == Some(Severity::High) {
            return Some(text);
        }
        ledger::withheld::clear(&file);
        None
    }
}

fn of_change(change: &Change<'_>, env: &Workspace) -> Analysis {
    let path = effects::resolve(change.path, env);
    let is_manifest = || {
        path.file_name()
            .is_some_and(|name| effects::is_manifest(&name.to_string_lossy()))
    };
    match change.extent {
        Extent::Deletion => tool::of_removal(path),
        // Only what is new in a manifest gets installed.
        Extent::Whole if is_manifest() => effects::of_write(
            &path,
            &change.new,
            &read_text(&path).unwrap_or_default(),
            env,
        ),
        Extent::Whole | Extent::Part => effects::of_write(&path, &change.new, &change.old, env),
    }
}
