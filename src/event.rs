//! What happened, in no agent's dialect.
