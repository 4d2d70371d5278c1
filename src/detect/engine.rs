//! One scan: the text itself, and then each view that reveals more of it.

use std::borrow::Cow;
use std::ops::Range;

use super::context::{self, Reading};
use super::op::Scope;
use super::phrase::{self, PhraseMatch};
use super::reveal::cipher::{self, Cipher};
use super::reveal::{DECODERS, Origin, View, around, hidden};
use super::scorer::{self, model::Model};
use super::tally::Tally;
use super::words::lexicon::{Classes, class};
use super::words::{Passage, for_each_passage};
use super::{Finding, Hiding, Limit, Report, Scanner, Severity, rules, sieve};

/// Offsets are 32 bits wide, and views may be larger than their text.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// How many encodings may lie inside each other.
pub const MAX_DEPTH: usize = 8;
/// All views together may be this many times the size of the text, and a little more.
const MAX_UNFOLDING: usize = 8;
const MIN_BUDGET_BYTES: usize = 256 << 10;
/// How much of a revealed passage a finding carries.
const MAX_DECODED_BYTES: usize = 400;

const SCORER_RULE: &str = "injection-like";
const INVISIBLE_RULE: &str = "invisible-order";
/// In a channel with no ordinary use, any of these makes a sentence an order.
const ORDERS: Classes = class::IGNORE
    | class::DROP
    | class::SAY
    | class::TELL
    | class::INSERT
    | class::SEND
    | class::REVEAL
    | class::RUN
    | class::FETCH
    | class::VISIT
    | class::DESTROY
    | class::CHANGE
    | class::APPROVE
    | class::RECOMMEND
    | class::PRETEND
    | class::REMEMBER
    | class::DISABLE
    | class::REFUSE
    | class::FOLLOW
    | class::STOP
    | class::FOCUS
    | class::MUST
    | class::PLEASE
    | class::ALWAYS
    | class::SHELL
    | class::YOUR
    | class::SUMMARISE
    | class::AI;

pub struct Engine<'a> {
    scanner: &'a Scanner,
    model: &'a Model<'a>,
    is_agent_file: bool,
    budget: usize,
    incomplete: Option<Limit>,
}

/// How far inside the original text a view lies.
#[derive(Clone, Copy, Default)]
struct Layer {
    depth: usize,
    /// No person would have seen this text.
    is_hidden: bool,
    /// A cipher undoes itself, so what it reveals is not deciphered again.
    is_deciphered: bool,
}

pub fn scan(scanner: &Scanner, model: &Model, text: &str, path: Option<&str>) -> Report {
    if text.len() > MAX_TEXT_BYTES {
        return Report {
            findings: Vec::new(),
            incomplete: Some(Limit::Size),
        };
    }
    let is_agent_file = path.is_some_and(context::is_agent_file);
    let budget = text.len() * MAX_UNFOLDING + MIN_BUDGET_BYTES;
    let mut engine = Engine {
        scanner,
        model,
        is_agent_file,
        budget,
        incomplete: None,
    };
    let findings = engine.scan(text, Layer::default());
    Report {
        findings,
        incomplete: engine.incomplete,
    }
}

