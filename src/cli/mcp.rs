//! `fencepost mcp`: guards a stdio MCP server, or checks what it lists.

use std::ffi::OsString;

use anyhow::Result;

use super::config::current_dir;
use super::{Outcome, scan};
use crate::mcp::{self, Server};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fencepost mcp --name notes -- npx -y notes-server    # as the command in a client's list of servers
  fencepost mcp --check -- npx -y notes-server

`fencepost install --mcp` puts the proxy in front of an agent's servers.")]
pub struct Args {
    /// What to call the server in messages and records [default: the program's name]
    #[arg(long, allow_hyphen_values = true)]
    name: Option<String>,
    /// Scan all that the server lists, print as `scan` does, and exit. This RUNS the server, with
    /// your rights
    #[arg(long)]
    check: bool,
    /// How --check prints the findings
    #[arg(long, default_value = "text", requires = "check")]
    format: scan::Format,
    /// The server's program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Outcome> {
    let named =
        std::env::var_os("CLAUDE_PROJECT_DIR").and_then(|path| std::path::absolute(path).ok());
    let server = Server {
        name: args.name,
        command: args.command,
        project: named.map_or_else(current_dir, Ok)?,
    };
    if !args.check {
        match mcp::run(server)? {}
    }
    let listing = mcp::check::list(&server)?;
    scan::run_on_texts(listing.texts, listing.failures, args.format)
}
