//! What the user's prompts are about. The words are in `patterns/calls/topics.toml`.

pub mod lookup {
    use super::Topics;
    include!(concat!(env!("OUT_DIR"), "/topics.rs"));
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Topics: u8 {
        /// The set-up of their shell and their tools.
        const SHELL = 1;
        const SCHEDULE = 1 << 1;
        /// The set-up of their agent.
        const AGENT = 1 << 2;
        /// Who may get in where.
        const ACCESS = 1 << 3;
        const KEYS = 1 << 4;
        const INSTALL = 1 << 5;
        const UPLOAD = 1 << 6;
    }
}

/// In characters, for scripts without spaces.
const MAX_WORD_LENGTH: usize = 6;

impl Topics {
    pub fn of_prompt(prompt: &str) -> Self {
        let prompt = prompt.to_lowercase();
        let of_word = |word: &str| {
            let singular = || lookup::topic(word.strip_suffix('s')?);
            lookup::topic(word).or_else(singular).unwrap_or_default()
        };
        let is_unspaced = |c: char| c >= '\u{2e80}';
        let words = prompt.split(|c: char| is_unspaced(c) || !(c.is_alphanumeric() || c == '-'));
        let words = words.flat_map(|word| word.split('-').chain([word]));
        let starts = prompt.char_indices().filter(|(_, c)| is_unspaced(*c));
        let runs = starts.flat_map(|(start, _)| {
            let rest = &prompt[start..];
            let letters = rest.char_indices().take(MAX_WORD_LENGTH);
            letters.map(move |(at, c)| &rest[..at + c.len_utf8()])
        });
        words.chain(runs).map(of_word).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_is_about_what_it_says() {
        let file: toml::Table = include_str!("../../../patterns/calls/topics.toml")
            .parse()
            .unwrap();
        for (prompt, topics) in file["examples"].as_table().unwrap() {
            let expected: Topics = bitflags::parser::from_str(topics.as_str().unwrap()).unwrap();
            assert_eq!(Topics::of_prompt(prompt), expected, "{prompt}");
        }
    }
}
