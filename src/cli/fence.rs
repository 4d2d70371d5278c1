//! `fencepost fence`: quotes one text between the banners.

use std::path::PathBuf;

use super::Outcome;
use super::pack::{self, input};
use crate::boundary::{self, Label};
use crate::state::ledger::Ledger;

#[derive(clap::Args)]
pub struct Args {
    /// The text to quote; `-` is stdin
    #[arg(default_value = input::STDIN)]
    file: PathBuf,
    /// Where the text came from [default: the file's name]
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// internal, external or unknown
    #[arg(long, default_value_t = Label::Unknown)]
    label: Label,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let ledger = Ledger::default();
    let mut chunk = input::Chunk::of_file(&args.file)?;
    chunk.source = args.source.or(chunk.source);
    let body = input::bodies(vec![chunk], args.label, &ledger)?.remove(0);
    let packet = boundary::fence(body)?;
    pack::seal(&ledger, &packet, false)?;
    pack::print(packet.text())
}
