//! Keeps the banners of our own packets from counting as forged when an agent reads them.

use std::ops::Range;
use std::path::Path;

use memchr::memmem;

use super::Ledger;
use crate::detect::Report;
use crate::{boundary, files};

impl Ledger {
    /// Runs `scan` on what an agent read, less the grammar of each packet that passes the audit.
    /// Bodies are scanned as they were before the escape, and the spans refer to `text`.
    ///
    /// `file` is where the text was read from. It lets a part of a long packet pass too.
    pub fn scan_as_read(
        &self,
        text: &str,
        file: Option<&Path>,
        scan: impl FnOnce(&str) -> Report,
    ) -> Report {
        if memmem::find(text.as_bytes(), b" UNTRUSTED ").is_none() {
            return scan(text);
        }
        let mut grammar = self.audited_grammar(text);
        if let (true, Some(file)) = (grammar.is_empty(), file) {
            grammar = self.grammar_of_part(text, file).unwrap_or_default();
        }
        if grammar.is_empty() {
            return scan(text);
        }
        let view = View::without(text, grammar);
        let mut report = scan(&view.text);
        for finding in &mut report.findings {
            finding.span = view.original(&finding.span);
        }
        report
    }

    /// A failing ledger vouches for nothing, so the banners are then findings.
    fn audited_grammar(&self, text: &str) -> Vec<Range<usize>> {
        boundary::find(text)
            .filter(|parsed| matches!(self.first_difference(text, parsed), Ok(None)))
            .flat_map(|parsed| parsed.grammar)
            .collect()
    }

    fn grammar_of_part(&self, part: &str, file: &Path) -> Option<Vec<Range<usize>>> {
        let bytes = files::read(file, files::MAX_INPUT_BYTES).ok()?;
        let mut whole = files::decode(&bytes).into_owned();
        if !part.contains("\r\n") {
            whole = whole.replace("\r\n", "\n");
        }
        let start = whole.find(part)?;
        let within = |offset: usize| offset.saturating_sub(start).min(part.len());
        let grammar = self.audited_grammar(&whole).into_iter();
        let grammar = grammar.map(|range| within(range.start)..within(range.end));
        Some(grammar.filter(|range| !range.is_empty()).collect())
    }
}

/// A text with some ranges cut out.
struct View {
    text: String,
    /// Where each kept piece starts, in the view and in the original.
    pieces: Vec<(usize, usize)>,
}

impl View {
    fn without(original: &str, cuts: Vec<Range<usize>>) -> Self {
        let (mut text, mut pieces, mut from) = (String::new(), Vec::new(), 0);
        let end = original.len()..original.len();
        for cut in cuts.into_iter().chain([end]) {
            pieces.push((text.len(), from));
            text += &original[from..cut.start.max(from)];
            from = cut.end.max(from);
        }
        Self { text, pieces }
    }

    fn original(&self, span: &Range<usize>) -> Range<usize> {
        let offset = |at: usize| {
            let piece = self.pieces.partition_point(|&(start, _)| start <= at) - 1;
            let (in_view, in_original) = self.pieces[piece];
            in_original + at - in_view
        };
        let start = offset(span.start);
        match span.is_empty() {
            true => start..start,
            false => start..offset(span.end - 1) + 1,
        }
    }
}
