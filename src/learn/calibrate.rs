//! Turns out-of-fold scores into probabilities, thresholds and likelihood ratios.

use super::lengths::Example;
use super::logistic::{self, Observation};
use super::metrics::quantile;
use super::shares;
use crate::model::{Calibration, Cell, Cells, length_bin};
use crate::text::{Language, Shape};

/// A language is judged if training had this many reviews of each class in it, or most of a class.
const MIN_PER_LANGUAGE: usize = 15;
/// A cell's own spread counts as much as its parent's when it has this many reviews.
const SHRINKAGE: f32 = 40.0;
/// The same for a site's cells, whose parents are the built-in model's and are far better known.
const SITE_SHRINKAGE: f32 = 300.0;
const RATES: [f32; 10] = [0.75, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.004, 0.001, 0.0003];
/// A rate's own quantile counts as much as the expected one when this many reviews lie beyond it.
const HALF_TRUSTED_BEYOND: f32 = 3.0;
/// The expected rise for each halving of the rate, in a cell's spreads: exponential, where a normal curve flattens.
const RISE: f32 = 0.16;
/// The weight of evidence for fake where the site's people are inferred and not known.
pub const TRUST_INFERRED: f32 = 0.75;

/// The log-odds or the margin of one review.
#[derive(Clone, Copy)]
pub struct Scored {
    pub score: f32,
    pub shape: Shape,
}

impl Scored {
    pub fn excess(&self, calibration: &Calibration) -> f32 {
        calibration.excess(self.score, self.shape)
    }
}

fn shapes(scored: &[Scored]) -> Vec<Shape> {
    scored.iter().map(|it| it.shape).collect()
}

fn excesses(calibration: &Calibration, scored: &[Scored]) -> Vec<f32> {
    scored.iter().map(|it| it.excess(calibration)).collect()
}

/// Platt's sigmoid for weighted decisions, with his soft targets so that separable data gives finite odds.
pub fn platt(examples: &[Example], decisions: &[f32]) -> [f32; 2] {
    let count = |fake| examples.iter().filter(|it| it.fake == fake).count() as f32;
    let targets = [
        1.0 / (count(false) + 2.0),
        (count(true) + 1.0) / (count(true) + 2.0),
    ];
    let observe = |example: &Example| Observation {
        inputs: vec![(0, decisions[example.row]), (1, 1.0)],
        target: targets[usize::from(example.fake)],
        weight: example.weight,
    };
    let observations: Vec<_> = examples.iter().map(observe).collect();
    let fitted = logistic::fit(&observations, &[1.0, 0.0], &[0.01, 0.01]);
    // More evidence must never lower a score, even where the labels are noise.
    [fitted[0].max(0.01), fitted[1]]
}

/// The languages in which there are enough of both classes.
pub fn languages(fake: &[Language], genuine: &[Language]) -> Vec<Language> {
    let enough = |class: &[Language], language| {
        let count = class.iter().filter(|&&it| it == language).count();
        count >= MIN_PER_LANGUAGE.min(class.len() / 2).max(1)
    };
    let mut found = fake.to_vec();
    found.sort();
    found.dedup();
    found.retain(|&language| enough(fake, language) && enough(genuine, language));
    // A text with no telling words is left to the test of how many of its words the model knows.
    found.push(Language::Undetermined);
    found
}

/// The median, and the distance from it to the upper tail.
pub fn cell(scores: &[f32]) -> Cell {
    let at = |share| quantile(scores.iter().copied(), share);
    Cell {
        centre: at(0.5),
        spread: ((at(0.9) + at(0.95) + at(0.98)) / 3.0 - at(0.5)).max(1e-3),
    }
}

fn shrunk(own: Cell, count: usize, parent: Cell, shrinkage: f32) -> Cell {
    let blend = |own: f32, parent: f32, doubt: f32| {
        let trust = count as f32 / (count as f32 + doubt);
        trust * own + (1.0 - trust) * parent
    };
    Cell {
        centre: blend(own.centre, parent.centre, shrinkage / 4.0),
        spread: blend(own.spread, parent.spread, shrinkage),
    }
}

