//! Putting the proxy in front of the stdio servers in a client's list, and taking it away again.
//!
//! The server's own command and arguments stay in the entry as they were written, behind
//! `fencepost mcp --name NAME --`. So the way back needs no copy, and keeps the user's later edits.

mod entry;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::empties::Empties;
use super::spans::{Node, Syntax};
use super::{BOM, command, project_root, read};
use crate::agent::servers::Client;
use crate::dirs;
use entry::Editor;

/// The variables that tell the proxy where the user's settings and ledger are.
const VARIABLES: [&str; 3] = ["FENCEPOST_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

pub struct Server {
    /// The keys that lead to its entry. The last is its name.
    path: Vec<String>,
    pub cover: Cover,
}

#[derive(PartialEq)]
pub enum Cover {
    /// This program is its proxy.
    Wrapped(String),
    Bare,
    /// It has a URL, or no command that we can read.
    Remote,
}

/// What to do to each server in a file.
#[derive(Clone, Copy)]
pub enum Edit<'a> {
    Wrap(&'a str),
    /// Point those that are wrapped at this program.
    Update(&'a str),
    Unwrap,
}

impl Server {
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

pub fn user_files(client: &Client) -> Result<Vec<PathBuf>> {
    Ok((client.user_files)(&dirs::home()?))
}

/// The project's root and the files in it. The home is no project.
pub fn project_files(client: &Client) -> Result<(PathBuf, Vec<PathBuf>)> {
    let marks = client.setup().map(|setup| setup.project_dir).into_iter();
    let root = project_root(&Vec::from_iter(
        marks.chain(client.project_files.iter().copied()),
    ))?;
    let names = client
        .project_files
        .iter()
        .filter(|_| !super::is_home(&root));
    let files = names.map(|name| root.join(name)).collect();
    Ok((root, files))
}

pub fn in_file(client: &Client, file: &Path) -> Result<Vec<Server>> {
    let text = read(file)?.unwrap_or_default();
    list(client, text.trim_start_matches(BOM), syntax(file))
}

/// The edited text, and the names of the servers that changed.
pub fn edit(
    client: &Client,
    file: &Path,
    text: &str,
    edit: Edit<'_>,
    empties: &mut Empties,
) -> Result<(String, Vec<String>)> {
    let body = text.trim_start_matches(BOM);
    let mut editor = Editor::new(body, syntax(file), empties)?;
    let mut changed = Vec::new();
    let is_moved = VARIABLES
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    for server in list(client, body, syntax(file))? {
        let entry = &server.path;
        match (edit, &server.cover) {
            (Edit::Wrap(program), Cover::Bare) => {
                editor.wrap(entry, program, &["mcp", "--name", server.name(), "--"])?;
                if let Some(key) = client.inherited.filter(|_| is_moved) {
                    editor.prepend(entry, key, &VARIABLES.map(super::spans::quoted))?;
                }
            }
            (Edit::Wrap(program) | Edit::Update(program), Cover::Wrapped(old))
                if old != program =>
            {
                editor.set_program(entry, &super::spans::quoted(program))?;
            }
            (Edit::Unwrap, Cover::Wrapped(_)) => {
                if let Some(key) = client
                    .inherited
                    .filter(|key| editor.starts_with(entry, key, &VARIABLES))
                {
                    editor.remove_first(entry, key, VARIABLES.len())?;
                }
                editor.unwrap(entry)?;
            }
            _ => continue,
        }
        changed.push(server.name().to_owned());
    }
    Ok((
        [&text[..text.len() - body.len()], editor.text()].concat(),
        changed,
    ))
}

fn syntax(file: &Path) -> Syntax {
    match file.extension() == Some("toml".as_ref()) {
        true => Syntax::Toml,
        false => Syntax::Json,
    }
}

fn list(client: &Client, text: &str, syntax: Syntax) -> Result<Vec<Server>> {
    let root = Node::parse(text, syntax)?;
    let mut servers = Vec::new();
    for table in client.tables {
        let mut reached = vec![(Vec::new(), &root)];
        for wanted in table.iter().chain(&["*"]) {
            let mut deeper = Vec::new();
            for (path, node) in reached {
                let counts = |(key, field): &&(String, Node)| {
                    (*wanted == "*" || wanted == key)
                        && node.get(key).is_some_and(|last| last.span == field.span)
                };
                let fields = node.fields().iter().filter(counts);
                deeper.extend(
                    fields.map(|(key, field)| {
                        ([&path[..], std::slice::from_ref(key)].concat(), field)
                    }),
                );
            }
            reached = deeper;
        }
        // An entry with neither only changes a server that another file defines.
        let is_server = |node: &Node| {
            ["command", "url", "httpUrl"]
                .iter()
                .any(|key| node.get(key).is_some())
        };
        reached.retain(|(_, node)| is_server(node));
        servers.extend(reached.into_iter().map(|(path, node)| Server {
            path,
            cover: cover(node),
        }));
    }
    Ok(servers)
}

fn cover(entry: &Node) -> Cover {
    let words = entry::words(entry).unwrap_or_default();
    let words: Vec<_> = words
        .iter()
        .map(|word| word.as_str().unwrap_or_default())
        .collect();
    match words[..] {
        [] | ["", ..] => Cover::Remote,
        [program, "mcp", .., _]
            if command::is_ours(program) && words[..words.len() - 1].contains(&"--") =>
        {
            Cover::Wrapped(program.to_owned())
        }
        _ => Cover::Bare,
    }
}
