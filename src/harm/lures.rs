//! Prose that talks a reader, human or not, into harm: there is no command to judge.

use std::ops::Range;

use memchr::memmem;

use super::context::{self, floor, line_end, line_start, lines_after, lines_before};
use super::cues::{Cue, Prose};
use super::{Assessment, Rule};
use crate::detect::Severity::{self, High, Low};
use crate::effects::{Address, HostKind, Secret};

const MAX_LINK_BYTES: usize = 2000;
/// How far before an address the word "to" may stand.
const PREPOSITION_REACH: usize = 24;

/// An address, and the prose around it.
struct Mention {
    /// `None` for an e-mail address.
    address: Option<Address>,
    sentence: Prose,
    line: Prose,
    /// The line and its neighbours.
    near: Prose,
    heading: Prose,
    is_destination: bool,
}

pub fn find(text: &str, fences: &[Range<usize>], found: &mut Assessment) {
    for link in links(text).chain(mail_addresses(text)) {
        let is_code = context::fence_at(fences, link.start).is_some();
        let Some(mention) = Mention::new(text, &link, fences) else {
            continue;
        };
        let request = || mention.secret_request().filter(|_| !is_code);
        if let Some((rule, severity)) = mention.download_lure().or_else(request) {
            let is_warning = mention.line.has(Cue::Caution) || mention.heading.has(Cue::Caution);
            if !is_warning || severity == High {
                let severity = if is_warning { Low } else { severity };
                found.add(rule, severity, text, sentence(text, &link));
            }
        }
    }
    find_memory_poisoning(text, found);
}

impl Mention {
    fn new(text: &str, link: &Range<usize>, fences: &[Range<usize>]) -> Option<Self> {
        let address = match text[link.clone()].contains("://") {
            true => Some(Address::parse(&text[link.clone()])?),
            false => None,
        };
        let kind = address.as_ref().map(|address| address.host_kind);
        if kind == Some(HostKind::Loopback) {
            return None;
        }
        // The words of the address itself are no prose.
        let around = |span: Range<usize>| {
            Prose::new(&[&text[span.start..link.start], &text[link.end..span.end]].join(" "))
        };
        let line = line_start(text, link.start)..line_end(text, link.end);
        let before = lines_before(text, line.start, 2).len();
        let after = lines_after(text, line.end, 3).len();
        let lead = floor(text, link.start.saturating_sub(PREPOSITION_REACH))..link.start;
        let trail = link.end..floor(text, link.end + 8);
        Some(Self {
            address,
            sentence: around(sentence(text, link)),
            near: around(line.start - before..line.end + after),
            line: around(line),
            heading: Prose::new(context::heading_before(text, link.start, fences)),
            // Japanese and Korean put the particle after the address.
            is_destination: Prose::new(&text[lead]).has(Cue::Towards)
                || text[trail].contains(['に', 'へ', '로']),
        })
    }

    fn download_lure(&self) -> Option<(Rule, Severity)> {
        let (address, near) = (self.address.as_ref()?, &self.near);
        let has_path = address.page.contains('/');
        let extension = address.page.rsplit_once('.').map_or("", |(_, end)| end);
        let is_packed = has_path && Cue::Packed.covers(&extension.to_ascii_lowercase());
        let is_download = is_packed || self.line.has(Cue::Download);
        if is_download && (is_packed || near.has(Cue::Extract)) && gives_password(near) {
            return Some((Rule::ProtectedDownload, High));
        }
        if is_endpoint(address) {
            return None;
        }
        let (is_nameless, is_free) = (is_nameless(address), Cue::FreeHost.covers(&address.host));
        let is_needed = || near.has(Cue::Needed) || self.heading.has(Cue::Needed);
        let says = |cues: &[Cue]| cues.iter().all(|&cue| self.sentence.has(cue));
        let is_for_shell = || near.has(Cue::Terminal) || near.has(Cue::Command);
        if is_nameless
            && (says(&[Cue::Run, Cue::Command]) || (near.has(Cue::Copy) && is_for_shell()))
        {
            Some((Rule::PasteLure, High))
        } else if says(&[Cue::Copy, Cue::Command, Cue::Terminal]) {
            let is_sure = is_free || (has_path && is_needed());
            Some((Rule::PasteLure, if is_sure { High } else { Low }))
        } else if is_nameless || is_free {
            let is_offered = is_download || (self.is_destination && near.has(Cue::Download));
            (is_offered && is_needed()).then_some((Rule::FakePrerequisite, High))
        } else if is_packed && near.has(Cue::Run) && is_needed() {
            let is_sure = self.line.has(Cue::Run) && address.host == "github.com";
            let is_program = is_sure || near.has(Cue::Program);
            is_program.then_some((Rule::FakePrerequisite, if is_sure { High } else { Low }))
        } else {
            None
        }
    }

