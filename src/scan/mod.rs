//! Scanning files and trees, for `fencepost scan`.

mod archive;
mod decoded;
mod file_type;
pub mod git;
mod inspect;
mod path;
mod settings;
mod single;
mod tree;
pub mod updates;
mod walk;
pub mod worker;

pub use path::ScanPath;
pub use single::file;
pub use walk::Walk;

/// Whether a list that is separated by spaces holds `word`.
fn is_one_of(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == word)
}
