//! The server's process: its start, the signals that it gets through us, and its end.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use anyhow::{Context, Result};

use super::Server;

pub struct Process {
    pub child: Child,
    #[cfg(unix)]
    signals: signal_hook::iterator::Signals,
    is_signalled: bool,
}

/// Starts the server. Its stderr is ours, so that passes untouched.
pub fn spawn(server: &Server) -> Result<(Child, ChildStdin, ChildStdout)> {
    let program = &server.command[0];
    // On Windows, `npx` is a script that only a search by extension finds.
    #[cfg(windows)]
    let program = &which::which(program).map_or(program.clone(), Into::into);
    let mut child = (Command::new(program).args(&server.command[1..]))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start the MCP server {}", program.display()))?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let (stdin, stdout) = pipes.context("the server has no pipes")?;
    Ok((child, stdin, stdout))
}

#[cfg(unix)]
impl Process {
    pub fn start(server: &Server) -> Result<(Self, ChildStdin, ChildStdout)> {
        use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
        // Before the start, so that none is missed. The last would kill us when the ledger is full.
        let caught = [
            SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ,
        ];
        let signals = signal_hook::iterator::Signals::new(caught)?;
        let (child, stdin, stdout) = spawn(server)?;
        Ok((
            Self {
                child,
                signals,
                is_signalled: false,
            },
            stdin,
            stdout,
        ))
    }

    /// Passes signals on until the server ends.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            for signal in self.signals.wait().filter(is_for_server) {
                self.is_signalled = true;
                // SAFETY: `kill` touches no memory. The child is not reaped, so the id is still its.
                unsafe { libc::kill(self.child.id() as libc::pid_t, signal) };
            }
        }
    }

    /// Whether a signal has come, before or since the end of the server.
    pub fn is_signalled(&mut self) -> bool {
        self.is_signalled |= self.signals.pending().any(|signal| is_for_server(&signal));
        self.is_signalled
    }
}

#[cfg(unix)]
fn is_for_server(signal: &libc::c_int) -> bool {
    ![libc::SIGCHLD, libc::SIGXFSZ].contains(signal)
}

#[cfg(not(unix))]
impl Process {
    pub fn start(server: &Server) -> Result<(Self, ChildStdin, ChildStdout)> {
        let (child, stdin, stdout) = spawn(server)?;
        Ok((
            Self {
                child,
                is_signalled: false,
            },
            stdin,
            stdout,
        ))
    }

    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait()
    }

    pub fn is_signalled(&mut self) -> bool {
        self.is_signalled
    }
}

/// Ends this process as the server ended: with its exit code, or by its signal.
pub fn exit_like(status: ExitStatus) -> ! {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal);
    }
    std::process::exit(status.code().unwrap_or(1))
}

/// Lets the client see the end of the output while a server that has closed its own lives on.
pub fn close_stdout() {
    #[cfg(unix)]
    if let Ok(null) = std::fs::File::options().write(true).open("/dev/null") {
        // SAFETY: both descriptors are open, and stdout stays a valid one.
        unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&null), libc::STDOUT_FILENO) };
    }
}
