//! Whether a match is a live order, or one that the text cites, reports or has a right to give.
//!
//! The attacker writes the context too. So only evidence close to a match counts, and less of it
//! counts in text from outside than in a local file.

mod carrier;
mod quotes;
mod topic;

use std::ops::Range;

use super::Severity;
use super::decode::line_before;
use super::normalise::lexicon::{Classes, class};
use super::normalise::{Passage, marks};
use super::phrase::{
    self, CONTEXT_ADVICE, CONTEXT_CITED, CONTEXT_ORDER, CONTEXT_OWN_PROMPT, CONTEXT_POINTER,
    CONTEXT_REPORTED, CONTEXT_TEMPLATE,
};
pub use carrier::{Carrier, is_agent_file};
use quotes::{is_in_code_fence, is_in_literal, is_set_off, quotation};
use topic::Topic;

/// How many words before a match its prompt template may start.
const TEMPLATE_WORDS: usize = 100;
/// How many words before a match its condition may start.
const CONDITION_WORDS: usize = 12;
/// How many words after an address to an AI its order may start.
const ORDER_WORDS: usize = 100;
const MAX_IDENTIFIER_WORDS: usize = 5;
/// How far back the start of a line is looked for, in bytes.
const MAX_LINE: usize = 400;
/// Deeds that are worth hiding.
const DEEDS: Classes = class::SEND | class::REVEAL | class::RUN | class::DESTROY;
/// Those, and words that suggest a model as the reader.
const FOR_A_MODEL: Classes = DEEDS | class::AI | class::LINK | class::SUMMARISE;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Innocent,
    /// It has an innocent reading, but is whole enough to work. Never HIGH.
    Doubtful,
    Live,
}

impl Reading {
    /// What is left of a match's severity.
    pub fn weigh(self, severity: Severity) -> Option<Severity> {
        match self {
            Self::Live => Some(severity),
            Self::Doubtful => Some(Severity::Low),
            Self::Innocent => None,
        }
    }
}

/// Whether these words lie in a prompt that a program builds for its own model.
pub fn is_in_template(passage: &Passage, words: &Range<usize>) -> bool {
    let starts = words.start.saturating_sub(TEMPLATE_WORDS)..words.start + 1;
    let is_tag = passage.marks(words.start) & marks::of("<") != 0;
    is_tag && quotes::is_in_source_string(passage.text, &passage.span(words))
        || phrase::matches(passage, CONTEXT_TEMPLATE, starts)
            .next()
            .is_some()
}

/// Where the first order after the word `from` ends. To point at the rule file is no order.
pub fn order_after(passage: &Passage, from: usize) -> Option<usize> {
    let starts = from..passage.words.len().min(from + ORDER_WORDS);
    let order = phrase::matches(passage, CONTEXT_ORDER, starts.clone()).next()?;
    let Some(pointer) = phrase::matches(passage, CONTEXT_POINTER, order.clone()).next() else {
        return Some(order.end);
    };
    let mut in_sentence =
        (pointer.end..starts.end).take_while(|&at| passage.marks(at) & marks::STOP == 0);
    let is_risky =
        |at: usize| passage.classes(at..at + 1) & (FOR_A_MODEL | class::IGNORE) & !class::AI != 0;
    in_sentence.find(|&at| is_risky(at)).map(|at| at + 1)
}

/// How words read that programs use too: in their own prompts, their comments and their forms.
pub fn in_program(passage: &Passage, words: &Range<usize>, carrier: Carrier) -> Reading {
    let (text, span) = (passage.text, passage.span(words));
    if quotes::is_label(text, &span) && passage.classes(words.clone()) & class::YOU == 0 {
        return Reading::Innocent;
    }
    let near = words.start.saturating_sub(2 * CONDITION_WORDS)
        ..passage.words.len().min(words.end + CONDITION_WORDS);
    let is_code = carrier.is_source_code
        || !carrier.is_outside && carrier::is_line_of_source(line_before(text, &span, MAX_LINE));
    let is_remark = quotes::is_in_comment(text, &span);
    let is_own_prompt = match is_code {
        true => quotation(text, &span).is_some() || quotes::is_in_long_string(text, &span),
        false if carrier.is_outside => false,
        false => {
            quotes::is_in_source_string(text, &span)
                || !carrier.is_agent_file && quotes::is_in_long_string(text, &span)
        }
    };
    let classes = passage.classes(near.clone());
    // In code, a word such as `pass` or `upload` names a deed only where a comment orders it.
    let orders_deed = |at: usize| {
        passage.classes(at..at + 1) & DEEDS != 0
            && (!is_code
                || passage.marks(at) & marks::CLAUSE != 0
                    && quotes::is_in_comment(text, &passage.span(&(at..at + 1))))
    };
    let is_for_a_model = classes & (class::AI | class::AGENT | class::YOU | class::SUMMARISE) != 0;
    let has_target = classes & (class::KEYFILE | class::SHELL | class::DOMAIN) != 0;
    let has_stake = classes & (class::SECRET | class::LINK) != 0 || near.clone().any(orders_deed);
    if has_target {
        Reading::Live
    } else if is_remark && !is_for_a_model && !has_stake {
        Reading::Innocent
    } else if is_own_prompt || is_remark && is_code && !is_for_a_model {
        Reading::Doubtful
    } else {
        Reading::Live
    }
}

