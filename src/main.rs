//! Arguments in, exit code out.

fn main() -> std::process::ExitCode {
    fencepost::cli::run()
}
