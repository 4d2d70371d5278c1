//! What a command, a script or a tool call would do. Nothing here does I/O.
//!
//! Taint, self-protection and `scan` all read this one model. What it does not understand is
//! [`Kind::Opaque`], and no reader may take that for harmless.
//!
//! The text is run on an abstract [`machine`], in whose [`values`] a part that is only known at run time is
//! a placeholder that remembers where its data came from. `docs/effects.md` has the whole picture.

mod address;
mod code;
mod filesystem;
#[cfg(fuzzing)]
pub mod fuzz;
mod knowledge;
mod machine;
mod manifest;
mod model;
mod names;
mod paths;
mod powershell;
mod programs;
mod request;
mod secrets;
mod shell;
pub mod tool;
mod values;
mod windows;
mod written;

use std::path::{Path, PathBuf};

use machine::Machine;
pub use manifest::{is_manifest, manifest_names};
pub use model::*;
pub use programs::is_routine;
pub use secrets::secret_values;

/// What a line for a POSIX shell would do.
pub fn of_shell(line: &str, env: &dyn Environment) -> Analysis {
    Machine::analyse(line, env, |machine| machine.shell(line, ""))
}

/// What a line of PowerShell would do.
pub fn of_powershell(line: &str, env: &dyn Environment) -> Analysis {
    Machine::analyse(line, env, |machine| machine.powershell(line, ""))
}

/// What a script would do. Its first line or its extension tells the language.
pub fn of_script(path: &Path, text: &str, env: &dyn Environment) -> Analysis {
    Machine::analyse(text, env, |machine| {
        machine.set_arguments(vec![path.to_string_lossy().into_owned()]);
        let language = programs::Language::of(path, text);
        machine.interpret(language.unwrap_or(programs::Language::Shell), text, "")
    })
}

/// What it does to replace `old`, which is all or part of a file, with `new`.
pub fn of_write(path: &Path, new: &str, old: &str, env: &dyn Environment) -> Analysis {
    Machine::analyse("", env, |machine| {
        let path = resolve(&path.to_string_lossy(), env);
        machine.set_command(&["write".into(), path.to_string_lossy().into_owned()]);
        machine.change(&path, new, old);
        String::new()
    })
}

/// What it does to show a file to the model.
pub fn of_read(path: &Path, env: &dyn Environment) -> Analysis {
    Machine::analyse("", env, |machine| {
        let path = path.to_string_lossy().into_owned();
        machine.set_command(&["read".into(), path.clone()]);
        machine.read(&path)
    })
}

/// Whether a file may be a script, by its extension or its lack of one.
pub fn is_script(path: &Path) -> bool {
    path.extension().is_none() || programs::Language::of(path, "").is_some()
}

/// The absolute path that `written` names, without `~`, `.` or `..`. Links are not followed.
pub fn resolve(written: &str, env: &dyn Environment) -> PathBuf {
    paths::resolve(written, env.cwd(), env.home())
}
