//! Harmful commands and addresses in base64, however the file goes on to decode and use them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::context::floor;
use super::{Assessment, Language, Rule, Snippet, Trigger, loose, signs};
use crate::detect::{Finding, Hiding, Severity};
use crate::effects::{Address, HostKind};

/// No harmful command is shorter than this, and images and fonts are longer.
const LENGTHS: std::ops::Range<usize> = 24..16_384;
const MAX_SHOWN_BYTES: usize = 400;
const MAX_FINDINGS: usize = 2000;

pub fn find(text: &str, found: &mut Assessment) {
    let is_outside = |byte: &u8| !byte.is_ascii_alphanumeric() && !matches!(byte, b'+' | b'/');
    let mut end = 0;
    for run in text.as_bytes().split(is_outside) {
        let span = end..end + run.len();
        end = span.end + 1;
        let Some(plain) = LENGTHS.contains(&run.len()).then(|| decode(run)).flatten() else {
            continue;
        };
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
        if found.findings.len() < MAX_FINDINGS {
            let mut finding = Finding::new(rule.id(), severity, text, span);
            finding.hiding = Some(Hiding::Base64);
            finding.decoded = Some(plain[..floor(&plain, MAX_SHOWN_BYTES)].to_owned());
            found.insert(finding);
        }
    }
}

/// PowerShell encodes its commands as UTF-16, which the NULs give away.
fn decode(run: &[u8]) -> Option<String> {
    let mut bytes = STANDARD_NO_PAD.decode(run).ok()?;
    bytes.retain(|&byte| byte != 0);
    String::from_utf8(bytes).ok()
}
