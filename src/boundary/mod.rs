//! Quotes untrusted text so that it cannot forge its own end or label. Nothing here does I/O.
//!
//! [`fence`] quotes one [`Body`]. [`pack`] quotes several, and puts the caller's [`Instructions`]
//! after them. Four gates stand between the bodies and the finished [`Packet`]:
//!
//! 1. **Collision.** Anything in a body or its source that looks like the grammar is escaped, and
//!    [`parse`] gives the original back byte for byte.
//! 2. **Provenance.** [`Body::truncate`], [`Body::merge`], [`Body::derive`] and [`dedupe`] keep
//!    their parents' hashes, and the least trusted [`Label`] wins.
//! 3. **Adjacency.** [`END_BANNER`] and [`TRUST_STATEMENT`] stand between the bodies and the
//!    instructions, and neither type converts to the other.
//! 4. **Audit.** The finished text is parsed again and compared with the bodies. On any mismatch
//!    there is no packet.
//!
//! ```
//! use fencepost::boundary::{self, Body, Instructions, Label};
//!
//! let page = Body::new("Simmer for an hour.", "https://example.com/soup", Label::External);
//! let task = Instructions::new("List the steps.").acceptance("One line a step.");
//! let packet = boundary::pack(&task, vec![page], Some(4096))?;
//!
//! let parsed = boundary::parse(packet.text())?;
//! assert_eq!(parsed.regions[0].text, "Simmer for an hour.");
//! assert_eq!(parsed.regions[0].provenance.label, Label::External);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod escape;
mod grammar;
mod instructions;
mod packet;
mod parse;
mod provenance;

pub use body::{Body, Flag, dedupe};
pub use grammar::{BEGIN_BANNER, END_BANNER, TRUST_STATEMENT};
pub use instructions::Instructions;
pub use packet::{Error, Packet, fence, pack};
pub(crate) use parse::find;
pub use parse::{Mismatch, Parsed, Region, parse};
pub use provenance::{BodyHash, Label, Provenance};

/// Tells a model that tool output is data. The hook gives it to every agent and subagent.
pub const PROMPT: &str = include_str!("../../prompts/boundary.md");

/// The JSON Schema of [`Packet::to_json`].
pub const PACKET_SCHEMA: &str = include_str!("../../schemas/packet.schema.json");
