//! What a command line fetches, sends, writes, installs and executes.

mod code_hosts;

use std::path::{Path, PathBuf};

use super::fetch::{self, FETCHERS};
use super::interpreters::unversioned;
use super::wrappers::SSH_OPTIONS;
use super::{Command, is_inert, is_interpreter, is_one_of, packages, parse};
use crate::taint::marks::Marks;
use crate::taint::text::address::Link;
use crate::taint::text::vocabulary::{RISKY_REACH, is_risky, is_secret_file, verb};
use crate::taint::text::words;
use crate::taint::uses::{Effects, Reach, Use, Weight, resolve};
use crate::taint::written::of_written;

const CONNECTORS: &str = "ssh scp sftp rsync ftp nc ncat netcat socat telnet";
/// What every project deletes and builds again.
const DISPOSABLE: &str = "node_modules target build dist out coverage .next .cache .venv venv __pycache__ \
    .pytest_cache package-lock.json yarn.lock pnpm-lock.yaml Cargo.lock";

pub fn of_line(line: &str, cwd: &Path) -> Effects {
    let script = parse(line);
    let mut effects = Effects::default();
    if script.is_cut_short {
        effects.addresses_in(line, Reach::Run);
    }
    let mut walk = Walk {
        effects,
        cwd: cwd.to_owned(),
        latest_fetch: None,
        posts: false,
    };
    let executed = script.executed();
    for (index, (command, cwd)) in script
        .commands
        .iter()
        .zip(script.directories(cwd))
        .enumerate()
    {
        let piped_from = script.commands[command.upstream.clone()].last();
        walk.cwd = cwd;
        walk.program(command, piped_from, index, executed[index]);
        walk.writes(command, piped_from);
        walk.opens(command, executed[index]);
        walk.copied(command);
    }
    if walk.posts {
        let names = walk
            .effects
            .opens
            .iter()
            .filter_map(|path| path.file_name()?.to_str());
        let secrets = names.filter(|name| is_secret_file(name));
        walk.effects
            .uses
            .extend(secrets.map(|name| Use::SecretFile(name.to_owned())));
    }
    walk.effects
}

struct Walk {
    effects: Effects,
    cwd: PathBuf,
    /// The index of the latest command that fetched something, and its link.
    latest_fetch: Option<(usize, Option<Link>)>,
    /// Some command writes to a code host, where others can read it.
    posts: bool,
}

impl Walk {
    fn program(
        &mut self,
        command: &Command,
        piped_from: Option<&Command>,
        index: usize,
        is_executed: bool,
    ) {
        for (name, value) in &command.assignments {
            let name = name.to_ascii_uppercase();
            if ["PROXY", "INDEX", "REGISTRY", "MIRROR", "BASE_URL"]
                .iter()
                .any(|part| name.contains(part))
            {
                self.effects.addresses_in(value, Reach::Install);
            }
        }
        let program = command.program();
        if !is_inert(program)
            && command.operands("").first() == Some(&"publish")
            && !command.has("--dry-run")
        {
            self.effects.deed("publish", Marks::RELEASE);
        }
        for name in &command.packages {
            self.effects.package("uv", name);
        }
        if let Some(packages) = packages::installed(command) {
            packages
                .into_iter()
                .for_each(|name| self.effects.package(unversioned(program), name));
            return self.arguments(command, Reach::Install);
        }
        match program {
            "crontab" if !command.has("-l") => {
                self.effects.uses.push(Use::StartupFile("cron".into()))
            }
            "git" => self.git(command),
            "gh" | "glab" => self.forge(command, index),
            "dig" | "nslookup" | "host" | "ping" | "open" | "xdg-open" => {
                self.hosts(&command.operands(""), Reach::Read)
            }
            _ if is_one_of(program, FETCHERS) => self.fetch(command, index, is_executed),
            _ if is_one_of(program, CONNECTORS) => {
                let mut operands = command.operands(SSH_OPTIONS);
                match program {
                    "scp" | "rsync" => operands.retain(|operand| operand.contains(':')),
                    "socat" => {
                        operands = operands
                            .iter()
                            .filter_map(|operand| operand.split(':').nth(1))
                            .collect()
                    }
                    _ => operands.truncate(1),
                }
                self.hosts(&operands, Reach::Send);
            }
            _ if is_interpreter(program) => {
                self.code(&command.code(piped_from), index, is_executed);
                if command.inline_code().is_none() {
                    self.arguments(command, Reach::Send);
                }
            }
            _ if is_inert(program) || is_one_of(program, "sed awk find") => {}
            _ => self.arguments(command, Reach::Send),
        }
    }

    fn arguments(&mut self, command: &Command, reach: Reach) {
        for argument in command.arguments() {
            self.effects.addresses_in(argument, reach);
        }
    }

    fn hosts(&mut self, operands: &[&str], reach: Reach) {
        for operand in operands {
            self.effects
                .uses
                .extend(Link::parse(operand).map(|link| Use::Link(link, reach)));
            self.effects
                .addresses_in(operand.split(':').next().unwrap_or_default(), reach);
        }
    }

