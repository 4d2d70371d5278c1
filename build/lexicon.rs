//! Builds the lexicon: a perfect hash from each folded word to its kind, the words that act alike.

use std::collections::{BTreeMap, BTreeSet};

use crate::pattern_set::PatternSet;
use crate::program::Program;
use crate::word_hash::{GROUPS, Key, PREFIX_BITS, SLOTS, WordHasher};
use crate::{fold, table};

type Letters = Vec<u32>;

/// Everything that the scanner knows of a word.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    classes: u128,
    /// For each of a phrase's three needs: the phrases, modulo 128, whose need this word meets.
    meets: [u128; 3],
    word_sets: BTreeSet<usize>,
    is_stem: bool,
}

pub fn tables(set: &PatternSet, program: &Program) -> String {
    let mut words = listed_words(set, program);
    add_aliases(&mut words, set);
    let kinds: BTreeSet<_> = words.values().cloned().chain([Kind::default()]).collect();
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|kind| kind.is_stem);
    let index: BTreeMap<_, _> = kinds.iter().zip(0u16..).collect();
    let (displacements, slots) =
        perfect_hash(words.iter().map(|(word, kind)| (key(word), index[kind])));

    let set_words = program.word_sets.len().div_ceil(64);
    let traits = kinds
        .iter()
        .map(|kind| [kind.classes, kind.meets[0], kind.meets[1], kind.meets[2]]);
    let members = kinds
        .iter()
        .map(|kind| bits(kind.word_sets.iter().copied(), set_words * 64));
    let prefixes = words
        .keys()
        .flat_map(|word| (1..word.len()).map(|len| key(&word[..len]).prefix_bit()));
    let joinable = words
        .keys()
        .flat_map(|word| (3..=word.len()).map(|len| key(&word[..len]).prefix_bit()));
    table("DISPLACEMENTS", "u16", &displacements)
        + &table(
            "SLOTS",
            "u64",
            &Vec::from_iter(
                slots
                    .iter()
                    .map(|&(id, kind)| u64::from(id) << 32 | u64::from(kind)),
            ),
        )
        + &table("JOINABLE", "u64", &bits(joinable, PREFIX_BITS))
        + &table("PREFIXES", "u64", &bits(prefixes, PREFIX_BITS))
        + &table("TRAITS", "[u128; 4]", &Vec::from_iter(traits))
        + &table(
            "WORD_SETS",
            &format!("[u64; {set_words}]"),
            &Vec::from_iter(members),
        )
        + &format!(
            "const FIRST_STEM: u16 = {};\n",
            kinds.partition_point(|kind| !kind.is_stem)
        )
        + &class_constants(set)
}

fn listed_words(set: &PatternSet, program: &Program) -> BTreeMap<Letters, Kind> {
    let mut words = BTreeMap::<Letters, Kind>::new();
    let mut each = |members: &BTreeSet<String>, change: &dyn Fn(&mut Kind)| {
        for word in members {
            let kind = words.entry(fold::letters(word)).or_default();
            kind.is_stem |= word.ends_with('*');
            change(kind);
        }
    };
    for (class, members) in set.classes.values().enumerate() {
        each(members, &|kind| kind.classes |= 1 << class);
    }
    for (word_set, members) in program.word_sets.iter().enumerate() {
        each(members, &|kind| _ = kind.word_sets.insert(word_set));
    }
    for (number, phrase) in program.phrases.iter().enumerate() {
        for (need, members) in phrase.needs.iter().enumerate() {
            each(members, &|kind| kind.meets[need] |= 1 << (number % 128));
        }
    }
    let rot13 = |word: &String| {
        word.bytes()
            .map(|b| char::from((b - b'a' + 13) % 26 + b'a'))
            .collect()
    };
    let reverse = |word: &String| word.chars().rev().collect();
    let class = |name: &str| {
        set.classes
            .keys()
            .position(|class| class == name)
            .map_or(0, |at| 1 << at)
    };
    each(&set.list("cipher_hints").map(rot13).collect(), &|kind| {
        kind.classes |= class("rot13")
    });
    each(&set.list("cipher_hints").map(reverse).collect(), &|kind| {
        kind.classes |= class("reversed")
    });
    words
}

