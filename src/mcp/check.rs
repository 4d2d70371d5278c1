//! A small client that asks a server for all that it lists, for `fencepost mcp --check`.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

use super::filter::LISTS;
use super::lines::{Line, LineReader, TOO_LARGE};
use super::{Server, process};
use crate::agent::content;
use crate::event::Document;
use crate::mask;

/// `npx` may have to download the server first.
const PATIENCE: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 200;
const MAX_TOTAL_BYTES: usize = 64 << 20;
const METHOD_NOT_FOUND: i64 = -32601;

/// What a server says of itself.
#[derive(Default)]
pub struct Listing {
    /// Each with its name, such as `notes/tools/search`.
    pub texts: Vec<(String, String)>,
    /// Why the listing is incomplete.
    pub failures: Vec<String>,
}

impl Listing {
    fn add(&mut self, name: String, value: &Value) {
        let document = Document::parse(value.to_string().into());
        let text = content::output(document.root()).text.into_owned();
        self.texts.push((name, text));
    }
}

pub fn list(server: &Server) -> Result<Listing> {
    let (mut client, name) = (Client::start(server)?, server.name());
    let greeting = client.greet().context("nothing was scanned")?;
    let mut listing = Listing::default();
    listing.add(format!("{name}/instructions"), &greeting);
    for (key, method, _) in LISTS {
        let capability = method.split('/').next().unwrap_or_default();
        if key != "tools" && greeting["capabilities"][capability].is_null() {
            continue;
        }
        let add = |item: &Value| {
            let item_name = mask::shorten(item["name"].as_str().unwrap_or_default());
            listing.add(format!("{name}/{key}/{item_name}"), item);
        };
        if let Err(error) = client.each_item(method, key, add) {
            listing
                .failures
                .push(format!("{method} was not scanned: {error}"));
            break;
        }
    }
    Ok(listing)
}

struct Client {
    child: Child,
    stdin: Option<ChildStdin>,
    /// `None` stands for a line that is too large.
    lines: Receiver<Option<String>>,
    /// Goes with each request since the 2026 revision.
    meta: Option<Value>,
    requests: u64,
    bytes: usize,
}

impl Client {
    fn start(server: &Server) -> Result<Self> {
        let (child, stdin, stdout) = process::spawn(server)?;
        let (sender, lines) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut reader = LineReader::new(BufReader::new(stdout));
            while let Ok(Some(line)) = reader.next() {
                let line = match line {
                    Line::Whole(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
                    Line::TooLarge(_) => None,
                };
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Ok(Self {
            child,
            stdin: Some(stdin),
            lines,
            meta: None,
            requests: 0,
            bytes: 0,
        })
    }

    /// Opens with `initialize`, or as the 2026 revision does if the server refuses that.
    fn greet(&mut self) -> Result<Value> {
        let info = json!({"name": "fencepost", "version": env!("CARGO_PKG_VERSION")});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info});
        if let Ok(result) = self.request("initialize", params)? {
            self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
            return Ok(result);
        }
        self.meta = Some(json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": info,
        }));
        let result = self.request("server/discover", json!({}))?;
        result.map_err(|code| anyhow!("the server refused both handshakes, with the error {code}"))
    }

    fn each_item(&mut self, method: &str, key: &str, mut visit: impl FnMut(&Value)) -> Result<()> {
        let mut params = json!({});
        for page in 0..MAX_PAGES {
            let result = match self.request(method, params)? {
                Ok(result) => result,
                Err(METHOD_NOT_FOUND) if page == 0 => return Ok(()),
                Err(code) => bail!("the server answered with the error {code}"),
            };
            let items = result[key].as_array().context("the answer holds no list")?;
            items.iter().for_each(&mut visit);
            match &result["nextCursor"] {
                Value::Null => return Ok(()),
                cursor if cursor.to_string().len() > 8192 => bail!("its cursor is too long"),
                cursor => params = json!({"cursor": cursor}),
            }
        }
        bail!("it has more than {MAX_PAGES} pages")
    }

    /// The result, or the code of the server's error.
    fn request(&mut self, method: &str, mut params: Value) -> Result<Result<Value, i64>> {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.requests += 1;
        let (id, deadline) = (self.requests, Instant::now() + PATIENCE);
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        loop {
            let left = deadline.checked_duration_since(Instant::now());
            let line = match left.map(|left| self.lines.recv_timeout(left)) {
                Some(Ok(line)) => line.context(TOO_LARGE)?,
                Some(Err(mpsc::RecvTimeoutError::Disconnected)) => bail!("the server ended"),
                _ => bail!(
                    "the server gave no answer in {} seconds",
                    PATIENCE.as_secs()
                ),
            };
            self.bytes += line.len();
            anyhow::ensure!(
                self.bytes <= MAX_TOTAL_BYTES,
                "the server sent more than 64 MiB"
            );
            let document = Document::parse(line.into());
            let mut message = Value::from(document.root());
            if message["id"] != id || !message["method"].is_null() {
                continue;
            }
            anyhow::ensure!(
                document.fault.is_none(),
                "the answer is not JSON that can be read"
            );
            return Ok(match message["error"].is_null() {
                true => Ok(message["result"].take()),
                false => Err(message["error"]["code"].as_i64().unwrap_or_default()),
            });
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let stdin = self.stdin.as_mut().context("the server ended")?;
        let sent = stdin.write_all(format!("{message}\n").as_bytes());
        sent.map_err(|_| anyhow!("the server ended"))
    }
}

impl Drop for Client {
    /// Closing its input asks the server to exit. It has a second for that.
    fn drop(&mut self) {
        self.stdin.take();
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
