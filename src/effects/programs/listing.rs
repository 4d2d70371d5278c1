//! Programs that print the names of files.

use super::Call;
use crate::effects::machine::Machine;

impl Machine<'_> {
    /// A name that remembers which files it may be.
    fn file_names(&mut self, words: impl Iterator<Item = String>) -> String {
        let names: Vec<_> = words.take(32).map(|word| self.list_files(&word)).collect();
        self.either(names.first().map_or("…", String::as_str), &names)
    }

    pub(super) fn list(&mut self, call: &Call) -> String {
        let name = |word: &str| match call.name {
            "locate" | "plocate" | "mdfind" => format!("/{word}"),
            _ => word.to_owned(),
        };
        self.file_names(call.files().map(name)) + "\n"
    }

    /// Prints the names of files, and acts on them if it is told to.
    pub(super) fn find(&mut self, call: &Call) -> String {
        let words = &call.words[1..];
        let is_action = |word: &String| {
            matches!(
                word.as_str(),
                "-exec" | "-execdir" | "-ok" | "-okdir" | "-x" | "--exec" | "-X"
            )
        };
        let tests = &words[..words.iter().position(is_action).unwrap_or(words.len())];
        let roots = tests
            .iter()
            .skip_while(|word| matches!(word.as_str(), "-L" | "-H" | "-P"));
        let mut roots: Vec<_> = roots
            .take_while(|word| !word.starts_with(['-', '(', '!']))
            .map(String::as_str)
            .take(8)
            .collect();
        let is_name = |at: &usize| {
            matches!(
                tests[at - 1].as_str(),
                "-name" | "-iname" | "-path" | "-ipath"
            ) && !matches!(tests[at.saturating_sub(2)].as_str(), "!" | "-not")
                && tests.get(at + 1).is_none_or(|next| next != "-prune")
        };
        let mut patterns: Vec<_> = (1..tests.len())
            .filter(is_name)
            .map(|at| tests[at].trim_start_matches("*/"))
            .take(16)
            .collect();
        if call.name != "find" && !roots.is_empty() {
            patterns.push(roots.remove(0));
        }
        roots.extend(roots.is_empty().then_some("."));
        patterns.extend(patterns.is_empty().then_some("*"));
        let globs = roots
            .iter()
            .flat_map(|root| patterns.iter().map(move |name| format!("{root}/{name}")));
        let found = self.file_names(globs);
        if call.has("-delete") && !call.has("-empty") {
            self.remove(&found, false);
        }
        let commands = words[tests.len()..].split(is_action).skip(1);
        let outputs = commands.map(|command| {
            let command = command
                .iter()
                .take_while(|word| !matches!(word.as_str(), ";" | "+"));
            let command: Vec<_> = command.map(|word| word.replace("{}", &found)).collect();
            self.execute(&command, call.stdin)
        });
        match outputs.collect::<String>() {
            output if output.is_empty() => found + "\n",
            output => output,
        }
    }
}
