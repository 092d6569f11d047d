//! A sparse linear SVM with the squared hinge loss, by dual coordinate descent (Hsieh et al. 2008, algorithm 1).
//!
//! Minimises ½‖w‖² + ½b²/B + Σ Cᵢ max(0, 1 − yᵢ(sᵢ + w·xᵢ + b))², where xᵢ is a row's IDF vector at unit length, and sᵢ
//! is the margin that it starts from. Weights are returned times their IDF, so that a margin needs only sums.
//!
//! The time goes on fetching a row's weights from memory. So several problems over one corpus, such as the folds of a
//! cross-validation, are solved together, each in one lane of a vector.

use rayon::prelude::*;
use wide::f32x4;

use crate::model::Linear;

const LANES: usize = 4;
/// The solver stops after a pass in which no projected gradient exceeds this. A third of it changes no AUC by 0.001.
const TOLERANCE: f32 = 0.1;
const MAX_EPOCHS: usize = 200;

pub struct Case {
    pub row: usize,
    pub fake: bool,
    pub cost: f32,
    pub start: f32,
}

pub struct Problem<'a> {
    /// At most one for each row.
    pub cases: Vec<Case>,
    pub squared_idf: &'a [f32],
}

#[derive(Clone, Copy)]
pub enum Bias {
    Learnt,
    Zero,
}

impl Bias {
    /// B in the objective. Every step moves the bias by so much, which unsettles all other rows: at one, the solver
    /// needs more passes.
    fn freedom(self) -> f32 {
        match self {
            Self::Learnt => 0.1,
            Self::Zero => 0.0,
        }
    }
}

pub fn sum(values: &[f32], columns: &[u32]) -> f32 {
    sum_over(columns, |column| values[column])
}

/// Keeps four running sums, because one would wait on each addition in turn.
#[inline(always)]
pub fn sum_over<T>(columns: &[u32], value: impl Fn(usize) -> T) -> T
where
    T: Copy + Default + std::ops::Add<Output = T>,
{
    let mut sums = [T::default(); 4];
    let (fours, rest) = columns.as_chunks::<4>();
    for four in fours {
        for (sum, &column) in sums.iter_mut().zip(four) {
            *sum = *sum + value(column as usize);
        }
    }
    let total = sums[0] + sums[1] + sums[2] + sums[3];
    rest.iter()
        .fold(total, |total, &column| total + value(column as usize))
}

/// The factor that brings a row to unit length.
pub fn unit_scale(squared_idf: &[f32], columns: &[u32]) -> f32 {
    sum(squared_idf, columns).max(1.0).sqrt().recip()
}

/// One expert for each problem. `rows` holds the columns of every row.
pub fn fit(rows: &[&[u32]], problems: &[Problem], bias: Bias, seed: u64) -> Vec<Linear> {
    let solve = |problems: &[Problem]| {
        let mut solver = Solver::new(rows, problems, bias);
        solver.converge(seed);
        let lanes = 0..problems.len();
        lanes.map(|lane| solver.expert(lane)).collect::<Vec<_>>()
    };
    problems.par_chunks(LANES).flat_map_iter(solve).collect()
}

/// Both halves share a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Column {
    weight: f32x4,
    squared_idf: f32x4,
}

/// One row in every lane. Where a problem lacks the row, its `sign` is zero.
#[derive(Default)]
struct Coordinate<'a> {
    columns: &'a [u32],
    sign: f32x4,
    start: f32x4,
    /// 1 / 2C.
    ridge: f32x4,
    unit_scale: f32x4,
    alpha: f32x4,
}

struct Solver<'a> {
    columns: Vec<Column>,
    coordinates: Vec<Coordinate<'a>>,
    bias: f32x4,
    bias_freedom: f32,
}

impl<'a> Solver<'a> {
    fn new(rows: &[&'a [u32]], problems: &[Problem], bias: Bias) -> Self {
        let column = |at: usize| Column {
            weight: f32x4::ZERO,
            squared_idf: f32x4::from_array(std::array::from_fn(|lane| {
                problems.get(lane).map_or(0.0, |it| it.squared_idf[at])
            })),
        };
        let columns: Vec<Column> = (0..problems[0].squared_idf.len()).map(column).collect();
        let mut coordinates: Vec<Coordinate> = rows.iter().map(|_| Default::default()).collect();
        for (lane, problem) in problems.iter().enumerate() {
            for case in &problem.cases {
                let coordinate = &mut coordinates[case.row];
                coordinate.columns = rows[case.row];
                coordinate.sign.as_mut_array()[lane] = if case.fake { 1.0 } else { -1.0 };
                coordinate.start.as_mut_array()[lane] = case.start;
                coordinate.ridge.as_mut_array()[lane] = 0.5 / case.cost;
            }
        }
        coordinates.retain(|it| it.sign != f32x4::ZERO);
        for coordinate in &mut coordinates {
            let squared_norm = sum_over(coordinate.columns, |at| columns[at].squared_idf);
            coordinate.unit_scale = 1.0 / squared_norm.max(f32x4::ONE).sqrt();
        }
        Self {
            columns,
            coordinates,
            bias: f32x4::ZERO,
            bias_freedom: bias.freedom(),
        }
    }

    fn converge(&mut self, seed: u64) {
        let mut order: Vec<usize> = (0..self.coordinates.len()).collect();
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..MAX_EPOCHS {
            rng.shuffle(&mut order);
            let gradients = order.iter().map(|&at| self.visit(at));
            let worst = gradients.fold(f32x4::ZERO, f32x4::max);
            if worst.simd_lt(f32x4::splat(TOLERANCE)).all() {
                break;
            }
        }
    }

    /// Sets one row's alpha to its best value, given the others. Returns the size of its projected gradient.
    fn visit(&mut self, at: usize) -> f32x4 {
        let (row, columns) = (&mut self.coordinates[at], &mut self.columns[..]);
        let sum = sum_over(row.columns, |at| columns[at].weight);
        let margin = row.start + sum * row.unit_scale + self.bias;
        let gradient = row.sign * margin - 1.0 + row.ridge * row.alpha;
        let gradient = row.sign.simd_eq(f32x4::ZERO).select(f32x4::ONE, gradient);
        let curvature = row.ridge + (1.0 + self.bias_freedom);
        let change = (-gradient / curvature).max(-row.alpha);
        if change == f32x4::ZERO {
            return change;
        }
        row.alpha += change;
        self.bias += change * row.sign * self.bias_freedom;
        let step = change * row.sign * row.unit_scale;
        for &at in row.columns {
            let column = &mut columns[at as usize];
            column.weight += step * column.squared_idf;
        }
        (change * curvature).abs()
    }

    fn expert(&self, lane: usize) -> Linear {
        let weights = self.columns.iter().map(|it| it.weight.as_array()[lane]);
        Linear {
            weights: weights.collect(),
            offset: 0.0,
            bias: self.bias.as_array()[lane],
        }
    }
}
