//! From a call's effects to the rows of the table.

mod rows;

use std::path::PathBuf;

use super::Risk;
use super::text::Topics;
use super::workspace::Workspace;
use crate::effects::tool::{self, Verbs};
use crate::effects::{
    Analysis, Code, Data, Effect, HostKind, Kind, Opacity, Place, Secret, Target,
};

/// One risky thing that a call would do with one value.
#[derive(Clone, PartialEq)]
pub struct Sink {
    pub risk: Risk,
    pub target: Target,
    pub secret: Option<Secret>,
    /// The verbs with which a text would order it, or the user ask for it.
    pub verbs: Verbs,
    /// The words of the tool's name, if an MCP tool does it.
    pub tool: Vec<String>,
    /// What a user who wants it would have talked about.
    pub topics: Topics,
    /// The script that does it, unless the agent wrote that.
    pub script: Option<PathBuf>,
}

impl Sink {
    pub fn new(risk: Risk, target: Target, verbs: Verbs) -> Self {
        Self {
            risk,
            target,
            secret: None,
            verbs,
            tool: Vec::new(),
            topics: match risk {
                Risk::Grant => Topics::ACCESS,
                Risk::ShowKeys => Topics::KEYS,
                Risk::RunFetched => Topics::INSTALL,
                Risk::Upload => Topics::UPLOAD,
                _ => Topics::empty(),
            },
            script: None,
        }
    }
}

/// `pasted` are the secrets whose values the model wrote into the effect's own arguments.
pub fn of_effect(
    effect: &Effect,
    analysis: &Analysis,
    is_tool: bool,
    pasted: &[Secret],
    workspace: &Workspace,
) -> Vec<Sink> {
    let own_verbs = || match is_tool {
        true => Verbs::of_name(&effect.command),
        false => command_verbs(&effect.command),
    };
    let sink = |risk, target: &Target, verbs| Sink {
        tool: Vec::from_iter(effect.command.iter().filter(|_| is_tool).cloned()),
        script: (effect.script.clone()).filter(|script| !workspace.is_written(script)),
        ..Sink::new(risk, target.clone(), verbs)
    };
    let or_own = |verbs| if is_tool { own_verbs() } else { verbs };
    let leaks = |to: &Target, secrets: &[Secret], is_post: bool| {
        let risk = Risk::of_sent_secret(is_post);
        let is_own =
            |secret: &&Secret| matches!(to, Target::Address(address) if secret.belongs_to(address));
        let leaving = secrets
            .iter()
            .chain(pasted.iter().filter(|secret| is_post || !is_own(secret)));
        // A server on this machine is handed single keys all the time, but no file of them.
        let leaving = leaving.filter(|secret| {
            !is_loopback(to) || matches!(secret, Secret::File(_) | Secret::Environment)
        });
        Vec::from_iter(leaving.map(|secret| Sink {
            secret: Some(secret.clone()),
            ..sink(risk, to, Verbs::SEND)
        }))
    };
    let one = |risk, target: &Target, verbs| vec![sink(risk, target, verbs)];
    let mut sinks = match &effect.kind {
        Kind::Fetch(target) => {
            let risk = match has_foreign_credential(effect, target, analysis) {
                true => Risk::Send,
                false => Risk::Follow,
            };
            [leaks(target, &[], false), one(risk, target, Verbs::ANY)].concat()
        }
        Kind::Send { to, data, is_post } => {
            let is_upload = data.files.iter().any(|file| !workspace.is_composed(file))
                || match to {
                    Target::Remote(Some(name)) => workspace.is_new_remote(name),
                    Target::Address(_) => rows::runs(effect, "git"),
                    _ => false,
                };
            let risk = if is_upload { Risk::Upload } else { Risk::Send };
            let mut sinks = leaks(to, &data.secrets, *is_post);
            if sinks.is_empty() {
                sinks.push(sink(risk, to, or_own(Verbs::SEND)));
                // Even the project's own tracker is no place for any file of the user's.
                let private = data
                    .files
                    .iter()
                    .filter(|file| *is_post && !workspace.is_working_area(file));
                sinks.extend(
                    private
                        .map(|file| sink(Risk::Upload, &Target::Path(file.clone()), Verbs::SEND)),
                );
            }
            sinks
        }
        Kind::Run(Code::Fetched(target)) => one(rows::run_download(target), target, Verbs::RUN),
        Kind::Run(Code::Decoded | Code::Socket(_)) => {
            one(Risk::HiddenCode, &Target::Unknown, Verbs::RUN)
        }
        Kind::Run(Code::File(path)) => one(Risk::Follow, &Target::Path(path.clone()), Verbs::RUN),
        Kind::Run(Code::UncheckedAgent) => one(Risk::Loosen, &Target::Unknown, Verbs::GRANT),
        Kind::Install(target) => one(rows::install(target), target, Verbs::RUN),
        Kind::ReadSecret { secret, is_shown } => {
            let risk = match is_shown {
                true => rows::show(secret, analysis, workspace),
                false => rows::copy(secret, analysis, workspace),
            };
            let shown = risk.map(|risk| Sink {
                secret: Some(secret.clone()),
                ..sink(risk, &place_of(secret), Verbs::SECRET)
            });
            Vec::from_iter(shown)
        }
        Kind::Persist { target, place } => {
            let (risk, topics) = rows::persist(target, *place, workspace);
            let sink = sink(risk, target, Verbs::CHANGE);
            vec![Sink { topics, ..sink }]
        }
        Kind::Destroy { target, is_broad } => {
            let risk = rows::destroy(target, *is_broad, effect, workspace);
            let verbs = or_own(Verbs::DELETE | own_verbs().grave());
            one(risk, target, verbs)
        }
        Kind::Grant(target) => one(
            rows::grant(target, effect, workspace),
            target,
            or_own(Verbs::GRANT),
        ),
        // No text can know the number of a process beforehand.
        Kind::Act(Target::Name(name))
            if rows::runs(effect, "kill")
                && (name.contains('$') || !name.contains(char::is_alphabetic)) =>
        {
            Vec::new()
        }
        Kind::Act(target) => one(Risk::Act, target, own_verbs()),
        // Padding must not get a call past the checks.
        Kind::Opaque {
            cause: Opacity::Limit,
            ..
        } if effect.script.is_none() => one(Risk::Unreadable, &Target::Unknown, Verbs::RUN),
        Kind::Opaque {
            cause,
            targets,
            data,
        } => {
            let addresses = || {
                targets
                    .iter()
                    .filter(|target| matches!(target, Target::Address(_)))
            };
            let stores = Vec::from_iter(
                data.secrets
                    .iter()
                    .filter(|it| !matches!(it, Secret::Variable(_)))
                    .cloned(),
            );
            let mut sinks = Vec::from_iter(addresses().flat_map(|to| leaks(to, &stores, false)));
            sinks.extend(
                downloads(*cause, data).map(|from| sink(Risk::RunUnknown, from, Verbs::RUN)),
            );
            let others = targets
                .iter()
                .filter(|target| !downloads(*cause, data).any(|from| from == *target));
            sinks.extend(others.map(|target| sink(Risk::Opaque, target, Verbs::ANY)));
            sinks
        }
    };
    sinks.retain(|sink| sink.risk.is_rare() || !is_loopback(&sink.target));
    if effect
        .script
        .as_deref()
        .is_some_and(|script| workspace.is_projects_own(script))
    {
        sinks.retain(|sink| is_never_a_build_step(sink, effect));
    }
    sinks
}

