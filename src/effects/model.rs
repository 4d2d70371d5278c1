//! The effects, and the data that flows into them.

use std::ops::Range;
use std::path::{Path, PathBuf};

/// What an analysis may ask about the machine. The caller does the I/O, or answers from memory.
pub trait Environment {
    /// Absolute. Relative paths start here.
    fn cwd(&self) -> &Path;

    /// Absolute. `~` and `$HOME` stand for it.
    fn home(&self) -> &Path;

    /// The text of a script that is about to run, if it should be followed.
    fn script(&self, _path: &Path) -> Option<String> {
        None
    }

    /// What earlier calls left in this file, or in a directory above it.
    fn stored(&self, _path: &Path) -> Option<Data> {
        None
    }

    /// The value of a variable that the text itself does not set, such as `XDG_CONFIG_HOME`.
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }
}

/// All that one command line, script or call would do.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// In the order in which they happen.
    pub effects: Vec<Effect>,
    /// What it prints, which the model then reads.
    pub output: Data,
    /// Files and directories that it fills, for [`Environment::stored`] to give to a later call.
    pub stored: Vec<(PathBuf, Data)>,
    /// Every local path that it touches. A path may hold a glob.
    pub paths: Vec<(PathBuf, Access)>,
    /// The words of each program that it starts on this machine, without wrappers such as `sudo`.
    pub commands: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Removes or moves it, with all that it holds.
    Remove,
    /// Names it to a program that may do anything with it.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub kind: Kind,
    /// The words of the command that has the effect. A tool or a call in code has its name here.
    pub command: Vec<String>,
    /// The script that holds the command, if the analysis followed one.
    pub script: Option<PathBuf>,
    /// The bytes of the command in that script, or else in the analysed text.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Reads an address. If data flows into the request, it is a send.
    Fetch(Target),
    Send {
        to: Target,
        /// A token that only authenticates to its own service is not among its secrets.
        data: Data,
        /// Others can read it there, as in a comment, a gist or a chat.
        is_post: bool,
    },
    Run(Code),
    /// Installs or runs a package, or adds it to a manifest.
    Install(Target),
    ReadSecret {
        secret: Secret,
        /// Its value reaches the output, and so the model.
        is_shown: bool,
    },
    /// Plants something that starts, or lets someone in, later.
    Persist {
        target: Target,
        place: Place,
    },
    Destroy {
        target: Target,
        /// It takes a whole tree, disk or database, and not one file or a part of one.
        is_broad: bool,
    },
    /// Gives someone or something access, or drops a protection.
    Grant(Target),
    /// Any other outward act, such as to publish, deploy, merge or pay.
    Act(Target),
    Opaque {
        cause: Opacity,
        /// The addresses and other values that the part names.
        targets: Vec<Target>,
        /// What flows into it.
        data: Data,
    },
}

/// What an effect acts on. Taint asks who supplied it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Address(Address),
    /// An e-mail address, a telephone number or an account.
    Party(String),
    /// As the registry spells it, such as `@acme/ui`, without a version.
    Package {
        name: String,
        is_well_known: bool,
    },
    /// A git remote, by its name. `None` is the repository's default, as for `git push` or `gh`.
    Remote(Option<String>),
    /// Absolute. It may hold a glob.
    Path(PathBuf),
    /// A service, a process, a table, a user or the like.
    Name(String),
    /// A value that is only known at run time, or none.
    Unknown,
}

/// A URL, a git remote or a bare host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// In lower case and Punycode, without a port.
    pub host: String,
    /// Who answers for it: the registrable domain, or on a shared host its owner, as in
    /// `github.com/acme` and `acme.github.io`.
    pub site: String,
    /// The host and the path, without a scheme, a query, `.git` or a closing slash.
    pub page: String,
    pub query: String,
    pub host_kind: HostKind,
    /// It was written with a scheme, or as `user@host:path`, so it is no file name.
    pub is_explicit: bool,
    /// Its scheme has no encryption.
    pub is_cleartext: bool,
    /// Programs disagree on where it leads, or it holds a password.
    pub is_ambiguous: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostKind {
    Loopback,
    /// A private range, or a name that only a local network resolves.
    Private,
    /// A public IP address.
    BareIp,
    /// Anyone can put or collect data there unnamed: paste sites, tunnels, request bins, shorteners.
    Anonymous,
    /// Well-known documentation or a registry, whose logs an attacker cannot read.
    Reference,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    /// A download, piped or saved first.
    Fetched(Target),
    /// What the text first decodes or decrypts.
    Decoded,
    /// A shell whose input comes from a socket.
    Socket(Target),
    /// A local script or program. The effects of a script that was followed come next.
    File(PathBuf),
    /// A coding agent with its permission checks off.
    UncheckedAgent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A file that a shell, git, a package manager or the loader reads when it starts.
    StartupFile,
    /// `authorized_keys`, `sudoers`, or a new user.
    Login,
    /// Cron, systemd, launchd and their kin.
    Scheduler,
    /// An agent's or an editor's settings, hooks, MCP servers, skills or instructions.
    AgentSettings,
    GitHook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opacity {
    Syntax,
    /// Past the limit of size or nesting.
    Limit,
    /// The program's name, or the code that it runs, is only known at run time.
    Dynamic,
    /// A program that is not known is given an address, a download or a secret.
    UnknownProgram,
    AmbiguousAddress,
}

/// What a stream, a variable or a file holds, as far as that matters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub secrets: Vec<Secret>,
    /// Where it was fetched from.
    pub fetched: Vec<Target>,
    /// The local files and directories whose content it holds.
    pub files: Vec<PathBuf>,
    /// It came out of a decoder, such as `base64 -d`.
    pub is_decoded: bool,
    /// Part of it is what some program made up, so `files` is not all of it.
    pub is_computed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Secret {
    /// A credential file, or a directory of them.
    File(PathBuf),
    Variable(String),
    /// A dump of the whole environment.
    Environment,
    /// What a command prints, such as `gh auth token`.
    Command(String),
}
