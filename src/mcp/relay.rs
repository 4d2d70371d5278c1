//! Moves lines both ways, with one thread for each direction.
//!
//! Each thread holds one line at a time, so a side that floods is slowed by the side that reads.

use std::borrow::Cow;
use std::convert::Infallible;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::{ChildStdin, ChildStdout};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::filter::{Filter, Filtered};
use super::guard::Guard;
use super::json::{self, Object};
use super::lines::{Line, LineReader, TOO_LARGE};
use super::pending::{Pending, Request};
use super::process::{self, Process};
use super::{Server, messages};
use crate::event::Document;

const TICK: Duration = Duration::from_millis(100);
/// Errors that wait to be sent to a server that is not reading. Later ones are dropped.
const MAX_REFUSALS: usize = 64;

/// What the two directions share.
#[derive(Default)]
struct Shared {
    pending: Mutex<Pending>,
    /// `None` once the client has closed its end.
    to_server: Mutex<Option<ChildStdin>>,
    client_name: OnceLock<String>,
}

/// Starts the server and relays until it ends. The process then ends in the same way.
pub fn run(server: Server) -> anyhow::Result<Infallible> {
    // A panic's message can quote scanned text.
    panic::set_hook(Box::new(|_| {
        crate::report::warn("the proxy crashed, which is a bug")
    }));
    let (mut process, stdin, stdout) = Process::start(&server)?;
    let shared: &'static Shared = Box::leak(Box::default());
    *lock(&shared.to_server) = Some(stdin);
    thread::spawn(|| {
        let _ = from_client(shared);
        lock(&shared.to_server).take();
    });
    // The thread that reads the server must never wait for the server to read.
    let (refusals, queue) = mpsc::sync_channel::<String>(MAX_REFUSALS);
    thread::spawn(|| {
        queue
            .into_iter()
            .try_for_each(|line| to_server(shared, line.as_bytes()))
    });

    let progress = Arc::new(Progress::default());
    let stdout = Watched(stdout, progress.clone());
    let output = thread::spawn(move || {
        let guard = Guard::new(server);
        let _ = FromServer {
            shared,
            guard,
            refusals,
        }
        .run(stdout);
        process::close_stdout();
    });
    let status = process.wait()?;
    drain(&output, &progress, &mut process);
    process::exit_like(status)
}

#[derive(Default)]
struct Progress {
    /// Counts the starts and ends of reads, so it is odd during one.
    steps: AtomicU64,
    bytes: AtomicU64,
}

struct Watched(ChildStdout, Arc<Progress>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.steps.fetch_add(1, Relaxed);
        let count = self.0.read(buffer);
        self.1.steps.fetch_add(1, Relaxed);
        count.inspect(|&count| _ = self.1.bytes.fetch_add(count as u64, Relaxed))
    }
}

/// Waits for the last output of a server that has ended. A child of the server may keep the pipe
/// open, so this also ends when the pipe has stayed empty, or has given more than it can hold.
fn drain(output: &JoinHandle<()>, progress: &Progress, process: &mut Process) {
    const MAX_PIPE_BYTES: u64 = 2 << 20;
    const STEP: Duration = Duration::from_millis(2);
    const MAX_IDLE: Duration = Duration::from_millis(500);
    let (start, mut idle) = (progress.bytes.load(Relaxed), Duration::ZERO);
    while !output.is_finished()
        && idle < MAX_IDLE
        && progress.bytes.load(Relaxed) - start < MAX_PIPE_BYTES
        && !process.is_signalled()
    {
        let steps = progress.steps.load(Relaxed);
        thread::sleep(STEP);
        if steps % 2 == 1 {
            idle += STEP;
        }
    }
}

fn from_client(shared: &Shared) -> io::Result<()> {
    let mut lines = LineReader::new(BufReader::new(io::stdin()));
    while let Some(line) = lines.next()? {
        match line {
            Line::Whole(bytes) => match note_requests(shared, &String::from_utf8_lossy(bytes))? {
                Some(rest) => to_server(shared, rest.as_bytes())?,
                None => to_server(shared, bytes)?,
            },
            Line::TooLarge(_) => {
                let mut server = lock(&shared.to_server);
                lines.copy_line(server.as_mut().ok_or(io::ErrorKind::BrokenPipe)?)?;
            }
        }
    }
    Ok(())
}

