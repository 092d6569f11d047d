//! Fits linear experts over one vocabulary, and scores each row with a fit that never saw it.

use std::iter::zip;

use ndarray::Array1;
use rayon::prelude::*;

use super::bayes::Counts;
use super::lengths::Example;
use super::svm::{self, Bias, Case, Problem};
use super::{Corpus, Options};
use crate::model::{Linear, Margins, Table};

pub struct Fit {
    /// Zero for a column outside the vocabulary.
    pub squared_idf: Vec<f32>,
    pub experts: Vec<Linear>,
}

/// The examples that one SVM learns from, and its C.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub examples: &'a [Example],
    pub cost: f64,
}

impl<'a> Task<'a> {
    /// A fold's fit has fewer examples than `all`, so each costs more. Otherwise its margins would be smaller than the
    /// final model's, and thresholds set from them would accuse too many.
    pub fn in_place_of(all: &[Example], examples: &'a [Example], cost: f64) -> Self {
        Self {
            examples,
            cost: cost * all.len() as f64 / examples.len().max(1) as f64,
        }
    }

    pub fn over<'b>(&self, squared_idf: &'b [f32]) -> Problem<'b> {
        let case = |example: &Example| Case {
            row: example.row,
            fake: example.fake,
            cost: example.weight * self.cost as f32,
            start: 0.0,
        };
        Problem {
            cases: self.examples.iter().map(case).collect(),
            squared_idf,
        }
    }
}

/// How many of the rows have each column.
fn rows_with(corpus: &Corpus, rows: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; corpus.width()];
    for row in rows {
        for &column in &corpus.rows[row].columns {
            counts[column as usize] += 1;
        }
    }
    counts
}

impl Fit {
    /// With the vocabulary of these rows, and no experts yet.
    pub fn new(
        corpus: &Corpus,
        rows: impl ExactSizeIterator<Item = usize>,
        options: &Options,
    ) -> Self {
        let total = rows.len();
        let squared_idf = |count: usize| match count as u32 >= options.features.min_count {
            true => (((1 + total) as f32 / (1 + count) as f32).ln() + 1.0).powi(2),
            false => 0.0,
        };
        let by_count: Vec<f32> = (0..=total).map(squared_idf).collect();
        let counts = rows_with(corpus, rows).into_iter();
        Self {
            squared_idf: counts.map(|count| by_count[count as usize]).collect(),
            experts: Vec::new(),
        }
    }

    /// With the vocabulary of each set of examples.
    pub fn for_each(corpus: &Corpus, sets: &[Vec<Example>], options: &Options) -> Vec<Self> {
        let rows = sets.par_iter().map(|set| set.iter().map(|it| it.row));
        rows.map(|rows| Self::new(corpus, rows, options)).collect()
    }

    /// Naive Bayes over this fit's vocabulary.
    pub fn add_bayes(&mut self, corpus: &Corpus, examples: &[Example], options: &Options) {
        self.add_bayes_over(corpus, examples, options, |_| true);
    }

    /// The same for examples that are only some of the fit's rows, and leave much of its vocabulary unseen.
    pub fn add_narrow_bayes(&mut self, corpus: &Corpus, examples: &[Example], options: &Options) {
        let seen = rows_with(corpus, examples.iter().map(|it| it.row));
        let is_seen = |column: usize| seen[column] >= options.features.min_count;
        self.add_bayes_over(corpus, examples, options, is_seen);
    }

    fn add_bayes_over(
        &mut self,
        corpus: &Corpus,
        examples: &[Example],
        options: &Options,
        wanted: impl Fn(usize) -> bool,
    ) {
        let mut counts = Counts::new(corpus.width());
        for example in examples {
            let columns = &corpus.rows[example.row].columns;
            counts.add(columns, example.weight, f32::from(example.fake));
        }
        let used = |column: usize| wanted(column) && self.squared_idf[column] > 0.0;
        let bayes = counts.fit(options.bayes, used);
        self.experts.push(Linear {
            weights: bayes.weights,
            offset: bayes.bias,
            bias: 0.0,
        });
    }

