//! What outlasts one process: the ledger, and the files of each session.

pub mod ledger;
pub mod mcp;
pub mod private;
pub mod session;
