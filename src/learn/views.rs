//! Fits the two linear views of the text, and scores each row with a fit that never saw it.

use rayon::prelude::*;

use super::bayes::{Bayes, Counts};
use super::lengths::Example;
use super::svm::{Case, Column, Input, Loss, Svm};
use super::{Corpus, Options};
use crate::model::{Views, Weight, Weights};

pub struct Linear {
    pub svm: Svm,
    pub bayes: Bayes,
}

impl Linear {
    pub fn fit(corpus: &Corpus, examples: &[Example], options: &Options, cost: f64) -> Self {
        let columns = |example: &Example| &corpus.rows[example.row].columns[..];
        let mut rows_with = vec![0u32; corpus.width()];
        let mut counts = Counts::new(corpus.width());
        for example in examples {
            columns(example)
                .iter()
                .for_each(|&column| rows_with[column as usize] += 1);
            counts.add(columns(example), example.weight, f32::from(example.fake));
        }
        let used = |count: u32| count >= options.features.min_count;
        let idf = |count: u32| ((1.0 + examples.len() as f32) / (1.0 + count as f32)).ln() + 1.0;
        let column = |&count| Column {
            weight: 0.0,
            squared_idf: if used(count) { idf(count).powi(2) } else { 0.0 },
        };
        let mut svm = Svm {
            columns: rows_with.iter().map(column).collect(),
            bias: 0.0,
        };
        let case = |example| Case {
            input: Input::Present(columns(example)),
            fake: example.fake,
            cost: example.weight * cost as f32,
        };
        svm.fit(
            &examples.iter().map(case).collect::<Vec<_>>(),
            Loss::SquaredHinge,
            options.seed,
        );
        Self {
            svm,
            bayes: counts.fit(options.bayes, |column| used(rows_with[column])),
        }
    }

    pub fn from_weights(weights: &Weights) -> Self {
        let column = |weight: Weight| {
            (
                Column {
                    weight: weight.svm,
                    squared_idf: weight.idf.powi(2),
                },
                weight.bayes,
            )
        };
        let (columns, bayes) = weights.iter().map(|(_, weight)| column(weight)).unzip();
        Self {
            svm: Svm {
                columns,
                bias: weights.bias[0],
            },
            bayes: Bayes {
                weights: bayes,
                bias: weights.bias[1],
            },
        }
    }

    pub fn to_weights(&self, corpus: &Corpus) -> Weights {
        let weights =
            (self.svm.columns.iter().zip(&self.bayes.weights)).map(|(column, &bayes)| Weight {
                idf: column.squared_idf.sqrt(),
                svm: column.weight,
                bayes,
            });
        Weights::new(
            corpus.features.iter().copied().zip(weights),
            [self.svm.bias, self.bayes.bias],
        )
    }

    pub fn views(&self, columns: &[u32]) -> Views {
        let known = columns
            .iter()
            .filter(|&&column| self.svm.columns[column as usize].squared_idf > 0.0)
            .count();
        let sums = [
            self.svm.sum(columns),
            self.bayes.log_odds(columns) - self.bayes.bias,
        ];
        Weights::scale(
            sums,
            [self.svm.bias, self.bayes.bias],
            self.svm.squared_norm(columns),
            known as u32,
        )
    }
}

/// The views of every row of the corpus, each from a fit to the examples for its fold that lie outside that fold.
pub fn out_of_fold(
    corpus: &Corpus,
    examples: impl Fn(usize) -> Vec<Example> + Sync,
    fit: impl Fn(&[Example]) -> Linear + Sync,
) -> Vec<Views> {
    let fit_without = |fold| {
        let mut others = examples(fold);
        others.retain(|example| corpus.rows[example.row].fold != fold);
        fit(&others)
    };
    let fits: Vec<Linear> = (0..corpus.folds).into_par_iter().map(fit_without).collect();
    corpus
        .rows
        .par_iter()
        .map(|row| fits[row.fold].views(&row.columns))
        .collect()
}
