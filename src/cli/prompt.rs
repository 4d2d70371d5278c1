//! `fencepost prompt`: the text that the hook gives every agent.

use std::io::{self, Write};

use super::Outcome;
use crate::boundary;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<Outcome> {
    io::stdout().write_all(boundary::PROMPT.as_bytes())?;
    Ok(Outcome::Success)
}
