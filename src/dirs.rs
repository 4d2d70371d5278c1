//! Where fencepost keeps the user's settings and state: the XDG directories, on every platform.

use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;

/// Our directory in each of them.
pub const NAME: &str = "fencepost";

pub fn home() -> io::Result<PathBuf> {
    Ok(xdg()?.home_dir().to_owned())
}

pub fn config() -> io::Result<PathBuf> {
    Ok(ours(xdg()?.config_dir()))
}

pub fn state() -> io::Result<PathBuf> {
    let xdg = xdg()?;
    Ok(ours(xdg.state_dir().unwrap_or_else(|| xdg.data_dir())))
}

/// Where `install` keeps a copy of a binary that lies in a cache.
pub fn data() -> io::Result<PathBuf> {
    Ok(ours(xdg()?.data_dir()))
}

/// Creates a directory, and its missing parents, for this user alone.
pub fn create_private(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Shuts others out of a directory that a copy or a restore has opened to them.
#[cfg(unix)]
pub fn keep_private(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    match std::fs::metadata(path)?.permissions().mode() {
        mode if mode & 0o077 == 0 => Ok(()),
        mode => std::fs::set_permissions(path, PermissionsExt::from_mode(mode & 0o700)),
    }
}

/// Rebuilt from its parts, since the library writes `/` on Windows too.
fn ours(base: PathBuf) -> PathBuf {
    base.join(NAME).components().collect()
}

fn xdg() -> io::Result<Xdg> {
    Xdg::new().map_err(|_| io::Error::other("there is no home directory"))
}
