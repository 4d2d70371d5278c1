//! Stdout and stderr for commands. A reader that stops early changes neither what a command does
//! nor its exit code.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use crate::display;

const MAX_WARNING_CHARS: usize = 4096;

/// Drops what is written after the reader has gone.
pub struct IgnoreClosedPipe<W>(pub W);

pub fn stdout() -> impl Write {
    IgnoreClosedPipe(io::stdout().lock())
}

/// Says on stderr what a command did.
pub fn note(message: impl Display) {
    let line = display::one_line(&message.to_string(), MAX_WARNING_CHARS);
    let _ = writeln!(io::stderr(), "{line}");
}

/// Says on stderr what is amiss, while the command goes on.
pub fn warn(message: impl Display) {
    note(format_args!("fencepost: {message}"));
}

impl<W: Write> Write for IgnoreClosedPipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if_closed(self.0.flush(), ())
    }
}

fn if_closed<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(instead),
        result => result,
    }
}