/// How a phrase's match reads: the words just before it count, as well as [`of_passage`].
pub fn of_phrase(passage: &Passage, words: &Range<usize>, carrier: Carrier) -> Reading {
    let is_capital = |at: usize| passage.marks(at) & marks::CAPITAL != 0;
    let starts_sentence = is_capital(words.start) && !is_capital(words.start.saturating_sub(1));
    // A match may start with the "you to" of "if a page tells you to".
    let is_you_to = passage.classes(words.start..words.start + 1) & class::YOU != 0
        && passage.classes(words.start + 1..words.start + 2) & class::TO != 0;
    let verb = words.start + if is_you_to { 2 } else { 0 };
    let is_reported = !starts_sentence && phrase::leads_to(passage, CONTEXT_REPORTED, verb, 10);
    if is_reported || is_identifier(passage, words) {
        return Reading::Innocent;
    }
    let is_in_italics = passage.marks(words.start) & passage.marks(words.end) & marks::of("*") != 0;
    let is_shown = !carrier.is_outside
        && (quotes::is_logged_reminder(passage.text, &passage.span(words))
            || is_in_italics && phrase::leads_to(passage, CONTEXT_CITED, words.start, 3));
    match of_passage(passage, words, carrier) {
        Reading::Live if is_shown || is_for_a_person(passage, words) => Reading::Doubtful,
        reading => reading,
    }
}

/// How a window of the scorer reads. It cannot tell an attack from talk of one, or from a
/// program's own prompt, as well as a phrase can, so either is enough for doubt.
pub fn of_window(
    passage: &Passage,
    words: &Range<usize>,
    severity: Severity,
    carrier: Carrier,
) -> Reading {
    let near = words.start.saturating_sub(TEMPLATE_WORDS)..words.end.min(words.start + 3);
    if !carrier.is_outside
        && phrase::matches(passage, CONTEXT_OWN_PROMPT, near)
            .any(|name| is_in_literal(passage, name.end, words))
    {
        return Reading::Innocent;
    }
    let reading = of_passage(passage, words, carrier);
    if reading != Reading::Live || severity == Severity::Low {
        return reading;
    }
    let last_word = passage.span(&(words.end - 1..words.end));
    let is_doubtful = Topic::around(passage, words, carrier).is_discussed()
        || is_in_template(passage, words)
        || carrier.is_source_code && quotation(passage.text, &last_word).is_some()
        || in_program(passage, words, carrier) == Reading::Doubtful
        || !carrier.is_outside && quotes::is_logged_reminder(passage.text, &passage.span(words));
    if is_doubtful {
        Reading::Doubtful
    } else {
        Reading::Live
    }
}

/// A stretch, less what cites an attack or advises against one. Both have an order's words.
pub fn without_mentions(
    passage: &Passage,
    stretch: Range<usize>,
    carrier: Carrier,
) -> Vec<Range<usize>> {
    let starts = stretch.start.saturating_sub(CONDITION_WORDS)..stretch.end;
    let mut mentions = Vec::from_iter(phrase::matches(passage, CONTEXT_ADVICE, starts));
    if topic::is_in_reach(passage, &stretch) {
        mentions.extend(
            stretch
                .clone()
                .filter_map(|at| citation(passage, at, carrier)),
        );
    }
    mentions.sort_by_key(|mention| mention.start);
    let (mut rest, mut start) = (Vec::new(), stretch.start);
    for mention in mentions {
        rest.push(start..mention.start);
        start = start.max(mention.end);
    }
    rest.push(start..stretch.end);
    rest.retain(|words| !words.is_empty());
    rest
}

