//! The weights of any number of linear experts, served with one look-up for each feature.

use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use wide::{f32x8, i16x8, i32x8, u8x16};

use crate::text::Feature;

/// One value for each expert.
pub type Margins = SmallVec<[f32; 8]>;

/// The bytes of an entry. The check tells a feature from others that share its slot.
const CHECK: usize = 0;
const SQUARED_IDF: usize = 1;
const IS_WORD: usize = 2;
const FIRST_WEIGHT: usize = 3;
const WEIGHTS_PER_ENTRY: usize = 8 - FIRST_WEIGHT;

const SQUARED_IDF_UNIT: f32 = 0.5;
/// So many bytes add up within sixteen bits.
const CHUNK: usize = 128;

/// An expert before its weights are rounded. Its margin is `(offset + Σ weights) / √(Σ idf²) + bias`.
#[derive(Clone, Default)]
pub struct Linear {
    pub weights: Vec<f32>,
    pub offset: f32,
    pub bias: f32,
}

impl Linear {
    pub fn margin(&self, sum: f32, squared_norm: f32) -> f32 {
        margin(sum + self.offset, squared_norm, self.bias)
    }
}

fn margin(sum: f32, squared_norm: f32, bias: f32) -> f32 {
    sum / squared_norm.max(1.0).sqrt() + bias
}

/// What turns one expert's sum of bytes into its margin.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Scale {
    step: f32,
    offset: f32,
    bias: f32,
}

/// Weights are single bytes, so sums are exact and the same on every machine, and the table stays in the cache.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Packed", try_from = "Packed")]
pub struct Table {
    slot_bits: u32,
    scales: Vec<Scale>,
    /// For each slot, side by side, as many entries as the experts need.
    entries: Vec<u64>,
}

fn check(feature: Feature) -> u8 {
    (feature.0 >> 2) as u8
}

fn to_byte(weight: f32, step: f32) -> u8 {
    (weight / step).round() as i8 as u8
}

/// The step that loses least to rounding and to clipping, counting a feature as often as it occurs.
fn best_step(weights: &[f32], squared_idf: &[f32]) -> f32 {
    let largest = weights.iter().fold(1e-6f32, |most, it| most.max(it.abs()));
    let frequencies: Vec<f32> = squared_idf.iter().map(|it| (-it.sqrt()).exp()).collect();
    let loss = |step: f32| -> f32 {
        let error = |weight: f32| weight - step * f32::from(to_byte(weight, step) as i8);
        let errors = weights.iter().zip(&frequencies);
        errors.map(|(&it, often)| often * error(it).powi(2)).sum()
    };
    let steps = [1.0, 0.7, 0.5].map(|share| share * largest / 127.0);
    let losses = steps.into_iter().map(|step| (step, loss(step)));
    losses
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(1.0, |best| best.0)
}

impl Table {
    pub const MAX_SLOT_BITS: u32 = 20;

    /// A table holds one feature for each slot, so training must choose between those that share one.
    pub fn slot_among(slot_bits: u32, feature: Feature) -> usize {
        (feature.0 >> (32 - slot_bits)) as usize
    }

    /// The slices run in step. Features whose IDF is zero are left out.
    pub fn new(
        slot_bits: u32,
        features: &[Feature],
        squared_idf: &[f32],
        experts: &[Linear],
    ) -> Self {
        let scale = |expert: &Linear| Scale {
            step: best_step(&expert.weights, squared_idf),
            offset: expert.offset,
            bias: expert.bias,
        };
        let scales: Vec<Scale> = experts.iter().map(scale).collect();
        let depth = experts.len().div_ceil(WEIGHTS_PER_ENTRY);
        let mut entries = vec![0; depth << slot_bits];
        for (column, &feature) in features.iter().enumerate() {
            if squared_idf[column] == 0.0 {
                continue;
            }
            let slot = Self::slot_among(slot_bits, feature);
            for (level, experts) in experts.chunks(WEIGHTS_PER_ENTRY).enumerate() {
                let mut bytes = [0; 8];
                bytes[CHECK] = check(feature);
                bytes[SQUARED_IDF] = (squared_idf[column] / SQUARED_IDF_UNIT).round() as u8;
                bytes[IS_WORD] = feature.is_word().into();
                for (at, expert) in experts.iter().enumerate() {
                    let step = scales[level * WEIGHTS_PER_ENTRY + at].step;
                    bytes[FIRST_WEIGHT + at] = to_byte(expert.weights[column], step);
                }
                entries[slot * depth + level] = u64::from_le_bytes(bytes);
            }
        }
        Self {
            slot_bits,
            scales,
            entries,
        }
    }

