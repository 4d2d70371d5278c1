//! Compiles `patterns/effects/` into the tables that `src/effects/knowledge.rs` reads.
//!
//! All text goes into one string and the tables hold offsets, so loading them relocates nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Result;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    lists: BTreeMap<String, List>,
    /// Words that conditions share, as `@name`.
    terms: BTreeMap<String, String>,
    program: Vec<Program>,
    calls: BTreeMap<String, List>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    words: String,
    examples: BTreeMap<String, IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Program {
    names: String,
    valued: String,
    reads: String,
    writes: String,
    code: String,
    target: String,
    service: String,
    skip: u8,
    options_first: bool,
    cmdlet: bool,
    /// A condition, a role and an example.
    cases: Vec<(String, String, String)>,
}

#[derive(Default)]
struct Strings(String);

impl Strings {
    /// Stores words with one space between them, and gives the source of their `Words`.
    fn add(&mut self, words: &str) -> String {
        let start = self.0.len();
        self.0 += &words.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("Words({start}, {})", self.0.len())
    }

    /// The source of a table for binary search.
    fn index(&mut self, name: &str, value: &str, mut rows: Vec<(&str, String)>) -> String {
        rows.sort_by_key(|(key, _)| *key);
        let rows = rows.iter();
        let rows: Vec<_> = rows
            .map(|(key, value)| format!("({}, {value})", self.add(key)))
            .collect();
        array(name, &format!("(Words, {value})"), &rows)
    }
}

pub fn tables(directory: &Path) -> Result<String> {
    let mut all = File::default();
    let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    for path in paths.collect::<Result<BTreeSet<_>>>()? {
        let file: File = toml::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        all.lists.extend(file.lists);
        all.terms.extend(file.terms);
        all.program.extend(file.program);
        all.calls.extend(file.calls);
    }
    let mut lists = all.lists.iter().chain(&all.calls);
    if let Some((name, _)) = lists.find(|(_, list)| list.examples.is_empty()) {
        return Err(format!("`{name}` has no examples").into());
    }

    let (mut strings, mut source) = (Strings::default(), String::new());
    let (mut programs, mut cases, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (index, program) in all.program.iter().enumerate() {
        let first_case = cases.len();
        for (condition, role, _) in &program.cases {
            let condition = strings.add(&expand(condition, &all.terms)?);
            cases.push(format!("({condition}, Role::{})", camel_case(role)));
        }
        let Program {
            valued,
            reads,
            writes,
            code,
            target,
            ..
        } = program;
        programs.push(format!(
            "Program {{ valued: {}, reads: {}, writes: {}, code: {}, target: {}, service: {}, \
             skip: {}, options_first: {}, is_cmdlet: {}, cases: ({first_case}, {}) }}",
            strings.add(&format!("{valued} {reads} {writes} {code} {target}")),
            strings.add(reads),
            strings.add(writes),
            strings.add(code),
            strings.add(target),
            strings.add(&program.service),
            program.skip,
            program.options_first,
            program.cmdlet,
            cases.len(),
        ));
        let own_names = program.names.split_whitespace();
        names.extend(own_names.map(|name| (name, index.to_string())));
    }
    source += &array("PROGRAMS", "Program", &programs);
    source += &array("CASES", "(Words, Role)", &cases);
    source += &strings.index("PROGRAM_NAMES", "u16", names);

    for (name, list) in &all.lists {
        let (name, words) = (name.to_uppercase(), strings.add(&list.words));
        writeln!(source, "pub const {name}: Words = {words};")?;
    }
    let calls = all.calls.iter().flat_map(|(role, list)| {
        let names = list.words.split_whitespace();
        names.map(move |name| (name, format!("Function::{}", camel_case(role))))
    });
    source += &strings.index("FUNCTIONS", "Function", calls.collect());
    writeln!(source, "const STRINGS: &str = {:?};", strings.0)?;
    Ok(source)
}

/// A condition with the words of each `@name` in its place, as alternatives.
fn expand(condition: &str, terms: &BTreeMap<String, String>) -> Result<String> {
    let expanded = condition.split(' ').map(|term| {
        let start = term.trim_start_matches(['!', '~', '^']);
        let Some(name) = start.strip_prefix('@') else {
            return Ok(term.to_owned());
        };
        let words = terms
            .get(name)
            .ok_or(format!("no term is called `{name}`"))?;
        Ok(term.replace(start, &Vec::from_iter(words.split_whitespace()).join("|")))
    });
    Ok(expanded.collect::<Result<Vec<_>>>()?.join(" "))
}

fn array(name: &str, item: &str, rows: &[String]) -> String {
    let length = rows.len();
    format!(
        "static {name}: [{item}; {length}] = [{}];\n",
        rows.join(",\n")
    )
}

fn camel_case(name: &str) -> String {
    let parts = name.split_terminator('_');
    parts
        .map(|part| part[..1].to_uppercase() + &part[1..])
        .collect()
}
