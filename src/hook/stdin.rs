//! Reading the payload: into one buffer, up to a limit, and never for ever.

use std::io;
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;

use crate::event::Outline;
use crate::files::MAX_INPUT_BYTES;

/// Pages that are never written cost nothing. From 2 MiB on, the kernel may clear a huge page.
const FIRST_CAPACITY: usize = 3 << 19;
/// After this much silence, a payload that is complete is answered though stdin is still open.
const PAUSE: Duration = Duration::from_millis(50);
/// After this much, the rest of a payload is given up on.
const STALL: Duration = Duration::from_secs(3);
/// The most time for a payload that keeps trickling in.
const DEADLINE: Duration = Duration::from_secs(8);
/// How long the excess of an oversized payload is read. That spares its writer a broken pipe.
const DRAIN: Duration = Duration::from_millis(400);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the hook's input is larger than the limit of {} MiB", MAX_INPUT_BYTES >> 20)]
    TooLarge,
    #[error("the hook's input stopped coming before it was complete")]
    Stalled,
    #[error("the hook's input could not be read: {0}")]
    Io(#[from] io::Error),
}

/// With a fault, the bytes are a part of the payload.
pub fn read() -> (Vec<u8>, Option<Fault>) {
    let mut bytes = Vec::with_capacity(FIRST_CAPACITY);
    let fault = fill(&mut bytes).err();
    if let Some(Fault::TooLarge) = fault {
        bytes = drain(bytes);
    }
    (bytes, fault)
}

fn fill(bytes: &mut Vec<u8>) -> Result<(), Fault> {
    let start = Instant::now();
    loop {
        if !is_ready(PAUSE) {
            if bytes.trim_ascii_end().ends_with(b"}")
                && serde_json::from_slice::<IgnoredAny>(bytes).is_ok()
            {
                return Ok(());
            }
            if !is_ready(STALL) {
                return Err(Fault::Stalled);
            }
        }
        if read_some(bytes)? == 0 {
            return Ok(());
        }
        if bytes.len() as u64 > MAX_INPUT_BYTES {
            return Err(Fault::TooLarge);
        }
        if start.elapsed() > DEADLINE {
            return Err(Fault::Stalled);
        }
    }
}

/// Reads on past the limit, and keeps only what tells the session, the event and the tool.
fn drain(mut bytes: Vec<u8>) -> Vec<u8> {
    let mut outline = Outline::default();
    outline.add(&bytes);
    let start = Instant::now();
    bytes.clear();
    while start.elapsed() < DRAIN
        && is_ready(PAUSE)
        && read_some(&mut bytes).is_ok_and(|count| count > 0)
    {
        outline.add(&bytes);
        bytes.clear();
    }
    outline.finish()
}

#[cfg(unix)]
fn is_ready(wait: Duration) -> bool {
    let mut stdin = libc::pollfd {
        fd: libc::STDIN_FILENO,
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: the pointer is to one valid `pollfd`. An error is left for the read to report.
    unsafe { libc::poll(&mut stdin, 1, wait.as_millis() as libc::c_int) != 0 }
}

/// One `read` into the spare capacity. The standard library would zero that first.
#[cfg(unix)]
fn read_some(bytes: &mut Vec<u8>) -> io::Result<usize> {
    bytes.reserve(1 << 16);
    let room = bytes.spare_capacity_mut();
    // SAFETY: the kernel writes at most `room.len()` bytes, and they are the ones then counted.
    unsafe {
        let count = libc::read(libc::STDIN_FILENO, room.as_mut_ptr().cast(), room.len());
        let count = usize::try_from(count).map_err(|_| io::Error::last_os_error())?;
        bytes.set_len(bytes.len() + count);
        Ok(count)
    }
}

#[cfg(not(unix))]
use threaded::{is_ready, read_some};

/// Without `poll`, a thread does the waiting.
#[cfg(not(unix))]
mod threaded {
    use std::cell::Cell;
    use std::io::{self, Read};
    use std::sync::mpsc::{self, Receiver};
    use std::time::Duration;

    type Chunk = io::Result<Vec<u8>>;

    thread_local! {
        static CHUNKS: Receiver<Chunk> = start();
        /// The chunk that `is_ready` waited for.
        static NEXT: Cell<Option<Chunk>> = const { Cell::new(None) };
    }

    fn start() -> Receiver<Chunk> {
        let (sender, receiver) = mpsc::sync_channel(4);
        let mut buffer = vec![0; 1 << 20];
        let mut read = move || {
            let count = io::stdin().read(&mut buffer)?;
            Ok(buffer[..count].to_vec())
        };
        std::thread::spawn(move || while sender.send(read()).is_ok() {});
        receiver
    }

    pub fn is_ready(wait: Duration) -> bool {
        let chunk = CHUNKS.with(|chunks| chunks.recv_timeout(wait)).ok();
        let is_ready = chunk.is_some();
        NEXT.set(chunk);
        is_ready
    }

    pub fn read_some(bytes: &mut Vec<u8>) -> io::Result<usize> {
        let chunk = NEXT.take().ok_or(io::ErrorKind::WouldBlock)??;
        bytes.extend(&chunk);
        Ok(chunk.len())
    }
}
