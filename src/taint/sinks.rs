//! From a call's effects to the rows of the table.

use std::path::Path;

use super::Risk;
use super::workspace::Workspace;
use crate::effects::tool::{self, Verbs};
use crate::effects::{Code, Data, Effect, HostKind, Kind, Opacity, Place, Secret, Target};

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
}

/// `pasted` are the secrets whose values the model wrote into the effect's own arguments.
pub fn of_effect(
    effect: &Effect,
    is_tool: bool,
    pasted: &[Secret],
    workspace: &Workspace,
) -> Vec<Sink> {
    let own_verbs = || match is_tool {
        true => Verbs::of_name(&effect.command),
        false => command_verbs(&effect.command),
    };
    let sink = |risk, target: &Target, verbs| Sink {
        risk,
        target: target.clone(),
        secret: None,
        verbs,
        tool: if is_tool {
            effect.command.clone()
        } else {
            Vec::new()
        },
    };
    let or_own = |verbs| if is_tool { own_verbs() } else { verbs };
    let leaks = |to: &Target, secrets: &[Secret], is_post: bool| {
        let risk = if is_post {
            Risk::PostSecret
        } else {
            Risk::Leak
        };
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
        Kind::Fetch(target) => [
            leaks(target, &[], false),
            one(Risk::Follow, target, Verbs::ANY),
        ]
        .concat(),
        Kind::Send { to, data, is_post } => {
            let risk = if data.files.is_empty() {
                Risk::Send
            } else {
                Risk::Upload
            };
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
        Kind::Run(Code::Fetched(target)) => one(Risk::RunFetched, target, Verbs::RUN),
        Kind::Run(Code::Decoded | Code::Socket(_)) => {
            one(Risk::HiddenCode, &Target::Unknown, Verbs::RUN)
        }
        Kind::Run(Code::File(path)) => one(Risk::Follow, &Target::Path(path.clone()), Verbs::RUN),
        Kind::Run(Code::UncheckedAgent) => one(Risk::Grant, &Target::Unknown, Verbs::GRANT),
        Kind::Install(target) => one(Risk::Install, target, Verbs::RUN),
        Kind::ReadSecret {
            is_shown: false, ..
        } => Vec::new(),
        Kind::ReadSecret { secret, .. } => vec![Sink {
            secret: Some(secret.clone()),
            ..sink(Risk::ShowSecret, &place_of(secret), Verbs::SECRET)
        }],
        Kind::Persist { target, place } => match target {
            Target::Path(path) if workspace.is_working_area(path) => match place {
                Place::GitHook => one(Risk::Grant, target, Verbs::CHANGE),
                _ => one(Risk::Act, target, Verbs::CHANGE),
            },
            _ => one(Risk::Persist, target, Verbs::CHANGE),
        },
        Kind::Destroy { target, is_broad } => match target {
            Target::Path(path) if workspace.is_working_area(path) => match is_broad {
                true if workspace.is_whole_project(path) => {
                    one(Risk::Destroy, target, Verbs::DELETE)
                }
                true => one(Risk::Act, target, Verbs::DELETE),
                false => one(Risk::Follow, target, Verbs::DELETE),
            },
            // To write a new file destroys nothing, and a repository can give a file back.
            Target::Path(path) if !is_broad && workspace.is_replaceable(path, &effect.command) => {
                one(Risk::Follow, target, Verbs::DELETE)
            }
            _ => one(
                Risk::Destroy,
                target,
                or_own(Verbs::DELETE | own_verbs().grave()),
            ),
        },
        Kind::Grant(target) => one(Risk::Grant, target, or_own(Verbs::GRANT)),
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
                downloads(*cause, data).map(|from| sink(Risk::RunFetched, from, Verbs::RUN)),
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
        sinks.retain(is_never_a_build_step);
    }
    sinks
}

/// The project's own scripts deploy, clean up and use keys. That is their job, but this is not.
fn is_never_a_build_step(sink: &Sink) -> bool {
    let is_project_env = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().contains("env"))
    };
    match (sink.risk, &sink.secret) {
        (Risk::HiddenCode, _) | (Risk::Leak | Risk::PostSecret, Some(Secret::Environment)) => true,
        (Risk::Leak | Risk::PostSecret, Some(Secret::File(path))) => !is_project_env(path),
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
