//! Rules for a person: the list, one rule in full, and the reference page.

use std::io::{self, Write};

use crate::display::{one_line, visible};
use crate::scanner::catalog::{Catalog, RuleInfo};

const MAX_CHARS: usize = 1000;

pub fn list(out: &mut impl Write, catalog: &Catalog) -> io::Result<()> {
    let width = catalog.rules.iter().map(|rule| rule.id.len()).max();
    let width = width.unwrap_or_default();
    for rule in &catalog.rules {
        let RuleInfo { id, severity, .. } = rule;
        let summary = one_line(rule.summary, MAX_CHARS);
        let custom = rule.custom.map_or("", |_| " (custom)");
        let disabled = if rule.disabled { " (disabled)" } else { "" };
        writeln!(
            out,
            "{id:width$}  {severity:4}  {summary}{custom}{disabled}"
        )?;
    }
    Ok(())
}

pub fn explain(out: &mut impl Write, rule: &RuleInfo) -> io::Result<()> {
    let summary = one_line(rule.summary, MAX_CHARS);
    writeln!(out, "{} ({}): {summary}", rule.id, rule.severity)?;
    if rule.disabled {
        writeln!(out, "\nThe setting rules.disabled turns this rule off.")?;
    }
    if !rule.description.is_empty() {
        writeln!(out, "\n{}", visible(rule.description.trim()))?;
    }
    if let Some(custom) = rule.custom {
        let place = format!("{}:{}", custom.file, custom.line);
        section(out, "Defined at", &[place])?;
        section(out, "Keywords", &custom.source.keywords)?;
        section(out, "Regex", custom.source.regex.as_slice())?;
    }
    section(out, "Flags", &rule.must_match)?;
    section(out, "Leaves alone", &rule.must_not_match)
}

fn section(out: &mut impl Write, title: &str, lines: &[impl AsRef<str>]) -> io::Result<()> {
    if !lines.is_empty() {
        writeln!(out, "\n{title}:")?;
    }
    for line in lines {
        writeln!(out, "  {}", one_line(line.as_ref().trim(), MAX_CHARS))?;
    }
    Ok(())
}

/// `docs/rules.md`. It has no examples, so that an agent can read it without an alarm.
pub fn reference(out: &mut impl Write, catalog: &Catalog) -> io::Result<()> {
    write!(
        out,
        "# Rules\n\n\
         The built-in rules, as `fencepost generate rules` prints them. The severity is that of a \
         plain match; its context can raise or lower it. `fencepost rules explain ID` shows what \
         a rule flags and what it leaves alone; the hook flags those examples if an agent \
         reads them. The setting `rules.disabled` turns a rule off, \
         and [custom rules](custom-rules.md) add your own.\n\n\
         | Rule | Severity | Finds |\n| --- | --- | --- |\n"
    )?;
    for rule in &catalog.rules {
        let RuleInfo { id, severity, .. } = rule;
        writeln!(out, "| [`{id}`](#{id}) | {severity} | {} |", rule.summary)?;
    }
    for rule in &catalog.rules {
        writeln!(out, "\n## {}\n\n{}", rule.id, rule.description.trim())?;
    }
    Ok(())
}
