//! `fencepost hook`. It reads its own flags, since clap costs time and exits 2 on a bad one.

use std::ffi::OsString;

use crate::{agent, display, hook};

#[derive(clap::Args)]
pub struct Args {
    /// The calling agent, for a payload that does not tell [default: claude]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

/// False if the hook was only implied, and there was no event.
pub fn run(flags: &[OsString], is_implied: bool) -> bool {
    let (mut agent, mut problems) = (None, Vec::new());
    let mut flags = flags.iter().map(|flag| flag.to_string_lossy());
    while let Some(flag) = flags.next() {
        let name = match flag.strip_prefix("--agent=") {
            Some(name) => Some(name.to_owned()),
            None if flag == "--agent" => Some(flags.next().unwrap_or_default().into_owned()),
            None => None,
        };
        match name.as_deref().and_then(agent::named) {
            Some(named) => agent = Some(named),
            None => problems.push(format!(
                "the hook's command has an argument that it ignores, `{}`; run `fencepost install` to repair it",
                display::one_line(&name.map_or(flag.to_string(), |name| format!("--agent {name}")), 60)
            )),
        }
    }
    hook::run(agent, problems, is_implied)
}
