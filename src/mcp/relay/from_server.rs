//! The server's lines: filtered if they can be read, and otherwise announced or dropped.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::Duration;

use super::{Shared, lock, to_client};
use crate::event::Document;
use crate::mcp::filter::{Filter, Filtered};
use crate::mcp::guard::Guard;
use crate::mcp::json::{self, Object};
use crate::mcp::lines::{Line, LineReader, TOO_LARGE};
use crate::mcp::messages;

/// How often deadlines are looked at, once there has been one.
const TICK: Duration = Duration::from_millis(100);

pub struct FromServer {
    pub shared: &'static Shared,
    pub guard: Guard,
    /// Errors for the requests of the server that were withheld.
    pub refusals: SyncSender<String>,
}

impl FromServer {
    pub fn run(mut self, stdout: impl Read) -> io::Result<()> {
        let mut lines = LineReader::new(BufReader::with_capacity(64 << 10, stdout));
        while let Some(line) = lines.next()? {
            match line {
                Line::Whole(bytes) => self.line(bytes)?,
                Line::TooLarge(start) => {
                    let id = leading_id(start);
                    self.large_line(id, &mut lines)?;
                }
            }
            self.guard.close_ledger();
        }
        Ok(())
    }

    fn line(&mut self, bytes: &[u8]) -> io::Result<()> {
        let line = String::from_utf8_lossy(bytes);
        if let Some(name) = self.shared.client_name.get() {
            self.guard.set_agent(name);
        }
        if line.trim().is_empty() {
            return to_client(bytes);
        }
        let cause = match self.read(&line) {
            Ok(edited) => return to_client(edited.as_ref().map_or(bytes, String::as_bytes)),
            Err(cause) => cause,
        };
        if !self.guard.withholds_line(&line, cause) {
            // A lenient client may read it all the same, so a flaw must not shed a warning.
            let edited = json::rewritten(&line).and_then(|plain| self.read(&plain).ok()?);
            return to_client(edited.as_ref().map_or(bytes, String::as_bytes));
        }
        let message = messages::dropped_line(cause);
        if !self.fail(leading_id(bytes), &message)? && !self.fail(trailing_id(bytes), &message)? {
            self.suspect_all(&message);
        }
        Ok(())
    }

    /// The new line if a message was changed, or why the line could not be scanned.
    fn read(&mut self, line: &str) -> Result<Option<String>, &'static str> {
        // Some readers end a line at a carriage return, and would find other messages in it.
        let messages = json::messages(line)
            .filter(|_| !line.trim_end().contains('\r'))
            .filter(|messages| {
                !messages
                    .iter()
                    .any(|(_, message)| has_miscased_key(message))
            })
            .ok_or("it is not a JSON-RPC message")?;
        let filter = AssertUnwindSafe(|| self.filter(messages, json::is_batch(line)));
        panic::catch_unwind(filter).map_err(|_| "fencepost crashed")
    }

    fn filter(&mut self, messages: Vec<(&str, Object)>, is_batch: bool) -> Option<String> {
        let (mut kept, mut is_edited) = (Vec::<Cow<str>>::new(), false);
        for (text, message) in messages {
            let is_answer = message.has("result") || message.has("error");
            let id = message.get("id").filter(|_| is_answer);
            let request = id.and_then(|id| lock(&self.shared.pending).get(id));
            let request = request.unwrap_or_default();
            let mut filter = Filter {
                guard: &mut self.guard,
                request: &request,
                tools: Vec::new(),
            };
            let mut filtered = filter.message(message);
            let mut pending = lock(&self.shared.pending);
            pending.note_tools(&filter.tools);
            // Only now, so that it still gets an error if the filter panics.
            if pending
                .take(&request.id)
                .is_some_and(|request| request.has_failed)
            {
                filtered = Filtered::Dropped;
            }
            is_edited |= !matches!(filtered, Filtered::Unchanged);
            match filtered {
                Filtered::Unchanged => kept.push(text.into()),
                Filtered::Replaced(message) => kept.push(message.into()),
                Filtered::Dropped => {}
                Filtered::Refused(error) => _ = self.refusals.try_send(error + "\n"),
            }
        }
        is_edited.then(|| json::line(&kept, is_batch))
    }

    fn large_line(
        &mut self,
        id: Option<String>,
        lines: &mut LineReader<impl BufRead>,
    ) -> io::Result<()> {
        if !self.guard.withholds_line("", TOO_LARGE) {
            let mut client = io::stdout().lock();
            lines.copy_line(&mut client)?;
            return client.flush();
        }
        // The line may never end, so its request cannot wait for the id at its end.
        let message = messages::dropped_line(TOO_LARGE);
        let deadline = (!self.fail(id, &message)?).then(|| self.suspect_all(&message));
        let end = lines.copy_line(&mut io::sink())?;
        if let Some(deadline) = deadline
            && self.fail(trailing_id(&end), &message)?
        {
            lock(&self.shared.pending).acquit(deadline);
        }
        Ok(())
    }

    /// Answers the request with this id with an error, and says whether there was one.
    fn fail(&self, id: Option<String>, message: &str) -> io::Result<bool> {
        let Some(request) = id.and_then(|id| lock(&self.shared.pending).take(&id)) else {
            return Ok(false);
        };
        if !request.has_failed {
            to_client((json::error(&request.id, message) + "\n").as_bytes())?;
        }
        Ok(true)
    }

    /// Many servers print a stray line and then answer, so the waiting requests get a little time.
    fn suspect_all(&self, message: &str) -> std::time::Instant {
        static TIMER: Once = Once::new();
        let shared = self.shared;
        TIMER.call_once(|| {
            thread::spawn(move || -> io::Result<()> {
                loop {
                    thread::sleep(TICK);
                    let expired = lock(&shared.pending).expire();
                    for (id, message) in expired {
                        to_client((json::error(&id, &message) + "\n").as_bytes())?;
                    }
                }
            });
        });
        lock(&shared.pending).suspect_all(message)
    }
}

/// Go's JSON reader ignores the case of keys, so it would take `Result` for the result.
fn has_miscased_key(message: &Object) -> bool {
    const KEYS: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];
    let mut unknown = message.0.iter().filter(|(key, _)| !KEYS.contains(&&**key));
    unknown.any(|(key, _)| KEYS.contains(&&*key.to_uppercase().to_lowercase()))
}

/// The id of a broken answer, as JSON text, if it comes before the fault.
fn leading_id(line: &[u8]) -> Option<String> {
    let document = Document::parse(line[..line.len().min(1024)].to_vec());
    let (id, method) = (document.root().get("id"), document.root().get("method"));
    (id.exists() && !method.exists()).then(|| serde_json::Value::from(id).to_string())
}

/// The same where it comes last, as the official SDK writes it.
fn trailing_id(line: &[u8]) -> Option<String> {
    let end = String::from_utf8_lossy(&line[line.len().saturating_sub(128)..]);
    let (_, id) = end.trim_end().strip_suffix('}')?.rsplit_once(r#""id":"#)?;
    Some(id.trim().to_owned())
}
