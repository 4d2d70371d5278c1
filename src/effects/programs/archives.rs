//! Programs that compress, pack and unpack files.

use super::Call;
use crate::effects::filesystem::WriteMode;
use crate::effects::machine::Machine;

impl Machine<'_> {
    pub(super) fn compress(&mut self, call: &Call) -> String {
        let extension = match call.name {
            "gzip" => "gz",
            "bzip2" => "bz2",
            "zstd" => "zst",
            "gpg" if call.has("-a --armor") => "asc",
            name => name,
        };
        for file in call.files() {
            let content = self.read(file);
            let name = match file.rsplit_once('.') {
                Some((stem, _)) if call.has("-d") || call.name.contains("un") => stem.to_owned(),
                _ => format!("{file}.{extension}"),
            };
            let content = self.derived(&content);
            self.write(&name, &content, WriteMode::Create);
        }
        String::new()
    }

    /// The archive of a `tar` or `zip` command, and its other operands.
    fn archive<'w>(call: &Call<'w>) -> (Option<&'w str>, Vec<&'w str>) {
        let mut operands: Vec<_> = call.operands().collect();
        // In `tar czf a.tgz`, the letters are options.
        let names_archive = call.program.skip > 0
            || (!call.words[1..]
                .first()
                .is_some_and(|word| word.starts_with('-'))
                && call.words.get(1).is_some_and(|word| word.contains('f')));
        let archive = (names_archive && !operands.is_empty()).then(|| operands.remove(0));
        (archive.or(call.value(call.program.target.text())), operands)
    }

    pub(super) fn pack(&mut self, call: &Call) -> String {
        let (archive, files) = Self::archive(call);
        let content = self.subshell(|machine| {
            if let Some(directory) = call.value("-C --directory") {
                machine.cwd = machine.path(directory);
            }
            // A list of names may come on the input.
            let listed = (!call.stdin.is_empty())
                .then(|| call.stdin.split_whitespace())
                .into_iter()
                .flatten();
            let files = files
                .into_iter()
                .chain(call.values(call.program.reads.text()))
                .chain(listed);
            let take = |file| {
                if call.has("--remove-files -sdel") || (call.name == "zip" && call.has("-m --move"))
                {
                    machine.remove(file, call.name != "zip" || call.has("-r"));
                }
                machine.read_tree(file, call.stdin)
            };
            files.map(take).collect::<String>()
        });
        let content = if call.name == "git" {
            self.export()
        } else {
            self.derived(&content)
        };
        match archive.filter(|archive| *archive != "-") {
            Some(archive) => self.write(archive, &content, WriteMode::Create),
            None => return content,
        }
        String::new()
    }

    pub(super) fn unpack(&mut self, call: &Call) -> String {
        let archive = Self::archive(call).0.unwrap_or("-");
        let content = self.read_or_input(archive, call.stdin);
        let content = self.derived(&content);
        if call.has("-O --to-stdout") || (call.name == "unzip" && call.has("-p")) {
            return content;
        }
        let directory = self.path(call.value(call.program.writes.text()).unwrap_or("."));
        if self.env.cwd().starts_with(&directory)
            || self.env.home().starts_with(&directory)
            || directory.ends_with("tmp")
        {
            // What else lies there did not come out of the archive.
            let name = archive
                .rsplit('/')
                .next()
                .and_then(|name| name.split('.').next());
            self.files.insert(
                directory.join(name.filter(|name| !name.is_empty()).unwrap_or("-")),
                content.clone(),
            );
            self.files.insert(directory.join("*"), content);
        } else {
            self.change(&directory, &content, "");
            self.settle(&directory.join("*"));
            self.files.insert(directory, content);
        }
        String::new()
    }
}
