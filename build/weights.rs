//! Checks that the scorer's weights were trained with today's word classes, which are its features.

use std::io::Read;
use std::{env, fs};

use crate::Result;
use crate::pattern_set::PatternSet;

const WEIGHTS: &str = "src/detect/scorer/weights.bin";
/// Set by `training/train`, which has to build the scanner in order to make new weights.
const TRAINING: &str = "FENCEPOST_TRAINING";

/// The source of the constant that `weights.bin` must start with.
pub fn header(set: &PatternSet) -> Result<String> {
    println!("cargo::rerun-if-changed={WEIGHTS}");
    println!("cargo::rerun-if-env-changed={TRAINING}");
    let header = format!("fencepost v1 {:016x}  \n", hash_of_classes(set));
    let mut stored = vec![0; header.len()];
    fs::File::open(WEIGHTS)?.read_exact(&mut stored)?;
    if stored != header.as_bytes() && env::var_os(TRAINING).is_none() {
        let advice = "run training/train, or list the new words under [sets]";
        return Err(format!("the word classes changed since {WEIGHTS} was made; {advice}").into());
    }
    Ok(format!("pub const HEADER: &[u8] = b{header:?};\n"))
}

/// FNV-1a, since the standard library's hash may differ between releases of Rust.
fn hash_of_classes(set: &PatternSet) -> u64 {
    let lines = set.classes.iter().flat_map(|(class, words)| {
        let members = words.iter().map(move |word| format!("{class} {word}\n"));
        members.chain([format!("{class}\n")])
    });
    let bytes = lines.flat_map(String::into_bytes);
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
