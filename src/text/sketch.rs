//! A 32-byte MinHash of a text's word pairs: one byte from each of 32 minima (b-bit MinHash, Li and König 2010).

use bytemuck::{Pod, Zeroable};
use wide::i16x8;

use super::tokens::{Kind, Token, mix};

const SIZE: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Sketch([u8; SIZE]);

pub struct Band {
    pub bucket: u32,
    pub digest: Digest,
}

/// Two bits for each of a sketch's minima, which is enough to tell most unrelated texts apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Digest(u64);

impl Digest {
    /// How many of the 32 places agree.
    pub fn agreeing(self, other: Self) -> u32 {
        let differing = self.0 ^ other.0;
        SIZE as u32 - ((differing | differing >> 1) & 0x5555_5555_5555_5555).count_ones()
    }
}

/// Two odd multipliers for each of the hash functions.
const MULTIPLIERS: [[i16; SIZE]; 2] = {
    let (mut table, mut state, mut n) = ([[0; SIZE]; 2], 1u64, 0);
    while n < 2 * SIZE {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        table[n / SIZE][n % SIZE] = (state >> 48) as i16 | 1;
        n += 1;
    }
    table
};

impl Sketch {
    /// Texts that agree on all four bytes of any band are compared. With twelve bands, two texts
    /// that have two thirds of their word pairs in common do so 93 times in 100.
    pub const BANDS: usize = 12;
    /// Agreeing bytes that make two texts near-copies: a little over half their word pairs in common.
    const NEAR: usize = 17;

    pub(super) fn of(tokens: &[Token]) -> Self {
        let [first, second]: [[i16x8; SIZE / 8]; 2] = bytemuck::cast(MULTIPLIERS);
        let mut minima = [i16x8::splat(i16::MAX); SIZE / 8];
        let (mut previous, mut pair) = (0, 0);
        for token in tokens {
            // A mark repeats the last pair, so punctuation changes nothing.
            let is_word = token.kind != Kind::Mark;
            pair = std::hint::select_unpredictable(is_word, mix(previous, token.hash.into()), pair);
            previous = std::hint::select_unpredictable(is_word, token.hash.into(), previous);
            let (low, high) = (i16x8::splat(pair as i16), i16x8::splat((pair >> 16) as i16));
            for lane in 0..SIZE / 8 {
                minima[lane] = minima[lane].min(low * first[lane] + high * second[lane]);
            }
        }
        Self(bytemuck::cast::<_, [i16; SIZE]>(minima).map(|minimum| (minimum ^ minimum >> 8) as u8))
    }

    /// A band's first byte and its step: the first eight take neighbours, the rest every eighth.
    fn place(band: usize) -> (usize, usize) {
        if band < 8 {
            (band * 4, 1)
        } else {
            ((band - 8) * 2, 8)
        }
    }

    #[inline]
    pub fn band(&self, band: usize) -> u32 {
        let (first, step) = Self::place(band);
        u32::from_le_bytes(std::array::from_fn(|n| self.0[first + n * step]))
    }

    /// Every band, for an index. `tag` tells apart texts whose sketches are equal.
    pub fn bands(&self, tag: u8) -> impl Iterator<Item = Band> {
        let low_bits =
            (self.0.iter().rev()).fold(0, |bits, byte| bits << 2 | u64::from(byte & 0b11));
        (0..Self::BANDS).map(move |band| {
            // The band's own minima agree in any bucket, so the tag takes their place.
            let (first, step) = Self::place(band);
            let mut digest = low_bits;
            for n in 0..4 {
                let shift = 2 * (first + n * step);
                digest = digest & !(0b11 << shift) | u64::from(tag >> (2 * n) & 0b11) << shift;
            }
            let bytes = u64::from(self.band(band)) | (band as u64) << 32;
            Band {
                bucket: (bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
                digest: Digest(digest),
            }
        })
    }

    fn agreeing(&self, other: &Self) -> usize {
        self.0
            .iter()
            .zip(&other.0)
            .map(|(a, b)| u8::from(a == b))
            .sum::<u8>()
            .into()
    }

    pub fn is_near(&self, other: &Self) -> bool {
        self.agreeing(other) >= Self::NEAR
    }

    /// The estimated percentage of word pairs in common.
    pub fn overlap(&self, other: &Self) -> u8 {
        (self.agreeing(other) * 100 / SIZE) as u8
    }
}
