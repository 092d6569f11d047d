//! A 32-byte MinHash of a text's word pairs: one byte from each of 32 minima (b-bit MinHash, Li and König 2010).

use bytemuck::{Pod, Zeroable};
use wide::i16x8;

use super::tokens::{Kind, Token, mix};

const SIZE: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Sketch([u8; SIZE]);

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
    /// Texts that agree on all four bytes of any band are compared.
    pub const BANDS: usize = 16;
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

    /// The first eight bands take neighbouring bytes, the other eight every eighth byte.
    pub fn band(&self, band: usize) -> u32 {
        let (first, step) = if band < 8 {
            (band * 4, 1)
        } else {
            (band - 8, 8)
        };
        u32::from_le_bytes(std::array::from_fn(|n| self.0[(first + n * step) % SIZE]))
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
