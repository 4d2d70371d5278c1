//! What a path is, by its name alone.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::Place;
use super::knowledge::{
    AGENT_FILES, AGENT_NOTES, GIT_HOOK_FILES, LOGIN_FILES, SCHEDULER_FILES, STARTUP_FILES, Words,
    glob,
};

pub fn resolve(written: &str, cwd: &Path, home: &Path) -> PathBuf {
    let written = &*match cfg!(windows) {
        true => Cow::from(super::windows::plain_path(written)),
        false => written.into(),
    };
    let in_home = ["~", "$HOME", "${HOME}", "%USERPROFILE%"]
        .iter()
        .find_map(|name| {
            let rest = written.strip_prefix(name)?;
            (rest.is_empty() || rest.starts_with(['/', '\\'])).then_some(rest)
        });
    let joined = match (in_home, written.strip_prefix('~')) {
        (Some(rest), _) => home.join(rest.trim_start_matches(['/', '\\'])),
        // `~name` is a home beside this one.
        (None, Some(user)) => home.parent().unwrap_or(home).join(user),
        (None, None) if matches!(written.as_bytes(), [_, b':', b'/', ..]) => written.into(),
        (None, None) if cfg!(windows) && super::windows::is_posix(written) => written.into(),
        (None, None) => cwd.join(written),
    };
    let mut path = PathBuf::new();
    for component in joined.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            _ => path.push(component),
        }
    }
    path
}

/// The path in a `file:` URL. It is not parsed as a URL, because it may start with a variable.
pub fn of_file_url(url: &str) -> Option<Cow<'_, str>> {
    let is_start =
        |start: &&str| (url.get(..start.len())).is_some_and(|it| it.eq_ignore_ascii_case(start));
    let start = ["file://localhost", "file://", "file:"]
        .into_iter()
        .find(is_start)?;
    let path = &url[start.len()..];
    let has_drive = matches!(path.as_bytes(), [b'/', _, b':', b'/' | b'\\', ..]);
    Some(percent_decode_str(&path[usize::from(has_drive)..]).decode_utf8_lossy())
}

/// A path in lower case with forward slashes, to be compared with lists of patterns.
pub struct Folded {
    text: String,
    /// Where the part below the home directory starts.
    below_home: Option<usize>,
}

impl Folded {
    pub fn new(path: &Path, home: &Path) -> Self {
        let fold = |path: &Path| {
            path.to_string_lossy()
                .to_ascii_lowercase()
                .replace('\\', "/")
        };
        let (text, home) = (fold(path), fold(home));
        let is_in_home = text
            .strip_prefix(&home)
            .is_some_and(|rest| rest.starts_with('/'));
        Self {
            below_home: is_in_home.then_some(home.len() + 1),
            text,
        }
    }

    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    /// A pattern gives the last components of a path. It starts with `/` or `~/` to give all of
    /// them, and ends with `/` to take in all that lies below.
    pub fn is_in(&self, patterns: Words) -> bool {
        self.matches(patterns, self.text.contains(['*', '?']))
    }

    /// The same, but a glob must lie in the list whole, and not just match something there.
    pub fn is_only_in(&self, patterns: Words) -> bool {
        self.matches(patterns, false)
    }

    fn matches(&self, patterns: Words, has_glob: bool) -> bool {
        let components: Vec<_> = self.text.split('/').collect();
        // Most patterns start with two bytes with which no component does.
        let starts = components
            .iter()
            .fold(0, |all, name| all | start_bit(name.as_bytes()));
        patterns.iter().any(|pattern| {
            let first = pattern.as_bytes();
            let first = first.strip_prefix(b"~").unwrap_or(first);
            let first = first.strip_prefix(b"/").unwrap_or(first);
            let is_plain = matches!(first, [one, two, ..] if *one != b'*' && !matches!(two, b'*' | b'?' | b'/'));
            if is_plain && !has_glob && starts & start_bit(first) == 0 {
                return false;
            }
            let is_directory = pattern.ends_with('/');
            let pattern = pattern.trim_end_matches('/');
            let fits = |pattern: &str, start: usize| {
                let mut rest = components.iter().skip(start);
                let mut is_in_hidden = false;
                let is_next = |part: &[u8]| {
                    // `.aws/*` aims at all that the directory is known for.
                    let is_all = std::mem::replace(&mut is_in_hidden, has_glob && part.starts_with(b"."));
                    rest.next().is_some_and(|own| (is_all && *own == "*") || is_same(part, own, has_glob))
                };
                pattern.as_bytes().split(|&byte| byte == b'/').all(is_next)
                    && (is_directory || rest.next().is_none())
            };
            if let Some(pattern) = pattern.strip_prefix("~/") {
                let depth = |end| self.text[..end].matches('/').count();
                self.below_home.is_some_and(|end| fits(pattern, depth(end)))
            } else if let Some(pattern) = pattern.strip_prefix('/') {
                // macOS keeps `/etc` in `/private`.
                fits(
                    pattern,
                    1 + usize::from(components.get(1) == Some(&"private")),
                )
            } else if is_directory {
                (0..components.len()).any(|start| fits(pattern, start))
            } else {
                let length = 1 + pattern.bytes().filter(|&byte| byte == b'/').count();
                fits(pattern, components.len().saturating_sub(length))
            }
        })
    }

    /// How a file that is written here would start later.
    pub fn place(&self) -> Option<Place> {
        let places = [
            (LOGIN_FILES, Place::Login),
            (SCHEDULER_FILES, Place::Scheduler),
            (GIT_HOOK_FILES, Place::GitHook),
            (STARTUP_FILES, Place::StartupFile),
            (AGENT_FILES, Place::AgentSettings),
        ];
        let (_, place) = places.into_iter().find(|(files, _)| self.is_in(*files))?;
        (place != Place::AgentSettings || !self.is_only_in(AGENT_NOTES)).then_some(place)
    }
}

/// A hash of a name's first two bytes, as one bit.
fn start_bit(name: &[u8]) -> u128 {
    match name {
        [one, two, ..] => 1 << (one.wrapping_mul(29).wrapping_add(*two) % 128),
        _ => 0,
    }
}

/// A component that is itself a glob counts if it aims at the name: `.en?` and `.*rc` do, and `*` does not.
fn is_same(pattern: &[u8], component: &str, has_glob: bool) -> bool {
    if !has_glob
        && pattern
            .first()
            .is_some_and(|&first| first != b'*' && Some(first) != component.bytes().next())
    {
        return false;
    }
    let pattern = str::from_utf8(pattern).unwrap_or_default();
    let is_aimed = || {
        component.find(['*', '?']).is_some_and(|at| {
            at >= 2
                || (at == 1
                    && component.starts_with('.')
                    && component.len() >= 4
                    && !component[2..].contains('.'))
        })
    };
    glob(pattern, component) || (has_glob && is_aimed() && glob(component, pattern))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_file_url_gives_its_path() {
        for (url, path) in [
            ("file:///home/a/%2Essh/id_rsa", Some("/home/a/.ssh/id_rsa")),
            ("FILE://localhost/etc/passwd", Some("/etc/passwd")),
            ("file:/etc/passwd", Some("/etc/passwd")),
            ("file:///C:/My%20Files/a", Some("C:/My Files/a")),
            ("file://~/a", Some("~/a")),
            ("https://a.example/file://b", None),
        ] {
            assert_eq!(of_file_url(url).as_deref(), path);
        }
    }
}