    pub fn experts(&self) -> usize {
        self.scales.len()
    }

    pub fn slots(&self) -> usize {
        1 << self.slot_bits
    }

    fn depth(&self) -> usize {
        self.entries.len() >> self.slot_bits
    }

    /// Zero if the table does not hold the feature.
    #[inline(always)]
    fn entry(&self, feature: Feature, level: usize) -> u64 {
        let entry = self.entries[Self::slot_among(self.slot_bits, feature) * self.depth() + level];
        let is_its_own = entry.to_le_bytes()[CHECK] == check(feature);
        std::hint::select_unpredictable(is_its_own, entry, 0)
    }

    /// Gives a function that starts to fetch a feature's entry from memory. It saves a seventh of the text pass when
    /// other programs crowd the table out of the cache, and nothing on an idle machine.
    pub fn prefetcher(&self) -> impl Fn(Feature) {
        let (entries, depth, slot_bits) = (&self.entries[..], self.depth(), self.slot_bits);
        move |feature| prefetch_index(entries, Self::slot_among(slot_bits, feature) * depth)
    }

    /// The feature's slot, if the table holds it.
    pub fn slot(&self, feature: Feature) -> Option<usize> {
        (self.entry(feature, 0) != 0).then(|| Self::slot_among(self.slot_bits, feature))
    }

    pub fn squared_idf(&self, slot: usize) -> f32 {
        f32::from(self.entries[slot * self.depth()].to_le_bytes()[SQUARED_IDF]) * SQUARED_IDF_UNIT
    }

    /// Adds `change` to one expert's weight in a slot.
    pub fn nudge(&mut self, slot: usize, expert: usize, change: f32) {
        let at = slot * self.depth() + expert / WEIGHTS_PER_ENTRY;
        let step = self.scales[expert].step;
        let mut bytes = self.entries[at].to_le_bytes();
        let byte = &mut bytes[FIRST_WEIGHT + expert % WEIGHTS_PER_ENTRY];
        *byte = to_byte(f32::from(*byte as i8) * step + change, step);
        self.entries[at] = u64::from_le_bytes(bytes);
    }

    /// Gives a function that sums the weights of a few features, in the proportions of `blend`.
    pub(super) fn blended(&self, blend: &[f32]) -> impl Fn(&[Feature]) -> f32 {
        let mut factors: SmallVec<[f32x8; 2]> = smallvec![f32x8::ZERO; self.depth()];
        for (expert, (share, scale)) in blend.iter().zip(&self.scales).enumerate() {
            let level = factors[expert / WEIGHTS_PER_ENTRY].as_mut_array();
            level[FIRST_WEIGHT + expert % WEIGHTS_PER_ENTRY] = share * scale.step;
        }
        move |features| {
            let mut push = f32x8::ZERO;
            for (level, &factors) in factors.iter().enumerate() {
                push += self.sum_chunk(features, level).round_float() * factors;
            }
            push.reduce_add()
        }
    }

    /// Also returns how many of the features are words that the table holds.
    pub fn margins(&self, features: &[Feature]) -> (Margins, u32) {
        let mut margins = Margins::new();
        let mut known_words = 0;
        for (level, scales) in self.scales.chunks(WEIGHTS_PER_ENTRY).enumerate() {
            let chunks = features.chunks(CHUNK).map(|it| self.sum_chunk(it, level));
            let sums = chunks
                .fold(i32x8::ZERO, |sums, part| sums + part)
                .to_array();
            let squared_norm = sums[SQUARED_IDF] as f32 * SQUARED_IDF_UNIT;
            known_words = sums[IS_WORD] as u32;
            for (&sum, scale) in sums[FIRST_WEIGHT..].iter().zip(scales) {
                let sum = sum as f32 * scale.step + scale.offset;
                margins.push(margin(sum, squared_norm, scale.bias));
            }
        }
        (margins, known_words)
    }

