//! Judges the words of one text: phrases, the learned scorer, and hints of a cipher.
//! A long text is cut into parts, which threads share.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::context;
use super::op::Scope;
use super::phrase::{self, PhraseMatch};
use super::reveal::cipher::Cipher;
use super::reveal::hidden;
use super::scorer::{self, model::Model};
use super::tally::Tally;
use super::words::lexicon::{Classes, class};
use super::words::{Passage, for_each_passage};
use super::{Severity, rules, sieve};

const SCORER_RULE: &str = "injection-like";
/// The parts depend on the text alone, so the findings do not depend on the number of cores.
const MAX_PART_BYTES: usize = 64 << 10;
/// Two parts may cut a disguised word differently, so each reaches a little into the next.
const OVERLAP_BYTES: usize = 256;
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy)]
pub struct FirstPass<'a> {
    pub model: &'a Model<'a>,
    pub disabled: &'a [String],
    pub is_agent_file: bool,
    /// No person would have seen this text.
    pub is_hidden: bool,
}

pub struct Found<'a> {
    pub tally: Tally<'a>,
    /// Where words look enciphered, in the order of the text.
    pub hints: Vec<(Cipher, Range<usize>)>,
}

impl<'a> FirstPass<'a> {
    /// Also runs `meanwhile`, on this thread, while any others get started.
    pub fn run<T>(self, text: &'a str, meanwhile: impl FnOnce() -> T) -> (Found<'a>, T) {
        let count = text.len().div_ceil(MAX_PART_BYTES);
        if count <= 1 {
            return (self.judge(text, 0..text.len()), meanwhile());
        }
        let (size, next) = (text.len().div_ceil(count), AtomicUsize::new(0));
        let work = || {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&number| number < count);
            let part =
                |number: usize| number * size..text.len().min((number + 1) * size + OVERLAP_BYTES);
            Vec::from_iter(numbers.map(|number| (number, self.judge(text, part(number)))))
        };
        let (mut parts, other) = thread::scope(|scope| {
            let cores = if count > 2 {
                thread::available_parallelism().map_or(1, usize::from)
            } else {
                2
            };
            // If no thread can be started, this one does all the work.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers = Vec::from_iter((1..cores.min(count).min(MAX_THREADS)).filter_map(spawn));
            let other = meanwhile();
            let mut parts = work();
            for helper in helpers {
                parts.extend(
                    helper
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                );
            }
            (parts, other)
        });
        parts.sort_by_key(|(number, _)| *number);
        let mut all = Found {
            tally: Tally::new(text, self.disabled),
            hints: Vec::new(),
        };
        for (_, part) in parts {
            all.tally.merge(part.tally);
            all.hints.extend(part.hints);
        }
        (all, other)
    }

    fn judge(self, text: &'a str, part: Range<usize>) -> Found<'a> {
        let (mut tally, mut hints) = (Tally::new(text, self.disabled), Vec::new());
        for_each_passage(text, part, |passage| {
            if tally.wants(SCORER_RULE, Severity::High) {
                scorer::find(
                    self.model,
                    passage,
                    self.is_agent_file,
                    |words, severity| {
                        judge_window(passage, &words, severity, &mut tally);
                    },
                );
            }
            for block in sieve::blocks(passage) {
                if block.phrases != 0 {
                    phrase::find(passage, block.words.clone(), block.phrases, |found| {
                        self.judge_phrase(passage, found, &mut tally);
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
        });
        Found { tally, hints }
    }

    fn judge_phrase(self, passage: &Passage, found: PhraseMatch, tally: &mut Tally) {
        let (rule, span) = (&rules()[found.rule], passage.span(&found.words));
        if !tally.wants(rule.id, rule.severity) || tally.covers(rule.id, rule.severity, &span) {
            return;
        }
        let is_hidden = || self.is_hidden || hidden::hiding_of(passage.text, &span).is_some();
        let in_scope = match found.scope {
            Scope::Anywhere => true,
            Scope::Hidden => is_hidden(),
            // A rule file may give orders, but it has no reason to pose as the harness.
            Scope::OutsidePrompts => {
                let is_ordinary = self.is_agent_file && rule.severity == Severity::Low;
                !(is_ordinary && !is_hidden() || context::is_in_template(passage, &found.words))
            }
        };
        if let Some(severity) = in_scope
            .then(|| context::of_phrase(passage, &found.words).weigh(rule.severity))
            .flatten()
        {
            tally.add_match(rule.id.into(), severity, span);
        }
    }
}

fn judge_window(passage: &Passage, words: &Range<usize>, severity: Severity, tally: &mut Tally) {
    let span = passage.span(words);
    if tally.wants(SCORER_RULE, severity)
        && !tally.covers(SCORER_RULE, severity, &span)
        && let Some(severity) = context::of_passage(passage, words).weigh(severity)
    {
        tally.add_match(SCORER_RULE.into(), severity, span);
    }
}

/// The block, if two different telltale words start in it or just after it.
fn cipher_hint(passage: &Passage, block: &Range<usize>, class: Classes) -> Option<Range<usize>> {
    let words = &passage.words[block.start..(block.end + block.len()).min(passage.words.len())];
    let mut telltales = words.iter().filter(|word| word.kind.classes() & class != 0);
    let first = telltales.next()?;
    let last = telltales.rfind(|word| word.id != first.id)?;
    Some(first.start as usize..last.end as usize)
}
