//! `fencepost hook`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_flags: &[std::ffi::OsString]) {
    println!(r#"{{"systemMessage":"fencepost: not scanned, the hook is not built yet"}}"#);
}
