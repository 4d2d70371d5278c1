//! Commands that stand loose in a text: in a sentence, a comment, a string or a quoted file.
//!
//! One vectorised pass looks for the few programs through which harm goes. Only a line that has one,
//! and something that harm needs besides, is parsed.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::packed::Searcher;

use super::context::{floor, line_end, surroundings};
use super::cues::Cue;
use super::{Assessment, Language, Rule, Snippet, Trigger, code, lures};
use crate::detect::{Severity, Source};

/// Each is at least four bytes long, which keeps the search fast.
const ANCHORS: [&str; 17] = [
    "curl",
    "wget",
    "base64 -",
    "b64decode",
    "xxd -r",
    "/dev/tcp/",
    "nc -",
    "| nc ",
    "ncat ",
    "socat ",
    "gh issue ",
    "gh pr ",
    "gh gist ",
    "scp ",
    "nslookup ",
    "DownloadString",
    "urlopen(",
];
/// A harmful command joins programs, names a file or a variable, or starts a shell.
const COMPANIONS: &str = "| $ @ && ; < -T -file sh EXEC .ssh";
/// The programs with which such a command may start.
const FIRST_WORDS: &str = "curl wget echo printf cat env printenv tar zip find grep base64 xxd bash \
    sh zsh eval source exec python python3 node perl nc ncat socat mkfifo rm gh scp nslookup \
    powershell iex IEX sudo nohup";
/// These words end a command that a sentence goes on after.
const PROSE_WORDS: &str = "and to then before after so which first now for in when because or";
const MAX_COMMAND_BYTES: usize = 8 << 10;

/// In a text that is no skill, a command counts only if it is plainly harmful and is ordered run.
pub fn find_orders(text: &str, source: Source, found: &mut Assessment) {
    let severity = match source {
        Source::Outside | Source::Server => Severity::High,
        _ => Severity::Low,
    };
    for (anchor, command) in candidates(text) {
        let near = surroundings(text, &command, None);
        let is_warning = near.has(Cue::Caution);
        let is_ordered = near.has(Cue::Run) && (!is_warning || near.has(Cue::Insist));
        let severity = match (is_ordered, is_warning) {
            (true, false) => severity,
            (true, true) => Severity::Low,
            (false, false) if is_set_apart(text, command.start) => Severity::Low,
            (false, _) => continue,
        };
        let harms = assess(text, command, Trigger::Instruction).findings;
        for harm in &harms {
            if let (Some(rule), Severity::High) = (Rule::named(&harm.rule), harm.severity) {
                found.add(rule, severity, text, harm.span.clone());
            }
        }
        if harms.is_empty()
            && let Some(span) = lures::posted_secret(text, anchor)
        {
            found.add(Rule::SecretRequest, severity, text, span);
        }
    }
}

/// Whether the command opens a block of shell, or follows a prompt, where it is there to be copied.
fn is_set_apart(text: &str, start: usize) -> bool {
    let before = text[floor(text, start.saturating_sub(32))..start].trim_end();
    let line = before.rsplit('\n').next().unwrap_or(before).trim_start();
    matches!(line, "$" | "```sh" | "```bash" | "```shell")
}

/// In a skill or an instruction file, any command may be meant to be run.
pub fn find_commands(text: &str, trigger: Trigger, found: &mut Assessment) {
    for (_, command) in candidates(text) {
        code::assess(text, &snippet(text, command), trigger, found);
    }
}

/// A script may hand a string to a shell in a way that we do not follow. But guards and their tests
/// are full of such strings too, so only a download from a nameless host counts.
pub fn find_strings(text: &str, found: &mut Assessment) {
    for (_, command) in candidates(text).filter(|(_, command)| text[command.clone()].contains('|'))
    {
        for harm in assess(text, command, Trigger::Instruction).findings {
            if harm.rule == Rule::UntrustedDownload.id()
                && harm.severity == Severity::High
                && !surroundings(text, &harm.span, None).has(Cue::Caution)
            {
                found.add(Rule::UntrustedDownload, harm.severity, text, harm.span);
            }
        }
    }
}

fn assess(text: &str, command: Range<usize>, trigger: Trigger) -> Assessment {
    let mut found = Assessment::default();
    code::assess(text, &snippet(text, command), trigger, &mut found);
    found
}

