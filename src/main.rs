//! Arguments in, exit code out.

// Rust's own start-up reads /proc and maps a stack for each thread, only to name a stack overflow.
// That is a tenth of a hook call. With glibc, the arguments are known without it.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

// The compiler's own copy of the unwinder spares each call the loading of libgcc_s.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    // SAFETY: ignoring a signal installs no handler. A closed pipe is then an error, as usual.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    // A panic must not unwind into C, and only `exit` flushes stdout.
    std::process::exit(std::panic::catch_unwind(fencepost::cli::run).map_or(101, i32::from))
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    fencepost::cli::run().into()
}