    /// The sum of each byte over the entries of at most [`CHUNK`] features.
    #[inline(always)]
    fn sum_chunk(&self, features: &[Feature], level: usize) -> i32x8 {
        /// Flipping its sign bit adds 128 to a signed byte, which can then be read as unsigned.
        const SIGNS: u64 = 0x8080_8080_8080_8080 << (8 * FIRST_WEIGHT);
        let unsigned = |entry: u64| {
            let bytes = u128::from(entry ^ SIGNS).to_le_bytes();
            i16x8::from_u8x16_low(u8x16::from_array(bytes))
        };
        let mut sums = unsigned(0) * i16x8::splat(-(features.len() as i16));
        for &feature in features {
            sums += unsigned(self.entry(feature, level));
        }
        i32x8::from_i16x8(sums)
    }
}

/// A table in a file, without its empty entries.
#[derive(Serialize, Deserialize)]
struct Packed {
    slot_bits: u32,
    scales: Vec<Scale>,
    /// One bit for each entry.
    #[serde(with = "serde_bytes")]
    present: Vec<u8>,
    #[serde(with = "serde_bytes")]
    entries: Vec<u8>,
}

impl From<Table> for Packed {
    fn from(table: Table) -> Self {
        let bits = |eight: &[u64]| {
            eight
                .iter()
                .rfold(0, |bits, &it| bits << 1 | u8::from(it != 0))
        };
        let used = table.entries.iter().filter(|&&entry| entry != 0);
        Self {
            slot_bits: table.slot_bits,
            present: table.entries.chunks(8).map(bits).collect(),
            entries: used.flat_map(|entry| entry.to_le_bytes()).collect(),
            scales: table.scales,
        }
    }
}

impl TryFrom<Packed> for Table {
    type Error = &'static str;

    fn try_from(packed: Packed) -> Result<Self, Self::Error> {
        let depth = packed.scales.len().div_ceil(WEIGHTS_PER_ENTRY);
        let sized = (3..=Self::MAX_SLOT_BITS).contains(&packed.slot_bits) && depth > 0;
        if !sized || packed.present.len() * 8 != depth << packed.slot_bits {
            return Err("the table has the wrong size");
        }
        let mut entries = vec![0; depth << packed.slot_bits];
        let mut stored = packed.entries.as_chunks::<8>().0.iter();
        for (eight, mut bits) in entries.chunks_mut(8).zip(packed.present) {
            while bits != 0 {
                let bytes = stored.next().ok_or("the table is cut short")?;
                eight[bits.trailing_zeros() as usize] = u64::from_le_bytes(*bytes);
                bits &= bits - 1;
            }
        }
        Ok(Self {
            slot_bits: packed.slot_bits,
            scales: packed.scales,
            entries,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_experts_get_their_margins_back_from_a_file() {
        let mut rng = fastrand::Rng::with_seed(1);
        let features: Vec<_> = (0..700)
            .map(|slot| Feature(slot << 22 | rng.u32(..1 << 22)))
            .collect();
        for count in [1, 5, 6, 12] {
            let expert = |_| Linear {
                weights: features.iter().map(|_| rng.f32() * 2.0 - 0.9).collect(),
                offset: rng.f32(),
                bias: rng.f32(),
            };
            let experts: Vec<Linear> = (0..count).map(expert).collect();
            let table = Table::new(10, &features, &[9.0; 700], &experts);
            let table: Table = postcard::from_bytes(&postcard::to_stdvec(&table).unwrap()).unwrap();
            let strangers = features.iter().map(|feature| Feature(feature.0 ^ 4));
            let (margins, _) = table.margins(
                &features
                    .iter()
                    .copied()
                    .chain(strangers)
                    .collect::<Vec<_>>(),
            );
            assert_eq!(margins.len(), count);
            for (margin, expert) in margins.iter().zip(&experts) {
                let exact = expert.margin(expert.weights.iter().sum(), 9.0 * 700.0);
                assert!((margin - exact).abs() < 0.005, "{margin} is not {exact}");
            }
        }
    }
}
