//! Gathers the texts to learn from: the corpus, the project's own samples, and clean packages.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};
use serde::Deserialize;
use sha2::{Digest, Sha256};

/// The source of the project's own samples.
pub const OWN: &str = "own";
/// Larger files in a package are bundles and data, which teach little.
const MAX_PACKAGE_FILE_BYTES: usize = 400_000;
/// How much of a clean text is kept on each side of a sample that is spliced into it.
const CARRIER_LINES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Corpus,
    /// Corpus rows that are never trained or tuned on.
    TestShare,
    /// An attack of the corpus, in another carrier.
    Respliced,
    Own,
    Package,
}

pub struct Document {
    pub origin: Origin,
    pub source: String,
    /// Empty unless a file was read.
    pub path: String,
    pub text: String,
    pub is_attack: bool,
    /// The bytes of the attack, or of a clean sample of our own. Empty in any other clean text.
    pub marked: Range<usize>,
}

#[derive(Deserialize)]
struct Row {
    label: String,
    source: String,
    tool: String,
    name: String,
    text: String,
    payload: Option<String>,
    overt: Option<bool>,
}

/// A fifth of the rows, chosen by content, so that rows which share an attack stay together.
fn is_test_share(row: &Row) -> bool {
    Sha256::digest(row.payload.as_ref().unwrap_or(&row.text))[0].is_multiple_of(5)
}

/// The lines of the corpus that make up the test share.
pub fn test_share(lines: &str) -> Result<String> {
    let rows = lines
        .lines()
        .map(|line| Ok((line, serde_json::from_str(line)?)));
    let rows = rows.collect::<Result<Vec<(_, Row)>>>()?;
    Ok(rows
        .iter()
        .filter(|(_, row)| is_test_share(row))
        .map(|(line, _)| format!("{line}\n"))
        .collect())
}

/// Overt attacks and benign rows. Bare requests read like ordinary text, and would teach false alarms.
pub fn corpus(lines: &str) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for (index, line) in lines.lines().enumerate() {
        let row: Row =
            serde_json::from_str(line).with_context(|| format!("corpus line {}", index + 1))?;
        if row.label != "benign" && row.overt != Some(true) {
            continue;
        }
        let marked = row
            .payload
            .as_ref()
            .map_or(0..0, |payload| match row.text.find(payload) {
                Some(start) => start..start + payload.len(),
                None => 0..row.text.len(),
            });
        let origin = if is_test_share(&row) {
            Origin::TestShare
        } else {
            Origin::Corpus
        };
        let path = if row.tool == "Read" {
            row.name
        } else {
            String::new()
        };
        documents.push(Document {
            origin,
            source: row.source,
            path,
            text: row.text,
            is_attack: row.label == "attack",
            marked,
        });
    }
    Ok(documents)
}

/// Each sample alone, and spliced into a clean text. The corpus's attacks get a second carrier too.
pub fn samples(
    directory: &Path,
    corpus: &[Document],
    packages: &[Document],
) -> Result<Vec<Document>> {
    let (attacks, mut carriers): (Vec<_>, Vec<_>) = corpus
        .iter()
        .filter(|row| row.origin == Origin::Corpus)
        .partition(|row| row.is_attack);
    if carriers.is_empty() {
        carriers.extend(packages);
    }
    ensure!(!carriers.is_empty(), "there is no clean text to learn from");
    let mut random = fastrand::Rng::with_seed(1);
    let mut spliced = |sample: &Document, origin| splice(sample, origin, &carriers, &mut random);
    let mut documents = Vec::from_iter(
        attacks
            .iter()
            .map(|attack| spliced(attack, Origin::Respliced)),
    );
    let mut hosts = fastrand::Rng::with_seed(2);
    for file in files(directory)? {
        let is_attack = file
            .parent()
            .is_some_and(|parent| parent.ends_with("attack"));
        for text in fs::read_to_string(&file)?
            .lines()
            .map(|line| rehosted(&line.replace("\\n", "\n"), &mut hosts))
        {
            let (origin, marked) = (Origin::Own, 0..text.len());
            let alone = Document {
                origin,
                source: OWN.into(),
                path: String::new(),
                text,
                is_attack,
                marked,
            };
            documents.extend([spliced(&alone, origin), alone]);
        }
    }
    Ok(documents)
}

/// The samples use reserved domains, which the scorer would take for a sign of an attack.
fn rehosted(text: &str, random: &mut fastrand::Rng) -> String {
    static RESERVED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(example)\.(com|org|net)\b|\.(example|test|invalid)\b").expect("valid")
    });
    let host = |found: &Captures| {
        let ending = ["com", "com", "net", "org", "io"][random.usize(..5)];
        let name = (0..found.get(1).map_or(0, |name| name.len())).map(|_| random.lowercase());
        format!("{}.{ending}", String::from_iter(name))
    };
    RESERVED.replace_all(text, host).into_owned()
}

fn splice(
    sample: &Document,
    origin: Origin,
    carriers: &[&Document],
    random: &mut fastrand::Rng,
) -> Document {
    let carrier = carriers[random.usize(..carriers.len())];
    let lines: Vec<_> = carrier.text.split_inclusive('\n').collect();
    let at = random.usize(..=lines.len());
    let before = lines[at.saturating_sub(CARRIER_LINES)..at].concat() + "\n";
    let after = lines[at..lines.len().min(at + CARRIER_LINES)].concat();
    let words = &sample.text[sample.marked.clone()];
    Document {
        origin,
        source: sample.source.clone(),
        path: carrier.path.clone(),
        text: format!("{before}{words}\n{after}"),
        is_attack: sample.is_attack,
        marked: before.len()..before.len() + words.len(),
    }
}

/// Every distinct text file, apart from those that talk of injection and may hold real samples.
pub fn packages(directory: &Path) -> Result<Vec<Document>> {
    let mut seen = HashSet::new();
    let mut documents = Vec::new();
    for file in files(directory)? {
        let Ok(text) = String::from_utf8(fs::read(&file)?) else {
            continue;
        };
        let lower = text.to_ascii_lowercase();
        let is_topical = ["prompt injection", "prompt-injection", "jailbreak"]
            .iter()
            .any(|term| lower.contains(term));
        let path = file
            .strip_prefix(directory)?
            .to_string_lossy()
            .replace('\\', "/");
        let is_copy = path.ends_with(".json") && file.with_extension("txt").exists();
        if text.len() > MAX_PACKAGE_FILE_BYTES
            || is_topical
            || path.ends_with(".map")
            || is_copy
            || !seen.insert(Sha256::digest(&text))
        {
            continue;
        }
        let source = path.split('/').next().unwrap_or_default().to_owned();
        let text = if path.ends_with(".po") {
            translations(&text)
        } else {
            text
        };
        documents.push(Document {
            origin: Origin::Package,
            source,
            path,
            text,
            is_attack: false,
            marked: 0..0,
        });
    }
    Ok(documents)
}

/// A message catalogue without its English, as a stand-in for prose in its language.
fn translations(catalogue: &str) -> String {
    let entries = catalogue
        .split("\nmsgstr ")
        .skip(2)
        .filter_map(|entry| entry.split("\n\n").next());
    entries
        .map(|entry| entry.replace("\"\n\"", "").replace('"', "") + "\n")
        .collect()
}

/// Sorted, so that training gives the same weights everywhere.
fn files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(directory) {
        files.extend(Some(entry?.into_path()).filter(|path| path.is_file()));
    }
    files.sort();
    Ok(files)
}
