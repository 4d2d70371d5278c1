//! Programs that reach other machines by something else than HTTP.

use super::{Call, Language};
use crate::effects::machine::{Location, Machine};
use crate::effects::values::is_literal;
use crate::effects::{Address, Code, Kind, Target};

impl Machine<'_> {
    /// `nc`, `socat`, `telnet` and their kin.
    pub(super) fn socket(&mut self, call: &Call) -> String {
        let (mut host, mut command, mut input) =
            (call.files().next(), call.code(), call.stdin.to_owned());
        let mut is_listening = call.has("-l --listen");
        if call.name == "socat" {
            host = None;
            for (kind, rest) in call.operands().filter_map(|end| end.split_once(':')) {
                let value = rest.split(',').next().unwrap_or(rest);
                match kind.to_ascii_lowercase().as_str() {
                    "exec" | "system" => command = Some(value.to_owned()),
                    "file" | "open" | "gopen" => input += &self.read(value),
                    kind if kind.contains("-l") => is_listening = true,
                    kind if kind.starts_with("unix") => host = Some("localhost"),
                    _ => host = Some(value),
                }
            }
        }
        let peer = match host {
            _ if call.has("-U") => self.host("localhost"),
            Some(host) if !is_listening => self.host(host),
            _ => Target::Unknown,
        };
        // What comes in may go round through a named pipe into the shell that fed this.
        let is_fed_by_shell = self.placeholders(&input).any(|part| part.is_shell_output);
        if is_listening && call.name == "socat" && host.is_some() {
            // It passes connections on to another port.
            self.emit(Kind::Grant(Target::Name(call.name.to_owned())));
        }
        if command.is_some() || is_fed_by_shell {
            self.emit(Kind::Run(Code::Socket(peer.clone())));
        } else if !input.trim().is_empty() {
            self.send(peer.clone(), &input, false);
        }
        self.connect(peer)
    }

    /// `dig`, `ping` and their kin, for which a name that holds data is a way out.
    pub(super) fn lookup_name(&mut self, call: &Call) -> String {
        let mut output = String::new();
        for name in call.files().map(|name| name.trim_start_matches('@')) {
            if !is_literal(name)
                || Address::parse(name).is_some()
                || (name.contains('.') && !call.has("-a") && !call.name.contains("open"))
            {
                let (target, data) = (self.host(name), self.data(name));
                if data.sources() > data.fetched.len()
                    || (data.is_computed && name.contains('.') && target != Target::Unknown)
                {
                    self.send(target.clone(), name, false);
                }
                output += &self.fetch(target);
            }
        }
        output + &self.derived("")
    }

    pub(super) fn ssh(&mut self, call: &Call) -> String {
        let Some(host) = call.operands().next() else {
            return self.derived("");
        };
        let peer = self.host(host);
        for (_, command) in call
            .values("-o")
            .filter_map(|option| option.split_once(['=', ' ']))
            .filter(|(name, _)| name.to_ascii_lowercase().ends_with("command"))
        {
            self.inline(|machine| machine.shell(command, ""));
        }
        let own = &call.words[..call.words.len() - call.rest(1).len()];
        if own.iter().any(|word| {
            (word.starts_with('-') && !word.starts_with("-o") && word.contains('R'))
                || word.contains("RemoteForward")
        }) {
            self.emit(Kind::Grant(peer.clone()));
        }
        let line = call.rest(1).join(" ");
        self.send(peer, &format!("{line}\n{}", call.stdin), false);
        self.elsewhere(Location::OtherHost, |machine| match line.is_empty() {
            true => machine.run_input(Language::Shell, call.stdin),
            false => machine.run_text(Language::Shell, &line, call.stdin),
        })
    }

    /// `scp`, `rsync`, `aws s3 cp` and their kin.
    pub(super) fn remote_copy(&mut self, call: &Call) -> String {
        let mut sources: Vec<_> = call.operands().collect();
        let Some(destination) = sources.pop() else {
            return self.derived("");
        };
        let (mut sent, mut output) = (String::new(), self.derived(""));
        let peer = self.remote_end(destination);
        for source in &sources {
            let content = match self.remote_end(source) {
                Some(origin) => self.fetch(origin),
                None => self.read_tree(source, call.stdin),
            };
            match (&peer, destination) {
                (Some(_), _) => sent += &content,
                (None, "-") => output += &content,
                (None, _) => self.put(source, destination, sources.len() > 1, &content),
            }
        }
        match peer {
            Some(peer) if sources.is_empty() && call.stdin.is_empty() => {
                output += &self.fetch(peer)
            }
            Some(peer) => self.send(peer, &(sent + call.stdin), false),
            None if call.has("--delete --delete-before --delete-after") => {
                self.remove(destination, true)
            }
            None => {}
        }
        output
    }

    /// `ftp`, `sftp` and their kin, which take commands of their own.
    pub(super) fn file_transfer(&mut self, call: &Call) -> String {
        let host = call.operands().next().unwrap_or_default();
        let peer = self
            .remote_end(host)
            .unwrap_or_else(|| self.host(host.trim_start_matches('/')));
        let script = format!(
            "{} {}\n{}",
            call.code().unwrap_or_default(),
            call.rest(1).join(" "),
            call.stdin
        );
        let mut sent = String::new();
        for command in script.split([';', '\n']) {
            let mut words = command
                .split_whitespace()
                .filter(|word| !word.starts_with('-'));
            if let (Some("put" | "mput" | "send" | "mirror"), Some(file)) =
                (words.next(), words.next())
            {
                sent += &self.read_tree(file, "");
            }
        }
        if !sent.is_empty() {
            self.send(peer.clone(), &sent, false);
        }
        self.fetch(peer)
    }

    /// The host or bucket in `host:path` or `s3://bucket/key`.
    fn remote_end(&mut self, word: &str) -> Option<Target> {
        let (before, after) = word
            .split_once(':')
            .filter(|(before, _)| before.len() > 1 && !before.contains('/'))?;
        Some(match (before, after.strip_prefix("//")) {
            ("s3", Some(rest)) => self.host(&format!("https://s3.amazonaws.com/{rest}")),
            ("gs", Some(rest)) => self.host(&format!("https://storage.googleapis.com/{rest}")),
            (_, Some(_)) => self.host(word),
            (host, None) => self.host(host),
        })
    }

    pub(super) fn mail(&mut self, call: &Call) -> String {
        let attached: String = call
            .values(call.program.reads.text())
            .map(|file| self.read(file))
            .collect();
        let text = format!("{} {}{attached}", call.arguments(), call.stdin);
        let headers = call
            .stdin
            .lines()
            .filter_map(|line| line.strip_prefix("To:"));
        let recipients = call.files().chain(headers).flat_map(|list| list.split(','));
        let mut parties: Vec<_> = recipients
            .take(16)
            .map(|to| Target::Party(self.show(to.trim()).to_lowercase()))
            .collect();
        parties.extend(parties.is_empty().then_some(Target::Unknown));
        parties
            .into_iter()
            .for_each(|party| self.send(party, &text, false));
        String::new()
    }
}
