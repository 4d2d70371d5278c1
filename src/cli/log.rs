//! `fencepost log`: lists findings and risky calls, and tells a script how a session ended.

use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use serde_json::{Value, json};

pub(super) use super::history::name;
use super::history::{self, History};
use super::{Outcome, time};
use crate::report::{note, stdout, warn};
use crate::state::ledger::{Filter, Ledger, Time};
use crate::state::session::{Session, Status};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  fencepost log --since 7d
  fencepost log --session \"$SESSION\"    # the last step of a CI job
  fencepost log --packed")]
pub struct Args {
    /// Only this session; exit 1 if it was blocked or a call was refused, and 2 if it was not guarded
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    session: Option<String>,
    /// Only what is newer than this age (12h, 7d), date or time
    #[arg(long, value_name = "WHEN", value_parser = time::parse)]
    since: Option<Time>,
    /// List the texts that `pack` stored instead
    #[arg(long, conflicts_with = "session")]
    packed: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Some(id) = &args.session else {
        match args.packed {
            true => print_packed(&args)?,
            false => {
                let filter = Filter {
                    session: None,
                    since: args.since,
                };
                print(&History::read(filter)?, None, &args)?
            }
        }
        return Ok(Outcome::Success);
    };
    // The verdict is on the whole session, whatever `--since` leaves out of the list.
    let history = History::read(Filter {
        session: Some(id),
        since: None,
    });
    let status = match history.as_ref().is_ok_and(History::has_block) {
        true => Ok(Status::Blocked),
        false => Session::named(id).and_then(|session| session.status()),
    };
    let blocked = match status {
        Ok(Status::Unseen) | Err(_) => None,
        Ok(status) => Some(status == Status::Blocked),
    };
    let printed = history.and_then(|mut history| {
        history
            .texts
            .retain(|text| Some(text.stamp.time) >= args.since);
        history
            .calls
            .retain(|call| Some(call.stamp.time) >= args.since);
        Ok(print(&history, blocked, &args)?)
    });
    match status.context("cannot tell whether this session was blocked")? {
        Status::Clean => printed.map(|()| Outcome::Success),
        Status::Unseen => bail!(
            "the hook never saw this session, so it was not guarded; check the id, and run \
             `fencepost doctor`"
        ),
        Status::Blocked => {
            // A failing ledger may not keep a script from learning of the block.
            printed.unwrap_or_else(warn);
            warn("this session was blocked");
            Ok(Outcome::Negative)
        }
    }
}

fn print(history: &History, blocked: Option<bool>, args: &Args) -> io::Result<()> {
    if args.json {
        let log = json!({
            "version": JSON_VERSION,
            "blocked": blocked,
            "records": Value::from_iter(history.texts.iter().map(history::text_json)),
            "calls": Value::from_iter(history.calls.iter().map(history::call_json)),
        });
        return writeln!(stdout(), "{log:#}");
    }
    let nothing = match args.session {
        Some(_) => "The ledger has no record of this session.",
        None => "Nothing is recorded.",
    };
    print_lines(history.lines(), nothing)
}

fn print_packed(args: &Args) -> Result<()> {
    let texts = Ledger::default().packed_texts()?.into_iter();
    let texts = texts.filter(|text| Some(text.time) >= args.since);
    if args.json {
        let packed = Value::from_iter(texts.map(|text| {
            json!({
                "time": text.time.to_string(),
                "sha256": text.hash,
                "bytes": text.bytes,
                "source": name(&text.source),
            })
        }));
        let log = json!({"version": JSON_VERSION, "packed": packed});
        return Ok(writeln!(stdout(), "{log:#}")?);
    }
    let lines = texts.map(|text| {
        let (hash, source) = (text.hash.short(), name(&text.source));
        (
            text.time,
            format!("{hash}  {:9} bytes  {source}", text.bytes),
        )
    });
    Ok(print_lines(lines.collect(), "No packed text is stored.")?)
}

pub(super) fn print_lines(lines: Vec<(Time, String)>, if_none: &str) -> io::Result<()> {
    if lines.is_empty() {
        note(if_none);
    }
    let mut out = io::BufWriter::new(stdout());
    for (time, line) in lines {
        writeln!(out, "{time}  {line}")?;
    }
    out.flush()
}
