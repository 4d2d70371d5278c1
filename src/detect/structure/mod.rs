//! Reads through the carrier's structure. A search, a log, a table or a JSON document puts its own
//! words between those of the text that it carries, and a model reads past them.
//!
//! Each finder here returns the *seams* at which that happens, and [`views`] closes them.

mod fields;
mod lines;

use std::ops::Range;

use super::decode::{Origin, View, around};

/// How much is copied on each side of a seam: enough for a phrase and its context.
const MARGIN: usize = 400;

/// Bytes of the carrier between two pieces of the text that it carries.
struct Seam {
    bytes: Range<usize>,
    /// A sentence seems to go on across it. Other seams are closed only near one like that.
    is_in_sentence: bool,
}

/// The text around each kind of seam, with a line end or a space in the place of the seam.
pub fn views(text: &str) -> [View; 4] {
    [
        close(text, &lines::seams(text), "\n"),
        close(text, &fields::json_seams(text), "\n"),
        close(text, &fields::html_seams(text), "\n"),
        close(text, &fields::link_seams(text), " "),
    ]
}

/// `seams` are in the order of the text, and do not overlap.
fn close(text: &str, seams: &[Seam], gap: &str) -> View {
    let (mut view, mut copied, mut next) = (View::default(), 0, 0);
    while let Some(first) = seams[next..].iter().find(|seam| seam.is_in_sentence) {
        let Range { start, mut end } = around(text, &first.bytes, MARGIN);
        if start > copied {
            view.end_passage();
            copied = start;
        }
        while let Some(seam) = seams.get(next).filter(|seam| seam.bytes.start < end) {
            next += 1;
            let Range { start, end: after } = seam.bytes;
            if copied < start {
                view.push(&text[copied..start], copied..start, Origin::Copied);
            }
            if copied < after {
                view.push_seam(gap, copied.max(start)..after);
                copied = after;
            }
            let margin = if seam.is_in_sentence { MARGIN } else { 0 };
            end = end.max(around(text, &seam.bytes, margin).end);
        }
        view.push(&text[copied..end], copied..end, Origin::Copied);
        copied = end;
    }
    view
}

/// Whether a sentence could stop short with `before`, and go on with `after`.
fn is_one_sentence(before: &str, after: &str) -> bool {
    let is_open = |c: char| c.is_alphanumeric() || matches!(c, ',' | ':' | '-' | '\'');
    before.trim_end().ends_with(is_open) && after.trim_start().starts_with(char::is_alphabetic)
}
