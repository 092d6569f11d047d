//! The RBF SVC's decision function as a table, so that scoring costs the same however many support vectors it has.

use serde::{Deserialize, Serialize};

use super::Views;

const SIDE: usize = 41;
/// The table covers this many standard deviations each way.
const REACH: f32 = 4.0;
const STEP: f32 = 2.0 * REACH / (SIDE - 1) as f32;
/// A gentle rise on top of the table keeps reviews in order where the SVC has levelled off.
const SLOPE: f32 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Surface {
    mean: Views,
    spread: Views,
    grid: Vec<f32>,
}

impl Surface {
    /// Tabulates `decide`, which takes standardised views.
    ///
    /// An RBF falls back to its bias far from the data. So each positive value is carried up and each negative one
    /// down: more evidence of fakery never lowers the score.
    pub fn tabulate(mean: Views, spread: Views, decide: impl Fn(Views) -> f32) -> Self {
        let place = |n: usize| n as f32 * STEP - REACH;
        let raw: Vec<f32> = (0..SIDE * SIDE)
            .map(|n| decide([place(n / SIDE), place(n % SIDE)]))
            .collect();
        let above = running_maximum(raw.iter().copied());
        let below = running_maximum(raw.iter().rev().map(|value| -value));
        let grid = above
            .iter()
            .zip(below.iter().rev())
            .map(|(above, below)| above - below)
            .collect();
        Self { mean, spread, grid }
    }

    pub fn standardise(mean: Views, spread: Views, views: Views) -> Views {
        [0, 1].map(|n| (views[n] - mean[n]) / spread[n])
    }

    pub fn at(&self, views: Views) -> f32 {
        let point = Self::standardise(self.mean, self.spread, views);
        self.interpolate(point) + SLOPE * (point[0] + point[1])
    }

    /// The table alone, at standardised views.
    pub fn interpolate(&self, point: Views) -> f32 {
        let [(row, down), (column, across)] = point.map(|value| {
            let place = (value.clamp(-REACH, REACH) + REACH) / STEP;
            let cell = (place as usize).min(SIDE - 2);
            (cell, place - cell as f32)
        });
        let along = |at: usize| self.grid[at] * (1.0 - across) + self.grid[at + 1] * across;
        along(row * SIDE + column) * (1.0 - down) + along((row + 1) * SIDE + column) * down
    }

    pub(super) fn spread(&self) -> Views {
        self.spread
    }

    pub(super) fn is_whole(&self) -> bool {
        self.grid.len() == SIDE * SIDE && self.spread.iter().all(|&spread| spread > 0.0)
    }
}

/// At each cell, the largest value at or before it in both directions, and at least zero.
fn running_maximum(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut grid: Vec<f32> = Vec::with_capacity(SIDE * SIDE);
    for (n, value) in values.enumerate() {
        let up = if n >= SIDE { grid[n - SIDE] } else { 0.0 };
        let left = if n % SIDE > 0 { grid[n - 1] } else { 0.0 };
        grid.push(value.max(up).max(left));
    }
    grid
}
