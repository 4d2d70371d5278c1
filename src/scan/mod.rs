//! Scanning files and trees, for `fencepost scan`.

mod archive;
mod decoded;
mod file_type;
pub mod git;
mod path;
mod single;
mod tree;
mod walk;
pub mod worker;

pub use path::ScanPath;
pub use single::file;
pub use walk::Walk;
