//! `fencepost session`: one session's story, from its own files and from the ledger.

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use serde_json::{Value, json};

use super::history::{self, History, name};
use super::{Outcome, log};
use crate::report::stdout;
use crate::state::ledger::{Filter, Time};
use crate::state::session::{Session, SourceLine, Story};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// The agent's id for the session [default: the latest]
    #[arg(value_parser = NonEmpty::new())]
    id: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Outcome> {
    let session = match &args.id {
        Some(id) => Session::named(id)?,
        None => Session::latest()?.context("the hook has seen no session yet")?,
    };
    let story = (session.story())
        .with_context(|| format!("cannot read {}", session.directory.display()))?;
    let id = (args.id.clone()).or_else(|| Some(story.as_ref()?.heading.id.clone()));
    let id = id.unwrap_or_default();
    let history = History::read(Filter {
        session: Some(&id),
        since: None,
    })?;
    // The ledger may keep its records for longer than the session's own files last.
    ensure!(
        story.is_some() || !history.is_empty(),
        "the hook never saw the session {}, or it has expired",
        name(&id)
    );
    let facts = facts(&id, story.as_ref());
    let sources = story.iter().flat_map(|story| &story.sources);
    let sources = Vec::from_iter(sources.filter(|line| line.is_outside));
    match args.json {
        true => print_json(facts, &sources, &history)?,
        false => print_text(facts, &sources, &history)?,
    }
    Ok(Outcome::Success)
}

type Facts = [(&'static str, Option<String>); 5];

fn facts(id: &str, story: Option<&Story>) -> Facts {
    let heading = story.map(|story| &story.heading);
    [
        ("session", Some(name(id))),
        ("agent", heading.map(|heading| name(&heading.agent))),
        (
            "project",
            heading.map(|heading| history::path(&heading.project)),
        ),
        (
            "started",
            heading.map(|heading| time(heading.started).to_string()),
        ),
        (
            "transcript",
            heading.and_then(|heading| heading.transcript.as_deref().map(history::path)),
        ),
    ]
}

fn print_text(facts: Facts, sources: &[&SourceLine], history: &History) -> Result<()> {
    for (label, value) in facts {
        let value = value.as_deref().unwrap_or("unknown");
        writeln!(stdout(), "{label:12}{value}")?;
    }
    writeln!(stdout())?;
    let read = |line: &&SourceLine| {
        (
            time(line.time),
            format!("{:20}{:10}{}", "source", "read", name(&line.source.full)),
        )
    };
    let mut lines = Vec::from_iter(sources.iter().map(read).chain(history.lines()));
    lines.sort_by_key(|(time, _)| *time);
    Ok(log::print_lines(
        lines,
        "No outside source, finding or risky call is recorded.",
    )?)
}

fn print_json(facts: Facts, sources: &[&SourceLine], history: &History) -> Result<()> {
    let sources = sources.iter().map(|line| {
        let time = time(line.time);
        (
            time,
            "source",
            json!({"time": time.to_string(), "source": name(&line.source.full)}),
        )
    });
    let texts =
        (history.texts.iter()).map(|text| (text.stamp.time, "finding", history::text_json(text)));
    let calls =
        (history.calls.iter()).map(|call| (call.stamp.time, "call", history::call_json(call)));
    let mut events = Vec::from_iter(sources.chain(texts).chain(calls));
    events.sort_by_key(|(time, ..)| *time);

    let mut story = json!({"version": JSON_VERSION});
    for (label, value) in facts {
        story[label] = json!(value);
    }
    story["events"] = Value::from_iter(events.into_iter().map(|(_, kind, mut event)| {
        event["kind"] = json!(kind);
        event
    }));
    Ok(writeln!(stdout(), "{story:#}")?)
}

fn time(microseconds: u64) -> Time {
    (UNIX_EPOCH + Duration::from_micros(microseconds)).into()
}
