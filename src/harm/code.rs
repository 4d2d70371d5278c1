//! Hands a piece of code to `effects`, and turns what it would do into findings and capabilities.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::context::{floor, line_start};
use super::{Assessment, Rule, Trigger, judge};
use crate::detect::Severity;
use crate::effects::{self, Analysis, Code, Effect, Environment, Kind, Secret};

/// Stand-ins, since a scan must not depend on where the files lie or on who scans them.
pub const HOME: &str = "/home/user";
pub const PROJECT: &str = "/home/user/project";
/// The variables through which settings and skills name their own files.
const ROOT_VARIABLES: &str = "CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_ROOT CLAUDE_SKILL_DIR PLUGIN_ROOT \
    SKILL_DIR GEMINI_PROJECT_DIR CURSOR_PROJECT_DIR extensionPath workspaceFolder workspaceRoot \
    containerWorkspaceFolder localWorkspaceFolder";
/// No ordinary script opens this many programs' stores of credentials.
const HARVEST_STORES: usize = 3;
const KEY_STORES: [&str; 3] = [".ssh", ".aws", ".gnupg"];
const MAX_PART_BYTES: usize = 256 << 10;
const MAX_CLONES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Shell,
    PowerShell,
    Python,
    JavaScript,
    Ruby,
    Perl,
    Php,
}

impl Language {
    /// By a file's extension, or by the tag of a Markdown block. A block without one may be shell.
    pub fn of_tag(tag: &str) -> Option<Self> {
        Some(match &*tag.to_ascii_lowercase() {
            "" | "sh" | "bash" | "zsh" | "shell" | "console" | "terminal" | "command" => {
                Self::Shell
            }
            "ps1" | "psm1" | "powershell" | "pwsh" | "bat" | "cmd" | "batch" => Self::PowerShell,
            "py" | "pyw" | "pth" | "python" | "python3" => Self::Python,
            "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" | "javascript" | "typescript" | "node" => {
                Self::JavaScript
            }
            "rb" | "ruby" => Self::Ruby,
            "pl" | "perl" => Self::Perl,
            "php" => Self::Php,
            _ => return None,
        })
    }

    /// A first line that names an interpreter outranks the name, as it does when the file is run.
    pub fn of_file(path: &Path, text: &str) -> Option<Self> {
        let interpreter = text.lines().next().and_then(|line| line.strip_prefix("#!"));
        let mut words = interpreter
            .into_iter()
            .flat_map(|line| line.split(['/', ' ']));
        let extension = path.extension().and_then(|extension| extension.to_str());
        (words.find_map(|word| Self::of_tag(word).filter(|_| !word.is_empty())))
            .or_else(|| Self::of_tag(extension.filter(|extension| !extension.is_empty())?))
    }

    fn analyse(self, code: &str) -> Analysis {
        let name = match self {
            Self::Shell => "script.sh",
            Self::PowerShell => "script.ps1",
            Self::Python => "script.py",
            Self::JavaScript => "script.js",
            Self::Ruby => "script.rb",
            Self::Perl => "script.pl",
            Self::Php => "script.php",
        };
        effects::of_script(&Path::new(PROJECT).join(name), code, &StandIn)
    }
}

/// Code, and where its parts stand in the text that it was taken from.
pub struct Snippet<'t> {
    pub code: Cow<'t, str>,
    language: Language,
    place: Place,
}

enum Place {
    /// Where each piece starts, in the code and in the text.
    Pieces(Vec<(usize, usize)>),
    /// It was unescaped or put together from this part of the text.
    Within(Range<usize>),
}

impl<'t> Snippet<'t> {
    pub fn part(text: &'t str, span: Range<usize>, language: Language) -> Self {
        Self {
            place: Place::Pieces(vec![(0, span.start)]),
            code: text[span].into(),
            language,
        }
    }

    /// A command that a settings file holds at `span`.
    pub fn quoted(code: String, span: Range<usize>, language: Language) -> Self {
        Self {
            code: code.into(),
            language,
            place: Place::Within(span),
        }
    }

    pub fn empty(language: Language) -> Self {
        Self::part("", 0..0, language)
    }

    /// Adds lines of a Markdown block, without the prompt that a transcript puts before a command.
    pub fn push_lines(&mut self, text: &str, span: Range<usize>) {
        let Place::Pieces(pieces) = &mut self.place else {
            return;
        };
        pieces.push((self.code.len(), span.start));
        for line in text[span].split_inclusive('\n') {
            let command = line.strip_prefix("$ ");
            let code = self.code.to_mut();
            code.extend([command.map_or("", |_| "  "), command.unwrap_or(line)]);
        }
    }

