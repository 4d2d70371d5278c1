//! Files, stdin and JSON lines, turned into labelled and scanned bodies.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use crate::boundary::{BEGIN_BANNER, Body, BodyHash, Flag, Label, Provenance};
use crate::cli::config::current_dir;
use crate::cli::history;
use crate::detect::{LineCounter, Report, Severity};
use crate::report::warn;
use crate::scanner::{self, ConfiguredScanner};
use crate::state::ledger::{Ledger, UNSCANNED};
use crate::{config, files};

pub const STDIN: &str = "-";

/// One text as the caller gave it. Any other field of a JSON line is ignored.
#[derive(Default, Deserialize)]
pub struct Chunk {
    pub text: String,
    pub source: Option<String>,
    label: Option<Label>,
    #[serde(default)]
    parents: BTreeSet<BodyHash>,
    /// Only a file that we opened has one: a chunk's own word for its source skips no scan.
    #[serde(skip)]
    path: Option<String>,
}

impl Chunk {
    pub fn of_file(file: &Path) -> Result<Self> {
        let path = std::path::absolute(file)
            .ok()
            .filter(|_| file.as_os_str() != STDIN);
        Ok(Self {
            text: read(file)?,
            source: Some(name(file)),
            path: path.map(|path| path.to_string_lossy().into_owned()),
            ..Self::default()
        })
    }

    pub fn of_lines(file: &Path) -> Result<Vec<Self>> {
        let text = read(file)?;
        let lines = (1..).zip(text.lines());
        let chunks = lines.filter(|(_, line)| !line.trim().is_empty());
        let chunks = chunks.map(|(number, line)| {
            let place = format!("{}:{number}", name(file));
            let mut chunk: Self = serde_json::from_str(line).map_err(|error| {
                anyhow!(
                    "{place}:{}: {}; each line must be a JSON object with a string \"text\", and \
                     may have a string \"source\", a \"label\" (internal, external or unknown) and \
                     \"parents\" (whole hashes)",
                    error.column(),
                    json_fault(&error),
                )
            })?;
            chunk.source.get_or_insert(place);
            Ok(chunk)
        });
        chunks.collect()
    }
}

/// The cause without its place. Only a message about the syntax is sure to quote no input.
pub fn json_fault(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        Some((cause, _)) if !error.is_data() => format!("invalid JSON ({cause})"),
        _ => "not a chunk".to_owned(),
    }
}

/// A text file, or stdin. Nothing is replaced: what does not decode is an error.
pub fn read(file: &Path) -> Result<String> {
    let name = name(file);
    let bytes = match file.as_os_str() == STDIN {
        true => files::read_stream(io::stdin(), files::MAX_INPUT_BYTES),
        false => files::read(file, files::MAX_INPUT_BYTES),
    };
    let bytes = bytes.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidInput => {
            anyhow!("cannot read {name}: {error}; name a file, or pipe the text in and name `-`")
        }
        _ => anyhow!("cannot read {name}: {error}"),
    })?;
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
    // A JSON line can put a NUL into a packet, which must still be read back.
    let is_binary = text.contains('\0') && !text.starts_with(BEGIN_BANNER);
    ensure!(
        !had_errors && !is_binary,
        "{name} is binary, or text in an encoding other than UTF-8; convert it or leave it out"
    );
    Ok(text.into_owned())
}

pub fn name(file: &Path) -> String {
    match file.as_os_str() == STDIN {
        true => "stdin".to_owned(),
        false => file.to_string_lossy().into_owned(),
    }
}

/// One body for each chunk, with its findings and with no more trust than the ledger gives it.
pub fn bodies(chunks: Vec<Chunk>, default_label: Label, ledger: &Ledger) -> Result<Vec<Body>> {
    let (settings, problems) = config::load(&[&current_dir()?]);
    let scanner = ConfiguredScanner::new(&settings);
    let (mut bodies, mut claims) = (Vec::new(), Vec::new());
    for chunk in chunks {
        let scan = |text: &str| scanner.scan(text, chunk.path.as_deref());
        let flags = flags(&chunk.text, &ledger.scan_as_read(&chunk.text, None, scan));
        let claimed = chunk.label.unwrap_or(default_label);
        let mut body = Body::new(chunk.text, chunk.source.unwrap_or_default(), claimed);
        for hash in chunk.parents {
            body = body.inheriting(&parent(ledger, hash)?);
        }
        bodies.push(body.with_flags(flags));
        claims.push(claimed);
    }
    let bodies = ledger.recall_all(bodies)?;
    for (body, claimed) in bodies.iter().zip(claims) {
        let Provenance { hash, label, .. } = body.provenance();
        if claimed == Label::Internal && *label != claimed {
            let (source, hash) = (history::name(body.source()), hash.short());
            warn(format_args!(
                "{source} ({hash}) stays {label}, as the ledger has it"
            ));
        }
    }
    problems.iter().for_each(warn);
    scanner.problems().iter().for_each(warn);
    Ok(bodies)
}

/// A parent that the ledger has never seen is of unknown origin.
pub fn parent(ledger: &Ledger, hash: BodyHash) -> Result<Provenance> {
    Ok(ledger.provenance(hash)?.unwrap_or(Provenance {
        hash,
        label: Label::Unknown,
        parents: Vec::new(),
    }))
}

fn flags(text: &str, report: &Report) -> Vec<Flag> {
    let found = report.findings.iter().map(|finding| {
        let rule = scanner::model_safe_name(&finding.rule);
        (rule, finding.severity, finding.span.clone())
    });
    let unscanned = (report.incomplete).map(|_| (UNSCANNED, Severity::High, 0..text.len()));
    let mut lines = LineCounter::new(text);
    let flags = unscanned.into_iter().chain(found);
    let flags = flags.map(|(rule, severity, span)| Flag {
        rule: rule.to_owned(),
        severity: severity.to_string().to_lowercase(),
        line: lines.line_at(span.start),
        start: span.start,
        end: span.end,
    });
    flags.collect()
}
