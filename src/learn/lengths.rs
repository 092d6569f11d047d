//! Weights that give both classes the same lengths in each language, so that neither is a shortcut to the label.

use std::collections::BTreeMap;

use super::Corpus;
use crate::model::length_bin;

/// A row with its class and its weight.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub row: usize,
    pub fake: bool,
    pub weight: f32,
}

/// One rare review is never made to stand for more than this many.
const MAX_WEIGHT: f32 = 8.0;
/// Keeps a little weight where one class has no reviews at all.
const FLOOR: f32 = 0.5;

/// Each class gets the bin-wise minimum of the two histograms, and the same total. The weights average one.
pub fn matched(corpus: &Corpus, fake: &[usize], genuine: &[usize]) -> Vec<Example> {
    let cell = |row: usize| {
        (
            corpus.rows[row].shape.language,
            length_bin(corpus.rows[row].shape.words),
        )
    };
    let mut counts: BTreeMap<_, [f32; 2]> = BTreeMap::new();
    let sides = [genuine, fake];
    for (side, rows) in sides.iter().enumerate() {
        rows.iter()
            .for_each(|&row| counts.entry(cell(row)).or_default()[side] += 1.0);
    }
    let total = (fake.len() + genuine.len()) as f32;
    let mut examples = Vec::with_capacity(total as usize);
    for (side, rows) in sides.iter().enumerate() {
        let share = |counts: [f32; 2]| {
            let common =
                [0, 1].map(|side| (counts[side] + FLOOR) / sides[side].len().max(1) as f32);
            common[0].min(common[1]) / (counts[side] + FLOOR)
        };
        let sum: f32 = rows.iter().map(|&row| share(counts[&cell(row)])).sum();
        let cap = MAX_WEIGHT * (total / 2.0 / rows.len() as f32).max(1.0);
        examples.extend(rows.iter().map(|&row| {
            let weight = (share(counts[&cell(row)]) / sum * total / 2.0).min(cap);
            Example {
                row,
                fake: side == 1,
                weight,
            }
        }));
    }
    examples
}

/// Every row with weight one.
pub fn unweighted(fake: &[usize], genuine: &[usize]) -> Vec<Example> {
    let side = |rows: &[usize], fake| {
        rows.iter()
            .map(move |&row| Example {
                row,
                fake,
                weight: 1.0,
            })
            .collect::<Vec<_>>()
    };
    [side(genuine, false), side(fake, true)].concat()
}