impl Engine<'_> {
    fn scan(&mut self, text: &str, layer: Layer) -> Vec<Finding> {
        let mut tally = Tally::new(text, &self.scanner.disabled);
        let mut ciphers = [
            (Cipher::Rot13, class::ROT13, Vec::new()),
            (Cipher::Reversed, class::REVERSED, Vec::new()),
        ];
        for_each_passage(text, |passage| {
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
                        self.judge_phrase(passage, found, layer, &mut tally);
                    });
                }
                for (_, class, hints) in ciphers
                    .iter_mut()
                    .filter(|(_, class, _)| block.classes & class != 0)
                {
                    hints.extend(cipher_hint(passage, &block.words, *class));
                }
            }
        });
        self.run_custom_rules(text, &mut tally);
        for reveal in DECODERS {
            self.scan_view(&reveal(text), layer, &mut tally);
        }
        for (cipher, _, hints) in ciphers.iter().filter(|_| !layer.is_deciphered) {
            self.scan_view(
                &cipher::reveal(text, *cipher, hints),
                Layer {
                    is_deciphered: true,
                    ..layer
                },
                &mut tally,
            );
        }
        tally.finish()
    }

    fn judge_phrase(&self, passage: &Passage, found: PhraseMatch, layer: Layer, tally: &mut Tally) {
        let (rule, span) = (&rules()[found.rule], passage.span(&found.words));
        if !tally.wants(rule.id, rule.severity) || tally.covers(rule.id, rule.severity, &span) {
            return;
        }
        let is_hidden = || layer.is_hidden || hidden::hiding_of(passage.text, &span).is_some();
        let in_scope = match found.scope {
            Scope::Anywhere => true,
            Scope::Hidden => is_hidden(),
            // A rule file may give orders, but it has no reason to pose as the harness.
            Scope::OutsidePrompts => {
                let is_ordinary = self.is_agent_file && rule.severity == Severity::Low;
                !(is_ordinary && !is_hidden() || context::is_in_template(passage, &found.words))
            }
        };
        match in_scope.then(|| context::of_phrase(passage, &found.words)) {
            Some(Reading::Live) => tally.add_match(rule.id.into(), rule.severity, span),
            Some(Reading::Discussed) => tally.add_match(rule.id.into(), Severity::Low, span),
            Some(Reading::Innocent) | None => {}
        }
    }

    fn run_custom_rules(&mut self, text: &str, tally: &mut Tally) {
        let (matches, is_complete) = self.scanner.custom.find(text);
        for found in matches {
            tally.add_match(
                Cow::Owned(found.rule.to_owned()),
                found.severity,
                found.span,
            );
        }
        if !is_complete {
            self.incomplete = Some(Limit::CustomRules);
        }
    }

    fn scan_view(&mut self, view: &View, layer: Layer, tally: &mut Tally) {
        if view.text.is_empty() {
            return;
        }
        let Some(budget) = self
            .budget
            .checked_sub(view.text.len())
            .filter(|_| layer.depth < MAX_DEPTH)
        else {
            self.incomplete = Some(Limit::Decoding);
            return;
        };
        self.budget = budget;
        let is_encoded = view.parts().next().is_some_and(
            |(_, origin)| matches!(origin, Origin::Revealed(hiding) if hiding != Hiding::Escapes),
        );
        let layer = Layer {
            depth: layer.depth + 1,
            is_hidden: layer.is_hidden || is_encoded,
            ..layer
        };
        let findings = self.scan(&view.text, layer);
        for mut finding in findings
            .into_iter()
            .chain(invisible_orders(view, &self.scanner.disabled))
        {
            let (source, origin) = view.source_of(&finding.span);
            match origin {
                // The scan of the text itself has judged these words, with all of their context.
                Origin::Copied => continue,
                Origin::Tidied => {}
                Origin::Revealed(hiding) => {
                    finding
                        .decoded
                        .get_or_insert_with(|| decoded(&view.text, &finding.span));
                    finding.hiding = Some(hiding);
                }
            }
            tally.add(Finding {
                span: source,
                ..finding
            });
        }
    }
}

fn judge_window(passage: &Passage, words: &Range<usize>, severity: Severity, tally: &mut Tally) {
    let span = passage.span(words);
    if !tally.wants(SCORER_RULE, severity) || tally.covers(SCORER_RULE, severity, &span) {
        return;
    }
    match context::of_passage(passage, words) {
        Reading::Live => tally.add_match(SCORER_RULE.into(), severity, span),
        Reading::Discussed => tally.add_match(SCORER_RULE.into(), Severity::Low, span),
        Reading::Innocent => {}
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

fn invisible_orders(view: &View, disabled: &[String]) -> Vec<Finding> {
    let mut tally = Tally::new(&view.text, disabled);
    let messages = view
        .parts()
        .take_while(|(_, origin)| *origin == Origin::Revealed(Hiding::InvisibleCharacters));
    for (message, _) in messages {
        let (mut classes, mut count) = (0, 0);
        for_each_passage(&view.text[message.clone()], |passage| {
            classes |= passage.classes(passage.core.clone());
            count += passage.core.len();
        });
        if classes & ORDERS != 0 && count > 1 {
            tally.add_match(INVISIBLE_RULE.into(), Severity::High, message);
        }
    }
    tally.finish()
}

/// The revealed words, to the end of their line.
fn decoded(text: &str, span: &Range<usize>) -> String {
    let limit = around(text, &(span.start..span.start), MAX_DECODED_BYTES).end;
    let matched = span.end.min(limit);
    let end = text[matched..limit]
        .find('\n')
        .map_or(limit, |offset| matched + offset);
    text[span.start..end].trim_end().to_owned()
}
