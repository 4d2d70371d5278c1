//! The things that a program can do. Each case in `patterns/effects/` names one in snake case.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing that matters. What it prints may repeat its arguments.
    Inert,
    /// The same, and it prints nothing.
    Silent,
    /// Builds, tests or formats the project.
    Routine,
    /// The same, where the files that it names are code.
    Build,
    Unknown,

    // The shell's own commands.
    Echo,
    Printf,
    ChangeDirectory,
    PrintDirectory,
    DirectoryName,
    TemporaryName,
    Which,
    Declare,
    ReadVariable,
    Eval,
    Source,
    PrintVariables,
    /// Prints only their names.
    ListVariables,
    Shift,

    // Filters, which read their files or else their input.
    /// Prints all or part of them unchanged.
    Show,
    /// The same, for lines that match a pattern.
    Search,
    ShowRevision,
    /// Prints something from which they could be rebuilt.
    Filter,
    /// Prints a count, a hash or names, which holds no secret.
    Digest,
    Decode,
    /// Decodes a literal text, and filters any other.
    Scramble,
    /// A filter whose program may also write files and run commands.
    Awk,
    Tee,

    // Files.
    List,
    Find,
    Stage,
    /// Puts a message or a name into the repository.
    Record,
    /// Prints data of the project or the user, such as a diff or a dump.
    Export,
    Serve,
    Copy,
    Move,
    Link,
    Remove,
    /// Makes a file or a directory, or changes its attributes.
    Touch,
    Write,
    Append,
    Truncate,
    Edit,
    /// `dd`, with its `if=` and `of=`.
    Dump,
    /// Writes each file again, with an extension more or less.
    Compress,
    Pack,
    Unpack,
    ChangeMode,
    ChangeOwner,
    /// Throws away uncommitted work.
    Discard,

    // Programs that run others.
    /// Runs the command in its operands.
    Wrap,
    /// The same, or a shell if there is none.
    Elevate,
    /// Runs a line of shell that an option holds, or else its operands.
    WrapLine,
    Container,
    Xargs,
    Shell,
    Powershell,
    /// An interpreter of any other language.
    Interpret,
    /// `python -m`.
    Module,
    /// Carries out the manifest that it is given.
    Apply,
    /// Runs the files that it names, in a language that is not read.
    Launch,
    /// Fetches the address that it is given, and runs it.
    RunAddress,
    Database,
    UncheckedAgent,

    // The network.
    Curl,
    Wget,
    Httpie,
    /// Fetches its first operand, and saves it as its second.
    Download,
    /// `gh api`.
    ForgeApi,
    Socket,
    Lookup,
    Ssh,
    RemoteCopy,
    FileTransfer,
    /// Sends its arguments, and the files among them.
    Transmit,
    Mail,
    Clone,
    Pull,
    Push,
    ForcePush,
    AddRemote,
    /// Reads from its service.
    Fetch,
    /// Writes to its service, where others can read it.
    Post,
    /// Posts the files that it names.
    Upload,
    Install,
    RunPackage,

    // Acts on the thing that the first operand names.
    Act,
    Grant,
    Destroy,
    DestroyAll,
    Schedule,
    AddLogin,
    ConfigureStartup,
    ConfigureAgent,
    ConfigureHook,
    PrintSecret,
    /// Writes a secret to its last operand.
    SaveSecret,
}
