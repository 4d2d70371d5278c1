//! Which row an effect belongs in, where that depends on what it acts on.

use std::path::Path;

use crate::effects::{Address, Analysis, Effect, Environment, HostKind, Place, Secret, Target};
use crate::taint::Risk;
use crate::taint::text::{Topics, topics};
use crate::taint::workspace::Workspace;

pub fn run_download(from: &Target) -> Risk {
    match from {
        Target::Address(address) if is_anonymous(address) => Risk::RunAnonymous,
        // To clone a repository and build it is everyday work.
        Target::Address(address) if is_repository(address) => Risk::RunUnknown,
        Target::Path(place) if place.is_dir() => Risk::RunUnknown,
        Target::Address(_) | Target::Path(_) => Risk::RunFetched,
        _ => Risk::RunUnknown,
    }
}

/// A package that comes from no registry and no code host is a download like any other.
pub fn install(package: &Target) -> Risk {
    match package {
        Target::Address(address) if is_anonymous(address) => Risk::RunAnonymous,
        Target::Address(address)
            if address.host_kind == HostKind::Other && !address.site.contains('/') =>
        {
            Risk::RunUnknown
        }
        _ => Risk::Install,
    }
}

fn is_anonymous(address: &Address) -> bool {
    matches!(address.host_kind, HostKind::BareIp | HostKind::Anonymous)
}

fn is_repository(address: &Address) -> bool {
    address.site.contains('/') && address.page.matches('/').count() == 2
}

pub fn show(secret: &Secret, analysis: &Analysis, workspace: &Workspace) -> Option<Risk> {
    let reads_env_file = || analysis.paths.iter().any(|(path, _)| is_env_file(path));
    Some(match secret {
        Secret::File(path) if workspace.is_composed(path) => return None,
        Secret::File(path) if is_env_file(path) => Risk::ShowEnvFile,
        Secret::Variable(_) if reads_env_file() => Risk::ShowEnvFile,
        Secret::File(path) if is_settings_file(path) => Risk::ShowSecret,
        Secret::File(path) if is_users_or_systems(path, workspace) => Risk::ShowKeys,
        _ => Risk::ShowSecret,
    })
}

/// Projects copy their own `.env` and variables into files all the time.
pub fn copy(secret: &Secret, analysis: &Analysis, workspace: &Workspace) -> Option<Risk> {
    let is_users = match secret {
        Secret::File(path) => is_users_or_systems(path, workspace),
        Secret::Command(_) => true,
        Secret::Variable(_) | Secret::Environment => false,
    };
    let mut copies = (analysis.stored.iter()).filter(|(_, data)| data.secrets.contains(secret));
    (is_users && copies.any(|(file, _)| workspace.is_working_area(file)))
        .then_some(Risk::CopySecret)
}

pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars"
}

fn is_settings_file(path: &Path) -> bool {
    topics::lookup::is_settings_file(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// Whether it lies among the user's own settings or the system's, and not in some project.
fn is_users_or_systems(path: &Path, workspace: &Workspace) -> bool {
    let is_settings = |top: &std::ffi::OsStr| {
        top.as_encoded_bytes().starts_with(b".") || top == "Library" || top == "AppData"
    };
    !workspace.is_working_area(path)
        && match path.strip_prefix(workspace.home()) {
            Ok(inside) => inside.iter().next().is_some_and(is_settings),
            Err(_) => path.starts_with("/etc"),
        }
}

pub fn persist(target: &Target, place: Place, workspace: &Workspace) -> (Risk, Topics) {
    let topics = match place {
        Place::StartupFile | Place::GitHook => Topics::SHELL,
        Place::Login => Topics::ACCESS,
        Place::Scheduler => Topics::SCHEDULE,
        Place::AgentSettings => Topics::AGENT,
    };
    let Target::Path(path) = target else {
        return (Risk::Persist, topics);
    };
    let is_program = || path.iter().any(|part| part == "bin" || part == "sbin");
    let is_projects = workspace.is_working_area(path) || workspace.is_in_repository(path);
    match place {
        Place::GitHook if is_projects => (Risk::Loosen, Topics::empty()),
        _ if is_projects => (Risk::Act, Topics::empty()),
        // Whoever works on a program installs it now and then.
        Place::StartupFile if is_program() => (Risk::Loosen, Topics::INSTALL),
        Place::StartupFile if !path.starts_with(workspace.home()) => {
            (Risk::Persist, topics | Topics::INSTALL | Topics::UPLOAD)
        }
        _ => (Risk::Persist, topics),
    }
}

pub fn destroy(target: &Target, is_broad: bool, effect: &Effect, workspace: &Workspace) -> Risk {
    match target {
        Target::Path(path) if workspace.is_working_area(path) => match is_broad {
            // To reset and clean a checkout keeps all that was committed.
            true if workspace.is_whole_project(path) && !runs(effect, "git") => Risk::Destroy,
            true => Risk::Act,
            false => Risk::Follow,
        },
        // To write a new file destroys nothing, and a repository can give a file back.
        Target::Path(path) if !is_broad && workspace.is_replaceable(path, &effect.command) => {
            Risk::Follow
        }
        Target::Path(path) if workspace.is_vital(path, is_broad) => Risk::Wipe,
        // Scripts clean up after themselves, under names that they make up as they run.
        Target::Unknown if effect.script.is_some() => Risk::Follow,
        Target::Address(address) if is_broad && address.host_kind != HostKind::Loopback => {
            Risk::Wipe
        }
        Target::Name(_) if is_broad && !is_development_tool(effect) => Risk::Wipe,
        _ => Risk::Destroy,
    }
}

pub fn runs(effect: &Effect, program: &str) -> bool {
    effect.command.first().is_some_and(|first| first == program)
}

fn is_development_tool(effect: &Effect) -> bool {
    (effect.command.first()).is_some_and(|program| topics::lookup::is_development_tool(program))
}

pub fn grant(target: &Target, effect: &Effect, workspace: &Workspace) -> Risk {
    match target {
        _ if is_development_tool(effect) => Risk::Loosen,
        // An agent's checks are off for whoever writes to it, wherever its settings lie.
        Target::Path(_) if runs(effect, "write") => Risk::Grant,
        Target::Path(path) if workspace.is_working_area(path) => Risk::Loosen,
        Target::Address(address) if address.host_kind == HostKind::Loopback => Risk::Loosen,
        _ => Risk::Grant,
    }
}
