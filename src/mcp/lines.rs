//! Reads a stream line by line, in bounded memory.

use std::io::{self, BufRead, Read, Write};

const MAX_LINE_BYTES: usize = 16 << 20;
pub const TOO_LARGE: &str = "it is larger than the limit of 16 MiB";
/// The buffer is given back after a line that is longer than this.
const KEPT_BYTES: usize = 64 << 10;

pub enum Line<'a> {
    /// With its line feed, unless the stream ended first.
    Whole(&'a [u8]),
    /// Only its start has been read. [`LineReader::copy_line`] must come next.
    TooLarge(&'a [u8]),
}

pub struct LineReader<R> {
    stream: R,
    line: Vec<u8>,
}

impl<R: BufRead> LineReader<R> {
    pub fn new(stream: R) -> Self {
        let line = Vec::new();
        Self { stream, line }
    }

    pub fn next(&mut self) -> io::Result<Option<Line<'_>>> {
        Ok(match self.read(MAX_LINE_BYTES)? {
            0 => None,
            MAX_LINE_BYTES if !self.line.ends_with(b"\n") => Some(Line::TooLarge(&self.line)),
            _ => Some(Line::Whole(&self.line)),
        })
    }

    /// Streams the whole of a line that is too large, and returns its last bytes.
    pub fn copy_line(&mut self, to: &mut impl Write) -> io::Result<Vec<u8>> {
        const END_BYTES: usize = 128;
        let mut end = Vec::new();
        loop {
            to.write_all(&self.line)?;
            end.extend(&self.line[self.line.len().saturating_sub(END_BYTES)..]);
            end.drain(..end.len().saturating_sub(END_BYTES));
            if self.line.ends_with(b"\n") || self.read(KEPT_BYTES)? == 0 {
                return Ok(end);
            }
        }
    }

    fn read(&mut self, limit: usize) -> io::Result<usize> {
        self.line.clear();
        self.line.shrink_to(KEPT_BYTES);
        let mut limited = (&mut self.stream).take(limit as u64);
        limited.read_until(b'\n', &mut self.line)
    }
}
