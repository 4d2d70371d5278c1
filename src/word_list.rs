//! Short lists of words, written as one string.

/// Whether a list that is separated by spaces holds `word`.
pub fn is_one_of(word: &str, list: &str) -> bool {
    // Splitting bytes is several times quicker than splitting a string.
    let mut items = list.as_bytes().split(|&byte| byte == b' ');
    !word.is_empty() && items.any(|item| item == word.as_bytes())
}
