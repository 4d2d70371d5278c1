//! Compiles `patterns/` into static tables, so that a hook call compiles nothing.

#[path = "build/effects.rs"]
mod effects;
#[path = "build/entities.rs"]
mod entities;
#[path = "build/fold.rs"]
mod fold;
#[path = "build/grammar.rs"]
mod grammar;
#[path = "build/lexicon.rs"]
mod lexicon;
#[path = "build/look_alikes.rs"]
mod look_alikes;
#[path = "build/needs.rs"]
mod needs;
#[path = "build/pattern_set.rs"]
mod pattern_set;
#[path = "build/program.rs"]
mod program;
#[path = "build/vocabulary.rs"]
mod vocabulary;
#[path = "build/weights.rs"]
mod weights;

// The scanner's side of each table. Either side uses only a part of these.
#[allow(dead_code)]
#[path = "src/detect/normalise/glyph.rs"]
mod glyph;
#[allow(dead_code)]
#[path = "src/detect/normalise/marks.rs"]
mod marks;
#[allow(dead_code)]
#[path = "src/detect/op.rs"]
mod op;
#[allow(dead_code)]
#[path = "src/detect/rule_file.rs"]
mod rule_file;
#[allow(dead_code)]
#[path = "src/detect/normalise/word_hash.rs"]
mod word_hash;

use std::error::Error;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Debug, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Low,
    High,
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=patterns");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let set = pattern_set::read(Path::new("patterns"))?;
    let program = program::compile(&set)?;
    fs::write(out.join("weights_header.rs"), weights::header(&set)?)?;
    fs::write(out.join("entities.rs"), entities::tables())?;
    fs::write(out.join("fold.rs"), fold::tables())?;
    fs::write(out.join("look_alikes.rs"), look_alikes::tables())?;
    fs::write(out.join("lexicon.rs"), lexicon::tables(&set, &program))?;
    fs::write(out.join("phrases.rs"), program.tables())?;
    fs::write(out.join("rules.txt"), set.packed_rules())?;
    let effects = effects::tables(Path::new("patterns/effects"))?;
    fs::write(out.join("effects.rs"), effects)?;
    for name in ["tools", "orders", "topics"] {
        let functions = vocabulary::functions(&format!("patterns/calls/{name}.toml"))?;
        fs::write(out.join(format!("{name}.rs")), functions)?;
    }
    Ok(())
}

/// The source of a static array.
fn table(name: &str, item_type: &str, items: &[impl Debug]) -> String {
    format!(
        "static {name}: [{item_type}; {}] = {items:?};\n",
        items.len()
    )
}
