//! Fits linear experts over one vocabulary, and scores each row with a fit that never saw it.

use ndarray::Array1;
use rayon::prelude::*;

use super::bayes::Counts;
use super::lengths::Example;
use super::svm::{self, Bias, Case};
use super::{Corpus, Options};
use crate::model::{Linear, Margins, Table};

pub struct Fit {
    /// Zero for a column outside the vocabulary.
    pub squared_idf: Vec<f32>,
    pub experts: Vec<Linear>,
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

    pub fn one_svm(corpus: &Corpus, examples: &[Example], options: &Options, cost: f64) -> Self {
        let mut fit = Self::new(corpus, examples.iter().map(|it| it.row), options);
        fit.add_svm(corpus, examples, options, cost);
        fit
    }

    pub fn add_svm(&mut self, corpus: &Corpus, examples: &[Example], options: &Options, cost: f64) {
        let case = |example: &Example| Case {
            columns: &corpus.rows[example.row].columns,
            fake: example.fake,
            cost: example.weight * cost as f32,
            start: 0.0,
        };
        let cases: Vec<Case> = examples.iter().map(case).collect();
        let expert = svm::fit(&cases, &self.squared_idf, Bias::Learnt, options.seed);
        self.experts.push(expert);
    }

    pub fn add_bayes(&mut self, corpus: &Corpus, examples: &[Example], options: &Options) {
        let mut counts = Counts::new(corpus.width());
        for example in examples {
            let columns = &corpus.rows[example.row].columns;
            counts.add(columns, example.weight, f32::from(example.fake));
        }
        let seen = rows_with(corpus, examples.iter().map(|it| it.row));
        let used = |column: usize| {
            seen[column] >= options.features.min_count && self.squared_idf[column] > 0.0
        };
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

    /// An SVM on features weighted by how far the last expert, Naive Bayes, finds them to lean (Wang and Manning 2012).
    pub fn add_bayes_svm(
        &mut self,
        corpus: &Corpus,
        examples: &[Example],
        options: &Options,
        cost: f64,
    ) {
        /// Keeps some weight on features that lean neither way.
        const FLOOR: f32 = 0.1;
        let leanings = &self.experts[self.experts.len() - 1].weights;
        let squared =
            |(leaning, idf): (&f32, &f32)| (leaning * leaning + FLOOR) * f32::from(*idf > 0.0);
        let mut other = Self {
            squared_idf: leanings
                .iter()
                .zip(&self.squared_idf)
                .map(squared)
                .collect(),
            experts: Vec::new(),
        };
        other.add_svm(corpus, examples, options, cost);
        // The table divides every sum by one norm, which is nearly proportional to this expert's own.
        let ratio = |it: &Example| {
            let columns = &corpus.rows[it.row].columns;
            svm::unit_scale(&other.squared_idf, columns)
                / svm::unit_scale(&self.squared_idf, columns)
        };
        let ratio = examples.iter().map(ratio).sum::<f32>() / examples.len().max(1) as f32;
        let mut expert = other.experts.remove(0);
        expert
            .weights
            .iter_mut()
            .for_each(|weight| *weight *= ratio);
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

/// The margins of every row of the corpus, each from the fit that left out its fold.
pub fn out_of_fold(corpus: &Corpus, by_fold: &[Fit]) -> Vec<Margins> {
    let rows = corpus.rows.par_iter();
    rows.map(|row| by_fold[row.fold].margins(&row.columns))
        .collect()
}
