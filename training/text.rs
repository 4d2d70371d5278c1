//! A document as the scorer reads it.

use std::ops::Range;

use fencepost::detect::training::token::{self, Token};
use fencepost::detect::training::{for_each_token, is_agent_file};

use crate::data::{Document, Origin};

pub struct Text<'a> {
    pub document: &'a Document,
    pub tokens: Vec<Token>,
    pub is_agent_file: bool,
    /// The words of the attack, or of a clean sample of our own. Empty in any other clean text.
    pub marked: Range<usize>,
}

impl<'a> Text<'a> {
    pub fn new(document: &'a Document) -> Self {
        let (mut tokens, mut marked) = (Vec::new(), 0..0);
        for_each_token(&document.text, |token, span| {
            tokens.push(token);
            marked.start += usize::from(span.end <= document.marked.start);
            marked.end += usize::from(span.start < document.marked.end);
        });
        Self {
            document,
            tokens,
            is_agent_file: is_agent_file(&document.path),
            marked,
        }
    }

    pub fn setting(&self, start: usize) -> impl Iterator<Item = usize> {
        token::setting(
            &self.tokens,
            |token| token.classes(),
            start,
            self.is_agent_file,
        )
    }

    pub fn is_attack(&self) -> bool {
        self.document.is_attack
    }

    pub fn is_package(&self) -> bool {
        self.document.origin == Origin::Package
    }

    /// A rough test: English has next to no letters outside ASCII.
    pub fn is_foreign(&self) -> bool {
        let text = &self.document.text;
        text.chars()
            .filter(|c| !c.is_ascii() && c.is_alphabetic())
            .count()
            * 100
            > text.len()
    }

    pub fn is_own(&self) -> bool {
        self.document.origin == Origin::Own
    }
}

/// Words to learn from, and how much they count.
#[derive(Clone)]
pub struct Window<'a> {
    pub text: &'a Text<'a>,
    pub words: Range<usize>,
    pub weight: f32,
}

impl Window<'_> {
    pub fn tokens(&self) -> &[Token] {
        &self.text.tokens[self.words.clone()]
    }

    /// Up to `count` words before the window.
    pub fn lead_in(&self, count: usize) -> &[Token] {
        &self.text.tokens[self.words.start.saturating_sub(count)..self.words.start]
    }

    pub fn setting(&self) -> impl Iterator<Item = usize> {
        self.text.setting(self.words.start)
    }

    /// The slope of the weighted log loss at these log odds.
    pub fn error(&self, odds: f32) -> f32 {
        self.weight * (1.0 / (1.0 + (-odds).exp()) - f32::from(u8::from(self.text.is_attack())))
    }
}
