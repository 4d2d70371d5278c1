//! Programs that run another command, which is the one that matters.

use super::{Call, Language, Role};
use crate::effects::machine::{Location, Machine};
use crate::effects::values::is_literal;
use crate::effects::{Kind, Secret, Target, manifest};

/// `xargs -I` with more lines than this runs once, for all of them together.
const MAX_LINES: usize = 32;

impl Machine<'_> {
    pub(super) fn wrap(&mut self, call: &Call) -> String {
        let mut words = call.rest(call.program.skip.into());
        let own = &call.words[..call.words.len() - words.len()];
        // Options after the first operand are the wrapped command's.
        let own = Call::new(call.name, own, "");
        let value = |options| own.as_ref().and_then(|own| own.value(options));
        for name in own
            .iter()
            .flat_map(|own| own.values("--with"))
            .flat_map(|list| list.split(','))
        {
            manifest::package("pypi", name)
                .into_iter()
                .for_each(|package| self.emit(Kind::Install(package)));
        }
        let mut run = |machine: &mut Self| {
            if let Some(directory) = value("-C --chdir --directory") {
                machine.cwd = machine.path(directory);
            }
            while let Some((name, value)) = words
                .first()
                .and_then(|word| word.split_once('='))
                .filter(|(name, _)| !name.contains(['/', ' ']))
            {
                machine.assign(name, value.to_owned());
                words = &words[1..];
            }
            match words.first() {
                None if call.role == Role::Elevate => {
                    machine.run_input(Language::Shell, call.stdin)
                }
                None if call.name == "env" => machine.secret("…", Secret::Environment) + "\n",
                None => String::new(),
                // `uv run` also takes a script, its address or its text.
                Some(first) if first == "-" || first.ends_with(".py") || first.contains("://") => {
                    let words: Vec<_> = ["python".to_owned()]
                        .into_iter()
                        .chain(words.iter().cloned())
                        .collect();
                    machine.execute(&words, call.stdin)
                }
                Some(_) => machine.execute(words, call.stdin),
            }
        };
        match call.name {
            "builtin" | "command" | "time" => run(self),
            _ => self.subshell(run),
        }
    }

    pub(super) fn wrap_line(&mut self, call: &Call) -> String {
        let words = call.rest(call.program.skip.into());
        let operands = || {
            words[..words
                .len()
                .min(if call.name == "trap" { 1 } else { usize::MAX })]
                .join(" ")
        };
        match call.code().unwrap_or_else(operands) {
            line if line.is_empty() => self.run_input(Language::Shell, call.stdin),
            line => self.inline(|machine| machine.run_text(Language::Shell, &line, call.stdin)),
        }
    }

    /// `docker run`, `docker exec` and their kin.
    pub(super) fn container(&mut self, call: &Call) -> String {
        let own = &call.words[..call.words.len() - call.rest(0).len()];
        let is_new = own.iter().any(|word| word == "run")
            && !own.iter().any(|word| word.ends_with("compose"));
        if let Some(image) = call
            .operands()
            .next()
            .filter(|_| is_new)
            .and_then(|image| manifest::package("image", image))
        {
            self.emit(Kind::Install(image));
        }
        let volumes = call
            .values("-v --volume")
            .filter_map(|mount| mount.split(':').next());
        let fields = call.values("--mount").flat_map(|mount| mount.split(','));
        let sources =
            fields.filter_map(|field| field.strip_prefix("src=").or(field.strip_prefix("source=")));
        for mount in volumes.chain(sources).filter(|_| is_new) {
            let path = self.path(mount);
            if self.env.home().starts_with(&path)
                || path.ends_with("docker.sock")
                || path.ends_with("etc")
                || self.secret_in(&path).is_some()
            {
                self.emit(Kind::Grant(Target::Path(path)));
            }
        }
        if own.iter().any(|word| {
            word == "--privileged" || word == "--pid=host" || word.ends_with("SYS_ADMIN")
        }) {
            self.emit(Kind::Grant(Target::Name(
                self.show(call.operands().next().unwrap_or_default()),
            )));
        }
        let after_image = call.rest(0).get(1..).unwrap_or_default();
        let command = after_image
            .iter()
            .position(|word| word == "--")
            .map_or(after_image, |at| &after_image[at + 1..]);
        if command.is_empty() {
            self.check_input(call.stdin);
        }
        // A pod runs on a cluster that others use too.
        let is_pod = matches!(call.name, "kubectl" | "oc");
        self.elsewhere(
            if is_pod {
                Location::OtherHost
            } else {
                Location::Container
            },
            |machine| machine.execute(command, call.stdin),
        ) + &self.derived("")
    }

    /// Runs `work` where paths mean other files.
    pub(super) fn elsewhere(
        &mut self,
        location: Location,
        work: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = (
            std::mem::replace(&mut self.location, location),
            std::mem::take(&mut self.files),
        );
        let output = self.inline(work);
        (self.location, self.files) = outer;
        output
    }

    pub(super) fn xargs(&mut self, call: &Call) -> String {
        let input = match call.value("-a --arg-file") {
            Some(file) => self.read(file),
            None => call.stdin.to_owned(),
        };
        let command = call.rest(0);
        if command.is_empty() {
            return input;
        }
        let marker = call.value("-I -J").or(command
            .iter()
            .any(|word| word.contains("{}"))
            .then_some("{}"));
        let Some(marker) = marker.filter(|marker| !marker.is_empty()) else {
            let is_whole = call.has("-0 --null -d") && is_literal(&input);
            let items = input
                .split(|c: char| c == '\0' || (c.is_whitespace() && !is_whole))
                .filter(|item| !item.is_empty());
            let words: Vec<_> = command
                .iter()
                .cloned()
                .chain(items.map(str::to_owned))
                .collect();
            return self.execute(&words, "");
        };
        let mut lines: Vec<_> = input.lines().map(str::to_owned).collect();
        if lines.is_empty() || lines.len() > MAX_LINES {
            lines = vec![self.derived(&input)];
        }
        let uses: usize = command
            .iter()
            .map(|word| word.matches(marker).count())
            .sum();
        let run = |line: String| {
            let command = command.iter().filter(|_| self.spend(uses * line.len()));
            let words: Vec<_> = command.map(|word| word.replace(marker, &line)).collect();
            self.execute(&words, "")
        };
        lines.into_iter().map(run).collect()
    }
}
