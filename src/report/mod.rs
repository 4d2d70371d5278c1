//! Findings as text, JSON or SARIF.