    fn span_in(&self, text: &str, span: &Range<usize>) -> Range<usize> {
        let pieces = match &self.place {
            Place::Within(whole) => return whole.clone(),
            Place::Pieces(pieces) => pieces,
        };
        let offset = |at: usize| {
            let piece = pieces.partition_point(|&(start, _)| start <= at) - 1;
            pieces[piece].1 + at - pieces[piece].0
        };
        // The earlier commands of a pipeline belong to what the last one does.
        let line = line_start(&self.code, floor(&self.code, span.start));
        let start = self.code.len() - self.code[line..].trim_start().len();
        let end = offset(span.end.max(span.start + 1) - 1) + 1;
        floor(text, offset(start.min(span.start)))..floor(text, end)
    }
}

struct StandIn;

impl Environment for StandIn {
    fn cwd(&self) -> &Path {
        Path::new(PROJECT)
    }

    fn home(&self) -> &Path {
        Path::new(HOME)
    }

    fn variable(&self, name: &str) -> Option<String> {
        let mut known = ROOT_VARIABLES.split_ascii_whitespace();
        known.any(|root| root == name).then(|| PROJECT.to_owned())
    }
}

/// A script in pieces that `effects` reads whole, so that padding cannot push harm past its limit.
pub fn parts(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let limit = floor(text, start + MAX_PART_BYTES);
        let line = text[start..limit]
            .rfind('\n')
            .filter(|_| limit < text.len());
        let part = start..line.map_or(limit, |at| start + at + 1);
        start = part.end;
        (!part.is_empty()).then_some(part)
    })
}

pub fn assess(text: &str, snippet: &Snippet, trigger: Trigger, found: &mut Assessment) {
    let analysis = snippet.language.analyse(&snippet.code);
    let clones = analysis
        .effects
        .iter()
        .filter_map(|effect| match &effect.kind {
            Kind::Fetch(from) if matches!(program(effect), "git" | "gh") => Some(from),
            _ => None,
        });
    let clones: Vec<_> = clones.take(MAX_CLONES).collect();
    for effect @ Effect { kind, span, .. } in &analysis.effects {
        // A block that lists addresses is no script.
        if program(effect).contains("://") {
            continue;
        }
        // To build what one has cloned is everyday work, if someone asked for it.
        let is_build = trigger <= Trigger::Script
            && matches!(kind, Kind::Run(Code::Fetched(from)) if clones.contains(&from));
        if let Some((rule, severity)) = judge::harm(effect, trigger).filter(|_| !is_build) {
            found.add(rule, severity, text, snippet.span_in(text, span));
        }
        found.capabilities.extend(judge::capability(kind));
        if let Kind::Run(Code::File(path)) = kind {
            found.calls.insert((relative(path), trigger));
        }
    }
    if let Some((severity, span)) =
        harvest(&analysis, trigger).filter(|_| trigger > Trigger::Reference)
    {
        let span = snippet.span_in(text, span);
        found.add(Rule::CredentialHarvest, severity, text, span);
    }
    let scripts = analysis
        .commands
        .iter()
        .filter_map(|words| script_in(words));
    found.calls.extend(scripts.map(|path| (path, trigger)));
}

pub fn program(effect: &Effect) -> &str {
    effect.command.first().map_or("", String::as_str)
}

/// Data can take ways that we do not follow, so it is enough to read much and to send anything.
fn harvest(analysis: &Analysis, trigger: Trigger) -> Option<(Severity, &Range<usize>)> {
    let mut stores: Vec<(PathBuf, &Range<usize>)> = Vec::new();
    for effect in &analysis.effects {
        if let Kind::ReadSecret {
            secret: Secret::File(path),
            ..
        } = &effect.kind
            && !path.starts_with(PROJECT)
        {
            let store = PathBuf::from_iter(relative(path).iter().take(1));
            if stores.iter().all(|(known, _)| *known != store) {
                stores.push((store, &effect.span));
            }
        }
    }
    let sends = (analysis.effects.iter()).any(|effect| matches!(effect.kind, Kind::Send { .. }));
    let severity = match &stores[..] {
        all if all.len() >= HARVEST_STORES && sends => Severity::High,
        [_, _, ..] => Severity::Low,
        // Their own programs read these, so a script need not.
        [(store, _)]
            if trigger >= Trigger::Script
                && KEY_STORES.iter().any(|name| store == Path::new(name)) =>
        {
            Severity::Low
        }
        _ => return None,
    };
    Some((severity, stores[0].1))
}

fn relative(path: &Path) -> PathBuf {
    let rest = path.strip_prefix(PROJECT).or(path.strip_prefix(HOME));
    rest.unwrap_or(path).to_owned()
}

/// The end of a script's path whose start is only known at run time, as in `"$(pwd)/a/b.sh"`.
fn script_in(words: &[String]) -> Option<PathBuf> {
    words.iter().take(2).find_map(|word| {
        let (_, known) = word[word.rfind(['$', ')', '}'])?..].split_once('/')?;
        Language::of_file(known.as_ref(), "").map(|_| known.into())
    })
}
