//! What the project had before the session could change it: its remotes and its dependencies.

use std::fs;
use std::path::{Path, PathBuf};

use super::marks::{Batch, Key, Marks};
use super::text::{tokens, words};
use crate::effects::{self, Address};
use crate::files;

const MAX_FILE_BYTES: u64 = 256 << 10;

/// The root of the repository that `directory` is in, or else the directory itself.
pub fn root<'d>(directory: &'d Path, home: &Path) -> &'d Path {
    let mut above = directory.ancestors().take_while(|above| *above != home);
    above
        .find(|above| above.join(".git").exists())
        .unwrap_or(directory)
}

/// The files that name the remotes and the dependencies of the project around `cwd`.
pub fn files(cwd: &Path, root: &Path) -> Vec<PathBuf> {
    let directories = cwd
        .ancestors()
        .take_while(|directory| directory.starts_with(root));
    let children =
        directories.flat_map(|directory| fs::read_dir(directory).into_iter().flatten().flatten());
    let manifests =
        children.filter(|child| effects::is_manifest(&child.file_name().to_string_lossy()));
    let manifests = manifests.map(|child| child.path());
    [git_config(root)].into_iter().chain(manifests).collect()
}

/// Marks what one of those files names.
pub fn mark(file: &Path, batch: &mut Batch) {
    let bytes = files::read(file, MAX_FILE_BYTES).unwrap_or_default();
    let text = files::decode(&bytes);
    if !file.ends_with("config") {
        return words(&text).for_each(|word| batch.mark(Key::Word(&word), Marks::DECLARED));
    }
    let remotes = text.lines().filter_map(|line| line.split_once('='));
    let remotes = remotes.filter(|(key, _)| key.trim().ends_with("url"));
    for remote in remotes
        .flat_map(|(_, url)| tokens(url))
        .filter_map(|url| Address::parse(url.text))
    {
        batch.mark(Key::Page(&remote.page), Marks::DECLARED);
    }
}

/// Whether a package manager has already put this package or program into the project.
pub fn has_installed(cwd: &Path, root: &Path, name: &str) -> bool {
    let directories = cwd
        .ancestors()
        .take_while(|directory| directory.starts_with(root));
    let mut places = directories
        .flat_map(|it| ["node_modules", "node_modules/.bin"].map(|place| it.join(place)));
    !name.contains("..")
        && !name.starts_with(['/', '.'])
        && places.any(|place| place.join(name).exists())
}

/// In a worktree, `.git` is a file that names a directory, which in turn names the shared one.
fn git_config(root: &Path) -> PathBuf {
    let line = |path: PathBuf| {
        Some(
            String::from_utf8(files::read(&path, 4096).ok()?)
                .ok()?
                .trim()
                .to_owned(),
        )
    };
    let own = line(root.join(".git"))
        .and_then(|line| Some(root.join(line.strip_prefix("gitdir:")?.trim())));
    let own = own.unwrap_or_else(|| root.join(".git"));
    own.join(line(own.join("commondir")).unwrap_or_default())
        .join("config")
}
