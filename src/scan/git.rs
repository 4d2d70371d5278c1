//! Asks git what it ignores, in a repository whose configuration may be hostile.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::path::canonical;

/// An ignore file or an included config can be a FIFO, on which git would wait for ever.
const TIMEOUT: Duration = Duration::from_secs(5);

/// The top of the work tree that holds `directory`.
pub fn top_of(directory: &Path) -> Option<&Path> {
    directory.ancestors().find(|top| top.join(".git").exists())
}

/// The files and directories in `directory` that git both ignores and does not track.
/// Both paths are canonical.
pub fn ignored(top: &Path, directory: &Path) -> io::Result<Vec<PathBuf>> {
    // `core.worktree`, or a `.git` that is no repository, would have git speak of another tree.
    let named = run(directory, &["rev-parse", "--show-toplevel"])?;
    if canonical(&path(named.trim_ascii_end()))? != top {
        return Err(io::Error::other("its work tree is somewhere else"));
    }
    // Tracked files can make a subdirectory pass for a repository with an index of its own.
    let repository = |of| run(of, &["rev-parse", "--absolute-git-dir"]);
    if directory != top && repository(directory)? != repository(top)? {
        return Err(io::Error::other("it poses as a repository"));
    }
    // A download that was unpacked inside a repository brings its own ignore files.
    if directory != top && run(directory, &["ls-files", "-z"])?.is_empty() {
        return Ok(Vec::new());
    }
    let question = "ls-files -z --others --ignored --exclude-standard --directory";
    let answer = run(directory, &question.split(' ').collect::<Vec<_>>())?;
    let names = answer.split(|&byte| byte == 0);
    let names = names.filter(|name| !name.is_empty());
    let mut paths: Vec<_> = names.map(|name| directory.join(path(name))).collect();
    // Git also names a directory just because all that it holds is ignored, and then those files.
    let parents =
        HashSet::<_>::from_iter(paths.iter().filter_map(|p| Some(p.parent()?.to_owned())));
    paths.retain(|path| !parents.contains(path));
    Ok(paths)
}

/// What git prints for these arguments.
pub fn run(directory: &Path, arguments: &[&str]) -> io::Result<Vec<u8>> {
    let mut child = harmless_git(directory).args(arguments).spawn()?;
    let mut stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut output = Vec::new();
        sender.send(stdout.read_to_end(&mut output).map(|_| output))
    });
    let Ok(output) = receiver.recv_timeout(TIMEOUT) else {
        child.kill()?;
        child.wait()?;
        return Err(io::Error::new(
            io::ErrorKind::TimedOut,
            "it did not answer in time",
        ));
    };
    match child.wait()?.success() {
        true => output,
        false => Err(io::Error::other("it does not accept the repository")),
    }
}

/// A git that runs no program that the repository names.
fn harmless_git(directory: &Path) -> Command {
    let mut git = Command::new("git");
    // Git sets these for its own hooks, and they would point it at the caller's repository.
    for variable in ["DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE"] {
        git.env_remove(format!("GIT_{variable}"));
    }
    git.arg("-C").arg(directory);
    // Reading the index starts the file monitor, and writing it starts a hook.
    git.args(["-c", "core.fsmonitor=", "--no-optional-locks", "--no-pager"]);
    // A partial clone fetches a missing ignore file, through a command of its choice.
    git.env("GIT_NO_LAZY_FETCH", "1");
    git.env("GIT_ALLOW_PROTOCOL", "");
    git.stdin(Stdio::null()).stderr(Stdio::null());
    git.stdout(Stdio::piped());
    git
}

fn path(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let name: OsString = std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    let name = OsString::from(&*String::from_utf8_lossy(bytes));
    name.into()
}
