//! The time that custom rules may take. A regex's cost cannot be told from its text, so it is timed.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const INITIAL_NANOS: i64 = 500_000_000;
const NANOS_PER_BYTE: i64 = 50;

/// One account for all texts, so that many small texts buy no more time than one large one.
pub struct Budget {
    nanos_left: AtomicI64,
}

/// Charges its budget when it is dropped.
pub struct Timer<'b> {
    budget: &'b Budget,
    started: Instant,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            nanos_left: AtomicI64::new(INITIAL_NANOS),
        }
    }
}

impl Budget {
    pub fn extend(&self, time: Duration) {
        self.nanos_left.fetch_add(time.as_nanos() as i64, Relaxed);
    }

    pub fn start(&self, text_bytes: usize) -> Timer<'_> {
        self.nanos_left
            .fetch_add(text_bytes as i64 * NANOS_PER_BYTE, Relaxed);
        Timer {
            budget: self,
            started: Instant::now(),
        }
    }
}

impl Timer<'_> {
    pub fn is_up(&self) -> bool {
        self.nanos() > self.budget.nanos_left.load(Relaxed)
    }

    fn nanos(&self) -> i64 {
        self.started.elapsed().as_nanos() as i64
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.budget.nanos_left.fetch_sub(self.nanos(), Relaxed);
    }
}
