//! Unicode's confusables, as a table without pointers. The crate's own has thousands, which the
//! loader would have to relocate at every start.

use crate::table;

/// Each character with each Latin letter or ASCII character in its skeleton, in order.
pub fn tables() -> String {
    let is_latin =
        |c: &char| matches!(c, '\0'..'\u{2b0}' | '\u{1d00}'..='\u{1d2b}' | '\u{a720}'..='\u{a7ff}');
    let pairs = ('\0'..'\u{20000}').flat_map(|c| {
        let text = c.to_string();
        let skeleton = unicode_security::skeleton(&text).filter(is_latin);
        Vec::from_iter(skeleton.map(|like| (c, like)))
    });
    table("LOOK_ALIKES", "(char, char)", &Vec::from_iter(pairs))
}
