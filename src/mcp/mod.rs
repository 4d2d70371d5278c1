//! A proxy between an MCP client and a stdio server, for the text that no hook sees.
//!
//! ```text
//! client ─► relay ─► server        requests are noted in `pending`, and pass
//! client ◄─ relay ◄─ server        messages go through `filter`
//! ```
//!
//! `filter` cuts a message into the parts that stand or fall alone, such as each tool of a list.
//! `guard` scans a part, records it and gives a verdict, and `shapes` writes that verdict into the
//! message. A message with nothing flagged is passed on as the bytes that came.

pub mod check;
mod filter;
mod guard;
mod json;
mod lines;
mod messages;
mod pending;
mod process;
mod relay;
mod shapes;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use relay::run;

/// The server behind the proxy.
pub struct Server {
    /// As the user calls it.
    pub name: Option<String>,
    /// The program and its arguments. It is not empty.
    pub command: Vec<OsString>,
    pub project: PathBuf,
}

impl Server {
    pub fn name(&self) -> String {
        let program = Path::new(&self.command[0]).file_stem().unwrap_or_default();
        (self.name.clone()).unwrap_or_else(|| program.to_string_lossy().into_owned())
    }

    /// What its definitions are remembered under. A name outlasts an upgrade of the command.
    fn key(&self) -> String {
        let identity = match &self.name {
            Some(name) => format!("{name}\0{}", self.project.display()),
            None => self.command.join("\0".as_ref()).to_string_lossy().into(),
        };
        crate::boundary::BodyHash::of(&identity).to_string()
    }
}
