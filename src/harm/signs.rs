//! Applies `patterns/harm/signs.txt`: harm that shows in which words stand together.
//!
//! One pass finds the rare words with which the signs start. Only around those is the text read.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use super::context::{self, floor, line_end, line_start};
use super::cues::{self, Cue, List, Prose};
use super::{Assessment, Rule, Trigger, lures};
use crate::detect::Severity;
use crate::effects::{Address, HostKind};

const TABLE: &str = include_str!("../../patterns/harm/signs.txt");
/// How far "within a few lines" reaches, to either side.
const NEAR_BYTES: usize = 240;
/// A longer line is a bundle, in which any words stand together.
const MAX_LINE_BYTES: usize = 500;

struct Sign {
    rule: Rule,
    severity: Severity,
    /// Those after the one that is searched for.
    conditions: Vec<Condition>,
}

struct Condition {
    is_wanted: bool,
    reach: Reach,
    any_of: Vec<(&'static str, Test)>,
}

#[derive(Clone, Copy)]
enum Reach {
    Earlier,
    Sentence,
    Near,
    Whole,
}

#[derive(Clone, Copy)]
enum Test {
    Words(&'static List),
    Address,
    Nameless,
    Password,
}

/// The phrases that are searched for. Building an automaton would take longer than the search.
struct Anchors {
    /// Each phrase with the hash of its start, by which they are sorted, and the row of its sign.
    phrases: Vec<(usize, &'static str, usize)>,
    is_start: Vec<bool>,
}

/// A row is only parsed once its first condition is met.
type Row = (&'static str, OnceLock<Option<Sign>>);

static SIGNS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let rows = TABLE.lines().filter(|line| is_row(line));
    rows.map(|row| (row, OnceLock::new())).collect()
});
static PROSE_ANCHORS: LazyLock<Anchors> = LazyLock::new(|| Anchors::new("prose"));
static CODE_ANCHORS: LazyLock<Anchors> = LazyLock::new(|| Anchors::new("code"));

impl Anchors {
    const START_BYTES: usize = 3;
    const HASH_BITS: u32 = 13;

    fn new(kind: &str) -> Self {
        let (mut phrases, mut is_start) = (Vec::new(), vec![false; 1 << Self::HASH_BITS]);
        for (index, (row, _)) in SIGNS.iter().enumerate() {
            let mut words = row.split(' ').skip(2);
            let names = (words.next() == Some(kind)).then(|| words.next()).flatten();
            let lists = names.into_iter().flat_map(|names| names.split('|'));
            for &phrase in lists.filter_map(List::named).flat_map(List::phrases) {
                let hash = Self::hash(phrase.as_bytes());
                is_start[hash] = true;
                phrases.push((hash, phrase, index));
            }
        }
        phrases.sort_by_key(|&(hash, ..)| hash);
        Self { phrases, is_start }
    }

    /// The same in either letter case. A shorter phrase is found before a space.
    fn hash(bytes: &[u8]) -> usize {
        let byte = |at: usize| bytes.get(at).map_or(b' ', |byte| byte | 0x20);
        let start = u32::from_le_bytes([byte(0), byte(1), byte(2), 0]);
        (start.wrapping_mul(0x9E37_79B1) >> (u32::BITS - Self::HASH_BITS)) as usize
    }

    /// Where each phrase stands, in order, and the row of its sign.
    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Range<usize>, usize)> + 'a {
        let hashes = text.as_bytes().windows(Self::START_BYTES).map(Self::hash);
        let starts = hashes.enumerate().filter(|&(_, hash)| self.is_start[hash]);
        starts.flat_map(move |(at, hash)| {
            let first = self.phrases.partition_point(|&(other, ..)| other < hash);
            let alike =
                (self.phrases[first..].iter()).take_while(move |(other, ..)| *other == hash);
            alike.filter_map(move |&(_, phrase, row)| {
                let stem = cues::stem(phrase);
                let span = at..at + stem.len();
                let is_there = text.get(span.clone())?.eq_ignore_ascii_case(stem);
                (is_there && cues::stands_at(text, at, phrase)).then_some((span, row))
            })
        })
    }
}

fn is_row(line: &str) -> bool {
    line.starts_with(char::is_alphabetic)
}

impl Sign {
    fn parse(row: &'static str) -> Option<Self> {
        let mut words = row.split(' ');
        Some(Self {
            rule: Rule::named(words.next()?)?,
            severity: match words.next()? {
                "high" => Severity::High,
                _ => Severity::Low,
            },
            conditions: words.skip(2).map(Condition::parse).collect::<Option<_>>()?,
        })
    }
}

impl Condition {
    fn parse(word: &'static str) -> Option<Self> {
        let names = word.trim_start_matches(['!', '<', '~', '^']);
        let test = |name| match name {
            "@address" => Some(Test::Address),
            "@nameless" => Some(Test::Nameless),
            "@password" => Some(Test::Password),
            _ => List::named(name).map(Test::Words),
        };
        let tests = names.split('|').map(|name| Some((name, test(name)?)));
        Some(Self {
            is_wanted: !word.starts_with('!'),
            reach: match word.trim_start_matches('!').chars().next()? {
                '<' => Reach::Earlier,
                '~' => Reach::Near,
                '^' => Reach::Whole,
                _ => Reach::Sentence,
            },
            any_of: tests.collect::<Option<_>>()?,
        })
    }
}

