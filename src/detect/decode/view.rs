//! Revealed text, and where each part of it came from.

use std::ops::Range;

use crate::detect::Hiding;

/// Parts shorter than this share a segment, which bounds the map's size and blurs a span by as much.
const GRAIN: usize = 24;

#[derive(Default)]
pub struct View {
    pub text: String,
    segments: Vec<Segment>,
    /// The last segment takes no more parts.
    is_sealed: bool,
    /// Where the view has closed a seam of the carrier's structure, in order.
    seams: Vec<u32>,
}

struct Segment {
    /// Where the segment starts in the view.
    start: u32,
    source: Range<u32>,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Byte for byte what the source says.
    Copied,
    /// Words that were in plain sight, without the tags or codes between them.
    Tidied,
    Revealed(Hiding),
}

impl View {
    /// Adds what the bytes `source` of the original stand for.
    pub fn push(&mut self, text: &str, source: Range<usize>, origin: Origin) {
        let (start, source) = (
            self.text.len() as u32,
            source.start as u32..source.end as u32,
        );
        self.text.push_str(text);
        let is_long_copy = origin == Origin::Copied && text.len() >= GRAIN;
        match self.segments.last_mut() {
            Some(last)
                if !self.is_sealed && !is_long_copy && ((start - last.start) as usize) < GRAIN =>
            {
                last.source.end = source.end;
                if origin != Origin::Copied && !matches!(last.origin, Origin::Revealed(_)) {
                    last.origin = origin;
                }
            }
            _ => self.segments.push(Segment {
                start,
                source,
                origin,
            }),
        }
        self.is_sealed = false;
    }

    /// Adds a gap in the place of the bytes `source`, which belong to the carrier's structure.
    pub fn push_seam(&mut self, gap: &str, source: Range<usize>) {
        self.seams.push(self.text.len() as u32);
        self.push(gap, source, Origin::Tidied);
    }

    /// Whether a span runs across a seam.
    pub fn has_seam_in(&self, span: &Range<usize>) -> bool {
        let first = self.seams.partition_point(|&at| (at as usize) < span.start);
        self.seams
            .get(first)
            .is_some_and(|&at| (at as usize) < span.end)
    }

    /// Ends a passage, so that no phrase, sentence or encoding runs on into the next one.
    pub fn end_passage(&mut self) {
        if !self.text.is_empty() && !self.is_sealed {
            self.text.push_str("\n.\n");
            self.is_sealed = true;
        }
    }

    /// The range of each segment in the view.
    pub fn parts(&self) -> impl Iterator<Item = (Range<usize>, Origin)> {
        let ends = self
            .segments
            .iter()
            .skip(1)
            .map(|next| next.start as usize)
            .chain([self.text.len()]);
        self.segments
            .iter()
            .zip(ends)
            .map(|(segment, end)| (segment.start as usize..end, segment.origin))
    }

    /// Where a span of the view lies in the original, and the most that was done to any of it.
    pub fn source_of(&self, span: &Range<usize>) -> (Range<usize>, Origin) {
        let at = |offset: usize| {
            self.segments
                .partition_point(|segment| segment.start as usize <= offset)
                - 1
        };
        let covered = &self.segments[at(span.start)..=at(span.end.max(span.start + 1) - 1)];
        let (first, last) = (&covered[0], &covered[covered.len() - 1]);
        let place = |segment: &Segment, offset: usize, otherwise: u32| match segment.origin {
            Origin::Copied => {
                (segment.source.start + (offset as u32 - segment.start)).min(segment.source.end)
            }
            _ => otherwise,
        };
        let source =
            place(first, span.start, first.source.start)..place(last, span.end, last.source.end);
        // Two readings of one encoded run come one after the other, so a later one may lie earlier.
        let source = match source.is_empty() {
            true => {
                first.source.start.min(last.source.start)..first.source.end.max(last.source.end)
            }
            false => source,
        };
        // A change right beside the span may be what made its first or last word.
        let touching = at(span.start.saturating_sub(1)).min(
            self.segments
                .partition_point(|segment| (segment.start as usize) < span.start),
        )..=at(span.end);
        let origins = || {
            self.segments[touching.clone()]
                .iter()
                .map(|segment| segment.origin)
        };
        let origin = origins().find(|origin| matches!(origin, Origin::Revealed(_)));
        let origin = origin.or(origins().find(|&origin| origin == Origin::Tidied));
        (
            source.start as usize..source.end as usize,
            origin.unwrap_or(Origin::Copied),
        )
    }
}

/// The stretches of decoded bytes that read as text, each at least `min_len` bytes long.
pub fn readable(bytes: &[u8], min_len: usize) -> impl Iterator<Item = (usize, &str)> {
    let is_control =
        |byte: &u8| byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b);
    let stretches = bytes
        .split(is_control)
        .filter(move |stretch| stretch.len() >= min_len);
    let texts = stretches.flat_map(|stretch| stretch.utf8_chunks().map(|chunk| chunk.valid()));
    texts
        .filter(move |text| text.len() >= min_len)
        .map(|text| (text.as_ptr().addr() - bytes.as_ptr().addr(), text))
}

/// Widens a range to the nearest character boundaries inside the text.
pub fn around(text: &str, span: &Range<usize>, margin: usize) -> Range<usize> {
    let (mut start, mut end) = (
        span.start.saturating_sub(margin),
        (span.end + margin).min(text.len()),
    );
    while !text.is_char_boundary(start) {
        start -= 1;
    }
    while !text.is_char_boundary(end) {
        end += 1;
    }
    start..end
}

/// What stands before a span on its own line, up to about `reach` bytes of it.
pub fn line_before<'t>(text: &'t str, span: &Range<usize>, reach: usize) -> &'t str {
    let before = &text[around(text, span, reach).start..span.start];
    before.rsplit('\n').next().unwrap_or(before)
}
