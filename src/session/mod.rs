//! What the hook remembers of a session.
