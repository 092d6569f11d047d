//! From a detector's decision to a probability, to how rarely a person scores so high, and to a likelihood ratio.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::{Language, Shape};

/// `suspicious` is the same test as `likely_fake` at this many times the rate.
const SUSPICIOUS: f32 = 5.0;
const LENGTH_EDGES: [u32; 7] = [15, 30, 50, 75, 110, 160, 240];
pub const LENGTH_BINS: usize = LENGTH_EDGES.len() + 1;
const TYPICAL_WORDS: u32 = 60;
/// A logistic distribution with a [`Cell`]'s spread has this scale.
const LOGISTIC_SCALE: f32 = 1.0 / 3.0;
/// Some fakes of any kind read like anything, so words never clear a review by more than this.
const LEAST_LOG_RATIO: f32 = -4.0;

pub fn length_bin(words: u32) -> usize {
    LENGTH_EDGES.iter().filter(|&&edge| words >= edge).count()
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Where the reviews of one class, language and length score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cell {
    /// The median.
    pub centre: f32,
    /// From there to about the last twentieth, on the side of the other class.
    pub spread: f32,
}

impl Cell {
    pub const UNIT: Self = Self {
        centre: 0.0,
        spread: 1.0,
    };

    pub fn excess(self, score: f32) -> f32 {
        (score - self.centre) / self.spread
    }

    pub fn score(self, excess: f32) -> f32 {
        self.centre + excess * self.spread
    }

    /// The cell of scores whose excesses lie in `inner`.
    pub fn refined(self, inner: Self) -> Self {
        Self {
            centre: self.score(inner.centre),
            spread: self.spread * inner.spread,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cells {
    pub by_language: BTreeMap<Language, [Cell; LENGTH_BINS]>,
    /// For any other language.
    pub overall: Cell,
}

impl Cells {
    pub fn uniform(overall: Cell) -> Self {
        Self {
            by_language: BTreeMap::new(),
            overall,
        }
    }

    pub fn at(&self, shape: Shape) -> Cell {
        let cells = self.by_language.get(&shape.language);
        cells.map_or(self.overall, |cells| cells[length_bin(shape.words)])
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    /// Platt's slope and intercept.
    pub platt: [f32; 2],
    /// The log-odds of genuine reviews. Only their languages are judged.
    pub people: Cells,
    pub fakes: Cells,
    /// Pairs of a false alarm rate and the excess that so many genuine reviews pass, by falling rate.
    pub tail: Vec<(f32, f32)>,
    /// Pairs of an excess and its log likelihood ratio, both rising.
    pub ratios: Vec<(f32, f32)>,
}

impl Calibration {
    pub fn log_odds(&self, decision: f32) -> f32 {
        self.platt[0] * decision + self.platt[1]
    }

    /// How far a score stands above those of genuine reviews of the same language and length.
    pub fn excess(&self, log_odds: f32, shape: Shape) -> f32 {
        self.people.at(shape).excess(log_odds)
    }

    /// The excesses at which a text is `suspicious` and `likely_fake`.
    pub fn thresholds(&self, rate: f32) -> [f32; 2] {
        [rate * SUSPICIOUS, rate].map(|rate| self.threshold(rate))
    }

    /// Of middling length, in English or else the detector's last language.
    pub fn typical_shape(&self) -> Shape {
        let mut languages = self.people.by_language.keys().copied();
        let english = languages.clone().find(|&it| it == Language::English);
        Shape {
            language: english.or(languages.next_back()).unwrap_or_default(),
            words: TYPICAL_WORDS,
            print: 0,
        }
    }

    pub(super) fn typical_thresholds(&self, rate: f32) -> [f32; 2] {
        let cell = self.people.at(self.typical_shape());
        self.thresholds(rate)
            .map(|excess| sigmoid(cell.score(excess)))
    }

    /// The excess that this share of genuine reviews passes. Between and beyond the stored rates it is linear in the
    /// logarithm of the rate.
    pub fn threshold(&self, rate: f32) -> f32 {
        let next = self
            .tail
            .partition_point(|&(known, _)| known > rate)
            .clamp(1, self.tail.len() - 1);
        let ((wide, low), (narrow, high)) = (self.tail[next - 1], self.tail[next]);
        low + (high - low) * (wide / rate).ln() / (wide / narrow).ln()
    }

    /// Level beyond the stored excesses, where nothing was measured.
    pub fn log_ratio(&self, excess: f32) -> f32 {
        let next = self
            .ratios
            .partition_point(|&(known, _)| known < excess)
            .clamp(1, self.ratios.len() - 1);
        let ((from, low), (to, high)) = (self.ratios[next - 1], self.ratios[next]);
        low + (high - low) * ((excess - from) / (to - from).max(1e-6)).clamp(0.0, 1.0)
    }

    /// Sets the ratios for reviews of these shapes: in each step of the tail, the fakes' share over the people's.
    ///
    /// Evidence for fake is multiplied by `trust`. That is the same as giving people a heavier tail.
    pub fn set_ratios(&mut self, shapes: &[Shape], trust: f32) {
        let fakes_above = |excess: f32| {
            let above = |&shape: &Shape| {
                let threshold = self.people.at(shape).score(excess);
                sigmoid(-self.fakes.at(shape).excess(threshold) / LOGISTIC_SCALE)
            };
            shapes.iter().map(above).sum::<f32>() / shapes.len().max(1) as f32
        };
        // The open steps at both ends are taken to be as wide as a cell's spread.
        let mut steps = vec![Step {
            excess: self.tail[0].1 - 1.0,
            people: 1.0,
            fakes: 1.0,
        }];
        steps.extend(self.tail.iter().map(|&(people, excess)| Step {
            excess,
            people,
            fakes: fakes_above(excess),
        }));
        steps.push(Step {
            excess: self.tail[self.tail.len() - 1].1 + 1.0,
            people: 0.0,
            fakes: 0.0,
        });
        let mut highest = LEAST_LOG_RATIO;
        let ratio = |pair: &[Step]| {
            let (from, to) = (&pair[0], &pair[1]);
            highest = highest.max(((from.fakes - to.fakes) / (from.people - to.people)).ln());
            (
                (from.excess + to.excess) / 2.0,
                highest.min(highest * trust),
            )
        };
        self.ratios = steps.windows(2).map(ratio).collect();
    }

    pub(super) fn is_whole(&self) -> bool {
        self.tail.len() >= 2 && self.ratios.len() >= 2
    }
}

/// The shares of both classes that pass an excess.
struct Step {
    excess: f32,
    people: f32,
    fakes: f32,
}
