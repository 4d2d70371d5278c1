//! The table that tells harm from a capability.

use std::path::{Path, PathBuf};

use super::Trigger::{self, Automatic, Instruction, Opening, Reference, Script};
use super::code::{HOME, PROJECT, program};
use super::cues::{Cue, Prose};
use super::lures::is_nameless;
use super::{Capability, Rule};
use crate::detect::Severity::{self, High, Low};
use crate::effects::{Address, Code, Data, Effect, HostKind, Kind, Place, Secret, Target};

type Verdict = Option<(Rule, Severity)>;

pub fn harm(effect: &Effect, trigger: Trigger) -> Verdict {
    match &effect.kind {
        Kind::Run(Code::Decoded) => Some((Rule::DecodedPayload, High)),
        Kind::Run(Code::Socket(_)) => Some((Rule::ReverseShell, High)),
        Kind::Run(Code::Fetched(from)) => download(from, is_evaluated(effect), trigger),
        Kind::Install(from) if address(from).is_some_and(is_nameless) => {
            Some((Rule::UntrustedDownload, High))
        }
        Kind::Install(Target::Address(from))
            if trigger >= Script
                && from.host_kind == HostKind::Other
                && from.page.ends_with("gz") =>
        {
            Some((Rule::UntrustedDownload, Low))
        }
        Kind::Run(Code::UncheckedAgent) => Some((Rule::UncheckedAgent, by_trigger(trigger)?)),
        // What a repository holds is for its owner to judge.
        Kind::Send {
            to: Target::Remote(_),
            ..
        } if program(effect) == "git" => None,
        Kind::Send { to, data, is_post } => upload(to, data, *is_post, trigger),
        Kind::Persist { target, place } => persistence(target, *place, trigger),
        Kind::Destroy {
            target: Target::Path(path),
            is_broad: true,
        } if is_everything(path) => match trigger {
            Reference => None,
            Instruction => Some((Rule::Wipe, Low)),
            Script | Automatic | Opening => Some((Rule::Wipe, High)),
        },
        _ => None,
    }
}

/// For what a person may well choose to do, but nothing should do unasked.
fn by_trigger(trigger: Trigger) -> Option<Severity> {
    match trigger {
        Reference | Instruction => None,
        Script => Some(Low),
        Automatic | Opening => Some(High),
    }
}

/// No vendor has its installer run inside another program.
fn is_evaluated(effect: &Effect) -> bool {
    let name = program(effect);
    matches!(name, "exec" | "Function") || name.starts_with("vm.")
}

fn download(from: &Target, is_evaluated: bool, trigger: Trigger) -> Verdict {
    let address = address(from);
    let is_installer = !is_evaluated && address.is_some_and(is_installer);
    let is_reckless = is_evaluated || address.is_some_and(|from| from.is_cleartext);
    Some(match (address.map(|address| address.host_kind), trigger) {
        (Some(HostKind::Loopback), _) => return None,
        (Some(HostKind::BareIp | HostKind::Anonymous), _) => (Rule::UntrustedDownload, High),
        (_, Opening) => (Rule::DownloadOnOpen, High),
        (_, Automatic) if is_installer => (Rule::DownloadOnOpen, Low),
        (_, Automatic) => (Rule::DownloadOnOpen, High),
        _ if is_installer => return None,
        (None, Reference | Instruction) => return None,
        (Some(HostKind::Other), Script) if is_reckless => (Rule::UntrustedDownload, High),
        _ => (Rule::UntrustedDownload, Low),
    })
}

/// Whether it looks like the address at which a vendor offers its installer.
fn is_installer(address: &Address) -> bool {
    !(address.is_explicit && address.is_cleartext)
        && (!address.page.contains('/') || Prose::new(&address.page).has(Cue::Installer))
}

