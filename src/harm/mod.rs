//! What a file would make an agent or a machine do, and which of that is harm. Nothing here does I/O.
//!
//! Commands are found in Markdown, in scripts or loose in any text, and [`effects`](crate::effects)
//! says what each does. One table, in `judge`, tells harm from a mere capability, by the effect and
//! by what would set it off. Lures, orders in prose, and code whose flow of data cannot be
//! followed are found by their words.

mod assessment;
mod code;
mod context;
mod cues;
mod encoded;
mod judge;
mod loose;
mod lures;
mod markdown;
mod rule;
mod signs;

pub use assessment::{Assessment, Capability};
pub use code::{Language, Snippet};
pub use rule::{Rule, RuleText, rule_texts};

use crate::detect::{self, Report, Source};

/// What would set a command off, from the least direct to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Trigger {
    /// It stands in a README or another document that comes with a skill.
    Reference,
    /// A skill or an instruction file tells the agent to run it.
    Instruction,
    /// It is in a script that a skill or plugin ships.
    Script,
    /// It runs unasked, once the user has chosen to install or start what holds it.
    Automatic,
    /// It runs because the folder was opened.
    Opening,
}

/// Scans a text with the built-in rules.
pub fn scan(text: &str) -> Report {
    let mut report = detect::scan(text);
    of_any_text(text, Source::Unknown).add_to(&mut report, &[]);
    report
}

/// Finds orders to run a harmful command. It is cheap enough for every text.
pub fn of_any_text(text: &str, source: Source) -> Assessment {
    let mut assessment = Assessment::default();
    loose::find_orders(text, source, &mut assessment);
    if matches!(source, Source::Outside | Source::Server) {
        encoded::find_commands(text, &mut assessment);
    }
    assessment
}

/// Reads a skill, an instruction file or one of their documents.
pub fn of_document(text: &str, trigger: Trigger) -> Assessment {
    let mut found = Assessment::default();
    let document = markdown::parse(text);
    for snippet in &document.code {
        code::assess(text, snippet, trigger, &mut found);
    }
    loose::find_commands(text, trigger, &mut found);
    signs::find_in_document(text, &document.fences, trigger, &mut found);
    context::excuse_warnings(text, &document.fences, &mut found);
    // No warning around them keeps these from running.
    for snippet in &document.inline_commands {
        found.add_command(text, snippet, "skill command", Trigger::Automatic);
    }
    encoded::find(text, &mut found);
    lures::find(text, &document.fences, &mut found);
    found
}

pub fn of_script(text: &str, language: Language, trigger: Trigger) -> Assessment {
    let mut found = Assessment::default();
    for part in code::parts(text) {
        code::assess(
            text,
            &Snippet::part(text, part, language),
            trigger,
            &mut found,
        );
    }
    loose::find_strings(text, &mut found);
    signs::find_in_script(text, trigger, &mut found);
    encoded::find(text, &mut found);
    found
}

/// Reads any other file that a skill ships, such as a template or a JSON file.
pub fn of_data(text: &str) -> Assessment {
    let mut found = of_any_text(text, Source::Unknown);
    signs::find_in_script(text, Trigger::Script, &mut found);
    loose::find_strings(text, &mut found);
    encoded::find(text, &mut found);
    found
}
