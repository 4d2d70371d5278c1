//! Each agent's JSON, in and out.
