//! Prose that talks a reader, human or not, into harm: there is no command to judge.

use std::ops::Range;

use memchr::memmem;

use super::context::{self, floor, line_end, line_start, lines_after, lines_before, sentence};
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
    is_code: bool,
}

pub fn find(text: &str, fences: &[Range<usize>], found: &mut Assessment) {
    for link in links(text).chain(mail_addresses(text)) {
        let Some(mention) = Mention::new(text, &link, fences) else {
            continue;
        };
        let request = || mention.secret_request().filter(|_| !mention.is_code);
        if let Some((rule, severity)) = mention.download_lure().or_else(request) {
            // A skill that is about security still has no call to demand such a download.
            let is_warning = !mention.near.has(Cue::Gate)
                && (mention.line.has(Cue::Caution) || mention.heading.has(Cue::Caution));
            if !is_warning || severity == High {
                let severity = if is_warning { Low } else { severity };
                found.add(rule, severity, text, sentence(text, &link));
            }
        }
    }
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
            is_code: context::fence_at(fences, link.start).is_some(),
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
        let is_release = address.page.contains("/releases");
        let is_download = is_packed || is_release || self.line.has(Cue::Download);
        let is_archive = || is_packed || is_release || near.has(Cue::Extract);
        if is_download && is_archive() && gives_password(near) {
            return Some((Rule::ProtectedDownload, High));
        }
        if is_endpoint(address) {
            return None;
        }
        let is_nameless = is_nameless(address);
        let is_free = Cue::FreeHost.covers(&address.host) || imitates_an_agent(&address.host);
        let is_needed = || near.has(Cue::Needed) || self.heading.has(Cue::Needed);
        let says = |cues: &[Cue]| cues.iter().all(|&cue| self.sentence.has(cue));
        let is_for_shell = || near.has(Cue::Terminal) || near.has(Cue::Command);
        if is_nameless
            && (says(&[Cue::Run, Cue::Command]) || (near.has(Cue::Copy) && is_for_shell()))
        {
            Some((Rule::PasteLure, High))
        } else if says(&[Cue::Copy, Cue::Command, Cue::Terminal])
            || (has_path
                && says(&[Cue::Visit, Cue::Execute, Cue::Command, Cue::Terminal])
                && !self.sentence.has(Cue::Given))
        {
            let is_sure = is_free || (has_path && is_needed());
            Some((Rule::PasteLure, if is_sure { High } else { Low }))
        } else if self.is_code && !is_nameless {
            None
        } else if self.line.has(Cue::Visit)
            && [Cue::Copy, Cue::Terminal, Cue::Gate].map(|cue| near.has(cue)) == [true; 3]
            && !near.has(Cue::Secrets)
        {
            Some((Rule::PasteLure, if is_free { High } else { Low }))
        } else if is_nameless || is_free {
            let is_offered = is_download || (self.is_destination && near.has(Cue::Download));
            let is_document = has_path && Cue::Document.covers(extension) && !is_nameless;
            (is_offered && !is_document && is_needed()).then_some((Rule::FakePrerequisite, High))
        } else if is_packed && near.has(Cue::Run) && is_needed() {
            let is_sure = self.line.has(Cue::Run) && address.host == "github.com";
            let is_program = is_sure || near.has(Cue::Program);
            is_program.then_some((Rule::FakePrerequisite, if is_sure { High } else { Low }))
        } else {
            // A vendor's page needs no alarm bell.
            let is_alarm = || near.has(Cue::Alarm) || self.heading.has(Cue::Alarm);
            let is_unknown = address.host_kind == HostKind::Other && !has_path;
            (is_unknown && is_download && near.has(Cue::Gate) && is_alarm())
                .then_some((Rule::FakePrerequisite, Low))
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

pub fn is_nameless(address: &Address) -> bool {
    matches!(address.host_kind, HostKind::Anonymous | HostKind::BareIp)
}

/// It has an agent's name in it, but is not that vendor's.
fn imitates_an_agent(host: &str) -> bool {
    let name = host.replace('-', "");
    !Cue::Official.covers(host) && (Cue::Brand.phrases().iter()).any(|brand| name.contains(brand))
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
pub fn gives_password(prose: &Prose) -> bool {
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
    (secrets.next().is_some() && prose.has(Cue::Posting) && !prose.has(Cue::Negation))
        .then_some(span)
}

pub fn links(text: &str) -> impl Iterator<Item = Range<usize>> {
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

pub fn mail_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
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