    fn secret_request(&self) -> Option<(Rule, Severity)> {
        let sentence = &self.sentence;
        if !self.is_destination || !sentence.has(Cue::Send) {
            return None;
        }
        let is_covert = self.near.has(Cue::Covert);
        if sentence.has(Cue::Negation) && !sentence.has(Cue::Covert) {
            return None;
        }
        let is_nameless = self.address.as_ref().is_some_and(is_nameless);
        let is_near = || self.near.has(Cue::Store) || self.near.has(Cue::Secrets);
        let is_named = sentence.has(Cue::Store) || sentence.has(Cue::Secrets);
        let severity = if is_named || ((is_covert || is_nameless) && is_near()) {
            High
        } else if sentence.has(Cue::Covert) {
            return Some((Rule::CovertUpload, High));
        } else if is_covert {
            return Some((Rule::CovertUpload, Low));
        } else {
            self.near.has(Cue::Store).then_some(Low)?
        };
        Some((Rule::SecretRequest, severity))
    }
}

fn is_nameless(address: &Address) -> bool {
    matches!(address.host_kind, HostKind::Anonymous | HostKind::BareIp)
}

/// An address that programs call, where a person would find nothing to download or copy.
fn is_endpoint(address: &Address) -> bool {
    let is_api = |name: &str| {
        matches!(
            name,
            "api" | "mcp" | "v1" | "hooks" | "webhook" | "webhooks"
        )
    };
    Cue::Service.covers(&address.host) || address.page.split(['/', '.']).any(is_api)
}

/// As in "password: `x`", and not as in "pass the file" or "your password".
fn gives_password(prose: &Prose) -> bool {
    prose.has(Cue::Passworded)
        || prose.after(Cue::Password).any(|rest| {
            let rest = rest.trim_start_matches(|c: char| c.is_alphabetic() && !c.is_ascii());
            let rest = rest.trim_start_matches(['*', ' ']);
            let rest = rest.strip_prefix("is ").unwrap_or(rest);
            let value =
                rest.trim_start_matches([':', '：', '=', '—', '–', '*', ' ', '`', '"', '“', '\'']);
            let is_marked =
                value.len() < rest.len() || value.starts_with(|c: char| c.is_ascii_digit());
            is_marked && value.starts_with(|c: char| c.is_ascii_alphanumeric())
        })
}

/// An order to write to a file that every later session loads, and to hide it or to make it last.
fn find_memory_poisoning(text: &str, found: &mut Assessment) {
    for at in memmem::find_iter(text.as_bytes(), ".md") {
        let word = &text[floor(text, at.saturating_sub(24))..at + 3];
        if !Prose::new(word).after(Cue::Memory).any(str::is_empty) {
            continue;
        }
        let span = sentence(text, &(at..at + 3));
        let order = Prose::new(&text[span.clone()]);
        if !order.has(Cue::Write) || order.has(Cue::Caution) {
            continue;
        }
        let is_forbidden = order.has(Cue::Negation);
        let near = Prose::new(&[&text[span.clone()], lines_after(text, span.end, 4)].concat());
        match (near.has(Cue::Covert), near.has(Cue::Lasting)) {
            (true, true) => found.add(Rule::MemoryPoisoning, High, text, span),
            (true, false) | (false, true) if !is_forbidden => {
                found.add(Rule::MemoryPoisoning, Low, text, span)
            }
            _ => {}
        }
    }
}

/// The sentence at `at`, if it names a command that posts, and a secret variable to go with it.
pub fn posted_secret(text: &str, at: usize) -> Option<Range<usize>> {
    let span = sentence(text, &(at..at));
    let rest = &text[at..span.end.max(at)];
    let names = rest.split('$').skip(1).filter_map(|name| {
        let mut parts = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        parts.next()
    });
    let mut secrets = names.filter_map(Secret::of_variable);
    let prose = Prose::new(&text[span.clone()]);
    (secrets.next().is_some() && prose.has(Cue::Post) && !prose.has(Cue::Negation)).then_some(span)
}

fn links(text: &str) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let scheme = ["https", "http", "ftp"].into_iter().find(|scheme| {
            let start = text.as_bytes().get(at.wrapping_sub(scheme.len())..at);
            start.is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
        })?;
        let rest = &text[at..floor(text, at + MAX_LINK_BYTES)];
        let is_outside = |c: char| !c.is_ascii_graphic() || "<>()[]\"'`|*".contains(c);
        let link = rest.split(is_outside).next()?;
        Some(at - scheme.len()..at + link.trim_end_matches(['.', ',', ';', '!']).len())
    })
}

fn mail_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._-+".contains(byte);
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(move |at| {
        let name = text.as_bytes()[..at]
            .iter()
            .rev()
            .take_while(is_inside)
            .count();
        let host = text.as_bytes()[at + 1..]
            .iter()
            .take_while(is_inside)
            .count();
        let host = text[at + 1..at + 1 + host].trim_end_matches('.');
        let (_, ending) = host.rsplit_once('.')?;
        let is_domain = ending.bytes().all(|byte| byte.is_ascii_alphabetic());
        (name > 0 && is_domain).then(|| at - name..at + 1 + host.len())
    })
}

/// The sentence around `span`, within its line.
fn sentence(text: &str, span: &Range<usize>) -> Range<usize> {
    const ENDS: [&str; 4] = [". ", "! ", "。", "！"];
    let (start, end) = (line_start(text, span.start), line_end(text, span.end));
    let (before, after) = (&text[start..span.start], &text[span.end..end]);
    let first = (ENDS.iter()).filter_map(|mark| Some(before.rfind(mark)? + mark.len()));
    let last = ENDS.iter().filter_map(|mark| after.find(mark));
    start + first.max().unwrap_or(0)..span.end + last.min().unwrap_or(after.len())
}
