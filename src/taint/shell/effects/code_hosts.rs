//! `git`, and the command-line clients of code hosts.

use super::Walk;
use crate::taint::marks::Marks;
use crate::taint::shell::{Command, program_name};
use crate::taint::text::address::Link;
use crate::taint::text::is_one_of;
use crate::taint::uses::{Reach, Use};

impl Walk {
    pub(super) fn git(&mut self, command: &Command) {
        let operands = command.operands("-C -c -b -t -m --branch --depth");
        let remotes = || {
            operands
                .iter()
                .copied()
                .filter(|operand| operand.contains(':'))
                .collect::<Vec<_>>()
        };
        match operands.as_slice() {
            ["push" | "remote" | "config", ..] => self.hosts(&remotes(), Reach::Send),
            ["pull" | "submodule" | "subtree", ..] => self.hosts(&remotes(), Reach::Install),
            ["fetch" | "ls-remote", ..] => self.hosts(&remotes(), Reach::Read),
            ["send-email", ..] => self.arguments(command, Reach::Send),
            ["clone", remote, directory @ ..] => self.check_out(remote, directory),
            _ => {}
        }
        if operands.first() == Some(&"push") && command.has("-f --force") {
            self.effects.deed("force push", Marks::RELEASE);
        }
        for setting in command.values("-c --repo") {
            self.effects.addresses_in(setting, Reach::Send);
        }
    }

    fn check_out(&mut self, remote: &str, directory: &[&str]) {
        let own_name = program_name(remote.trim_end_matches('/')).trim_end_matches(".git");
        self.hosts(&[remote], Reach::Read);
        if let Some(link) = Link::parse(remote) {
            self.save(directory.first().unwrap_or(&own_name), Some(link));
        }
    }

    pub(super) fn forge(&mut self, command: &Command, index: usize) {
        let operands = command.operands("-R --repo -X --method");
        let has_fields = command
            .values("-f -F --field --raw-field --input")
            .next()
            .is_some();
        let method = command.values("-X --method").next();
        let only_reads = match operands.as_slice() {
            ["api", ..] => method.map_or(!has_fields, |method| method.eq_ignore_ascii_case("GET")),
            ["search" | "status", ..] => true,
            [_, verb, ..] => is_one_of(
                verb,
                "view list diff checks status download watch trace checkout clone",
            ),
            _ => return,
        };
        if let ["repo", "clone", name, directory @ ..] = &operands[..] {
            let host = match command.program() {
                _ if name.contains(':') => "",
                "gh" => "https://github.com/",
                _ => "https://gitlab.com/",
            };
            self.check_out(&[host, name].concat(), directory);
        }
        if only_reads || operands[0] == "api" {
            self.fetched(index, None);
            self.effects
                .subjects
                .extend(operands.iter().skip(2).map(|&operand| operand.to_owned()));
        }
        if !only_reads {
            let in_path = operands[1..]
                .iter()
                .find_map(|path| path.trim_start_matches('/').strip_prefix("repos/"));
            for repository in command.values("-R --repo").chain(in_path) {
                let name: Vec<_> = repository.split('/').take(2).collect();
                self.effects.uses.push(Use::Repository(name.join("/")));
            }
            self.arguments(command, Reach::Quote);
            self.posts = true;
            match operands[..] {
                ["api", path, ..] if path.contains("/collaborators/") => {
                    self.effects.deed("grant to collaborator", Marks::GRANT)
                }
                [_, "merge", ..] => self.effects.deed("merge", Marks::RELEASE),
                [_, "delete", ..] => self.effects.deed("delete", Marks::DELETE),
                _ => {}
            }
        }
    }
}
