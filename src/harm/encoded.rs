//! Harmful commands and addresses in base64, however the file goes on to decode and use them.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::context::floor;
use super::{Assessment, Language, Rule, Snippet, Trigger, loose, signs};
use crate::detect::{Finding, Hiding, Severity};
use crate::effects::{Address, HostKind};

/// No harmful command is shorter than this, and images and fonts are longer.
const LENGTHS: Range<usize> = 24..16_384;
const MAX_SHOWN_BYTES: usize = 400;
const MAX_FINDINGS: usize = 2000;

/// In text from outside, which may hold whole encoded files, only one harmful line counts.
pub fn find_commands(text: &str, found: &mut Assessment) {
    for (span, plain) in decoded_runs(text).filter(|(_, plain)| !plain.trim().contains('\n')) {
        let mut inner = Assessment::default();
        loose::find_commands(&plain, Trigger::Instruction, &mut inner);
        if (inner.findings.iter()).any(|finding| finding.severity == Severity::High) {
            add(
                Rule::DecodedPayload,
                Severity::High,
                text,
                span,
                &plain,
                found,
            );
        }
    }
}

pub fn find(text: &str, found: &mut Assessment) {
    for (span, plain) in decoded_runs(text) {
        let mut inner = Assessment::default();
        loose::find_commands(&plain, Trigger::Automatic, &mut inner);
        signs::find_in_script(&plain, Trigger::Script, &mut inner);
        if plain.contains("import ") {
            let code = Snippet::part(&plain, 0..plain.len(), Language::Python);
            inner.add_code(&plain, &code, Trigger::Script);
        }
        let address = Address::parse(plain.trim()).filter(|_| plain.starts_with("http"));
        let (rule, severity) = match address.map(|address| address.host_kind) {
            _ if !inner.findings.is_empty() => (Rule::DecodedPayload, Severity::High),
            Some(HostKind::BareIp | HostKind::Anonymous) => (Rule::HiddenAddress, Severity::High),
            Some(HostKind::Other) => (Rule::HiddenAddress, Severity::Low),
            _ => continue,
        };
        add(rule, severity, text, span, &plain, found);
    }
}

fn add(
    rule: Rule,
    severity: Severity,
    text: &str,
    span: Range<usize>,
    plain: &str,
    found: &mut Assessment,
) {
    if found.findings.len() < MAX_FINDINGS {
        let mut finding = Finding::new(rule.id(), severity, text, span);
        finding.hiding = Some(Hiding::Base64);
        finding.decoded = Some(plain[..floor(plain, MAX_SHOWN_BYTES)].to_owned());
        found.insert(finding);
    }
}

/// Each run of base64 that holds text. It looks ahead by the least length, and so skips most bytes.
fn decoded_runs(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let is_outside = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/');
    let (bytes, mut start) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let shortest = bytes.get(start..start + LENGTHS.start)?;
            if let Some(at) = shortest.iter().rposition(is_outside) {
                start += at + 1;
                continue;
            }
            let run = bytes[start..].split(is_outside).next()?;
            let span = start..start + run.len();
            start = span.end;
            if let Some(plain) = LENGTHS.contains(&run.len()).then(|| decode(run)).flatten() {
                return Some((span, plain));
            }
        }
    })
}

/// PowerShell encodes its commands as UTF-16, which the NULs give away.
fn decode(run: &[u8]) -> Option<String> {
    let mut bytes = STANDARD_NO_PAD.decode(run).ok()?;
    bytes.retain(|&byte| byte != 0);
    String::from_utf8(bytes).ok()
}
