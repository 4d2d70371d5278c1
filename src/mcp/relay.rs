//! Moves lines both ways, with one thread for each direction.
//!
//! Each thread holds one line at a time, so a side that floods is slowed by the side that reads.

mod from_client;
mod from_server;

use std::convert::Infallible;
use std::io::{self, Read, Write};
use std::panic;
use std::process::{ChildStdin, ChildStdout};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Server;
use super::guard::Guard;
use super::pending::Pending;
use super::process::{self, Process};
use from_server::FromServer;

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
        let _ = from_client::run(shared);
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
    is_reading: AtomicBool,
    bytes: AtomicU64,
}

/// The server's output, with its progress open to another thread.
struct Watched(ChildStdout, Arc<Progress>);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.is_reading.store(true, Relaxed);
        let count = self.0.read(buffer);
        self.1.is_reading.store(false, Relaxed);
        count.inspect(|&count| _ = self.1.bytes.fetch_add(count as u64, Relaxed))
    }
}

/// Waits for the last output of a server that has ended. A child of the server may keep the pipe
/// open, so this also ends when the pipe has stayed empty, or has given more than it can hold.
/// After a signal, the wait is short in any case.
fn drain(output: &JoinHandle<()>, progress: &Progress, process: &mut Process) {
    const MAX_PIPE_BYTES: u64 = 2 << 20;
    const STEP: Duration = Duration::from_millis(2);
    const MAX_IDLE: Duration = Duration::from_millis(500);
    let (start, mut idle) = (progress.bytes.load(Relaxed), Duration::ZERO);
    while !output.is_finished()
        && idle < MAX_IDLE
        && progress.bytes.load(Relaxed) - start < MAX_PIPE_BYTES
    {
        thread::sleep(STEP);
        if progress.is_reading.load(Relaxed) || process.is_signalled() {
            idle += STEP;
        }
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
