//! The path by which an agent starts fencepost.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::same_file;
use crate::dirs;
use crate::files;

pub const NAME: &str = "fencepost";

/// This very binary, since an agent that starts from a desktop may have another `PATH`, and a
/// launcher in Node or Python would slow every call.
pub struct Program {
    pub path: String,
    /// Where it runs from now, if that is a cache and `path` is to be a copy.
    pub cached: Option<PathBuf>,
}

impl Program {
    pub fn find() -> Result<Self> {
        let running = env::current_exe().context("cannot find fencepost's own path")?;
        let cached = is_in_cache(&running.canonicalize().unwrap_or(running.clone()))
            .then(|| running.clone());
        let path = if cached.is_some() {
            let name = format!("{NAME}{}", env::consts::EXE_SUFFIX);
            dirs::data()?.join("bin").join(name)
        } else {
            // A package manager's link outlives the versioned directory that it points into.
            let link = on_path().filter(|link| link.is_absolute() && same_file(link, &running));
            link.unwrap_or(running)
        };
        let path = path.into_os_string().into_string().ok();
        let path = path.context("fencepost's own path is not UTF-8; move it to one that is")?;
        Ok(Self { path, cached })
    }

    /// Makes the copy, if one is needed, and says whether it did.
    pub fn settle(&self) -> Result<bool> {
        let Some(source) = &self.cached else {
            return Ok(false);
        };
        let copy = || {
            let bytes = fs::read(source)?;
            let is_new = fs::read(&self.path).ok().as_ref() != Some(&bytes);
            if is_new {
                files::write_atomic(self.path.as_ref(), &bytes)?;
            }
            #[cfg(unix)]
            fs::set_permissions(
                &self.path,
                std::os::unix::fs::PermissionsExt::from_mode(0o755),
            )?;
            std::io::Result::Ok(is_new)
        };
        copy().with_context(|| {
            format!(
                "fencepost runs from a cache, and cannot copy itself to {}",
                self.path
            )
        })
    }
}

/// Where `PATH` has the program, apart from a cache that a runner has put there for this one command.
pub fn on_path() -> Option<PathBuf> {
    which::which_all(NAME).ok()?.find(|path| !is_in_cache(path))
}

/// Whether a runner such as `npx` or `uvx` unpacked the program, and may delete it at any time.
fn is_in_cache(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase().replace('\\', "/");
    const PLACES: [&str; 12] = [
        "/_npx/",
        "/dlx/",
        "/dlx-",
        "/bunx-",
        "/.bun/install/cache/",
        "/archive-v0/",
        "/environments-v",
        "/.cache/uv/",
        "/pipx/.cache/",
        "/pipx/cache/",
        "/.cache/pipx/",
        "/caches/pipx/",
    ];
    PLACES.iter().any(|place| path.contains(place))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runners_cache_is_told_from_an_installation() {
        for (path, expected) in [
            ("/h/.npm/_npx/1f/node_modules/a/fencepost", true),
            (r"C:\U\AppData\Local\npm-cache\_npx\1f\fencepost.exe", true),
            ("/h/.cache/pnpm/dlx/1f/2e/node_modules/a/fencepost", true),
            (
                "/tmp/bunx-501-fencepost@latest/node_modules/a/fencepost",
                true,
            ),
            ("/moved/archive-v0/Ab/bin/fencepost", true),
            ("/h/Library/Caches/pipx/1f/bin/fencepost", true),
            (
                r"C:\U\AppData\Local\pipx\pipx\Cache\1f\Scripts\fencepost.exe",
                true,
            ),
            ("/h/.local/share/pipx/venvs/fencepost/bin/fencepost", false),
            ("/h/.local/share/uv/tools/fencepost/bin/fencepost", false),
            ("/usr/lib/node_modules/a/fencepost", false),
        ] {
            assert_eq!(is_in_cache(path.as_ref()), expected, "{path}");
        }
    }
}
