//! Scans one part of a message under the user's settings, records it, and tells the user.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::Server;
use super::json::{self, Object};
use super::messages::{self, Flagged};
use crate::agent::content;
use crate::boundary::BodyHash;
use crate::config::{self, Settings};
use crate::detect::{self, Report, Severity};
use crate::event::Document;
use crate::mask;
use crate::report::{note, warn};
use crate::scanner::ConfiguredScanner;
use crate::state::ledger::{
    self, Action, Context, FlaggedText, Ledger, Source, unscanned_fingerprint,
};
use crate::state::mcp::{self as shared, News};

/// A proxy runs for days, and a change of the settings should not need a restart.
const SETTINGS_LIFETIME: Duration = Duration::from_secs(2);
const MAX_REMEMBERED: usize = 4096;
/// Of a longer definition, only the hash is kept.
const MAX_DEFINITION_BYTES: usize = 64 << 10;
/// Unreadable lines are recorded until there have been this many.
const MAX_BAD_LINES: usize = 10;
/// Past this many, a look at the allowances for each would stall the relay.
const FLOOD_OF_BAD_LINES: usize = 1000;

/// What stands or falls as one.
pub struct Part<'a> {
    /// In our own words, such as "a tool's description".
    pub what: &'static str,
    /// The tool, prompt or resource. The server may have chosen it.
    pub name: &'a str,
    pub json: &'a str,
    /// It describes the server, so every session that uses the server reads it.
    pub is_definition: bool,
}

pub enum Verdict {
    Pass,
    /// With the warning for the model.
    Warn(String),
    /// With the notice for the model.
    Withhold(String),
}

pub struct Guard {
    server: Server,
    context: Context,
    ledger: Ledger,
    settings: Settings,
    scanner: ConfiguredScanner,
    loaded: Option<Instant>,
    /// What was said and recorded already, so that a flood or a second listing repeats nothing.
    said: HashSet<BodyHash>,
    bad_lines: usize,
}

/// The text of a part, and what was found in it.
#[derive(Default)]
struct Scanned {
    text: String,
    report: Report,
    /// Why some or all of it was not scanned.
    unscanned: Option<String>,
}

impl Guard {
    pub fn new(server: Server) -> Self {
        let context = Context {
            project: server.project.clone(),
            ..Context::default()
        };
        Self {
            server,
            ledger: Ledger::new(context.clone()),
            context,
            settings: Settings::default(),
            scanner: ConfiguredScanner::default(),
            loaded: None,
            said: HashSet::new(),
            bad_lines: 0,
        }
    }

    /// The client's name for itself, which goes on each record.
    pub fn set_agent(&mut self, name: &str) {
        self.context.agent = mask::shorten(name).to_owned();
        self.close_ledger();
    }

    /// Called after each line, so that neither a failure nor a cache outlasts it.
    pub fn close_ledger(&mut self) {
        self.ledger = Ledger::new(self.context.clone());
    }

    pub fn judge(&mut self, part: &Part) -> Verdict {
        self.refresh();
        let mut scanned = Scanned::default();
        for json in segments(part) {
            let document = Document::parse(json.into());
            self.scan(&content::output(document.root()).text, &mut scanned);
            if document.fault.is_some() {
                scanned.unscanned = Some("it is nested too deeply".to_owned());
            }
        }
        if scanned.unscanned.is_some() && self.ledger.allows(unscanned_fingerprint(&scanned.text)) {
            scanned.unscanned = None;
        }
        if scanned.report.findings.is_empty() && scanned.unscanned.is_none() {
            return Verdict::Pass;
        }
        self.flag(part, &scanned)
    }

