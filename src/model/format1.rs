//! Models in the first file format: two linear views, joined by a tabulated SVC. They give the scores they always gave.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Calibration, Cell, Cells, Detector, Expert, FakeKind, Joiner, LENGTH_BINS, Margins, Model,
    ModelKind, Panel, Term, USUAL_SHARE,
};
use crate::text::{Feature, FeatureKind, Language};

/// The linear SVM's margin, and the Naive Bayes log-odds over the root of the feature count.
pub(super) const VIEWS: usize = 2;
const IDF_UNIT: f32 = 1.0 / 16.0;
const WEIGHT_UNIT: f32 = 1.0 / 1024.0;

/// The gap from the last feature, then the IDF and the SVM's and Naive Bayes' weights.
type StoredRow = (u32, u16, i16, i16);

#[derive(Serialize, Deserialize)]
struct StoredWeights {
    rows: Vec<StoredRow>,
    bias: [f32; VIEWS],
}

#[derive(Clone, Copy)]
struct Entry {
    idf: u16,
    svm: i16,
    bayes: i16,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "StoredWeights", into = "StoredWeights")]
pub struct Weights {
    entries: HashMap<Feature, Entry>,
    bias: [f32; VIEWS],
}

impl From<StoredWeights> for Weights {
    fn from(stored: StoredWeights) -> Self {
        let mut feature = 0u32;
        let entry = |(gap, idf, svm, bayes): StoredRow| {
            feature = feature.wrapping_add(gap);
            (Feature(feature), Entry { idf, svm, bayes })
        };
        Self {
            entries: stored.rows.into_iter().map(entry).collect(),
            bias: stored.bias,
        }
    }
}

impl From<Weights> for StoredWeights {
    fn from(weights: Weights) -> Self {
        let mut last = 0;
        let row = |(Feature(feature), Entry { idf, svm, bayes })| {
            (
                feature - std::mem::replace(&mut last, feature),
                idf,
                svm,
                bayes,
            )
        };
        Self {
            rows: BTreeMap::from_iter(weights.entries)
                .into_iter()
                .map(row)
                .collect(),
            bias: weights.bias,
        }
    }
}

impl Weights {
    /// Also returns how many of the features are words that the model knows.
    pub(super) fn margins(&self, features: &[Feature]) -> (Margins, u32) {
        let (mut svm, mut bayes, mut squares) = (0i32, 0i32, 0u64);
        let (mut known, mut known_words) = (0u32, 0);
        for feature in features {
            if let Some(entry) = self.entries.get(feature) {
                svm += i32::from(entry.svm);
                bayes += i32::from(entry.bayes);
                squares += u64::from(entry.idf).pow(2);
                known += 1;
                known_words += u32::from(feature.is_word());
            }
        }
        let norm = (squares as f32 * IDF_UNIT * IDF_UNIT).max(1.0).sqrt();
        let svm = svm as f32 * WEIGHT_UNIT / norm + self.bias[0];
        let bayes = (bayes as f32 * WEIGHT_UNIT + self.bias[1]) / (known.max(1) as f32).sqrt();
        (Margins::from_slice(&[svm, bayes]), known_words)
    }

    pub(super) fn push(&self, feature: Feature, blend: &[f32]) -> f32 {
        /// The SVM view divides by the root of the summed squared IDFs, the Bayes view by the root of the count.
        const TYPICAL_IDF: f32 = 4.0;
        self.entries.get(&feature).map_or(0.0, |entry| {
            let svm = f32::from(entry.svm) / TYPICAL_IDF * blend[0];
            (svm + f32::from(entry.bayes) * blend[1]) * WEIGHT_UNIT
        })
    }
}

const SIDE: usize = 41;
/// The grid covers this many standard deviations each way.
const REACH: f32 = 4.0;
const STEP: f32 = 2.0 * REACH / (SIDE - 1) as f32;
/// A gentle rise on top of the grid keeps reviews in order where the SVC has levelled off.
const SLOPE: f32 = 0.25;

#[derive(Clone, Serialize, Deserialize)]
pub struct Surface(Vec<f32>);

impl Surface {
    pub(super) fn at(&self, point: &[f32]) -> f32 {
        let [(row, down), (column, across)] = [point[0], point[1]].map(|value| {
            let place = (value.clamp(-REACH, REACH) + REACH) / STEP;
            let cell = (place as usize).min(SIDE - 2);
            (cell, place - cell as f32)
        });
        let along = |at: usize| self.0[at] * (1.0 - across) + self.0[at + 1] * across;
        let upper = along(row * SIDE + column);
        let lower = along((row + 1) * SIDE + column);
        upper * (1.0 - down) + lower * down + SLOPE * (point[0] + point[1])
    }

    pub(super) fn is_whole(&self) -> bool {
        self.0.len() == SIDE * SIDE
    }
}

/// The body of a file.
#[derive(Deserialize)]
pub(super) struct Stored {
    kind: ModelKind,
    stemming: bool,
    weights: Weights,
    mean: [f32; VIEWS],
    spread: [f32; VIEWS],
    surface: Surface,
    platt: [f32; 2],
    cells: BTreeMap<Language, [Cell; LENGTH_BINS]>,
    tail: Vec<(f32, f32)>,
    fake_share: f32,
    terms: Vec<Term>,
    _anchor: Option<(f32, Vec<f32>)>,
    card: String,
}

impl Stored {
    /// `None` if it is damaged.
    pub fn into_model(self) -> Option<Model> {
        let expert = |position: usize| Expert {
            position,
            people: Cells::uniform(Cell {
                centre: self.mean[position],
                spread: self.spread[position],
            }),
        };
        let detector = Detector {
            // The first built-in model knew only hotels.
            kind: match self.kind {
                ModelKind::Trained => FakeKind::Taught,
                ModelKind::BuiltIn | ModelKind::Adapted => FakeKind::Paid,
            },
            experts: (0..VIEWS).map(expert).collect(),
            joiner: Joiner::Format1(self.surface),
            calibration: calibration(self.platt, self.cells, self.tail)?,
            share: USUAL_SHARE,
        };
        Some(Model {
            kind: self.kind,
            panels: vec![Panel {
                features: FeatureKind::Wording,
                stemming: self.stemming,
                weights: super::Weights::Format1(self.weights),
                detectors: vec![detector],
                anchors: Vec::new(),
                trained_on: None,
            }],
            fake_share: self.fake_share,
            terms: self.terms,
            card: self.card,
        })
    }
}

/// The file says nothing of where fakes score. At even odds they mirror the genuine reviews.
fn calibration(
    platt: [f32; 2],
    by_language: BTreeMap<Language, [Cell; LENGTH_BINS]>,
    tail: Vec<(f32, f32)>,
) -> Option<Calibration> {
    let mirror = |cell: Cell| Cell {
        centre: -cell.centre,
        ..cell
    };
    let mirrored = by_language
        .iter()
        .map(|(&it, cells)| (it, cells.map(mirror)));
    let mut calibration = Calibration {
        platt,
        fakes: Cells {
            by_language: mirrored.collect(),
            overall: Cell::UNIT,
        },
        people: Cells {
            by_language,
            overall: Cell::UNIT,
        },
        tail: (tail.len() >= 2).then_some(tail)?,
        ratios: Vec::new(),
    };
    calibration.set_ratios(&[calibration.typical_shape()], 1.0);
    Some(calibration)
}
