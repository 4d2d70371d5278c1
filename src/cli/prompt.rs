//! `fencepost prompt`: the text that the hook gives every agent.

use std::io::Write;

use super::Outcome;
use crate::boundary;
use crate::report::stdout;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Outcome> {
    stdout().write_all(boundary::PROMPT.as_bytes())?;
    Ok(Outcome::Success)
}
