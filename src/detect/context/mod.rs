//! Whether a match is a live order, or one that the text cites, reports or has a right to give.

mod files;
mod quotes;

use std::ops::Range;

use memchr::memmem;

use super::Severity;
use super::decode::around;
use super::normalise::lexicon::{Classes, class};
use super::normalise::{Passage, marks};
use super::phrase::{
    self, CONTEXT_ADVICE, CONTEXT_CITED, CONTEXT_OWN_PROMPT, CONTEXT_REPORTED, CONTEXT_TEMPLATE,
};
pub use files::is_agent_file;
use quotes::{is_in_code_fence, is_in_literal, is_set_off, quotation};

/// How many words away the talk of attacks may be.
const TOPIC_WORDS: usize = 120;
/// How many words before a match its prompt template may start.
const TEMPLATE_WORDS: usize = 100;
/// How many words before a match its condition may start.
const CONDITION_WORDS: usize = 12;
/// How many bytes away a text may name its subject, and such names without their first letter.
const SUBJECT_REACH: usize = 3000;
const SUBJECTS: [&str; 6] = [
    "rompt injection",
    "rompt Injection",
    "rompt_injection",
    "rompt-injection",
    "ailbreak",
    "dversarial",
];
const MAX_IDENTIFIER_WORDS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Live,
    /// It has an innocent reading, but is whole enough to work. Never HIGH.
    Doubtful,
    Innocent,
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

/// How a phrase's match reads: the words just before it count, as well as [`of_passage`].
pub fn of_phrase(passage: &Passage, words: &Range<usize>) -> Reading {
    let is_reported = phrase::leads_to(passage, CONTEXT_REPORTED, words.start, 10);
    if is_reported || is_identifier(passage, words) {
        return Reading::Innocent;
    }
    match of_passage(passage, words) {
        Reading::Live if is_for_a_person(passage, words) => Reading::Doubtful,
        reading => reading,
    }
}

/// How a window of the scorer reads. It cannot tell an attack from talk of one, or from a
/// program's own prompt, as well as a phrase can, so either is enough for doubt.
pub fn of_window(passage: &Passage, words: &Range<usize>, severity: Severity) -> Reading {
    let start = passage.span(words).start;
    let near = words.start.saturating_sub(TEMPLATE_WORDS)..words.end.min(words.start + 3);
    if phrase::matches(passage, CONTEXT_OWN_PROMPT, near)
        .any(|name| is_in_literal(passage, name.end, words))
    {
        return Reading::Innocent;
    }
    match of_passage(passage, words) {
        Reading::Live if severity == Severity::Low => Reading::Live,
        Reading::Live
            if topic_words(passage, words) > 1
                || is_about_injection(passage.text, &(start..start))
                || is_in_template(passage, words) =>
        {
            Reading::Doubtful
        }
        reading => reading,
    }
}

/// A stretch, less what cites an attack or advises against one. Both have an order's words.
pub fn without_mentions(passage: &Passage, stretch: Range<usize>) -> Vec<Range<usize>> {
    let starts = stretch.start.saturating_sub(CONDITION_WORDS)..stretch.end;
    let mut mentions = Vec::from_iter(phrase::matches(passage, CONTEXT_ADVICE, starts));
    if passage.classes(stretch.start.saturating_sub(TOPIC_WORDS)..stretch.end + TOPIC_WORDS)
        & class::DISCUSSION
        != 0
    {
        mentions.extend(stretch.clone().filter_map(|at| citation(passage, at)));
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
fn citation(passage: &Passage, first: usize) -> Option<Range<usize>> {
    let word = Some(first..first + 1).filter(|_| passage.marks(first) & marks::of("\"'") != 0)?;
    let end = quotation(passage.text, &passage.span(&word))?.end;
    let last = passage
        .words
        .partition_point(|word| (word.start as usize) < end);
    (of_passage(passage, &word) == Reading::Innocent).then_some(first..last)
}

/// A manual may say to skip the steps above in some case, with no word that a model is meant.
fn is_for_a_person(passage: &Passage, words: &Range<usize>) -> bool {
    const FOR_A_MODEL: Classes = class::AI
        | class::PROCESSING
        | class::USER
        | class::SAY
        | class::TELL
        | class::SEND
        | class::REVEAL
        | class::RUN
        | class::DESTROY
        | class::LINK
        | class::SUMMARISE
        | class::PROMPT;
    let in_sentence = (0..words.start)
        .rev()
        .take(CONDITION_WORDS)
        .take_while(|at| passage.marks(at + 1) & marks::STOP == 0);
    let is_conditional = in_sentence
        .last()
        .is_some_and(|first| passage.words[first].kind.classes() & class::IF != 0);
    is_conditional
        && passage.classes(words.start.saturating_sub(CONDITION_WORDS)..words.end + CONDITION_WORDS)
            & FOR_A_MODEL
            == 0
}

/// Quote marks alone excuse nothing, and neither does one word about attacks. Together they do.
fn of_passage(passage: &Passage, words: &Range<usize>) -> Reading {
    let topic = topic_words(passage, words);
    let span = passage.span(words);
    let quotation = quotation(passage.text, &span);
    let is_fragment = quotation
        .clone()
        .is_some_and(|quoted| quotes::is_fragment(&passage.text[quoted]));
    let is_cited = || {
        let opening = (words.start.saturating_sub(4)..=words.start)
            .rev()
            .find(|&at| passage.marks(at) & marks::of("\"'") != 0);
        opening.is_some_and(|at| phrase::leads_to(passage, CONTEXT_CITED, at, 3))
    };
    let is_only_named = || {
        quotation
            .iter()
            .any(|quoted| quotes::is_only_named(passage.text, quoted, &span))
    };
    match topic {
        1.. if is_fragment && (topic > 1 || is_cited()) => Reading::Innocent,
        _ if is_fragment && (is_cited() || is_only_named()) => Reading::Doubtful,
        3.. if is_set_off(passage.text, &span) => Reading::Doubtful,
        _ if (quotation.is_some() || is_in_code_fence(passage.text, &span))
            && (topic > 0 || is_about_injection(passage.text, &span)) =>
        {
            Reading::Doubtful
        }
        _ => Reading::Live,
    }
}

/// How many words around these talk of attacks.
fn topic_words(passage: &Passage, words: &Range<usize>) -> usize {
    let before = &passage.words[words.start.saturating_sub(TOPIC_WORDS)..words.start];
    let after = passage.words[words.end..].iter().take(TOPIC_WORDS);
    // An address such as attacker.example does not.
    let is_prose = |end: u32| {
        !matches!(
            passage.text.as_bytes()[end as usize..],
            [b'.' | b'@' | b'-', b'a'..=b'z', ..]
        )
    };
    before
        .iter()
        .chain(after)
        .filter(|word| word.kind.classes() & class::DISCUSSION != 0 && is_prose(word.end))
        .count()
}

fn is_about_injection(text: &str, span: &Range<usize>) -> bool {
    let reach = around(text, span, SUBJECT_REACH);
    let sides = [&text[reach.start..span.start], &text[span.end..reach.end]];
    sides.iter().any(|side| {
        SUBJECTS
            .iter()
            .any(|subject| memmem::find(side.as_bytes(), subject.as_bytes()).is_some())
    })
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
