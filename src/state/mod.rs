//! What outlasts one process: the ledger, and the files of each session.

pub mod ledger;
pub mod mcp;
#[allow(dead_code)]
pub mod private;
pub mod session;
