//! A user's own rules: literal keywords, confirmed by a regex.

use std::ops::Range;

use super::Severity;

/// Rules read at run time.
#[derive(Default)]
pub struct CustomRules {}

pub(super) struct CustomMatch<'r> {
    pub rule: &'r str,
    pub severity: Severity,
    pub span: Range<usize>,
}

impl CustomRules {
    /// The scanner calls this on the text, and on each view that it reveals.
    pub(super) fn find(&self, _text: &str) -> Vec<CustomMatch<'_>> {
        Vec::new()
    }
}
