//! Scanning files and trees, for `fencepost scan`.

mod content;
mod git;
pub mod walk;
pub mod worker;
