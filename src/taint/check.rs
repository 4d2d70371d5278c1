//! Checking a call before it runs.

use std::cell::LazyCell;

use super::marks::{Key, Marks};
use super::origin::Tracer;
use super::sinks::{self, Sink, is_credential};
use super::table::Level;
use super::text::words;
use super::workspace::Workspace;
use super::{Origin, Risk, Taint};
use crate::config::TaintMode;
use crate::effects::{Address, Analysis, Effect, Kind, Secret, Target, tool};
use crate::event::{Action, ToolCall};

/// Past this many flows, a call's other sinks are not traced. Its question says that it has more.
const MAX_FLOWS: usize = 16;

/// A value that would flow into a risky effect, and that the table does not let pass.
pub struct Flow {
    pub risk: Risk,
    pub target: Target,
    /// The target as a person would name it. It is untrusted text, and empty if there is none.
    pub name: String,
    pub secret: Option<Secret>,
    pub origin: Origin,
    /// The text that supplied the value, in words that a model may read.
    pub source: Option<String>,
    /// The MCP server that gets the call.
    pub server: Option<String>,
    /// It deserves a question, and not just a warning.
    pub asks: bool,
    /// The call itself, for a flow that has no value to be known by.
    call: String,
}

impl Flow {
    /// What has to be approved for this flow to pass, and then what else that approval covers for
    /// the rest of the session.
    pub fn scopes(&self) -> Vec<String> {
        let Self { risk, secret, .. } = self;
        vec![match (risk, &self.target) {
            (Risk::PostSecret | Risk::HiddenCode | Risk::Unreadable, _) => return Vec::new(),
            (Risk::Upload, Target::Address(Address { site, .. })) => {
                return vec![format!("upload {site}"), format!("send {site}")];
            }
            (Risk::Send | Risk::Opaque, Target::Address(address)) => {
                format!("send {}", address.site)
            }
            (Risk::Leak, Target::Address(address)) => format!("leak {} {secret:?}", address.site),
            // The target does not say who gets what.
            (Risk::Grant, _)
            | (Risk::Persist | Risk::Loosen, Target::Name(_))
            | (_, Target::Unknown | Target::Remote(_)) => {
                format!("{risk:?} {secret:?} {}", self.call)
            }
            (_, Target::Address(address)) => format!("{risk:?} {}", address.page),
            (_, target) => format!("{risk:?} {secret:?} {target:?}"),
        }]
    }
}

