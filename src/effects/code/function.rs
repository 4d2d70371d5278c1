//! The things that a function can do, and how a name finds its own.

use crate::effects::knowledge;

/// Each table under `calls` in `patterns/effects/` names one of these in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// The object that holds all variables.
    Environment,
    Variable,
    Arguments,
    Input,
    /// Gives the directory that the list `directories` has for it.
    Directory,
    WorkingDirectory,
    /// Gives its receiver, or else its argument, unchanged.
    Same,
    /// Gives its arguments in another form.
    Convert,
    /// Gives an object that holds its arguments.
    Wrap,
    Format,
    Replace,
    Slice,
    JoinPath,
    /// Gives a count, a flag or names, which hold no secret.
    Digest,
    /// Gives the names of all variables, or else of anything.
    Keys,
    /// Gives the field that its second argument names.
    Field,
    Secret,
    List,
    Print,
    Import,
    /// Runs the file or the address that it is given.
    Load,
    Open,
    OpenToWrite,
    Temporary,
    /// Takes a file into its receiver, such as an archive.
    Include,
    Archive,
    ReadFile,
    WriteFile,
    AppendFile,
    /// A method of an open file or socket.
    Put,
    /// Writes to the open file or socket among its arguments.
    PutInto,
    Copy,
    Remove,
    RemoveTree,
    /// Has the effect of the program with the same name.
    Program,
    Request,
    Download,
    Connect,
    Accept,
    /// Sends the file that it names, on an open connection.
    SendFile,
    Destroy,
    Schedule,
    Lookup,
    Mail,
    /// Hands a socket to a process.
    Attach,
    Spawn,
    Eval,
    Decode,
    Query,
}

/// Looks up a dotted name whole, by its last two parts, and as a method of anything.
pub fn function(name: &str) -> Option<Function> {
    let dots = || name.rmatch_indices('.').map(|(at, _)| at);
    let endings = [Some(0), dots().nth(1).map(|at| at + 1), dots().next()];
    endings
        .into_iter()
        .flatten()
        .find_map(|start| knowledge::function(&name[start..]))
}
