//! What outlasts one process: the ledger, and the files of each session.

pub mod ledger;
pub mod session;
