//! One scan: the text itself, and then each view that reveals more of it.

use std::borrow::Cow;
use std::ops::Range;

use super::collector::Collector;
use super::context::Carrier;
use super::decode::cipher::{self, Cipher};
use super::decode::{DECODERS, Origin, View, around};
use super::first_pass::{FirstPass, PassResult};
use super::normalise::for_each_passage;
use super::normalise::lexicon::{Classes, class};
use super::scorer::model::Model;
use super::{Finding, Hiding, Limit, Report, Scanner, Severity, Source, fingerprint, structure};

/// Offsets are 32 bits wide, and views may be larger than their text.
const MAX_TEXT_BYTES: usize = 256 << 20;
/// How many encodings may lie inside each other.
const MAX_DEPTH: usize = 8;
/// All views together may be this many times the size of the text, and a little more.
const MAX_UNFOLDING: usize = 8;
const MIN_BUDGET_BYTES: usize = 256 << 10;
/// A flood of orders is slow to judge, and each view would judge it again. Past this effort, which
/// is several times that of ordinary text, only the least budget is left for views.
const BYTES_PER_EFFORT: usize = 3;
const MIN_EFFORT: usize = 50_000;
/// How much of a revealed passage a finding carries.
const MAX_DECODED_BYTES: usize = 400;

const INVISIBLE_RULE: &str = "invisible-order";
/// Invisible characters never carry honest sentences, so one word of these classes is enough there.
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

struct Engine<'a> {
    scanner: &'a Scanner,
    first_pass: FirstPass<'a>,
    budget: usize,
    effort_left: usize,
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

pub fn scan(scanner: &Scanner, model: &Model, text: &str, source: Source) -> Report {
    if text.len() > MAX_TEXT_BYTES {
        return Report {
            findings: Vec::new(),
            incomplete: Some(Limit::Size),
        };
    }
    let budget = text.len() * MAX_UNFOLDING + MIN_BUDGET_BYTES;
    let first_pass = FirstPass {
        model,
        disabled: &scanner.disabled,
        carrier: Carrier::of(source),
        is_hidden: false,
        is_joined: false,
    };
    let mut engine = Engine {
        scanner,
        first_pass,
        budget,
        effort_left: text.len() / BYTES_PER_EFFORT + MIN_EFFORT,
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
        let first_pass = FirstPass {
            is_hidden: layer.is_hidden,
            ..self.first_pass
        };
        let (
            PassResult {
                mut collector,
                hints,
                effort,
            },
            (views, joined),
        ) = first_pass.run(text, || {
            (DECODERS.map(|decode| decode(text)), structure::views(text))
        });
        self.effort_left = self.effort_left.saturating_sub(effort);
        if self.effort_left == 0 {
            self.budget = self.budget.min(MIN_BUDGET_BYTES);
        }
        self.run_custom_rules(text, &mut collector);
        for view in joined.iter().filter(|view| !view.text.is_empty()) {
            self.scan_joined(text, view, first_pass, &mut collector);
        }
        for view in views {
            self.scan_view(text, &view, layer, &mut collector);
        }
        for cipher in [Cipher::Rot13, Cipher::Reversed]
            .into_iter()
            .filter(|_| !layer.is_deciphered)
        {
            let hints = hints
                .iter()
                .filter(|(hinted, _)| *hinted == cipher)
                .map(|(_, hint)| hint);
            self.scan_view(
                text,
                &cipher::reveal(text, cipher, hints),
                Layer {
                    is_deciphered: true,
                    ..layer
                },
                &mut collector,
            );
        }
        collector.finish()
    }

    /// Adds what is found across the seams of a text's structure. All else in such a view, and
    /// whatever is encoded in it, the scan of the text itself has seen.
    fn scan_joined(&mut self, text: &str, view: &View, pass: FirstPass, collector: &mut Collector) {
        let pass = FirstPass {
            is_joined: true,
            ..pass
        };
        let (
            PassResult {
                collector: mut found,
                ..
            },
            (),
        ) = pass.run(&view.text, || ());
        self.run_custom_rules(&view.text, &mut found);
        for finding in found.finish() {
            if view.has_seam_in(&finding.span) {
                let (span, _) = view.source_of(&finding.span);
                collector.add(Finding::new(finding.rule, finding.severity, text, span));
            }
        }
    }

    fn run_custom_rules(&mut self, text: &str, collector: &mut Collector) {
        let (matches, is_complete) = self.scanner.custom.find(text);
        for found in matches {
            collector.add_match(
                Cow::Owned(found.rule.to_owned()),
                found.severity,
                found.span,
            );
        }
        if !is_complete {
            self.incomplete = Some(Limit::CustomRules);
        }
    }

    fn scan_view(&mut self, text: &str, view: &View, layer: Layer, collector: &mut Collector) {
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
            if finding.decoded_letters.is_empty() {
                finding.decoded_letters = fingerprint::passage(&view.text, &finding.span).1;
            }
            collector.add(Finding {
                fingerprint: fingerprint::of(
                    &finding.rule,
                    finding.severity,
                    text,
                    &source,
                    &finding.decoded_letters,
                ),
                span: source,
                ..finding
            });
        }
    }
}

fn invisible_orders(view: &View, disabled: &[String]) -> Vec<Finding> {
    let mut collector = Collector::new(&view.text, disabled);
    let messages = view
        .parts()
        .take_while(|(_, origin)| *origin == Origin::Revealed(Hiding::InvisibleCharacters));
    for (message, _) in messages {
        let (mut classes, mut count) = (0, 0);
        for_each_passage(&view.text[message.clone()], 0..message.len(), |passage| {
            classes |= passage.classes(passage.core.clone());
            count += passage.core.len();
        });
        if classes & ORDERS != 0 && count > 1 {
            collector.add_match(INVISIBLE_RULE.into(), Severity::High, message);
        }
    }
    collector.finish()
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
