//! The hash of a folded word, made a letter or eight at a time. `build.rs` shares this file.

const FACTORS: [u64; 4] = [
    0x9e37_79b9_7f4a_7c15,
    0xc2b2_ae3d_27d4_eb4f,
    0xd6e8_feb8_6659_fd93,
    0xa076_1d64_78bd_642f,
];

/// Bits in the filter of the lexicon's prefixes.
pub const PREFIX_BITS: usize = 1 << 19;
/// Slots in the lexicon's table, and groups of words that share a displacement in it.
pub const SLOTS: usize = 1 << 14;
pub const GROUPS: usize = 1 << 12;

/// The hash is linear in the bytes, so adding them one by one or all at once gives the same sum.
#[derive(Clone, Copy, Default)]
pub struct WordHasher {
    sum: u64,
    len: usize,
}

impl WordHasher {
    /// Up to sixteen bytes, first one lowest, padded with zeros.
    #[inline]
    pub fn of_packed(bytes: u128, len: usize) -> Self {
        let (low, high) = (bytes as u64, (bytes >> 64) as u64);
        let sum = low
            .wrapping_mul(FACTORS[0])
            .wrapping_add(high.wrapping_mul(FACTORS[1]));
        Self { sum, len }
    }

    /// Adds the bytes of one glyph.
    #[inline]
    pub fn push(&mut self, bytes: u32) {
        let (lane, placed) = (self.len / 8, u128::from(bytes) << (self.len % 8 * 8));
        let spill = ((placed >> 64) as u64).wrapping_mul(FACTORS[(lane + 1) % 4]);
        self.sum = self
            .sum
            .wrapping_add((placed as u64).wrapping_mul(FACTORS[lane % 4]))
            .wrapping_add(spill);
        self.len += 1 + usize::from(bytes > 0xff) + usize::from(bytes > 0xffff);
    }

    #[inline]
    pub fn key(self) -> Key {
        Key((self.sum ^ self.sum >> 32).wrapping_mul(FACTORS[2]))
    }
}

/// A finished hash, and the places that it selects in the lexicon's tables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(u64);

impl Key {
    #[inline]
    pub fn id(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline]
    pub fn group(self) -> usize {
        (self.0 >> 20) as usize % GROUPS
    }

    #[inline]
    pub fn slot(self, displacement: u16) -> usize {
        let step = (self.0 >> 34) as usize | 1;
        ((self.0 >> 50) as usize).wrapping_add(step.wrapping_mul(displacement.into())) % SLOTS
    }

    #[inline]
    pub fn prefix_bit(self) -> usize {
        (self.0 >> 32) as usize % PREFIX_BITS
    }
}
