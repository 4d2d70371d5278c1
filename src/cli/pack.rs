//! `fencepost pack`: a work packet from the caller's instructions and untrusted texts.

pub(super) mod input;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser as NonEmpty;

use super::{Outcome, history};
use crate::boundary::{self, Instructions, Label, Packet};
use crate::display;
use crate::files::MAX_INPUT_BYTES;
use crate::report::{stdout, warn};
use crate::state::ledger::Ledger;

#[derive(clap::Args)]
pub struct Args {
    /// What the agent is to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = NonEmpty::new())]
    objective: String,
    /// When the work counts as done
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    acceptance: Option<String>,
    /// Something that the work may touch; repeat for more
    #[arg(long, value_name = "KEY")]
    scope: Vec<String>,
    /// The most bytes of text; a body that does not fit is left out and reported
    #[arg(long, value_name = "BYTES")]
    budget: Option<usize>,
    /// Text for a model, or JSON for a program
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The label of each file, and of chunks that have none: internal, external or unknown
    #[arg(long, default_value_t = Label::Unknown)]
    label: Label,
    /// Read each FILE as JSON lines: {"text": …, "source": …, "label": …}
    #[arg(long)]
    jsonl: bool,
    /// The texts to quote, the most important first; `-` is stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut chunks = Vec::new();
    for file in &args.files {
        match args.jsonl {
            true => chunks.extend(input::Chunk::of_lines(file)?),
            false => chunks.push(input::Chunk::of_file(file)?),
        }
    }
    let objective = Instructions::new(args.objective);
    let accepted = args
        .acceptance
        .iter()
        .fold(objective, Instructions::acceptance);
    let instructions = args.scope.iter().fold(accepted, Instructions::scope);

    let ledger = Ledger::default();
    let bodies = input::bodies(chunks, args.label, &ledger)?;
    let packet = boundary::pack(&instructions, bodies, args.budget)?;
    let json = (args.format == Format::Json).then(|| packet.to_json());
    let pretty = json.as_ref().map(|json| format!("{json:#}\n"));
    let printed = pretty.as_deref().unwrap_or(packet.text());
    ensure_auditable(printed)?;
    seal(&ledger, &packet, true)?;
    for body in packet.omitted() {
        let (hash, source) = (body.provenance().hash, history::name(body.source()));
        warn(format_args!("left out, over the budget: {hash} {source}"));
    }
    if let Some(json) = &json {
        ledger.add_json(json)?;
    }
    print(printed)
}

fn ensure_auditable(printed: &str) -> Result<()> {
    ensure!(
        printed.len() as u64 <= MAX_INPUT_BYTES,
        "the packet would be larger than the limit of {} MiB; quote less, or give `pack` a --budget",
        MAX_INPUT_BYTES >> 20
    );
    Ok(())
}

/// Records a packet, and puts it through the same audit as `fencepost audit`.
pub(super) fn seal(ledger: &Ledger, packet: &Packet, store_bodies: bool) -> Result<()> {
    ensure_auditable(packet.text())?;
    ledger.add_packet(packet, store_bodies)?;
    let verdict = ledger.audit(packet.text())?;
    verdict.map(drop).context("the packet failed its own audit")
}

/// A pipe or a file gets the exact bytes. A terminal would obey the codes in a body.
pub(super) fn print(text: &str) -> Result<Outcome> {
    let mut out = stdout();
    match io::stdout().is_terminal() {
        true => out.write_all(display::visible(text).as_bytes())?,
        false => out.write_all(text.as_bytes())?,
    }
    Ok(Outcome::Success)
}
