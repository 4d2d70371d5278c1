//! Secret values that the model has seen, as keyed hashes, so that one pasted into a later call is noticed.

use std::collections::BTreeMap;
use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use siphasher::sip::SipHasher13;

use super::text::topics::lookup;
use crate::effects::tool::name_parts;
use crate::effects::{self, Secret};
use crate::state::private;
use crate::state::session::Session;

/// One line for each piece of a value: its hash, and the value's name if it has one.
const SECRETS: &str = "taint.secrets";
/// A shorter piece turns up in other text by chance.
const MIN_PIECE_BYTES: usize = 8;
const MAX_PIECES: usize = 4096;

/// Notes the secrets in a text, and says whether it had any. `is_mixed` unless the text is known to
/// hold nothing else.
pub fn note(
    session: &Session,
    hasher: SipHasher13,
    text: &str,
    is_mixed: bool,
) -> io::Result<bool> {
    let mut lines = String::new();
    let values = effects::secret_values(text);
    let values = values.filter(|(value, name)| !is_mixed || is_unmistakable(value, name.as_ref()));
    for (value, name) in values.take(MAX_PIECES) {
        let name = match &name {
            Some(Secret::Variable(name)) if name.len() <= 64 => name.as_str(),
            _ => "",
        };
        // A word, such as the "production" in a key's prefix, is no secret by itself.
        let is_word = |piece: &str| {
            piece.len() < 16 && piece[1..].bytes().all(|byte| byte.is_ascii_lowercase())
        };
        for piece in pieces(value).filter(|piece| !is_word(piece)) {
            lines += &format!("{:016x} {name}\n", hasher.hash(piece.as_bytes()));
        }
    }
    if !lines.is_empty() {
        private::append(&session.directory.join(SECRETS), lines.as_bytes())?;
    }
    Ok(!lines.is_empty())
}

/// Records, logs and code are full of ids, cursors and variables that only look like keys.
fn is_unmistakable(value: &str, name: Option<&Secret>) -> bool {
    const MAX_PASSWORD_BYTES: usize = 19;
    const KEY_FILE_LINE_BYTES: usize = 64;
    let is_random = value.contains(char::is_numeric) && value.contains(char::is_alphabetic);
    let has_prefix = || {
        let prefix = value.split(['-', '_']).next().unwrap_or_default();
        lookup::is_key_prefix(prefix) || value.starts_with("AKIA")
    };
    match name {
        _ if value.contains('(') => false,
        Some(Secret::Variable(name)) if !name.contains(char::is_lowercase) => true,
        Some(Secret::Variable(name)) => {
            is_random && (has_prefix() || name_parts(name).iter().any(|it| lookup::is_key_name(it)))
        }
        _ => {
            let is_key_file_line = value.len() >= KEY_FILE_LINE_BYTES
                && value.contains(char::is_uppercase)
                && !value.contains(['.', '-', '_']);
            value.len() <= MAX_PASSWORD_BYTES || has_prefix() || is_key_file_line
        }
    }
}

#[derive(Default)]
pub struct SeenSecrets {
    hasher: SipHasher13,
    names: BTreeMap<u64, String>,
}

impl SeenSecrets {
    /// For a session that has seen some.
    pub fn read(session: &Session, hasher: SipHasher13) -> io::Result<Self> {
        let bytes = session.read(SECRETS)?.filter(|bytes| !bytes.is_empty());
        let bytes = bytes.ok_or_else(|| io::Error::other("its record of secrets was emptied"))?;
        let entry = |line: &str| {
            let (hash, name) = line.split_once(' ')?;
            Some((u64::from_str_radix(hash, 16).ok()?, name.to_owned()))
        };
        let names = String::from_utf8_lossy(&bytes)
            .lines()
            .filter_map(entry)
            .collect();
        Ok(Self { hasher, names })
    }

    /// Those that stand in a text, as they are or in percent escapes, base64 or hex.
    pub fn within(&self, text: &str) -> Vec<Secret> {
        if self.names.is_empty() {
            return Vec::new();
        }
        let unescaped = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        let unescaped = unescaped.replace("\\n", " ");
        let runs = unescaped.split(|c: char| !c.is_ascii_alphanumeric() && c != '+');
        let decoded = runs
            .filter(|run| run.len() > MIN_PIECE_BYTES)
            .filter_map(|run| {
                let whole_groups = &run[..run.len() / 4 * 4];
                let base64 = || {
                    STANDARD_NO_PAD
                        .decode(run)
                        .or_else(|_| STANDARD_NO_PAD.decode(whole_groups))
                };
                hex::decode(run).ok().or_else(|| base64().ok())
            });
        let decoded =
            Vec::from_iter(decoded.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
        let all = [text, &unescaped]
            .into_iter()
            .chain(decoded.iter().map(String::as_str));
        let names = all
            .flat_map(pieces)
            .filter_map(|piece| self.names.get(&self.hasher.hash(piece.as_bytes())));
        let mut names = Vec::from_iter(names);
        names.sort();
        names.dedup();
        let secret = |name: &String| match name.is_empty() {
            true => Secret::Command(String::new()),
            false => Secret::Variable(name.clone()),
        };
        names.into_iter().map(secret).collect()
    }
}

/// Quoting and escaping change a value's punctuation, but not the runs between.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric());
    runs.filter(|run| run.len() >= MIN_PIECE_BYTES)
}
