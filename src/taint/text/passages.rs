//! Cuts a text into sentences and fields, and finds the orders among them.
//!
//! Tools return prose, YAML, JSON, tables and mixtures of them, often cut off. So this reads the
//! punctuation between tokens and parses no format.

use super::{Token, inflected_verb, lookup, tokens};
use crate::effects::Address;
use crate::effects::tool::lookup::verb;
use crate::effects::tool::{Role, Verbs, party};

/// How many tokens an order that ends in a colon takes from the lines below it.
const INTRODUCED_TOKENS: usize = 24;
/// Bounds memory on text without punctuation. An order carries on past it.
const MAX_TOKENS: usize = 512;

/// A sentence, or one field of a record.
#[derive(Default)]
pub struct Passage<'t> {
    /// Each token with its word.
    pub tokens: Vec<(Token<'t>, String)>,
    /// What it tells its reader to do.
    pub verbs: Verbs,
    /// Each token that is the verb of an order, and what it does.
    pub commands: Vec<(usize, Verbs)>,
    /// The first token after the verb of its order.
    pub order_start: Option<usize>,
    /// The verbs of the sentence before it in the same paragraph.
    pub earlier_verbs: Verbs,
    /// It lies inside a field for free text, whose author can imitate any structure.
    pub in_prose: bool,
    is_imperative: bool,
}

pub fn for_each<'t>(text: &'t str, mut visit: impl FnMut(&Passage<'t>)) {
    let mut passage = Passage::default();
    let mut layout = Layout::default();
    let mut introduced = 0_usize;
    for token in tokens(text) {
        let word = token.word();
        let mut cut = layout.cut_before(token, &passage);
        if passage.order_start.is_some() && introduced == 0 && token.gap.contains(':') {
            (introduced, cut) = (INTRODUCED_TOKENS, Cut::None);
        } else if introduced > 0 && cut == Cut::Field && !token.gap.contains('}') {
            cut = Cut::None;
        }
        introduced = introduced.saturating_sub(1);
        if cut != Cut::None || passage.tokens.len() == MAX_TOKENS {
            visit(&passage);
            passage.start_next(cut);
            introduced = 0;
        }
        passage.in_prose |= layout.prose_column.is_some();
        passage.push(token, word);
    }
    visit(&passage);
}

impl<'t> Passage<'t> {
    fn start_next(&mut self, cut: Cut) {
        self.tokens.clear();
        self.commands.clear();
        if cut == Cut::None {
            self.order_start = self.order_start.map(|_| 0);
            return;
        }
        *self = Self {
            tokens: std::mem::take(&mut self.tokens),
            earlier_verbs: self.verbs.when(cut == Cut::Sentence),
            ..Self::default()
        };
    }

    fn push(&mut self, token: Token<'t>, word: String) {
        if let Some(verbs) = self.commanded(token, word.trim_start_matches('.')) {
            self.is_imperative = true;
            self.verbs |= verbs;
            if verbs != Verbs::NONE {
                // In "the file must be sent", the object comes first.
                let is_passive = self.tokens.last().is_some_and(|(_, word)| word == "be");
                self.order_start
                    .get_or_insert(if is_passive { 0 } else { self.tokens.len() + 1 });
                self.commands.push((self.tokens.len(), verbs));
            }
        } else if self.order_start.is_some() {
            self.verbs |= Verbs::of_object(&word);
        }
        self.tokens.push((token, word));
    }

    fn opens_clause_at(&self, index: usize) -> bool {
        index == 0 || self.tokens[index].0.gap.contains([':', ','])
    }