    /// Announces a line that could not be read, and says whether to withhold it. `line` is empty
    /// if it is too large to keep.
    pub fn withholds_line(&mut self, line: &str, cause: &str) -> bool {
        self.refresh();
        let may_be_allowed = !line.is_empty() && self.bad_lines < FLOOD_OF_BAD_LINES;
        if may_be_allowed && self.ledger.allows(unscanned_fingerprint(line)) {
            return false;
        }
        self.bad_lines += 1;
        if self.bad_lines <= MAX_BAD_LINES {
            let scanned = Scanned {
                text: line.to_owned(),
                report: Report::default(),
                unscanned: Some(cause.to_owned()),
            };
            let part = Part {
                what: "a line",
                name: "",
                json: "",
                is_definition: false,
            };
            self.flag(&part, &scanned);
        } else if self.bad_lines.is_power_of_two() {
            warn(format_args!(
                "{} lines of the server were not scanned so far",
                self.bad_lines
            ));
        }
        self.settings.injection_blocking
    }

    /// Keeps each `(name, json)`, and tells the user of those that have changed.
    pub fn remember_tools(&mut self, tools: &[(String, &str)]) {
        let mut names = HashSet::new();
        let distinct = tools.iter().filter(|(name, _)| names.insert(name));
        let definitions = Vec::from_iter(distinct.map(|(name, json)| {
            let mut value = json::value(json);
            value.sort_all_objects();
            let mut text = format!("{value:#}");
            if text.len() > MAX_DEFINITION_BYTES {
                text = format!("a long definition with the SHA-256 {}", BodyHash::of(&text));
            }
            (mask::shorten(name), text)
        }));
        if definitions.is_empty() {
            return;
        }
        let name = self.server.name();
        match self
            .ledger
            .remember_tools(&self.server.key(), &name, &definitions)
            .as_deref()
        {
            Ok([]) => {}
            Ok(changed @ [first, ..]) => {
                let news = News {
                    message: Some(messages::changed(&name, *first, changed.len())),
                    hash: *first,
                    severity: Severity::Low,
                    is_withheld: false,
                    is_definition: false,
                    source: String::new(),
                    text: String::new(),
                };
                self.tell(&news);
            }
            Err(error) => self.warn_once(format!("changes of tools go unnoticed: {error}")),
        }
    }

    fn refresh(&mut self) {
        if self
            .loaded
            .is_some_and(|time| time.elapsed() < SETTINGS_LIFETIME)
        {
            return;
        }
        let (settings, problems) = config::load(&[&self.server.project]);
        (self.scanner, self.settings) = (ConfiguredScanner::new(&settings), settings);
        self.loaded = Some(Instant::now());
        let problems = problems.iter().map(ToString::to_string);
        for problem in problems.chain(self.scanner.problems()) {
            self.warn_once(problem);
        }
    }

    /// Adds `text` and its findings to `scanned`.
    fn scan(&self, text: &str, scanned: &mut Scanned) {
        let scan = |view: &str| self.scanner.scan_from(view, None, detect::Source::Server);
        let mut report = self.ledger.scan_as_read(text, None, scan);
        self.ledger.drop_allowed(&mut report, text);
        scanned
            .text
            .extend((!scanned.text.is_empty() && !text.is_empty()).then_some('\n'));
        let offset = scanned.text.len();
        scanned.text += text;
        for mut finding in report.findings {
            finding.span = finding.span.start + offset..finding.span.end + offset;
            scanned.report.findings.push(finding);
        }
        if let Some(limit) = report.incomplete {
            scanned.unscanned = Some(limit.to_string());
        }
    }

    fn flag(&mut self, part: &Part, scanned: &Scanned) -> Verdict {
        let flagged = Flagged {
            what: part.what,
            report: &scanned.report,
            unscanned: scanned.unscanned.as_deref(),
            hash: BodyHash::of(&scanned.text),
        };
        let severity = flagged.severity();
        let is_withheld = self.settings.injection_blocking && severity == Severity::High;
        if self.is_new(&format!("{} {is_withheld} {}", flagged.hash, part.name)) {
            self.record(part, scanned, is_withheld);
            let outcome = match (is_withheld, part.json.is_empty()) {
                (true, _) => "It was withheld.",
                (false, true) => "It was passed on.",
                (false, false) => "It was passed on with a warning.",
            };
            let news = News {
                message: Some(flagged.for_user(&self.server.name(), outcome)),
                hash: flagged.hash,
                severity,
                is_withheld,
                is_definition: part.is_definition,
                source: format!("{} of an MCP server", part.what),
                text: text_for_taint(scanned, part.is_definition),
            };
            // A stray line with no JSON in it reaches no model, so it is not worth a message in each session.
            match part.json.is_empty() && !scanned.text.is_empty() && !scanned.text.contains('{') {
                true => news.message.iter().for_each(note),
                false => self.tell(&news),
            }
        }
        match (is_withheld, part.is_definition || part.json.is_empty()) {
            (true, _) => Verdict::Withhold(flagged.notice()),
            (false, true) => Verdict::Warn(flagged.warning("")),
            // Without a reference, the hook only warns a second time.
            (false, false) => {
                Verdict::Warn(flagged.warning(&shared::reference(severity).unwrap_or_default()))
            }
        }
    }

