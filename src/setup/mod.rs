//! Edits to an agent's settings file.
