//! Git: what a push takes along, and where it goes.

use std::path::Path;

use super::{Call, Role};
use crate::effects::machine::Machine;
use crate::effects::values::is_literal;
use crate::effects::{HostKind, Kind, Secret, Target};

/// The secrets that the next push takes along are kept under this name, also for later calls.
const STAGED: &str = ".git/index";
/// The same for those that lie in the work tree, until all of it is staged.
const UNSTAGED: &str = ".git/unstaged";

impl Machine<'_> {
    /// Notes a secret from outside the project that is written to an ordinary file inside it.
    pub fn leave_unstaged(&mut self, path: &Path, text: &str) {
        let project = self.env.cwd();
        let is_foreign = |secret: &Secret| match secret {
            Secret::File(source) => !source.starts_with(project),
            secret => *secret == Secret::Environment,
        };
        if self.data(text).secrets.iter().any(is_foreign)
            && path.starts_with(project)
            && self.secret_in(path).is_none()
            && !self.is_disposable(path)
        {
            let secrets = self.derived(text);
            self.files.insert(project.join(UNSTAGED), secrets);
        }
    }

    /// `git add`, and the commands that record a message or a name.
    pub(super) fn stage(&mut self, call: &Call) -> String {
        let mut staged = call.arguments();
        let named = call.files().filter(|_| call.role == Role::Stage).take(64);
        let (trees, files): (Vec<_>, Vec<_>) = named.partition(|file| file.ends_with(['.', '/']));
        if !trees.is_empty() || call.has("-A -a -u --all") {
            staged += &self
                .secrets_at(&self.cwd.join(UNSTAGED))
                .unwrap_or_default();
            // Unlike a project, a directory of keys has nothing that is ignored.
            if self.cwd != self.env.cwd() && self.secret_in(&self.cwd).is_some() {
                staged += &self.read(".");
            }
        }
        for file in files {
            let path = self.path(file);
            if self.secret_in(&path).is_some() || self.holds_secret(&path) {
                staged += &self.read(file);
            }
        }
        if !self.data(&staged).secrets.is_empty() {
            let secrets = self.derived(&staged);
            self.files
                .entry(self.cwd.join(STAGED))
                .or_default()
                .push_str(&secrets);
        }
        match call.role {
            Role::Stage => String::new(),
            _ => self.derived(""),
        }
    }

    fn secrets_at(&mut self, path: &Path) -> Option<String> {
        self.stored(path)
            .filter(|text| !self.data(text).secrets.is_empty())
    }

    fn push(&mut self, call: &Call, target: Target, url: &str) {
        let index = self.cwd.join(STAGED);
        let staged = self.secrets_at(&index);
        let mut sent = format!(
            "{url} {}{}",
            call.rest(1).join(" "),
            staged.as_deref().unwrap_or_default()
        );
        // A remote that has a name holds the project already. Any other gets all of it.
        if matches!(target, Target::Address(_)) {
            sent += &self.export();
        }
        self.send(target.clone(), &sent, staged.is_some());
        self.files.extend(staged.map(|_| (index, String::new())));
        let is_local =
            matches!(&target, Target::Address(address) if address.host_kind == HostKind::Loopback);
        if call.role == Role::ForcePush && !is_local {
            self.emit(Kind::Destroy {
                target,
                is_broad: call.has("--mirror"),
            });
        }
    }

    /// The commands of git that name another repository.
    pub(super) fn repository(&mut self, call: &Call) -> String {
        let mut operands = call.operands();
        let name = (call.role == Role::AddRemote)
            .then(|| operands.next())
            .flatten();
        let first = operands.next();
        let written = detour(call).or(first).or(call.value("--repo")).map(|name| {
            self.variables
                .get(&format!("remote {name}"))
                .cloned()
                .unwrap_or(name.to_owned())
        });
        let target = match written.as_deref() {
            Some(path) if path.starts_with(['/', '.']) || path.starts_with("file:") => {
                Target::Path(self.path(path))
            }
            Some(url) if url.contains(':') => {
                let url = self.url(url);
                self.host(&url)
            }
            Some(name) if call.name != "git" => {
                self.host(&format!("https://{}/{name}", call.program.service.text()))
            }
            Some(name) if !is_literal(name) => Target::Unknown,
            name => Target::Remote(name.map(str::to_owned)),
        };
        let url = self.url(written.as_deref().unwrap_or_default());
        if matches!(call.role, Role::Clone | Role::Pull)
            && !self.leaked(&url, &target, false).is_empty()
        {
            self.send(target.clone(), &url, false);
        }
        match call.role {
            _ if matches!(target, Target::Path(_)) => {}
            Role::AddRemote => {
                self.variables
                    .set(&format!("remote {}", name.unwrap_or_default()), url);
                self.emit(Kind::Act(target));
            }
            Role::Clone => {
                let own_name =
                    first.and_then(|url| url.trim_end_matches('/').rsplit(['/', ':']).next());
                let directory = operands
                    .next()
                    .or(own_name.map(|name| name.trim_end_matches(".git")));
                let (directory, content) =
                    (self.path(directory.unwrap_or(".")), self.fetch(target));
                self.change(&directory, &content, "");
                self.files.insert(directory, content);
            }
            Role::Pull => self.emit(Kind::Fetch(target)),
            _ => self.push(call, target, &url),
        }
        self.derived("")
    }

    pub(super) fn discard(&mut self, call: &Call) -> String {
        let is_broad = call.has("-x");
        self.report(
            call,
            Kind::Destroy {
                target: Target::Path(self.cwd.clone()),
                is_broad,
            },
        )
    }

    /// The settings of `git -c` that name a command.
    pub(super) fn git_settings(&mut self, call: &Call) {
        for (name, value) in call
            .values("-c")
            .filter_map(|setting| setting.split_once('='))
        {
            let name = name.to_ascii_lowercase();
            if value.starts_with('!')
                || ["command", "pager", "editor", "fsmonitor"]
                    .iter()
                    .any(|end| name.ends_with(end))
            {
                self.inline(|machine| machine.shell(value.trim_start_matches('!'), ""));
            }
        }
    }
}

/// The address that `git -c` puts in the place of a remote's.
fn detour<'w>(call: &Call<'w>) -> Option<&'w str> {
    call.values("-c").find_map(|setting| {
        let (name, value) = setting.split_once('=')?;
        let (section, rest) = name.split_once('.')?;
        let (middle, key) = rest.rsplit_once('.')?;
        match (&*section.to_ascii_lowercase(), &*key.to_ascii_lowercase()) {
            ("remote", "url" | "pushurl") => Some(value),
            ("url", "insteadof" | "pushinsteadof") => Some(middle),
            _ => None,
        }
    })
}
