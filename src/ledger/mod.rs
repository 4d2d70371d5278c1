//! Bodies by hash, findings and allowances.
