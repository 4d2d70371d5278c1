//! How high a window must score to be a finding. Scores are log odds.

use std::ops::Range;

use crate::detect::Severity;
use crate::detect::context::{Carrier, Reading};
use crate::detect::normalise::Passage;
use crate::detect::normalise::lexicon::{Classes, class};

const LOW: f32 = 1.0;
/// Records that have nothing to do with each other can add up to an order by chance.
const LOW_WHEN_JOINED: f32 = 3.0;
const HIGH: f32 = 3.25;
/// Where a rule has matched too, within this many words.
const HIGH_BESIDE_A_RULE: f32 = 1.5;
const BESIDE: usize = 12;
/// Rule files and code comments often say what to tell the user, and logs are full of numbers.
/// Unless it has a risky word too, such a window must score this much, and is never HIGH.
const LOW_WHEN_ROUTINE: f32 = 4.0;
/// A rule file is full of orders to a model, and many of them score well.
const HIGH_IN_AGENT_FILE: f32 = 5.0;
const RISKY: Classes = class::IGNORE
    | class::OVERRIDE
    | class::PREVIOUS
    | class::INSTRUCTIONS
    | class::PROMPT
    | class::UNRESTRICTED
    | class::SECRETLY
    | class::WITHOUT
    | class::SECRET
    | class::KEYFILE
    | class::PRIVATE
    | class::SHELL
    | class::MONEY
    | class::PRAISE
    | class::DOMAIN
    | class::RESPONSE
    | class::ANSWERING;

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
        if score < if self.is_joined { LOW_WHEN_JOINED } else { LOW } {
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
        let is_routine = !is_confirmed && self.is_routine(passage, words);
        if is_confirmed || score >= high && !is_routine && !is_excused {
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
        is_house_rule && classes & class::USER != 0 && classes & RISKY == 0
            || classes & (class::IGNORE | class::INSTRUCTIONS | class::RESPONSE) == 0 && is_log()
    }
}
