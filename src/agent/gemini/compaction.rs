//! Gemini CLI announces a compression before every request, and only then decides whether to make one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::settings::GEMINI;
use crate::agent::parse_settings;
use crate::event::Json;
use crate::{dirs, files};

const CONTEXT_TOKENS: f64 = 1_048_576.0;
const DEFAULT_THRESHOLD: f64 = 0.5;
const TAIL_BYTES: u64 = 1 << 20;

/// Makes the client's own decision: the last request filled more of the context than its setting allows.
pub fn will_happen(payload: Json<'_>) -> bool {
    let tail = || tail(payload.get("transcript_path").str()).ok();
    let tokens = || {
        let tail = tail()?;
        let (_, count) = tail.rsplit_once(r#""tokens":{"input":"#)?;
        count.split([',', '}']).next()?.parse::<f64>().ok()
    };
    payload.get("trigger").str() == "manual"
        || tokens().is_some_and(|tokens| tokens >= threshold(payload) * CONTEXT_TOKENS)
}

fn tail(path: &str) -> io::Result<String> {
    let length = Path::new(path).metadata()?.len();
    let mut bytes = Vec::new();
    // A FIFO has no length, and is never opened.
    if length > 0 {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn threshold(payload: Json<'_>) -> f64 {
    let project = Path::new(payload.get("cwd").str()).join(GEMINI.project_dir);
    let user = dirs::home().ok().map(|home| (GEMINI.user_dir)(&home));
    let set = [project].into_iter().chain(user).find_map(|directory| {
        let file = directory.join(GEMINI.file);
        let bytes = files::read(&file, files::MAX_INPUT_BYTES).ok()?;
        parse_settings(&file, &files::decode(&bytes))["model"]["compressionThreshold"].as_f64()
    });
    set.unwrap_or(DEFAULT_THRESHOLD)
}
