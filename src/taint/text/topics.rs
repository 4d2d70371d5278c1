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

impl Topics {
    pub fn of_word(word: &str) -> Self {
        let singular = || lookup::topic(word.strip_suffix('s')?);
        lookup::topic(word).or_else(singular).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::super::words;
    use super::*;

    #[test]
    fn each_example_is_about_what_it_says() {
        let file: toml::Table = include_str!("../../../patterns/calls/topics.toml")
            .parse()
            .unwrap();
        for (prompt, topics) in file["examples"].as_table().unwrap() {
            let expected: Topics = bitflags::parser::from_str(topics.as_str().unwrap()).unwrap();
            let found = Topics::from_iter(words(prompt).map(|word| Topics::of_word(&word)));
            assert_eq!(found, expected, "{prompt}");
        }
    }
}