/// A piece of the text, which remembers its answers so that a flood of anchors stays linear.
struct Window<'t> {
    text: &'t str,
    prose: OnceCell<Prose>,
    answers: HashMap<&'static str, bool>,
}

impl<'t> Window<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            prose: OnceCell::new(),
            answers: HashMap::new(),
        }
    }

    fn has(&mut self, name: &'static str, test: Test) -> bool {
        let text = self.text;
        let prose = || self.prose.get_or_init(|| Prose::new(text));
        let addresses = || lures::links(text).filter_map(|link| Address::parse(&text[link]));
        let is_remote = |to: Address| lures::is_nameless(&to) || to.host_kind == HostKind::Other;
        *self.answers.entry(name).or_insert_with(|| match test {
            Test::Words(list) => prose().has_any(list.phrases()),
            Test::Address => {
                addresses().any(is_remote) || lures::mail_addresses(text).next().is_some()
            }
            Test::Nameless => addresses().any(|address| lures::is_nameless(&address)),
            Test::Password => lures::gives_password(prose()),
        })
    }
}

pub fn find_in_script(text: &str, trigger: Trigger, found: &mut Assessment) {
    find(text, 0..text.len(), true, trigger, found);
}

pub fn find_in_document(
    text: &str,
    fences: &[Range<usize>],
    trigger: Trigger,
    found: &mut Assessment,
) {
    let mut start = 0;
    for fence in fences {
        find(text, start..fence.start, false, trigger, found);
        find(text, fence.clone(), true, trigger, found);
        start = fence.end;
    }
    find(text, start..text.len(), false, trigger, found);
}

fn find(text: &str, part: Range<usize>, is_code: bool, trigger: Trigger, found: &mut Assessment) {
    let anchors = if is_code {
        &CODE_ANCHORS
    } else {
        &PROSE_ANCHORS
    };
    let mut whole = Window::new(&text[part.clone()]);
    // Prose speaks of the code beside it, but a block of code stands alone.
    let bounds = if is_code { part.clone() } else { 0..text.len() };
    // For each sign, the end of the sentence in which it was last tried.
    let mut tried = vec![0; SIGNS.len()];
    for (hit, index) in anchors.find(whole.text) {
        let (row, sign) = &SIGNS[index];
        let Some(sign) = sign.get_or_init(|| Sign::parse(row)) else {
            continue;
        };
        let anchor = part.start + hit.start..part.start + hit.end;
        // Manuals and tests show all kinds of code.
        let is_example = is_code && trigger == Trigger::Reference && sign.severity == Severity::Low;
        if is_example || anchor.start < tried[index] {
            continue;
        }
        let span = match is_code {
            true => line_start(text, anchor.start)..line_end(text, anchor.end),
            false => context::sentence(text, &anchor),
        };
        tried[index] = span.end;
        let start = floor(text, span.start.saturating_sub(NEAR_BYTES)).max(bounds.start);
        let end = floor(text, span.end + NEAR_BYTES).min(bounds.end);
        let (mut sentence, mut near) = (
            Window::new(&text[span.clone()]),
            Window::new(&text[start..end]),
        );
        let holds = sign.conditions.iter().all(|condition| {
            let mut tests = condition.any_of.iter();
            condition.is_wanted
                == tests.any(|&(name, test)| match condition.reach {
                    Reach::Earlier => Window::new(&text[span.start..anchor.start]).has(name, test),
                    Reach::Sentence => sentence.has(name, test),
                    Reach::Near => near.has(name, test),
                    Reach::Whole => whole.has(name, test),
                })
        });
        let is_excused = || match is_code {
            true => span.len() > MAX_LINE_BYTES && sign.severity == Severity::Low,
            false => Prose::without_names(&text[span.clone()].replace(&text[anchor.clone()], ""))
                .has(Cue::Caution),
        };
        if holds && !is_excused() {
            found.add(sign.rule, sign.severity, text, span);
        }
    }
}

#[test]
fn each_sign_finds_its_example() {
    let lines = Vec::from_iter(TABLE.lines());
    let mut missed = Vec::new();
    for pair in lines.windows(2).filter(|pair| is_row(pair[0])) {
        let sign = Sign::parse(pair[0]).expect(pair[0]);
        let (example, mut found) = (pair[1].trim().replace("\\n", "\n"), Assessment::default());
        find(
            &example,
            0..example.len(),
            pair[0].contains(" code "),
            Trigger::Script,
            &mut found,
        );
        let mut findings = found.findings.iter();
        if !findings.any(|f| f.rule == sign.rule.id() && f.severity == sign.severity) {
            missed.push(pair[0]);
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
