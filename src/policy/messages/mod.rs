//! Every message of the policy.
//!
//! Agents deliver what a model reads with the system's authority. So that holds no scanned text,
//! only a source's brief name, and no word on how to loosen the guard.

mod calls;
mod texts;

pub use calls::*;
pub use texts::*;

pub const MEDIA: &str =
    "fencepost: images and PDFs are not scanned, and they can carry injected instructions too.";
pub const LEFT_OUT: &str = "fencepost: further warnings were left out. `fencepost log` lists them.";
pub const DAMAGED: &str = "fencepost's record of this session is damaged.";
