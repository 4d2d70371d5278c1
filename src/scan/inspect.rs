//! Chooses how the harm rules read a file, by what the file is and where it lies.

use std::path::Path;

use super::ScanPath;
use super::path::canonical;
use super::settings::document::{self, SyntaxError};
use super::settings::{Owner, Reader, switches, workflow};
use super::tree::{Tree, TreeFile};
use crate::agent::layout::{self, Role, keys};
use crate::detect::{Severity, Source};
use crate::harm::{self, Assessment, Language, Trigger};
use crate::report::ComponentKind;
use crate::scan::is_one_of;
use crate::{dirs, files};

/// A plugin is often a whole repository, of which an agent loads only these.
const PLUGIN_DIRECTORIES: &str = "commands agents skills rules output-styles hooks scripts bin";
/// Other people's code, which counts as the skill's only if the skill calls it.
const DEPENDENCY_DIRECTORIES: &str = "node_modules site-packages .git";
const DOCUMENT_EXTENSIONS: &str = "md mdc mdx markdown txt rst";

pub fn file(tree: &Tree, file: &TreeFile, text: &str) -> Result<Assessment, SyntaxError> {
    let path = &file.path.absolute;
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let extension = extension.to_ascii_lowercase();
    let as_shipped = |trigger| match Language::of_file(path, text) {
        Some(language) if is_test(path) => harm::of_script(text, language, Trigger::Reference),
        Some(language) => harm::of_script(text, language, Trigger::Script),
        None if is_one_of(&extension, DOCUMENT_EXTENSIONS) => harm::of_document(text, trigger),
        None => harm::of_data(text),
    };
    let trigger = trigger_in_component(tree, &file.path);
    let mut found = match (file.role, trigger) {
        (Some(Role::Skill | Role::Instructions), _) => {
            harm::of_document(text, Trigger::Instruction)
        }
        (Some(Role::Autorun), _) => {
            let trigger = match owner(tree, file) {
                Owner::Project => Trigger::Opening,
                Owner::Extension | Owner::User => Trigger::Automatic,
            };
            called_script(&file.path, text, trigger)
        }
        (_, Some(trigger)) => as_shipped(trigger),
        (Some(Role::Resource), _) if !is_dependency(&file.path.shown) => {
            as_shipped(Trigger::Reference)
        }
        // A commit hook names every changed file, so only plain harm counts in one.
        (None, _) if file.is_named => {
            let mut findings = as_shipped(Trigger::Reference).findings;
            findings.retain(|finding| finding.severity == Severity::High);
            let mut found = harm::of_any_text(text, Source::Unknown);
            findings
                .into_iter()
                .for_each(|finding| found.insert(finding));
            found
        }
        _ => harm::of_any_text(text, Source::Unknown),
    };
    let is_instruction = matches!(file.role, Some(Role::Skill | Role::Instructions))
        || (trigger == Some(Trigger::Instruction) && extension == "md");
    let (root, keys) = match file.role {
        // Agents forgive faults in front matter, and so must we.
        _ if is_instruction => (front_matter(text).unwrap_or_default(), keys::FRONT_MATTER),
        Some(Role::Settings) if extension == "toml" => (document::toml(text)?, keys::SETTINGS),
        Some(Role::Settings | Role::Plugin) => (document::json(text)?, keys::SETTINGS),
        // What npm or GitHub cannot parse does not run, and templates of both are common.
        Some(Role::Package) if !is_dependency(&file.path.shown) => {
            (document::json(text).unwrap_or_default(), keys::PACKAGE)
        }
        Some(Role::Workflow) => {
            workflow::check(text, &document::yaml(text).unwrap_or_default(), &mut found);
            return Ok(found);
        }
        _ => return Ok(found),
    };
    switches::check([path, &file.path.shown], text, &root, &mut found);
    let script =
        |called: &Path| Some(files::decode(&tree.script(&file.path, called)?.1).into_owned());
    let mut reader = Reader {
        text,
        owner: owner(tree, file),
        script: &script,
        found: &mut found,
    };
    reader.read(&root, keys);
    if path.ends_with(".mcp.json") || path.ends_with(".lsp.json") {
        reader.read_bare_servers(&root);
    }
    Ok(found)
}

