//! Event, findings, settings and session state in; one response out.