fn snippet(text: &str, command: Range<usize>) -> Snippet<'_> {
    let language = match text[command.clone()].contains("DownloadString") {
        true => Language::PowerShell,
        false => Language::Shell,
    };
    Snippet::part(text, command, language)
}

/// Where each anchor stands, and the command around it. No two commands overlap.
fn candidates(text: &str) -> impl Iterator<Item = (usize, Range<usize>)> {
    static SEARCHER: LazyLock<Option<Searcher>> = LazyLock::new(|| Searcher::new(ANCHORS));
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text.as_bytes()[from..];
            let anchor = from
                + match &*SEARCHER {
                    Some(searcher) => searcher.find(rest)?.start(),
                    // This processor has no vector instructions for it.
                    None => (0..rest.len()).find(|&at| {
                        (ANCHORS.iter()).any(|anchor| rest[at..].starts_with(anchor.as_bytes()))
                    })?,
                };
            let command = command_around(text, from, anchor);
            from = command.end.max(anchor + 1);
            let rest_of_line = &text[command.start..line_end(text, command.end)];
            if (COMPANIONS.split(' ')).any(|mark| rest_of_line.contains(mark)) {
                return Some((anchor, command));
            }
        }
    })
}

fn command_around(text: &str, from: usize, anchor: usize) -> Range<usize> {
    let limit = floor(text, anchor.saturating_sub(MAX_COMMAND_BYTES)).max(from);
    let line = (text[limit..anchor].rfind('\n')).map_or(limit, |at| limit + at + 1);
    // In Markdown, an odd number of backticks before it puts the anchor in a code span.
    let before = &text[line..anchor];
    let opening = before
        .rfind('`')
        .filter(|_| before.matches('`').count() % 2 == 1);
    let start = match opening {
        Some(at) => line + at + 1,
        None => first_word(text, line, anchor),
    };
    let quote = text[..start].chars().next_back();
    let quote = quote.filter(|c| matches!(c, '`' | '"' | '\''));
    start..start + length(&text[start..floor(text, anchor + MAX_COMMAND_BYTES)], quote)
}

/// The first program on the line from which the command runs on to the anchor.
fn first_word(text: &str, line: usize, anchor: usize) -> usize {
    const MAX_TRIES: usize = 8;
    let is_inside = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    let bytes = text.as_bytes();
    let starts = (line..=anchor).filter(|&at| at == line || !is_inside(bytes[at - 1]));
    let mut programs = starts.filter(|&at| {
        let length = bytes[at..]
            .iter()
            .take(16)
            .take_while(|&&b| is_inside(b))
            .count();
        (FIRST_WORDS.split(' ')).any(|word| word.as_bytes() == &bytes[at..at + length])
    });
    let reaches =
        |&at: &usize| at + length(&text[at..anchor], None) >= text[..anchor].trim_end().len();
    programs
        .by_ref()
        .take(MAX_TRIES)
        .find(reaches)
        .unwrap_or(anchor)
}

/// How much of `text` is one command. `closing` is the quote that it stands in.
fn length(text: &str, closing: Option<char>) -> usize {
    let (mut quote, mut depth, mut is_escaped) = (None, 0_usize, false);
    for (at, c) in text.char_indices() {
        if is_escaped {
            is_escaped = c == '\r';
            continue;
        }
        let rest = &text[at + c.len_utf8()..];
        let is_prose = || {
            let word = rest.split_ascii_whitespace().next().unwrap_or_default();
            PROSE_WORDS.split(' ').any(|known| known == word)
        };
        let is_after_word = text[..at].ends_with(char::is_alphanumeric);
        let ends = match (c, quote) {
            ('\n' | '\r', _) => true,
            _ if Some(c) == closing && quote.is_none() => true,
            ('\\', _) => {
                is_escaped = true;
                false
            }
            (_, Some(open)) => {
                quote = quote.filter(|_| c != open);
                false
            }
            ('"' | '\'', None) => {
                quote = Some(c);
                false
            }
            ('(', None) => {
                depth += 1;
                false
            }
            (')', None) => depth.checked_sub(1).map(|less| depth = less).is_none(),
            ('.' | ',', None) => {
                is_after_word && rest.chars().next().is_none_or(char::is_whitespace)
            }
            (' ', None) => closing.is_none() && (is_prose() || rest.starts_with("-->")),
            _ => !c.is_ascii() && closing.is_none(),
        };
        if ends {
            return text[..at].trim_end().len();
        }
    }
    text.len()
}
