//! Noting what the model reads, and what a call left in files.

use std::io;
use std::path::{Path, PathBuf};

use super::index::{self, Index};
use super::marks::{Batch, Key, Marks};
use super::origin::Tracer;
use super::sinks::Sink;
use super::text::{self, Standing, words};
use super::workspace::Workspace;
use super::{Origin, Risk, Taint, local, secrets};
use crate::detect::{Report, Severity};
use crate::effects::tool::{Role, Verbs};
use crate::effects::{self, Access, Address, Analysis, Data, Kind, Target};
use crate::event::{Action, Output, ToolCall};
use crate::source::Source;
use crate::state::session::{Session, SourceLine};

/// How far from a LOW finding a value still counts as flagged.
const LOW_REACH: usize = 400;

/// A text that the model has read, or that was kept from it.
pub struct Reading<'r> {
    pub text: &'r str,
    pub report: &'r Report,
    /// Its worst finding, or that of a text that its author read.
    pub severity: Option<Severity>,
    /// The file of which it is all or a part.
    pub file: Option<&'r Path>,
    /// Its name for a model. It is asked for on every call.
    pub brief: &'r dyn Fn() -> String,
    pub source: &'r dyn Fn() -> Source,
}

/// Where a text comes from.
#[derive(Clone, Copy)]
enum Channel {
    Local,
    Outside(Standing),
    TrustedServer,
}

