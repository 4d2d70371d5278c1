//! Where each destination came from: text from outside does not get to choose where data goes.
//!
//! `text` marks the values that a prompt or an output supplies, and `store` keeps the marks. `uses`
//! and `shell` list the values that a call acts on, and `judge` compares the two.

mod concern;
mod judge;
mod local;
mod marks;
mod shell;
mod store;
mod tamper;
mod text;
mod uses;
mod written;

use std::io;
use std::path::{Path, PathBuf};

pub use concern::Concern;
pub use tamper::tampering;

use crate::config::TaintMode;
use crate::display;
use crate::event::{Action, Output, ToolCall};
use concern::MAX_VALUES;
use judge::{Doubt, Judge};
use marks::{Key, Marks};
use store::Store;
use text::address::Link;
use text::supply::{Origin, Supply};
use uses::{Effects, Reach, Use};

/// The taint of one session and its subagents.
pub struct Taint {
    store: Store,
    mode: TaintMode,
}

impl Taint {
    pub fn new(directory: PathBuf, mode: TaintMode) -> Self {
        Self {
            store: Store { directory },
            mode,
        }
    }

    pub fn user_said(&self, typed: &str) -> io::Result<()> {
        if self.mode == TaintMode::Off {
            return Ok(());
        }
        let next_source = Key::Source(self.store.next_source()?);
        self.store
            .add(Supply::of_prompt(typed, next_source).0, None)
    }

    /// Notes flagged text that no tool returned. `source` must be safe to show to a model.
    pub fn flagged_text(&self, text: &str, source: &str) -> io::Result<()> {
        let origin = Origin {
            flagged: true,
            ..Origin::default()
        };
        match self.mode {
            TaintMode::Off => Ok(()),
            _ => self.add(Supply::of_untrusted(text, origin), source),
        }
    }

    /// Checks a call that is about to run. Under `ask` it remembers the question, for `after_call`.
    pub fn before_call(&self, call: &ToolCall, cwd: &Path) -> io::Result<Option<Concern>> {
        let doubts = self.doubts(call, cwd)?;
        if doubts.is_empty() {
            return Ok(None);
        }
        let (mut concern, mut asked) = (Concern::default(), Supply::default());
        concern.has_more = doubts.len() > MAX_VALUES;
        for doubt in doubts.into_iter().take(MAX_VALUES) {
            concern.add(
                doubt.act,
                &doubt.value,
                self.store.source(doubt.record)?.name,
            );
            asked.mark(question(call, &doubt), Marks::TRUSTED);
        }
        if self.mode == TaintMode::Ask {
            self.store.add(asked.0, None)?;
        }
        Ok(Some(concern))
    }

    /// Trusts the values in a call's question, where the user has answered it in some other way.
    pub fn approve(&self, call: &ToolCall, cwd: &Path) -> io::Result<()> {
        let doubts = self.doubts(call, cwd)?;
        self.store.add(
            doubts.iter().take(MAX_VALUES).flat_map(trusted).collect(),
            None,
        )
    }

    /// Notes a call that ran, which approves its question, and what the model got from it.
    /// `source` names the output in words that are safe to show to a model.
    pub fn after_call(
        &self,
        call: &ToolCall,
        cwd: &Path,
        output: &Output,
        flagged: bool,
        source: &dyn Fn() -> String,
    ) -> io::Result<()> {
        if self.mode == TaintMode::Off || (self.mode == TaintMode::WarnFlagged && !flagged) {
            return Ok(());
        }
        let effects = Effects::of(call, cwd);
        let next_source = self.store.next_source()?;
        let is_untrusted = flagged || effects.fetches || !effects.saves.is_empty();
        if next_source == 0 && !is_untrusted {
            return self.note_reads(call, &effects);
        }
        let judge = Judge::new(self.store.view()?);
        self.store.add(accepted(&judge, call, &effects).0, None)?;

        let mut opened = effects.opens.iter().map(|path| judge.get(Key::File(path)));
        let saved = opened.find(|record| record.marks.any(Marks::SAVED));
        if !is_untrusted && saved.is_none() {
            return judge.finish().and(self.note_reads(call, &effects));
        }
        let is_first = judge.has(Key::Source(next_source), Marks::TO_FOLLOW);
        let is_guide = match saved {
            Some(record) if !effects.fetches => record.marks.any(Marks::GUIDED),
            _ => effects
                .subjects
                .iter()
                .take(8)
                .any(|subject| is_to_follow(&judge, subject, is_first)),
        };

        let origin = Origin {
            flagged,
            is_guide: is_guide && !flagged,
            may_be_guide: is_first && effects.has_records && !flagged,
            has_records: effects.has_records,
        };
        let mut supply = Supply::of_untrusted(&output.text, origin);
        let saved_marks = Marks::SAVED | Marks::GUIDED.when(origin.is_guide);
        mark_files(&mut supply, &judge, &effects, saved_marks);
        if let Some(path) = output.saved_to {
            supply.mark(Key::File(&uses::resolve(cwd, path)), Marks::SAVED);
        }
        let name = match saved {
            Some(record) if !effects.fetches => self.store.source(record)?.name,
            _ => source(),
        };
        judge.finish().and(self.add(supply, &name))
    }

