//! Runs one process on one payload, in a scratch home with a project config.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Bench {
    pub home: TempDir,
    pub project: PathBuf,
    pub hook: PathBuf,
    cat: PathBuf,
}

pub struct Run {
    pub seconds: f64,
    pub reply: String,
}

impl Bench {
    pub fn new(project_config: Value) -> Result<Self> {
        let home = TempDir::new()?;
        let project = home.path().join("project");
        fs::create_dir(&project)?;
        fs::write(project.join(".fencepost.json"), project_config.to_string())?;
        let hook =
            env::var_os("FENCEPOST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_fencepost").into());
        Ok(Self {
            home,
            project,
            hook: hook.into(),
            cat: which::which("cat")?,
        })
    }

    pub fn event(&self, session: usize, name: &str, mut fields: Value) -> Vec<u8> {
        fields["session_id"] = json!(format!("00000000-0000-4000-8000-{session:012}"));
        fields["cwd"] = json!(self.project);
        fields["hook_event_name"] = json!(name);
        fields.to_string().into_bytes()
    }

    pub fn read(&self, session: usize, content: &str) -> Vec<u8> {
        let (path, lines) = (self.project.join("notes.txt"), content.lines().count());
        let file = json!({"filePath": path, "content": content, "numLines": lines, "startLine": 1, "totalLines": lines});
        let response = json!({"type": "text", "file": file});
        let fields = json!({"tool_name": "Read", "tool_input": {"file_path": path}, "tool_response": response});
        self.event(session, "PostToolUse", fields)
    }

    pub fn hook(&self, payload: &[u8]) -> Result<Run> {
        self.run(
            Command::new(&self.hook).arg("hook").stdout(Stdio::piped()),
            payload,
        )
    }

    pub fn cat(&self, payload: &[u8]) -> Result<Run> {
        self.run(Command::new(&self.cat).stdout(Stdio::null()), payload)
    }

    /// Runs a program over a tree. It may exit with 1, for what it found or did not find.
    pub fn survey(&self, program: &Path, arguments: &[&str], tree: &Path) -> Result<Run> {
        let start = Instant::now();
        let mut command = Command::new(program);
        let status = command
            .args(arguments)
            .arg(tree)
            .env_clear()
            .env("HOME", self.home.path())
            .output()?
            .status;
        ensure!(matches!(status.code(), Some(0 | 1)), "{command:?} failed");
        Ok(Run {
            seconds: start.elapsed().as_secs_f64(),
            reply: String::new(),
        })
    }

    /// The hook's peak resident memory in bytes, as GNU time reports it. Asking the kernel directly
    /// would count this process's own memory, which a child inherits.
    pub fn peak_memory(&self, payload: &[u8]) -> Result<f64> {
        let report = self.home.path().join("memory");
        let mut time = Command::new(which::which("time")?);
        time.args(["-f", "%M", "-o"])
            .args([&report, &self.hook])
            .arg("hook")
            .stdout(Stdio::null());
        self.run(&mut time, payload)?;
        Ok(fs::read_to_string(report)?.trim().parse::<f64>()? * 1024.0)
    }

    fn run(&self, command: &mut Command, payload: &[u8]) -> Result<Run> {
        command
            .env_clear()
            .env("HOME", self.home.path())
            .current_dir(&self.project)
            .stdin(Stdio::piped());
        let (start, mut reply) = (Instant::now(), String::new());
        let mut child = command.spawn()?;
        child
            .stdin
            .take()
            .map(|mut stdin| stdin.write_all(payload))
            .transpose()?;
        child
            .stdout
            .take()
            .map(|mut stdout| stdout.read_to_string(&mut reply))
            .transpose()?;
        ensure!(child.wait()?.success(), "{command:?} failed");
        Ok(Run {
            seconds: start.elapsed().as_secs_f64(),
            reply,
        })
    }
}

/// The median time of each of two jobs, run in turns so that both meet the same load.
pub fn interleave(
    rounds: usize,
    mut jobs: impl FnMut(usize) -> Result<[Run; 2]>,
) -> Result<[f64; 2]> {
    let runs = (0..rounds).map(&mut jobs).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|job| {
        let mut times: Vec<_> = runs.iter().map(|pair| pair[job].seconds).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}
