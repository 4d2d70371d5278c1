//! Running the policy on the session's memory, and saving what it changed.

use std::io;

use super::Hook;
use crate::policy::{self, Decision, Facts, Failure, Memory, State};
use crate::state::session::{Heading, Session};

const NO_MEMORY: &str = "This session's state cannot be saved, so messages and stops will repeat, and a halt will not hold";
const STUCK: &str = "This session's state cannot be saved, so its halt cannot end. Fix that, or start a new session";

impl Hook<'_> {
    /// Most events change nothing, so the first try takes no lock and writes no file.
    pub(super) fn decide(&self, facts: &mut Facts<'_>, failures: &mut Vec<Failure>) -> Decision {
        let state = self.parse(self.saved_state.as_deref());
        let mut memory = Memory::new(state.clone(), &[]);
        let decision = policy::respond(facts, &mut memory);
        if memory.state == state && memory.newly_said.is_empty() {
            return decision;
        }
        let error = match self.session {
            Some(Ok(session)) => {
                match self.update(session, |memory| policy::respond(facts, memory)) {
                    Ok(decision) => return decision,
                    Err(error) => {
                        session.mark_faulty();
                        Some(format!("{}: {error}", session.directory.display()))
                    }
                }
            }
            Some(Err(error)) => Some(error.to_string()),
            None => None,
        };
        let consequence = if state.is_halted() { STUCK } else { NO_MEMORY };
        failures.extend(error.map(|detail| Failure::new(consequence, detail)));
        facts.can.latch = false;
        policy::respond(facts, &mut Memory::new(state, &[]))
    }

    /// Runs `change` while no other hook of the session does, and saves what it changed.
    pub(super) fn update<T>(
        &self,
        session: &Session,
        change: impl FnOnce(&mut Memory) -> T,
    ) -> io::Result<T> {
        let locked = session.lock()?;
        let state = self.parse(session.state()?.as_deref());
        let mut memory = Memory::new(state.clone(), &locked.said()?);
        let result = change(&mut memory);
        if memory.state != state {
            locked.save_state(&serde_json::to_vec(&memory.state)?)?;
        }
        if !memory.newly_said.is_empty() {
            locked.add_said(&memory.newly_said)?;
        }
        Ok(result)
    }

    /// At the first event of a session that the hook sees, whichever that is.
    pub(super) fn begin(&self, session: &Session) -> io::Result<()> {
        session.begin_story(&Heading {
            id: self.event.session.unwrap_or_default().to_owned(),
            agent: self.agent.name().to_owned(),
            project: self.project().display().to_string(),
            transcript: self.event.transcript.map(str::to_owned),
            started: Heading::now(),
        })
    }

    fn parse(&self, saved: Option<&[u8]>) -> State {
        let may_halt = self.settings.injection_blocking && self.settings.halt;
        saved
            .map(|bytes| State::parse(bytes, may_halt))
            .unwrap_or_default()
    }
}
