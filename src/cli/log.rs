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
  fencepost log --check    # the last step of a CI job
  fencepost log --packed")]
pub struct Args {
    /// Only this session; exit 1 if it was blocked or a call was refused, and 2 if it was not guarded
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    session: Option<String>,
    /// Exit as --session does, but for all sessions, or for those in use since WHEN
    #[arg(long, conflicts_with = "session")]
    check: bool,
    /// Only what is newer than this age (12h, 7d), date or time
    #[arg(long, value_name = "WHEN", value_parser = time::parse)]
    since: Option<Time>,
    /// List the texts that `pack` stored instead
    #[arg(long, conflicts_with_all = ["session", "check"])]
    packed: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    if args.packed {
        print_packed(&args)?;
        return Ok(Outcome::Success);
    }
    let session = args.session.as_deref();
    // One session's verdict is on all of it, whatever `--since` leaves out of the list.
    let since = args.since.filter(|_| session.is_none());
    let history = History::read(Filter { session, since });
    if session.is_none() && !args.check {
        print(&history?, None, &args)?;
        return Ok(Outcome::Success);
    }
    let status = match session {
        _ if history.as_ref().is_ok_and(History::has_block) => Ok(Status::Blocked),
        Some(id) => Session::named(id).and_then(|session| session.status()),
        None => Session::status_of_all(since),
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
    let subject = session.map_or("a session", |_| "this session");
    match status.with_context(|| format!("cannot tell whether {subject} was blocked"))? {
        Status::Clean => printed.map(|()| Outcome::Success),
        Status::Unseen if args.check => {
            bail!("the hook saw no session, so nothing was guarded; run `fencepost doctor`")
        }
        Status::Unseen => bail!(
            "the hook never saw this session, so it was not guarded; check the id, and run \
             `fencepost doctor`"
        ),
        Status::Blocked => {
            // A failing ledger may not keep a script from learning of the block.
            printed.unwrap_or_else(warn);
            warn(format_args!("{subject} was blocked"));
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
