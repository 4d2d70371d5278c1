//! The scripts of a `package.json` and the recipes of a Makefile, which a task runner hides.

use super::Call;
use crate::effects::machine::{Location, Machine};
use crate::effects::{Code, Kind, Target};

impl Machine<'_> {
    /// Reports what a task does beyond building the project.
    pub(super) fn tasks(&mut self, call: &Call) {
        let (file, find): (_, fn(&Call, &str) -> String) = match call.name {
            "npm" | "pnpm" | "yarn" | "bun" => ("package.json", package_scripts),
            "make" => (call.value("-f").unwrap_or("Makefile"), recipes),
            "just" => ("justfile", recipes),
            _ => return,
        };
        let path = self.path(&format!(
            "{}/{file}",
            call.value("-C --prefix --cwd --dir").unwrap_or(".")
        ));
        let task = format!("task {} {}", path.display(), call.arguments());
        if self.location != Location::Local || self.variables.get(&task).is_some() {
            return;
        }
        let Some(text) = self
            .files
            .get(&path)
            .cloned()
            .or_else(|| self.env.script(&path))
        else {
            return;
        };
        // Tasks call each other, and each is read once.
        self.variables.set(&task, String::new());
        let project = self.env.cwd().to_owned();
        let is_remarkable = |kind: &Kind| match kind {
            Kind::Run(code) => !matches!(code, Code::File(_)),
            Kind::Send { data, .. } => !data.secrets.is_empty() || !data.files.is_empty(),
            Kind::Destroy {
                target: Target::Path(path),
                ..
            }
            | Kind::Persist {
                target: Target::Path(path),
                ..
            } => !path.starts_with(&project),
            Kind::Persist { .. } | Kind::Grant(_) => true,
            _ => false,
        };
        self.spend(text.len());
        self.preview(is_remarkable, |machine| {
            machine.cwd = path.parent().unwrap_or(&path).to_owned();
            machine.shell(&find(call, &text), "")
        });
    }
}

fn package_scripts(call: &Call, text: &str) -> String {
    let manifest: serde_json::Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    let name = call
        .operands()
        .find(|word| !matches!(*word, "run" | "run-script"));
    let task = name.unwrap_or("install");
    let names = [format!("pre{task}"), task.to_owned(), format!("post{task}")];
    let names = names
        .iter()
        .map(String::as_str)
        .chain(name.is_none().then_some("prepare"));
    let scripts: Vec<_> = names
        .filter_map(|name| manifest["scripts"][name].as_str())
        .collect();
    scripts.join("\n")
}

/// The recipes of the named targets, or of the first, and of all that they depend on.
fn recipes(call: &Call, text: &str) -> String {
    const MAX_TARGETS: usize = 32;
    let mut rules: Vec<(&str, &str, String)> = Vec::new();
    let mut script = String::new();
    for line in text.lines() {
        let command = || {
            line.trim_start_matches(['\t', ' ', '@', '-', '+'])
                .replace("$(shell ", "$(")
                .replace("$(HOME)", "~")
                .replace("$$", "$")
        };
        match (
            line.starts_with(['\t', ' ']),
            line.split_once(':'),
            rules.last_mut(),
        ) {
            (true, _, Some((.., recipe))) => *recipe += &(command() + "\n"),
            (false, Some((names, needs)), _)
                if !line.starts_with(['#', '.']) && !line.contains('=') =>
            {
                rules.push((names, needs, String::new()))
            }
            _ => {}
        }
    }
    let mut wanted: Vec<_> = call.operands().filter(|word| !word.contains('=')).collect();
    wanted.extend(
        rules
            .first()
            .filter(|_| wanted.is_empty())
            .and_then(|(names, ..)| names.split_whitespace().next()),
    );
    for index in 0..MAX_TARGETS {
        let Some(&target) = wanted
            .get(index)
            .filter(|target| !wanted[..index].contains(target))
        else {
            continue;
        };
        for (_, needs, recipe) in rules
            .iter()
            .filter(|(names, ..)| names.split_whitespace().any(|name| name == target))
        {
            wanted.extend(needs.split_whitespace());
            script += recipe;
        }
    }
    script
}
