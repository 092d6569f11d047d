//! From the classifier's output to a probability, and to how rarely a genuine review scores so high.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::{Language, Shape};

/// `suspicious` is the same test as `likely_fake` at this many times the rate.
const SUSPICIOUS: f32 = 5.0;
const LENGTH_EDGES: [u32; 7] = [15, 30, 50, 75, 110, 160, 240];
pub const LENGTH_BINS: usize = LENGTH_EDGES.len() + 1;

pub fn length_bin(words: u32) -> usize {
    LENGTH_EDGES.iter().filter(|&&edge| words >= edge).count()
}

pub fn sigmoid(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Where the genuine reviews of one language and length score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cell {
    pub centre: f32,
    pub spread: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    /// Platt's slope and intercept.
    pub platt: [f32; 2],
    /// Only these languages are judged.
    pub cells: BTreeMap<Language, [Cell; LENGTH_BINS]>,
    /// Pairs of a false alarm rate and the excess that so many genuine reviews pass, by falling rate.
    pub tail: Vec<(f32, f32)>,
}

impl Calibration {
    pub fn knows(&self, language: Language) -> bool {
        self.cells.contains_key(&language)
    }

    pub fn log_odds(&self, decision: f32) -> f32 {
        self.platt[0] * decision + self.platt[1]
    }

    /// How far a score stands above those of genuine reviews of the same language and length.
    pub fn excess(&self, log_odds: f32, shape: Shape) -> f32 {
        self.cells
            .get(&shape.language)
            .map_or(f32::NEG_INFINITY, |cells| {
                let cell = cells[length_bin(shape.words)];
                (log_odds - cell.centre) / cell.spread
            })
    }

    /// The excesses at which a text is `suspicious` and `likely_fake`.
    pub fn thresholds(&self, rate: f32) -> [f32; 2] {
        [rate * SUSPICIOUS, rate].map(|rate| self.threshold(rate))
    }

    /// The same as scores, for a review of about sixty words in English or else the model's last language.
    pub fn typical_thresholds(&self, rate: f32) -> [f32; 2] {
        let cells = self
            .cells
            .get(&Language::English)
            .or(self.cells.values().last());
        let cell = cells.map_or(
            Cell {
                centre: 0.0,
                spread: 1.0,
            },
            |cells| cells[length_bin(60)],
        );
        self.thresholds(rate)
            .map(|excess| sigmoid(cell.centre + excess * cell.spread))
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
}
