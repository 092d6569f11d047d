//! Turns out-of-fold scores into probabilities, thresholds and an estimate of how common fakes are.

use std::collections::BTreeMap;

use super::logistic::{self, Observation};
use super::metrics::quantile;
use crate::model::{Calibration, Cell, LENGTH_BINS, length_bin};
use crate::text::{Language, Shape};

/// A language is judged if training had this many reviews of each class in it, or most of a class.
const MIN_PER_LANGUAGE: usize = 15;
/// A cell's own figures count as much as its parent's when it has this many reviews.
const SHRINKAGE: f32 = 40.0;
const RATES: [f32; 7] = [0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.004];
/// A rate is read from the data only where this many genuine reviews lie beyond it.
const MIN_BEYOND: f32 = 4.0;
pub const USUAL_FAKE_SHARE: f32 = 0.05;
/// How far the share of fakes is expected to stray from that.
const SHARE_SPREAD: f32 = 0.1;

/// Platt's sigmoid for weighted decisions, with his soft targets so that separable data gives finite odds.
pub fn platt(decisions: &[(f32, bool, f32)]) -> [f32; 2] {
    let count = |fake| {
        decisions
            .iter()
            .filter(|decision| decision.1 == fake)
            .count() as f32
    };
    let targets = [
        1.0 / (count(false) + 2.0),
        (count(true) + 1.0) / (count(true) + 2.0),
    ];
    let observe = |&(decision, fake, weight): &(f32, bool, f32)| Observation {
        inputs: vec![(0, decision), (1, 1.0)],
        target: targets[usize::from(fake)],
        weight,
    };
    let fitted = logistic::fit(
        &decisions.iter().map(observe).collect::<Vec<_>>(),
        &[1.0, 0.0],
        &[0.01, 0.01],
    );
    // More evidence must never lower a score, even where the labels are noise.
    [fitted[0].max(0.01), fitted[1]]
}

pub fn languages(fake: &[Shape], genuine: &[Shape]) -> Vec<Language> {
    let enough = |shapes: &[Shape], language| {
        let count = shapes
            .iter()
            .filter(|shape| shape.language == language)
            .count();
        count >= MIN_PER_LANGUAGE.min(shapes.len() / 2).max(1)
    };
    let mut found: Vec<_> = fake.iter().map(|shape| shape.language).collect();
    found.sort();
    found.dedup();
    found.retain(|&language| enough(fake, language) && enough(genuine, language));
    // A text with no telling words is left to the test of how many of its words the model knows.
    found.push(Language::Undetermined);
    found
}

/// The median, and the distance from it to the upper tail, shrunk toward the parent's.
fn cell(scores: &[f32], parent: Option<Cell>) -> Cell {
    let at = |share| quantile(scores.iter().copied(), share);
    let own = Cell {
        centre: at(0.5),
        spread: ((at(0.9) + at(0.95) + at(0.98)) / 3.0 - at(0.5)).max(1e-3),
    };
    let Some(parent) = parent else { return own };
    let blend = |own: f32, parent: f32, doubt: f32| {
        let trust = scores.len() as f32 / (scores.len() as f32 + doubt);
        trust * own + (1.0 - trust) * parent
    };
    Cell {
        centre: blend(own.centre, parent.centre, SHRINKAGE / 4.0),
        spread: blend(own.spread, parent.spread, SHRINKAGE),
    }
}

/// Thresholds from the log-odds of genuine reviews.
pub fn calibration(
    platt: [f32; 2],
    languages: &[Language],
    genuine: &[(f32, Shape)],
) -> Calibration {
    let scores = |test: &dyn Fn(Shape) -> bool| -> Vec<f32> {
        genuine
            .iter()
            .filter(|(_, shape)| test(*shape))
            .map(|(score, _)| *score)
            .collect()
    };
    let overall = cell(&scores(&|_| true), None);
    let cells_of = |language| {
        let whole = cell(&scores(&|shape| shape.language == language), Some(overall));
        // A thin bin leans on its neighbours in length, and they on the whole language.
        let around = |bin: usize, reach| {
            scores(&|shape| {
                shape.language == language && length_bin(shape.words).abs_diff(bin) <= reach
            })
        };
        let bin = |bin| {
            [2, 1, 0].into_iter().fold(whole, |parent, reach| {
                cell(&around(bin, reach), Some(parent))
            })
        };
        (language, std::array::from_fn::<_, LENGTH_BINS, _>(bin))
    };
    let cells: BTreeMap<_, _> = languages.iter().copied().map(cells_of).collect();
    let mut calibration = Calibration {
        platt,
        cells,
        tail: Vec::new(),
    };
    let judged = genuine
        .iter()
        .filter(|(_, shape)| calibration.knows(shape.language));
    calibration.tail = tail(
        &judged
            .map(|&(score, shape)| calibration.excess(score, shape))
            .collect::<Vec<_>>(),
    );
    calibration
}

/// Where the data run out the tail goes on as an exponential, which is more cautious than a normal curve.
fn tail(excesses: &[f32]) -> Vec<(f32, f32)> {
    /// The least rise for each halving of the rate, in units of a cell's spread.
    const RISE: f32 = 0.13;
    let mut tail: Vec<(f32, f32)> = Vec::new();
    for rate in RATES {
        let seen = quantile(excesses.iter().copied(), 1.0 - rate);
        let rise = if rate * excesses.len() as f32 >= MIN_BEYOND {
            RISE / 4.0
        } else {
            RISE
        };
        let least = tail.last().map_or(seen, |&(wider, excess)| {
            excess + rise * (wider / rate).log2()
        });
        tail.push((rate, seen.max(least)));
    }
    tail
}

/// The stream is a mixture, so its share above the fakes' median lies between that of the genuine and a half.
pub fn fake_share(fake: &[f32], genuine: &[f32], stream: &[f32]) -> f32 {
    if stream.len() < 100 {
        return USUAL_FAKE_SHARE;
    }
    let median = quantile(fake.iter().copied(), 0.5);
    let above = |scores: &[f32]| {
        scores.iter().filter(|&&score| score > median).count() as f32 / scores.len().max(1) as f32
    };
    let (in_stream, in_genuine) = (above(stream), above(genuine));
    let gap = (0.5 - in_genuine).max(0.05);
    // A weak model tells little: its estimate is moved by chance, and by any difference between the two sources.
    let noise = in_stream / stream.len() as f32
        + in_genuine / genuine.len().max(1) as f32
        + (in_genuine / 2.0).powi(2);
    let trust = SHARE_SPREAD.powi(2) / (SHARE_SPREAD.powi(2) + noise / (gap * gap));
    (trust * (in_stream - in_genuine) / gap + (1.0 - trust) * USUAL_FAKE_SHARE).clamp(0.01, 0.5)
}