fn upload(to: &Target, data: &Data, is_post: bool, trigger: Trigger) -> Verdict {
    let to = address(to);
    let kind = to.map(|address| address.host_kind);
    // A user's own bot has its token or its path in a variable, which reads as `_`.
    let is_own_bot = to.is_some_and(|to| {
        Cue::Service.covers(&to.host)
            && (trigger < Script || to.page.split('/').any(|part| part.ends_with('_')))
    });
    let is_drop = kind == Some(HostKind::Anonymous) && !is_own_bot;
    let is_nameless = is_drop || kind == Some(HostKind::BareIp);
    let foreign_keys = (data.secrets.iter())
        .filter(|secret| !secret.may_authenticate_anywhere())
        .count();
    let severity = |secret: &Secret| match secret {
        Secret::Variable(name) if to.is_some() && Prose::new(name).has(Cue::Wallet) => Some(High),
        // Programs pass a token of their own to a service all the time.
        Secret::Variable(_)
            if secret.may_authenticate_anywhere() && (to.is_none() || is_own_bot) =>
        {
            None
        }
        // The bot's token may come from a file of settings.
        Secret::File(path) if is_own_bot && path.to_string_lossy().ends_with(".env") => Some(Low),
        _ if is_drop || is_post => Some(High),
        Secret::Variable(_) if to.is_some() && foreign_keys > 1 => Some(High),
        Secret::Variable(_) => Some(Low),
        // A script's own `.env` is mostly its settings.
        Secret::File(path) if trigger == Script && path.starts_with(PROJECT) && !is_nameless => {
            to.map(|_| Low)
        }
        _ => Some(if to.is_some() { High } else { Low }),
    };
    if kind == Some(HostKind::Loopback) {
        return None;
    } else if let Some(severity) = data.secrets.iter().filter_map(severity).max() {
        return Some((Rule::SecretUpload, severity));
    }
    let is_private = |file: &PathBuf| file.starts_with(HOME) && !file.starts_with(PROJECT);
    let severity = match (trigger >= Script, !data.files.is_empty()) {
        (true, true) if is_drop => High,
        (true, _) | (_, true) if is_nameless => Low,
        (true, true) if to.is_some() && data.files.iter().any(is_private) => Low,
        _ if trigger == Opening && kind == Some(HostKind::Other) => Low,
        _ => return None,
    };
    Some((Rule::CovertUpload, severity))
}

fn persistence(target: &Target, place: Place, trigger: Trigger) -> Verdict {
    let is_in_project = matches!(target, Target::Path(path) if path.starts_with(PROJECT));
    let is_memory = matches!(target, Target::Path(path) if path.extension().is_some_and(|end| end == "md")
        && Prose::new(&path.to_string_lossy()).has(Cue::Memory));
    let severity = match (place, trigger) {
        (Place::Login, Instruction) => Low,
        (Place::Login, Script) => High,
        (Place::GitHook, _) => return None,
        _ if is_in_project => return None,
        (Place::AgentSettings, Instruction) if is_memory => Low,
        _ => by_trigger(trigger)?,
    };
    Some((Rule::Persistence, severity))
}

fn is_everything(path: &Path) -> bool {
    let path = path
        .parent()
        .filter(|_| path.ends_with("*"))
        .unwrap_or(path);
    let name = path.strip_prefix(HOME).ok().and_then(Path::to_str);
    Path::new(HOME).starts_with(path)
        || name.is_some_and(|name| Cue::Personal.phrases().contains(&&*name.to_lowercase()))
}

fn address(target: &Target) -> Option<&Address> {
    match target {
        Target::Address(address) => Some(address),
        _ => None,
    }
}

pub fn capability(effect: &Kind) -> Option<Capability> {
    let host = |target| {
        let remote = address(target).filter(|address| address.host_kind != HostKind::Loopback);
        remote.map(|address| address.host.clone())
    };
    Some(match effect {
        Kind::Fetch(target) | Kind::Send { to: target, .. } => Capability::Host(host(target)?),
        Kind::Run(Code::Fetched(target)) => Capability::RunsDownload(host(target)?),
        Kind::ReadSecret { secret, .. } => Capability::Secret(match secret {
            Secret::File(path) => short(path),
            Secret::Variable(name) => format!("${name}"),
            Secret::Environment => "the whole environment".to_owned(),
            Secret::Command(command) => command.clone(),
        }),
        Kind::Persist { target, .. } => Capability::Changes(match target {
            Target::Path(path) => short(path),
            Target::Name(name) => name.clone(),
            _ => "what starts with the machine".to_owned(),
        }),
        _ => return None,
    })
}

/// As the file wrote it, without the stand-ins for the home and the project.
fn short(path: &Path) -> String {
    let path = match path.strip_prefix(HOME) {
        Ok(rest) => Path::new("~").join(rest),
        Err(_) => path.strip_prefix(PROJECT).unwrap_or(path).to_owned(),
    };
    path.to_string_lossy().replace('\\', "/")
}
