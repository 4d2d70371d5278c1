//! Scanning files and trees, for `fencepost scan`.

mod archive;
mod decoded;
mod file_type;
mod git;
mod path;
mod tree;
mod walk;
pub mod worker;

pub use path::ScanPath;
pub use walk::Walk;
