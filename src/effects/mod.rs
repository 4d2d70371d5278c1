//! What a command, a script or a tool call would do. Nothing here does I/O.
//!
//! Taint, self-protection and `scan` all read this one model. What it does not understand is
//! [`Kind::Opaque`], and no reader may take that for harmless.

mod model;

pub use model::*;