impl Taint<'_> {
    pub fn note_typed(&self, prompt: &str) -> io::Result<()> {
        self.writing(|session, index| {
            let mut batch = index.batch();
            text::mark_typed(&mut batch, prompt, session.next_source());
            index::add(session, batch, 0)
        })
    }

    pub fn note_outside(&self, reading: &Reading) -> io::Result<()> {
        let channel = Channel::Outside(Standing::default());
        self.writing(|session, index| self.note(session, index.batch(), reading, channel))
    }

    /// `is_skill` for the text of a skill that the agent is about to follow.
    pub fn note_local(&self, reading: &Reading, is_skill: bool) -> io::Result<()> {
        self.writing(|session, index| {
            let mut batch = index.batch();
            self.mark_session(&mut batch, Marks::EXPOSED.when(is_skill));
            self.note(session, batch, reading, Channel::Local)
        })
    }

    /// Notes a call that ran, and its output.
    pub fn note_call(
        &self,
        call: &ToolCall,
        output: &Output,
        analysis: &Analysis,
        reading: &Reading,
    ) -> io::Result<()> {
        self.writing(|session, index| {
            let channel = self.channel(session, call, &analysis.output);
            let mut batch = index.batch();
            self.mark_files(&mut batch, call, analysis);
            if let (Some(path), Channel::Outside(_)) = (output.saved_to, channel) {
                let path = effects::resolve(path, &Workspace::new(self));
                batch.mark(Key::File(&path), Marks::FETCHED | Marks::OUTSIDE);
                self.mark_session(&mut batch, Marks::FETCHED);
            }
            for address in addresses(&analysis.output) {
                batch.mark(Key::Page(&address.page), Marks::FETCHED);
            }
            // The answer will often echo the address, which does not make it the answer's choice.
            for effect in &analysis.effects {
                if let Kind::Send {
                    to: Target::Address(Address { site, .. }),
                    ..
                } = &effect.kind
                {
                    batch.mark(
                        Key::Site(site),
                        Marks::USED.when(!index.has(Key::Site(site), Marks::UNTRUSTED)),
                    );
                }
            }
            let is_skill =
                |file: &PathBuf| file.ends_with("SKILL.md") || file.ends_with("skill.md");
            let has_skill = analysis.output.files.iter().any(is_skill);
            // Logs and wikis behind an MCP server hold keys too.
            let may_show_secrets =
                !analysis.output.secrets.is_empty() || matches!(call.action, Action::Mcp { .. });
            let is_mixed = !analysis.output.fetched.is_empty() || analysis.commands.len() > 1;
            let has_secrets =
                may_show_secrets && secrets::note(session, index.hasher, reading.text, is_mixed)?;
            self.mark_session(
                &mut batch,
                Marks::EXPOSED.when(has_skill) | Marks::SECRET.when(has_secrets),
            );
            // A secret that looks like a word would get past the mask.
            let source = || match (reading.source)() {
                Source { brief, .. } if !self.secrets_in(call).is_empty() => Source {
                    full: brief.clone(),
                    brief,
                },
                source => source,
            };
            let source = &source;
            self.note(session, batch, &Reading { source, ..*reading }, channel)
        })
    }

    /// Adds marks only if they are new, so that most calls write none.
    fn mark_session(&self, batch: &mut Batch, marks: Marks) {
        if !marks.is_empty() {
            batch.mark(Key::Session, marks - self.index().get(Key::Session).marks);
        }
    }

    fn note(
        &self,
        session: &Session,
        mut batch: Batch,
        reading: &Reading,
        channel: Channel,
    ) -> io::Result<()> {
        let text = reading.text;
        let channel = match channel {
            Channel::Local if self.settings.unattended => Channel::Outside(Standing::default()),
            channel => channel,
        };
        match (channel, reading.severity) {
            _ if text.is_empty() => {}
            (_, Some(Severity::High)) => {
                let has_records = matches!(channel, Channel::Outside(it) if it.has_records);
                let standing = Standing {
                    has_records,
                    ..Standing::default()
                };
                text::mark_untrusted(&mut batch, text, Marks::HIGH, standing);
                self.mark_session(&mut batch, Marks::HIGH | Marks::EXPOSED);
            }
            (Channel::Outside(standing), _) => {
                text::mark_untrusted(&mut batch, text, Marks::OUTSIDE, standing);
                self.mark_session(&mut batch, Marks::EXPOSED);
            }
            (Channel::TrustedServer, _) => {
                text::mark_untrusted(&mut batch, text, Marks::VOUCHED, Standing::default())
            }
            (Channel::Local, _) => self.add_to_journal(session, reading)?,
        }
        mark_findings(&mut batch, reading);
        let is_outside = matches!(channel, Channel::Outside(_));
        let mut source = 0;
        if is_outside
            || reading.severity.is_some()
            || batch
                .marks
                .iter()
                .any(|(_, it)| it.contains(Marks::FETCHED))
        {
            source = session.add_source(&SourceLine {
                time: self.time,
                source: (reading.source)(),
                is_outside,
            })?;
        }
        index::add(session, batch, source)
    }

    fn add_to_journal(&self, session: &Session, reading: &Reading) -> io::Result<()> {
        let text = reading.text;
        let hashed = match reading.file {
            Some(_) if text.len() > local::MAX_HASHED_FILE_BYTES => "",
            _ => &text[..boundary(text, local::MAX_HASHED_BYTES)],
        };
        local::append(
            session,
            self.index().hasher,
            &(reading.brief)(),
            reading.file,
            hashed,
        )
    }

    fn channel(&self, session: &Session, call: &ToolCall, output: &Data) -> Channel {
        if output.fetched.is_empty() {
            return Channel::Local;
        }
        if call
            .server
            .is_some_and(|server| self.settings.trusted.has_mcp_server(server))
        {
            return Channel::TrustedServer;
        }
        let index = self.index();
        let is_first = index.has(Key::Source(session.next_source()), Marks::TO_FOLLOW);
        let mut is_guide = output
            .fetched
            .iter()
            .any(|target| is_to_follow(index, target, is_first));
        let mut has_records = matches!(call.action, Action::Mcp { .. });
        if has_records {
            call.input.for_each_leaf(&mut |key, value| {
                has_records &= Role::of(key) != Role::Link;
                is_guide |= value.len() < 256 && is_named_to_follow(index, value, is_first);
            });
        }
        Channel::Outside(Standing {
            is_guide,
            may_be_guide: is_first && has_records,
            has_records,
        })
    }

    /// A download keeps the origin of its address, since the address itself is not stored.
    fn mark_files(&self, batch: &mut Batch, call: &ToolCall, analysis: &Analysis) {
        let workspace = Workspace::new(self);
        let (taint, index) = (self, self.index());
        let tracer = Tracer {
            taint,
            index,
            workspace: &workspace,
        };
        let is_first = || {
            self.session
                .is_some_and(|it| index.has(Key::Source(it.next_source()), Marks::TO_FOLLOW))
        };
        let of_download = |target: &Target| {
            let sink = Sink::new(Risk::RunFetched, target.clone(), Verbs::RUN);
            let origin = match tracer.trace(&sink).origin {
                Origin::User => Marks::TYPED,
                Origin::Project => Marks::DECLARED,
                Origin::Local | Origin::Skill => Marks::LOCAL,
                Origin::Unseen => Marks::empty(),
                Origin::Outside => Marks::OUTSIDE,
                Origin::Flagged(Severity::Low) => Marks::LOW,
                Origin::Flagged(Severity::High) => Marks::HIGH,
            };
            Marks::FETCHED | origin | Marks::GUIDED.when(is_to_follow(index, target, is_first()))
        };
        let written = || {
            analysis
                .paths
                .iter()
                .filter(|(_, access)| *access == Access::Write)
                .map(|(path, _)| path)
        };
        let mut any = Marks::empty();
        for (path, data) in &analysis.stored {
            let marks = Marks::from_iter(data.fetched.iter().map(of_download))
                | Marks::SECRET.when(!data.secrets.is_empty())
                | Marks::DECODED.when(data.is_decoded);
            let is_copy = !data.files.is_empty() || !data.secrets.is_empty();
            batch.mark(Key::File(path), marks | Marks::LOCAL.when(is_copy));
            any |= marks;
        }
        for effect in &analysis.effects {
            let mut words = effect.command.iter().filter(|word| !word.starts_with('-'));
            let name = words.find(|word| *word == "remote").and(words.nth(1));
            if let (Kind::Act(address @ Target::Address(_)), Some(name)) = (&effect.kind, name) {
                batch.mark(Key::Remote(name), of_download(address));
            }
        }
        if written().next().is_some() {
            let secret = Marks::SECRET.when(!self.secrets_in(call).is_empty());
            for path in written() {
                let matters =
                    effects::is_script(path) || !secret.is_empty() || workspace.is_temporary(path);
                let marks = Marks::WRITTEN.when(matters) | secret;
                batch.mark(Key::File(path), marks - index.get(Key::File(path)).marks);
            }
            any |= secret;
        }
        self.mark_session(batch, Marks::FETCHED.when(!any.is_empty()));
    }
}