impl Taint<'_> {
    /// The gravest comes first.
    pub fn check(&self, call: &ToolCall<'_>, analysis: &Analysis) -> Vec<Flow> {
        let is_tool = matches!(call.action, Action::Mcp { .. });
        if self.settings.taint == TaintMode::Off
            || (analysis.effects.is_empty() && !is_tool && !is_edit(call))
        {
            return Vec::new();
        }
        let workspace = Workspace::new(self);
        let tracer = Tracer {
            taint: self,
            index: self.index(),
            workspace: &workspace,
        };
        let mut sinks = self.sinks(call, analysis, &workspace);
        for sink in &mut sinks {
            if matches!((sink.risk, &sink.target), (Risk::Follow, Target::Address(address)) if tracer.adds_data(address))
            {
                sink.risk = Risk::Send;
            }
        }
        sinks.sort_by_key(|sink| sink.risk);
        sinks.dedup();
        let is_strict = self.settings.taint != TaintMode::Gravest;
        let was_typed = LazyCell::new(|| self.was_typed(call));
        let has_pasted = LazyCell::new(|| !self.secrets_in(call).is_empty());
        let flows = sinks.into_iter().filter_map(|sink| {
            if sink.risk.level(Origin::User) == Level::Passes && sink.risk.is_rare() && *was_typed {
                return None;
            }
            let trace = tracer.trace(&sink);
            let asks = match sink.risk.level(trace.origin) {
                Level::Always => true,
                Level::Unprompted if !tracer.is_prompted(&sink) => true,
                Level::Strict | Level::Unprompted if is_strict => true,
                Level::Exposed if is_strict && self.has_read() => true,
                Level::Strict if matches!(trace.origin, Origin::Flagged(_)) => false,
                _ => return None,
            };
            Some(Flow {
                name: name(&sink, *has_pasted, &workspace),
                risk: sink.risk,
                target: sink.target,
                secret: sink.secret,
                origin: trace.origin,
                source: trace.source,
                server: call.server.map(str::to_owned),
                asks: asks && self.settings.taint != TaintMode::Warn,
                call: match (command(call), sink.risk) {
                    (None, Risk::Grant) => call.identity(),
                    (command, _) => command.unwrap_or(call.name).to_owned(),
                },
            })
        });
        flows.take(MAX_FLOWS).collect()
    }

    fn sinks(&self, call: &ToolCall<'_>, analysis: &Analysis, workspace: &Workspace) -> Vec<Sink> {
        let is_tool = matches!(call.action, Action::Mcp { .. });
        let mut sinks = Vec::new();
        for effect in &analysis.effects {
            // A tool that runs a command has that command's effects too.
            let is_own = is_tool && effect.span.is_empty();
            let pasted = self.pasted(call, effect);
            sinks.extend(sinks::of_effect(
                effect, analysis, is_own, &pasted, workspace,
            ));
        }
        let paths = analysis.paths.iter().map(|(path, _)| path);
        for path in paths.filter(|path| is_edit(call) && !workspace.is_working_area(path)) {
            let verbs = tool::Verbs::CHANGE | tool::Verbs::DELETE;
            sinks.push(Sink::new(Risk::Act, Target::Path(path.clone()), verbs));
        }
        if let Action::Mcp { tool } = call.action {
            // The server gets every argument, whatever it then does.
            let (server, parts) = (call.server.unwrap_or_default(), tool::name_parts(tool));
            let is_post = tool::is_post(&parts);
            let is_own = |secret: &Secret| matches!(secret, Secret::Variable(name) if tool::name_parts(name).first().is_some_and(|it| tool::name_parts(server).contains(it)));
            let mut secrets = self.secrets_in(call);
            secrets.retain(|secret| {
                is_post || !(is_own(secret) || self.settings.trusted.has_mcp_server(server))
            });
            // One that only runs commands or writes files here is judged by those effects.
            let stays_local = !analysis.commands.is_empty()
                || (!analysis.paths.is_empty() && server.contains("file"));
            let risk = Risk::of_sent_secret(is_post);
            sinks.extend(
                secrets
                    .into_iter()
                    .filter(|_| !stays_local)
                    .map(|secret| Sink {
                        secret: Some(secret),
                        tool: parts.clone(),
                        ..Sink::new(risk, Target::Unknown, tool::Verbs::SEND)
                    }),
            );
        }
        sinks
    }

    /// The secrets whose values the model has written into an outward effect.
    fn pasted(&self, call: &ToolCall<'_>, effect: &Effect) -> Vec<Secret> {
        match (&effect.kind, &call.action) {
            (_, Action::Fetch { url }) => self.seen_secrets().within(url),
            (_, Action::WebSearch) => self.secrets_in(call),
            (
                Kind::Send {
                    to: Target::Remote(_),
                    is_post: false,
                    ..
                },
                _,
            )
            | (_, Action::Mcp { .. }) => Vec::new(),
            // What is piped in, or stands in a here-document or a script, is not among the command's words.
            (Kind::Send { data, .. }, _)
                if data.is_computed && !effect.command.iter().any(|word| is_credential(word)) =>
            {
                self.secrets_in(call)
            }
            (Kind::Send { .. } | Kind::Fetch(_) | Kind::Opaque { .. }, _) => {
                let found = effect
                    .command
                    .iter()
                    .map(|word| (word, self.seen_secrets().within(word)));
                let leaving = found.flat_map(|(word, secrets)| {
                    secrets.into_iter().filter(move |secret| {
                        // One without a name may be a line of a private key.
                        let is_named = matches!(secret, Secret::Variable(_));
                        let is_token = is_named || word.to_ascii_lowercase().contains("bearer");
                        !(is_credential(word) && is_token && secret.may_authenticate_anywhere())
                    })
                });
                leaving.collect()
            }
            _ => Vec::new(),
        }
    }

    /// The secrets whose values stand anywhere in a call's arguments.
    pub(super) fn secrets_in(&self, call: &ToolCall<'_>) -> Vec<Secret> {
        let mut secrets = Vec::new();
        (call.input)
            .for_each_leaf(&mut |_, value| secrets.extend(self.seen_secrets().within(value)));
        secrets
    }

    /// Whether the model has read any text, while the user has never used this word.
    pub fn may_be_anothers_idea(&self, word: &str) -> bool {
        !self.index().has(Key::Word(word), Marks::TYPED) && self.has_read()
    }

    fn has_read(&self) -> bool {
        self.index().has(Key::Session, Marks::EXPOSED)
            || !self.journal().is_empty()
            || self.is_incomplete()
    }

    /// Whether the user typed this very command.
    fn was_typed(&self, call: &ToolCall<'_>) -> bool {
        let words = Vec::from_iter(words(command(call).unwrap_or_default()));
        let is_typed = |pair: &[String]| {
            self.index()
                .has(Key::Pair(&pair[0], &pair[1]), Marks::TYPED)
        };
        words.len() > 1 && words.windows(2).all(is_typed)
    }
}

fn is_edit(call: &ToolCall<'_>) -> bool {
    matches!(call.action, Action::Edit { .. })
}

fn command<'c>(call: &ToolCall<'c>) -> Option<&'c str> {
    match call.action {
        Action::Shell { command } | Action::PowerShell { command } => Some(command),
        _ => None,
    }
}

fn name(sink: &Sink, is_pasted: bool, workspace: &Workspace) -> String {
    match &sink.target {
        // The rest of the address may be the secret.
        Target::Address(address) if sink.secret.is_some() && is_pasted => address.site.clone(),
        Target::Address(address) => address.page.clone(),
        // One word of a command says little, and the user sees the whole of it.
        Target::Name(_)
            if sink.tool.is_empty()
                && matches!(sink.risk, Risk::Persist | Risk::Grant | Risk::Loosen) =>
        {
            String::new()
        }
        Target::Party(name) | Target::Package { name, .. } | Target::Name(name) => name.clone(),
        Target::Remote(name) => name.clone().unwrap_or_default(),
        Target::Path(path) => workspace.shorten(path),
        Target::Unknown => String::new(),
    }
}