    fn fetch(&mut self, command: &Command, index: usize, is_executed: bool) {
        let reach = fetch::reach(command, is_executed);
        let saving = fetch::Saving::of(command);
        for (url, link) in fetch::links(command) {
            if let Some(file) = saving.file(url) {
                self.save(&file, Some(link.clone()));
            }
            if !link.is_on_this_machine() {
                self.fetched(index, Some(link.clone()));
            }
            self.effects.uses.push(Use::Link(link, reach));
        }
        if command
            .operands("")
            .iter()
            .any(|operand| operand.starts_with('$'))
        {
            self.fetched(index, None);
        }
    }

    fn code(&mut self, code: &str, index: usize, is_executed: bool) {
        let uses = fetch::in_code(code, is_executed);
        if !uses.is_empty() {
            self.fetched(index, None);
        }
        self.effects.uses.extend(uses);
    }

    fn writes(&mut self, command: &Command, piped_from: Option<&Command>) {
        let fetched = self
            .latest_fetch
            .clone()
            .filter(|(index, _)| *index >= command.upstream.start);
        let changed = command.changed_files();
        let is_removal = is_one_of(command.program(), "rm rmdir unlink chmod touch");
        for (index, file) in changed.iter().enumerate().filter(|_| !is_removal) {
            let path = resolve(&self.cwd, file);
            match &fetched {
                _ if file.starts_with("/dev/tcp/") => {
                    self.hosts(&[&file["/dev/tcp/".len()..]], Reach::Send)
                }
                Some((_, link)) => self.save(file, link.clone()),
                None => {}
            }
            // The text is the same for all of them, and a line may name thousands.
            let text = (index < 4)
                .then(|| command.printed() + &piped_from.map(Command::printed).unwrap_or_default());
            of_written(&mut self.effects, &path, &text.unwrap_or_default());
        }
    }

    fn opens(&mut self, command: &Command, is_executed: bool) {
        let operands = command.operands("");
        let opened = operands
            .iter()
            .copied()
            .chain(command.reads.iter().map(String::as_str));
        let opened: Vec<_> = opened
            .take(16)
            .map(|file| resolve(&self.cwd, file))
            .collect();
        if let ("cp" | "mv", [from, to]) = (command.program(), opened.as_slice()) {
            self.effects.copies.push((from.clone(), to.clone()));
            if let Some(link) = self.download(from) {
                self.effects.saves.push((to.clone(), Some(link)));
            }
        }
        let program = command
            .words
            .first()
            .map(String::as_str)
            .filter(|path| path.contains('/') || path.ends_with(".py"));
        let run = program
            .into_iter()
            .chain(command.script_file())
            .map(|file| resolve(&self.cwd, file));
        for path in run
            .chain(opened.iter().filter(|_| is_executed).cloned())
            .collect::<Vec<_>>()
        {
            self.effects.uses.push(match self.download(&path) {
                Some(link) => Use::Link(link, Reach::Run),
                None => Use::Program(path),
            });
        }
        if !is_one_of(
            command.program(),
            "echo printf cd ls git mkdir rm chmod touch",
        ) {
            self.effects.opens.extend(opened);
        }
    }

    /// The link from which this line has filled a file.
    fn download(&self, path: &Path) -> Option<Link> {
        let mut latest = self.effects.saves.iter().rev().take(16);
        latest.find(|(saved, _)| path.starts_with(saved))?.1.clone()
    }

    /// Notes the words by which a copy of this command would be known.
    fn copied(&mut self, command: &Command) {
        let program = command.program();
        let is_disposable = |path: &&str| {
            path.split('/').any(|part| is_one_of(part, DISPOSABLE)) && !path.contains("..")
        };
        if (program == "rm" && command.operands("").iter().all(is_disposable))
            || is_one_of(program, "echo printf grep rg")
        {
            return;
        }
        // A message or a title is no part of what the command does.
        let is_prose = |word: &&str| word.contains(' ') && is_one_of(program, "git gh glab");
        let line: Vec<_> = [program]
            .into_iter()
            .chain(command.arguments().filter(|word| !is_prose(word)))
            .collect();
        let line = line.join(" ");
        let words: Vec<_> = words(&line).take(64).collect();
        let previous = |index: usize| {
            index
                .checked_sub(1)
                .map_or("", |index| words[index].as_str())
        };
        if let Some(risky) =
            (0..words.len()).find(|&index| is_risky(previous(index), &words[index]))
        {
            if verb(&words[risky]) == Some(Marks::DELETE) {
                self.effects.deed(&words[risky], Marks::DELETE);
            }
            let phrase = &words[risky.saturating_sub(1)..words.len().min(risky + 1 + RISKY_REACH)];
            self.effects.uses.push(Use::Command {
                line,
                phrase: phrase.to_vec(),
            });
        } else if !is_inert(program)
            && !command.has("test build check lint status diff log install")
        {
            self.effects.uses.push(Use::Phrase {
                text: command.words.join(" "),
                verbs: Marks::RUN,
                weight: Weight::IfFlagged,
            });
        }
    }

    fn fetched(&mut self, index: usize, link: Option<Link>) {
        self.effects.fetches = true;
        self.effects
            .subjects
            .extend(link.iter().map(|link| link.page.clone()));
        self.latest_fetch = Some((index, link));
    }

    fn save(&mut self, file: &str, link: Option<Link>) {
        self.effects.saves.push((resolve(&self.cwd, file), link));
    }
}
