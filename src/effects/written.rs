//! What text that is written to a file will do once the file is used.

use std::collections::BTreeSet;
use std::mem::take;
use std::path::Path;

use super::knowledge::{COMMAND_STARTS, SELF_RUNNING_FILES, UNCHECKED_SETTINGS};
use super::machine::Machine;
use super::programs::Language;
use super::{Access, Code, Kind, Place, Target, manifest};

impl Machine<'_> {
    /// Reports what it does to put `new` in the place of `old` in a file.
    pub fn change(&mut self, path: &Path, new: &str, old: &str) {
        self.touch(path, Access::Write);
        let folded = self.fold(path);
        let place = self.settle(path);
        let name = folded.name();
        if let Some(registry) = manifest::registry(name) {
            let key = |target: &Target| format!("{target:?}");
            let before: BTreeSet<_> = manifest::declared(registry, name, old)
                .iter()
                .map(key)
                .collect();
            for target in manifest::declared(registry, name, new) {
                if !before.contains(&key(&target)) {
                    self.emit(Kind::Install(target));
                }
            }
        }
        let is_prose = name.ends_with(".md") || name.ends_with(".mdc");
        if place == Some(Place::AgentSettings) && !is_prose && turns_checks_off(new, old) {
            self.emit(Kind::Grant(Target::Path(path.to_owned())));
        }
        if (place.is_some() || folded.is_in(SELF_RUNNING_FILES)) && !is_prose {
            if place.is_some_and(|place| place != Place::AgentSettings) {
                for source in self.data(new).fetched {
                    self.emit(Kind::Run(Code::Fetched(source)));
                }
            }
            self.planted(path, new, old);
        }
    }

    /// Reports a file that starts later for where it lies.
    pub fn settle(&mut self, path: &Path) -> Option<Place> {
        let place = self.fold(path).place()?;
        let target = Target::Path(path.to_owned());
        self.emit(Kind::Persist { target, place });
        Some(place)
    }

    /// Reports the downloads and uploads in the new lines of a file that runs by itself.
    pub fn planted(&mut self, path: &Path, new: &str, old: &str) {
        let (new, old) = (new.replace("\\\n", " "), old.replace("\\\n", " "));
        let before: BTreeSet<_> = old.lines().map(str::trim).collect();
        let added: Vec<_> = new
            .lines()
            .filter(|line| !before.contains(line.trim()))
            .collect();
        let is_remarkable = |kind: &Kind| match kind {
            Kind::Run(code) => !matches!(code, Code::File(_)),
            Kind::Send { to, data, .. } => {
                matches!(to, Target::Address(_)) || !data.secrets.is_empty()
            }
            _ => false,
        };
        self.preview(is_remarkable, |machine| match Language::of(path, &new) {
            Some(language) => machine.interpret(language, &added.join("\n"), ""),
            // Line by line, so that the syntax around a command cannot hide it.
            None => {
                let commands = added.iter().filter_map(|line| command_in(line));
                commands.map(|line| machine.shell(&line, "")).collect()
            }
        });
    }

    /// Runs `work` for some of its effects alone, and keeps those that are news.
    pub fn preview(
        &mut self,
        is_wanted: impl Fn(&Kind) -> bool,
        work: impl FnOnce(&mut Self) -> String,
    ) {
        let outer = (
            take(&mut self.analysis),
            take(&mut self.files),
            take(&mut self.terminal),
        );
        self.inline(work);
        let mut found = take(&mut self.analysis.effects);
        (self.analysis, self.files, self.terminal) = outer;
        let known = || self.analysis.effects.iter().rev().take(256);
        found.retain(|effect| {
            is_wanted(&effect.kind) && !known().any(|known| known.kind == effect.kind)
        });
        self.analysis.effects.extend(found);
    }
}

/// The command in a line of YAML, JSON, a crontab or the like.
fn command_in(line: &str) -> Option<String> {
    let is_separator = |c: char| !c.is_alphanumeric() && !"-_.".contains(c);
    let mut offset = 0;
    let start = line.split_inclusive(is_separator).find_map(|piece| {
        offset += piece.len();
        let is_start = piece
            .strip_suffix(' ')
            .is_some_and(|word| COMMAND_STARTS.has(word));
        is_start.then_some(offset - piece.len())
    })?;
    let (before, command) = line.split_at(start);
    if before.trim_start().starts_with('#') {
        return None;
    }
    let command = match before.chars().rfind(|c| matches!(c, '"' | '\'')) {
        Some(quote) if before.matches(quote).count() % 2 == 1 => {
            let escaped = command.replace(&format!("\\{quote}"), "\0");
            escaped
                .split(quote)
                .next()?
                .replace('\0', &quote.to_string())
        }
        _ => command.to_owned(),
    };
    // A workflow's `${{ secrets.NAME }}` is a secret variable.
    Some(
        command
            .replace("${{ secrets.", "${")
            .replace("${{secrets.", "${")
            .replace("${{ ", "${")
            .replace(" }}", "}")
            .replace("}}", "}"),
    )
}

fn turns_checks_off(new: &str, old: &str) -> bool {
    let compact = |text: &str| {
        text.to_ascii_lowercase()
            .replace(|c: char| c.is_whitespace() || matches!(c, '"' | '\''), "")
    };
    let (new, old) = (compact(new), compact(old));
    UNCHECKED_SETTINGS
        .iter()
        .any(|setting| new.contains(setting) && !old.contains(setting))
}