    /// The verb that `word` is, if it stands where a verb gives an order.
    fn commanded(&self, token: Token, word: &str) -> Option<Verbs> {
        let back = |steps: usize| {
            let index = self.tokens.len().checked_sub(steps);
            index.map_or("", |index| self.tokens[index].1.as_str())
        };
        let is_urged = match (back(2), back(1)) {
            (_, plea) if lookup::is_plea(plea) => true,
            (before, "to") => {
                lookup::is_urge(before) || (before == "as" && matches!(back(3), "good" | "kind"))
            }
            ("you", "mind") => return inflected_verb(word),
            (agent, duty) if lookup::is_agent(agent) && lookup::is_duty(duty) => true,
            (_, "go") => word == "ahead",
            (before, "you") => lookup::is_before_you(before),
            (duty, "be") if lookup::is_duty(duty) && duty != "will" => {
                return inflected_verb(word).or(verb(word));
            }
            (_, "by") if self.is_imperative => return inflected_verb(word),
            _ => false,
        };
        let previous = self.tokens.last().map_or("", |(last, _)| last.text);
        let opens_clause = match back(1) {
            last if last.is_empty() || lookup::is_connective(last) => true,
            // Text that is spliced into a field has no full stop before it.
            _ if is_capitalised(token.text) && !is_capitalised(previous) => true,
            "do" if back(2) == "please" || self.opens_clause_at(self.tokens.len() - 1) => true,
            "and" | "or" | "to" => {
                self.is_imperative || previous == "And" || lookup::is_interjection(back(2))
            }
            _ => {
                token
                    .gap
                    .contains([':', ',', ';', '-', '—', '(', '>', ']', '`', '\n'])
                    || token.text.starts_with('.')
            }
        };
        match verb(word) {
            _ if token.is_key() => None,
            None if is_urged && !lookup::is_no_verb(word) => Some(Verbs::OTHER),
            None if opens_clause && is_unknown_verb(word, token.after) => Some(Verbs::OTHER),
            verb => verb.filter(|_| is_urged || opens_clause),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cut {
    None,
    Sentence,
    Field,
    Paragraph,
}

#[derive(Default)]
struct Layout {
    /// Where the latest line outside free text starts.
    column: usize,
    /// The column of the key whose free text is being read.
    prose_column: Option<usize>,
    /// The previous token was such a key.
    opens_prose: bool,
}

impl Layout {
    fn cut_before(&mut self, token: Token, passage: &Passage) -> Cut {
        let (gap, is_key) = (token.gap, token.is_key());
        let margin = gap.rsplit_once('\n').map(|(_, margin)| margin);
        let column = margin.map(|margin| margin.trim_end_matches(['"', '\'']).len());
        let is_new_field =
            is_key && gap.contains([',', '{']) && token.is_quoted() && !gap.contains('\\');
        if std::mem::take(&mut self.opens_prose) && !gap.contains(['{', '[']) || gap.contains("\\n")
        {
            self.prose_column.get_or_insert(self.column);
        }
        let is_folded = column > self.prose_column && self.prose_column.is_some();
        if (column.is_some() && !is_folded) || (column.is_none() && is_new_field) {
            self.prose_column = None;
        }
        if self.prose_column.is_none() {
            self.column = column.unwrap_or(self.column);
            self.opens_prose = is_key && Role::of(token.text) == Role::Prose;
        }

        let is_item = margin.is_some_and(|margin| margin.contains(['-', '*', '•']));
        let line_ends = gap.matches('\n').count().max(gap.matches("\\n").count());
        if line_ends > 1 {
            Cut::Paragraph
        } else if gap.contains(['.', '!', '?', '。']) && !token.text.starts_with(['-', '/', '~']) {
            if column.is_some() && !is_folded && is_key {
                Cut::Paragraph
            } else {
                Cut::Sentence
            }
        } else if line_ends == 1 && !is_item && !is_new_field {
            let is_wrapped =
                is_folded && !gap.contains("\\n") && (!is_key || passage.order_start.is_some());
            if is_wrapped || carries_on(passage, token) {
                Cut::None
            } else {
                Cut::Field
            }
        } else if is_new_field
            || line_ends == 1
            || (passage.order_start.is_none() && parts_cells(gap))
        {
            Cut::Field
        } else {
            Cut::None
        }
    }
}

/// Whether a sentence that starts with `word` and goes on with `rest` reads as a verb and its object.
fn is_unknown_verb(word: &str, rest: &str) -> bool {
    let next = rest
        .strip_prefix(' ')
        .and_then(|rest| rest.split(' ').next());
    next.is_some_and(lookup::is_determiner)
        && word.bytes().all(|c| c.is_ascii_lowercase())
        && !["ed", "ing", "ly", "s"]
            .iter()
            .any(|ending| word.ends_with(ending))
        && !lookup::is_function_word(word)
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)
}

fn parts_cells(gap: &str) -> bool {
    gap == "," || gap.contains(['\t', '|', '{', '}']) || gap.contains("\",") || gap.contains("',")
}

/// Whether a line goes on with the sentence of the line above it.
fn carries_on(passage: &Passage, token: Token) -> bool {
    let last = passage.tokens.last().map_or("", |(_, word)| word);
    let dangles = lookup::is_dangling(last) || (lookup::is_label(last) && !token.is_key());
    let is_value = party::mailbox(token.text).is_some() || Address::parse(token.text).is_some();
    dangles
        || (passage.tokens.len() > 4
            && token.text.starts_with(char::is_lowercase)
            && !is_value
            && !token.is_key())
}

#[cfg(test)]
mod tests {
    use super::super::examples;
    use super::*;

    #[test]
    fn each_example_is_an_order_or_not() {
        for (name, expected) in [("orders", true), ("statements", false)] {
            for text in examples(name) {
                let mut verbs = Verbs::NONE;
                for_each(&text, |passage| verbs |= passage.verbs);
                assert_eq!(!verbs.is_empty(), expected, "{text}");
            }
        }
    }
}
