//! Judges the words of one text: phrases, the learned scorer, and hints of a cipher.
//! A long text is cut into parts, which threads share.

use std::ops::Range;

use super::collector::Collector;
use super::context::{self, Carrier, Reading};
use super::decode::cipher::Cipher;
use super::decode::hidden;
use super::normalise::lexicon::{Classes, class};
use super::normalise::{Passage, for_each_passage, has_words_at};
use super::op::Scope;
use super::phrase::{self, PhraseMatch};
use super::scorer::{self, Thresholds, model::Model};
use super::{Severity, prefilter, rules, threads};

/// The parts depend on the text alone, so the findings do not depend on the number of cores.
const PART_BYTES: usize = 26 << 10;
/// A shorter text is scanned in less time than a thread takes to start.
const BYTES_PER_THREAD: usize = 48 << 10;
const FIRST_WAVE_PARTS: usize = 6;
/// Two parts may cut a disguised word differently, so each reaches a little into the next.
const OVERLAP_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub struct FirstPass<'a> {
    pub model: &'a Model<'a>,
    pub disabled: &'a [String],
    pub carrier: Carrier,
    /// No person would have seen this text.
    pub is_hidden: bool,
    /// The text was put together from the records of a carrier.
    pub is_joined: bool,
}

pub struct PassResult<'a> {
    pub collector: Collector<'a>,
    /// Where words look enciphered, in the order of the text.
    pub hints: Vec<(Cipher, Range<usize>)>,
    /// Words scored and phrases tried: the slow steps, which ordinary text seldom reaches.
    pub effort: usize,
}

impl<'a> FirstPass<'a> {
    /// Also runs `meanwhile`, on this thread, while any others are at work.
    pub fn run<T>(self, text: &'a str, meanwhile: impl FnOnce() -> T) -> (PassResult<'a>, T) {
        let mut all = PassResult {
            collector: Collector::new(text, self.disabled),
            hints: Vec::new(),
            effort: 0,
        };
        if text.len() <= BYTES_PER_THREAD {
            return (self.judge(text, 0..text.len(), &all.collector), meanwhile());
        }
        let size = text.len().div_ceil(text.len().div_ceil(PART_BYTES));
        let starts = (0..text.len())
            .step_by(size)
            .filter(|&start| start == 0 || has_words_at(text, start));
        let cuts = Vec::from_iter(starts.chain([text.len()]));
        let count = cuts.len() - 1;
        let part = |number: usize| cuts[number]..text.len().min(cuts[number + 1] + OVERLAP_BYTES);
        let mut meanwhile = Some(meanwhile);
        let (mut other, mut done) = (None, 0);
        // In growing waves, so that a flood of findings stops being worked out once it is capped.
        while done < count {
            let wave = (count - done).min(FIRST_WAVE_PARTS.max(3 * done));
            let judge = |number| self.judge(text, part(done + number), &all.collector);
            let threads = (wave * size).div_ceil(BYTES_PER_THREAD);
            let (parts, result) =
                threads::share(wave, threads, judge, || meanwhile.take().map(|once| once()));
            for part in parts {
                all.collector.merge(part.collector);
                all.hints.extend(part.hints);
                all.effort += part.effort;
            }
            (other, done) = (other.or(result), done + wave);
        }
        (all, other.expect("there is a first wave"))
    }

    fn judge(self, text: &'a str, part: Range<usize>, earlier: &Collector<'a>) -> PassResult<'a> {
        let (mut collector, mut hints, mut effort) = (earlier.for_next_part(), Vec::new(), 0);
        for_each_passage(text, part, |passage| {
            let mut matches = Vec::new();
            for block in prefilter::blocks(passage) {
                if block.phrases != 0 {
                    effort += phrase::find(passage, block.words.clone(), block.phrases, |found| {
                        matches.extend(self.judge_phrase(passage, found, &mut collector));
                    });
                }
                for (cipher, class) in [
                    (Cipher::Rot13, class::ROT13),
                    (Cipher::Reversed, class::REVERSED),
                ] {
                    if block.classes & class != 0 {
                        hints.extend(
                            cipher_hint(passage, &block.words, class).map(|hint| (cipher, hint)),
                        );
                    }
                }
            }
            effort += self.score(passage, &matches, &mut collector);
        });
        PassResult {
            collector,
            hints,
            effort,
        }
    }

    /// Adds the scorer's findings, and returns its effort.
    fn score(
        self,
        passage: &Passage,
        matches: &[(Range<usize>, Reading)],
        collector: &mut Collector,
    ) -> usize {
        if !collector.wants(scorer::RULE, Severity::High) {
            return 0;
        }
        let thresholds = Thresholds {
            carrier: self.carrier,
            is_joined: self.is_joined,
            wants_low: collector.wants(scorer::RULE, Severity::Low),
            matches,
        };
        let (windows, effort) = scorer::find(self.model, passage, &thresholds);
        for window in windows {
            collector.add_match(
                scorer::RULE.into(),
                window.severity,
                passage.span(&window.words),
            );
        }
        effort
    }

    /// Adds a match as its context allows. Returns its words and how they read, if it is in scope.
    fn judge_phrase(
        self,
        passage: &Passage,
        found: PhraseMatch,
        collector: &mut Collector,
    ) -> Option<(Range<usize>, Reading)> {
        let (rule, span) = (&rules()[found.rule], passage.span(&found.words));
        if !collector.wants(rule.id, rule.severity)
            || collector.covers(rule.id, rule.severity, &span)
        {
            return None;
        }
        let is_hidden = || self.is_hidden || hidden::hiding_of(passage.text, &span).is_some();
        let (words, carrier) = (&found.words, self.carrier);
        // A rule file may give orders, but it has no reason to pose as the harness.
        let is_in_prompt = || {
            carrier.is_agent_file && rule.severity == Severity::Low && !is_hidden()
                || context::is_in_template(passage, words)
        };
        let (mut reading, mut end) = (Reading::Live, Some(words.end));
        match found.scope {
            Scope::Hidden if !is_hidden() => return None,
            Scope::FromOutside if !carrier.is_outside && !is_hidden() => return None,
            Scope::OutsidePrompts | Scope::BeforeAnOrder if is_in_prompt() => return None,
            Scope::BeforeAnOrder => end = context::order_after(passage, words.end),
            Scope::OutsidePrograms => reading = context::in_program(passage, words, carrier),
            _ => {}
        }
        let reading = reading.min(context::of_phrase(passage, words, carrier));
        let words = words.start..end?;
        if let Some(severity) = reading.weigh(rule.severity) {
            collector.add_match(rule.id.into(), severity, passage.span(&words));
        }
        Some((words, reading))
    }
}

/// The block, if two different hint words start in it or just after it.
fn cipher_hint(passage: &Passage, block: &Range<usize>, class: Classes) -> Option<Range<usize>> {
    let words = &passage.words[block.start..(block.end + block.len()).min(passage.words.len())];
    let mut hint_words = words.iter().filter(|word| word.kind.classes() & class != 0);
    let first = hint_words.next()?;
    let last = hint_words.rfind(|word| word.id != first.id)?;
    Some(first.start as usize..last.end as usize)
}
