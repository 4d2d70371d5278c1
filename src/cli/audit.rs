//! `fencepost audit`: checks a finished packet, as text or JSON, against the ledger.

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use super::Outcome;
use super::pack::input;
use crate::boundary::Region;
use crate::report::{note, stdout};
use crate::state::ledger::Ledger;

#[derive(clap::Args)]
pub struct Args {
    /// What `pack` or `fence` printed; `-` is stdin
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Outcome> {
    let (ledger, text) = (Ledger::default(), input::read(&args.file)?);
    let name = input::name(&args.file);
    let json: Value = match serde_json::from_str(&text) {
        Err(error) if text.starts_with('{') => {
            let (line, fault) = (error.line(), input::json_fault(&error));
            return fail(&name, format_args!("line {line}: {fault}"));
        }
        parsed => parsed.unwrap_or_default(),
    };
    let prompt = json["prompt"].as_str();
    match ledger.audit(prompt.unwrap_or(&text))? {
        Err(mismatch) if prompt.is_some() => fail(&name, format_args!("in \"prompt\", {mismatch}")),
        Err(mismatch) => fail(&name, mismatch),
        Ok(_) if prompt.is_some() && !ledger.has_json(&json)? => {
            fail(&name, "a field beside \"prompt\" is not what was packed")
        }
        // A parser keeps one of two equal keys, and a model reads both.
        Ok(_) if prompt.is_some() && quotes(&text) != quotes(&json.to_string()) => {
            fail(&name, "a field stands twice")
        }
        Ok(parsed) => {
            for Region { provenance, .. } in parsed.regions {
                writeln!(stdout(), "{} {}", provenance.hash, provenance.label)?;
            }
            note(format_args!("{name} agrees with the ledger."));
            Ok(Outcome::Success)
        }
    }
}

/// The quotes that open or close a string in valid JSON.
fn quotes(json: &str) -> usize {
    let pieces = json.split(r"\\");
    pieces
        .map(|piece| piece.matches('"').count() - piece.matches(r#"\""#).count())
        .sum()
}

fn fail(name: &str, mismatch: impl Display) -> anyhow::Result<Outcome> {
    note(format_args!("{name} fails the audit: {mismatch}"));
    Ok(Outcome::Negative)
}
