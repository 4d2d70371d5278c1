//! ParsedRule points for the fuzzers in `.fuzz/`.

#![allow(missing_docs)]

use super::decode::{DECODERS, around};

pub fn invisible(text: &str) {
    decoder(0, text);
}

pub fn base64(text: &str) {
    decoder(1, text);
}

pub fn digits(text: &str) {
    decoder(2, text);
}

pub fn escapes(text: &str) {
    decoder(3, text);
}

pub fn styling(text: &str) {
    decoder(4, text);
}

/// The whole scanner, which also reaches the ciphers and the test for hidden text.
pub fn scan(text: &str) {
    for finding in super::scan(text).findings {
        assert!(text.get(finding.span).is_some_and(|span| !span.is_empty()));
    }
}

/// Every character of a view must map back onto the text.
fn decoder(index: usize, text: &str) {
    let view = DECODERS[index](text);
    for (start, _) in view.text.char_indices() {
        let (source, _) = view.source_of(&around(&view.text, &(start..start + 1), 0));
        assert!(text.get(source).is_some());
    }
}