/// Adds the ways in which a word is misspelled, unless such a spelling is a word itself.
fn add_aliases(words: &mut BTreeMap<Letters, Kind>, set: &PatternSet) {
    let mut aliases = Vec::new();
    // A 1, a capital I and most look-alikes of l all fold to i.
    for word in words
        .keys()
        .filter(|word| word.len() > 2 && word.iter().all(|&letter| letter < 128))
    {
        let mut spellings = vec![word.clone()];
        for at in (0..word.len()).filter(|&at| word[at] == u32::from(b'l')) {
            let swap = |spelling: &Letters| splice(spelling, at, 1, &[b'i'.into()]);
            spellings.extend(Vec::from_iter(spellings.iter().map(swap)));
        }
        aliases.extend(
            spellings
                .into_iter()
                .map(|spelling| (spelling, word.clone())),
        );
    }
    // An l for an i, and rn for m, pass for the word in most typefaces.
    for word in set.list("misspelled") {
        aliases.push((
            fold::letters(&word.replace('i', "l").replace('m', "rn")),
            fold::letters(word),
        ));
    }
    // A file in a Windows code page arrives with U+FFFD in place of each accented letter.
    for word in set.classes.values().flatten() {
        let remains = word.replace(|c| matches!(c, 'À'..='ÿ'), "");
        if remains.is_ascii() && remains.len() > 3 {
            aliases.push((fold::letters(&remains), fold::letters(word)));
        }
    }
    for word in set.list("misspelled").map(|word| fold::letters(word)) {
        aliases.extend(typos(&word).into_iter().map(|typo| (typo, word.clone())));
    }
    for (alias, word) in aliases {
        let kind = words[&word].clone();
        words.entry(alias).or_insert(kind);
    }
}

/// Every spelling that is one slip away, apart from a new ending, which makes another word.
fn typos(word: &[u32]) -> Vec<Letters> {
    let mut typos = Vec::new();
    for at in 0..word.len() - 1 {
        typos.push(splice(word, at, 1, &[]));
        typos.push(splice(word, at, 2, &[word[at + 1], word[at]]));
        for letter in (b'a'..=b'z').map(u32::from) {
            typos.push(splice(word, at, 1, &[letter]));
            // A letter in front would join the word to a short one before it.
            typos.extend((at > 0).then(|| splice(word, at, 0, &[letter])));
        }
    }
    typos
}

fn splice(word: &[u32], at: usize, removed: usize, added: &[u32]) -> Letters {
    [&word[..at], added, &word[at + removed..]].concat()
}

fn key(letters: &[u32]) -> Key {
    let mut spelling = WordHasher::default();
    letters.iter().for_each(|&letter| spelling.push(letter));
    spelling.key()
}

/// A perfect hash by "hash and displace": each group of keys, the largest first, takes the first
/// displacement that moves all of its keys to free slots.
fn perfect_hash(words: impl Iterator<Item = (Key, u16)>) -> (Vec<u16>, Vec<(u32, u16)>) {
    let mut groups = vec![Vec::new(); GROUPS];
    words.for_each(|(key, kind)| groups[key.group()].push((key, kind)));
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let (mut displacements, mut slots) = (vec![0; GROUPS], vec![(0, 0); SLOTS]);
    for group in groups.iter().filter(|group| !group.is_empty()) {
        let fits = |&displacement: &u16| {
            let wanted: BTreeSet<_> = group
                .iter()
                .map(|(key, _)| key.slot(displacement))
                .collect();
            wanted.len() == group.len() && wanted.iter().all(|&slot| slots[slot].1 == 0)
        };
        let displacement = (0..=u16::MAX)
            .find(fits)
            .expect("the lexicon has outgrown `SLOTS`");
        for &(key, kind) in group {
            displacements[key.group()] = displacement;
            slots[key.slot(displacement)] = (key.id(), kind);
        }
    }
    (displacements, slots)
}

fn bits(members: impl Iterator<Item = usize>, count: usize) -> Vec<u64> {
    let mut bits = vec![0; count / 64];
    members.for_each(|member| bits[member / 64] |= 1 << (member % 64));
    bits
}

fn class_constants(set: &PatternSet) -> String {
    let names = set.classes.keys().enumerate();
    let constants =
        names.map(|(at, name)| format!("pub const {}: u128 = 1 << {at};", name.to_uppercase()));
    format!(
        "#[allow(dead_code)] pub mod class {{ {} }}\n",
        String::from_iter(constants)
    )
}
