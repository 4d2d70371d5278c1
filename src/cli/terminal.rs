//! Confirmation by a person. An agent's shell has no terminal, so it cannot give one.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, ensure};

/// Whether a person will read the output, perhaps through a pager, and not a model.
pub fn is_attended() -> bool {
    // Gemini CLI gives its shell a terminal, and puts what is printed there into the conversation.
    (io::stdin().is_terminal() || io::stdout().is_terminal())
        && std::env::var_os("GEMINI_CLI").is_none()
}

/// Asks a yes-or-no question on the terminal. Anything but yes is no.
pub fn confirm(question: &str) -> Result<bool> {
    ensure!(
        io::stdin().is_terminal() && is_attended(),
        "this needs your confirmation, so run it yourself in a terminal"
    );
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
