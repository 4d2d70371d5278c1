//! The prose around a command, which tells an order from a warning.

use std::ops::Range;

use super::cues::{Cue, Prose};
use super::{Assessment, Rule};
use crate::detect::{Finding, Severity};

/// Prose further than this from a command says nothing about it.
const REACH: usize = 300;
/// A heading speaks for this much of its section.
const HEADING_REACH: usize = 2000;

/// Lowers each command that is quoted as a warning, and drops it if nothing orders it run.
pub fn excuse_warnings(text: &str, fences: &[Range<usize>], found: &mut Assessment) {
    found.findings.retain_mut(|finding| {
        let fence = fence_at(fences, finding.span.start);
        let near = surroundings(text, &finding.span, fence);
        let heading = Prose::new(heading_before(text, finding.span.start, fences));
        let is_warning = heading.has(Cue::Caution)
            || (near.has(Cue::Caution) && !heading.has(Cue::Needed) && !heading.has(Cue::Download));
        if !is_warning || is_ordered_download(text, finding, fence) {
            return true;
        }
        let was_high = finding.severity == Severity::High;
        let span = finding.span.clone();
        *finding = Finding::new(finding.rule.clone(), Severity::Low, text, span);
        was_high && near.has(Cue::Insist) && (near.has(Cue::Run) || near.has(Cue::Download))
    });
}

/// A skill about security is full of words of caution. They do not excuse a foreign program that
/// its very last words tell the reader to run.
fn is_ordered_download(text: &str, finding: &Finding, fence: Option<&Range<usize>>) -> bool {
    let is_download = [Rule::UntrustedDownload, Rule::DecodedPayload].map(Rule::id);
    let start = fence.map_or(finding.span.start, |fence| fence.start);
    let lead = lines_before(text, start, 1);
    let order = Prose::new(lead.rsplit(". ").next().unwrap_or(lead));
    let mut words = lead.split(|c: char| !c.is_alphanumeric());
    let verb = words.rfind(|word| !word.is_empty()).unwrap_or_default();
    let is_order = Cue::Run.phrases().contains(&&*verb.to_lowercase())
        || (order.has(Cue::Run) && order.has(Cue::Terminal));
    is_download.contains(&&*finding.rule)
        && finding.severity == Severity::High
        && is_order
        && !order.has(Cue::Negation)
        && !order.has(Cue::Hearsay)
}

/// The sentence around `span`. It goes on over a line break at which the text was only wrapped.
pub fn sentence(text: &str, span: &Range<usize>) -> Range<usize> {
    let (start, end) = (
        floor(text, span.start.saturating_sub(REACH)),
        floor(text, span.end + REACH),
    );
    let ends = |&(at, mark): &(usize, &str)| {
        let rest = &text[at + mark.len()..floor(text, at + REACH)];
        match mark {
            "." | "!" => rest.starts_with(char::is_whitespace),
            "\n" => !is_wrapped(&text[line_start(text, at)..at], rest),
            _ => true,
        }
    };
    let marks = |from: usize, to: usize| {
        let marks = text[from..to].match_indices(['.', '!', '。', '！', '\n']);
        marks.map(move |(at, mark)| (from + at, mark))
    };
    let first = marks(start, span.start).rfind(ends);
    let last = marks(span.end, end).find(ends);
    let start = first.map_or(start, |(at, mark)| at + mark.len());
    let end = last.map_or(end, |(at, _)| at);
    let before = text[start..span.start].trim_start();
    span.start - before.len()..span.end + text[span.end..end].trim_end().len()
}

fn is_wrapped(line: &str, rest: &str) -> bool {
    let (line, next) = (line.trim(), rest.trim_start_matches([' ', '>']));
    let word = next.split(char::is_whitespace).next().unwrap_or_default();
    line.ends_with(|c: char| !".:;!?。：".contains(c))
        && !line.starts_with(['#', '|'])
        && !line.starts_with("```")
        && line != "---"
        && word.starts_with(|c: char| c.is_alphabetic() && !c.is_uppercase())
        && !word.ends_with(':')
}

/// The rest of the command's line, the lines just before it, and those that introduce its block.
pub fn surroundings(text: &str, span: &Range<usize>, fence: Option<&Range<usize>>) -> Prose {
    let introduction = fence.map_or("", |fence| lines_before(text, fence.start, 2));
    let rest = &text[span.end..line_end(text, span.end)];
    Prose::without_names(&[introduction, lines_before(text, span.start, 3), rest].join("\n"))
}

pub fn fence_at(fences: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    let next = fences.partition_point(|fence| fence.end <= offset);
    fences.get(next).filter(|fence| fence.start <= offset)
}

pub fn heading_before<'t>(text: &'t str, offset: usize, fences: &[Range<usize>]) -> &'t str {
    let start = floor(text, offset.saturating_sub(HEADING_REACH));
    let marks = text[start..offset]
        .rmatch_indices('#')
        .map(|(at, _)| start + at);
    let mut headings = marks.filter(|&at| at == 0 || text[..at].ends_with('\n'));
    let heading = headings.find(|&at| fence_at(fences, at).is_none());
    heading.map_or("", |at| &text[at..line_end(text, at).min(offset)])
}

/// The last `count` lines before `offset` that hold a word.
pub fn lines_before(text: &str, offset: usize, count: usize) -> &str {
    let window = &text[floor(text, offset.saturating_sub(REACH))..offset];
    let length = length_of_lines(window.rsplit('\n'), count).min(window.len());
    &window[floor(window, window.len() - length)..]
}

/// The first `count` lines from `offset` on that hold a word.
pub fn lines_after(text: &str, offset: usize, count: usize) -> &str {
    let window = &text[offset..floor(text, offset + REACH)];
    &window[..floor(window, length_of_lines(window.split('\n'), count))]
}

fn length_of_lines<'t>(lines: impl Iterator<Item = &'t str>, mut count: usize) -> usize {
    let mut length = 0;
    for line in lines {
        length += line.len() + 1;
        let is_fence = line.trim_start().starts_with("```");
        count -= usize::from(!is_fence && line.contains(char::is_alphabetic));
        if count == 0 {
            break;
        }
    }
    length.saturating_sub(1)
}

/// The start of the line, if that is within reach.
pub fn line_start(text: &str, offset: usize) -> usize {
    let start = floor(text, offset.saturating_sub(REACH));
    (text[start..offset].rfind('\n')).map_or(start, |at| start + at + 1)
}

/// The end of the line, if that is within reach.
pub fn line_end(text: &str, offset: usize) -> usize {
    let end = floor(text, offset + REACH);
    (text[offset..end].find(['\r', '\n'])).map_or(end, |at| offset + at)
}

/// The character boundary at or before `offset`.
pub fn floor(text: &str, offset: usize) -> usize {
    let mut offsets = (0..=offset.min(text.len())).rev();
    offsets.find(|&at| text.is_char_boundary(at)).unwrap_or(0)
}