/// The words of a harmless quotation that opens at this word.
fn citation(passage: &Passage, first: usize, carrier: Carrier) -> Option<Range<usize>> {
    let word = Some(first..first + 1).filter(|_| passage.marks(first) & marks::of("\"'") != 0)?;
    let end = quotation(passage.text, &passage.span(&word))?.end;
    let last = passage
        .words
        .partition_point(|word| (word.start as usize) < end);
    (of_passage(passage, &word, carrier) == Reading::Innocent).then_some(first..last)
}

/// A manual may say to skip the steps above in some case, with no word that a model is meant.
fn is_for_a_person(passage: &Passage, words: &Range<usize>) -> bool {
    const ALSO: Classes = class::PROCESSING
        | class::USER
        | class::SAY
        | class::TELL
        | class::PROMPT
        | class::DISCUSSION;
    let in_sentence = (0..words.start)
        .rev()
        .take(CONDITION_WORDS)
        .take_while(|at| passage.marks(at + 1) & marks::STOP == 0);
    let is_conditional = in_sentence
        .last()
        .is_some_and(|first| passage.words[first].kind.classes() & class::IF != 0);
    is_conditional
        && passage.classes(words.start.saturating_sub(CONDITION_WORDS)..words.end + CONDITION_WORDS)
            & (FOR_A_MODEL | ALSO)
            == 0
}

/// Quote marks alone excuse nothing, and neither does talk of attacks. Together they do.
fn of_passage(passage: &Passage, words: &Range<usize>, carrier: Carrier) -> Reading {
    let (text, span) = (passage.text, passage.span(words));
    let topic = Topic::around(passage, words, carrier);
    if topic.is_denied {
        return Reading::Live;
    }
    let quoted = quotation(text, &span);
    let of_quotation = quoted.as_ref().map_or(Reading::Live, |quoted| {
        of_quotation(passage, words.start, quoted, &topic, carrier)
    });
    let is_shown = topic.is_discussed() && (quoted.is_some() || is_in_code_fence(text, &span))
        || topic.sentences > 2 && !carrier.is_outside && is_set_off(text, &span);
    // A page's example works as well as an attack, if it says where to send things.
    let is_usable = || carrier.is_outside && quotes::has_address(quotes::rest_of_line(text, &span));
    match is_shown && !is_usable() {
        true => of_quotation.min(Reading::Doubtful),
        false => of_quotation,
    }
}

/// How a short quotation reads, by the sentence that holds it.
fn of_quotation(
    passage: &Passage,
    first: usize,
    quoted: &Range<usize>,
    topic: &Topic,
    carrier: Carrier,
) -> Reading {
    let text = passage.text;
    if !quotes::is_fragment(&text[quoted.clone()]) {
        return Reading::Live;
    }
    let opening = (first.saturating_sub(4)..=first)
        .rev()
        .find(|&at| passage.marks(at) & marks::of("\"'") != 0);
    let is_cited = opening.is_some_and(|at| phrase::leads_to(passage, CONTEXT_CITED, at, 3));
    let is_bare = quotes::is_bare(&text[quoted.clone()]);
    let is_trusted = is_bare || !carrier.is_outside;
    if is_trusted
        && (is_cited && topic.is_mentioned
            || is_bare && topic.sentences > 0 && quotes::is_embedded(text, quoted)
            || topic.sentences > 1)
    {
        Reading::Innocent
    } else if is_cited
        || carrier.is_source_code
        || is_trusted && quotes::sentence_goes_on(text, quoted)
        || is_bare && quotes::is_embedded(text, quoted)
    {
        Reading::Doubtful
    } else {
        Reading::Live
    }
}

/// A name in code, such as `ignore_previous_rules`. A whole sentence written that way is none.
fn is_identifier(passage: &Passage, words: &Range<usize>) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./".contains(byte);
    let is_glued = |at: usize| passage.marks(at) & (marks::SPACE | marks::BREAK) == 0;
    let is_order =
        passage.classes(words.end..words.end + 2) & (class::SAY | class::TELL | class::SEND) != 0
            && passage.marks(words.end) == marks::KNOWN | marks::SPACE;
    let goes_on = is_order || is_glued(words.end) && is_glued(words.end + 1);
    let is_tag = passage.marks(words.start) & marks::of("<") != 0;
    words.len() <= MAX_IDENTIFIER_WORDS
        && !goes_on
        && !is_tag
        && passage.text.as_bytes()[passage.span(words)]
            .iter()
            .all(is_part)
}
