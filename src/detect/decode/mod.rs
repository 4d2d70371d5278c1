//! Reveals what a person would not see. Each decoder makes one view of a text, which is scanned
//! like any other text and maps back to the original.

pub mod cipher;
mod encoded;
pub mod hidden;
mod invisible;
mod rewrite;
mod view;

pub use view::{Origin, View, around, line_before};

/// The decoders whose views may hold further encodings.
pub const DECODERS: [fn(&str) -> View; 5] = [
    invisible::reveal,
    encoded::base64,
    encoded::digits,
    rewrite::escapes,
    rewrite::styling,
];
