//! What is kept of a payload that is too large to read.

const HEAD_BYTES: usize = 1 << 20;
const MAX_FIELD_BYTES: usize = 1 << 16;

/// The start of a JSON object, and its short fields wherever they stand.
#[derive(Default)]
pub struct Outline {
    head: Vec<u8>,
    /// The short fields so far, each with a comma after it.
    fields: Vec<u8>,
    /// The start of the field that is being read.
    field: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Outline {
    /// Takes the next piece of the payload.
    pub fn add(&mut self, mut bytes: &[u8]) {
        append(&mut self.head, bytes, HEAD_BYTES);
        while let Some((&byte, rest)) = bytes.split_first() {
            if self.in_string && !self.is_escaped && !matches!(byte, b'"' | b'\\') {
                let run = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
                append(&mut self.field, &bytes[..run], MAX_FIELD_BYTES);
                bytes = &bytes[run..];
            } else {
                self.step(byte);
                bytes = rest;
            }
        }
    }

    fn step(&mut self, byte: u8) {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.in_string = !self.in_string,
            b'\\' => self.is_escaped = true,
            b'{' | b'[' if self.depth == 0 => {
                self.depth = 1;
                return self.field.clear();
            }
            b'{' | b'[' => self.depth += 1,
            b',' | b'}' if self.depth == 1 => {
                if self.field.len() < MAX_FIELD_BYTES && self.fields.len() < HEAD_BYTES {
                    self.fields.append(&mut self.field);
                    self.fields.push(b',');
                }
                return self.field.clear();
            }
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.field.len() < MAX_FIELD_BYTES {
            self.field.push(byte);
        }
    }

    /// A cut-off object that opens with the short fields. The head still shows the output's shape.
    pub fn finish(mut self) -> Vec<u8> {
        if let Some(opener) = memchr::memchr(b'{', &self.head) {
            self.head.splice(opener + 1..opener + 1, self.fields);
        }
        self.head
    }
}

fn append(kept: &mut Vec<u8>, bytes: &[u8], limit: usize) {
    kept.extend_from_slice(&bytes[..bytes.len().min(limit - kept.len())]);
}