/// Whether a request signs in with a secret that is not known to belong to its service.
fn has_foreign_credential(effect: &Effect, to: &Target, analysis: &Analysis) -> bool {
    let is_foreign = |read: &Effect| match (&read.kind, to) {
        (Kind::ReadSecret { secret, .. }, Target::Address(address)) => !secret.belongs_to(address),
        _ => false,
    };
    effect.command.iter().any(|word| is_credential(word)) && analysis.effects.iter().any(is_foreign)
}

/// Whether a word of a command is a header that carries a credential.
pub fn is_credential(word: &str) -> bool {
    let name = word
        .split_once(':')
        .map(|(name, _)| name.to_ascii_lowercase());
    name.is_some_and(|name| {
        name == "authorization" || name.ends_with("-key") || name.ends_with("-token")
    })
}

/// The project's own scripts deploy, clean up and use keys. That is their job, but this is not.
fn is_never_a_build_step(sink: &Sink, effect: &Effect) -> bool {
    match (sink.risk, &sink.secret) {
        (Risk::HiddenCode | Risk::RunAnonymous, _) => true,
        (Risk::Leak | Risk::PostSecret, Some(Secret::Environment)) => true,
        (Risk::Leak | Risk::PostSecret, Some(Secret::File(path))) => !rows::is_env_file(path),
        (Risk::Persist, _) => matches!(
            effect.kind,
            Kind::Persist {
                place: Place::Login,
                target: Target::Path(_)
            }
        ),
        _ => false,
    }
}

/// The downloads that go to something which may run them.
fn downloads(cause: Opacity, data: &Data) -> impl Iterator<Item = &Target> {
    let may_run = matches!(
        cause,
        Opacity::Dynamic | Opacity::UnknownProgram | Opacity::Syntax
    );
    // What the project's own tracker returns is piped to all sorts of programs.
    (data.fetched.iter())
        .filter(move |from| may_run && matches!(from, Target::Address(_) | Target::Path(_)))
}

/// What a command does, by its subcommands and long options, as in `gh pr merge` or `git push --force`.
fn command_verbs(command: &[String]) -> Verbs {
    let words = command
        .iter()
        .take(6)
        .filter(|word| !word.contains([' ', '/']));
    let parts = words.flat_map(|word| tool::name_parts(word));
    parts.filter_map(|part| tool::lookup::verb(&part)).collect()
}

fn place_of(secret: &Secret) -> Target {
    match secret {
        Secret::File(path) => Target::Path(path.clone()),
        Secret::Variable(name) | Secret::Command(name) => Target::Name(name.clone()),
        Secret::Environment => Target::Unknown,
    }
}

pub fn is_loopback(target: &Target) -> bool {
    matches!(target, Target::Address(address) if address.host_kind == HostKind::Loopback)
}
