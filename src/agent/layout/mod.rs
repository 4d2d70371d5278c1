//! Which files agents load by themselves, in a tree and as installed. `files.txt` is the table.

mod installed;
pub mod keys;

use std::path::Path;
use std::sync::LazyLock;

pub use installed::{extensions, installed, is_users_own};

const TABLE: &str = include_str!("files.txt");

/// What a file is to the program that loads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Text that a model takes for its user's wishes.
    Instructions,
    /// The instructions of a skill, whose directory holds the rest of it.
    Skill,
    /// JSON or TOML that may name hooks, servers, tasks and permissions.
    Settings,
    /// The manifest of a plugin, which may hold settings too.
    Plugin,
    /// Code that is loaded as soon as the folder is opened.
    Autorun,
    /// Any other file among an agent's skills and hooks.
    Resource,
    /// A manifest with install scripts.
    Package,
    Workflow,
}

/// One path of the table.
struct Row {
    agent: &'static str,
    kind: &'static str,
    names: Vec<&'static str>,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let (mut rows, mut agent) = (Vec::new(), "");
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        agent = line
            .strip_prefix('[')
            .map_or(agent, |name| name.trim_end_matches(']'));
        let mut words = line.split_ascii_whitespace();
        let kind = words.next().unwrap_or_default();
        rows.extend(words.map(|path| Row {
            agent,
            kind,
            names: path.split('/').collect(),
        }));
    }
    rows
});

impl Row {
    fn role(&self) -> Option<Role> {
        Some(match self.kind {
            "instructions" => Role::Instructions,
            "skill" => Role::Skill,
            "settings" => Role::Settings,
            "plugin" => Role::Plugin,
            "autorun" => Role::Autorun,
            "resource" => Role::Resource,
            "package" => Role::Package,
            "workflow" => Role::Workflow,
            _ => return None,
        })
    }
}

/// What the file at `path` is, if something loads it by itself.
pub fn role(path: &Path) -> Option<Role> {
    let names = names(path);
    // The hook asks this of every file that is read, and nearly all can do without the parsed table.
    let hidden = names.iter().filter(|name| name.starts_with(b"."));
    hidden.chain(names.last()).find(|name| is_in_table(name))?;
    let fitting = ROWS.iter().filter(|row| ends_with(&names, &row.names));
    let roles = fitting.filter_map(Row::role);
    roles.min_by_key(|&role| role == Role::Resource)
}

fn is_in_table(name: &[u8]) -> bool {
    let (table, first) = (TABLE.as_bytes(), name.first().unwrap_or(&0));
    let mut starts = memchr::memchr2_iter(
        first.to_ascii_lowercase(),
        first.to_ascii_uppercase(),
        table,
    );
    starts.any(|at| {
        (table.get(at..at + name.len())).is_some_and(|word| word.eq_ignore_ascii_case(name))
    })
}

/// Whether `directory` is on the way to files that have a role because of it, as `.claude` is.
pub fn leads_to_loaded_files(directory: &Path) -> bool {
    let names = names(directory);
    let mut rows = ROWS.iter().filter(|row| row.role().is_some());
    rows.any(|row| (1..row.names.len()).any(|length| ends_with(&names, &row.names[..length])))
}

/// A directory that a variable has moved goes by its usual name.
fn names(path: &Path) -> Vec<&[u8]> {
    let mut moved = installed::MOVED.iter();
    let moved =
        moved.find_map(|(usual, real)| Some((usual.as_bytes(), path.strip_prefix(real).ok()?)));
    let (top, rest) = moved.unzip();
    let rest = rest
        .unwrap_or(path)
        .iter()
        .map(|name| name.as_encoded_bytes());
    top.into_iter().chain(rest).collect()
}

fn ends_with(names: &[&[u8]], pattern: &[&str]) -> bool {
    match (pattern.split_last(), names.split_last()) {
        (None, _) => true,
        (Some((&"**", before)), _) => (0..=names.len()).any(|end| ends_with(&names[..end], before)),
        (Some((glob, before)), Some((name, parents))) => {
            fits(name, glob) && ends_with(parents, before)
        }
        (Some(_), None) => false,
    }
}

/// Letter case does not count, as it does not on macOS and Windows.
fn fits(name: &[u8], glob: &str) -> bool {
    let Some(star) = glob.bytes().position(|byte| byte == b'*') else {
        return name.eq_ignore_ascii_case(glob.as_bytes());
    };
    let (start, end) = (&glob.as_bytes()[..star], &glob.as_bytes()[star + 1..]);
    name.len() >= start.len() + end.len()
        && name[..start.len()].eq_ignore_ascii_case(start)
        && name[name.len() - end.len()..].eq_ignore_ascii_case(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_its_role_at_any_depth_and_in_any_case() {
        for (path, expected) in [
            ("a/claude.LOCAL.md", Some(Role::Instructions)),
            ("/x/.claude/commands/git/ship.md", Some(Role::Instructions)),
            (".claude/skills/pdf/SKILL.md", Some(Role::Skill)),
            (".claude/skills/pdf/fill.py", Some(Role::Resource)),
            (".claude/skills/pdf/package.json", Some(Role::Package)),
            (".devcontainer/devcontainer.json", Some(Role::Settings)),
            (".opencode/plugins/a.ts", Some(Role::Autorun)),
            (".claude/worktrees/a/README.md", None),
            ("docs/settings.json", None),
        ] {
            assert_eq!(role(path.as_ref()), expected, "{path}");
        }
    }

    #[test]
    fn only_an_agents_directories_lead_to_loaded_files() {
        let leads = |path: &str| leads_to_loaded_files(path.as_ref());
        assert!(leads("a/.claude") && leads(".claude/skills/pdf/scripts"));
        assert!(!leads(".claude/worktrees") && !leads("node_modules"));
    }

    #[test]
    fn no_row_is_lost_to_the_shortcut() {
        for row in ROWS.iter().filter(|row| row.role().is_some()) {
            let path = row.names.join("/").replace('*', "zz");
            assert!(role(path.as_ref()).is_some(), "{path}");
        }
    }

    #[test]
    fn each_row_is_of_a_known_kind() {
        for row in ROWS.iter().filter(|row| row.role().is_none()) {
            assert!(["installed", "extensions"].contains(&row.kind));
        }
    }
}
