//! The words that have a vector, as `word_vectors.py` wrote them.

use std::collections::HashMap;

use anyhow::{Context, Result};

use fencepost::detect::training::for_each_token;
use fencepost::detect::training::token::Token;

pub const DIMENSIONS: usize = 128;

#[derive(Default)]
pub struct Vocabulary {
    /// The most frequent word comes first.
    pub words: Vec<(Token, [f32; DIMENSIONS])>,
    rows: HashMap<u32, usize>,
}

impl Vocabulary {
    pub fn parse(lines: &str) -> Result<Self> {
        let mut vocabulary = Self::default();
        for line in lines.lines() {
            let (word, values) = line.split_once(' ').context("a word has no vector")?;
            let values: Vec<f32> = values
                .split(' ')
                .map(str::parse)
                .collect::<Result<_, _>>()?;
            // Of two words that fold alike, the more frequent one stays.
            let mut tokens = Vec::new();
            for_each_token(word, |token, _| tokens.push(token));
            if let [token] = tokens[..]
                && !vocabulary.rows.contains_key(&token.id)
            {
                vocabulary.rows.insert(token.id, vocabulary.words.len());
                vocabulary.words.push((token, values[..].try_into()?));
            }
        }
        Ok(vocabulary)
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.words.iter().map(|(token, _)| token)
    }

    pub fn vector(&self, id: u32) -> Option<&[f32; DIMENSIONS]> {
        self.rows.get(&id).map(|&row| &self.words[row].1)
    }
}
