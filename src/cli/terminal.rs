//! Confirmation by a person. An agent's shell has no terminal, so it cannot give one.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

/// Asks a yes-or-no question on the terminal. Anything but yes is no.
pub fn confirm(question: &str) -> Result<bool> {
    ensure!(
        io::stdin().is_terminal(),
        "this needs your confirmation, so run it yourself in a terminal"
    );
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
