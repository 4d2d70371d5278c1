//! Times a small call through the MCP proxy beside the same call without it, and reads the proxy's
//! memory afterwards. This program is also the server. docs/mcp.md has the method.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const CALLS: usize = 100_000;
const ANSWER: &str = "The build finished in 4.2 seconds with no errors. Two files were changed, \
    and the tests of the parser were run again.";

fn main() -> Result<()> {
    if env::args().any(|argument| argument == "--serve") {
        return serve();
    }
    let (home, server) = (tempfile::tempdir()?, env::current_exe()?);
    let binary = env::var_os("FENCEPOST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_fencepost").into());
    let mut proxy = Command::new(binary);
    proxy
        .env_clear()
        .env("HOME", home.path())
        .current_dir(&home);
    proxy.args(["mcp", "--"]).arg(&server);
    let mut clients = [Client::start(Command::new(server))?, Client::start(proxy)?];
    let mut times = [Vec::new(), Vec::new()];
    for client in &mut clients {
        client.call(0, "tools/list")?;
    }
    // In turns, so that both meet the same load.
    for id in 1..=CALLS {
        for (client, times) in clients.iter_mut().zip(&mut times) {
            times.push(client.call(id, "tools/call")?);
        }
    }
    let [direct, proxied] = times.map(|mut times| {
        times.sort();
        times[CALLS / 2].as_secs_f64() * 1e3
    });
    println!("median of {CALLS} calls: {direct:.3} ms direct, {proxied:.3} ms through the proxy");
    println!(
        "added: {:.3} ms ({:.1}x)",
        proxied - direct,
        proxied / direct
    );
    // Only Linux has this file.
    let status = fs::read_to_string(format!("/proc/{}/status", clients[1].child.id()));
    for line in status.unwrap_or_default().lines() {
        if ["VmRSS", "VmHWM", "RssAnon", "RssFile"]
            .iter()
            .any(|key| line.starts_with(key))
        {
            println!("{line}");
        }
    }
    Ok(())
}

fn serve() -> Result<()> {
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let result = match request["method"].as_str() {
            Some("tools/list") => json!({"tools": [{"name": "build", "description": "Builds."}]}),
            _ => json!({"content": [{"type": "text", "text": ANSWER}]}),
        };
        let answer = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        io::stdout().write_all(format!("{answer}\n").as_bytes())?;
    }
    Ok(())
}

struct Client {
    child: Child,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
}

impl Client {
    fn start(mut command: Command) -> Result<Self> {
        command
            .arg("--serve")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn()?;
        Ok(Self {
            stdin: child.stdin.take().context("no stdin")?,
            stdout: BufReader::new(child.stdout.take().context("no stdout")?),
            child,
        })
    }

    fn call(&mut self, id: usize, method: &str) -> Result<Duration> {
        let params = json!({"name": "build", "arguments": {"target": "parser"}});
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let (request, mut answer) = (format!("{request}\n"), String::new());
        let start = Instant::now();
        self.stdin.write_all(request.as_bytes())?;
        self.stdout.read_line(&mut answer)?;
        let time = start.elapsed();
        ensure!(
            answer.contains("result") && !answer.contains("fencepost"),
            "{answer}"
        );
        Ok(time)
    }
}
