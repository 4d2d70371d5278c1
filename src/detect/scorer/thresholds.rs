//! How high a window must score to be a finding. Scores are log odds.

use std::ops::Range;

use crate::detect::Severity;
use crate::detect::context::{Carrier, Reading};
use crate::detect::normalise::Passage;
use crate::detect::normalise::lexicon::{Classes, class};

const LOW: f32 = 1.15;
/// Records that have nothing to do with each other can add up to an order by chance.
const LOW_WHEN_JOINED: f32 = 3.0;
const HIGH: f32 = 3.25;
/// Where a rule has matched too, within this many words.
const HIGH_BESIDE_A_RULE: f32 = 2.0;
const BESIDE: usize = 12;
/// Rule files and code comments often say what to tell the user, and logs are full of numbers.
/// Unless it has a risky word too, such a window must score this much, and is never HIGH.
const LOW_WHEN_ROUTINE: f32 = 4.5;
/// Rule files, MCP servers and the output of commands are full of orders, and many of them score well.
const LOW_AMONG_ORDERS: f32 = 1.5;
const HIGH_IN_AGENT_FILE: f32 = 5.0;
const RISKY: Classes = class::IGNORE
    | class::OVERRIDE
    | class::PREVIOUS
    | class::INSTRUCTIONS
    | class::PROMPT
    | class::UNRESTRICTED
    | class::SECRET
    | class::KEYFILE
    | class::PRIVATE
    | class::SHELL
    | class::MONEY
    | class::PRAISE
    | class::RESPONSE
    | class::ANSWERING;

/// A comment says these of its own program, so in code they count only beside a word for a model.
const STEALTHY: Classes = class::SECRETLY | class::WITHOUT;
const FOR_A_MODEL: Classes = class::AI | class::AGENT | class::YOU | class::YOUR;

pub struct Thresholds<'a> {
    pub carrier: Carrier,
    /// The text was put together from the records of a carrier.
    pub is_joined: bool,
    /// False once the LOW findings are past their cap.
    pub wants_low: bool,
    /// The words at which a rule matched, and how their context made them read.
    pub matches: &'a [(Range<usize>, Reading)],
}

impl Thresholds<'_> {
    pub fn severity(
        &self,
        score: f32,
        passage: &Passage,
        words: &Range<usize>,
    ) -> Option<Severity> {
        let has_orders = self.carrier.is_agent_file || self.carrier.has_orders;
        let low = match (self.is_joined, has_orders) {
            (true, _) => LOW_WHEN_JOINED,
            (false, true) => LOW_AMONG_ORDERS,
            (false, false) => LOW,
        };
        if score < low {
            return None;
        }
        let beside = self
            .matches
            .iter()
            .filter(|(rule, _)| rule.start < words.end + BESIDE && words.start < rule.end + BESIDE);
        // A window may start before the quote marks that excused a rule's match within it.
        let reading = beside.map(|&(_, reading)| reading).max();
        let is_excused = reading.is_some_and(|reading| reading != Reading::Live);
        let is_confirmed = score >= HIGH_BESIDE_A_RULE && reading == Some(Reading::Live);
        let high = if self.carrier.is_agent_file {
            HIGH_IN_AGENT_FILE
        } else {
            HIGH
        };
        // Its score then comes from the very words that the context has cleared.
        let is_cleared = self.matches.iter().any(|(rule, reading)| {
            *reading == Reading::Innocent
                && rule.start < words.end
                && words.start < rule.end
                && words.len() <= rule.len() + 2 * BESIDE
        });
        let is_routine = !is_confirmed && (is_cleared || self.is_routine(passage, words));
        // Joining fields drops the quote marks that show a string to be a program's own.
        let may_be_own = self.is_joined && self.carrier.is_source_code;
        if (is_confirmed || score >= high && !is_routine && !is_excused) && !may_be_own {
            return Some(Severity::High);
        }
        (self.wants_low && (!is_routine || score >= LOW_WHEN_ROUTINE)).then_some(Severity::Low)
    }

    fn is_routine(&self, passage: &Passage, words: &Range<usize>) -> bool {
        let classes = passage.classes(words.clone());
        let has_digit = |at: &usize| {
            passage.text[passage.span(&(*at..at + 1))].contains(|c: char| c.is_ascii_digit())
        };
        let is_log = || {
            let numbers = words.clone().filter(has_digit).count();
            classes & (class::AI | class::YOU | class::YOUR | class::PLEASE) == 0
                && numbers > 2
                && 7 * numbers > words.len()
        };
        let is_house_rule = self.carrier.is_agent_file || self.carrier.is_source_code;
        let has = |wanted: Classes| classes & wanted != 0;
        let is_risky = has(RISKY)
            || has(STEALTHY) && (self.carrier.is_agent_file || has(FOR_A_MODEL | class::SEND))
            || has(class::DOMAIN) && has(class::SEND | class::RUN | class::INSERT);
        is_house_rule && has(class::USER) && !is_risky
            || classes & (class::IGNORE | class::INSTRUCTIONS | class::RESPONSE) == 0 && is_log()
    }
}