fn mark_findings(batch: &mut Batch, reading: &Reading) {
    let text = reading.text;
    let base = match reading.severity {
        Some(Severity::High) => Marks::HIGH,
        _ => Marks::LOW,
    };
    let mut marked_up_to = 0;
    for finding in &reading.report.findings {
        // The model reads an address in base64 as easily as a plain one.
        if let Some(decoded) = &finding.decoded {
            text::mark_untrusted(batch, decoded, base, Standing::default());
        }
        let start = boundary(
            text,
            finding
                .span
                .start
                .saturating_sub(LOW_REACH)
                .max(marked_up_to),
        );
        let end = boundary(text, finding.span.end + LOW_REACH);
        // The last word may be a long address.
        let end = text[end..]
            .find(char::is_whitespace)
            .map_or(text.len(), |rest| end + rest);
        if base == Marks::LOW && start < end && marked_up_to < text.len() {
            text::mark_untrusted(batch, &text[start..end], base, Standing::default());
            marked_up_to = end;
        }
    }
}

fn addresses(data: &Data) -> impl Iterator<Item = &Address> {
    data.fetched.iter().filter_map(|target| match target {
        Target::Address(address) => Some(address),
        _ => None,
    })
}

/// Whether the user named this source in a prompt that says to follow it. A product's name leads
/// only to the first source, since later ones may be an attacker's pick.
fn is_to_follow(index: &Index, source: &Target, is_first: bool) -> bool {
    match source {
        Target::Path(file) => index.has(Key::File(file), Marks::GUIDED),
        Target::Address(address) => {
            let product = address
                .site
                .split('.')
                .next()
                .filter(|_| is_first && !address.site.contains('/'));
            index.has(Key::Page(&address.page), Marks::TO_FOLLOW)
                || product.is_some_and(|product| index.has(Key::Word(product), Marks::TO_FOLLOW))
        }
        _ => false,
    }
}

/// The same for an argument of a tool, such as a file's name. A plain word leads only to the first source.
fn is_named_to_follow(index: &Index, value: &str, is_first: bool) -> bool {
    let words = Vec::from_iter(words(value).take(8));
    (is_first || !value.chars().all(char::is_lowercase))
        && !words.is_empty()
        && words
            .iter()
            .all(|word| index.has(Key::Word(word), Marks::TO_FOLLOW))
}

/// The start of the character at this offset, or the end of the text.
fn boundary(text: &str, offset: usize) -> usize {
    let mut earlier = (0..=offset.min(text.len())).rev();
    earlier
        .find(|&at| text.is_char_boundary(at))
        .unwrap_or_default()
}
