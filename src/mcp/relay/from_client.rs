//! The client's messages. They pass unchanged, except for the call of a withheld tool.

use std::io::{self, BufReader};

use super::{Shared, lock, to_client, to_server};
use crate::mcp::json::{self, Object};
use crate::mcp::lines::{Line, LineReader};
use crate::mcp::messages;
use crate::mcp::pending::{Listed, Request};

pub fn run(shared: &Shared) -> io::Result<()> {
    let mut lines = LineReader::new(BufReader::new(io::stdin()));
    while let Some(line) = lines.next()? {
        match line {
            Line::Whole(bytes) => match note_requests(shared, &String::from_utf8_lossy(bytes))? {
                Some(rest) => to_server(shared, rest.as_bytes())?,
                None => to_server(shared, bytes)?,
            },
            Line::TooLarge(_) => {
                let mut server = lock(&shared.to_server);
                lines.copy_line(server.as_mut().ok_or(io::ErrorKind::BrokenPipe)?)?;
            }
        }
    }
    Ok(())
}

/// Answers the calls of withheld tools. If there were any, returns what is left of the line.
fn note_requests(shared: &Shared, line: &str) -> io::Result<Option<String>> {
    let (mut kept, mut refused) = (Vec::new(), Vec::new());
    for (text, message) in json::messages(line).unwrap_or_default() {
        let params = message
            .get("params")
            .and_then(Object::parse)
            .unwrap_or_default();
        if shared.client_name.get().is_none()
            && let Some(name) = client_name(&params)
        {
            let _ = shared.client_name.set(name);
        }
        let mut pending = lock(&shared.pending);
        match Request::of(&message, &params) {
            Some(request) if pending.tool_of(&request) == Listed::Withheld => {
                refused.push(json::error(&request.id, messages::CALL_REFUSED));
                continue;
            }
            Some(request) => pending.add(request),
            None => {
                _ = params
                    .get("requestId")
                    .and_then(|cancelled| pending.take(cancelled))
            }
        }
        kept.push(text);
    }
    if refused.is_empty() {
        return Ok(None);
    }
    to_client(json::line(&refused, json::is_batch(line)).as_bytes())?;
    Ok(Some(json::line(&kept, json::is_batch(line))))
}

fn client_name(params: &Object) -> Option<String> {
    let meta = params
        .get("_meta")
        .and_then(Object::parse)
        .unwrap_or_default();
    let info = (params.get("clientInfo")).or(meta.get("io.modelcontextprotocol/clientInfo"))?;
    Object::parse(info)?.string("name")
}
