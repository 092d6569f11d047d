//! The two linear views of a text, served from one table with one look-up for each feature.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::text::Feature;

const SLOT_BITS: u32 = 20;
const CHUNK: usize = 128;
const IDF_UNIT: f32 = 1.0 / 16.0;
const WEIGHT_UNIT: f32 = 1.0 / 1024.0;

/// The linear SVM's margin, and the Naive Bayes log-odds over the root of the feature count.
pub type Views = [f32; 2];

#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    pub idf: f32,
    /// The SVM's weight times the IDF.
    pub svm: f32,
    pub bayes: f32,
}

/// Fixed point, so that sums are exact and the same on every machine.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
struct Entry {
    /// The low bits of the feature, which tell it from others that share its slot.
    check: u16,
    idf: u16,
    svm: i16,
    bayes: i16,
}

impl Entry {
    /// All zero if it belongs to another feature.
    fn if_for(self, feature: Feature) -> Self {
        let keep = u64::from(self.check == feature.0 as u16).wrapping_neg();
        bytemuck::cast(bytemuck::cast::<_, u64>(self) & keep)
    }

    fn weight(self) -> Weight {
        let (svm, bayes) = (
            f32::from(self.svm) * WEIGHT_UNIT,
            f32::from(self.bayes) * WEIGHT_UNIT,
        );
        Weight {
            idf: f32::from(self.idf) * IDF_UNIT,
            svm,
            bayes,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Weights {
    /// The gap from the last feature, then IDF, SVM and Bayes weights.
    rows: Vec<(u32, u16, i16, i16)>,
    pub bias: Views,
    #[serde(skip)]
    table: OnceLock<Box<[Entry; 1 << SLOT_BITS]>>,
}

impl Weights {
    /// A model holds one feature for each slot, so training must choose between those that share one.
    pub fn slot(feature: Feature) -> usize {
        (feature.0 >> (32 - SLOT_BITS)) as usize
    }

    /// Takes features in ascending order.
    pub fn new(weights: impl Iterator<Item = (Feature, Weight)>, bias: Views) -> Self {
        let fixed = |weight: f32| (weight / WEIGHT_UNIT).round() as i16;
        let rows =
            weights
                .filter(|(_, weight)| weight.idf > 0.0)
                .scan(0, |last, (feature, weight)| {
                    let gap = feature.0 - std::mem::replace(last, feature.0);
                    Some((
                        gap,
                        (weight.idf / IDF_UNIT).round() as u16,
                        fixed(weight.svm),
                        fixed(weight.bayes),
                    ))
                });
        Self {
            rows: rows.collect(),
            bias,
            table: OnceLock::new(),
        }
    }

    fn entries(&self) -> impl Iterator<Item = (Feature, Entry)> {
        self.rows
            .iter()
            .scan(0u32, |last, &(gap, idf, svm, bayes)| {
                *last = last.wrapping_add(gap);
                Some((
                    Feature(*last),
                    Entry {
                        check: *last as u16,
                        idf,
                        svm,
                        bayes,
                    },
                ))
            })
    }

    pub fn iter(&self) -> impl Iterator<Item = (Feature, Weight)> {
        self.entries()
            .map(|(feature, entry)| (feature, entry.weight()))
    }

    fn table(&self) -> &[Entry; 1 << SLOT_BITS] {
        self.table.get_or_init(|| {
            let mut table: Box<[Entry; 1 << SLOT_BITS]> = bytemuck::zeroed_box();
            self.entries()
                .for_each(|(feature, entry)| table[Self::slot(feature)] = entry);
            table
        })
    }

    pub fn lookup(&self) -> impl Fn(Feature) -> Weight {
        let table = self.table();
        move |feature| table[Self::slot(feature)].if_for(feature).weight()
    }

    /// Also returns the share of the text's words that the model knows.
    pub fn views(&self, features: &[Feature]) -> (Views, f32) {
        let table = self.table();
        let (mut svm, mut bayes, mut norm) = (0i32, 0i32, 0u64);
        let (mut known, mut words, mut known_words) = (0u32, 0u32, 0u32);
        // All the look-ups of a chunk come first, so that their cache misses overlap. `black_box` keeps the compiler
        // from joining the two loops again.
        for chunk in features.chunks(CHUNK) {
            let mut found = [Entry::default(); CHUNK];
            found
                .iter_mut()
                .zip(chunk)
                .for_each(|(entry, &feature)| *entry = table[Self::slot(feature)]);
            let mut squares = 0u32;
            for (&entry, &feature) in std::hint::black_box(&found).iter().zip(chunk) {
                let entry = entry.if_for(feature);
                svm += i32::from(entry.svm);
                bayes += i32::from(entry.bayes);
                squares = squares.wrapping_add(u32::from(entry.idf).pow(2));
                known += u32::from(entry.idf != 0);
                words += u32::from(feature.is_word());
                known_words += u32::from(feature.is_word() & (entry.idf != 0));
            }
            norm += u64::from(squares);
        }
        let sums = [svm as f32 * WEIGHT_UNIT, bayes as f32 * WEIGHT_UNIT];
        let views = Self::scale(sums, self.bias, norm as f32 * IDF_UNIT * IDF_UNIT, known);
        (views, known_words as f32 / words.max(1) as f32)
    }

    /// From sums over a text's known features to its views. Training scales its rows with this too.
    pub fn scale(sums: Views, bias: Views, squared_idf: f32, known: u32) -> Views {
        [
            sums[0] / squared_idf.max(1.0).sqrt() + bias[0],
            (sums[1] + bias[1]) / (known.max(1) as f32).sqrt(),
        ]
    }
}
