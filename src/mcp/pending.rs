//! The client's requests that wait for an answer, and what the server has listed of its tools.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::json::Object;
use crate::boundary::BodyHash;
use crate::mask;

/// A server that never answers must not grow the proxy, so older requests are forgotten.
const MAX_REQUESTS: usize = 2048;
const MAX_ID_BYTES: usize = 256;
const MAX_TOOLS: usize = 20_000;
/// After a line that could not be read, how long a request has to show that it was not its answer.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct Request {
    /// As JSON text.
    pub id: String,
    pub method: String,
    /// The tool, prompt or resource that it names.
    pub target: String,
    /// The tool that it calls has an output schema that allows no further key.
    pub has_closed_schema: bool,
    /// When it fails, and with which message.
    deadline: Option<(Instant, String)>,
    /// The proxy has answered it with an error.
    pub has_failed: bool,
}

impl Request {
    /// `None` for an answer or a notification.
    pub fn of(message: &Object, params: &Object) -> Option<Self> {
        let target = params.string("name").or_else(|| params.string("uri"));
        Some(Self {
            id: message.get("id")?.to_owned(),
            method: mask::shorten(&message.string("method")?).to_owned(),
            target: mask::shorten(&target.unwrap_or_default()).to_owned(),
            ..Self::default()
        })
    }
}

/// What a list said of a tool, as far as it bears on a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listed {
    Plain,
    ClosedSchema,
    Withheld,
}

#[derive(Default)]
pub struct Pending {
    requests: VecDeque<Request>,
    /// By the hash of its name, each tool that is not [`Listed::Plain`].
    tools: HashMap<BodyHash, Listed>,
}

impl Pending {
    pub fn add(&mut self, mut request: Request) {
        request.has_closed_schema = self.tool_of(&request) == Listed::ClosedSchema;
        if self.requests.len() == MAX_REQUESTS {
            self.requests.pop_front();
        }
        self.requests
            .extend(Some(request).filter(|request| request.id.len() <= MAX_ID_BYTES));
    }

    pub fn get(&self, id: &str) -> Option<Request> {
        self.requests.get(self.position(id)?).cloned()
    }

    pub fn take(&mut self, id: &str) -> Option<Request> {
        self.requests.remove(self.position(id)?)
    }

    /// Some clients take `"7"` for `7`, so that is the second choice.
    fn position(&self, id: &str) -> Option<usize> {
        let ids = || self.requests.iter().map(|request| request.id.as_str());
        let is_alike = |known: &str| known.trim_matches('"') == id.trim_matches('"');
        ids()
            .position(|known| known == id)
            .or_else(|| ids().position(is_alike).filter(|_| !id.is_empty()))
    }

    /// A line was dropped that may have answered any waiting request. Returns their deadline.
    pub fn suspect_all(&mut self, message: &str) -> Instant {
        let deadline = Instant::now() + GRACE;
        for request in &mut self.requests {
            (request.deadline).get_or_insert_with(|| (deadline, message.to_owned()));
        }
        deadline
    }

    /// Undoes [`Self::suspect_all`], once the line has turned out to answer another request.
    pub fn acquit(&mut self, deadline: Instant) {
        for request in &mut self.requests {
            request.deadline.take_if(|(time, _)| *time == deadline);
        }
    }

    /// The id and the message of each request that has just passed its deadline.
    pub fn expire(&mut self) -> Vec<(String, String)> {
        let now = Instant::now();
        let waiting = self
            .requests
            .iter_mut()
            .filter(|request| !request.has_failed);
        let fail = |request: &mut Request| {
            let (_, message) = request.deadline.take_if(|(time, _)| *time <= now)?;
            request.has_failed = true;
            Some((request.id.clone(), message))
        };
        waiting.filter_map(fail).collect()
    }

    /// Takes one page of a list. Of two tools with one name, the withheld one counts.
    pub fn note_tools(&mut self, tools: &[(String, Listed)]) {
        let key = |name: &str| BodyHash::of(mask::shorten(name));
        for (name, _) in tools {
            self.tools.remove(&key(name));
        }
        for (name, listed) in tools {
            if *listed != Listed::Plain && self.tools.len() < MAX_TOOLS {
                let known = self.tools.entry(key(name)).or_insert(*listed);
                *known = (*known).max(*listed);
            }
        }
    }

    pub fn tool_of(&self, request: &Request) -> Listed {
        let is_call = !self.tools.is_empty() && request.method == "tools/call";
        let listed = is_call.then(|| self.tools.get(&BodyHash::of(&request.target)));
        listed.flatten().copied().unwrap_or(Listed::Plain)
    }
}
