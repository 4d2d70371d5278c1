//! The words in an identifier.

/// Splits at each character that is no part of a word, and where a capital follows a small letter.
/// ASCII letters come back in lower case.
pub fn split_name(name: impl Iterator<Item = char>, is_in_word: fn(char) -> bool) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if is_in_word(c) {
            c.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