/// A thin bin leans on its neighbours in length, they on the whole language, and that on `overall`.
fn cells_under(overall: Cell, scored: &[Scored], languages: &[Language], shrinkage: f32) -> Cells {
    let cells_of = |&language: &Language| {
        let spoken: Vec<_> = scored
            .iter()
            .filter(|it| it.shape.language == language)
            .collect();
        let around = |bin: usize, parent: Cell, reach: usize| {
            let near = spoken
                .iter()
                .filter(|it| length_bin(it.shape.words).abs_diff(bin) <= reach);
            let scores: Vec<f32> = near.map(|it| it.score).collect();
            shrunk(cell(&scores), scores.len(), parent, shrinkage)
        };
        let whole = around(0, overall, usize::MAX);
        let bin = |bin| {
            [2, 1, 0]
                .into_iter()
                .fold(whole, |parent, reach| around(bin, parent, reach))
        };
        (language, std::array::from_fn(bin))
    };
    Cells {
        by_language: languages.iter().map(cells_of).collect(),
        overall,
    }
}

pub fn cells(people: &[Scored], languages: &[Language]) -> Cells {
    let scores: Vec<f32> = people.iter().map(|it| it.score).collect();
    cells_under(cell(&scores), people, languages, SHRINKAGE)
}

fn each_cell(cells: &mut Cells, change: impl Fn(Cell) -> Cell) {
    let all = cells.by_language.values_mut().flatten();
    all.chain([&mut cells.overall])
        .for_each(|cell| *cell = change(*cell));
}

/// Takes log-odds in the given languages. `trust` is as in [`Calibration::set_ratios`].
pub fn calibration(
    platt: [f32; 2],
    languages: &[Language],
    people: &[Scored],
    fakes: &[Scored],
    trust: f32,
) -> Calibration {
    // The fakes' lower tail is the one that matters.
    let mirror = |it: &Scored| Scored {
        score: -it.score,
        ..*it
    };
    let mut fakes = cells(&fakes.iter().map(mirror).collect::<Vec<_>>(), languages);
    each_cell(&mut fakes, |it| Cell {
        centre: -it.centre,
        ..it
    });
    let mut calibration = Calibration {
        platt,
        people: cells(people, languages),
        fakes,
        tail: Vec::new(),
        ratios: Vec::new(),
    };
    calibration.tail = tail(&excesses(&calibration, people), |wide, narrow| {
        RISE * (wide / narrow).log2()
    });
    calibration.set_ratios(&shapes(people), trust);
    calibration
}

/// Raises every threshold, for sites whose people are more varied than these.
pub fn widen_people(calibration: &mut Calibration, people: &[Scored], factor: f32) {
    each_cell(&mut calibration.people, |it| Cell {
        spread: it.spread * factor,
        ..it
    });
    calibration.set_ratios(&shapes(people), 1.0);
}

/// Where the data thin out, the tail goes on by the `expected` rise from one rate to the next.
fn tail(excesses: &[f32], expected: impl Fn(f32, f32) -> f32) -> Vec<(f32, f32)> {
    let mut tail: Vec<(f32, f32)> = Vec::new();
    for rate in RATES {
        let seen = quantile(excesses.iter().copied(), 1.0 - rate);
        let beyond = rate * excesses.len() as f32;
        let trust = beyond / (beyond + HALF_TRUSTED_BEYOND);
        let excess = tail.last().map_or(seen, |&(wider, last)| {
            let rise = expected(wider, rate);
            last + (trust * (seen - last) + (1.0 - trust) * rise).max(rise / 4.0)
        });
        tail.push((rate, excess));
    }
    tail
}

/// Moves a calibration to reviews that people on this site are known to have written.
pub fn follow_people(prior: &Calibration, people: &[Scored]) -> Calibration {
    let as_excess = |it: &Scored| Scored {
        score: it.excess(prior),
        ..*it
    };
    let relative: Vec<Scored> = people.iter().map(as_excess).collect();
    let languages: Vec<Language> = prior.people.by_language.keys().copied().collect();
    let site = cells_under(Cell::UNIT, &relative, &languages, SITE_SHRINKAGE);
    let mut calibration = prior.clone();
    let cells = calibration.people.by_language.values_mut().flatten();
    for (cell, inner) in cells.zip(site.by_language.values().flatten()) {
        *cell = cell.refined(*inner);
    }
    let expected = |wide, narrow| prior.threshold(narrow) - prior.threshold(wide);
    calibration.tail = tail(&excesses(&calibration, people), expected);
    calibration.set_ratios(&shapes(people), trust_in(people.len()));
    calibration
}

/// The weight of evidence for fake that so many of the site's known people earn.
pub fn trust_in(people: usize) -> f32 {
    (people as f32 + TRUST_INFERRED * SITE_SHRINKAGE) / (people as f32 + SITE_SHRINKAGE)
}