/// Answers the calls of withheld tools. If there were any, returns what is left of the line.
fn note_requests(shared: &Shared, line: &str) -> io::Result<Option<String>> {
    let (mut kept, mut refused) = (Vec::new(), Vec::new());
    for (text, message) in json::messages(line).unwrap_or_default() {
        let params = message
            .get("params")
            .and_then(Object::parse)
            .unwrap_or_default();
        if shared.client_name.get().is_none()
            && let Some(name) = client_name(&params)
        {
            let _ = shared.client_name.set(name);
        }
        let mut pending = lock(&shared.pending);
        match Request::of(&message, &params) {
            Some(request) if pending.calls_withheld_tool(&request) => {
                refused.push(json::error(&request.id, messages::CALL_REFUSED));
                continue;
            }
            Some(request) => pending.add(request),
            None => {
                _ = params
                    .get("requestId")
                    .and_then(|cancelled| pending.take(cancelled))
            }
        }
        kept.push(text);
    }
    if refused.is_empty() {
        return Ok(None);
    }
    to_client(join(&refused, json::is_batch(line)).as_bytes())?;
    Ok(Some(join(&kept, json::is_batch(line))))
}

fn client_name(params: &Object) -> Option<String> {
    let meta = params
        .get("_meta")
        .and_then(Object::parse)
        .unwrap_or_default();
    let info = (params.get("clientInfo")).or(meta.get("io.modelcontextprotocol/clientInfo"))?;
    Object::parse(info)?.string("name")
}

struct FromServer {
    shared: &'static Shared,
    guard: Guard,
    refusals: SyncSender<String>,
}

impl FromServer {
    fn run(mut self, stdout: Watched) -> io::Result<()> {
        let mut lines = LineReader::new(BufReader::with_capacity(64 << 10, stdout));
        while let Some(line) = lines.next()? {
            match line {
                Line::Whole(bytes) => self.line(bytes)?,
                Line::TooLarge(start) => {
                    let id = leading_id(start);
                    self.large_line(id, &mut lines)?;
                }
            }
        }
        Ok(())
    }

    fn line(&mut self, bytes: &[u8]) -> io::Result<()> {
        let line = String::from_utf8_lossy(bytes);
        if let Some(name) = self.shared.client_name.get() {
            self.guard.set_agent(name);
        }
        // Some readers end a line at a carriage return, and would find other messages in it.
        let messages = json::messages(&line).filter(|_| !line.trim_end().contains('\r'));
        let cause = match messages {
            None if line.trim().is_empty() => return to_client(bytes),
            None => "it is not a JSON-RPC message",
            Some(messages) => {
                let filter = AssertUnwindSafe(|| self.filter(messages, json::is_batch(&line)));
                match panic::catch_unwind(filter) {
                    Ok(edited) => {
                        return to_client(edited.as_ref().map_or(bytes, String::as_bytes));
                    }
                    Err(_) => "fencepost crashed",
                }
            }
        };
        if !self.guard.withholds_line(&line, cause) {
            return to_client(bytes);
        }
        let message = messages::dropped_line(cause);
        if !self.fail(leading_id(bytes), &message)? && !self.fail(trailing_id(bytes), &message)? {
            self.suspect_all(&message);
        }
        Ok(())
    }

    /// The new line, if a message was changed.
    fn filter(&mut self, messages: Vec<(&str, Object)>, is_batch: bool) -> Option<String> {
        let (mut kept, mut is_edited) = (Vec::<Cow<str>>::new(), false);
        for (text, message) in messages {
            let is_answer = message.has("result") || message.has("error");
            let id = message.get("id").filter(|_| is_answer);
            let request = id.and_then(|id| lock(&self.shared.pending).take(id));
            let request = request.unwrap_or_default();
            let mut filter = Filter {
                guard: &mut self.guard,
                request: &request,
                tools: Vec::new(),
            };
            let filtered = panic::catch_unwind(AssertUnwindSafe(|| filter.message(message)));
            lock(&self.shared.pending).note_tools(&filter.tools);
            let filtered = match filtered {
                Ok(_) if request.has_failed => Filtered::Dropped,
                Ok(filtered) => filtered,
                Err(panic) => {
                    // It still waits, and gets its error from the caller.
                    lock(&self.shared.pending).add(request);
                    panic::resume_unwind(panic)
                }
            };
            is_edited |= !matches!(filtered, Filtered::Unchanged);
            match filtered {
                Filtered::Unchanged => kept.push(text.into()),
                Filtered::Replaced(message) => kept.push(message.into()),
                Filtered::Dropped => {}
                Filtered::Refused(error) => _ = self.refusals.try_send(error + "\n"),
            }
        }
        is_edited.then(|| join(&kept, is_batch))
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

/// One line for these messages, or none for none.
fn join<T: std::borrow::Borrow<str>>(messages: &[T], is_batch: bool) -> String {
    match messages {
        [] => String::new(),
        [message] if !is_batch => format!("{}\n", message.borrow()),
        _ => json::array(messages) + "\n",
    }
}

fn to_client(line: &[u8]) -> io::Result<()> {
    let mut client = io::stdout().lock();
    client.write_all(line)?;
    client.flush()
}

fn to_server(shared: &Shared, line: &[u8]) -> io::Result<()> {
    let mut server = lock(&shared.to_server);
    server
        .as_mut()
        .map_or(Ok(()), |server| server.write_all(line))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
