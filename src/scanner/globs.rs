//! The globs of `scan.ignore` and `--exclude`. No spelling of a path or URL passes for another.

use std::path::{Component, Path};

use anyhow::anyhow;
use globset::{GlobBuilder, GlobMatcher};

use crate::config::Ignore;
use crate::{dirs, files};

#[derive(Default)]
pub struct Globs {
    paths: Vec<GlobMatcher>,
    urls: Vec<GlobMatcher>,
    pub errors: Vec<anyhow::Error>,
}

impl Globs {
    pub fn new(entries: &[Ignore]) -> Self {
        let mut globs = Self::default();
        for entry in entries {
            let glob = entry.glob.trim_end_matches('/');
            let (matchers, pattern) = match is_url(glob) {
                true => (&mut globs.urls, glob.to_owned()),
                false => (&mut globs.paths, anchor(glob, entry.base.as_deref())),
            };
            // What names a directory also names all that is in it.
            let built = [pattern.clone(), pattern + "/**"]
                .iter()
                .map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build())
                .collect::<Result<Vec<_>, _>>();
            match built {
                Ok(built) => matchers.extend(built.iter().map(|glob| glob.compile_matcher())),
                Err(error) => globs
                    .errors
                    .push(anyhow!("`{glob}` is not a glob: {}", error.kind())),
            }
        }
        globs
    }

    pub fn matches(&self, source: &str) -> bool {
        if self.paths.is_empty() && self.urls.is_empty() {
            return false;
        }
        let any = |globs: &[GlobMatcher], path: &Path| globs.iter().any(|glob| glob.is_match(path));
        if is_url(source) {
            return plain_address(source).is_some_and(|url| any(&self.urls, url.as_ref()));
        }
        let path = Path::new(source);
        match path.components().any(|part| part == Component::ParentDir) {
            true => files::canonical(path).is_ok_and(|real| any(&self.paths, &real)),
            false => any(&self.paths, path),
        }
    }
}

pub fn is_url(source: &str) -> bool {
    let scheme = source.split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| !scheme.contains(['/', '\\']))
}

/// As in a `.gitignore`: a glob with a slash starts at `base`, and one without matches at any depth.
fn anchor(glob: &str, base: Option<&Path>) -> String {
    let under = |directory: &Path, rest: &str| {
        let directory = directory.to_string_lossy();
        let directory = directory.replace(std::path::MAIN_SEPARATOR, "/");
        let directory = globset::escape(directory.trim_end_matches('/'));
        format!("{directory}/{}", rest.trim_start_matches("./"))
    };
    if let Some(rest) = glob.strip_prefix("~/")
        && let Ok(home) = dirs::home()
    {
        return under(&home, rest);
    }
    match base {
        _ if Path::new(glob).is_absolute() => glob.to_owned(),
        Some(base) if glob.contains('/') => under(base, glob),
        Some(base) => under(base, &format!("**/{glob}")),
        None => format!("**/{}", glob.trim_start_matches("./")),
    }
}

/// A URL without its query and fragment, unless a client could read it as another address.
fn plain_address(url: &str) -> Option<&str> {
    let address = url.split(['?', '#']).next()?;
    let lower = address.to_ascii_lowercase().replace("%2e", ".");
    let climbs = lower.contains("/..") || lower.contains("%2f..") || lower.contains("%5c");
    let has_user = lower.split('/').nth(2)?.contains('@');
    let is_odd = address.contains(|c: char| c == '\\' || c.is_control());
    (!climbs && !has_user && !is_odd).then_some(address)
}
