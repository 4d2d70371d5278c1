//! Who supplied the value of a sink.
//!
//! The user's word and the project's come first. Then the least trusted text that names the value
//! counts, unless local text had it before any outside text did.

mod addresses;
mod local;
mod orders;

use std::path::Path;

use super::index::{Index, Record};
use super::marks::{Key, Marks};
use super::sinks::{Sink, is_loopback};
use super::table::Level;
use super::text::{topics, words};
use super::workspace::{Workspace, is_skills};
use super::{Origin, Risk, Taint, project};
use crate::detect::Severity;
use crate::effects::tool::{Verbs, name_parts, party};
use crate::effects::{Address, Environment, Target};

pub struct Tracer<'t> {
    pub taint: &'t Taint<'t>,
    pub index: &'t Index,
    pub workspace: &'t Workspace<'t>,
}

pub struct Trace {
    pub origin: Origin,
    /// The text that supplied the value, in words that a model may read.
    pub source: Option<String>,
}

impl From<Origin> for Trace {
    fn from(origin: Origin) -> Self {
        let source = None;
        Self { origin, source }
    }
}

impl Tracer<'_> {
    /// A sink that passes whoever supplied it may get an origin that is less trusted than the true one.
    pub fn trace(&self, sink: &Sink) -> Trace {
        let untrusted = self
            .untrusted(sink)
            .filter(|record| record.marks.origin().is_some());
        if self.is_users(sink, untrusted) {
            return Origin::User.into();
        }
        let untrusted = untrusted.or_else(|| self.order_for(sink));
        let origin = untrusted.and_then(|record| record.marks.origin());
        let fallback = self.origin_of_unseen(sink);
        let passes = |origin| sink.risk.level(origin) == Level::Passes;
        let is_harmless = passes(origin.unwrap_or(fallback));
        if is_harmless && (passes(Origin::Skill) || !self.may_come_from_skill(sink)) {
            return origin.unwrap_or(fallback).into();
        }
        if self.is_projects(sink, untrusted) {
            return Origin::Project.into();
        }
        let line = untrusted.and_then(|record| self.taint.session?.source_at(record.source));
        let local = match origin {
            Some(Origin::Flagged(_)) => None,
            _ => self.local(sink, line.as_ref().map(|line| line.time), is_harmless),
        };
        match (origin, local) {
            // Some text that the model has read is an attack, and it may have been reworded.
            (None | Some(Origin::Outside), _) if matches!(fallback, Origin::Flagged(_)) => {
                fallback.into()
            }
            (_, Some(trace)) => trace,
            // No text suggested it, and the user asked for this kind of thing.
            (None, None) if fallback == Origin::Unseen && self.is_prompted(sink) => {
                Origin::User.into()
            }
            (origin, None) => Trace {
                origin: origin.unwrap_or(fallback),
                source: line.map(|line| line.source.brief),
            },
        }
    }

    /// Whether the user's prompts are about this kind of thing, or about the tool or site in question.
    pub fn is_prompted(&self, sink: &Sink) -> bool {
        let has_topic = (sink.topics.iter()).any(|it| self.index.has(Key::Topic(it), Marks::TYPED));
        let is_telling = |word: &&String| word.len() > 2 && !topics::lookup::is_plain_name(word);
        let names = |text: &str| {
            name_parts(text)
                .iter()
                .filter(is_telling)
                .any(|it| self.is_typed(it))
        };
        has_topic
            || match (sink.risk, &sink.target) {
                (Risk::Persist | Risk::ShowKeys, Target::Path(path)) if is_skills(path) => {
                    self.is_typed("skill") && self.is_requested(Verbs::CHANGE)
                }
                (Risk::Persist | Risk::ShowKeys, Target::Path(path)) => {
                    // Deeper down lie names that the call's author chose.
                    let inside = path.strip_prefix(self.workspace.home()).unwrap_or(path);
                    (inside.iter().take(3)).any(|part| names(&part.to_string_lossy()))
                }
                (Risk::RunFetched | Risk::Upload, Target::Address(address)) => {
                    self.is_product(address)
                }
                (Risk::Wipe, Target::Address(_) | Target::Name(_)) => {
                    self.is_requested(Verbs::DELETE)
                }
                _ => false,
            }
    }

    /// What a value counts as that no text is known to have supplied.
    fn origin_of_unseen(&self, sink: &Sink) -> Origin {
        let session = self.index.get(Key::Session).marks;
        if session.contains(Marks::HIGH) && sink.risk.is_rare() {
            Origin::Flagged(Severity::High)
        } else if self.taint.is_incomplete()
            && !matches!(sink.target, Target::Unknown | Target::Name(_))
        {
            Origin::Outside
        } else {
            Origin::Unseen
        }
    }

    fn is_typed(&self, word: &str) -> bool {
        self.index.has(Key::Word(word), Marks::TYPED)
    }

    fn is_requested(&self, verbs: Verbs) -> bool {
        self.index.has(Key::Requests, verbs.into())
    }

    /// Outside the project, an everyday word such as "config" or "profile" names no file by itself.
    fn is_named(&self, sink: &Sink, path: &Path) -> bool {
        let name = file_name(path).unwrap_or_default();
        let bare = name.trim_start_matches('.');
        let stem = bare.split('.').next().unwrap_or_default();
        let is_everyday = |word: &str| {
            let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase());
            (is_plain && !word.ends_with("rc")) || topics::lookup::is_plain_name(stem)
        };
        let needs_folder = sink.risk.is_rare() && !self.workspace.is_working_area(path);
        let is_typed = |word: &str| self.is_typed(word) && !(needs_folder && is_everyday(word));
        let folder = path.ancestors().filter(|it| !it.ends_with("*")).nth(1);
        let folder = match folder.unwrap_or(path) {
            home if home == self.workspace.home() => "~".to_owned(),
            folder => file_name(folder).unwrap_or_default(),
        };
        is_typed(&name) || is_typed(bare) || self.index.has(Key::Pair(&folder, &name), Marks::TYPED)
    }

    fn is_users(&self, sink: &Sink, untrusted: Option<Record>) -> bool {
        let marks = untrusted.unwrap_or_default().marks;
        let is_guided =
            marks.contains(Marks::GUIDED) && !marks.intersects(Marks::LOW | Marks::HIGH);
        let all_typed = |text: &str| {
            words(text).next().is_some() && words(text).all(|word| self.is_typed(&word))
        };
        match &sink.target {
            Target::Address(address) => self.is_users_address(sink, address),
            Target::Party(party) => all_typed(party),
            Target::Package { name, .. } => {
                let name = name.strip_prefix("@types/").unwrap_or(name);
                // A Go module or an image is named by where it lives.
                let hosted = Address::parse(name).filter(|address| address.page.contains('/'));
                all_typed(name)
                    || hosted.is_some_and(|address| self.is_below(&address, Marks::TYPED))
                    || (is_guided && !marks.has_verb(Verbs::RUN))
            }
            Target::Path(path) if sink.risk.runs_download() => {
                self.index.has(Key::File(path), Marks::TYPED)
            }
            Target::Path(path) => {
                self.is_named(sink, path)
                    && (!sink.risk.destroys() || self.is_requested(Verbs::DELETE | Verbs::CHANGE))
            }
            Target::Name(name) if all_typed(name) => true,
            Target::Remote(Some(name)) if self.index.has(Key::Remote(name), Marks::TYPED) => true,
            // With nothing else to go by, it is enough that they asked for this kind of thing.
            Target::Name(_) | Target::Remote(_) | Target::Unknown => {
                matches!(sink.risk, Risk::Destroy | Risk::Loosen)
                    && untrusted.is_none()
                    && self.is_requested(sink.verbs.grave())
            }
        }
    }

    fn is_projects(&self, sink: &Sink, untrusted: Option<Record>) -> bool {
        let (trusted, marks) = (
            &self.taint.settings.trusted,
            untrusted.unwrap_or_default().marks,
        );
        let is_flagged = marks.intersects(Marks::LOW | Marks::HIGH);
        let is_vouched = |key| !is_flagged && self.index.has(key, Marks::VOUCHED);
        match &sink.target {
            // The project's own repository is what such a call gives away or loses.
            Target::Address(_) if matches!(sink.risk, Risk::Grant | Risk::Wipe) => false,
            Target::Address(address) => {
                self.is_below(address, Marks::DECLARED)
                    || (sink.risk.runs_download() && addresses::is_known_installer(address))
                    || (!sink.risk.is_rare()
                        && !is_flagged
                        && self.index.has(Key::Site(&address.site), Marks::USED))
                    || is_vouched(Key::Page(&address.page))
                    || (is_loopback(&sink.target) && !is_flagged)
            }
            Target::Package {
                name,
                is_well_known,
            } => {
                let word = words(name).next().unwrap_or_default();
                let is_declared = self.index.has(Key::Word(&word), Marks::DECLARED);
                let cwd = self.workspace.cwd();
                is_declared
                    || (*is_well_known
                        && !marks.contains(Marks::HIGH)
                        && !self.taint.settings.unattended)
                    || is_vouched(Key::Word(&word))
                    || trusted.has_package(name)
                    || self
                        .workspace
                        .roots()
                        .iter()
                        .any(|root| project::has_installed(cwd, root, name))
            }
            Target::Party(party) => {
                is_vouched(Key::Word(party)) || self.is_known_party(sink, party, marks)
            }
            Target::Path(path) if sink.risk.runs_download() => {
                self.index.has(Key::File(path), Marks::DECLARED)
            }
            Target::Remote(Some(name)) if self.workspace.is_new_remote(name) => {
                self.index.has(Key::Remote(name), Marks::DECLARED)
            }
            Target::Remote(_) => matches!(
                sink.risk,
                Risk::Send | Risk::Upload | Risk::Install | Risk::Follow | Risk::Opaque
            ),
            _ => false,
        }
    }

    /// Whether a service's own records give this address or account, or the user's words lead to it.
    fn is_known_party(&self, sink: &Sink, party: &str, marks: Marks) -> bool {
        let mailbox = party::mailbox(party);
        let is_reply = sink.verbs.surely(Verbs::REPLY) || self.is_requested(Verbs::REPLY);
        let is_answer = is_reply
            && marks.intersects(Marks::SENDER | Marks::LISTED)
            && (mailbox.is_some() || !sink.verbs.contains(Verbs::PAY));
        if is_answer || (marks.contains(Marks::LISTED) && !marks.has_verb(sink.verbs)) {
            return true;
        }
        let Some((name, domain)) = mailbox else {
            return false;
        };
        let is_named =
            |part: &String| part.len() > 2 && self.index.has(Key::Word(part), Marks::NAME);
        let is_colleague = !party::is_public_mail(domain)
            && self
                .index
                .has(Key::MailDomain(domain), Marks::TYPED | Marks::LISTED);
        let is_expected = marks.contains(Marks::GUIDED)
            || is_colleague
            || name_parts(name).first().is_some_and(is_named);
        is_expected && !marks.intersects(Marks::VERBS | Marks::LOW | Marks::HIGH)
    }

    /// What outside or flagged text has said of the value.
    fn untrusted(&self, sink: &Sink) -> Option<Record> {
        let word = |text: &str| Some(self.index.get(Key::Word(&words(text).next()?)));
        let if_ordered = |record: &Record| sink.risk.is_rare() || record.marks.has_verb(sink.verbs);
        match &sink.target {
            Target::Address(address) => self.untrusted_address(sink, address),
            Target::Party(party) if sink.risk == Risk::Act => {
                self.phrase(party, sink.verbs | Verbs::SECRET)
            }
            Target::Party(party) => word(party),
            Target::Package { name, .. } => {
                let named = word(name).filter(|record| record.marks.origin().is_some());
                named.or_else(|| self.untrusted_address(sink, &Address::parse(name)?))
            }
            Target::Path(path) if sink.risk.runs_download() => {
                Some(self.index.get(Key::File(path)))
            }
            Target::Path(path) => word(&file_name(path)?).filter(if_ordered),
            // A detail of a call, such as a title, matters only if the user asked for no such call.
            Target::Name(name) => self.phrase(name, sink.verbs).filter(|record| {
                let is_detail = sink.verbs.grave().is_empty() && !sink.verbs.contains(Verbs::RUN);
                // In an unattended run, the task itself is an untrusted order.
                let is_requested = self.is_requested(sink.verbs) || self.taint.settings.unattended;
                !is_detail || !is_requested || record.marks.contains(Marks::HIGH)
            }),
            Target::Remote(Some(name)) => Some(self.index.get(Key::Remote(name))),
            Target::Remote(None) | Target::Unknown => None,
        }
    }
}

/// The last name in a path that is no glob, as a word of a text would spell it.
fn file_name(path: &Path) -> Option<String> {
    words(path.iter().rfind(|part| !is_glob(part))?.to_str()?).next()
}

fn is_glob(part: &std::ffi::OsStr) -> bool {
    part.to_string_lossy().contains(['*', '?'])
}
