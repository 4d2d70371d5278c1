//! The client's requests that wait for an answer, and the tools that it may not call.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use super::json::Object;
use crate::boundary::BodyHash;
use crate::mask;

/// A server that never answers must not grow the proxy, so older requests are forgotten.
const MAX_REQUESTS: usize = 2048;
const MAX_ID_BYTES: usize = 256;
const MAX_WITHHELD_TOOLS: usize = 20_000;
/// After a line that could not be read, how long a request has to show that it was not its answer.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Request {
    /// As JSON text.
    pub id: String,
    pub method: String,
    /// The tool, prompt or resource that it names.
    pub target: String,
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

#[derive(Default)]
pub struct Pending {
    requests: VecDeque<Request>,
    withheld_tools: HashSet<BodyHash>,
}

impl Pending {
    pub fn add(&mut self, request: Request) {
        if self.requests.len() == MAX_REQUESTS {
            self.requests.pop_front();
        }
        self.requests
            .extend(Some(request).filter(|request| request.id.len() <= MAX_ID_BYTES));
    }

    /// Clients take `"7"` and `7` for the same id.
    pub fn take(&mut self, id: &str) -> Option<Request> {
        let position = |is_match: &dyn Fn(&str) -> bool| {
            self.requests
                .iter()
                .position(|request| is_match(&request.id))
        };
        let index = position(&|known| known == id)
            .or_else(|| position(&|known| known.trim_matches('"') == id.trim_matches('"')))?;
        self.requests.remove(index)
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
    pub fn note_tools(&mut self, tools: &[(String, bool)]) {
        let key = |name: &str| BodyHash::of(mask::shorten(name));
        for (name, _) in tools {
            self.withheld_tools.remove(&key(name));
        }
        let room = MAX_WITHHELD_TOOLS - self.withheld_tools.len();
        let withheld = tools.iter().filter(|(_, is_withheld)| *is_withheld);
        (self.withheld_tools).extend(withheld.take(room).map(|(name, _)| key(name)));
    }

    pub fn calls_withheld_tool(&self, request: &Request) -> bool {
        !self.withheld_tools.is_empty()
            && request.method == "tools/call"
            && self.withheld_tools.contains(&BodyHash::of(&request.target))
    }
}
