//! Compiles the pattern set.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