    /// Folds the last expert into the one before it, with `share` of that one's spread among these rows.
    pub fn fold_in_last(&mut self, corpus: &Corpus, rows: &[usize], share: f32) {
        let margins: Vec<Margins> = rows
            .iter()
            .map(|&row| self.margins(&corpus.rows[row].columns))
            .collect();
        let spread =
            |expert: usize| Array1::from_iter(margins.iter().map(|it| it[expert])).std(0.0);
        let kept = self.experts.len() - 2;
        let factor = share * spread(kept) / spread(kept + 1);
        let last = self.experts.remove(kept + 1);
        for (weight, other) in self.experts[kept].weights.iter_mut().zip(last.weights) {
            *weight += factor * other;
        }
    }

    /// Adds an expert that was fitted under another norm than this fit's. A table divides every sum by one norm, and
    /// the two are nearly proportional.
    fn add_rescaled(&mut self, corpus: &Corpus, mut expert: Linear, problem: &Problem) {
        const ENOUGH_CASES: usize = 1000;
        let ratio = |case: &Case| {
            let columns = &corpus.rows[case.row].columns;
            svm::unit_scale(problem.squared_idf, columns)
                / svm::unit_scale(&self.squared_idf, columns)
        };
        let step = problem.cases.len().div_ceil(ENOUGH_CASES).max(1);
        let cases = problem.cases.iter().step_by(step);
        let count = cases.len().max(1) as f32;
        let mean_ratio = cases.map(ratio).sum::<f32>() / count;
        for weight in &mut expert.weights {
            *weight *= mean_ratio;
        }
        self.experts.push(expert);
    }

    pub fn margins(&self, columns: &[u32]) -> Margins {
        let squared_norm = svm::sum(&self.squared_idf, columns);
        let margin = |it: &Linear| it.margin(svm::sum(&it.weights, columns), squared_norm);
        self.experts.iter().map(margin).collect()
    }

    pub fn to_table(&self, corpus: &Corpus) -> Table {
        Table::new(
            corpus.slot_bits,
            &corpus.features,
            &self.squared_idf,
            &self.experts,
        )
    }
}

pub fn svms(corpus: &Corpus, problems: &[Problem], options: &Options) -> Vec<Linear> {
    svm::fit(&corpus.columns(), problems, Bias::Learnt, options.seed)
}

/// For each set of examples, a fit with one SVM at the first cost.
pub fn one_svm_each(corpus: &Corpus, sets: &[Vec<Example>], options: &Options) -> Vec<Fit> {
    let mut fits = Fit::for_each(corpus, sets, options);
    let cost = options.svm.linear_c[0];
    let problems: Vec<Problem> = zip(&fits, sets)
        .map(|(fit, examples)| Task { examples, cost }.over(&fit.squared_idf))
        .collect();
    let experts = svms(corpus, &problems, options);
    for (fit, expert) in zip(&mut fits, experts) {
        fit.experts.push(expert);
    }
    fits
}

/// Gives each fit an SVM on features weighted by how far its last expert, Naive Bayes, finds them to lean (Wang and
/// Manning 2012).
pub fn add_bayes_svms(corpus: &Corpus, fits: &mut [Fit], tasks: &[Task], options: &Options) {
    /// Keeps some weight on features that lean neither way.
    const FLOOR: f32 = 0.1;
    let squared_leanings = |fit: &Fit| -> Vec<f32> {
        let bayes = &fit.experts[fit.experts.len() - 1];
        zip(&bayes.weights, &fit.squared_idf)
            .map(|(leaning, &idf)| (leaning * leaning + FLOOR) * f32::from(idf > 0.0))
            .collect()
    };
    let leanings: Vec<Vec<f32>> = fits.iter().map(squared_leanings).collect();
    let problems: Vec<Problem> = zip(tasks, &leanings)
        .map(|(task, leanings)| task.over(leanings))
        .collect();
    let experts = svms(corpus, &problems, options);
    let each = (fits, experts, &problems).into_par_iter();
    each.for_each(|(fit, expert, problem)| fit.add_rescaled(corpus, expert, problem));
}

/// The margins of every row of the corpus, each from the fit that left out its fold.
pub fn out_of_fold(corpus: &Corpus, by_fold: &[Fit]) -> Vec<Margins> {
    let rows = corpus.rows.par_iter();
    rows.map(|row| by_fold[row.fold].margins(&row.columns))
        .collect()
}