/// A file without a known first line or extension is run by a shell.
pub fn called_script(path: &ScanPath, text: &str, trigger: Trigger) -> Assessment {
    let language = Language::of_file(&path.absolute, text);
    harm::of_script(text, language.unwrap_or(Language::Shell), trigger)
}

/// The skill, plugin or settings file under which the file's capabilities are listed.
pub fn component<'f>(tree: &Tree, file: &'f TreeFile) -> Option<(&'f Path, ComponentKind)> {
    let around = tree.component(&file.path);
    match file.role {
        Some(Role::Settings | Role::Autorun | Role::Package | Role::Instructions)
            if around.is_none() || is_project_settings(tree, &file.path) =>
        {
            Some((&file.path.shown, ComponentKind::Settings))
        }
        _ => around,
    }
}

/// How a document of a skill or a plugin reaches the agent, if the file is a part of either.
fn trigger_in_component(tree: &Tree, path: &ScanPath) -> Option<Trigger> {
    let (top, kind) = tree.component(path)?;
    let inside = path.shown.strip_prefix(top).ok()?;
    let first = inside.iter().next()?.to_str()?;
    match kind {
        _ if is_dependency(inside) => None,
        ComponentKind::Plugin if is_one_of(first, PLUGIN_DIRECTORIES) => Some(Trigger::Instruction),
        ComponentKind::Plugin if !first.eq_ignore_ascii_case("README.md") => None,
        _ => Some(Trigger::Reference),
    }
}

/// Tests imitate harm, in a temporary home. So only what is harm anywhere counts in them.
fn is_test(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let directory = path.parent().and_then(Path::file_name).unwrap_or_default();
    is_one_of(&directory.to_string_lossy(), "test tests __tests__")
        && (name.starts_with("test") || name.contains(".test.") || name.contains(".spec."))
}

fn is_dependency(path: &Path) -> bool {
    (path.iter()).any(|name| is_one_of(&name.to_string_lossy(), DEPENDENCY_DIRECTORIES))
}

fn owner(tree: &Tree, file: &TreeFile) -> Owner {
    let path = &file.path;
    let home = dirs::home().and_then(|home| canonical(&home));
    if home.is_ok_and(|home| layout::is_users_own(&path.absolute, &home)) {
        Owner::User
    } else if matches!(file.role, Some(Role::Settings | Role::Autorun))
        && is_project_settings(tree, path)
    {
        Owner::Project
    } else {
        Owner::Extension
    }
}

/// A repository does not become harmless to open by being a plugin too.
fn is_project_settings(tree: &Tree, path: &ScanPath) -> bool {
    let is_plugins_own = ["hooks/hooks.json", ".lsp.json"]
        .iter()
        .any(|end| path.absolute.ends_with(end));
    let is_in_plugin = tree.component(path).is_some() && path.absolute.ends_with(".mcp.json");
    !is_plugins_own && !is_in_plugin
}

/// The YAML between the two `---` lines at the top. It stays at its offset in the text.
fn front_matter(text: &str) -> Option<document::Node> {
    let end = text.strip_prefix("---")?.find("\n---")? + "---\n".len();
    document::yaml(&text[..end]).ok().or_else(|| {
        // A description with a colon in it is the usual fault.
        let lines = text[..end].split_inclusive('\n').map(|line| {
            match line.starts_with("description:") || line.starts_with("argument-hint:") {
                true => format!("#{}", &line[1..]),
                false => line.to_owned(),
            }
        });
        document::yaml(&String::from_iter(lines)).ok()
    })
}
