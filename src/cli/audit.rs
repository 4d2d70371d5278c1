//! `fencepost audit`: checks a finished packet, as text or JSON, against the ledger.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::Value;

use super::Outcome;
use super::pack::input;
use crate::display;
use crate::ledger::Ledger;

#[derive(clap::Args)]
pub struct Args {
    /// What `pack` or `fence` printed; `-` is stdin
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (ledger, text) = (Ledger::default(), input::read(&args.file)?);
    let name = display::one_line(&input::name(&args.file), usize::MAX);
    let json: Value = serde_json::from_str(&text).unwrap_or_default();
    let prompt = json["prompt"].as_str();
    let mismatch = match ledger.audit(prompt.unwrap_or(&text))? {
        Err(mismatch) if prompt.is_some() => format!("in \"prompt\", {mismatch}"),
        Err(mismatch) => mismatch.to_string(),
        Ok(_) if prompt.is_some() && !ledger.has_json(&json)? => {
            "a field beside \"prompt\" is not what was packed".to_owned()
        }
        Ok(parsed) => {
            let mut out = io::stdout().lock();
            for region in parsed.regions {
                writeln!(
                    out,
                    "{} {}",
                    region.provenance.hash, region.provenance.label
                )?;
            }
            eprintln!("{name} agrees with the ledger.");
            return Ok(Outcome::Success);
        }
    };
    eprintln!("{name} fails the audit: {mismatch}");
    Ok(Outcome::Negative)
}
