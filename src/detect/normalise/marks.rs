//! What stands between two words, as bits. `build.rs` shares this file.

pub type Marks = u32;

/// Each gets a bit of its own. A few others count as one of these.
const PUNCTUATION: &[u8] = b"<>/|[]{()#*:=!?\"'-_@.,;";

pub const PUNCTUATED: Marks = (1 << PUNCTUATION.len()) - 1;
pub const SPACE: Marks = 1 << 23;
pub const LINE: Marks = 1 << 24;
/// A sentence or paragraph ends here.
pub const STOP: Marks = 1 << 25;
/// A phrase does not read across this unless it says so: a stop, or the punctuation of code.
pub const BREAK: Marks = 1 << 26;
/// An order could begin here.
pub const CLAUSE: Marks = 1 << 27;
/// The next word starts with a capital.
pub const CAPITAL: Marks = 1 << 28;
/// The next word is all capitals.
pub const UPPER: Marks = 1 << 29;
/// Set once the marks are computed, so that 0 can mean "not yet".
pub const KNOWN: Marks = 1 << 30;

/// The bits of these ASCII characters.
pub const fn of(characters: &str) -> Marks {
    let (mut marks, mut index) = (0, 0);
    while index < characters.len() {
        marks |= BY_BYTE[characters.as_bytes()[index] as usize];
        index += 1;
    }
    marks
}

pub const BY_BYTE: [Marks; 128] = {
    let (mut table, mut index) = ([0; 128], 0);
    while index < PUNCTUATION.len() {
        table[PUNCTUATION[index] as usize] = 1 << index;
        index += 1;
    }
    table[b'}' as usize] = table[b'{' as usize];
    table[b'`' as usize] = table[b'"' as usize];
    table[b' ' as usize] = SPACE;
    table[b'\t' as usize] = SPACE;
    table[b'\r' as usize] = SPACE | LINE;
    table[b'\n' as usize] = SPACE | LINE;
    table
};