    fn record(&mut self, part: &Part, scanned: &Scanned, is_withheld: bool) {
        let source = format!("{}/{}", self.server.name(), part.name);
        let source = source.trim_end_matches('/');
        let flagged = FlaggedText {
            tool: ledger::PROXY,
            // A resource's address may hold a secret, and a mere name would be masked as one.
            source: match part.name.contains(':') {
                true => Source::Other(source),
                false => Source::File(source),
            },
            text: &scanned.text,
            first_line: 1,
            findings: &scanned.report.findings,
            unscanned: scanned.unscanned.is_some(),
            action: match (is_withheld, scanned.text.is_empty()) {
                (false, _) => Action::Warned,
                (true, false) => Action::Withheld,
                (true, true) => Action::Stopped,
            },
        };
        if let Err(error) = self
            .ledger
            .record_text(&flagged, self.settings.retention_days)
        {
            self.warn_once(format!("the evidence was not kept: {error}"));
        }
    }

    fn tell(&mut self, news: &News) {
        news.message.iter().for_each(note);
        if let Err(error) = shared::publish(&self.server.project, news) {
            self.warn_once(format!("the hook cannot be told of findings: {error}"));
        }
    }

    fn warn_once(&mut self, message: String) {
        if self.is_new(&message) {
            warn(message);
        }
    }

    fn is_new(&mut self, key: &str) -> bool {
        if self.said.len() == MAX_REMEMBERED {
            self.said.clear();
        }
        self.said.insert(BodyHash::of(key))
    }
}

/// A tool's content is scanned apart from the rest of its result, as the hook gets it, so that one
/// allowance serves both.
fn segments(part: &Part) -> Vec<String> {
    let result = Object::parse(part.json).filter(|_| !part.is_definition);
    let Some(mut rest) = result.filter(|result| result.has("content")) else {
        return vec![part.json.to_owned()];
    };
    let mut segments = Vec::new();
    for key in ["content", "structuredContent"] {
        segments.extend(rest.get(key).map(str::to_owned));
        rest.remove(key);
    }
    rest.0
        .retain(|(key, value)| key != "isError" || !matches!(&**value, "true" | "false"));
    segments.extend((!rest.0.is_empty()).then(|| rest.to_string()));
    segments
}

/// A definition is public. A result may hold secrets, so only masked passages of it are kept.
fn text_for_taint(scanned: &Scanned, is_definition: bool) -> String {
    const PASSAGE_BYTES: usize = 320;
    const MAX_PASSAGES: usize = 20;
    let (text, mut parts) = (&scanned.text, Vec::new());
    let floor = |offset: usize| {
        (0..=offset)
            .rfind(|&at| text.is_char_boundary(at))
            .unwrap_or(0)
    };
    let is_whole = is_definition && text.len() <= MAX_DEFINITION_BYTES;
    parts.extend(is_whole.then(|| text.clone()));
    for finding in scanned.report.findings.iter().take(MAX_PASSAGES) {
        let span = finding.span.start..floor(text.len().min(finding.span.start + PASSAGE_BYTES));
        parts.extend((!is_whole).then(|| mask::passage(text, &span).text));
        let decoded = finding.decoded.iter();
        parts.extend(decoded.map(|text| mask::passage(text, &(0..text.len())).text));
    }
    parts.join("\n")
}