    fn add(&self, supply: Supply, source: &str) -> io::Result<()> {
        self.store
            .add(supply.0, Some(&display::one_line(source, 200)))
    }

    fn note_reads(&self, call: &ToolCall, effects: &Effects) -> io::Result<()> {
        let is_read =
            |path: &&PathBuf| matches!(call.action, Action::Read { .. }) || path.is_file();
        effects
            .opens
            .iter()
            .take(4)
            .filter(is_read)
            .try_for_each(|path| self.store.add_read(path))
    }

    fn doubts(&self, call: &ToolCall, cwd: &Path) -> io::Result<Vec<Doubt>> {
        /// A call with more values than this that the project's files supply is asked about anyway.
        const MAX_SEARCHES: usize = 32;
        let mut doubts: Vec<Doubt> = Vec::new();
        if self.mode == TaintMode::Off || !self.store.has_taint()? {
            return Ok(doubts);
        }
        let uses = Effects::of(call, cwd).uses;
        if uses.is_empty() {
            return Ok(doubts);
        }
        let judge = Judge::new(self.store.view()?);
        let mut settled = Vec::new();
        for (used, doubt) in uses
            .iter()
            .filter_map(|used| Some((used, judge.doubt(used)?)))
        {
            let is_flagged = doubt.record.marks.any(Marks::FLAGGED);
            if settled.contains(&doubt.keys[0])
                || (self.mode == TaintMode::WarnFlagged && !is_flagged)
            {
                continue;
            }
            settled.push(doubt.keys[0]);
            // A file that looked clean in part may be the very one that was flagged.
            let named_at = Some(self.store.source(doubt.record)?.seen).filter(|_| !is_flagged);
            if settled.len() > MAX_SEARCHES || !local::supplies(used, cwd, &self.store, named_at)? {
                doubts.push(doubt);
            }
            if doubts.len() > MAX_VALUES {
                break;
            }
        }
        judge.finish().map(|()| doubts)
    }
}

fn question(call: &ToolCall, doubt: &Doubt) -> Key<'static> {
    let id = call.id.map(marks::hash).unwrap_or_else(|| {
        let mut id = marks::hash(call.name);
        call.input
            .for_each_leaf(&mut |key, value| id = marks::hash((id, key, value)));
        id
    });
    Key::Question(id, doubt.keys[0])
}

/// What a call that ran makes trusted: the values in its question, and destinations that the agent
/// had before any text supplied them, which the call's own output may now echo.
fn accepted(judge: &Judge, call: &ToolCall, effects: &Effects) -> Supply {
    let mut supply = Supply::default();
    for used in &effects.uses {
        let own = match (judge.doubt(used), used) {
            (Some(doubt), _) if judge.has(question(call, &doubt), Marks::TRUSTED) => {
                supply.0.extend(trusted(&doubt));
                continue;
            }
            (None, Use::Link(link, Reach::Send)) => Key::Site(link.site()),
            (None, Use::Party(value, _) | Use::Package(value)) => Key::Word(value),
            _ => continue,
        };
        if judge.get(own).marks == Marks::NONE {
            supply.mark(own, Marks::TRUSTED);
        }
    }
    supply
}

fn trusted(doubt: &Doubt) -> Vec<(u64, Marks)> {
    doubt
        .keys
        .iter()
        .map(|key| (*key, Marks::TRUSTED))
        .collect()
}

/// Whether the user named this source in a prompt that says to follow it. A plain word, such as
/// "today" or a product in a host name, names only the first source: later ones may be an attacker's pick.
fn is_to_follow(judge: &Judge, subject: &str, is_first: bool) -> bool {
    let is_named = |word: &str| judge.has(Key::Word(word), Marks::TO_FOLLOW);
    let is_named_link = Link::parse(subject).is_some_and(|link| {
        let owner = link
            .host
            .rsplit('.')
            .nth(1)
            .filter(|_| link.site() == link.host && link.page != link.host);
        judge.has(Key::Page(&link.page), Marks::TO_FOLLOW)
            || (is_first && owner.is_some_and(is_named))
    });
    let words: Vec<_> = text::words(subject).take(8).collect();
    let is_telling = is_first || !subject.chars().all(char::is_lowercase);
    is_named_link || (is_telling && !words.is_empty() && words.iter().all(|word| is_named(word)))
}

/// Marks the files that a call filled from outside. Running one is in doubt if its link is.
fn mark_files(supply: &mut Supply, judge: &Judge, effects: &Effects, saved: Marks) {
    for (path, link) in &effects.saves {
        let doubt = link
            .clone()
            .and_then(|link| judge.doubt(&Use::Link(link, Reach::Run)));
        let marks = doubt.map_or(Marks::SUPPLIED.when(link.is_none()), |doubt| {
            doubt.record.marks & (Marks::SUPPLIED | Marks::FLAGGED)
        });
        supply.mark(Key::File(path), saved | marks);
    }
    for (from, to) in &effects.copies {
        supply.mark(Key::File(to), judge.get(Key::File(from)).marks);
    }
}
