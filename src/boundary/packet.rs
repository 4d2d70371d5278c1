//! Builds a packet within its budget, and audits it before anyone sees it (gate 4).

use serde::Serialize;

use super::{Body, Flag, Instructions, Mismatch, Provenance, dedupe, grammar, parse};

/// The `version` field of a packet's JSON.
const JSON_VERSION: u32 = 1;

/// A finished text that has passed the audit, and what went into it.
#[derive(Clone, Debug)]
pub struct Packet {
    text: String,
    instructions: Option<Instructions>,
    budget: Option<usize>,
    bodies: Vec<Body>,
    omitted: Vec<Body>,
}

/// Why there is no packet.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The budget is too small for a packet with no body.
    #[error(
        "the instructions and banners need {needed} bytes, and the budget is {budget}; \
         raise the budget or shorten the instructions"
    )]
    Budget {
        /// The size of a packet with no body.
        needed: usize,
        /// What the caller allowed.
        budget: usize,
    },
    /// The operating system gave no random bytes.
    #[error("cannot draw a random delimiter: {0}")]
    Random(std::io::Error),
    /// The finished text does not say what went into it.
    #[error("the packet failed its own audit: {0}")]
    Audit(Mismatch),
}

/// Quotes one body between the banners, with a fresh delimiter of 128 random bits.
pub fn fence(body: Body) -> Result<Packet, Error> {
    build(None, vec![body], None)
}

/// Quotes each distinct body, in order, and puts the instructions after them.
///
/// The text never exceeds `budget` bytes. The instructions are counted first. A body that does not
/// fit is left out whole and listed in [`Packet::omitted`]; a later, smaller one may still fit.
pub fn pack(
    instructions: &Instructions,
    bodies: Vec<Body>,
    budget: Option<usize>,
) -> Result<Packet, Error> {
    build(Some(instructions), dedupe(bodies), budget)
}

fn build(
    instructions: Option<&Instructions>,
    candidates: Vec<Body>,
    budget: Option<usize>,
) -> Result<Packet, Error> {
    let needed = grammar::packet("", instructions).len();
    let room = match budget {
        Some(budget) if budget < needed => return Err(Error::Budget { needed, budget }),
        Some(budget) => budget - needed,
        None => usize::MAX,
    };
    let (mut regions, mut bodies, mut omitted) = (String::new(), Vec::new(), Vec::new());
    for body in candidates {
        let region = grammar::region(&body, &fresh_delimiter()?);
        if regions.len() + region.len() <= room {
            regions += &region;
            bodies.push(body);
        } else {
            omitted.push(body);
        }
    }
    let packet = Packet {
        text: grammar::packet(&regions, instructions),
        instructions: instructions.cloned(),
        budget,
        bodies,
        omitted,
    };
    packet.audit(&packet.text).map_err(Error::Audit)?;
    Ok(packet)
}

fn fresh_delimiter() -> Result<String, Error> {
    let mut bytes = [0; grammar::DELIMITER_BYTES];
    getrandom::fill(&mut bytes).map_err(|error| Error::Random(std::io::Error::other(error)))?;
    Ok(hex::encode(bytes))
}

impl Packet {
    /// The text to give to a model.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bodies in the text, in order.
    pub fn bodies(&self) -> &[Body] {
        &self.bodies
    }

    /// The bodies that did not fit the budget.
    pub fn omitted(&self) -> &[Body] {
        &self.omitted
    }

    /// Checks that `text`, which may have passed through other hands, is still this packet.
    pub fn audit(&self, text: &str) -> Result<(), Mismatch> {
        let parsed = parse(text)?;
        for (region, body) in parsed.regions.iter().zip(&self.bodies) {
            if region.provenance != *body.provenance() || region.source != body.source() {
                let reason = "this is not the body, label or source that was packed";
                return Err(Mismatch::new(text, region.span.start, reason));
            }
        }
        let given = self.instructions.iter().flat_map(Instructions::fields);
        let found = parsed.instructions.iter();
        let same_instructions = given.eq(found.map(|(name, value)| (*name, value.as_str())));
        if parsed.regions.len() == self.bodies.len() && same_instructions && text == self.text {
            return Ok(());
        }
        let pairs = text.bytes().zip(self.text.bytes());
        let same = pairs.take_while(|(found, packed)| found == packed).count();
        Err(Mismatch::new(text, same, "this is not what was packed"))
    }

    /// The packet as [`PACKET_SCHEMA`](super::PACKET_SCHEMA) describes it.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(Json {
            version: JSON_VERSION,
            trust: grammar::TRUST_STATEMENT,
            instructions: self.instructions.as_ref(),
            budget: self.budget,
            bodies: self.bodies.iter().map(|body| entry(body, true)).collect(),
            omitted: self.omitted.iter().map(|body| entry(body, false)).collect(),
            prompt: &self.text,
        })
    }
}

#[derive(Serialize)]
struct Json<'p> {
    version: u32,
    trust: &'static str,
    #[serde(flatten)]
    instructions: Option<&'p Instructions>,
    budget: Option<usize>,
    bodies: Vec<Entry<'p>>,
    omitted: Vec<Entry<'p>>,
    prompt: &'p str,
}

#[derive(Serialize)]
struct Entry<'p> {
    source: &'p str,
    #[serde(flatten)]
    provenance: &'p Provenance,
    bytes: usize,
    findings: &'p [Flag],
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'p str>,
}

fn entry(body: &Body, with_text: bool) -> Entry<'_> {
    let text = body.expose_untrusted();
    Entry {
        source: body.source(),
        provenance: body.provenance(),
        bytes: text.len(),
        findings: body.flags(),
        text: with_text.then_some(text),
    }
}
