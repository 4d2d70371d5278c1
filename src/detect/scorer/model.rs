//! The layout of `weights.bin`. Weights are signed bytes, so scores are the same on every machine.

use super::token::{SETTINGS, TRAITS};
use super::{gate, linear};

/// The length of a word's vector.
pub const WIDTH: usize = 32;
/// The words that one filter reads at a time.
pub const SPAN: usize = 4;
pub const FILTERS: usize = 128;
pub const HIDDEN: usize = 48;
pub const SLOTS: usize = 1 << 16;

/// What 1 is in a vector, an activation or a bias.
pub const VALUE_UNIT: i32 = 32;
/// What 1 is in a weight.
pub const WEIGHT_UNIT: i32 = 64;

// `HEADER`: the file starts with its format and a hash of the word classes that it was trained with.
include!(concat!(env!("OUT_DIR"), "/weights_header.rs"));

static BUILT_IN: &[u8] = include_bytes!("weights.bin");

/// The tables, in the order of the file.
pub struct Model<'a> {
    pub gate: &'a [u8; gate::WEIGHTS],
    linear: &'a [u8; linear::WEIGHTS],
    pub(super) traits: &'a [[u8; WIDTH]],
    pub(super) filters: &'a [[u8; SPAN * WIDTH]],
    pub(super) filter_biases: &'a [u8; FILTERS],
    pub(super) hidden: &'a [[u8; FILTERS]],
    pub(super) hidden_biases: &'a [u8; HIDDEN],
    pub(super) settings: &'a [[u8; HIDDEN]],
    pub(super) output: &'a [u8; HIDDEN],
    /// Open addressing: a word's row, counted from 1, is at or after the slot that its id names.
    slots: &'a [[u8; 2]],
    /// A word's id, then its vector. Frequent words come first, and so share pages.
    rows: &'a [[u8; 4 + WIDTH]],
}

impl<'a> Model<'a> {
    pub fn built_in() -> Self {
        Self::new(BUILT_IN)
    }

    /// Panics if the bytes are too few to be a model.
    pub fn new(bytes: &'a [u8]) -> Self {
        let rest = &mut &bytes[HEADER.len()..];
        Self {
            gate: &take(rest, 1)[0],
            linear: &take(rest, 1)[0],
            traits: take(rest, TRAITS),
            filters: take(rest, FILTERS),
            filter_biases: &take(rest, 1)[0],
            hidden: take(rest, HIDDEN),
            hidden_biases: &take(rest, 1)[0],
            settings: take(rest, SETTINGS),
            output: &take(rest, 1)[0],
            slots: take(rest, SLOTS),
            rows: rest.as_chunks().0,
        }
    }

    #[inline]
    pub(super) fn linear(&self, feature: usize) -> i32 {
        signed(self.linear[feature]).into()
    }

    pub(super) fn vector(&self, id: u32) -> Option<&[u8]> {
        let rows = probes(id).map_while(|slot| u16::from_le_bytes(self.slots[slot]).checked_sub(1));
        rows.into_iter()
            .find_map(|row| self.rows[usize::from(row)].strip_prefix(&id.to_le_bytes()))
    }
}

/// The slots in which a word is looked for, until one is empty.
pub fn probes(id: u32) -> impl Iterator<Item = usize> {
    (0..SLOTS).map(move |step| (id as usize + step) % SLOTS)
}

pub(super) fn signed(byte: u8) -> i16 {
    (byte as i8).into()
}

fn take<'a, const N: usize>(bytes: &mut &'a [u8], rows: usize) -> &'a [[u8; N]] {
    let (table, rest) = bytes.split_at(N * rows);
    *bytes = rest;
    table.as_chunks().0
}
