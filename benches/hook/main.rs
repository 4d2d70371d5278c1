//! Times the hook as a whole process, interleaved with `cat` on the same payload.
//! docs/performance.md has the method. Arguments pick the cases whose names hold them.

#[cfg(unix)]
mod cases;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod texts;

fn main() -> anyhow::Result<()> {
    #[cfg(unix)]
    cases::run(&Vec::from_iter(
        std::env::args().skip(1).filter(|word| word != "--bench"),
    ))?;
    Ok(())
}