/// Raises where fakes are expected to score, if the stream's are plainer than those of training. Otherwise each plain
/// fake would be taken as a sign of others, hidden among the people.
pub fn follow_fakes(calibration: &mut Calibration, stream: &[Scored], trust: f32) {
    /// In the fakes' spreads.
    const RISES: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];
    /// The gain in log likelihood that a whole spread must bring.
    const DOUBT: f32 = 10.0;
    if stream.is_empty() {
        return calibration.set_ratios(&[calibration.typical_shape()], trust);
    }
    let (shapes, excesses) = (shapes(stream), excesses(calibration, stream));
    let raised = |rise: f32, trust: f32| {
        let mut raised = calibration.clone();
        each_cell(&mut raised.fakes, |it| {
            it.refined(Cell {
                centre: rise,
                spread: 1.0,
            })
        });
        raised.set_ratios(&shapes, trust);
        raised
    };
    let merit = |rise: f32| {
        let raised = raised(rise, 1.0);
        let log_ratios: Vec<_> = excesses
            .iter()
            .map(|&it| [Some(raised.log_ratio(it))])
            .collect();
        let [share] = shares::estimate(&log_ratios);
        let gains = log_ratios
            .iter()
            .flatten()
            .flatten()
            .map(|it| (share * it.exp_m1()).ln_1p());
        gains.sum::<f32>() - DOUBT * rise
    };
    let tried = RISES.into_iter().map(|rise| (rise, merit(rise)));
    let best = tried
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map_or(0.0, |it| it.0);
    *calibration = raised(best, trust);
}

/// Moves a calibration to the median and the width of a stream, less the fakes that it is estimated to hold.
///
/// The move is bounded by what sites left out of training have shown, or a stream that is mostly fake would pass for
/// the site's people.
pub fn follow_bulk(prior: &Calibration, stream: &[Scored]) -> Calibration {
    const SHIFTS: [f32; 2] = [-0.4, 0.6];
    const SCALES: [f32; 2] = [0.9, 1.3];
    const ROUNDS: usize = 4;
    let (relative, shapes) = (excesses(prior, stream), shapes(stream));
    let mut calibration = prior.clone();
    for _ in 0..ROUNDS {
        let ratio = |it: &Scored| [Some(calibration.log_ratio(it.excess(&calibration)))];
        let [fakes] = shares::estimate(&stream.iter().map(ratio).collect::<Vec<_>>());
        let passed_by =
            |rate: f32| quantile(relative.iter().copied(), (1.0 - rate) * (1.0 - fakes));
        let width =
            (passed_by(0.2) - passed_by(0.75)) / (prior.threshold(0.2) - prior.threshold(0.75));
        let bulk = Cell {
            centre: (passed_by(0.5) - prior.threshold(0.5)).clamp(SHIFTS[0], SHIFTS[1]),
            spread: width.clamp(SCALES[0], SCALES[1]),
        };
        let bulk = shrunk(bulk, stream.len(), Cell::UNIT, SITE_SHRINKAGE);
        calibration.people = prior.people.clone();
        each_cell(&mut calibration.people, |it| it.refined(bulk));
        calibration.set_ratios(&shapes, TRUST_INFERRED);
    }
    calibration
}

/// Keeps a calibration true of scores that have moved, by passing as many of them as before at a false alarm rate.
pub fn keep_share_flagged(
    calibration: &mut Calibration,
    before: &[Scored],
    after: &[Scored],
    rate: f32,
) {
    let threshold = calibration.threshold(rate);
    let passed = before
        .iter()
        .filter(|it| it.excess(calibration) <= threshold);
    let share = passed.count() as f32 / before.len() as f32;
    let level = |scored| quantile(excesses(calibration, scored).into_iter(), share);
    let shift = Cell {
        centre: level(after) - level(before),
        spread: 1.0,
    };
    each_cell(&mut calibration.people, |it| it.refined(shift));
    calibration.set_ratios(&shapes(after), TRUST_INFERRED);
}

/// Lowers where fakes are expected to score.
pub fn lower_fakes(calibration: &mut Calibration, by: f32) {
    each_cell(&mut calibration.fakes, |it| Cell {
        centre: it.centre - by,
        ..it
    });
}

/// For a detector of which the site has too few reviews to say anything.
pub fn unconfirmed(prior: &Calibration) -> Calibration {
    let mut calibration = prior.clone();
    calibration.set_ratios(&[prior.typical_shape()], TRUST_INFERRED);
    calibration
}
