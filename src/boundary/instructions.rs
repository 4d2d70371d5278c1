//! The caller's own words: the one part of a packet that carries authority (gate 3).

use serde::Serialize;

use super::grammar::{ACCEPTANCE, OBJECTIVE, SCOPE};

/// What the caller wants done. It is built from strings, and a [`Body`](super::Body) is not one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Instructions {
    objective: String,
    acceptance: Option<String>,
    scope: Vec<String>,
}

impl Instructions {
    /// Instructions with only an objective.
    pub fn new(objective: impl Into<String>) -> Self {
        Self {
            objective: objective.into(),
            acceptance: None,
            scope: Vec::new(),
        }
    }

    /// Says when the work counts as done.
    #[must_use]
    pub fn acceptance(mut self, acceptance: impl Into<String>) -> Self {
        self.acceptance = Some(acceptance.into());
        self
    }

    /// Names one more thing that the work may touch.
    #[must_use]
    pub fn scope(mut self, key: impl Into<String>) -> Self {
        self.scope.push(key.into());
        self
    }

    /// Each field's name and value, in the order of a packet.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let acceptance = self.acceptance.iter().map(|text| (ACCEPTANCE, &**text));
        let scope = self.scope.iter().map(|key| (SCOPE, &**key));
        let objective = std::iter::once((OBJECTIVE, &*self.objective));
        objective.chain(acceptance).chain(scope)
    }
}
