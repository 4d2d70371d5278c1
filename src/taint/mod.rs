//! Where each destination came from.
