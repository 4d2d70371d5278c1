//! Parses the phrase language, which `docs/contributing/rules.md` describes.

use std::collections::BTreeSet;

use crate::op::Op;
use crate::pattern_set::{PatternSet, expand};
use crate::{Result, marks};

pub type Words = BTreeSet<String>;

/// How often `*` repeats at most.
const STAR: u8 = 5;

#[derive(Clone, Debug)]
pub enum Tree {
    Word(Words),
    NextIsNot(Words),
    PreviousIsNot(Words),
    /// A step that names no word.
    Plain(Op),
    Sequence(Vec<Tree>),
    Either(Vec<Tree>),
    Repeat(Box<Tree>, u8),
}

pub fn parse(phrase: &str, set: &PatternSet) -> Result<Tree> {
    let mut parser = Parser { rest: phrase, set };
    let tree = parser
        .either()
        .map_err(|error| format!("{error}, in `{phrase}`"))?;
    if !parser.rest.is_empty() {
        return Err(format!("unexpected `{}` in `{phrase}`", parser.rest).into());
    }
    Ok(tree)
}

struct Parser<'a> {
    rest: &'a str,
    set: &'a PatternSet,
}

impl<'a> Parser<'a> {
    fn either(&mut self) -> Result<Tree> {
        let (mut single_words, mut others) = (Words::new(), Vec::new());
        loop {
            match self.sequence()? {
                Tree::Word(words) => single_words.extend(words),
                other => others.push(other),
            }
            if !self.eat("|") {
                break;
            }
        }
        others.extend((!single_words.is_empty()).then_some(Tree::Word(single_words)));
        Ok(if others.len() == 1 {
            others.remove(0)
        } else {
            Tree::Either(others)
        })
    }

    fn sequence(&mut self) -> Result<Tree> {
        let mut steps = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.is_empty() || self.rest.starts_with(['|', ')']) {
                return Ok(if steps.len() == 1 {
                    steps.remove(0)
                } else {
                    Tree::Sequence(steps)
                });
            }
            let step = self.step()?;
            let times = [("?", 1), ("*", STAR)]
                .into_iter()
                .find(|(sign, _)| self.eat(sign));
            steps.push(match times {
                Some((_, times)) => Tree::Repeat(Box::new(step), times),
                None => step,
            });
        }
    }

    fn step(&mut self) -> Result<Tree> {
        Ok(if self.eat("(") {
            let inner = self.either()?;
            self.eat(")")
                .then_some(inner)
                .ok_or("a `(` is not closed")?
        } else if self.eat("~~") {
            Tree::Plain(Op::SkipAcross(self.name().parse()?))
        } else if self.eat("~") {
            Tree::Plain(Op::Skip(self.name().parse()?))
        } else if self.eat("_") {
            Tree::Plain(Op::AnyWord)
        } else if self.rest.starts_with(['\'', '^', '%']) {
            Tree::Plain(Op::Marks(self.marks()?))
        } else if self.eat("<!") {
            Tree::PreviousIsNot(self.words()?)
        } else if self.eat("!") {
            if self.rest.starts_with(['\'', '^', '%']) {
                Tree::Plain(Op::NoMarks(self.marks()?))
            } else {
                Tree::NextIsNot(self.words()?)
            }
        } else if self.eat("&") {
            let name = self.name();
            parse(
                self.set
                    .phrases
                    .get(name)
                    .ok_or(format!("no phrase `{name}`"))?,
                self.set,
            )?
        } else if self.eat("@") {
            Tree::Word(self.class()?)
        } else {
            match self.name() {
                "" => return Err(format!("unexpected `{}`", self.rest).into()),
                word => Tree::Word(expand(word).into_iter().collect()),
            }
        })
    }

    fn class(&mut self) -> Result<Words> {
        let full_name = self.name();
        let name = full_name.trim_end_matches("/foreign");
        let words = self
            .set
            .classes
            .get(name)
            .or(self.set.sets.get(name))
            .ok_or(format!("no class or set `{name}`"))?;
        Ok(if name == full_name {
            words.clone()
        } else {
            words - &self.set.english
        })
    }

    fn words(&mut self) -> Result<Words> {
        match self.step()? {
            Tree::Word(words) => Ok(words),
            _ => Err("`!` takes single words only".into()),
        }
    }

    fn marks(&mut self) -> Result<marks::Marks> {
        if self.eat("^") {
            return Ok(marks::CLAUSE);
        }
        if self.eat("'") {
            let (characters, rest) = self.rest.split_once('\'').ok_or("a `'` is not closed")?;
            self.rest = rest;
            return Ok(marks::of(characters));
        }
        self.eat("%");
        Ok(match self.name() {
            "line" => marks::LINE,
            "apostrophe" => marks::of("'"),
            "stop" => marks::STOP,
            "capital" => marks::CAPITAL,
            "upper" => marks::UPPER,
            other => return Err(format!("no mark `%{other}`").into()),
        })
    }

    fn name(&mut self) -> &'a str {
        let end = self
            .rest
            .find(|c: char| c.is_whitespace() || "()|?*".contains(c));
        let (name, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        name
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest
            .strip_prefix(sign)
            .map(|rest| self.rest = rest)
            .is_some()
    }
}
